package identity_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

func compileRoots(parts ...[]byte) *identity.Roots {
	return must.Get(must.Get(identity.ParseTrust(slices.Concat(parts...))).Compile())
}

func decodePEM(text []byte) []byte {
	block, _ := pem.Decode(text)
	return block.Bytes
}

// checkAdmission calls r.Admit for id. It expects an error that contains expectedError,
// or no error if that is empty.
func checkAdmission(t *testing.T, r *identity.Roots, id *cardtest.Identity, intermediates [][]byte, at time.Time, expectedError string) {
	t.Helper()
	if _, err := r.Admit(parseCertificate(id), intermediates, at); expectedError != "" {
		expectError(t, err, expectedError)
	} else if err != nil {
		t.Error(err)
	}
}

func TestChains(t *testing.T) {
	root := cardtest.NewCA(t, "Root")
	ca := root.Intermediate("Citizens")
	alice := ca.Issue(cardtest.Holder{Name: "alice"})
	now, r := time.Now(), compileRoots(root.PEM())

	checkAdmission(t, r, alice, alice.Intermediates, now, "")
	checkAdmission(t, r, alice, [][]byte{nil, []byte("junk"), root.Cert.Raw, ca.Cert.Raw}, now, "")
	checkAdmission(t, compileRoots(ca.PEM(), root.PEM()), alice, nil, now, "")
	checkAdmission(t, compileRoots(ca.PEM()), alice, nil, now, "")
	checkAdmission(t, r, alice, nil, now, "the issuer, Citizens,")
	checkAdmission(t, r, alice, slices.Repeat(alice.Intermediates, identity.MaxIntermediates+1), now, "limit")
	checkAdmission(t, r, cardtest.SelfSigned(t, cardtest.Holder{Name: "alice"}), nil, now, "self-signed")

	sibling := root.Intermediate("Staff").Issue(cardtest.Holder{Name: "bob"})
	checkAdmission(t, compileRoots(ca.PEM()), sibling, [][]byte{sibling.Intermediates[0], root.Cert.Raw}, now, "does not chain")

	fakeRoot := cardtest.NewCA(t, "Root")
	fake := fakeRoot.Intermediate("Citizens").Issue(cardtest.Holder{Name: "alice"})
	checkAdmission(t, r, fake, [][]byte{fake.Intermediates[0], fakeRoot.Cert.Raw, ca.Cert.Raw}, now, "does not chain")

	issuedByLeaf := (&cardtest.CA{Identity: alice}).Issue(cardtest.Holder{Name: "bob"})
	checkAdmission(t, r, issuedByLeaf, [][]byte{alice.Cert.Raw, ca.Cert.Raw}, now, "does not chain")

	last := root.Intermediate("Last", func(c *x509.Certificate) { c.MaxPathLenZero = true })
	deep := last.Intermediate("Beyond").Issue(cardtest.Holder{Name: "bob"})
	checkAdmission(t, r, deep, deep.Intermediates, now, "path length")

	weak := root.Issue(newEditedHolder(func(c *x509.Certificate) { c.SignatureAlgorithm = x509.ECDSAWithSHA1 }))
	checkAdmission(t, r, weak, nil, now, "SHA-1")
}

func TestAdmitUsesOnlyTheGivenTime(t *testing.T) {
	year := func(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC) }
	during := func(from, to int) func(*x509.Certificate) {
		return func(c *x509.Certificate) { c.NotBefore, c.NotAfter = year(from), year(to) }
	}
	root := cardtest.NewCA(t, "Root", during(2000, 2010))
	ca := root.Intermediate("Citizens", during(2000, 2020))
	alice, r := ca.Issue(newEditedHolder(during(2005, 2015))), compileRoots(ca.Bundle())

	checkAdmission(t, r, alice, nil, year(2005), "")
	checkAdmission(t, r, alice, nil, year(2010), "")
	checkAdmission(t, r, alice, nil, year(2005).Add(-time.Second), "alice is valid from 2005-01-01T00:00:00Z")
	checkAdmission(t, r, alice, nil, year(2011), "Root is valid from")
	checkAdmission(t, r, alice, nil, year(2016), "not at 2016")
	checkAdmission(t, r, alice, nil, time.Time{}, "verification time is zero")
}

