package deck

import (
	"fmt"
	"slices"
)

// cardSize is the length of an encoded card: U, then V.
const cardSize = 2 * wordSize

// Deck is a sequence of ElGamal ciphertexts (U, V) = (r·G, m·G + r·Y), where m
// is the card's number and Y the key. It is immutable, and contains each number
// once, since only New, Shuffle and verification construct one.
type Deck struct {
	u, v    []*point
	encoded []byte
}

// New returns the public deck 1..n, in order. With r = 0 it is an encryption
// under every key.
func New(n int) (*Deck, error) {
	if n < minCards || n > maxCards {
		return nil, fmt.Errorf("card count is %d, expected %d to %d", n, minCards, maxCards)
	}
	d := &Deck{u: slices.Repeat([]*point{identity}, n), encoded: make([]byte, n*cardSize)}
	for i, f := range plaintextPoints.prefix(n) {
		d.v = append(d.v, f.point)
		copy(d.card(i)[wordSize:], f.encoded[:]) // the identity encodes as zeros
	}
	return d, nil
}

// decodeDeck decodes b, which must contain exactly n cards.
func decodeDeck(b []byte, n int) (*Deck, error) {
	if len(b) != n*cardSize {
		return nil, fmt.Errorf("cards have %d bytes, expected %d", len(b), n*cardSize)
	}
	points, err := decodePoints(b)
	if err != nil {
		return nil, err
	}
	d := &Deck{make([]*point, n), make([]*point, n), slices.Clone(b)}
	for i := range n {
		d.u[i], d.v[i] = points[2*i], points[2*i+1]
	}
	return d, nil
}

// Len returns the number of cards.
func (d *Deck) Len() int { return len(d.u) }

// Bytes returns a copy of the cards in the form of [Shuffled.Cards].
func (d *Deck) Bytes() []byte { return slices.Clone(d.encoded) }

func (d *Deck) card(pos int) []byte { return d.cards(Range{pos, 1}) }

func (d *Deck) cards(r Range) []byte { return d.encoded[r.First*cardSize:][:r.Count*cardSize] }

func (d *Deck) checkRange(r Range) error {
	if r.First < 0 || r.Count < 1 || r.Count > d.Len()-r.First {
		return fmt.Errorf("range is %d cards from position %d, expected 1 or more within positions 0 to %d", r.Count, r.First, d.Len()-1)
	}
	return nil
}
