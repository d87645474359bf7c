package bingo

import (
	"github.com/tombola-p2p/tombola/game"
)

// In each ballot, a seat deals its own guests' tickets if the ballot includes it.
// Otherwise the ballot's custodian does. Seats agree on the ballot, so no list is
// dealt twice, and none needs a handover when its seat goes or returns.

// Custody is who deals the other seats' guest lists, as one seat sees it.
type Custody struct {
	Lists         *GuestLists   // nil unless the node has a seat
	AbsentSeatIDs []game.SeatID // of the lists that the custodian deals
	IsCustodian   bool
}

// findCustodian returns the first of seats that may call, or else the first of seats.
func (g *Game) findCustodian(seats game.SeatSet) int {
	if callers := seats & g.table.WhitelistedSeats(); callers != 0 {
		seats = callers
	}
	for seat := range seats.All() {
		return seat
	}
	return -1
}

// includesSeat reports whether the seat with an ID is in the roster, and among seats.
func (g *Game) includesSeat(seats game.SeatSet, id game.SeatID) bool {
	seat, isSeated := g.table.SeatOf(id)
	return isSeated && seats.Has(seat)
}

// computeCustody returns the custody in a deal among seats, for the seat with secret.
func (g *Game) computeCustody(secret game.Secret, seats game.SeatSet) Custody {
	ownSeat, _ := g.table.SeatOf(secret.ID())
	custody := Custody{Lists: g.guestBackups.mergeLists(secret), IsCustodian: g.findCustodian(seats) == ownSeat}
	for _, list := range custody.Lists.Lists {
		if !g.includesSeat(seats, list.SeatID) {
			custody.AbsentSeatIDs = append(custody.AbsentSeatIDs, list.SeatID)
		}
	}
	return custody
}

// predictCustody returns the custody in the present deal, without the seats that have departed since.
func (p *player) predictCustody() Custody {
	seats := p.game.findAvailableSeats()
	if r := p.game.lookupRound(p.game.LastRound()); r.summary == nil && r.dealing.CurrentBallot() != nil {
		seats &= r.dealing.CurrentBallot().Seats
	}
	return p.game.computeCustody(p.Secret, seats)
}
