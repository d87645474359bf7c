package dealing

import (
	"bytes"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// A ProofCache holds the results of proofs that need no further verification:
// the last that this node made, and those of the last batch that it verified.
// The zero value is empty.
type ProofCache[Result any] struct {
	ownSeat    int
	ownMessage game.UnsignedMessage
	ownResult  Result

	batchResults map[game.Hash]Result
}

// StoreOwn caches the result of a message that seat has just built. It matches
// only identical content, so a message that was tampered with is still verified.
func (c *ProofCache[Result]) StoreOwn(seat int, m game.UnsignedMessage, result Result) {
	c.ownSeat, c.ownMessage, c.ownResult = seat, m, result
}

// StoreBatch replaces the cached batch. results[i] belongs to batch[i], and
// there may be fewer results than messages.
func (c *ProofCache[Result]) StoreBatch(batch []*game.Message, results []Result) {
	c.batchResults = make(map[game.Hash]Result, len(results))
	for i, result := range results {
		c.batchResults[batch[i].ID] = result
	}
}

// Lookup returns the cached result of seat's message m.
func (c *ProofCache[Result]) Lookup(m *game.Message, seat int) (result Result, isCached bool) {
	if own := &c.ownMessage; seat == c.ownSeat && m.StepID == own.StepID && slices.Equal(m.Refs, own.Refs) && bytes.Equal(m.Body, own.Body) {
		return c.ownResult, true
	}
	result, isCached = c.batchResults[m.ID]
	return result, isCached
}
