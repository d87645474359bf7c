package dealing

import (
	"fmt"
	"strings"

	"github.com/tombola-p2p/tombola/game"
)

// A Cut holds the digits of a roll of dice. It ends the chain of Shuffles, and
// its ID is the deal's, so two Cuts of one deck are two deals.

// CheckCutDigits returns an error unless digits can be the body of a Cut.
func CheckCutDigits(digits string) error {
	if strings.Trim(digits, "0123456789") != "" {
		return fmt.Errorf("the cut is %.70q, expected only the digits 0 to 9", digits)
	}
	if len(digits) < MinCutDigits || len(digits) > MaxCutDigits {
		return fmt.Errorf("the cut has %d digits, expected %d to %d", len(digits), MinCutDigits, MaxCutDigits)
	}
	return nil
}

// isAwaitingCut reports whether s is the last Shuffle of a deck that dice must cut.
func (s *shuffle) isAwaitingCut() bool { return s.deal == nil && s.turnCount == len(s.begin.turnOrder) }

// BuildCut returns the caller's Cut of the deck whose last Shuffle has deckID.
func (builder Builder) BuildCut(deckID game.Hash, digits string) game.UnsignedMessage {
	r := builder.round
	return game.UnsignedMessage{StepID: r.newStepID(KindCut, r.shuffles[deckID].begin.Number, 0), Refs: []game.Hash{deckID}, Body: []byte(digits)}
}

func (r *Round) validateCut(m *game.Message, seat int) (applyFunc, error) {
	input := lookupSingleRef(m.Refs, r.shuffles)
	if input == nil || !input.isAwaitingCut() {
		return nil, newRefsError(m, "the last Shuffle of a ballot that is cut by dice")
	}
	b := input.begin
	if err := m.CheckStep(r.newStepID(KindCut, b.Number, 0)); err != nil {
		return nil, err
	}
	if err := b.checkCaller(seat); err != nil {
		return nil, err
	}
	digits := string(m.Body)
	if err := CheckCutDigits(digits); err != nil {
		return nil, err
	}
	return func(*Effects) { r.addDeal(r.addShuffle(m.ID, input, input.deck), input.id, digits) }, nil
}

// FindUncutDeck returns the ID of the last Shuffle of a deck whose dice are due.
func (r *Round) FindUncutDeck() (deckID game.Hash, isDue bool) {
	if r.config.CutMethod == NoCut || !r.isUndecided() {
		return deckID, false
	}
	if s := r.computeStage(); s.phase == phaseCutting {
		return s.begin.lastShuffle.id, true
	}
	return deckID, false
}
