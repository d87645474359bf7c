// Package membership determines who is at a table: which cards may join, which
// seats form each of its rosters, and which seat is the caller.
package membership

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A MessageLookup returns the valid message with an ID, or nil.
type MessageLookup func(wire.Hash) *wire.Message

// A Membership is the state that the messages of a table's own kinds determine.
// It is not safe for concurrent use.
type Membership struct {
	tableID wire.Hash
	opener  wire.SeatID
	charter *wire.Charter
	roots   *identity.Roots
	// checkGameSeats is the game's rule for a roster with free seats. It is nil
	// for a game whose seats are fixed.
	checkGameSeats func([]*Seat) error

	applications      map[wire.Hash]*Seat // by the ID of a Join or Return
	endedApplications map[wire.Hash]*Seat // by the ID of a Depart or Remove
	applicants        []*Seat             // each key's latest application, the oldest first

	partialRosters map[wire.Hash]partialRoster // by the ID of their last Admit
	lastAdmitID    wire.Hash
	firstRoster    *Roster
}

// New returns the membership of the table that charterMessage opens.
func New(charterMessage *wire.Message, charter *wire.Charter, lookup MessageLookup) (*Membership, error) {
	id, opener := charterMessage.ID, charterMessage.Author
	ms := &Membership{
		tableID: id, opener: opener, charter: charter,
		applications: map[wire.Hash]*Seat{}, endedApplications: map[wire.Hash]*Seat{}, partialRosters: map[wire.Hash]partialRoster{},
		firstRoster: &Roster{scope: id, charter: charter, lookup: lookup, opener: opener, owner: opener, firstRound: 1},
	}
	if len(charter.Roots) == 0 {
		return ms, nil
	}
	var err error
	ms.roots, err = identity.Trust{Certs: charter.Roots, CRLs: charter.CRLs}.Compile()
	return ms, err
}

// AllowFreeSeats permits any roster that checkSeats accepts, whatever the charter's seat count.
func (ms *Membership) AllowFreeSeats(checkSeats func([]*Seat) error) { ms.checkGameSeats = checkSeats }

// Opener returns the key that signed the charter.
func (ms *Membership) Opener() wire.SeatID { return ms.opener }

// FirstRoster returns the table's first roster, which is open until a Roster message closes it.
func (ms *Membership) FirstRoster() *Roster { return ms.firstRoster }

// AddApplicant records a seat from [Membership.ParseJoin].
func (ms *Membership) AddApplicant(seat *Seat) {
	ms.applications[seat.application.id] = seat
	if latest := ms.FindApplicant(seat.ID); latest != nil && latest.application.index >= seat.application.index {
		return // only a key that has equivocated has two applications with one index
	}
	ms.applicants = slices.DeleteFunc(ms.applicants, func(other *Seat) bool { return other.ID == seat.ID })
	ms.applicants = append(ms.applicants, seat)
}

// Applicants returns the latest application of each key, the oldest first. The
// caller must not modify the slice.
func (ms *Membership) Applicants() []*Seat { return ms.applicants }

// FindApplicant returns the latest application of a key, or nil.
func (ms *Membership) FindApplicant(id wire.SeatID) *Seat {
	return findFirst(ms.applicants, func(s *Seat) bool { return s.ID == id })
}

// LookupApplication returns the application of the valid Join or Return with an ID, or nil.
func (ms *Membership) LookupApplication(id wire.Hash) *Seat { return ms.applications[id] }

// LookupEndedApplication returns the application that the valid Depart or Remove with an ID ends, or nil.
func (ms *Membership) LookupEndedApplication(id wire.Hash) *Seat { return ms.endedApplications[id] }

// ListAdmitted returns the seats after the valid Admit with an ID.
func (ms *Membership) ListAdmitted(admitID wire.Hash) []*Seat {
	return ms.partialRosters[admitID].seats
}

func findFirst[T any](items []*T, matches func(*T) bool) *T {
	if index := slices.IndexFunc(items, matches); index >= 0 {
		return items[index]
	}
	return nil
}
