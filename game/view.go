package game

import (
	"github.com/tombola-p2p/tombola/game/internal/evidence"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A TableView is what rules may read of their table: one roster, convictions
// and messages. It has no method that changes the table.
type TableView struct {
	*membership.Roster
	tableID  Hash
	messages *msgset.Set
	ledger   *evidence.Ledger

	previousRules Rules
}

// ID returns the hash of the table's charter.
func (v *TableView) ID() Hash { return v.tableID }

// PreviousRules returns the rules of the roster before this one, or nil for the first.
func (v *TableView) PreviousRules() Rules { return v.previousRules }

// LookupMessage returns an accepted message that is not evicted, or nil.
func (v *TableView) LookupMessage(id Hash) *Message {
	if entry := v.messages.Lookup(id); entry != nil {
		return entry.Message
	}
	return nil
}

// IsSlotFilled reports whether the table has accepted a message in slot, under this roster.
func (v *TableView) IsSlotFilled(slot Slot) bool {
	return v.hasSigned(v.Scope(), slot.Author, slot.StepID)
}

func (v *TableView) hasSigned(scope Hash, author SeatID, step StepID) bool {
	return v.messages.IsSlotFilled(scope, Slot{Author: author, StepID: step})
}

// ConvictedSeats returns the seats against which there is evidence.
func (v *TableView) ConvictedSeats() SeatSet { return v.ConvictedBy(wire.MaxRounds) }

// ConvictedBy returns the seats that have a violation in round or before it.
func (v *TableView) ConvictedBy(round int) (convicted SeatSet) {
	for author, violation := range v.ledger.All() {
		if seat, isSeated := v.SeatOf(author); isSeated && violation.Round <= round {
			convicted |= NewSeatSet(seat)
		}
	}
	return convicted
}

// ListConvictions returns the convictions of those of seats that have one, in roster order.
func (v *TableView) ListConvictions(seats SeatSet) []Conviction {
	convictions := []Conviction{}
	for index := range (seats & v.AllSeats()).All() {
		seat := v.Seats()[index]
		if violation, isConvicted := v.ledger.Find(seat.ID); isConvicted {
			convictions = append(convictions, Conviction{seat.Nick, violation})
		}
	}
	return convictions
}
