package bingo

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
)

// VerifyBatch implements [game.BatchVerifier].
func (g *Game) VerifyBatch(batch []*game.Message) {
	r := g.lookupRound(int(batch[0].Round))
	r.dealing.VerifyBatch(batch)
	shares := slices.DeleteFunc(slices.Clone(batch), func(m *game.Message) bool { return m.Kind != KindShare || m.Round != r.number })
	if len(shares) > 1 {
		r.verifyShareBatch(shares)
	}
}

// verifyShareBatch jointly verifies the Shares that are for the first one's deal.
// If that fails, validateShare verifies them one by one, and so identifies the invalid one.
func (r *round) verifyShareBatch(batch []*game.Message) {
	deal, err := r.dealing.LookupDeal(batch[0])
	if err != nil {
		return
	}
	batch = slices.DeleteFunc(batch, func(m *game.Message) bool {
		other, _ := r.dealing.LookupDeal(m)
		return other != deal
	})
	shares := make([]deck.DecryptionShare, len(batch))
	for i, m := range batch {
		seat, _ := r.table.SeatOf(m.Author)
		shares[i] = r.parseShare(m, deal, seat)
	}
	partials, _ := deal.Key().VerifyDecryptionShares(deal.Deck(), shares)
	r.shareProofs.StoreBatch(batch, partials)
}

// CanDeferBatch implements [game.BatchVerifier].
func (g *Game) CanDeferBatch(batch []*game.Message, seat int) bool {
	r := g.lookupRound(int(batch[len(batch)-1].Round))
	return r.dealing.CanDeferBatch(batch, seat) || r.canDeferShares(batch)
}

// canDeferShares reports whether batch is Shares of the next ball, and too few to open it.
func (r *round) canDeferShares(batch []*game.Message) bool {
	d := r.findActiveDraw()
	if d == nil || d.isDecided {
		return false
	}
	step := r.newShareStepID(d, d.nextBall())
	return !slices.ContainsFunc(batch, func(m *game.Message) bool { return m.StepID != step }) &&
		r.findShareAuthors(d, d.nextBall()).Len()+len(batch) < d.Key().Threshold()
}
