package dice

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
)

// ErrChangingSeats rejects a bet during a handover, after which it may be submitted again.
var ErrChangingSeats = errors.New("the seats are changing; bet again in a moment")

// A bettor is an honest player's seat.
type bettor struct {
	channel *playerChannel
	context *game.PlayerContext

	queuedBet    *Bet // the next move
	isLeaving    bool
	isAuto       bool
	autoBetCount int
}

// checkCanBet returns an error if the player cannot bet now.
func (p *bettor) checkCanBet() error {
	switch s := p.channel.computeState(); {
	case p.context.NeedsSync():
		return game.ErrNeedsSync
	case s.isStaying || (s.phase == Ready && p.shouldStay(s)) || (s.phase == Unready && p.channel.previous != nil):
		return ErrChangingSeats
	case s.phase == Unready:
		return errors.New("the house is not ready yet")
	case s.phase == Waiting || p.queuedBet != nil:
		return errors.New("your last bet has no answer yet")
	case s.phase != Ready || p.mustLeave(s):
		return errors.New("you have left the table")
	}
	return nil
}

// queueBet queues a bet, which is sent at the next step.
func (p *bettor) queueBet(w wager.Wager, stake wager.Chips) error {
	channel := p.channel
	if err := p.checkCanBet(); err != nil {
		return err
	}
	if err := channel.settings.checkStake(channel.latestReply.balances, w, stake); err != nil {
		return err
	}
	b := NewBet(p.context.Secret, channel.digestScope(), uint64(channel.latestReply.betCount+1), w, stake)
	p.queuedBet = &b
	return nil
}

// SendDueMessages implements [game.Player].
func (p *bettor) SendDueMessages(int) {
	channel, s := p.channel, p.channel.computeState()
	if s.isSuspended {
		s.phase = Ready // a Stay ends the channel, so that a later Handover can settle the account
	}
	if check := channel.calls.latestLivenessCheck; check != nil && s.phase != Over {
		p.context.SendOnce(game.UnsignedMessage{StepID: channel.step(KindHere, check.Index), Refs: []game.Hash{check.ID}})
	}
	move := game.UnsignedMessage{StepID: channel.step(KindMove, s.nextIndex)}
	if channel.latestReply != nil {
		move.Refs = []game.Hash{channel.latestReply.ID}
	}
	if s.last != nil && len(s.last.forged) > 0 {
		p.sendClaim(s.last, s.last.forged[0].ID) // no effect if the next move is signed
	}
	if s.phase == Ready && p.isAuto && p.queuedBet == nil {
		number := channel.latestReply.betCount + 1
		p.isLeaving = p.isLeaving || number > p.autoBetCount || (!p.isHouseClosing(s) && !p.queueAutoBet(uint32(number)))
	}
	switch {
	case s.phase == Waiting:
		p.awaitAnswer(s)
	case s.phase != Ready && s.phase != Unready:
	case p.queuedBet != nil && !p.mayGoUnanswered(s): // it was queued before any call, and so is concurrent with it
		move.Body = wire.Encode(*p.queuedBet)
		p.context.SendOnce(move)
	case p.shouldStay(s):
		if s.phase == Ready { // otherwise the Ready is in transit
			move.Refs = append(move.Refs, channel.calls.last.ID)
			p.context.SendOnce(move)
		}
	case p.mustLeave(s):
		p.context.SendOnce(move)
	case s.phase == Unready:
		p.sendOverdueAfter(game.UnsignedMessage{StepID: channel.step(KindOverdue, 0)}, keyGenerationTimeout+channel.table.Charter().MessageTimeout)
	}
	p.queuedBet = nil
}

// mayGoUnanswered reports whether the house might not answer another bet. Once it
// has signed a Demand for this move, it may get a timeout certificate, and could
// then choose between answering a bet and closing the channel.
func (p *bettor) mayGoUnanswered(s channelState) bool {
	channel := p.channel
	demanded := channel.latestReply != nil && channel.tracker.HasDemand(channel.latestReply.ID, channel.houseSeat())
	return channel.calls.isEnd() || channel.getOrAddSlot(s.nextIndex).closed || demanded || channel.isHouseGone()
}

// isHouseClosing reports whether the player must queue no further bet under this roster.
func (p *bettor) isHouseClosing(s channelState) bool {
	return p.channel.calls.last != nil || p.mayGoUnanswered(s)
}

// shouldStay reports whether the player goes on under the roster that the house is handing over to.
func (p *bettor) shouldStay(s channelState) bool {
	return p.channel.calls.isHandover() && !p.channel.isHouseGone() && !p.hasFinished(s)
}

// hasFinished reports whether the player will not or cannot bet again.
func (p *bettor) hasFinished(s channelState) bool {
	return p.isLeaving || s.nextIndex > MaxBets || p.channel.balancesAfter(s.last).Chips < p.channel.settings.MinStake
}

func (p *bettor) mustLeave(s channelState) bool { return p.hasFinished(s) || p.isHouseClosing(s) }

func (p *bettor) sendClaim(b *bet, proof ...game.Hash) {
	p.context.SendOnce(game.UnsignedMessage{StepID: p.channel.step(KindMove, b.index+1), Refs: append([]game.Hash{b.id}, proof...)})
}

func (p *bettor) awaitAnswer(s channelState) {
	channel := p.channel
	pending, _ := channel.findPendingTurn(s)
	if proof := channel.tracker.RequestTimeoutCertificate(p.context, pending); proof != nil {
		p.sendClaim(s.open, proof...)
		return
	}
	timeout := pending.Timeout
	if channel.table.WitnessSeats() != 0 {
		timeout *= 3 // they need two deadlines
	}
	p.sendOverdueAfter(game.UnsignedMessage{StepID: channel.step(KindOverdue, s.nextIndex), Refs: []game.Hash{s.open.id}}, timeout)
}

func (p *bettor) sendOverdueAfter(message game.UnsignedMessage, timeout time.Duration) {
	if !p.context.HasSent(message.StepID) && p.context.HasTimedOut(game.Timer{Label: "overdue", Step: message.StepID}, timeout, p.channel.listPresentSeats()) {
		p.context.SendOnce(message)
	}
}

// queueAutoBet queues a small bet n, rotating through the games, or else any
// affordable bet, and reports whether it did. The choice does not affect the
// result.
func (p *bettor) queueAutoBet(n uint32) bool {
	s := &p.channel.settings
	rng := rand.New(rand.NewChaCha8(p.context.Secret.DeriveKey("dice/auto", wire.HashWithDomain("bet", wire.Encode(n)))))
	choices := autoWagers[int(n)%len(autoWagers)]
	stake := max(s.MinStake, min(s.MinStake*wager.Chips(2+rng.IntN(9)), s.MaxStake, p.channel.latestReply.balances.Chips/100))
	return p.queueBet(choices[rng.IntN(len(choices))], stake) == nil ||
		slices.ContainsFunc(wager.All(), func(w wager.Wager) bool { return p.queueBet(w, s.MinStake) == nil })
}

// autoWagers are the wagers for automatic play, by game. Those that rarely win
// are omitted.
var autoWagers = func() (lists [3][]wager.Wager) {
	for _, w := range wager.All() {
		switch {
		case w.Game == wager.Slots:
			lists[0] = append(lists[0], w)
		case w.Under >= 20 && w.Under <= 75:
			lists[1] = append(lists[1], w)
		case len(w.Numbers) >= 6:
			lists[2] = append(lists[2], w)
		}
	}
	return lists
}()
