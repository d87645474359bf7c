package dealing

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Decommitment is what a seat commits to in its Commit and opens in its Seal.
type Decommitment struct {
	Cut   [32]byte `cbor:"1,keyasint"` // random; it also salts the hash
	Items []Opaque `cbor:"2,keyasint"`
}

// Hash returns the commitment. It is bound to a Begin and an author, so that no
// other seat can copy it. domainPrefix is [Config.DomainPrefix].
func (o Decommitment) Hash(domainPrefix string, beginID game.Hash, author game.SeatID) game.Hash {
	return wire.HashWithDomain(domainPrefix+"opening", beginID[:], author[:], wire.Encode(o))
}

// A Seal opens all that its author's Commit has committed to.
type Seal struct {
	Decommitment
	Nonces []game.Hash `cbor:"3,keyasint,omitempty"` // one for each phone
}

// A seal is a valid Seal.
type seal struct {
	Seal
	id   game.Hash
	deal *Deal
	seat int
}

// deriveDecommitment returns the seat's cut, which differs for each Begin, and its items.
func (builder Builder) deriveDecommitment(b *begin, privateData []byte) Decommitment {
	items := builder.round.config.Rules.DeriveItems(builder.seat, builder.secret, b.id, privateData)
	return Decommitment{builder.secret.DeriveKey("cut", b.id), items}
}

// BuildSeal returns the seat's Seal of a deal whose ballot includes it.
func (builder Builder) BuildSeal(dealID game.Hash, nonces ...game.Hash) game.UnsignedMessage {
	s := builder.round.shuffles[dealID]
	opening := builder.deriveDecommitment(s.begin, s.findCommit(builder.seat).privateData)
	return game.UnsignedMessage{StepID: builder.round.newStepID(KindSeal, s.begin.Number, 0), Refs: []game.Hash{dealID}, Body: wire.Encode(Seal{opening, nonces})}
}

func (r *Round) validateSeal(m *game.Message, seat int) (applyFunc, error) {
	d, err := r.LookupSingleDeal(m)
	if err != nil {
		return nil, err
	}
	if err := m.CheckStep(r.newStepID(KindSeal, m.Ballot, 0)); err != nil {
		return nil, err
	}
	if err := d.begin.checkIncluded(seat); err != nil {
		return nil, err
	}
	c := d.findCommit(seat)
	opening, err := wire.Decode[Seal](m.Body)
	if err != nil {
		if body, dropErr := wire.Decode[Drop](m.Body); dropErr == nil {
			return r.validateDrop(m.ID, body, d, c)
		}
		return nil, err
	}
	if err := r.checkNonces(opening.Nonces, c.phones); err != nil {
		return nil, err
	}
	if opening.Hash(r.config.DomainPrefix, d.begin.id, m.Author) != c.commitment {
		return nil, fmt.Errorf("the %s and cut do not match the commitment %.16s", r.config.ItemNoun, c.commitment)
	}
	if len(opening.Items) != c.itemCount {
		return nil, fmt.Errorf("opens %d %s, and committed to %d", len(opening.Items), r.config.ItemNoun, c.itemCount)
	}
	if err := r.config.Rules.ValidateItems(seat, opening.Items); err != nil {
		return nil, err
	}
	return func(*Effects) {
		s := &seal{opening, m.ID, d, seat}
		r.seals[m.ID] = s
		d.seals[d.begin.Seats.Rank(seat)] = s
		d.sealedSeats |= game.NewSeatSet(seat)
	}, nil
}
