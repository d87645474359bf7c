package deck

import (
	"bytes"
	"cmp"
	"fmt"
)

// A Range is Count consecutive cards, from position First (counted from 0).
type Range struct{ First, Count int }

// Decryption is a seat's 32-byte share of the decryption of each card in a
// Range, then one proof that the seat's key share produced them all.
type Decryption []byte

// Partial is a Decryption that has been verified or computed locally.
type Partial struct {
	seat          int
	firstPosition int
	cards         []byte
	values        []*point
}

// findValue returns the share of the card at pos, or nil if p does not cover it.
func (p *Partial) findValue(d *Deck, pos int) *point {
	if p == nil {
		return nil
	}
	i := pos - p.firstPosition
	if i < 0 || i >= len(p.values) || !bytes.Equal(p.cards[i*cardSize:][:cardSize], d.card(pos)) {
		return nil
	}
	return p.values[i]
}

func newDecryptionStatement(b Binding, seat int, verificationKey []byte, d *Deck, r Range) transcript {
	return newTranscript("decryption", b[:], encodeInt(seat), verificationKey, encodeInt(r.First), d.cards(r))
}

// Decrypt returns the seat's partial decryption of the cards in r. It is
// deterministic. Both results are nil if r is not within the deck.
func (s *KeyShare) Decrypt(b Binding, d *Deck, r Range) (Decryption, *Partial) {
	if d.checkRange(r) != nil {
		return nil, nil
	}
	if s.public == nil {
		s.public = baseMul(s.x).Bytes()
	}
	values, dec := proveDH(newDecryptionStatement(b, s.seat, s.public, d, r), s.x, d.u[r.First:][:r.Count]...)
	return dec, &Partial{s.seat, r.First, d.cards(r), values}
}

// VerifyDecryption verifies that dec is seat's partial decryption of the cards
// in r.
func (k *Key) VerifyDecryption(b Binding, seat int, d *Deck, r Range, dec Decryption) (*Partial, error) {
	parts, err := k.VerifyDecryptionShares(d, []DecryptionShare{{b, seat, r, dec}})
	if err != nil {
		return nil, err
	}
	return parts[0], nil
}

// DecryptionShare is a seat's unverified Decryption of the cards in Range, with the
// context that its proof is bound to.
type DecryptionShare struct {
	Binding    Binding
	Seat       int
	Range      Range
	Decryption Decryption
}

// VerifyDecryptionShares is [Key.VerifyDecryption] for a batch, at as little as half the
// cost. The error does not identify the invalid share.
func (k *Key) VerifyDecryptionShares(d *Deck, shares []DecryptionShare) ([]*Partial, error) {
	var b batch
	parts := make([]*Partial, len(shares))
	for i, share := range shares {
		r := share.Range
		if err := cmp.Or(checkSeat(share.Seat, len(k.verificationKeys)), d.checkRange(r)); err != nil {
			return nil, err
		}
		v := k.verificationKey(share.Seat)
		values, err := b.addDH(newDecryptionStatement(share.Binding, share.Seat, v.encoded, d, r), v.point, d.u[r.First:][:r.Count], share.Decryption)
		if err != nil {
			return nil, fmt.Errorf("bad decryption: %w", err)
		}
		parts[i] = &Partial{share.Seat, r.First, d.cards(r), values}
	}
	if err := b.verify(); err != nil {
		return nil, fmt.Errorf("bad decryption: %w", err)
	}
	return parts, nil
}

// Open returns the number, 1 to d.Len(), on the card at pos. It needs partials
// of that card from [Key.Threshold] distinct seats, in any order; it ignores
// duplicates and any beyond the threshold.
func (k *Key) Open(d *Deck, pos int, parts []*Partial) (int, error) {
	if err := d.checkRange(Range{pos, 1}); err != nil {
		return 0, err
	}
	var bySeat [maxSeats]*point
	for _, p := range parts {
		value := p.findValue(d, pos)
		if value == nil {
			return 0, fmt.Errorf("a partial decryption does not cover the card at position %d", pos)
		}
		bySeat[p.seat] = value
	}
	var seats []int
	var values []*point
	for seat, value := range bySeat {
		if value != nil && len(seats) < k.Threshold() {
			seats = append(seats, seat)
			values = append(values, value)
		}
	}
	if len(seats) < k.Threshold() {
		return 0, fmt.Errorf("partial decryptions are from %d seats, expected at least %d", len(seats), k.Threshold())
	}
	mask := new(point).VarTimeMultiScalarMult(k.lagrangeWeights(seats), values)
	plaintext := mask.Subtract(d.v[pos], mask)
	n, ok := lookupNumber(plaintext, d.Len())
	if !ok {
		return 0, fmt.Errorf("the card at position %d does not decrypt to a number from 1 to %d: the deck or a decryption belongs to another key", pos, d.Len())
	}
	return n, nil
}
