package deck

import (
	"errors"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

func TestRangeOpensExactlyItsCards(t *testing.T) {
	p := newFixture(3)
	d := p.newShuffledDeck(8)
	expected := p.decryptDeck(d)
	for _, r := range []Range{{0, 8}, {2, 3}, {7, 1}} {
		var parts []*Partial
		for seat := range p.key.Threshold() {
			dec, _ := p.shares[seat].Decrypt(newTestBinding(seat), d, r)
			if expectedSize := (r.Count + 3) * wordSize; len(dec) != expectedSize {
				t.Fatalf("range %v has %d bytes, expected %d", r, len(dec), expectedSize)
			}
			parts = append(parts, must.Get(p.key.VerifyDecryption(newTestBinding(seat), seat, d, r, dec)))
		}
		for pos := range d.Len() {
			number, err := p.key.Open(d, pos, parts)
			isCovered := pos >= r.First && pos < r.First+r.Count
			if isCovered != (err == nil) || isCovered && number != expected[pos] {
				t.Errorf("range %v, position %d: got %d, %v; the card is %d", r, pos, number, err, expected[pos])
			}
		}
	}
}

func TestRangeProofRejectsWrongValues(t *testing.T) {
	p := newFixture(3)
	d, r, x := p.newShuffledDeck(4), Range{0, 4}, p.shares[1].x
	statement := newDecryptionStatement(newTestBinding(1), 1, p.key.verificationKey(1).encoded, d, r)
	honest, _ := proveDH(statement, x, d.u...)
	// verify runs the honest prover's steps on values that it has not computed.
	verify := func(values []*point) error {
		k, head := newTestStream(0).scalar(), encode(values...)
		combined := sumVarTime(deriveRangeWeights(statement, head), d.u)
		head = append(head, encode(baseMul(k), new(point).ScalarMult(k, combined))...)
		response := sub(k, mul(statement.extend(head).challenge().shortScalar(), x))
		_, err := p.key.VerifyDecryption(newTestBinding(1), 1, d, r, append(head, response.Bytes()...))
		return err
	}
	if err := verify(honest); err != nil {
		t.Fatalf("the control is rejected: %v", err)
	}
	honestWeights := deriveRangeWeights(statement, encode(honest...))
	forgeries := map[string]func(values []*point){
		"first value": func(v []*point) { v[0] = addPoints(v[0], base) },
		"last value":  func(v []*point) { v[3] = addPoints(v[3], base) },
		"swapped":     func(v []*point) { v[1], v[2] = v[2], v[1] },
		"errors that cancel in a plain sum": func(v []*point) {
			v[1], v[2] = addPoints(v[1], base), addPoints(v[2], baseMul(neg(one)))
		},
		"errors that cancel under the honest values' weights": func(v []*point) {
			v[1], v[2] = addPoints(v[1], baseMul(honestWeights[2])), addPoints(v[2], baseMul(neg(honestWeights[1])))
		},
	}
	for name, forge := range forgeries {
		values := slices.Clone(honest)
		forge(values)
		if err := verify(values); !errors.Is(err, errInvalidProof) {
			t.Errorf("%s: got %v, expected %v", name, err, errInvalidProof)
		}
	}
}

func TestRangeProofIsBoundToItsRange(t *testing.T) {
	p := newFixture(3)
	d := p.newShuffledDeck(4)
	dec, _ := p.shares[1].Decrypt(newTestBinding(1), d, Range{1, 2})
	for _, r := range []Range{{0, 2}, {2, 2}, {1, 1}, {1, 3}, {1, 0}, {1, -1}, {3, 2}, {-1, 2}} {
		if _, err := p.key.VerifyDecryption(newTestBinding(1), 1, d, r, dec); err == nil {
			t.Errorf("accepted for range %v", r)
		}
	}
	forEachAlteration(dec, 4*wordSize, func(description string, altered []byte) {
		if _, err := p.key.VerifyDecryption(newTestBinding(1), 1, d, Range{1, 2}, altered); err == nil {
			t.Errorf("accepted with %s", description)
		}
	})
}
