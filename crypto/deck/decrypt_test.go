package deck

import (
	"errors"
	"math/bits"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// forgeDH returns attempts by the holder of x to prove a value other than x·p.
func forgeDH(t transcript, x *scalar, p *point) map[string][]byte {
	multiplyP := func(s *scalar) *point { return new(point).ScalarMult(s, p) }
	k := newTestStream(0).scalar()
	deriveChallenge := func(value, r1, r2 *point) *scalar { return t.extend(encode(value, r1, r2)).challenge().shortScalar() }
	encodeProof := func(value, r1, r2 *point, c, x *scalar) []byte {
		return append(encode(value, r1, r2), sub(k, mul(c, x)).Bytes()...)
	}
	buildProof := func(value, r1, r2 *point, x *scalar) []byte {
		return encodeProof(value, r1, r2, deriveChallenge(value, r1, r2), x)
	}
	r1, r2, other, wrong := baseMul(k), multiplyP(k), add(x, one), addPoints(multiplyP(x), base)
	// With r2 off by G, the second equation needs a value that is off by G/c.
	early := deriveChallenge(multiplyP(x), r1, addPoints(r2, base))
	solved := addPoints(multiplyP(x), baseMul(new(scalar).Invert(early)))
	c := deriveChallenge(wrong, r1, r2)
	return map[string][]byte{
		"another key, satisfies the second equation":  buildProof(multiplyP(other), r1, r2, other),
		"another value, satisfies the first equation": buildProof(wrong, r1, r2, x),
		"errors that cancel":                          buildProof(addPoints(multiplyP(other), base), r1, r2, other),
		"value chosen after the challenge":            encodeProof(solved, r1, addPoints(r2, base), early, x),
		"commitment chosen after the challenge":       encodeProof(wrong, r1, addPoints(r2, baseMul(c)), c, x),
	}
}

func TestVerifyDecryptionRejectsForgeries(t *testing.T) {
	p := newFixture(3)
	d := p.newShuffledDeck(4)
	statement := newDecryptionStatement(newTestBinding(1), 1, p.key.verificationKey(1).encoded, d, Range{2, 1})
	_, honest := proveDH(statement, p.shares[1].x, d.u[2])
	must.Get(p.key.VerifyDecryption(newTestBinding(1), 1, d, Range{2, 1}, honest))
	for name, dec := range forgeDH(statement, p.shares[1].x, d.u[2]) {
		if _, err := p.key.VerifyDecryption(newTestBinding(1), 1, d, Range{2, 1}, dec); !errors.Is(err, errInvalidProof) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	forEachAlteration(honest, 3*wordSize, func(description string, dec []byte) {
		if _, err := p.key.VerifyDecryption(newTestBinding(1), 1, d, Range{2, 1}, dec); err == nil {
			t.Errorf("accepted with %s", description)
		}
	})
}

func TestVerifyDecryptionRejectsOtherContext(t *testing.T) {
	p := newFixture(3)
	d, b := p.newShuffledDeck(4), newTestBinding(1)
	dec, _ := p.shares[1].Decrypt(b, d, Range{2, 1})
	for name, c := range map[string]struct {
		key  *Key
		b    Binding
		seat int
		d    *Deck
		pos  int
	}{
		"another key":       {newFixture(4).key, b, 1, d, 2},
		"another binding":   {p.key, newTestBinding(0), 1, d, 2},
		"another seat":      {p.key, b, 0, d, 2},
		"another deck":      {p.key, b, 1, p.newShuffledDeck(5), 2},
		"another position":  {p.key, b, 1, d, 1},
		"seat too low":      {p.key, b, -1, d, 2},
		"seat too high":     {p.key, b, 3, d, 2},
		"position too low":  {p.key, b, 1, d, -1},
		"position too high": {p.key, b, 1, d, 4},
	} {
		if _, err := c.key.VerifyDecryption(c.b, c.seat, c.d, Range{c.pos, 1}, dec); err == nil {
			t.Errorf("accepted with %s", name)
		}
	}
}

// Ten seats have more majorities than a key caches.
func TestOpenRequiresMajority(t *testing.T) {
	for _, seats := range []int{1, 2, 4, 5, 10} {
		p := newFixtureWithDealers(seats, 1)
		d := p.newShuffledDeck(7)
		all, expected := p.newPartials(t, d, 3), p.decryptDeck(d)[3]
		for set := range uint(1) << seats {
			var parts []*Partial
			for seat, part := range slices.Backward(all) {
				if set>>seat&1 == 1 {
					parts = append(parts, part, part) // a duplicate counts once
				}
			}
			got, err := p.key.Open(d, 3, parts)
			if majority := 2*bits.OnesCount(set) > seats; majority != (err == nil) || majority && got != expected {
				t.Fatalf("seats %b of %d: got %d, %v; the card is %d", set, seats, got, err, expected)
			}
		}
		if len(p.key.weightsByQuorum) > maxCachedQuorums {
			t.Errorf("the key caches %d majorities", len(p.key.weightsByQuorum))
		}
	}
}

func TestLargestTable(t *testing.T) {
	p := newFixtureWithDealers(maxSeats, 2)
	d := p.newShuffledDeck(9)
	parts, expected := p.newPartials(t, d, 0), p.decryptDeck(d)[0]
	for from := range maxSeats - p.key.Threshold() + 1 {
		if got, err := p.key.Open(d, 0, parts[from:]); got != expected || err != nil {
			t.Errorf("seats from %d: got %d, %v; expected %d", from, got, err, expected)
		}
	}
}

func TestOpenRejectsMismatchedPartials(t *testing.T) {
	p := newFixture(3)
	d := p.newShuffledDeck(4)
	_, own := p.shares[0].Decrypt(newTestBinding(0), d, Range{0, 1})
	if got, err := p.key.Open(d, 0, []*Partial{own, p.newPartials(t, d, 0)[2]}); got != p.decryptDeck(d)[0] || err != nil {
		t.Fatalf("with the author's own partial: got %d, %v", got, err)
	}
	_, foreign := newFixture(4).shares[1].Decrypt(newTestBinding(1), d, Range{0, 1})
	dec, outside := p.shares[1].Decrypt(newTestBinding(1), d, Range{4, 1})
	if dec != nil || outside != nil {
		t.Error("decrypted a card beyond the deck")
	}
	for name, mismatched := range map[string]*Partial{
		"nil":              nil,
		"another position": p.newPartials(t, d, 1)[1],
		"another deck":     p.newPartials(t, p.newShuffledDeck(5), 0)[1],
		"another key":      foreign,
	} {
		if got, err := p.key.Open(d, 0, []*Partial{own, mismatched}); err == nil {
			t.Errorf("%s: opened %d", name, got)
		}
	}
	for _, pos := range []int{-1, 4} {
		if _, err := p.key.Open(d, pos, p.newPartials(t, d, 0)); err == nil {
			t.Errorf("opened position %d", pos)
		}
	}
}
