// Package token uses a smart card, or any other PKCS #11 token, as an [identity.Signer].
//
// A token is named by an RFC 7512 URI, or by [Auto]. [Open] and [List] read only
// what is public, and never ask for a PIN. The card is held only during a call,
// so it can be removed between calls, and other programs can use it.
//
// Loading a PKCS #11 module takes cgo. Without it, Open and List return [ErrNoCgo].
package token

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// Auto selects every token of the known modules that are installed.
const Auto = "auto"

// The errors of this package wrap one of these when it is the cause.
var (
	ErrNoCgo     = errors.New("this build cannot use smart cards, because it was compiled without cgo: play with the software card, or install a C compiler and rebuild with CGO_ENABLED=1")
	ErrNoModule  = errors.New("no PKCS #11 module")
	ErrNoCard    = errors.New("no card found")
	ErrNoMatch   = fmt.Errorf("%w that matches the URI", ErrNoCard)
	ErrPINInURI  = errors.New("the card's URI must not contain pin-value or pin-source, since other users can read a command line")
	ErrAmbiguous = errors.New("the URI matches more than one key")
	ErrWrongPIN  = errors.New("wrong PIN")
	ErrLocked    = errors.New("the PIN is locked: unlock it with the PUK, in the card's own software")
	ErrCancelled = errors.New("PIN entry was cancelled, and nothing was signed")
	ErrRemoved   = errors.New("the card was removed before it had signed: reinsert it and try again")
)

// A Prompter is how a [Token] interacts with the user. Its arguments are safe to print.
// Its methods must not call into this package.
type Prompter interface {
	// PIN returns the PIN of the token with this label.
	PIN(token string) (string, error)
	// ConfirmLastTry asks whether to proceed although one more wrong PIN locks the token.
	ConfirmLastTry(token string) (bool, error)
	// Notify tells the holder something that needs no answer, such as to use the PIN pad.
	Notify(msg string)
}

// An Entry is one key in a reader. Its text is safe to print.
type Entry struct {
	Token       string // the token's label
	Key         string // the key's label
	Holder      string
	Fingerprint identity.Fingerprint // zero when there is no certificate
	URI         string               // selects this key
	UnusableErr error                // why the key is unusable; nil if it is usable
}

// A Token is an authentication key on a PKCS #11 token.
type Token struct {
	key    key
	prompt Prompter

	mu      sync.Mutex
	signErr error // why Sign is no longer allowed
}

var _ identity.Signer = (*Token)(nil)

// Open finds the one authentication key that uri selects, and reads its certificate.
func Open(uri string, p Prompter) (*Token, error) {
	keys, err := findKeys(uri)
	if err != nil {
		return nil, err
	}
	k, err := selectKey(keys)
	if err != nil {
		return nil, err
	}
	return &Token{key: k, prompt: p}, nil
}

// List returns the keys that uri selects, usable or not. With none, it returns
// an error that says why.
func List(uri string) ([]Entry, error) {
	keys, err := findKeys(uri)
	var entries []Entry
	for _, k := range keys {
		entries = append(entries, k.Entry)
	}
	return entries, err
}

// Entry describes the key that Open chose.
func (t *Token) Entry() Entry { return t.key.Entry }

// Certificate implements [identity.Signer].
func (t *Token) Certificate() *identity.Certificate { return t.key.cert }

// Intermediates returns the issuers of the certificate that the token holds, without the root.
func (t *Token) Intermediates() [][]byte { return slices.Clone(t.key.intermediates) }

// Sign logs in, signs once, checks the signature and logs out. The PIN goes only
// to a token that still holds the certificate. After a wrong PIN, Sign keeps
// failing without asking the card, so that no loop can lock it: Open it again.
func (t *Token) Sign(statement []byte) ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.signErr != nil {
		return nil, t.signErr
	}
	sig, err := signStatement(t.key, t.prompt, statement)
	if errors.Is(err, ErrWrongPIN) {
		t.signErr = err
	}
	return sig, err
}

// Close waits for a signature in progress and forbids any more.
func (t *Token) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.signErr = errors.New("the card has been closed")
	return nil
}
