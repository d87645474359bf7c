package membership

import (
	"cmp"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// DepartedSeats returns the seats that nobody waits for: those that have signed
// a Depart, and an owner that has signed a forced Close.
func (r *Roster) DepartedSeats() SeatSet {
	departed := r.selectSeats((*Seat).HasDeparted)
	if r.FindForcedClosing() != nil {
		departed |= NewSeatSet(0)
	}
	return departed
}

// FindAbstainingSeats returns the departed seats that have cast no vote in
// round or after it, and never will.
func (r *Roster) FindAbstainingSeats(round int) SeatSet {
	return r.selectSeats(func(seat *Seat) bool {
		return slices.ContainsFunc(seat.application.departures, func(d departure) bool { return r.abstainsIn(d, round) })
	})
}

// abstainsIn reports whether d states that its author casts no vote in round of r. A
// Depart under an earlier roster covers every round, unless it covers none of its own.
func (r *Roster) abstainsIn(d departure, round int) bool {
	if d.scope == r.scope {
		return d.round <= round
	}
	for ancestor := r.parent; ancestor != nil; ancestor = ancestor.parent {
		if d.scope == ancestor.scope {
			return d.round <= r.charter.RoundCount
		}
	}
	return d.round == 0
}

// FindDeniedVote returns a Depart in which seat denies that it has voted in
// lastVoteRound of r, and the round that the Depart states.
func (r *Roster) FindDeniedVote(seat, lastVoteRound int) (departID wire.Hash, round int, found bool) {
	for _, d := range r.seats[seat].application.departures {
		isLowest := !found || cmp.Or(cmp.Compare(d.round, round), d.id.Compare(departID)) < 0 // whatever the order of arrival
		if lastVoteRound > 0 && r.abstainsIn(d, lastVoteRound) && isLowest {
			departID, round, found = d.id, d.round, true
		}
	}
	return departID, round, found
}

// ListDepartureIDs returns one message for each departed seat of seats that
// proves its departure: if there is one, a Depart that abstains in round.
func (r *Roster) ListDepartureIDs(seats SeatSet, round int) (ids []wire.Hash) {
	for seat := range (seats & r.DepartedSeats()).All() {
		departures := r.seats[seat].application.departures
		if len(departures) == 0 {
			ids = append(ids, r.FindForcedClosing().ID)
			continue
		}
		index := slices.IndexFunc(departures, func(d departure) bool { return r.abstainsIn(d, round) })
		ids = append(ids, departures[max(0, index)].id)
	}
	return ids
}

// PartitionDepartureRefs returns the seats whose departure refs prove, and the remaining refs.
func (r *Roster) PartitionDepartureRefs(refs []wire.Hash) (departed SeatSet, rest []wire.Hash) {
	for _, ref := range refs {
		seats := r.selectDepartedBy(func(d departure) bool { return d.id == ref })
		if closing := r.LookupClosing(ref); closing != nil && closing.Mode == Forced {
			seats = NewSeatSet(0)
		}
		if seats == 0 {
			rest = append(rest, ref)
		}
		departed |= seats
	}
	return departed, rest
}

func (r *Roster) selectDepartedBy(matches func(departure) bool) SeatSet {
	return r.selectSeats(func(seat *Seat) bool { return slices.ContainsFunc(seat.application.departures, matches) })
}

// IsRemoved reports whether the roster's owner has removed an application.
func (r *Roster) IsRemoved(seat *Seat) bool {
	_, isRemoved := seat.findRemoval(r.owner)
	return isRemoved
}

// ListStayingSeats returns the seats that have neither departed nor been removed.
func (r *Roster) ListStayingSeats() []*Seat {
	return slices.DeleteFunc(slices.Clone(r.seats), func(seat *Seat) bool { return seat.HasDeparted() || r.IsRemoved(seat) })
}

// CanContinue reports whether the seats that have not departed can play another
// round: they include a caller or, in a game without one, every player.
func (r *Roster) CanContinue() bool {
	departed := r.DepartedSeats()
	if r.charter.NoCaller {
		return departed&^r.WitnessSeats() == 0
	}
	return r.WhitelistedSeats()&^departed != 0
}
