// Package evidence records what signed messages prove against their authors.
package evidence

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A Kind is a category of violation. The values are ordered as strings, which
// selects the violation that is reported.
type Kind string

// A Violation is a breach of the rules that signed messages prove.
type Violation struct {
	Round    int         `json:"round"` // 0 outside any round
	Kind     Kind        `json:"reason"`
	Detail   string      `json:"detail"`
	Evidence []wire.Hash `json:"evidence"`
}

// A Ledger holds the first violation of each convicted key. Violations have a
// total order, so the result does not depend on the order of recording.
type Ledger struct {
	violations map[wire.SeatID]Violation
}

// NewLedger returns a ledger without violations.
func NewLedger() *Ledger { return &Ledger{violations: map[wire.SeatID]Violation{}} }

// Record stores violation, unless author has one that is ordered before it.
func (l *Ledger) Record(author wire.SeatID, violation Violation) {
	old, exists := l.violations[author]
	if !exists || cmp.Or(compareRoundAndKind(violation, old), slices.CompareFunc(violation.Evidence, old.Evidence, wire.Hash.Compare)) < 0 {
		l.violations[author] = violation
	}
}

// Supersedes reports whether violation would change the round or the kind for
// which author is convicted.
func (l *Ledger) Supersedes(author wire.SeatID, violation Violation) bool {
	old, exists := l.violations[author]
	return !exists || compareRoundAndKind(violation, old) < 0
}

func compareRoundAndKind(a, b Violation) int {
	return cmp.Or(cmp.Compare(a.Round, b.Round), cmp.Compare(a.Kind, b.Kind))
}

// Find returns author's first violation, if it has one.
func (l *Ledger) Find(author wire.SeatID) (Violation, bool) {
	violation, exists := l.violations[author]
	return violation, exists
}

// IsConvicted reports whether author has a violation.
func (l *Ledger) IsConvicted(author wire.SeatID) bool {
	_, exists := l.violations[author]
	return exists
}

// All yields each convicted key and its first violation, in no fixed order.
func (l *Ledger) All() iter.Seq2[wire.SeatID, Violation] { return maps.All(l.violations) }
