package bingo

import (
	"bytes"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Claim is a seat's statement of who won each prize. It decides nothing: every
// node computes the winners itself, and a false claim convicts its author.
type Claim []Win

// A Win is the ball on which a prize was won, and the indexes of the tickets
// that share it, from 0 in the order of the deal.
type Win struct {
	Ball    int   `cbor:"1,keyasint" json:"ball"`
	Tickets []int `cbor:"2,keyasint" json:"tickets"`
}

// Body returns the body of the Winner that makes this claim. It is a hash, since
// any number of tickets can share a prize.
func (c Claim) Body() []byte {
	h := wire.HashWithDomain(DomainPrefix+"claim", wire.Encode(c))
	return h[:]
}

// A signedClaim is a valid Winner.
type signedClaim struct {
	*game.Message
	seat int
}

// buildWinner also references Shares of the whole deck. They are large, so a node
// validates a convicted seat's only if it is referenced, and the result may depend on one.
func (r *round) buildWinner(d *draw) game.UnsignedMessage {
	refs := []game.Hash{d.ID()}
	if shares := d.sharesByRange[0]; shares != nil && r.isWholeDeckCalled() {
		refs = append(refs, shares.ids...)
	}
	return game.UnsignedMessage{StepID: r.newStepID(KindWinner, d.Ballot().Number, 0), Refs: refs, Body: d.wins.Body()}
}

// validateWinner cannot detect a false claim, since a Winner need not reference
// the Shares. checkClaims does so once the draw is over.
func (r *round) validateWinner(m *game.Message, seat int) (func(), error) {
	deal, err := r.dealing.LookupDeal(m)
	if err != nil {
		return nil, err
	}
	for _, ref := range m.Refs[1:] {
		if d := r.drawsByShareID[ref]; d == nil || d.Deal != deal {
			return nil, fmt.Errorf("invalid refs (%d given): expected a deal, then only whole-deck Shares of that deal", len(m.Refs))
		}
	}
	if err := m.CheckStep(r.newStepID(KindWinner, m.Ballot, 0)); err != nil {
		return nil, err
	}
	if err := m.CheckBodySize(len(game.Hash{})); err != nil {
		return nil, err
	}
	return func() {
		d := r.getOrAddDraw(deal)
		d.uncheckedClaims = append(d.uncheckedClaims, signedClaim{m, seat})
		d.claimedSeats |= game.NewSeatSet(seat)
		if d.isDecided {
			r.checkClaims(d)
		}
	}, nil
}

// checkClaims convicts the authors of false Winners. The draw must be decided.
func (r *round) checkClaims(d *draw) {
	if len(d.uncheckedClaims) == 0 {
		return
	}
	expectedBody := d.wins.Body()
	for _, c := range d.uncheckedClaims {
		if !bytes.Equal(c.Body, expectedBody) {
			r.effects.Convict(c.seat, game.Violation{
				Round: int(r.number), Kind: BadWinner, Evidence: []game.Hash{c.ID},
				Detail: "declared a win that the balls do not give",
			})
		}
	}
	d.uncheckedClaims = nil
}
