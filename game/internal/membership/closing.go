package membership

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A roster never changes. A Close message ends it at some round, and either
// ends the table or defines the successor roster, whose scope is the Close's ID.

// maxRosterCount limits the rosters of one table. It is part of the protocol.
const maxRosterCount = 10_000

// A CloseMode says what makes a Close take effect. It is the message's index,
// so a seat signs at most one Close of each mode in a round.
type CloseMode uint32

// The modes of a Close.
const (
	// Proposed takes effect when the game's rules decide it.
	Proposed CloseMode = iota
	// ByDepartures takes effect at once: its author and the seats that abstain in
	// its round are a majority, so the rest can decide nothing else.
	ByDepartures
	// Forced has only the owner's signature. It abandons its round, and each
	// node decides whether to follow it.
	Forced
)

// A CloseBody is the body of a Close. Its refs are the successor's
// applications, in seat order, and then Departs of the closed roster's seats.
type CloseBody struct {
	SeatCount int    `cbor:"1,keyasint"`
	Settings  []byte `cbor:"2,keyasint"`
	IsEnd     bool   `cbor:"3,keyasint,omitempty"`
}

// A Closing is a valid Close. It is immutable.
type Closing struct {
	ID       wire.Hash
	Author   int // a seat of the closed roster
	Round    int
	Mode     CloseMode
	IsEnd    bool    // the table ends, and Seats is only the author
	Seats    []*Seat // of the successor
	Settings []byte  // of the successor
	// DepartedSeats are the seats of the closed roster whose Departs it references.
	DepartedSeats SeatSet
	// DeniesVote means that the Close is by departures, and that the other seats could
	// decide Round with its author. It then states that its author has cast no vote in Round.
	DeniesVote bool
}

// FirstRound returns the successor's first round.
func (c *Closing) FirstRound() int {
	if c.Mode == Forced {
		return c.Round + 1
	}
	return c.Round
}

// Closings returns the valid Close messages in the roster's scope. The caller must not modify the slice.
func (r *Roster) Closings() []*Closing { return r.closings }

// LookupClosing returns the valid Close with an ID in the roster's scope, or nil.
func (r *Roster) LookupClosing(id wire.Hash) *Closing {
	return findFirst(r.closings, func(c *Closing) bool { return c.ID == id })
}

// FindProposedClosing returns the Close that author has proposed in round, or nil.
func (r *Roster) FindProposedClosing(round, author int) *Closing {
	return findFirst(r.closings, func(c *Closing) bool { return c.Mode == Proposed && c.Round == round && c.Author == author })
}

// FindForcedClosing returns the owner's first forced Close, or nil.
func (r *Roster) FindForcedClosing() *Closing {
	return findFirst(r.closings, func(c *Closing) bool { return c.Mode == Forced })
}

// FindSeniorSeat returns the seat that may close the roster by departures: the
// first of the owner and the callers, in term order, that is not in departed.
func (r *Roster) FindSeniorSeat(departed SeatSet) (seat int, exists bool) {
	for _, seat := range slices.Concat([]int{0}, r.election.callers) {
		if !departed.Has(seat) {
			return seat, true
		}
	}
	return 0, false
}

// CanHaveSuccessor reports whether a Close of the roster may do more than end the table.
func (r *Roster) CanHaveSuccessor() bool { return r.depth+1 < maxRosterCount }

// BuildClose returns the Close with the content of c, less its ID and DepartedSeats.
func (r *Roster) BuildClose(c Closing) wire.UnsignedMessage {
	var refs []wire.Hash
	for _, seat := range c.Seats {
		refs = append(refs, seat.application.id)
	}
	return wire.UnsignedMessage{
		Round: uint32(c.Round), Kind: wire.KindClose, Index: uint32(c.Mode),
		Refs: append(refs, r.ListDepartureIDs(r.selectSeats((*Seat).HasDeparted), c.Round)...),
		Body: wire.Encode(CloseBody{len(c.Seats), c.Settings, c.IsEnd}),
	}
}

