package dice

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/witness"
)

// turnForStep returns the witnesses' number for a Move or a Reply.
func turnForStep(s game.StepID) witness.Turn {
	if s.Kind == KindMove {
		return witness.Turn{Channel: s.Ballot, Index: 2*s.Index - 1}
	}
	return witness.Turn{Channel: s.Ballot, Index: 2 * s.Index}
}

// findPendingTurn returns the timed turn that a channel waits for, if there is one.
func (channel *playerChannel) findPendingTurn(s channelState) (witness.PendingTurn, bool) {
	limit := channel.table.Charter().MessageTimeout
	switch {
	case s.phase == Waiting:
		return witness.PendingTurn{PreviousID: s.open.id, WaitingSeat: channel.seat, Timeout: limit}, true
	case s.phase == Ready && (channel.calls.last != nil || channel.table.DepartedSeats().Has(channel.seat) || channel.lastLivenessIndex < channel.calls.livenessCheckCount()):
		return witness.PendingTurn{PreviousID: channel.latestReply.ID, WaitingSeat: channel.houseSeat(), Timeout: limit}, true
	}
	return witness.PendingTurn{}, false
}

// listPresentSeats returns the seats that can be expected to answer a probe. A
// player whose channel is over may have exited.
func (g *Game) listPresentSeats() game.SeatSet {
	seats := g.table.AllSeats()
	for seat := range g.playerSeats().All() {
		if s := g.getOrAddChannel(seat).computeState(); s.phase == Over && !s.isStaying {
			seats &^= game.NewSeatSet(seat)
		}
	}
	return seats
}

// listPendingTurns returns the receipt tracker and the timed turns of all players.
func (g *Game) listPendingTurns(int) (*witness.ReceiptTracker, []witness.PendingTurn) {
	var pendingTurns []witness.PendingTurn
	for seat := range g.playerSeats().All() {
		channel := g.getOrAddChannel(seat)
		if pending, timed := channel.findPendingTurn(channel.computeState()); timed {
			pendingTurns = append(pendingTurns, pending)
		}
	}
	return g.tracker, pendingTurns
}
