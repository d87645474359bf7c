//go:build cgo

package token

import (
	"bytes"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
)

var statement = []byte("seat 1 at table friday")

// fakePrompter is a Prompter that records each prompt.
type fakePrompter struct {
	pin     string
	lastTry bool
	err     error
	prompts []string
}

func (h *fakePrompter) PIN(token string) (string, error) {
	h.prompts = append(h.prompts, "PIN of "+token)
	return h.pin, h.err
}

func (h *fakePrompter) ConfirmLastTry(token string) (bool, error) {
	h.prompts = append(h.prompts, "last try of "+token)
	return h.lastTry, h.err
}

func (h *fakePrompter) Notify(msg string) { h.prompts = append(h.prompts, msg) }

func newSoftHSM(t *testing.T) *cardtest.SoftHSM {
	t.Helper()
	hsm := cardtest.NewSoftHSM(t)
	t.Setenv("SOFTHSM2_CONF", hsm.Conf)
	return hsm
}

// installModules makes these the only modules in the search path, so that no test reaches a real reader.
func installModules(t *testing.T, modules map[string]string) {
	t.Helper()
	dir, old := t.TempDir(), moduleDirs
	moduleDirs = []string{dir}
	t.Cleanup(func() { moduleDirs = old })
	for name, path := range modules {
		if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
}

func openToken(t *testing.T, uri string, p Prompter) *Token {
	t.Helper()
	token, err := Open(uri, p)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

// requireSignsAs checks that the key at uri is id's, and that it signs.
func requireSignsAs(t *testing.T, uri string, id *cardtest.Identity) *Token {
	t.Helper()
	token := openToken(t, uri, &fakePrompter{pin: cardtest.PIN})
	sig, err := token.Sign(statement)
	if err != nil {
		t.Fatal(err)
	}
	cert, err := identity.ParseCertificate(id.Cert.Raw)
	if err != nil {
		t.Fatal(err)
	}
	if err := cert.Verify(statement, sig); err != nil {
		t.Fatalf("%s is not the key of %s: %v", uri, cert.Holder(), err)
	}
	return token
}

// expectError checks that err is one line, wraps target unless that is nil, and mentions text.
func expectError(t *testing.T, err, target error, text string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got error %v, expected %v with %q", err, target, text)
	}
}

func addURIAttributes(uri, attributes string) string {
	return strings.Replace(uri, "?", ";"+attributes+"?", 1)
}

func newKeyPairObject(id *cardtest.Identity, hexID, label string) cardtest.Object {
	return cardtest.Object{Identity: id, ID: hexID, KeyLabel: label, CertLabel: label}
}

func newIdentity(t *testing.T, name string) *cardtest.Identity {
	return cardtest.SelfSigned(t, cardtest.Holder{Name: name})
}

func TestEachKeyTypeSignsAndIsAdmitted(t *testing.T) {
	hsm := newSoftHSM(t)
	root := cardtest.NewCA(t, "Root")
	citizens := root.Intermediate("State").Intermediate("Citizens")
	roots, err := identity.Trust{Certs: [][]byte{root.Cert.Raw}}.Compile()
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []cardtest.KeyType{cardtest.RSA2048, cardtest.P256, cardtest.P384} {
		id := citizens.Issue(cardtest.Holder{Name: "alice", Key: kind})
		token := requireSignsAs(t, hsm.AddToken(kind.String(), id), id)
		if got := token.Certificate().KeyType(); got != kind.String() {
			t.Errorf("the key is %s, expected %s", got, kind)
		}
		if _, err := roots.Admit(token.Certificate(), token.Intermediates(), time.Now()); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestOnlySignAsksForThePIN(t *testing.T) {
	hsm := newSoftHSM(t)
	hsm.AddToken("alice", newIdentity(t, "alice"))
	reader := hsm.NewReader(cardtest.Behaviour{})
	alice := &fakePrompter{pin: cardtest.PIN}
	token := openToken(t, reader.URI("alice"), alice)
	if _, err := List(reader.URI("alice")); err != nil || len(alice.prompts)+len(reader.Calls()) > 0 {
		t.Fatalf("reading gave %v, asked %q and called %q", err, alice.prompts, reader.Calls())
	}
	for range 2 {
		if _, err := token.Sign(statement); err != nil {
			t.Fatal(err)
		}
	}
	if expected := []string{"PIN of alice", "PIN of alice"}; !slices.Equal(alice.prompts, expected) {
		t.Errorf("asked %q, expected %q: the PIN is not to be kept", alice.prompts, expected)
	}
	if err := token.Close(); err != nil {
		t.Fatal(err)
	}
	_, err := token.Sign(statement)
	expectError(t, err, nil, "closed")
}

func TestCitizenCard(t *testing.T) {
	for _, kind := range []cardtest.KeyType{cardtest.RSA2048, cardtest.P256} {
		t.Run(kind.String(), func(t *testing.T) {
			hsm := newSoftHSM(t)
			ca := cardtest.NewCA(t, "Root").Intermediate("Citizens")
			uri, id := hsm.AddCitizenCard(ca, cardtest.Holder{Name: "ALICE", Serial: "BI123", Key: kind})

			if got := requireSignsAs(t, uri, id).Intermediates(); len(got) != 1 || !bytes.Equal(got[0], ca.Cert.Raw) {
				t.Errorf("got %d intermediates, expected the issuer", len(got))
			}
			for _, name := range []string{"object=CITIZEN%20AUTHENTICATION%20KEY;type=private", "object=CITIZEN AUTHENTICATION CERTIFICATE", "id=%45"} {
				requireSignsAs(t, addURIAttributes(uri, name), id)
			}
			for _, name := range []string{"object=CITIZEN%20SIGNATURE%20KEY", "id=%46"} {
				_, err := Open(addURIAttributes(uri, name), nil)
				expectError(t, err, identity.ErrQualified, "CITIZEN SIGNATURE KEY")
			}

			entries, err := List(uri)
			if err != nil || len(entries) != 2 {
				t.Fatalf("listed %v, %v; expected both keys and no CA", entries, err)
			}
			good, bad := entries[0], entries[1]
			if expected := (Entry{"CITIZEN CARD", "CITIZEN AUTHENTICATION KEY", "ALICE", identity.FingerprintOf(id.Cert.Raw), good.URI, nil}); good != expected {
				t.Errorf("listed %v, expected %v", good, expected)
			}
			if bad.Holder != "ALICE" || !errors.Is(bad.UnusableErr, identity.ErrQualified) {
				t.Errorf("listed %v, expected it rejected as qualified", bad)
			}
			if got := requireSignsAs(t, good.URI, id).Entry(); got != good {
				t.Errorf("opened %v, expected %v", got, good)
			}
		})
	}
}

// These certificates are all alike, so only labels tell the keys apart.
func TestLabelsOfKnownCards(t *testing.T) {
	for name, labels := range map[string][]string{ // the key to use, the one to reject, others
		"Belgium":       {"Authentication", "Signature"},
		"Estonia":       {"Isikutuvastus", "Allkirjastamine"},
		"PIV by OpenSC": {"PIV AUTH key", "SIGN key", "KEY MAN key", "CARD AUTH key"},
		"PIV by ykcs11": {"Private key for PIV Authentication", "Private key for Digital Signature", "Private key for Card Authentication", "Private key for PIV Attestation"},
	} {
		t.Run(name, func(t *testing.T) {
			var objects []cardtest.Object
			for i, label := range labels {
				objects = append(objects, newKeyPairObject(newIdentity(t, label), "0"+string(rune('1'+i)), label))
			}
			uri := newSoftHSM(t).AddObjects("card", objects...)
			requireSignsAs(t, uri, objects[0].Identity)
			_, err := Open(addURIAttributes(uri, "id=%02"), nil)
			expectError(t, err, errSignatureKey, labels[1])
		})
	}
}

func TestUnusualTokenLayouts(t *testing.T) {
	hsm := newSoftHSM(t)
	alice, bob := newIdentity(t, "alice"), newIdentity(t, "bob")

	t.Run("a renewed certificate beside the old one", func(t *testing.T) {
		renewed := cardtest.SelfSigned(t, cardtest.Holder{Name: "alice", Reuse: alice.Key, Edit: func(c *x509.Certificate) { c.NotAfter = c.NotAfter.AddDate(1, 0, 0) }})
		requireSignsAs(t, hsm.AddObjects("renewed", newKeyPairObject(alice, "01", "old"), cardtest.Object{Identity: renewed, ID: "01", CertLabel: "new"}), renewed)
	})
	t.Run("OpenSSL's default certificates, which are all CAs", func(t *testing.T) {
		anyUse := func(c *x509.Certificate) { c.IsCA, c.KeyUsage = true, 0 }
		ca := cardtest.NewCA(t, "Club", anyUse)
		member := ca.Issue(cardtest.Holder{Name: "alice", Edit: anyUse})
		uri := hsm.AddObjects("club", newKeyPairObject(member, "01", "mine"), cardtest.Object{Identity: ca.Identity, ID: "02", CertLabel: "club"})
		if got := requireSignsAs(t, uri, member).Intermediates(); len(got) > 0 {
			t.Error("a root is sent as an intermediate")
		}
	})
	t.Run("two keys with one id", func(t *testing.T) {
		uri := hsm.AddObjects("twins", newKeyPairObject(alice, "01", "a"), newKeyPairObject(bob, "01", "b"))
		_, err := Open(uri, nil)
		expectError(t, err, ErrAmbiguous, `key "b" on token "twins"`)
		entries, err := List(uri)
		if err != nil || len(entries) != 2 {
			t.Fatal(entries, err)
		}
		requireSignsAs(t, entries[0].URI, alice)
		requireSignsAs(t, entries[1].URI, bob)
	})
	t.Run("a second certificate for a qualified key", func(t *testing.T) {
		qualified := cardtest.SelfSigned(t, cardtest.Holder{Name: "alice", Reuse: alice.Key, Qualified: true})
		_, err := Open(hsm.AddObjects("disguised", newKeyPairObject(alice, "01", "a"), cardtest.Object{Identity: qualified, ID: "02", CertLabel: "q"}), nil)
		expectError(t, err, identity.ErrQualified, `key "a"`)
	})
	t.Run("a signature key that only shows after login", func(t *testing.T) {
		uri := hsm.AddObjects("hidden", cardtest.Object{Identity: alice, ID: "01", KeyLabel: "Signature", CertLabel: "a"},
			cardtest.Object{Identity: bob, ID: "01", CertLabel: "b"})
		_, err := openToken(t, addURIAttributes(uri, "object=a"), &fakePrompter{pin: cardtest.PIN}).Sign(statement)
		expectError(t, err, errSignatureKey, "hidden")
	})
	t.Run("no certificate", func(t *testing.T) {
		_, err := Open(hsm.AddObjects("bare", cardtest.Object{Identity: alice, ID: "01", KeyLabel: "a"}), nil)
		expectError(t, err, nil, "has no certificate")
	})
	t.Run("a copied certificate", func(t *testing.T) {
		copied := cardtest.Object{Identity: alice, ID: "01", CertLabel: "a"}
		_, err := openToken(t, hsm.AddObjects("keyless", copied), &fakePrompter{pin: cardtest.PIN}).Sign(statement)
		expectError(t, err, nil, "private keys have the certificate's id, expected 1")
		_, err = openToken(t, hsm.AddObjects("thief", copied, cardtest.Object{Identity: bob, ID: "01", KeyLabel: "b"}), &fakePrompter{pin: cardtest.PIN}).Sign(statement)
		expectError(t, err, nil, "does not match its certificate")
	})
	t.Run("escapes in labels", func(t *testing.T) {
		entries, err := List(hsm.AddObjects("a\x1b[2J;?", newKeyPairObject(alice, "01", "b\x1b[2J")))
		if err != nil || strings.Contains(entries[0].Token+entries[0].Key+entries[0].URI, "\x1b") {
			t.Fatalf("listed %q, %v", entries, err)
		}
		requireSignsAs(t, entries[0].URI, alice)
	})
}

func TestAuto(t *testing.T) {
	hsm := newSoftHSM(t)
	installModules(t, nil)
	_, err := Open(Auto, nil)
	expectError(t, err, ErrNoModule, "install")

	// One module is broken, and two show the same tokens.
	installModules(t, map[string]string{"libpteidpkcs11.so": hsm.Conf, "opensc-pkcs11.so": hsm.NewReader(cardtest.Behaviour{}).Module, "libsofthsm2.so": hsm.Module})
	_, err = Open(Auto, nil)
	expectError(t, err, ErrNoCard, "by opensc-pkcs11.so, libsofthsm2.so")

	alice, bob := newIdentity(t, "alice"), newIdentity(t, "bob")
	hsm.AddToken("alice", alice)
	if uri := requireSignsAs(t, Auto, alice).Entry().URI; !strings.HasSuffix(uri, "opensc-pkcs11.so") {
		t.Errorf("chose %s, expected the earlier module", uri)
	}

	hsm.AddObjects("bob", newKeyPairObject(bob, "01", "Authentication"))
	_, err = Open(Auto, nil)
	expectError(t, err, ErrAmbiguous, `on token "bob"`)
	if entries, err := List(Auto); err != nil || len(entries) != 2 {
		t.Errorf("listed %v, %v; expected each card once", entries, err)
	}
	requireSignsAs(t, "pkcs11:token=bob", bob)
	requireSignsAs(t, "pkcs11:token=alice;model=SoftHSM%20v2;library-manufacturer=SoftHSM?module-name=softhsm2", alice)
	for _, uri := range []string{"pkcs11:token=carol", "pkcs11:token=bob;model=other", "pkcs11:token=bob;id=%07"} {
		_, err = Open(uri, nil)
		expectError(t, err, ErrNoCard, `"bob"`)
	}
}

func TestInvalidModules(t *testing.T) {
	hsm := newSoftHSM(t)
	installModules(t, nil)
	for query, text := range map[string]string{
		"module-path=" + filepath.Join(t.TempDir(), "none.so"): "none.so",
		"module-path=" + hsm.Conf:                              "not a PKCS #11 library",
		"module-name=none":                                     `"none"`,
	} {
		_, err := Open("pkcs11:?"+query, nil)
		expectError(t, err, ErrNoModule, text)
	}
	t.Setenv("SOFTHSM2_CONF", filepath.Join(t.TempDir(), "none.conf"))
	_, err := List("pkcs11:?module-path=" + hsm.Module)
	expectError(t, err, nil, "does not start")
}

func TestTokensShareAModule(t *testing.T) {
	hsm := newSoftHSM(t)
	var group sync.WaitGroup
	for _, uri := range []string{hsm.AddToken("alice", newIdentity(t, "alice")), hsm.AddToken("bob", newIdentity(t, "bob"))} {
		token := openToken(t, uri, &fakePrompter{pin: cardtest.PIN})
		group.Go(func() {
			for range 5 {
				if _, err := token.Sign(statement); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}

func TestWrongPINOnSoftHSM(t *testing.T) {
	alice := newIdentity(t, "alice")
	uri := newSoftHSM(t).AddToken("alice", alice)
	_, err := openToken(t, uri, &fakePrompter{pin: "000000"}).Sign(statement)
	expectError(t, err, ErrWrongPIN, "alice")
	if strings.Contains(err.Error(), "000000") {
		t.Errorf("the error shows the PIN: %v", err)
	}
	requireSignsAs(t, uri, alice)
}

func TestPaddedCertificate(t *testing.T) {
	der := newIdentity(t, "alice").Cert.Raw
	if got := unpadDER(append(bytes.Clone(der), 0, 0, 0)); !bytes.Equal(got, der) {
		t.Error("the padding was kept")
	}
}
