package identity_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

// A club runs its own CA with OpenSSL's defaults, as in docs/cards.md.
func TestPrivateCAWithOpenSSL(t *testing.T) {
	cardtest.RequireProgram(t, "openssl")
	t.Chdir(t.TempDir())
	openssl := func(args string) []byte {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.Command("openssl", strings.Fields(args)...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
		}
		return out
	}
	write := func(name string, parts ...[]byte) {
		t.Helper()
		if err := os.WriteFile(name, slices.Concat(parts...), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	card := must.Get(identity.NewSoftware("alice"))
	if err := os.WriteFile("card.pem", must.Get(card.Encode()), 0o600); err != nil {
		t.Fatal(err)
	}
	own := card.Certificate()
	openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=Club -keyout ca.key -out ca.pem")
	openssl("req -new -key card.pem -subj /CN=alice/serialNumber=17 -out alice.csr")
	openssl("x509 -req -in alice.csr -CA ca.pem -CAkey ca.key -CAcreateserial -days 365 -out alice.pem")
	write("issued.pem", openssl("pkey -in card.pem"), must.Get(os.ReadFile("alice.pem")))
	alice := must.Get(identity.ParseSoftware(must.Get(os.ReadFile("issued.pem")))).Certificate()
	if alice.KeyID() != own.KeyID() {
		t.Error("the issued card has another key")
	}

	for _, options := range []string{"-noout -fingerprint -sha256", "-subject -issuer -dates -serial -fingerprint -sha256", "-text", "-outform DER"} {
		list, err := identity.ParseList(openssl("x509 -in alice.pem " + options))
		if err != nil || !slices.Equal(list, []identity.Fingerprint{alice.Fingerprint()}) {
			t.Errorf("%s: got %v, %v", options, list, err)
		}
	}
	for _, form := range []string{"PEM", "DER"} {
		_, err := identity.ParseTrust(openssl("crl2pkcs7 -nocrl -certfile ca.pem -outform " + form))
		expectError(t, err, "openssl pkcs7")
	}

	ca := openssl("x509 -in ca.pem -text")
	if _, err := compileRoots(ca).Admit(alice, nil, time.Now()); err != nil {
		t.Error(err)
	}
	write("index.txt")
	write("ca.cnf", []byte("[ca]\ndefault_ca = club\n[club]\ndatabase = index.txt\ndefault_md = sha256\ndefault_crl_days = 7\n"))
	openssl("ca -config ca.cnf -cert ca.pem -keyfile ca.key -revoke alice.pem")
	_, err := compileRoots(ca, openssl("ca -config ca.cnf -cert ca.pem -keyfile ca.key -gencrl")).Admit(alice, nil, time.Now())
	expectError(t, err, "revoked")
}
