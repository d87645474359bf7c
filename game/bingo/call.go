package bingo

import (
	"fmt"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
)

// isWholeDeckCalled reports whether one Call covers every ball. The charter
// fixes this, so a restarted seat signs the same ranges again.
func (g *Game) isWholeDeckCalled() bool {
	return g.settings.Pace == 0 && !g.settings.Hosted && !g.isProtocol1()
}

// countBallsPerCall returns the length of the range that a Call covers.
func (g *Game) countBallsPerCall() int {
	if g.isWholeDeckCalled() {
		return g.settings.Format.Deck
	}
	return 1
}

// findRange returns the cards of the Share that covers deckIndex.
func (g *Game) findRange(deckIndex int) deck.Range {
	count := g.countBallsPerCall()
	return deck.Range{First: deckIndex - deckIndex%count, Count: count}
}

// checkRangeStart returns an error unless a range starts at index, from 0.
func (g *Game) checkRangeStart(index uint32) error {
	size, count := uint32(g.settings.Format.Deck), uint32(g.countBallsPerCall())
	if index >= size || index%count != 0 {
		return fmt.Errorf("no range starts at position %d: the deck has %d cards, in ranges of %d", int32(index), size, count)
	}
	return nil
}

// buildCall returns a Call. It has no refs, so that a restarted caller signs the same bytes.
func (r *round) buildCall(ball int) game.UnsignedMessage {
	return game.UnsignedMessage{StepID: r.newStepID(KindCall, 0, ball)}
}

func (r *round) validateCall(m *game.Message, seat int) (func(), error) {
	if !r.table.WhitelistedSeats().Has(seat) {
		return nil, fmt.Errorf("the card of seat %d is not on the whitelist", seat+1)
	}
	ball := int(m.Index)
	if err := checkEmptyMessage(m, r.newStepID(KindCall, 0, ball)); err != nil {
		return nil, err
	}
	if err := r.checkRangeStart(m.Index - 1); err != nil {
		return nil, err
	}
	return func() {
		r.calledBallCounts[seat] = max(r.calledBallCounts[seat], ball-1+r.countBallsPerCall())
		r.dealing.RecordPlayStep(seat, ball)
	}, nil
}

// checkEmptyMessage returns an error unless m is at step, with no refs and no body.
func checkEmptyMessage(m *game.Message, step game.StepID) error {
	if err := m.CheckStep(step); err != nil {
		return err
	}
	if err := m.CheckRefCount(0); err != nil {
		return err
	}
	return m.CheckBodySize(0)
}

// isCalled reports whether the current caller has called a ball.
func (r *round) isCalled(ball int) bool {
	caller := r.table.Caller()
	return r.calledBallCounts[caller] >= ball && !r.table.ConvictedSeats().Has(caller)
}
