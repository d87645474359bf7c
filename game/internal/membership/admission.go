package membership

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// Reasons for a refusal that the applicant can remedy.
var (
	ErrCardSeated       = errors.New("this card already has a seat")
	ErrNoWitnessSeat    = errors.New("no seat for a witness")
	ErrWitnessNotListed = errors.New("a witness's card must be on the table's whitelist")
)

// A NickError refuses an applicant that could join under another nick.
type NickError struct{ error }

// CheckAdmission returns why an honest opener does not add applicant to
// seats. Beyond the validity rules, it rejects a blank or look-alike nick.
func (ms *Membership) CheckAdmission(seats []*Seat, applicant *Seat) error {
	if err := ms.checkSeatConflict(seats, applicant); err != nil {
		return err
	}
	if applicant.foldedNick == "" || applicant.Nick != wire.CollapseSpaces(applicant.Nick) {
		return ReasonNick.Wrap(&NickError{fmt.Errorf("nick %+q is blank or has leading, trailing or repeated spaces", applicant.Nick)})
	}
	if slices.ContainsFunc(seats, func(other *Seat) bool { return other.foldedNick == applicant.foldedNick }) {
		return newNickTakenError(applicant.Nick)
	}
	return nil
}

func newNickTakenError(nick string) error {
	return ReasonNick.Wrap(&NickError{fmt.Errorf("the nick %s is taken", nick)})
}

// checkSeatConflict returns an error if a roster with seats cannot also have applicant.
func (ms *Membership) checkSeatConflict(seats []*Seat, applicant *Seat) error {
	charter := ms.charter
	hasCaller, sameRoleCount := applicant.mayCall || charter.NoCaller, 0
	for _, other := range seats {
		switch {
		case other.ID == applicant.ID || other.Card.KeyID() == applicant.Card.KeyID():
			return ReasonSeated.Wrap(fmt.Errorf("%w, as %s", ErrCardSeated, other.Nick))
		case other.holderID == applicant.holderID:
			return ReasonSeated.Wrap(fmt.Errorf("this card's holder already has a seat, as %s", other.Nick))
		}
		hasCaller = hasCaller || other.mayCall
		if other.Witness == applicant.Witness {
			sameRoleCount++
		}
	}
	playerCount := charter.SeatCount - charter.WitnessCount
	switch {
	case len(seats) >= charter.SeatCount:
		return ReasonFull.Wrap(fmt.Errorf("table %s is full; you can still watch it", charter.Name))
	case applicant.Witness && (sameRoleCount >= charter.WitnessCount || applicant.ID == ms.opener):
		return ReasonWitness.Wrap(fmt.Errorf("table %s has %w", charter.Name, ErrNoWitnessSeat))
	case !applicant.Witness && sameRoleCount >= playerCount:
		return ReasonReserved.Wrap(fmt.Errorf("table %s has seats for witnesses only; you can still watch it", charter.Name))
	case slices.ContainsFunc(seats, func(other *Seat) bool { return other.nickKey == applicant.nickKey }):
		return newNickTakenError(applicant.Nick)
	case !applicant.Witness && sameRoleCount == playerCount-1 && !hasCaller:
		return ReasonReserved.Wrap(fmt.Errorf("the last seat at table %s is kept for a card on its whitelist of callers", charter.Name))
	}
	return nil
}

// CheckRosterSeats returns an error if seats cannot be a roster.
func (ms *Membership) CheckRosterSeats(seats []*Seat) error {
	switch {
	case len(seats) == 0 || (len(seats) < ms.charter.SeatCount && !ms.charter.CanStartEarly && ms.checkGameSeats == nil):
		return fmt.Errorf("the table cannot begin with seats still free: %d of %d are taken", len(seats), ms.charter.SeatCount)
	case !ms.charter.NoCaller && !slices.ContainsFunc(seats, (*Seat).MayCall):
		return errors.New("no card on the whitelist of callers has a seat")
	case ms.checkGameSeats != nil:
		return ms.checkGameSeats(seats)
	}
	return nil
}
