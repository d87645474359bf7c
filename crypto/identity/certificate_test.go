package identity_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

func TestSignatures(t *testing.T) {
	for _, kind := range []cardtest.KeyType{cardtest.P256, cardtest.P384, cardtest.RSA2048} {
		t.Run(kind.String(), func(t *testing.T) {
			id := cardtest.SelfSigned(t, cardtest.Holder{Name: "alice", Key: kind})
			cert := parseCertificate(id)
			sig := must.Get(cert.SignWith(id.Key, statement))
			if err := cert.Verify(statement, sig); err != nil {
				t.Fatal(err)
			}

			sameKeyCert := parseCertificate(cardtest.SelfSigned(t, cardtest.Holder{Name: "bob", Reuse: id.Key}))
			otherIdentity := cardtest.SelfSigned(t, cardtest.Holder{Name: "alice", Key: kind})
			if sameKeyCert.KeyID() != cert.KeyID() || parseCertificate(otherIdentity).KeyID() == cert.KeyID() {
				t.Error("KeyID does not follow the key")
			}
			bare := sha256.Sum256(statement)
			flipped := bytes.Clone(sig)
			flipped[len(sig)-1] ^= 1
			for name, err := range map[string]error{
				"another statement":               cert.Verify([]byte("seat 1 at table saturday"), sig),
				"another key":                     parseCertificate(otherIdentity).Verify(statement, sig),
				"another certificate for the key": sameKeyCert.Verify(statement, sig),
				"another protocol's signature":    cert.Verify(statement, must.Get(id.Key.Sign(rand.Reader, bare[:], crypto.SHA256))),
				"a flipped bit":                   cert.Verify(statement, flipped),
				"an extra byte":                   cert.Verify(statement, append(bytes.Clone(sig), 0)),
				"no signature":                    cert.Verify(statement, nil),
			} {
				if !errors.Is(err, identity.ErrSignature) {
					t.Errorf("%s: got %v", name, err)
				}
			}
			_, err := cert.SignWith(otherIdentity.Key, statement)
			expectError(t, err, "does not match")
		})
	}
}

// A change here would make every stored transcript fail its audit.
func TestSignedBytes(t *testing.T) {
	for kind, algorithm := range map[cardtest.KeyType]x509.SignatureAlgorithm{
		cardtest.P256: x509.ECDSAWithSHA256, cardtest.P384: x509.ECDSAWithSHA384, cardtest.RSA2048: x509.SHA256WithRSA,
	} {
		id := cardtest.SelfSigned(t, cardtest.Holder{Name: "alice", Key: kind})
		fingerprint := sha256.Sum256(id.Cert.Raw)
		signed := slices.Concat([]byte("Tombola card statement, version 1. It seats a player at a game and means nothing else.\x00"), fingerprint[:], statement)
		if err := id.Cert.CheckSignature(algorithm, signed, must.Get(parseCertificate(id).SignWith(id.Key, statement))); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

// newRSAPublicKey returns a public key of any size, for which no private key is known.
func newRSAPublicKey(bits uint) *rsa.PublicKey {
	n := new(big.Int).Lsh(big.NewInt(1), bits-1)
	return &rsa.PublicKey{N: n.SetBit(n, 0, 1), E: 65537}
}

func issueCertificate(ca *cardtest.CA, key crypto.PublicKey, isCA bool) []byte {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "alice"}, IsCA: isCA, BasicConstraintsValid: true}
	return must.Get(x509.CreateCertificate(rand.Reader, template, ca.Cert, key, ca.Key))
}

