package bingo

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// At the end of a round, each seat can publish its share of the deck's key in a
// KeyShare, whose index is the share's holder. That lets phones check the deck, ends a
// hosted round's awards, and opens the balls that a pass-over or a cancellation needs.

// buildKeyShare returns a KeyShare. It references the Annotation that its author holds to be in force, if any.
func (r *round) buildKeyShare(deal *dealing.Deal, holder int, share *deck.KeyShare, a *annotation) game.UnsignedMessage {
	body, refs := share.Bytes(), []game.Hash{deal.ID()}
	if a != nil {
		refs = append(refs, a.id)
	}
	return game.UnsignedMessage{StepID: r.newStepID(KindKeyShare, deal.Ballot().Number, holder), Refs: refs, Body: body[:]}
}

func (r *round) validateKeyShare(m *game.Message, seat int) (func(), error) {
	deal, err := r.dealing.LookupDeal(m)
	if err != nil {
		return nil, err
	}
	vote := r.annotations[m.Refs[len(m.Refs)-1]]
	if len(m.Refs) > 1 && (len(m.Refs) > 2 || vote == nil || vote.draw.Deal != deal) {
		return nil, fmt.Errorf("invalid refs (%d given): expected a deal, then at most one Annotation of that deal", len(m.Refs))
	}
	holder := int(m.Index) // every seat of the roster is one
	share, err := deal.Key().ParseShare(holder, m.Body)
	if err != nil {
		return nil, err
	}
	return func() {
		d := r.getOrAddDraw(deal)
		d.keySharesBySeat[holder] = share
		if holder == seat {
			d.keyShareAuthors |= game.NewSeatSet(seat)
			d.votesBySeat[seat] = vote
		}
		if slices.Contains(r.finalDraws, d) {
			r.openBalls(d)
		}
	}, nil
}

// hasSecretKey reports whether enough of the deal's key shares are published.
func (d *draw) hasSecretKey() bool { return len(d.keySharesBySeat) >= d.Key().Threshold() }

func (r *round) hasSecretKey() bool {
	if r.summary != nil {
		return r.summary.hasSecretKey
	}
	d := r.findActiveDraw()
	return d != nil && d.hasSecretKey()
}

// computeSecretKey returns the deck's secret key, or nil until it is published.
func (d *draw) computeSecretKey() *game.Hash {
	if !d.hasSecretKey() {
		return nil
	}
	secret, _ := d.Key().CombineShares(slices.Collect(maps.Values(d.keySharesBySeat))) // they are enough
	return new(game.Hash(secret))
}

// needsKey reports whether the seats publish the key of a draw that is decided.
func (r *round) needsKey(d *draw) bool {
	return r.hasAwards() || d.Ballot().CutMethod != dealing.NoCut || hasPendingAward(r.computeAwards(d))
}

// sendKeyShares publishes the seat's key share and, until the key is known, those that
// were handed over to it. Its own is sent regardless, since it is a vote on the Annotation.
func (p *player) sendKeyShares(d *draw) {
	if p.hasSharedOtherDeal(d) {
		return
	}
	vote := p.findAnnotation(d)
	if own := d.annotationsBySeat[p.table.Caller()]; own.isClosing() {
		vote = own // a minority's votes may have come first
	}
	if !d.keyShareAuthors.Has(p.Seat) {
		if share := p.dealer.ReceiveKeyShare(d.Deal); share != nil {
			p.SendOnce(p.buildKeyShare(d.Deal, p.Seat, share, vote))
		}
	}
	for holder := range d.Holders().All() {
		if share := p.receiveKeyHandover(d, holder); share != nil && !d.hasSecretKey() && d.keySharesBySeat[holder] == nil {
			p.SendOnce(p.buildKeyShare(d.Deal, holder, share, vote))
		}
	}
}

func (r *round) buildKeyWait(d *draw) game.Wait {
	return game.Wait{Step: r.newStepID(KindKeyShare, 0, 0), Description: "a majority's shares of the deck's key", PendingSeats: r.findAvailableSeats() &^ d.keyShareAuthors}
}
