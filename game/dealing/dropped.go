package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A DroppedDeal was begun and not played.
type DroppedDeal struct {
	Caller  string   `json:"caller"`
	LeftOut []string `json:"left_out"`
	// Opened means that a cut was opened, so a colluding majority could have
	// predicted the draw. Unsealed are the seats that then withheld their Seals.
	Opened   bool     `json:"opened"`
	Unsealed []string `json:"unsealed"`
	// SilentGuests are those whose phones, according to a Drop, did not reveal their nonces.
	SilentGuests []string `json:"silent_guests,omitempty"`
}

// An attempt is the progress that the deal of one Begin made.
type attempt struct {
	beginID               game.Hash
	caller                int
	seats, committedSeats game.SeatSet
	sealedSeatsByDeal     []game.SeatSet   // several if the last shuffler has equivocated
	silentGuestsBySeat    map[int][]string // from the Drops
	isLive                bool             // its deal is final or in progress
}

// listAttempts returns the attempts to which some seat has committed.
func (r *Round) listAttempts() (attempts []attempt) {
	for _, b := range r.sortedBegins {
		if b.committedSeats == 0 {
			continue
		}
		isFinal := slices.ContainsFunc(r.finalDeals, func(d *Deal) bool { return d.begin == b })
		isInProgress := b == r.highestBegin() && len(r.finalDeals) == 0 && !r.IsVoid() && !r.isClosedWithoutBallot()
		a := attempt{beginID: b.id, caller: b.Caller, seats: b.Seats, committedSeats: b.committedSeats, isLive: isFinal || isInProgress}
		for _, d := range r.deals {
			if d.begin != b {
				continue
			}
			a.sealedSeatsByDeal = append(a.sealedSeatsByDeal, d.findRespondingSeats())
			for _, dropped := range d.drops {
				if a.silentGuestsBySeat == nil {
					a.silentGuestsBySeat = map[int][]string{}
				}
				a.silentGuestsBySeat[dropped.seat] = dropped.guests
			}
		}
		attempts = append(attempts, a)
	}
	return attempts
}

// ListDroppedDeals returns the dropped deals that some seat committed to, and
// a hash of those that some seat sealed, for [game.Verdict.DroppedHash].
func (s *Summary) ListDroppedDeals() (list []DroppedDeal, sealedHash game.Hash) {
	return s.listDeals(false)
}

// ListSupersededDeals is [Summary.ListDroppedDeals] for a round that a successor
// roster plays anew. That drops every deal, also one that is final or in progress.
func (s *Summary) ListSupersededDeals() (list []DroppedDeal, sealedHash game.Hash) {
	return s.listDeals(true)
}

func (s *Summary) listDeals(includesLive bool) (list []DroppedDeal, sealedHash game.Hash) {
	t, counted := s.table, s.table.countedSeats()
	list = []DroppedDeal{}
	for _, a := range s.attempts {
		if a.committedSeats&counted == 0 || (a.isLive && !includesLive) {
			continue
		}
		var sealed game.SeatSet
		for _, seats := range a.sealedSeatsByDeal {
			if seats&counted != 0 { // other nodes may not store a deal that only convicted seats sealed
				sealed |= seats
			}
		}
		entry := DroppedDeal{t.Seats()[a.caller].Nick, t.Nicks(t.AllSeats() &^ a.seats), sealed != 0, []string{}, nil}
		hasDrop := false
		for seat := range (a.seats & counted).All() {
			guests, isDropper := a.silentGuestsBySeat[seat]
			entry.SilentGuests, hasDrop = append(entry.SilentGuests, guests...), hasDrop || isDropper
		}
		if entry.Opened && !hasDrop {
			entry.Unsealed = t.Nicks(a.seats &^ sealed)
		}
		if entry.Opened && !t.isProtocol1() {
			sealedHash = wire.HashWithDomain(s.domainPrefix+"dropped", sealedHash[:], a.beginID[:])
		}
		list = append(list, entry)
	}
	return list, sealedHash
}
