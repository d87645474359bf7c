package membership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A key applies for a seat with its Join, and again with each Return, so a card
// signs once for a whole table. A Depart or a Remove ends one application.

// maxRemoveCount limits the index of a Remove in one scope. It is part of the protocol.
const maxRemoveCount = 1024

// maxUnseatedReturns is how many Returns a key may have stored beyond its applications that got a seat.
const maxUnseatedReturns = 16

// An application is the mutable state of one Join or Return.
type application struct {
	id         wire.Hash
	index      uint32 // 0 for the Join
	previous   *Seat  // nil for the Join
	wasSeated  bool
	departures []departure
	removals   []removal
}

// A departure is a valid Depart.
type departure struct {
	id, scope wire.Hash
	round     int // from which its author casts no vote in scope
}

// A removal is a valid Remove.
type removal struct {
	id     wire.Hash
	author wire.SeatID
}

// A DepartBody is the body of a Depart.
type DepartBody struct {
	// Round is the first round of the Depart's scope in which its author has cast
	// no vote. It is 0 in the table's scope, where the author has cast none at all.
	Round int `cbor:"1,keyasint"`
}

// ApplicationID returns the ID of the Join or Return by which the seat applied.
func (s *Seat) ApplicationID() wire.Hash { return s.application.id }

// HasDeparted reports whether the seat has withdrawn this application.
func (s *Seat) HasDeparted() bool { return len(s.application.departures) > 0 }

// WasSeated reports whether some Admit or roster has included this application.
func (s *Seat) WasSeated() bool { return s.application.wasSeated }

// HasPlayedBefore reports whether the key's previous application got a seat.
func (s *Seat) HasPlayedBefore() bool {
	previous := s.application.previous
	return previous != nil && (previous.WasSeated() || previous.HasPlayedBefore())
}

// WasRemovedBefore reports whether the key's previous application ended in a Remove.
func (s *Seat) WasRemovedBefore() bool {
	previous := s.application.previous
	return previous != nil && (len(previous.application.removals) > 0 || (!previous.WasSeated() && previous.WasRemovedBefore()))
}

// HasSameHolder reports whether both seats belong to one card holder.
func (s *Seat) HasSameHolder(other *Seat) bool { return s.holderID == other.holderID }

// findRemoval returns the ID of author's Remove of this application.
func (s *Seat) findRemoval(author wire.SeatID) (wire.Hash, bool) {
	index := slices.IndexFunc(s.application.removals, func(r removal) bool { return r.author == author })
	if index < 0 {
		return wire.Hash{}, false
	}
	return s.application.removals[index].id, true
}

// BuildReturn returns the next application of the seat's key.
func (s *Seat) BuildReturn() wire.UnsignedMessage {
	return wire.UnsignedMessage{Kind: wire.KindReturn, Index: s.application.index + 1, Refs: []wire.Hash{s.application.id}}
}

// BuildDepart returns the Depart that ends this application; see [DepartBody].
func (s *Seat) BuildDepart(round int) wire.UnsignedMessage {
	step := wire.StepID{Kind: wire.KindDepart, Index: s.application.index}
	return wire.UnsignedMessage{StepID: step, Refs: []wire.Hash{s.application.id}, Body: wire.Encode(DepartBody{round})}
}

// lookupApplication returns the application that is m's only ref.
func (ms *Membership) lookupApplication(m *wire.Message) (*Seat, error) {
	if err := m.CheckRefCount(1); err != nil {
		return nil, err
	}
	seat := ms.applications[m.Refs[0]]
	if seat == nil {
		return nil, fmt.Errorf("ref %.8s is not a valid Join or Return", m.Refs[0])
	}
	return seat, nil
}

// lookupOwnApplication is lookupApplication for an application of m's author.
func (ms *Membership) lookupOwnApplication(m *wire.Message) (*Seat, error) {
	seat, err := ms.lookupApplication(m)
	if err == nil && seat.ID != m.Author {
		return nil, fmt.Errorf("references an application of %s, expected one of the author", seat.Nick)
	}
	return seat, err
}

// ValidateReturn validates a Return, and returns the function that applies it.
func (ms *Membership) ValidateReturn(m *wire.Message) (apply func(), err error) {
	previous, err := ms.lookupOwnApplication(m)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.CheckStep(previous.BuildReturn().StepID), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	return func() {
		seat := *previous
		seat.application = &application{id: m.ID, index: m.Index, previous: previous}
		ms.AddApplicant(&seat)
	}, nil
}

// IsReturnExcessive reports whether the valid Return m follows too many
// applications that got no seat in a closed roster. It is then stored only if it is referenced.
func (ms *Membership) IsReturnExcessive(m *wire.Message) bool {
	if !ms.firstRoster.isClosed {
		return m.Index > maxUnseatedReturns
	}
	unseatedCount := 0
	for seat := ms.applications[m.Refs[0]]; seat != nil && !seat.WasSeated(); seat = seat.application.previous {
		unseatedCount++
	}
	return unseatedCount > maxUnseatedReturns
}

// ValidateDepart validates a Depart, and returns the function that applies it.
func (ms *Membership) ValidateDepart(m *wire.Message) (apply func(), err error) {
	seat, err := ms.lookupOwnApplication(m)
	if err != nil {
		return nil, err
	}
	if err := m.CheckStep(seat.BuildDepart(0).StepID); err != nil {
		return nil, err
	}
	body, err := wire.Decode[DepartBody](m.Body)
	if err != nil {
		return nil, err
	}
	minRound, maxRound := 1, ms.charter.RoundCount+1
	if m.Scope == ms.tableID {
		minRound, maxRound = 0, 0
	}
	if body.Round < minRound || body.Round > maxRound {
		return nil, fmt.Errorf("round is %d, expected %d to %d", body.Round, minRound, maxRound)
	}
	return func() {
		seat.application.departures = append(seat.application.departures, departure{m.ID, m.Scope, body.Round})
		ms.endedApplications[m.ID] = seat
	}, nil
}

// BuildRemove returns the Remove of an application. index must be unused in its scope.
func BuildRemove(seat *Seat, index uint32) wire.UnsignedMessage {
	return wire.UnsignedMessage{Kind: wire.KindRemove, Index: index, Refs: []wire.Hash{seat.application.id}}
}

// ValidateRemove validates a Remove in the scope of r, and returns the function that applies it.
func (ms *Membership) ValidateRemove(r *Roster, m *wire.Message) (apply func(), err error) {
	seat, err := ms.lookupApplication(m)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.CheckStep(BuildRemove(seat, m.Index).StepID), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	switch {
	case m.Author != r.owner:
		return nil, fmt.Errorf("author is key %.4x, expected the opener's key %.4x", m.Author, r.owner)
	case seat.ID == m.Author:
		return nil, fmt.Errorf("removes %s, expected a seat other than the author", seat.Nick)
	case m.Index >= maxRemoveCount:
		return nil, fmt.Errorf("index is %d, expected less than %d", m.Index, maxRemoveCount)
	}
	return func() {
		seat.application.removals = append(seat.application.removals, removal{m.ID, m.Author})
		ms.endedApplications[m.ID] = seat
	}, nil
}
