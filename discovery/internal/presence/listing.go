package presence

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Role is what a node does at its table.
type Role string

// The roles. An observer has none.
const (
	RoleCaller  Role = "caller"
	RolePlayer  Role = "player"
	RoleWitness Role = "witness"
	RoleWatcher Role = "watcher"
)

// IsSeated reports whether a node with role r has a seat.
func (r Role) IsSeated() bool { return r == RoleCaller || r == RolePlayer || r == RoleWitness }

// TableID is the hash of a table's charter.
type TableID [32]byte

// Listing describes a table. It is unauthenticated: a joining node fetches the
// signed charter by ID and trusts only that. The CBOR keys are part of the wire
// format.
type Listing struct {
	ID            TableID `cbor:"ID"`
	Name          string  `cbor:"Name"`
	Game          string  `cbor:"Game"`
	Opener        string  `cbor:"Opener"`
	FreeSeatCount int     `cbor:"Free"`
	IsOver        bool    `cbor:"Over"`
}

// Sanitize returns l with printable text and a free seat count within the
// limits of a record.
func (l Listing) Sanitize() Listing {
	l.Name = SanitizeText(l.Name)
	l.Game = SanitizeText(l.Game)
	l.Opener = SanitizeText(l.Opener)
	l.FreeSeatCount = min(max(l.FreeSeatCount, 0), maxFreeSeats)
	return l
}

// isPrintable reports whether s has at most maxTextBytes and is safe to show on
// a terminal. It allows U+200C and U+200D, which Persian text and emoji
// require.
func isPrintable(s string) bool {
	return len(s) <= maxTextBytes && utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d'
	})
}

// SanitizeText replaces unprintable characters in s and truncates it to
// maxTextBytes, because peers would otherwise reject the whole record.
func SanitizeText(s string) string {
	var b strings.Builder
	for _, r := range s {
		if !isPrintable(string(r)) {
			r = utf8.RuneError
		}
		if b.Len()+utf8.RuneLen(r) > maxTextBytes {
			break
		}
		b.WriteRune(r)
	}
	return b.String()
}
