package dice

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

var (
	_ game.Reconfigurable = (*Game)(nil)
	_ game.Leaver         = (*bettor)(nil)
	_ game.Leaver         = (*house)(nil)
)

// inherit links g to the rules of the previous roster, if there is one.
func (g *Game) inherit() error {
	previous, exists := g.table.PreviousRules().(*Game)
	if exists && !bytes.Equal(g.table.Charter().Settings, previous.table.Charter().Settings) {
		return errors.New("the chips, stakes and pay tables of a dice table cannot change; open another table")
	}
	if exists {
		g.previous = previous
		g.houseIndex, _ = g.table.SeatOf(previous.table.Seats()[previous.houseSeat()].ID) // see CheckSeats
	}
	return nil
}

// listRosters returns the rules of each roster up to g's, the first first.
func (g *Game) listRosters() (rosters []*Game) {
	for ; g != nil; g = g.previous {
		rosters = append(rosters, g)
	}
	slices.Reverse(rosters)
	return rosters
}

// CheckSeats implements [game.Reconfigurable]. Every roster has the first one's
// house, which is fixed before any Close is validated.
func (g *Game) CheckSeats(seats []*game.Seat) error {
	if g.table.HasRoster() {
		house := g.table.Seats()[g.houseSeat()]
		if !slices.ContainsFunc(seats, func(seat *game.Seat) bool { return seat.ID == house.ID }) {
			return fmt.Errorf("the house, %s, would have no seat", house.Nick)
		}
	}
	if len(slices.DeleteFunc(slices.Clone(seats), func(seat *game.Seat) bool { return seat.Witness })) < 2 {
		return errors.New("the house would have no player; wait for one to join, or type end")
	}
	return nil
}

// DescribeSeatPolicy implements [game.Reconfigurable].
func (g *Game) DescribeSeatPolicy() game.SeatPolicy {
	isClosing := g.table.HasRoster() && (g.isHouseGone() || g.calls.isEnd())
	return game.SeatPolicy{AcceptsLatecomers: !isClosing, ContinuesRound: true}
}

// FindVanishedSeats implements [game.Reconfigurable]. They are the players that
// the house has closed out as absent.
func (g *Game) FindVanishedSeats(int) game.SeatSet { return g.FindAbsentSeats() & g.playerSeats() }

// hasNoChannel reports whether every player of a successor roster has ended its channel under an earlier one.
func (g *Game) hasNoChannel() bool {
	return g.previous != nil && len(g.listActiveSeats(g.selectOpening())) == 0
}

// isHouseGone reports whether the house is convicted or has departed.
func (g *Game) isHouseGone() bool {
	return (g.table.ConvictedSeats() | g.table.DepartedSeats()).Has(g.houseSeat())
}

// findOwnerClosing returns the Close that the owner has proposed or, if it has
// departed or vanished, the caller's. It returns nil if there is none.
func (g *Game) findOwnerClosing() *game.Closing {
	closing := g.table.FindProposedClosing(round, 0)
	if closing == nil && (g.table.DepartedSeats() | g.FindVanishedSeats(round)).Has(0) {
		return g.table.FindProposedClosing(round, g.table.Caller())
	}
	return closing
}

// hasDepartureTimedOut reports whether a leaving seat has waited as long as a
// timeout certificate, or closing out an absent player, can take.
func (g *Game) hasDepartureTimedOut(context *game.PlayerContext) bool {
	return context.HasTimerExpired(game.Timer{Label: "departure"}, departureTimeoutFactor*g.table.Charter().MessageTimeout)
}

// PrepareDeparture implements [game.Leaver]. The player departs once its last bet
// is decided and its channel has ended, or the house has timed out.
func (p *bettor) PrepareDeparture(number int) bool {
	p.isLeaving = true
	p.SendDueMessages(number) // the machine does not call it while the seat needs consent
	s := p.channel.computeState()
	return (s.phase == Over && !s.isStaying) || s.timedOut || p.channel.hasDepartureTimedOut(p.context)
}

// PrepareDeparture implements [game.Leaver]. The house closes the table, which
// ends its wait, and departs only if some channel does not end.
func (h *house) PrepareDeparture(number int) bool {
	h.closeRequested, h.isLeaving = true, true
	h.SendDueMessages(number)
	return h.game.hasDepartureTimedOut(h.context)
}
