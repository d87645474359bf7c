package bingo

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// rangeShares are the Shares of one range of the deck.
type rangeShares struct {
	authors  game.SeatSet
	partials []*deck.Partial // the first, up to the threshold
	ids      []game.Hash     // their messages
}

// newShareStepID returns the step of the Share for a ball of a final deal. Its
// index is a deck index, so a Share is validated against its deal alone.
func (r *round) newShareStepID(d *draw, ball int) game.StepID {
	return r.newStepID(KindShare, d.Ballot().Number, r.findRange(d.deckIndexes[ball-1]).First)
}

// proxyShift is the position of a field in a Share's index. The field is 0 in a
// seat's own Share, and else 1 plus the seat whose handed-over key it uses.
const proxyShift = 16

// splitShareIndex returns the seat whose key the Share m by author uses, and its deck index.
func (r *round) splitShareIndex(m *game.Message, author int) (holder int, deckIndex uint32) {
	if proxy := m.Index >> proxyShift; proxy > 0 && proxy <= wire.MaxSeats && !r.isProtocol1() {
		return int(proxy) - 1, m.Index % (1 << proxyShift)
	}
	return author, m.Index
}

// buildShare returns a seat's Share for step, and its partial decryption.
func (r *round) buildShare(deal *dealing.Deal, step game.StepID, seat int, key *deck.KeyShare) (game.UnsignedMessage, *deck.Partial) {
	decryption, partial := key.Decrypt(r.dealing.DeriveBinding("share", deal.ID(), seat), deal.Deck(), r.findRange(int(step.Index%(1<<proxyShift))))
	return game.UnsignedMessage{StepID: step, Refs: []game.Hash{deal.ID()}, Body: decryption}, partial
}

func (r *round) parseShare(m *game.Message, deal *dealing.Deal, seat int) deck.DecryptionShare {
	holder, deckIndex := r.splitShareIndex(m, seat)
	return deck.DecryptionShare{
		Binding: r.dealing.DeriveBinding("share", deal.ID(), seat), Seat: deal.Holders().Rank(holder),
		Range: r.findRange(int(deckIndex)), Decryption: m.Body,
	}
}

// verifyShare returns the partial decryption in m, if its proof is valid.
func (r *round) verifyShare(m *game.Message, deal *dealing.Deal, seat int) (*deck.Partial, error) {
	if partial, isCached := r.shareProofs.Lookup(m, seat); isCached {
		return partial, nil
	}
	share := r.parseShare(m, deal, seat)
	return deal.Key().VerifyDecryption(share.Binding, share.Seat, deal.Deck(), share.Range, share.Decryption)
}

func (r *round) validateShare(m *game.Message, seat int) (func(), error) {
	deal, err := r.dealing.LookupSingleDeal(m)
	if err != nil {
		return nil, err
	}
	holder, deckIndex := r.splitShareIndex(m, seat)
	if err := r.checkRangeStart(deckIndex); err != nil {
		return nil, err
	}
	if err := deal.CheckHolder(holder); err != nil {
		return nil, err
	}
	partial, err := r.verifyShare(m, deal, seat)
	if err != nil {
		return nil, err
	}
	return func() { r.addShare(m, r.getOrAddDraw(deal), holder, int(deckIndex), partial) }, nil
}

// addShare records the partial decryption of a range with the key of seat.
func (r *round) addShare(m *game.Message, d *draw, seat, deckIndex int, partial *deck.Partial) {
	if r.isWholeDeckCalled() {
		r.drawsByShareID[m.ID] = d
	}
	shares := d.sharesByRange[deckIndex]
	if shares == nil {
		shares = &rangeShares{}
		d.sharesByRange[deckIndex] = shares
	}
	if shares.authors.Has(seat) {
		return
	}
	d.shareCountBySeat[seat]++
	shares.authors |= game.NewSeatSet(seat)
	if shares.authors.Len() <= d.Key().Threshold() {
		shares.partials = append(shares.partials, partial)
		shares.ids = append(shares.ids, m.ID)
	}
	if slices.Contains(r.finalDraws, d) {
		r.openBalls(d)
	}
}

// findShareAuthors returns the seats that have sent their Share of a ball of a final deal.
func (r *round) findShareAuthors(d *draw, ball int) game.SeatSet {
	if shares := d.sharesByRange[int(r.newShareStepID(d, ball).Index)]; shares != nil {
		return shares.authors
	}
	return 0
}

// findLastSharedBall returns the last ball, up to the next, for which a seat has
// sent a Share, or 0.
func (r *round) findLastSharedBall(d *draw, seat int) int {
	if d.shareCountBySeat[seat] == 0 {
		return 0
	}
	for ball := min(d.nextBall(), d.Deck().Len()); ball > 0; ball-- {
		if r.findShareAuthors(d, ball).Has(seat) {
			return ball
		}
	}
	return 0
}