func TestParseCertificateChecksKeyTypeAndUsage(t *testing.T) {
	ca := cardtest.NewCA(t, "Root")
	usage := func(u x509.KeyUsage) []byte {
		return ca.Issue(newEditedHolder(func(c *x509.Certificate) { c.KeyUsage = u })).Cert.Raw
	}
	curve := func(c elliptic.Curve) []byte {
		return issueCertificate(ca, must.Get(ecdsa.GenerateKey(c, rand.Reader)).Public(), false)
	}
	good := usage(x509.KeyUsageDigitalSignature)
	for name, c := range map[string]struct {
		der           []byte
		expectedError string
	}{
		"RSA-2048":           {issueCertificate(ca, newRSAPublicKey(2048), false), ""},
		"RSA-8192":           {issueCertificate(ca, newRSAPublicKey(8192), false), ""},
		"no key usage":       {usage(0), ""},
		"OpenSSL's default":  {issueCertificate(ca, newRSAPublicKey(2048), true), ""},
		"RSA-2047":           {issueCertificate(ca, newRSAPublicKey(2047), false), "2047 bits"},
		"RSA-8193":           {issueCertificate(ca, newRSAPublicKey(8193), false), "8193 bits"},
		"P-224":              {curve(elliptic.P224()), "P-224"},
		"P-521":              {curve(elliptic.P521()), "P-521"},
		"Ed25519":            {issueCertificate(ca, ed25519.NewKeyFromSeed(make([]byte, 32)).Public(), false), "Ed25519"},
		"qualified":          {usage(x509.KeyUsageContentCommitment), "qualified"},
		"qualified and more": {usage(x509.KeyUsageContentCommitment | x509.KeyUsageDigitalSignature), "qualified"},
		"encryption only":    {usage(x509.KeyUsageKeyAgreement), "may not sign"},
		"an authority":       {ca.Cert.Raw, "authority"},
		"huge":               {ca.Issue(cardtest.Holder{Name: strings.Repeat("a", identity.MaxCertificateSize)}).Cert.Raw, "limit"},
		"truncated":          {good[:len(good)-1], "not a valid"},
		"trailing data":      {append(bytes.Clone(good), 0), "not a valid"},
		"nothing":            {nil, "not a valid"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := identity.ParseCertificate(c.der); c.expectedError != "" {
				expectError(t, err, c.expectedError)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestNegativeSerialIsRejectedRegardlessOfGODEBUG(t *testing.T) {
	t.Setenv("GODEBUG", "x509negativeserial=1")
	der := cardtest.SelfSigned(t, newEditedHolder(func(c *x509.Certificate) { c.SerialNumber = big.NewInt(0x123456) })).Cert.Raw
	_, err := identity.ParseCertificate(bytes.Replace(der, []byte{2, 3, 0x12, 0x34, 0x56}, []byte{2, 3, 0x92, 0x34, 0x56}, 1))
	expectError(t, err, "negative serial")
}

func TestFingerprintInJSON(t *testing.T) {
	const abc = `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"` // FIPS 180's example
	expected := identity.FingerprintOf([]byte("abc"))
	if got := string(must.Get(json.Marshal(expected))); got != abc {
		t.Errorf("got %s", got)
	}
	var got identity.Fingerprint
	if err := json.Unmarshal([]byte(abc), &got); err != nil || got != expected {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestHolderIsSafeToPrint(t *testing.T) {
	for name, expected := range map[string]string{
		"João Cidadão":           "João Cidadão",
		"a\x1b[2J\n\u202e\u009b": "a\ufffd[2J\ufffd\ufffd\ufffd",
		"":                       "(no name)",
		strings.Repeat("é", 500): strings.Repeat("é", 127) + "…",
	} {
		if got := parseCertificate(cardtest.SelfSigned(t, cardtest.Holder{Name: name})).Holder(); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func newCitizenIdentity(t testing.TB) *cardtest.Identity {
	type attribute struct {
		Type   asn1.ObjectIdentifier
		Values []time.Time `asn1:"set"`
	}
	type otherName struct {
		Type  asn1.ObjectIdentifier
		Value string `asn1:"explicit,tag:0,utf8"`
	}
	born := []attribute{{asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 9, 1}, []time.Time{time.Date(1940, 5, 17, 12, 0, 0, 0, time.UTC)}}}
	names := []asn1.RawValue{
		{Class: asn1.ClassContextSpecific, Tag: 1, Bytes: []byte("alice@example.org")},
		{FullBytes: must.Get(asn1.MarshalWithParams(otherName{asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 311, 20, 2, 3}, "alice@corp"}, "tag:0"))},
		{Class: asn1.ClassContextSpecific, Tag: 4, IsCompound: true, Bytes: must.Get(asn1.Marshal(pkix.Name{CommonName: "Ali"}.ToRDNSequence()))},
	}
	return cardtest.NewCA(t, "Citizens").Issue(cardtest.Holder{Name: "ALICE", Serial: "BI123456789", Edit: func(c *x509.Certificate) {
		c.Subject.ExtraNames = []pkix.AttributeTypeAndValue{{Type: asn1.ObjectIdentifier{1, 2, 3}, Value: "odd\x1b"}}
		c.NotBefore, c.NotAfter = time.Date(2024, 6, 11, 0, 0, 0, 0, time.UTC), time.Date(2034, 6, 11, 0, 0, 0, 0, time.UTC)
		c.ExtraExtensions = []pkix.Extension{
			{Id: asn1.ObjectIdentifier{2, 5, 29, 9}, Value: must.Get(asn1.Marshal(born))},
			{Id: asn1.ObjectIdentifier{2, 5, 29, 17}, Value: must.Get(asn1.Marshal(names))},
		}
	}})
}

func TestDisclosedFields(t *testing.T) {
	expected := []identity.Field{
		{"Name", "ALICE"}, {"ID number", "BI123456789"}, {"Attribute 1.2.3", "odd\ufffd"},
		{"Email", "alice@example.org"}, {"Date of birth", "1940-05-17"}, {"Login name", "alice@corp"}, {"Other name", "CN=Ali"},
		{"Issued by", "Citizens"}, {"Valid", "2024-06-11 to 2034-06-11"},
	}
	if got := parseCertificate(newCitizenIdentity(t)).DisclosedFields(); !slices.Equal(got, expected) {
		t.Errorf("got  %q\nexpected %q", got, expected)
	}
}

func FuzzParseCertificate(f *testing.F) {
	f.Add(newCitizenIdentity(f).Cert.Raw, []byte{0x30, 6, 2, 1, 1, 2, 1, 1})
	f.Add(issueCertificate(cardtest.NewCA(f, "Root"), newRSAPublicKey(2048), false), make([]byte, 256))
	f.Fuzz(func(t *testing.T, der, sig []byte) {
		cert, err := identity.ParseCertificate(der)
		checkPrintable(t, err)
		if err != nil {
			return
		}
		for _, field := range append(cert.DisclosedFields(), identity.Field{Value: cert.Holder()}) {
			if text := field.Label + field.Value; identity.Printable(text) != text {
				t.Errorf("%q is not safe to print", text)
			}
		}
		if cert.Verify(statement, sig) == nil {
			t.Error("an arbitrary signature was accepted")
		}
	})
}
