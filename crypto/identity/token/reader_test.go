//go:build cgo

package token

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/pkcs11"

	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
)

const wrongPIN = "000000"

func TestReaders(t *testing.T) {
	hsm := newSoftHSM(t)
	hsm.AddToken("alice", newIdentity(t, "alice"))
	always := newKeyPairObject(cardtest.SelfSigned(t, cardtest.Holder{Name: "bob", Key: cardtest.RSA2048}), "01", "bob")
	always.AlwaysAuthenticate = true
	hsm.AddObjects("always", always)
	hsm.AddCitizenCard(cardtest.NewCA(t, "Citizens"), cardtest.Holder{Name: "CAROL"})

	type behaviour = cardtest.Behaviour
	right := fakePrompter{pin: cardtest.PIN}
	for _, c := range []struct {
		name, token string
		reader      behaviour
		holder      fakePrompter
		asked       []string // a part of each prompt
		calls       string
		err         error
		text        string
	}{
		{"plain", "alice", behaviour{}, right, []string{"PIN of alice"}, "login, sign, logout", nil, ""},
		{"wrong PIN", "alice", behaviour{}, fakePrompter{pin: wrongPIN}, []string{"PIN of"}, "login", ErrWrongPIN, "locks after a few"},
		{"empty PIN", "alice", behaviour{}, fakePrompter{}, []string{"PIN of"}, "", ErrCancelled, "no PIN"},
		{"short PIN", "alice", behaviour{}, fakePrompter{pin: "12"}, []string{"PIN of"}, "", ErrWrongPIN, "no try was used"},
		{"no terminal", "alice", behaviour{}, fakePrompter{err: io.EOF}, []string{"PIN of"}, "", io.EOF, ""},

		{"second try", "alice", behaviour{WrongTries: 1}, fakePrompter{pin: wrongPIN}, []string{"fewer tries", "PIN of"}, "login", ErrWrongPIN, "one more wrong PIN will lock"},
		{"last try declined", "alice", behaviour{WrongTries: 2}, right, []string{"last try"}, "", ErrCancelled, "would lock"},
		{"last try unanswered", "alice", behaviour{WrongTries: 2}, fakePrompter{lastTry: true, err: io.EOF}, []string{"last try"}, "", io.EOF, ""},
		{"last try right", "alice", behaviour{WrongTries: 2}, fakePrompter{pin: cardtest.PIN, lastTry: true}, []string{"last try", "PIN of"}, "login, sign, logout", nil, ""},
		{"last try wrong", "alice", behaviour{WrongTries: 2}, fakePrompter{pin: wrongPIN, lastTry: true}, []string{"last try", "PIN of"}, "login", ErrLocked, "wrong PIN, and now"},
		{"locked", "alice", behaviour{WrongTries: 3}, right, nil, "", ErrLocked, "PUK"},

		{"pad", "alice", behaviour{HasPINPad: true, EnteredPIN: cardtest.PIN}, right, []string{"keypad"}, "pad login, sign, logout", nil, ""},
		{"pad wrong", "alice", behaviour{HasPINPad: true, EnteredPIN: wrongPIN}, right, []string{"keypad"}, "pad login", ErrWrongPIN, ""},
		{"pad cancelled", "alice", behaviour{HasPINPad: true}, right, []string{"keypad"}, "pad login", ErrCancelled, ""},
		{"pad on the last try", "alice", behaviour{HasPINPad: true, WrongTries: 2}, right, []string{"last try"}, "", ErrCancelled, ""},

		{"always authenticate", "always", behaviour{}, right, []string{"PIN of"}, "login, context login, sign, logout", nil, ""},
		{"always authenticate wrong", "always", behaviour{}, fakePrompter{pin: wrongPIN}, []string{"PIN of"}, "login", ErrWrongPIN, ""},
		{"always authenticate on a pad", "always", behaviour{HasPINPad: true, EnteredPIN: cardtest.PIN}, right, []string{"keypad", "keypad"}, "pad login, context login, sign, logout", nil, ""},

		{"official", cardtest.CitizenLabel, behaviour{Official: true, EnteredPIN: cardtest.PIN}, right, []string{"PIN there"}, "dialog, sign", nil, ""},
		{"official wrong", cardtest.CitizenLabel, behaviour{Official: true, EnteredPIN: wrongPIN}, right, []string{"PIN there"}, "dialog", ErrWrongPIN, ""},
		{"official cancelled", cardtest.CitizenLabel, behaviour{Official: true}, right, []string{"PIN there"}, "dialog", ErrCancelled, ""},
		{"official locked", cardtest.CitizenLabel, behaviour{Official: true, EnteredPIN: cardtest.PIN, WrongTries: 3}, right, []string{"PIN there"}, "dialog", ErrLocked, ""},

		{"removed during a signature", "alice", behaviour{RemovalErrorCode: pkcs11.CKR_DEVICE_REMOVED}, right, []string{"PIN of"}, "login, sign", ErrRemoved, "reinsert it"},
		{"pulled with a vague error", "alice", behaviour{RemovalErrorCode: pkcs11.CKR_GENERAL_ERROR}, right, []string{"PIN of"}, "login, sign", ErrRemoved, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			reader := hsm.NewReader(c.reader)
			token := openToken(t, reader.URI(c.token), &c.holder)
			sig, err := token.Sign(statement)
			if c.err != nil {
				expectError(t, err, c.err, c.text)
			} else if err := errors.Join(err, token.Certificate().Verify(statement, sig)); err != nil {
				t.Error(err)
			}
			if got := strings.Join(reader.Calls(), ", "); got != c.calls {
				t.Errorf("the card saw %q, expected %q", got, c.calls)
			}
			if !slices.EqualFunc(c.holder.prompts, c.asked, strings.Contains) {
				t.Errorf("the holder saw %q, expected %q", c.holder.prompts, c.asked)
			}
		})
	}
}

