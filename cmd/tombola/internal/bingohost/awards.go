package bingohost

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A callID identifies one call of a table. ball counts from 1.
type callID struct{ round, ball int }

// isHolding reports whether the winners of the last ball of s have yet to be revealed. A reveal
// is neither stored nor sent to other seats.
func (c *Controller) isHolding(s *Snapshot) bool {
	if !s.State.Settings.Hosted || !s.Table.IsSeated || c.mode != bingo.ManualHost || c.Registry().RevealsAtOnce {
		return false
	}
	revealed := c.revealedCall.Load()
	return s.Phase == bingo.PhasePlaying && len(s.LastBallPrizeIndexes) > 0 && (revealed == nil || *revealed != callID{s.Round, len(s.Balls)})
}

// SetHoldWinners stores and applies whether a won prize is held until it is revealed, and a
// round until it is closed.
func (c *Controller) SetHoldWinners(isEnabled bool) error {
	return c.updateRegistry(func(r *Registry) error {
		r.RevealsAtOnce = !isEnabled
		return nil
	})
}

// RevealWinners lets this seat's pages announce the winners of call ball in round. It has no
// effect unless that is the last call, so a stale page reveals no other winner.
func (c *Controller) RevealWinners(round, ball int) {
	if s := c.TakeSnapshot(); s.Round == round && len(s.Balls) == ball {
		c.revealedCall.Store(&callID{round, ball})
		// The step publishes a snapshot, which the phones need. Only a seat that does not play rejects it.
		_ = c.session.SubmitCommand(context.Background(), bingo.RestartCallInterval{})
	}
}

// PassOverWinner excludes from a prize each ticket with which the winner of that display name
// holds it. The timer stays paused.
func (c *Controller) PassOverWinner(ctx context.Context, round, prizeIndex int, displayName string) error {
	state := c.TakeSnapshot().State.LatestRound
	if round != state.Round {
		return bingo.ErrRoundNotOpen
	}
	if prizeIndex < 0 || prizeIndex >= len(state.Prizes) {
		return fmt.Errorf("prize index is %d, expected 0 to %d", prizeIndex, len(state.Prizes)-1)
	}
	prize := state.Prizes[prizeIndex]
	winnerIndex := slices.IndexFunc(prize.Holders, func(w bingo.Winner) bool { return w.DisplayName == displayName })
	if winnerIndex < 0 {
		return fmt.Errorf("%.64q does not hold prize %d", displayName, prizeIndex+1)
	}
	holder := identifyHolder(prize.Holders[winnerIndex].Ticket)
	indexes := slices.DeleteFunc(slices.Clone(prize.Tickets), func(index int) bool { return identifyHolder(state.Tickets[index].Ticket) != holder })
	if err := c.session.SubmitCommand(ctx, bingo.SetAutoCall{IsEnabled: false}); err != nil {
		return err
	}
	return c.session.SubmitCommand(ctx, bingo.PassOverTickets{Round: round, PrizeIndex: prizeIndex, TicketIndexes: indexes})
}

// CancelRound cancels round, after normalizing reason as a name.
func (c *Controller) CancelRound(ctx context.Context, round int, reason string) error {
	if strings.TrimSpace(reason) == "" {
		return bingo.ErrNoCancelReason
	}
	cleaned, err := wire.CleanName(reason)
	if err != nil {
		return fmt.Errorf("invalid reason %.32q: %w", reason, err)
	}
	return c.session.SubmitCommand(ctx, bingo.CancelRound{Round: round, Reason: cleaned})
}
