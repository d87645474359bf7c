package membership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// The opener builds the first roster one Admit at a time, so that a refused
// applicant learns of it at once. Each Admit references the previous one, and
// either an application, which it seats, or a Depart or Remove, whose seat it
// frees. The Roster references the last Admit.

// maxAdmitCount limits the index of an Admit. It is part of the protocol, and
// exceeds two Admits for each application that a node stores before the Roster.
const maxAdmitCount = 1 << 14

// A partialRoster is the result of a chain of Admits.
type partialRoster struct {
	seats      []*Seat
	admitCount int
}

// NextSeatingMessage returns the Admit or Roster that the opener signs next, if
// one is due. With startEarly, the Roster is due while seats are free. An
// applicant gets a seat only if isApproved returns true for it.
func (ms *Membership) NextSeatingMessage(startEarly bool, isApproved func(*Seat) bool) (wire.UnsignedMessage, bool) {
	r := ms.firstRoster
	if r.isClosed {
		return wire.UnsignedMessage{}, false
	}
	var refs []wire.Hash
	if len(r.seats) > 0 {
		refs = append(refs, ms.lastAdmitID)
	}
	buildAdmit := func(ref wire.Hash) (wire.UnsignedMessage, bool) {
		step := wire.StepID{Kind: wire.KindAdmit, Index: uint32(ms.partialRosters[ms.lastAdmitID].admitCount)}
		return wire.UnsignedMessage{StepID: step, Refs: append(refs, ref)}, true
	}
	for _, seat := range r.seats[min(1, len(r.seats)):] {
		if seat.HasDeparted() {
			return buildAdmit(seat.application.departures[0].id)
		}
		if removeID, isRemoved := seat.findRemoval(ms.opener); isRemoved {
			return buildAdmit(removeID)
		}
	}
	if len(r.seats) == ms.charter.SeatCount || (startEarly && ms.CheckRosterSeats(r.seats) == nil) {
		return wire.UnsignedMessage{Kind: wire.KindRoster, Refs: refs}, true
	}
	for _, applicant := range ms.ListWaitingApplicants(r) {
		if (len(r.seats) > 0 || applicant.ID == ms.opener) && isApproved(applicant) && ms.CheckAdmission(r.seats, applicant) == nil {
			return buildAdmit(applicant.application.id)
		}
	}
	return wire.UnsignedMessage{}, false
}

// LastAdmitID returns the Admit that defines the first roster's seats so far.
func (ms *Membership) LastAdmitID() wire.Hash { return ms.lastAdmitID }

// ListWaitingApplicants returns the applications that have had no seat and are still open, the oldest first.
func (ms *Membership) ListWaitingApplicants(r *Roster) []*Seat {
	var waiting []*Seat
	for _, seat := range ms.applicants {
		if !seat.WasSeated() && !seat.HasDeparted() && !r.IsRemoved(seat) {
			waiting = append(waiting, seat)
		}
	}
	return waiting
}

// ValidateAdmit validates the opener's Admit, and returns the function that applies it.
func (ms *Membership) ValidateAdmit(m *wire.Message) (apply func(), err error) {
	refCount := 1 + int(min(m.Index, 1)) // the previous Admit, if there is one, and the change
	if err := cmp.Or(m.CheckRefCount(refCount), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	if m.Index >= maxAdmitCount {
		return nil, fmt.Errorf("index is %d, expected less than %d", m.Index, maxAdmitCount)
	}
	previous := ms.partialRosters[m.Refs[0]]
	if previous.admitCount != int(m.Index) {
		return nil, fmt.Errorf("index is %d, expected %d after the first ref", m.Index, previous.admitCount)
	}
	seats, err := ms.applySeatChange(previous.seats, m.Refs[refCount-1])
	if err != nil {
		return nil, err
	}
	return func() {
		ms.partialRosters[m.ID] = partialRoster{seats, previous.admitCount + 1}
		r := ms.firstRoster
		if !r.isClosed && (m.Refs[0] == ms.lastAdmitID || (m.Index == 0 && len(r.seats) == 0)) {
			ms.lastAdmitID, r.seats = m.ID, seats
			ms.MarkSeated(seats)
		}
	}, nil
}

// applySeatChange returns seats with the application changeID added, or with
// the application that changeID ends deleted.
func (ms *Membership) applySeatChange(seats []*Seat, changeID wire.Hash) ([]*Seat, error) {
	if ended := ms.endedApplications[changeID]; ended != nil {
		index := slices.Index(seats, ended)
		if index < 1 {
			return nil, fmt.Errorf("frees the seat of %s, expected a seated member other than the opener", ended.Nick)
		}
		return slices.Delete(slices.Clone(seats), index, index+1), nil
	}
	applicant := ms.applications[changeID]
	if applicant == nil {
		return nil, fmt.Errorf("ref %.8s is not a valid Join, Return, Depart or Remove", changeID)
	}
	if len(seats) == 0 && applicant.ID != ms.opener {
		return nil, fmt.Errorf("the first seat is that of %s, expected the opener's", applicant.Nick)
	}
	return append(slices.Clip(seats), applicant), ms.checkSeatConflict(seats, applicant)
}

// ValidateRoster validates the opener's first Roster, and returns the function that applies it.
func (ms *Membership) ValidateRoster(m *wire.Message) (apply func(), err error) {
	if err := cmp.Or(m.CheckRefCount(1), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	seats := ms.partialRosters[m.Refs[0]].seats
	if err := ms.CheckRosterSeats(seats); err != nil {
		return nil, err
	}
	return func() {
		ms.firstRoster.close(m.ID, seats)
		ms.MarkSeated(seats)
	}, nil
}
