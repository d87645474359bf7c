package dealing

import (
	"fmt"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// A round can decide a proposed Close instead of a deal. The Close is then the
// value of a ballot, so Paxos orders it against every deal of that round.

// maxCloseDelay is how long a caller delays its first Begin for an expected Close.
const maxCloseDelay = time.Second

// checkCloseAgenda validates a Begin by caller that proposes a Close, and returns its other refs.
func (r *Round) checkCloseAgenda(m *game.Message, caller int, body beginBody) ([]game.Hash, error) {
	closing := r.table.LookupClosing(body.CloseID)
	index := slices.Index(m.Refs, body.CloseID)
	switch {
	case closing == nil || index < 0 || !r.isProposedHere(closing):
		return nil, fmt.Errorf("CloseID is %.8s, expected a ref that is a valid proposed Close of this round", body.CloseID)
	case !body.IsEnd || len(body.Params) > 1:
		return nil, fmt.Errorf("proposes a Close with %d bytes of parameters and IsEnd %t, expected none and true", len(body.Params), body.IsEnd)
	case closing.Author != 0 && (closing.Author != caller || body.Seats.Has(0)):
		return nil, fmt.Errorf("the Close is by seat %d, expected the opener's, or the caller's in a ballot that excludes the opener", closing.Author+1)
	}
	return slices.Delete(slices.Clone(m.Refs), index, index+1), nil
}

// hasProposedClosing reports whether some seat has proposed to close the roster in this round.
func (r *Round) hasProposedClosing() bool {
	return slices.ContainsFunc(r.table.Closings(), r.isProposedHere)
}

func (r *Round) isProposedHere(closing *game.Closing) bool {
	return closing.Mode == game.Proposed && closing.Round == int(r.config.RoundNumber)
}

// isClosedWithoutBallot reports whether a Close that needs no ballot ends this round.
func (r *Round) isClosedWithoutBallot() bool {
	return slices.ContainsFunc(r.table.Closings(), func(closing *game.Closing) bool {
		return closing.Mode != game.Proposed && closing.Round == int(r.config.RoundNumber)
	})
}

// findVanishedSeats returns the seats that a handover need not wait for: they
// missed the end of the previous round, and have sent nothing in this one.
func (r *Round) findVanishedSeats() (vanished game.SeatSet) {
	if r.config.FindVanishedSeats == nil || !r.hasProposedClosing() {
		return 0
	}
	for seat := range r.config.FindVanishedSeats().All() {
		if r.positions[seat] == 0 {
			vanished |= game.NewSeatSet(seat)
		}
	}
	return vanished
}

// selectClosing returns the Close that caller proposes next, or nil.
func (r *Round) selectClosing(caller int) *game.Closing {
	t, round := r.table, int(r.config.RoundNumber)
	if own := t.FindProposedClosing(round, caller); own != nil && !r.selectNextSeats().Has(0) {
		return own
	}
	if t.ConvictedSeats().Has(0) {
		return nil
	}
	return t.FindProposedClosing(round, 0)
}

// isAwaitingClose reports whether the caller delays its Begin for a moment: for the
// opener's Close, or for the Lates that let a handover exclude the vanished seats.
func (p *Player) isAwaitingClose() bool {
	r := p.round
	isExpected := r.findVanishedSeats()&^r.findExcludableSeats() != 0 || (!r.hasProposedClosing() && p.context.ExpectsClose())
	timer := game.Timer{Label: "close", Step: r.newStepID(KindBegin, 0, 0)}
	return isExpected && !p.context.HasTimerExpired(timer, min(maxCloseDelay, r.table.Charter().MessageTimeout/4))
}

// CanDepart reports whether the seat can leave without spoiling a ballot. It
// takes part in one that is in progress, unless that is stalled.
func (p *Player) CanDepart() bool {
	r, timeout := p.round, p.round.table.Charter().MessageTimeout
	own := r.getOrAddAcceptor(p.context.Seat)
	if !r.isUndecided() || !own.hasVoted {
		return true
	}
	delay := min(maxCloseDelay, timeout/2)
	if own.lastAccept != nil {
		delay = 2 * timeout // the value may need this seat's Confirm
	}
	return p.context.HasTimerExpired(game.Timer{Label: "depart", Step: r.newStepID(KindLeave, 0, 0)}, delay)
}