func TestRepeatedWrongPINDoesNotLockCard(t *testing.T) {
	hsm := newSoftHSM(t)
	hsm.AddToken("alice", newIdentity(t, "alice"))
	reader := hsm.NewReader(cardtest.Behaviour{})
	// As a script would: the same PIN each time, and nobody to confirm a last try.
	for range 5 {
		token := openToken(t, reader.URI("alice"), &fakePrompter{pin: wrongPIN})
		before := len(reader.Calls())
		for range 3 {
			if _, err := token.Sign(statement); err == nil {
				t.Fatal("signed with a wrong PIN")
			}
		}
		if tries := len(reader.Calls()) - before; tries > 1 {
			t.Fatalf("one Token used %d tries", tries)
		}
	}
	if _, err := openToken(t, reader.URI("alice"), &fakePrompter{pin: cardtest.PIN, lastTry: true}).Sign(statement); err != nil {
		t.Fatal(err)
	}
}

func TestCardRemovedBetweenCalls(t *testing.T) {
	hsm := newSoftHSM(t)
	hsm.AddToken("alice", newIdentity(t, "alice"))
	reader := hsm.NewReader(cardtest.Behaviour{})
	alice := &fakePrompter{pin: cardtest.PIN}
	token := openToken(t, reader.URI("alice"), alice)

	reader.RemoveCards()
	_, err := Open(reader.URI("alice"), alice)
	expectError(t, err, ErrNoCard, "insert the card")
	_, err = token.Sign(statement)
	expectError(t, err, ErrRemoved, "alice")
	if len(alice.prompts) > 0 {
		t.Errorf("asked %q with no card in", alice.prompts)
	}

	reader.InsertCards()
	if _, err := token.Sign(statement); err != nil {
		t.Fatal(err)
	}
}

func TestSwappedCardGetsNoPIN(t *testing.T) {
	hsm := newSoftHSM(t)
	alice := &fakePrompter{pin: cardtest.PIN}
	token := openToken(t, hsm.AddToken("card", newIdentity(t, "alice")), alice)
	other := openToken(t, newSoftHSM(t).AddToken("card", newIdentity(t, "bob")), nil)
	token.key.serial = other.key.serial // as with cards that report no serial number

	_, err := token.Sign(statement)
	expectError(t, err, ErrRemoved, "")
	if len(alice.prompts) > 0 {
		t.Errorf("asked %q for another card", alice.prompts)
	}
}
