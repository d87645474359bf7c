package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
)

// VerifyBatch is [game.BatchVerifier.VerifyBatch] for the round's Shuffles in
// batch. If their joint verification fails, [Round.ValidateMessage] verifies them
// one by one, and so identifies the invalid one.
func (r *Round) VerifyBatch(batch []*game.Message) {
	chain := slices.DeleteFunc(slices.Clone(batch), func(m *game.Message) bool { return m.Kind != KindShuffle || m.Round != r.config.RoundNumber })
	if len(chain) < 2 {
		return
	}
	input, err := r.validateShuffleInput(chain[0])
	if err != nil {
		return
	}
	var steps []deck.ShuffleStep
	for i, m := range chain {
		seat, _ := r.table.SeatOf(m.Author)
		step, err := r.decodeShuffleStep(m, input.begin, seat)
		if err != nil || (i > 0 && !slices.Equal(m.Refs, []game.Hash{chain[i-1].ID})) {
			break
		}
		steps = append(steps, step)
	}
	decks, _ := deck.VerifyShuffles(input.key, input.deck, steps)
	r.shuffleProofs.StoreBatch(chain, decks)
}

// CanDeferBatch is [game.BatchVerifier.CanDeferBatch]. It is false unless batch
// is consecutive Shuffles of the current ballot.
func (r *Round) CanDeferBatch(batch []*game.Message, seat int) bool {
	b, last := r.currentBegin(), batch[len(batch)-1]
	if b == nil || len(batch) >= shuffleBatchSize {
		return false
	}
	for i, m := range batch {
		expected := r.newStepID(KindShuffle, b.Number, 0)
		expected.Index = last.Index - uint32(len(batch)-1-i)
		if m.StepID != expected {
			return false
		}
	}
	// Seats verify at different turns, which spreads the load where they share cores.
	if (int(last.Index%shuffleBatchSize)-seat)%shuffleBatchSize == 0 {
		return false
	}
	// A seat acts next at its own turn, or to seal. It verifies all but the last
	// shuffle before then while that one is being proved.
	nextTurn := slices.Index(b.turnOrder, seat)
	if int64(nextTurn) <= int64(last.Index) {
		nextTurn = len(b.turnOrder)
	}
	return int64(last.Index)+2 < int64(nextTurn)
}
