package dealing

import (
	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
)

// advanceDeal commits or shuffles. A seat shuffles only a deck whose key shares it
// has verified, so it can always seal a deal that includes its Shuffle. An excluded
// seat verifies its shares too, so that it can complain before the deal is proposed.
func (p *Player) advanceDeal(s stage) {
	b, isPending := s.begin, s.pendingSeats.Has(p.context.Seat)
	if isPending && s.phase == phaseCommitting && !p.hasSent(KindCommit, b.Number, 0) {
		p.commitIfDue(b)
	}
	commits := b.commits
	if b.lastShuffle != nil {
		commits = b.lastShuffle.commits
	}
	shares := p.receiveShares(commits)
	if shares != nil && isPending && s.phase == phaseShuffling && !p.hasSent(KindShuffle, b.Number, s.index) {
		p.sendShuffle(b)
	}
}

// commitIfDue sends the seat's Commit, unless it is still collecting phones.
func (p *Player) commitIfDue(b *begin) {
	phones, isDue := p.pollPhones(b)
	if !isDue {
		return
	}
	if m, err := p.builder.BuildCommit(b.id, p.strategy.BuildPrivateData(b.id), phones...); err == nil {
		p.context.SendOnce(m)
	}
}

// sendShuffle shuffles the latest deck of b.
func (p *Player) sendShuffle(b *begin) {
	var refs []game.Hash
	if b.lastShuffle != nil {
		refs = append(refs, b.lastShuffle.id)
	} else {
		for _, c := range b.commits {
			refs = append(refs, c.id)
		}
	}
	if m, output, err := p.builder.BuildShuffle(refs); err == nil {
		p.round.shuffleProofs.StoreOwn(p.context.Seat, m, output)
		p.context.SendOnce(m)
	}
}

// sealDeals seals every deal that includes the seat, in any ballot, unless it is dropped.
func (p *Player) sealDeals() {
	for _, d := range p.round.deals {
		if d.begin.Seats.Has(p.context.Seat) && len(d.drops) == 0 && !p.hasSent(KindSeal, d.begin.Number, 0) {
			p.sealOrDrop(d)
		}
	}
}

// ReceiveKeyShare returns the seat's share of a deal's key. If a Commit dealt it
// an invalid share, it sends a Complaint and returns nil.
func (p *Player) ReceiveKeyShare(d *Deal) *deck.KeyShare {
	if p.keyShares[d] == nil {
		if shares := p.receiveShares(d.commits); shares != nil {
			p.keyShares[d] = deck.SumShares(shares)
		}
	}
	return p.keyShares[d]
}

// receiveShares returns the seat's share from each commit, or nil if a commit is
// nil or a share is invalid. It sends a Complaint for each invalid share.
func (p *Player) receiveShares(commits []*commit) []*deck.KeyShare {
	var shares []*deck.KeyShare
	for _, c := range commits {
		if c == nil {
			continue
		}
		if share := p.receiveShare(c); share != nil {
			shares = append(shares, share)
		}
	}
	if len(shares) < len(commits) {
		return nil
	}
	return shares
}

// receiveShare decrypts the seat's share from c once. It returns nil for an invalid share.
func (p *Player) receiveShare(c *commit) *deck.KeyShare {
	if share, isCached := p.sharesByCommit[c]; isCached {
		return share
	}
	share, err := c.decryptShare(p.context.Seat, p.shareKey)
	if err != nil {
		p.context.SendOnce(p.builder.BuildComplaint(c.id))
	}
	p.sharesByCommit[c] = share
	return share
}
