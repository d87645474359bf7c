package game

import (
	"fmt"
	"slices"
)

// SeatingRules are [Rules] with a kind that a seat may send before the first roster;
// see [KindSpec.PrecedesRoster]. Such a message is in the table's scope and in round 0,
// and its only ref is an Admit under which its author has a seat.
type SeatingRules interface {
	// ValidateSeatingMessage validates m, less its ref, and returns the function that
	// applies it. seats are those of its Admit, and author is an index into them.
	ValidateSeatingMessage(m *Message, seats []*Seat, author int) (apply func(), err error)
	// NewSeatingPlayer returns the player for an admitted seat, until the first roster. It
	// receives each [Setting], and must not use [PlayerContext.Seat], which is unset.
	NewSeatingPlayer(*PlayerContext) Player
}

func (t *Table) isSeatingMessage(m *Message) bool {
	return m.Scope == t.tableID && t.lookupKind(m.Kind).PrecedesRoster
}

func (t *Table) validateSeatingMessage(m *Message) (apply func(), err error) {
	if err := m.CheckRefCount(1); err != nil {
		return nil, err
	}
	seats := t.members.ListAdmitted(m.Refs[0])
	author := slices.IndexFunc(seats, func(seat *Seat) bool { return seat.ID == m.Author })
	if author < 0 {
		return nil, fmt.Errorf("ref %.8s is not an Admit under which the author has a seat", m.Refs[0])
	}
	return t.path[0].rules.(SeatingRules).ValidateSeatingMessage(m, seats, author)
}

// LastAdmitID returns the Admit that defines the table's seats before the first roster.
func (c *PlayerContext) LastAdmitID() Hash { return c.machine.table.members.LastAdmitID() }

// getOrAddSeatingPlayer returns the seat's player before the first roster, or nil if it has none.
func (m *Machine) getOrAddSeatingPlayer() Player {
	rules, isSupported := m.table.rules.(SeatingRules)
	if !isSupported || m.table.HasRoster() || !m.hasActiveSeat() {
		return nil
	}
	if m.seatingPlayer == nil {
		m.seatingPlayer = rules.NewSeatingPlayer(&PlayerContext{
			Secret: m.secret, machine: m, epoch: m.epoch(), outbox: signingOutbox{m, m.table.tableID}, suppressedSteps: map[StepID]bool{},
		})
		m.applySettings(m.seatingPlayer)
	}
	return m.seatingPlayer
}

// getOrAddCurrentPlayer returns [Machine.Player] or, before the first roster, the seating player.
func (m *Machine) getOrAddCurrentPlayer() Player {
	if player := m.Player(); player != nil {
		return player
	}
	return m.getOrAddSeatingPlayer()
}
