package game

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

// CheckApplicant returns an error if the known messages leave no seat for
// applicant. It needs no signature, and so no PIN.
func (t *Table) CheckApplicant(applicant Applicant) error {
	seat, err := t.members.PreviewSeat(applicant)
	if err != nil {
		return err
	}
	return t.checkAdmission(seat)
}

// SignJoin has applicant's card certify the seat key of secret. It may run
// concurrently with other methods, since a PIN entry can take minutes.
func (t *Table) SignJoin(applicant Applicant, secret Secret) (*Message, error) {
	return t.members.SignJoin(applicant, secret)
}

// checkAdmission returns an error if applicant, which has no seat, cannot get one now.
func (t *Table) checkAdmission(applicant *Seat) error {
	name := t.Charter().Name
	if t.IsCalledOff() {
		return fmt.Errorf("table %s was called off by its opener", name)
	}
	others := slices.DeleteFunc(t.ListStayingSeats(), func(seat *Seat) bool { return seat.ID == applicant.ID })
	if err := t.members.CheckAdmission(others, applicant); err != nil {
		return err
	}
	if t.HasRoster() && t.isHolderConvicted(applicant) {
		return membership.ReasonConvicted.Wrap(fmt.Errorf("this card's holder is convicted at table %s; you can still watch it", name))
	}
	if t.HasRoster() && !t.acceptsLatecomers() {
		return membership.ReasonBegun.Wrap(fmt.Errorf("table %s has begun; you can still watch it", name))
	}
	return nil
}

func (t *Table) acceptsLatecomers() bool {
	// A forced Close that this node has yet to follow has a successor that can continue.
	forced := t.FindForcedClosing()
	canContinue := t.CanContinue() || (forced != nil && !forced.IsEnd)
	return t.describeSeatPolicy().AcceptsLatecomers && canContinue && !t.IsOver()
}

// CountFreeSeats returns the number of seats that can be taken now or for the next round.
func (t *Table) CountFreeSeats() int {
	if t.IsCalledOff() || (t.HasRoster() && !t.acceptsLatecomers()) {
		return 0
	}
	return t.Charter().SeatCount - len(t.ListStayingSeats())
}

// IsCalledOff reports whether the opener has departed before the first roster.
func (t *Table) IsCalledOff() bool {
	if t.HasRoster() {
		return false
	}
	opener := t.FindOpener()
	return opener != nil && opener.HasDeparted()
}

// FindOpener returns the latest application of the charter's author, or nil if the table lacks its Join.
func (t *Table) FindOpener() *Seat { return t.members.FindApplicant(t.members.Opener()) }

// needsApproval reports whether applicant gets a seat only by [AdmitApplicant].
// A key that has played here needs none, unless the opener removed it.
func (t *Table) needsApproval(applicant *Seat) bool {
	return applicant.WasRemovedBefore() || (t.HasRoster() && t.describeSeatPolicy().NeedsApproval && !applicant.HasPlayedBefore())
}

// listAdmissibleApplicants returns the waiting applicants that could each get a seat, the oldest first.
func (t *Table) listAdmissibleApplicants() []*Seat {
	return slices.DeleteFunc(t.members.ListWaitingApplicants(t.Roster), func(seat *Seat) bool { return t.checkAdmission(seat) != nil })
}

func (t *Table) describeApplication(seat *Seat) Application {
	return Application{seat.Nick, seat.Card.Holder(), seat.Card.Fingerprint(), t.needsApproval(seat)}
}

// findByNick returns the seat of seats that a typed nick means, or nil.
func findByNick(seats []*Seat, nick string) *Seat {
	if index := slices.IndexFunc(seats, func(seat *Seat) bool { return wire.SameName(seat.Nick, nick) }); index >= 0 {
		return seats[index]
	}
	return nil
}