func TestRevocationAtEveryLink(t *testing.T) {
	for link, name := range []string{"alice", "Citizens", "State"} {
		t.Run(name, func(t *testing.T) {
			root := cardtest.NewCA(t, "Root")
			state := root.Intermediate("State")
			ca := state.Intermediate("Citizens")
			alice := ca.Issue(cardtest.Holder{Name: "alice"})
			now, expectedError := time.Now(), name+" has been revoked"
			checkAdmission(t, compileRoots(ca.Bundle()), alice, nil, now, "")

			issuer := []*cardtest.CA{ca, state, root}[link]
			stale := issuer.CRL()
			issuer.Revoke([]*x509.Certificate{alice.Cert, ca.Cert, state.Cert}[link])
			checkAdmission(t, compileRoots(ca.Bundle()), alice, nil, now, expectedError)
			checkAdmission(t, compileRoots(stale, ca.Bundle()), alice, alice.Intermediates, now, expectedError)
			checkAdmission(t, compileRoots(root.PEM(), issuer.CRL()), alice, alice.Intermediates, now, expectedError)
			checkAdmission(t, compileRoots(state.PEM(), issuer.CRL()), alice, alice.Intermediates, now, expectedError)
			checkAdmission(t, compileRoots(ca.Bundle()), alice, nil, now.AddDate(0, 6, 0), expectedError) // the list is out of date
			checkAdmission(t, compileRoots(ca.Bundle()), issuer.Issue(cardtest.Holder{Name: "bob"}), nil, now, "")
		})
	}
}

func TestRevocationIsPerIssuer(t *testing.T) {
	one, other := cardtest.NewCA(t, "One"), cardtest.NewCA(t, "Other")
	seventh := newEditedHolder(func(c *x509.Certificate) { c.SerialNumber = big.NewInt(7) })
	one.Revoke(one.Issue(seventh).Cert)
	checkAdmission(t, compileRoots(one.Bundle(), other.Bundle()), other.Issue(seventh), nil, time.Now(), "")
}

func TestSubjectID(t *testing.T) {
	old, renewed := cardtest.NewCA(t, "Old"), cardtest.NewCA(t, "New")
	r := compileRoots(old.PEM(), renewed.PEM())
	getSubjectID := func(id *cardtest.Identity) identity.SubjectID {
		return must.Get(r.Admit(parseCertificate(id), nil, time.Now()))
	}
	citizen, member := old.Issue(cardtest.Holder{Name: "alice", Serial: "BI1"}), old.Issue(cardtest.Holder{Name: "alice"})
	for name, c := range map[string]struct {
		a, b *cardtest.Identity
		same bool
	}{
		"one number on two cards": {citizen, renewed.Issue(cardtest.Holder{Name: "alice b", Serial: "bi1"}), true},
		"non-ASCII case pair":     {old.Issue(cardtest.Holder{Name: "a", Serial: "\u0264"}), old.Issue(cardtest.Holder{Name: "b", Serial: "\ua7cb"}), false}, // paired since Unicode 16.0
		"same name":               {citizen, old.Issue(cardtest.Holder{Name: "alice", Serial: "BI2"}), false},
		"no number, one key":      {member, renewed.Issue(cardtest.Holder{Name: "bob", Reuse: member.Key}), true},
		"no number, two keys":     {member, old.Issue(cardtest.Holder{Name: "alice"}), false},
	} {
		if got := getSubjectID(c.a) == getSubjectID(c.b); got != c.same {
			t.Errorf("%s: the same person is %t", name, got)
		}
	}
}

