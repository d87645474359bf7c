//go:build cgo

package token

import (
	"errors"
	"fmt"

	"github.com/miekg/pkcs11"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// A login holds the PIN for the duration of one signature.
type login struct {
	session
	prompt Prompter
	pin    string // empty with a PIN pad
}

func (l *login) hasFlag(flag uint) bool { return l.token.Flags&flag != 0 }

// isRequired reports whether the token requires a login. The official
// Portuguese module does not: it asks for the PIN itself, and would interpret a
// login as the card's contactless access number.
func (l *login) isRequired() bool { return l.hasFlag(pkcs11.CKF_LOGIN_REQUIRED) }

func (l *login) usesPINPad() bool { return l.hasFlag(pkcs11.CKF_PROTECTED_AUTHENTICATION_PATH) }

// start warns of a PIN that is nearly locked, asks for it, and logs in.
func (l *login) start() error {
	label := identity.Printable(l.attributes[attrToken])
	switch {
	case l.hasFlag(pkcs11.CKF_USER_PIN_LOCKED):
		return ErrLocked
	case l.hasFlag(pkcs11.CKF_USER_PIN_FINAL_TRY):
		proceed, err := l.prompt.ConfirmLastTry(label)
		if err != nil {
			return err
		}
		if !proceed {
			return fmt.Errorf("%w: one more wrong PIN would lock the card", ErrCancelled)
		}
	case l.hasFlag(pkcs11.CKF_USER_PIN_COUNT_LOW):
		l.prompt.Notify("A wrong PIN was entered for " + label + " earlier, so fewer tries are left.")
	}
	if !l.isRequired() {
		l.prompt.Notify("If the software of " + label + " asks, enter the authentication PIN there.")
		return nil
	}
	if !l.usesPINPad() {
		pin, err := l.prompt.PIN(label)
		if err != nil {
			return err
		}
		l.pin = pin
		if err := l.checkPINLength(); err != nil {
			return err
		}
	}
	if err := l.authenticateAs(pkcs11.CKU_USER); !hasErrorCode(err, pkcs11.CKR_USER_ALREADY_LOGGED_IN) {
		return err
	}
	return nil
}

// checkPINLength rejects a PIN of invalid length without using one of the card's tries.
func (l *login) checkPINLength() error {
	n, minLength, maxLength := uint(len(l.pin)), l.token.MinPinLen, l.token.MaxPinLen
	switch {
	case n == 0:
		return fmt.Errorf("%w: no PIN was given", ErrCancelled)
	case 0 < minLength && minLength <= maxLength && (n < minLength || n > maxLength):
		return fmt.Errorf("%w: expected %d to %d characters; no try was used", ErrWrongPIN, minLength, maxLength)
	}
	return nil
}

// authenticateAs presents the PIN once, in the role given.
func (l *login) authenticateAs(role uint) error {
	if l.usesPINPad() {
		l.prompt.Notify("Enter the PIN on the reader's keypad, or in the card's own window.")
	}
	return l.ctx.Login(l.handle, role, l.pin)
}

func (l *login) logout() {
	if l.isRequired() {
		_ = l.ctx.Logout(l.handle) // Stopping the module logs out too.
	}
}

// translateError converts a PKCS #11 return value to an error that states the cause
// and the fix.
func (s slot) translateError(err error) error {
	if _, ok := errors.AsType[pkcs11.Error](err); !ok {
		return err
	}
	// Modules differ in what they return for a removed card or a last wrong PIN, so query the token again.
	info, infoErr := s.ctx.GetTokenInfo(s.id)
	isWrongPIN := hasErrorCode(err, pkcs11.CKR_PIN_INCORRECT, pkcs11.CKR_PIN_INVALID, pkcs11.CKR_PIN_LEN_RANGE)
	switch {
	case isWrongPIN && info.Flags&pkcs11.CKF_USER_PIN_LOCKED != 0:
		return fmt.Errorf("%w, and now %w", ErrWrongPIN, ErrLocked)
	case isWrongPIN && info.Flags&pkcs11.CKF_USER_PIN_FINAL_TRY != 0:
		return fmt.Errorf("%w: one more wrong PIN will lock the card", ErrWrongPIN)
	case isWrongPIN:
		return fmt.Errorf("%w: check it before you try again, since a card locks after a few", ErrWrongPIN)
	case hasErrorCode(err, pkcs11.CKR_PIN_LOCKED):
		return ErrLocked
	case hasErrorCode(err, pkcs11.CKR_PIN_EXPIRED, pkcs11.CKR_USER_PIN_NOT_INITIALIZED):
		return fmt.Errorf("the PIN has expired or was never set (%w): set it in the card's own software", err)
	case hasErrorCode(err, pkcs11.CKR_FUNCTION_CANCELED, pkcs11.CKR_CANCEL, pkcs11.CKR_FUNCTION_REJECTED):
		return ErrCancelled
	case infoErr != nil || hasErrorCode(err, pkcs11.CKR_DEVICE_REMOVED, pkcs11.CKR_TOKEN_NOT_PRESENT, pkcs11.CKR_SESSION_CLOSED, pkcs11.CKR_SESSION_HANDLE_INVALID):
		return ErrRemoved
	}
	return fmt.Errorf("the card did not sign (%w): try it in its own software", err)
}
