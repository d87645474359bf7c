package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/metrics"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/identity/token"
	"github.com/tombola-p2p/tombola/node/store"
)

func TestAddHintAppendsFixToCause(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	home := store.NewHome(dir)
	unlock, err := home.Lock()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unlock() })
	regularFile := filepath.Join(dir, "file")
	if err := os.WriteFile(regularFile, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	card, err := identity.NewSoftware("alice")
	if err != nil {
		t.Fatal(err)
	}
	getError := func(_ any, err error) error { return err }
	parseList := func(text string) error { return getError(identity.ParseList([]byte(text))) }

	for _, test := range []struct {
		name         string
		cause        error
		expectedHint string
	}{
		{"CA in a list", parseList(string(cardtest.NewCA(t, "Root").PEM())), "use --roots"},
		{"empty list", parseList(""), "`tombola card show`"},
		{"SHA-1 fingerprint", parseList(strings.Repeat("ab", 20)), "`tombola card show`"},
		{"private key", parseList("-----BEGIN PRIVATE KEY-----\n-----END PRIVATE KEY-----"), "`tombola card export`"},
		{"card as a root", getError(identity.ParseTrust(card.Certificate().PEM())), "list cards with --admit"},
		{"oversized trust", getError(identity.Trust{Certs: [][]byte{make([]byte, identity.MaxFileSize)}}.Compile()), "list cards with --admit"},
		{"no matching key", token.ErrNoMatch, "`tombola card list`"},
		{"several keys", token.ErrAmbiguous, "`tombola card list`"},
		{"PIN in the URI", token.ErrPINInURI, "TOMBOLA_PIN"},
		{"home in use", getError(home.Lock()), "its own with --home"},
		{"home is a file", store.NewHome(regularFile).CreateDir(), "choose another with --home"},
		{"metrics address", getError(metrics.Serve("127.0.0.1:-1", nil)), "a free address"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.cause == nil {
				t.Fatal("got no error")
			}
			if text := test.cause.Error(); strings.Contains(text, " --") || strings.Contains(text, "`tombola") {
				t.Errorf("the cause %q names a flag or a command", text)
			}
			wrapped := fmt.Errorf("context: %w", test.cause)
			got := addHint(wrapped)
			hint, hasCause := strings.CutPrefix(got.Error(), wrapped.Error()+"; ")
			if !hasCause || !strings.Contains(hint, test.expectedHint) || !errors.Is(got, test.cause) {
				t.Errorf("got %q, expected it to wrap %q and add %q", got, wrapped, test.expectedHint)
			}
		})
	}
}

func TestAddHintReturnsOtherErrorsUnchanged(t *testing.T) {
	t.Parallel()
	for _, err := range []error{nil, io.EOF, identity.ErrAuthority, token.ErrNoCard} {
		if got := addHint(err); got != err { //nolint:errorlint // the test is for identity
			t.Errorf("got %v, expected %v", got, err)
		}
	}
}