func TestParseTrustFormats(t *testing.T) {
	ca := cardtest.NewCA(t, "Root")
	cert, list := string(ca.PEM()), string(ca.CRL())
	expected := [][]byte{ca.Cert.Raw, decodePEM([]byte(list))}
	for name, data := range map[string]string{
		"PEM":           cert + list,
		"list first":    list + cert,
		"duplicates":    cert + list + cert + list,
		"Windows":       "\ufeff" + strings.ReplaceAll(cert+list, "\n", "\r\n"),
		"with text":     "Our root\n========\n" + cert + "issued today:\n" + list,
		"commented out": cert + list + "#" + strings.ReplaceAll(string(cardtest.NewCA(t, "Gone").PEM()), "\n", "\n#"),
		"DER":           string(slices.Concat(expected...)),
	} {
		got, err := identity.ParseTrust([]byte(data))
		if err != nil || len(got.Certs) != 1 || !slices.EqualFunc(slices.Concat(got.Certs, got.CRLs), expected, bytes.Equal) {
			t.Errorf("%s: got %d certificates and %d lists, %v", name, len(got.Certs), len(got.CRLs), err)
		}
	}
	for expected, data := range map[string]string{
		"no CA certificate":                "",
		"expected at least one":            list,
		"in PEM or DER":                    sampleFingerprint,
		"line 2: the certificate of alice": "\n" + string(ca.Issue(cardtest.Holder{Name: "alice"}).PEM()),
		"private key":                      string(readSampleCard()),
		"no END line":                      cert + list[:100],
		"five dashes":                      cert + strings.ReplaceAll(list, "-----", "—–"),
		"line 1: not a valid revocation":   strings.ReplaceAll(cert, "CERTIFICATE", "X509 CRL") + cert,
		"that authority's signature":       cert + string(cardtest.NewCA(t, "Root").CRL()),
	} {
		_, err := identity.ParseTrust([]byte(data))
		expectError(t, err, expected)
	}
}

func TestCompileRejectsInvalidTrust(t *testing.T) {
	a, b := cardtest.NewCA(t, "A"), cardtest.NewCA(t, "B")
	cross := func(by, of *cardtest.CA) []byte {
		return by.Issue(cardtest.Holder{Reuse: of.Key, Edit: func(c *x509.Certificate) { *c = *of.Cert }}).Cert.Raw
	}
	one := [][]byte{a.Cert.Raw}
	for expected, trust := range map[string]identity.Trust{
		"no CA certificate":        {},
		"authority 2: not a valid": {Certs: [][]byte{a.Cert.Raw, nil}},
		"list 1: not a valid":      {Certs: one, CRLs: [][]byte{{0x30, 0}}},
		"limit is 128":             {Certs: slices.Repeat(one, 129)},
		"limit is 64":              {Certs: one, CRLs: make([][]byte, 65)},
		"limit is 384":             {Certs: one, CRLs: [][]byte{make([]byte, identity.MaxTrustSize)}},
		"share one name":           {Certs: slices.Repeat(one, 23)},
		"1024 bits":                {Certs: [][]byte{issueCertificate(a, newRSAPublicKey(1024), true)}},
		"32768 bits":               {Certs: [][]byte{issueCertificate(a, newRSAPublicKey(32768), true)}},
		"certify one another":      {Certs: [][]byte{cross(a, b), cross(b, a)}},
	} {
		_, err := trust.Compile()
		expectError(t, err, expected)
	}
}

func FuzzParseTrust(f *testing.F) {
	ca := cardtest.NewCA(f, "Root").Intermediate("Citizens")
	ca.Revoke(ca.Issue(cardtest.Holder{Name: "bob"}).Cert)
	f.Add(ca.Bundle())
	f.Add(slices.Concat(ca.Cert.Raw, decodePEM(ca.CRL())))
	f.Fuzz(func(t *testing.T, data []byte) {
		trust, err := identity.ParseTrust(data)
		checkPrintable(t, err)
		if err == nil && len(trust.Certs) == 0 {
			t.Error("a file with no authority passed")
		}
	})
}

func FuzzAdmit(f *testing.F) {
	root := cardtest.NewCA(f, "Root")
	ca := root.Intermediate("Citizens")
	alice, outsider := ca.Issue(cardtest.Holder{Name: "alice"}), must.Get(identity.NewSoftware("bob")).Certificate()
	ca.Revoke(alice.Cert)
	f.Add(root.Cert.Raw, decodePEM(ca.CRL()), ca.Cert.Raw, alice.Cert.Raw)
	f.Fuzz(func(t *testing.T, anchor, list, intermediate, leaf []byte) {
		r, err := identity.Trust{Certs: [][]byte{anchor}, CRLs: [][]byte{list}}.Compile()
		checkPrintable(t, err)
		if err != nil {
			return
		}
		if cert, err := identity.ParseCertificate(leaf); err == nil {
			_, err = r.Admit(cert, [][]byte{intermediate}, time.Now())
			checkPrintable(t, err)
		}
		if _, err := r.Admit(outsider, [][]byte{intermediate}, time.Now()); err == nil {
			t.Error("a self-signed card was admitted")
		}
	})
}
