package identity_test

import (
	"crypto/x509"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

var statement = []byte("seat 1 at table friday")

// expectError checks that err mentions text, on one line that is safe to print.
func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, expected one containing %q", err, text)
	}
	checkPrintable(t, err)
}

func checkPrintable(t *testing.T, err error) {
	t.Helper()
	if err != nil && identity.Printable(err.Error()) != err.Error() {
		t.Errorf("the error is not safe to print: %q", err)
	}
}

func parseCertificate(id *cardtest.Identity) *identity.Certificate {
	return must.Get(identity.ParseCertificate(id.Cert.Raw))
}

func newEditedHolder(edit func(*x509.Certificate)) cardtest.Holder {
	return cardtest.Holder{Name: "alice", Edit: edit}
}
