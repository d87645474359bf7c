package dice

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// A playerChannel is one player's game against the house.
//
// Its state follows one rule: a bet that has a validly signed Answer is final,
// and so are all earlier bets. The player signed it without knowing the result
// and the house could not choose the result, so no later message can undo it.
// Only the last bet can still be forfeited, and that never pays the player less.
type playerChannel struct {
	*Game
	seat              int
	latestReply       *reply // the reply with the highest index
	slots             map[uint32]*slot
	lastLivenessIndex uint32    // the index of the last liveness check that the player has answered
	forked            bool      // the house has answered two bets with one index
	handoverCloseID   game.Hash // a Close that references a Stay, or the call for a handover
	finalCloseID      game.Hash // any other Close
	hasStayClose      bool
	suspensionID      game.Hash    // the Handover that suspends the channel
	deferredRecords   []game.Event // since the suspension, for the roster that settles the account
	hasEmittedLeft    bool
}

// A slot holds the player's and the house's messages for one index. Unless one
// of them has equivocated, that is at most one move and one reply.
type slot struct {
	bets                     []*bet // sorted by ID
	answered                 *bet
	left, closed, overdue    bool
	isClosedByDepart         bool
	replyBeforeAbsence       *reply // the reply that precedes a Close with Absent set
	leaveID, stayID, closeID game.Hash
}

func (g *Game) getOrAddChannel(seat int) *playerChannel {
	if g.channels[seat] == nil {
		g.channels[seat] = &playerChannel{Game: g, seat: seat, slots: map[uint32]*slot{}}
	}
	return g.channels[seat]
}

func (channel *playerChannel) getOrAddSlot(n uint32) *slot {
	if channel.slots[n] == nil {
		channel.slots[n] = &slot{}
	}
	return channel.slots[n]
}

// A Phase is the stage of a player's channel.
type Phase string

// The phases of a channel.
const (
	Unready Phase = "unready" // the house owes its Ready
	Ready   Phase = "ready"   // the player may bet
	Waiting Phase = "waiting" // the house owes an answer
	Barred  Phase = "barred"  // the player is convicted, and the house is yet to close the channel
	Over    Phase = "over"
)

// A channelState is computed from a channel's messages. It depends only on the
// message set, not on arrival order.
type channelState struct {
	phase     Phase
	nextIndex uint32 // the index of the next bet, or of the open one
	last      *bet   // the last decided bet
	open      *bet

	timedOut    bool // the wait for the house has timed out
	unclosed    bool // the channel is over, and its final Close or Claim is pending
	isStaying   bool // the channel is over, and its player waits for the Handover
	isSuspended bool // the channel is over unless its player returns, and then owes a move
	absent      game.SeatSet
	forked      bool
}

func (channel *playerChannel) computeState() channelState {
	s := channelState{phase: Over, nextIndex: 1, forked: channel.forked}
	if channel.latestReply != nil {
		s.nextIndex, s.last = channel.latestReply.index+1, channel.latestReply.bet
	}
	current, convicted := channel.getOrAddSlot(s.nextIndex), channel.table.ConvictedSeats()
	for _, b := range current.bets {
		if b.forfeitReason() != "" {
			s.last = b
			break
		}
	}
	houseConvicted := convicted.Has(channel.houseSeat())
	s.isStaying = channel.hasStayClose || (current.stayID != game.Hash{} && !current.closed)
	switch start := channel.findAccount(channel.selectOpening()); {
	case start.isOut && channel.latestReply == nil:
		if start.isAbsent {
			s.absent = game.NewSeatSet(channel.seat)
		}
	case s.last != nil && s.last.forfeitReason() != "":
		s.unclosed = !s.last.timeoutClaimed && !s.last.forgeryClaimed
		if s.last.timeoutClaimed {
			s.absent, s.forked = game.NewSeatSet(channel.houseSeat()), s.forked || channel.tracker.IsContested(s.last.id)
		}
	case current.replyBeforeAbsence != nil && (len(current.bets) == 0 || channel.table.WitnessSeats() != 0):
		s.absent, s.forked = game.NewSeatSet(channel.seat), s.forked || channel.tracker.IsContested(current.replyBeforeAbsence.ID)
	case convicted.Has(channel.seat):
		// The house may have answered before it knew, so its Close is needed.
		if !current.closed && !houseConvicted {
			s.phase, s.timedOut = Barred, true
		}
	case len(current.bets) > 0:
		// After a Close no answer can come, but witnesses may yet certify that.
		s.phase, s.open, s.timedOut = Waiting, current.bets[0], current.overdue || (current.closed && channel.table.WitnessSeats() == 0)
	case current.left:
		s.unclosed = !current.closed && !channel.isHouseGone()
	case channel.latestReply == nil:
		s.phase, s.timedOut = Unready, channel.getOrAddSlot(0).overdue
	case channel.isSuspended():
		s.isSuspended, s.absent = true, game.NewSeatSet(channel.seat)
	default:
		s.phase = Ready
	}
	// A house that has closed the channel on a Depart was present, and may not have had the bet.
	if s.timedOut && s.phase != Barred && !current.isClosedByDepart {
		s.absent = game.NewSeatSet(channel.houseSeat())
	}
	return s
}