// ParseClose validates the Close m by a seat of r.
func (ms *Membership) ParseClose(r *Roster, m *wire.Message, author int) (*Closing, error) {
	body, err := wire.Decode[CloseBody](m.Body)
	switch {
	case err != nil:
		return nil, err
	case int(m.Round) < r.firstRound || m.Ballot != 0 || CloseMode(m.Index) > Forced:
		return nil, fmt.Errorf("step is %+v, expected a round from %d, ballot 0 and an index up to %d", m.StepID, r.firstRound, Forced)
	case body.SeatCount < 1 || body.SeatCount > len(m.Refs):
		return nil, fmt.Errorf("seat count is %d, expected 1 to the ref count %d", body.SeatCount, len(m.Refs))
	case !r.CanHaveSuccessor() && !body.IsEnd:
		return nil, fmt.Errorf("the table has had %d rosters, which is the limit", maxRosterCount)
	}
	c := &Closing{ID: m.ID, Author: author, Round: int(m.Round), Mode: CloseMode(m.Index), IsEnd: body.IsEnd, Settings: body.Settings}
	c.Seats, err = ms.parseSuccessorSeats(r, m, body)
	if err != nil {
		return nil, err
	}
	departIDs := m.Refs[body.SeatCount:]
	c.DepartedSeats = r.selectDepartedBy(func(d departure) bool { return slices.Contains(departIDs, d.id) })
	if c.DepartedSeats.Len() != len(departIDs) {
		return nil, fmt.Errorf("the last %d refs are Departs of %d seats, expected one for each", len(departIDs), c.DepartedSeats.Len())
	}
	abstaining := r.selectDepartedBy(func(d departure) bool { return slices.Contains(departIDs, d.id) && r.abstainsIn(d, c.Round) })
	c.DeniesVote = c.Mode == ByDepartures && r.IsMajority(r.AllSeats()&^abstaining)
	return c, r.checkCloseAuthority(c, abstaining)
}

// parseSuccessorSeats applies the rules of the first roster to a successor's
// seats. Each Join was validated against the table's only charter, so no
// successor can loosen the admission rules.
func (ms *Membership) parseSuccessorSeats(r *Roster, m *wire.Message, body CloseBody) ([]*Seat, error) {
	var seats []*Seat
	for _, ref := range m.Refs[:body.SeatCount] {
		seat := ms.applications[ref]
		if seat == nil {
			return nil, fmt.Errorf("ref %.8s is not a valid Join or Return", ref)
		}
		if err := ms.checkSeatConflict(seats, seat); err != nil && len(seats) > 0 {
			return nil, err
		}
		// An earlier application may have a Depart, so the seat would seem to have left.
		if index, isSeated := r.SeatOf(seat.ID); isSeated && seat.application.index < r.seats[index].application.index {
			return nil, fmt.Errorf("seats application %d of %s, expected %d or later", seat.application.index, seat.Nick, r.seats[index].application.index)
		}
		seats = append(seats, seat)
	}
	switch {
	case !slices.ContainsFunc(seats, func(seat *Seat) bool { return seat.ID == m.Author }):
		return nil, fmt.Errorf("the successor has no seat for the author, key %.4x", m.Author)
	case body.IsEnd && len(seats) > 1:
		return nil, fmt.Errorf("seat count is %d, expected 1 with IsEnd", len(seats))
	case body.IsEnd:
		return seats, nil
	}
	return seats, ms.CheckRosterSeats(seats)
}

// checkCloseAuthority returns an error unless c's author may sign its mode.
func (r *Roster) checkCloseAuthority(c *Closing, abstaining SeatSet) error {
	senior, _ := r.FindSeniorSeat(abstaining)
	switch {
	case c.Author != 0 && (c.Mode == Forced || !r.seats[c.Author].mayCall):
		return fmt.Errorf("author is seat %d, expected the opener or, unless the Close is forced, a caller", c.Author+1)
	case c.Mode != ByDepartures:
		return nil
	case c.Author != senior || abstaining.Has(c.Author):
		return fmt.Errorf("author is seat %d, expected the first of the opener and the callers that has not departed", c.Author+1)
	case !r.IsMajority(abstaining | NewSeatSet(c.Author)):
		return fmt.Errorf("the author and %d abstaining seats are not a majority of %d", abstaining.Len(), len(r.seats))
	}
	return nil
}

// AddClosing records c from [Membership.ParseClose], unless r has it already.
func (ms *Membership) AddClosing(r *Roster, c *Closing) {
	if r.LookupClosing(c.ID) == nil {
		r.closings = append(r.closings, c)
	}
}

// NewSuccessor returns the roster that c defines. It changes no state.
func (ms *Membership) NewSuccessor(parent *Roster, c *Closing) *Roster {
	charter := parent.charter
	if !slices.Equal(c.Settings, charter.Settings) {
		charter = new(*charter)
		charter.Settings = c.Settings
	}
	r := &Roster{charter: charter, lookup: parent.lookup, opener: ms.opener, parent: parent, depth: parent.depth + 1, firstRound: c.FirstRound(), forcedDepth: parent.forcedDepth}
	if c.Mode == Forced {
		r.forcedDepth++
	}
	r.close(c.ID, c.Seats)
	return r
}

// MarkSeated records that the applications of seats got a seat.
func (ms *Membership) MarkSeated(seats []*Seat) {
	for _, seat := range seats {
		seat.application.wasSeated = true
	}
}
