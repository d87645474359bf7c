package dice

import (
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A house is the honest seat that answers every bet.
type house struct {
	game           *Game
	context        *game.PlayerContext
	key            *signidice.PrivateKey
	closeRequested bool
	isLeaving      bool
}

// isClosing reports whether the house is ending the table.
func (h *house) isClosing() bool {
	g := h.game
	closing := g.findOwnerClosing()
	return h.closeRequested || g.calls.isEnd() || (closing != nil && closing.IsEnd) || g.table.DepartedSeats().Has(g.houseSeat())
}

// SendDueMessages implements [game.Player].
func (h *house) SendDueMessages(int) {
	g := h.game
	if g.previous == nil && !h.context.HasSent(bankStep) {
		h.context.SendOnce(game.UnsignedMessage{StepID: bankStep, Body: wire.Encode(h.getOrDeriveKey().Prove(g.table.ID()))})
	}
	seated, responsive := false, false
	for seat := range g.playerSeats().All() {
		channel := g.getOrAddChannel(seat)
		s := channel.computeState()
		h.serveChannel(channel, s)
		seated = seated || s.phase == Ready
		responsive = responsive || (s.phase == Ready && channel.lastLivenessIndex == g.calls.livenessCheckCount())
	}
	h.sendHandoverIfDue()
	closing, isEmpty := g.findOwnerClosing(), g.hasNoChannel()
	idleTimeout := g.table.Charter().CallerTimeout
	if closing == nil && h.context.ExpectsClose() {
		idleTimeout = min(idleTimeout, g.table.Charter().MessageTimeout) // the owner may have vanished
	}
	// Repeating a liveness check that nobody answers would keep the table from being
	// abandoned.
	switch next := g.calls.livenessCheckCount() + 1; {
	case (seated || isEmpty) && (h.isClosing() || next > maxCalls), isEmpty && !h.awaitsLatecomer(closing):
		h.context.SendOnce(game.UnsignedMessage{StepID: callStep(lastCallIndex)})
	case (seated || isEmpty) && closing != nil:
		h.context.SendOnce(game.UnsignedMessage{StepID: callStep(lastCallIndex), Refs: []game.Hash{closing.ID}})
	case responsive && h.context.HasTimerExpired(game.Timer{Label: "idle", Step: g.activityStep()}, idleTimeout):
		h.context.SendOnce(game.UnsignedMessage{StepID: callStep(next)})
	}
}

// awaitsLatecomer reports whether an applicant is about to get a seat. closing is the owner's, or nil.
func (h *house) awaitsLatecomer(closing *game.Closing) bool {
	return h.context.HasWaitingPlayer() &&
		(closing != nil || !h.context.HasTimerExpired(game.Timer{Label: "owner's Close"}, 2*h.game.table.Charter().MessageTimeout))
}

func (h *house) getOrDeriveKey() *signidice.PrivateKey {
	if h.key == nil {
		h.key = h.game.deriveHouseKey(h.context.Secret, h.game.table.ID())
	}
	return h.key
}

func (h *house) serveChannel(channel *playerChannel, s channelState) {
	if channel.latestReply == nil {
		if start := channel.selectOpening(); start != nil && !channel.findAccount(start).isOut {
			h.context.SendOnce(game.UnsignedMessage{StepID: channel.step(KindReply, 0), Refs: []game.Hash{start.id}})
		}
		return
	}
	step := channel.step(KindReply, s.nextIndex)
	if h.context.HasSent(step) {
		return
	}
	current := channel.getOrAddSlot(s.nextIndex)
	closeChannel := func(absent bool, proof ...game.Hash) {
		refs := append([]game.Hash{channel.latestReply.ID}, proof...)
		isStayClose := slices.Contains(proof, current.stayID)
		if channel.calls.isHandover() && !isStayClose && (channel.isSuspended() || (h.context.HasWaitingPlayer() && !h.isClosing())) {
			refs = append(refs, channel.calls.last.ID)
		}
		h.context.SendOnce(game.UnsignedMessage{StepID: step, Refs: refs, Body: wire.Encode(Close{absent})})
	}
	switch pending, timed := channel.findPendingTurn(s); {
	case s.phase == Waiting:
		refs := []game.Hash{s.open.id}
		if channel.calls.last != nil {
			refs = append(refs, channel.calls.last.ID)
		}
		h.context.SendOnce(game.UnsignedMessage{StepID: step, Refs: refs, Body: h.getOrDeriveKey().Sign(s.open.digest)})
	case s.unclosed && s.isStaying:
		closeChannel(false, current.stayID)
	case s.unclosed && channel.calls.isHandover() && current.leaveID != (game.Hash{}):
		closeChannel(false, current.leaveID)
	case s.phase == Barred || s.unclosed || s.isStaying:
		closeChannel(false)
	case !timed:
	case channel.table.WitnessSeats() != 0:
		if proof := channel.tracker.RequestTimeoutCertificate(h.context, pending); proof != nil {
			closeChannel(true, proof...)
		}
	case !h.isAbsent(step, 2*pending.Timeout): // as long as witnesses would give; a Depart can overtake a move
	case channel.table.DepartedSeats().Has(channel.seat):
		closeChannel(false, channel.table.ListDepartureIDs(game.NewSeatSet(channel.seat), round)...)
	default:
		closeChannel(true)
	}
}

// isAbsent reports whether the player that step answers has been silent for
// timeout. Out of contact the house waits the longest pause, so that it can always end,
// unless it is leaving.
func (h *house) isAbsent(step game.StepID, timeout time.Duration) bool {
	g := h.game
	longestWait := max(timeout, g.table.Charter().CallerTimeout)
	if h.isLeaving {
		longestWait = timeout
	}
	return h.context.HasTimerExpired(game.Timer{Label: "pause", Step: step}, longestWait) ||
		h.context.HasTimedOut(game.Timer{Label: "absent", Step: step}, timeout, g.listPresentSeats())
}