// A Forfeit says why a bet pays its largest prize, whatever its result.
type Forfeit string

// The forfeits have the names of the cheats that lead to them.
const (
	Withheld Forfeit = "withhold"
	Forged   Forfeit = "signature"
)

// forfeitReason returns why b, a channel's last bet, is forfeited, or "". If
// there is both a valid and a forged Answer, the player's Claim decides, since
// not every node stores both.
func (b *bet) forfeitReason() Forfeit {
	switch {
	case b.timeoutClaimed:
		return Withheld
	case b.forgeryClaimed || (b.answer == nil && len(b.forged) > 0):
		return Forged
	}
	return ""
}

// updateBet calls change, which modifies b, and emits a Record if b's result is
// new.
func (channel *playerChannel) updateBet(b *bet, change func()) {
	decided, forfeit := b.answer != nil, b.forfeitReason()
	change()
	if newForfeit := b.forfeitReason(); channel.computeState().last == b && (newForfeit != forfeit || (newForfeit == "" && !decided)) {
		events := &channel.events
		if channel.isSuspended() {
			events = &channel.deferredRecords // nodes no longer emit this roster's events
		}
		*events = append(*events, channel.newRecord(b, newForfeit))
		channel.resultCount++
	}
}

// emitLeftOnce emits the channel's first Left and no other, since a Leave and a
// Close can be concurrent.
func (channel *playerChannel) emitLeftOnce(isAbsent bool) {
	if !channel.hasEmittedLeft {
		channel.hasEmittedLeft = true
		channel.events = append(channel.events, Left{Nick: channel.nick(channel.seat), Absent: isAbsent})
	}
}

// balancesAfter returns the balances after a channel's last decided bet.
func (channel *playerChannel) balancesAfter(last *bet) Balances {
	if last == nil {
		return channel.computeOpeningBalances(channel.selectOpening())
	}
	return last.previous.balances.applyBet(last.Stake, channel.newRecord(last, last.forfeitReason()).Payout)
}

func (channel *playerChannel) newRecord(b *bet, forfeit Forfeit) Record {
	r := Record{Placed: channel.newPlaced(b), Forfeit: forfeit}
	if forfeit == "" {
		r.Result = b.answer.result
	} else {
		r.Result = wager.Result{Outcome: "forfeit", Draws: []int{}, Payout: channel.settings.Pays.MaxPayout(b.wager, b.Stake)}
	}
	r.Balance = b.previous.balances.applyBet(b.Stake, r.Payout).Chips
	return r
}

func (channel *playerChannel) newPlaced(b *bet) Placed {
	return Placed{channel.nick(channel.seat), b.number(), b.wager.Game, b.Wager, b.Stake}
}

// walkBetsBackward yields a channel's decided bets, latest first.
func (channel *playerChannel) walkBetsBackward(yield func(*bet, Record) bool) {
	last := channel.computeState().last
	for b := last; b != nil; b = b.previous.bet {
		var forfeit Forfeit
		if b == last {
			forfeit = b.forfeitReason()
		}
		if !yield(b, channel.newRecord(b, forfeit)) {
			return
		}
	}
}

// walkHolderBetsBackward yields the decided bets of the channel's card holder under
// this roster and all before it, latest first.
func (channel *playerChannel) walkHolderBetsBackward(yield func(*bet, Record) bool) {
	holder := channel.table.Seats()[channel.seat]
	for g := channel.Game; g != nil; g = g.previous {
		seat := slices.IndexFunc(g.table.Seats(), holder.HasSameHolder)
		if seat < 0 || !g.playerSeats().Has(seat) {
			continue
		}
		for b, record := range g.getOrAddChannel(seat).walkBetsBackward {
			if !yield(b, record) {
				return
			}
		}
	}
}
