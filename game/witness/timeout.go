package witness

import (
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// A PendingTurn is a timed turn that a game is waiting for.
type PendingTurn struct {
	PreviousID  game.Hash     // the message of the previous turn
	WaitingSeat int           // the seat that may claim a forfeit
	Timeout     time.Duration // the time to respond
}

// SignReceipts signs Seen for each recorded message, timed or not, unless its
// turn has a Late certificate, and Late for each pending turn that has timed
// out. Call it in every SendDueMessages with all pending turns: the timer of an
// omitted turn is reset.
func (r *ReceiptTracker) SignReceipts(context *game.PlayerContext, pendingTurns ...PendingTurn) {
	for ; r.nextSignIndex < len(r.ordered); r.nextSignIndex++ {
		if e := r.ordered[r.nextSignIndex]; !r.hasLateCertificate(e.turn) {
			context.SendOnce(attestSeen.newMessage(r.round, e.turn, e.ID))
		}
	}
	for _, pending := range pendingTurns {
		e := r.findAwaitingRecord(pending)
		if e == nil || !r.IsTurnFinal(e.ID) || r.table.ConvictedSeats().Has(pending.WaitingSeat) {
			continue
		}
		message := attestLate.newMessage(r.round, e.turn.next(), e.ID)
		// The turn's timer always runs. The grace period starts only when the other
		// conditions hold, and does not elapse during an outage or a suspend.
		peers := r.table.WitnessSeats() | game.NewSeatSet(pending.WaitingSeat)
		if !context.HasSent(message.StepID) && context.HasTimerExpired(game.Timer{Label: "limit", Step: message.StepID}, pending.Timeout) && r.HasDemand(e.ID, pending.WaitingSeat) &&
			context.HasTimedOut(game.Timer{Label: "grace", Step: message.StepID}, r.table.Charter().MessageTimeout, peers) {
			context.SendOnce(message)
		}
	}
}

// RequestTimeoutCertificate is called by the waiting party in every SendDueMessages. It
// signs a Demand once pending.Timeout has elapsed, and returns the refs for a
// claim once a majority has signed Late. It returns nil if the turn's message
// has arrived, late or not: a game continues if it can.
func (r *ReceiptTracker) RequestTimeoutCertificate(context *game.PlayerContext, pending PendingTurn) []game.Hash {
	e := r.findAwaitingRecord(pending)
	if e == nil || r.table.WitnessSeats() == 0 {
		return nil
	}
	message := attestDemand.newMessage(r.round, e.turn.next(), e.ID)
	if !context.HasSent(message.StepID) && !context.HasTimerExpired(game.Timer{Label: "limit", Step: message.StepID}, pending.Timeout) {
		return nil
	}
	context.SendOnce(message)
	var refs []game.Hash
	for _, m := range r.LateCertificate(e.ID) {
		refs = append(refs, m.ID)
	}
	return refs
}

// hasLateCertificate reports whether a majority has signed Late for turn t. A Seen for it could
// only help one of that majority to sign both ways, and so undo the claim.
func (r *ReceiptTracker) hasLateCertificate(t Turn) bool {
	return t.Index > 0 && slices.ContainsFunc(r.recordsByTurn[Turn{t.Channel, t.Index - 1}], func(previous *turnRecord) bool { return r.LateCertificate(previous.ID) != nil })
}

// findAwaitingRecord returns the record that precedes a pending turn, or nil if
// that record is unknown or the turn has been taken.
func (r *ReceiptTracker) findAwaitingRecord(pending PendingTurn) *turnRecord {
	if e := r.recordsByID[pending.PreviousID]; e != nil && len(r.recordsByTurn[e.turn.next()]) == 0 {
		return e
	}
	return nil
}
