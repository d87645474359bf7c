package membership

import (
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A Roster is a list of seats and their election. Its exported methods only read.
type Roster struct {
	scope    wire.Hash
	charter  *wire.Charter
	lookup   MessageLookup
	seats    []*Seat
	isClosed bool
	election election

	opener      wire.SeatID
	owner       wire.SeatID // of the first seat, which has the opener's powers
	parent      *Roster     // nil for the first roster
	depth       int         // the number of rosters before it
	firstRound  int
	forcedDepth int
	closings    []*Closing
}

func (r *Roster) close(id wire.Hash, seats []*Seat) {
	r.scope, r.seats, r.owner, r.isClosed = id, seats, seats[0].ID, true
	r.election = newElection(r.charter.Callers, seats)
}

// Charter returns the terms under which the roster plays. They must not be modified.
func (r *Roster) Charter() *wire.Charter { return r.charter }

// Protocol returns the charter's protocol version.
func (r *Roster) Protocol() wire.ProtocolVersion { return r.charter.Protocol }

// Seats returns the roster or, before it is closed, the seats admitted so far.
func (r *Roster) Seats() []*Seat { return r.seats }

// HasRoster reports whether the opener has closed the roster.
func (r *Roster) HasRoster() bool { return r.isClosed }

// Scope returns the roster's ID or, before it is closed, the table's.
func (r *Roster) Scope() wire.Hash { return r.scope }

// FirstRound returns the number of the first round that the roster may play.
func (r *Roster) FirstRound() int { return r.firstRound }

// ForcedDepth returns how many forced Close messages lead to the roster.
func (r *Roster) ForcedDepth() int { return r.forcedDepth }

// Depth returns the number of rosters before this one.
func (r *Roster) Depth() int { return r.depth }

// Owner returns the key that has the opener's powers: that of the first seat.
func (r *Roster) Owner() wire.SeatID { return r.owner }

// IsOriginalOpener reports whether seat's key signed the charter.
func (r *Roster) IsOriginalOpener(seat int) bool { return r.seats[seat].ID == r.opener }

// SeatOf returns the index of the seat with a key.
func (r *Roster) SeatOf(id wire.SeatID) (int, bool) {
	seat := slices.IndexFunc(r.seats, func(s *Seat) bool { return s.ID == id })
	return seat, seat >= 0
}

// AllSeats returns the set of all seats.
func (r *Roster) AllSeats() SeatSet { return NewSeatSet(len(r.seats)) - 1 }

// WhitelistedSeats returns the seats whose cards may call.
func (r *Roster) WhitelistedSeats() SeatSet { return r.selectSeats((*Seat).MayCall) }

// WitnessSeats returns the seats that are witnesses.
func (r *Roster) WitnessSeats() SeatSet {
	return r.selectSeats(func(s *Seat) bool { return s.Witness })
}

func (r *Roster) selectSeats(matches func(*Seat) bool) (selected SeatSet) {
	for index, seat := range r.seats {
		if matches(seat) {
			selected |= NewSeatSet(index)
		}
	}
	return selected
}

// IsMajority reports whether seats are more than half of the roster. Absent
// seats count too, or both sides of a partition could decide.
func (r *Roster) IsMajority(seats SeatSet) bool { return seats.Len() > len(r.seats)/2 }

// IsMajorityCertificate reports whether refs are valid messages in the roster's
// scope that satisfy matches, one from each seat of a majority.
func (r *Roster) IsMajorityCertificate(refs []wire.Hash, matches func(*wire.Message) bool) bool {
	var authors SeatSet
	for _, ref := range refs {
		m := r.lookup(ref)
		if m == nil || m.Scope != r.scope || !matches(m) {
			return false
		}
		seat, _ := r.SeatOf(m.Author)
		if authors.Has(seat) {
			return false
		}
		authors |= NewSeatSet(seat)
	}
	return r.IsMajority(authors)
}

// Nicks returns the nicks of seats, in roster order.
func (r *Roster) Nicks(seats SeatSet) []string {
	nicks := make([]string, 0, seats.Len())
	for seat := range seats.All() {
		nicks = append(nicks, r.seats[seat].Nick)
	}
	return nicks
}
