package dice

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// A house cannot close out a silent player without most witnesses, or without contact
// with most seats. So that the others can go on, a Handover may instead suspend the
// channel, by a reference to its last reply.
//
// A suspended channel stays valid under its own roster, where the house, the player
// and the witnesses go on serving it. A bet that is concurrent with the suspension is
// therefore still answered or forfeited, and a house gains nothing by suspending a
// channel. A later Handover settles the account by a reference to the channel's ending.

var _ game.Drainer = (*Game)(nil)

// FindDrainingSeats implements [game.Drainer].
func (g *Game) FindDrainingSeats() (seats game.SeatSet) {
	for _, channel := range g.suspendedChannels {
		s, house, player := channel.computeState(), game.NewSeatSet(g.houseSeat()), game.NewSeatSet(channel.seat)
		switch {
		case s.phase == Waiting:
			seats |= house | player | g.table.WitnessSeats()
		case s.isSuspended || (s.unclosed && s.last != nil && s.last.forfeitReason() != ""):
			seats |= player
		case s.phase == Barred || s.unclosed:
			seats |= house
		}
	}
	return seats
}

// suspend records that the Handover handoverID suspends the channel.
func (channel *playerChannel) suspend(handoverID game.Hash) {
	if channel.isSuspended() {
		return
	}
	channel.suspensionID = handoverID
	channel.suspendedChannels = append(channel.suspendedChannels, channel)
	channel.emitLeftOnce(!channel.table.DepartedSeats().Has(channel.seat))
	channel.checkSuspension()
}

func (channel *playerChannel) isSuspended() bool { return channel.suspensionID != game.Hash{} }

// checkSuspension convicts a house that has both suspended the channel and closed it
// in a way that lets the table finish, since nodes may act on either.
func (channel *playerChannel) checkSuspension() {
	if channel.isSuspended() && channel.finalCloseID != (game.Hash{}) {
		channel.effects.Convict(channel.houseSeat(), game.Violation{
			Round: round, Kind: game.ProtocolViolation, Evidence: []game.Hash{channel.suspensionID, channel.finalCloseID},
			Detail: "both suspended and closed the channel of " + channel.nick(channel.seat),
		})
	}
}

// settleAccount updates the account whose suspended channel the message endingID ends, and returns that channel.
func (o *opening) settleAccount(endingID game.Hash) (*playerChannel, error) {
	for _, a := range o.accounts {
		if channel := a.suspendedChannel; channel != nil && channel.canSettleWith(endingID) {
			o.setAccount(channel.endings[endingID].buildAccountFrom(a))
			return channel, nil
		}
	}
	return nil, fmt.Errorf("ref %.8s does not end a suspended channel", endingID)
}

func (channel *playerChannel) canSettleWith(endingID game.Hash) bool {
	ending := channel.endings[endingID]
	return ending != nil && ending.channel == channel && ending.kind != endedByConviction
}

// listSettlementIDs returns the endings of the suspended channels of start. isComplete is false
// while one has not ended although its player, which must then be running, is in the successor.
func (g *Game) listSettlementIDs(start *opening, successor *game.Closing) (ids []game.Hash, isComplete bool) {
	isComplete = true
	for _, a := range start.accounts {
		channel := a.suspendedChannel
		if channel == nil || slices.ContainsFunc(g.listActiveSeats(start), func(seat int) bool { return g.table.Seats()[seat].HasSameHolder(a.seat) }) {
			continue // a later channel of the holder supersedes it
		}
		if id, _ := channel.findEndingID(channel.computeState()); channel.canSettleWith(id) {
			ids = append(ids, id)
		} else if slices.ContainsFunc(successor.Seats, func(seat *game.Seat) bool { return seat.ID == a.seat.ID && seat != a.seat }) {
			isComplete = false
		}
	}
	return ids, isComplete
}
