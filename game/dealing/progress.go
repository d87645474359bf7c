package dealing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// FinalDeals returns the final deals, by ballot. There are several only if a
// seat has equivocated. The caller must not modify the slice.
func (r *Round) FinalDeals() []*Deal { return r.finalDeals }

// HasMajorityLeft reports whether a majority has left without accepting any value.
func (r *Round) HasMajorityLeft() bool { return r.table.IsMajority(r.abstainers) }

// IsVoid reports whether the round has failed. A final deal takes precedence
// over the end of the table and over a majority's Leaves, so that nothing signed
// after its cards are known can annul it.
func (r *Round) IsVoid() bool {
	switch {
	case len(r.finalDeals) > 0:
		return false
	case r.isEnded:
		return !r.hasSuccessor && r.hasOpenedCut() // the round needs a verdict, which lists the dropped deal
	default:
		return r.HasMajorityLeft()
	}
}

// ComputeProgress returns the progress of a round that has no final deal.
func (r *Round) ComputeProgress() game.Progress {
	switch {
	case r.IsVoid():
		// The cause of the other seats' Leaves may still be in transit, and a Start may yet become final.
		isFinal := r.isEnded || (len(r.sortedStarts) == 0 && (r.findAbortReason() != "" || r.FindMissingSeats() != 0))
		return game.Progress{Status: game.Void, IsAwaitingConfirmations: true, IsFinal: isFinal}
	case r.isEnded:
		return game.Progress{Status: game.Unfinished, IsUnplayed: true}
	}
	s := r.computeStage()
	isClosing := s.phase == phaseAborting || r.table.IsMajority(r.leftSeats) || (!r.table.CanContinue() && r.table.FindForcedClosing() == nil)
	return game.Progress{Status: game.Unfinished, Wait: r.buildWait(s), IsAwaitingConfirmations: isClosing && !r.isConfirming()}
}

// DescribeFailure returns why the round has no final deal and expects none. It
// returns "" if the round has one, or if a deal is still possible.
func (r *Round) DescribeFailure() string {
	switch {
	case len(r.finalDeals) > 0:
		return ""
	case !r.IsVoid():
		return r.findAbortReason()
	case r.isEnded:
		return "the host ended the table after a deal was sealed"
	default:
		return cmp.Or(r.findAbortReason(), "no deal was agreed, and a majority left the round")
	}
}

// findAbortReason returns why no further deal can be made, or "" if one can.
func (r *Round) findAbortReason() string {
	t := r.table
	switch {
	case t.WhitelistedSeats()&^t.ConvictedSeats() == 0:
		return "every caller on the whitelist is convicted"
	case !t.IsMajority(t.AllSeats() &^ t.ConvictedSeats()):
		return "a deal needs most of the seats, and too many are convicted"
	case len(r.begunBallots) >= maxBallots:
		return fmt.Sprintf("%d deals were begun and none was agreed", maxBallots)
	}
	return ""
}

// hasOpenedCut reports whether a counted seat has sealed or dropped some deal.
func (r *Round) hasOpenedCut() bool {
	counted := r.table.countedSeats()
	return slices.ContainsFunc(r.deals, func(d *Deal) bool { return d.findRespondingSeats()&counted != 0 })
}
