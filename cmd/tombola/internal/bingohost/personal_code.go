package bingohost

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A personal code authenticates a guest at a new origin, where the browser has no cookie.
// It is derived from the token hash, which only the home seat and the seats that may call
// can read. So a transfer replaces it, and no transcript allows an offline search.

// personalCodeAlphabet has 32 characters, without I, L, O and U. A code has 40 bits.
const (
	personalCodeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	personalCodeLength   = 8
)

var lookalikeReplacer = strings.NewReplacer("O", "0", "I", "1", "L", "1", "U", "V")

// ErrWrongPersonalCode rejects a name and personal code that match no guest.
var ErrWrongPersonalCode = errors.New("that name and code do not match; check both, or ask the host for a new code")

// hasCredential reports whether this seat can authenticate g.
func (g Guest) hasCredential() bool { return g.TokenHash != game.Hash{} }

// FormatPersonalCode returns g's personal code, as in 7KQ2-M9XD.
func (g Guest) FormatPersonalCode() string {
	code := g.derivePersonalCode()
	return code[:personalCodeLength/2] + "-" + code[personalCodeLength/2:]
}

func (g Guest) derivePersonalCode() string {
	hash := wire.HashWithDomain("hall/personal-code", g.TokenHash[:])
	code := make([]byte, personalCodeLength)
	for index := range code {
		code[index] = personalCodeAlphabet[int(hash[index])%len(personalCodeAlphabet)]
	}
	return string(code)
}

// normalizePersonalCode tolerates letter case, separators and lookalike characters.
func normalizePersonalCode(input string) string {
	fields := strings.FieldsFunc(norm.NFKC.String(input), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return lookalikeReplacer.Replace(strings.ToUpper(strings.Join(fields, "")))
}

// deriveLocalToken returns a session token for guest that is valid only at this seat, and
// only until the guest's next transfer.
func (r *Registry) deriveLocalToken(guest Guest) SessionToken {
	return SessionToken(wire.HashWithDomain("hall/local-key", r.Seed[:], guest.TokenHash[:]).String())
}

// RedeemPersonalCode returns a session token for the guest with a name and personal code.
// The guest's other tokens stay valid. The caller must limit the rate of attempts.
func (c *Controller) RedeemPersonalCode(name, input string) (SessionToken, error) {
	s, code, err := c.TakeSnapshot(), normalizePersonalCode(input), ErrWrongPersonalCode
	for _, guest := range s.Directory.listGuestsNamed(wire.CollapseSpaces(name)) {
		if !guest.hasCredential() {
			err = fmt.Errorf("this laptop cannot check the code of %s; scan the QR code on the host's screen, and type it there", guest.Name)
		} else if subtle.ConstantTimeCompare([]byte(code), []byte(guest.derivePersonalCode())) == 1 {
			return s.Directory.registry.deriveLocalToken(guest), nil
		}
	}
	return "", err
}
