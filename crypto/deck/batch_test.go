package deck

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// computeBatchWeights returns the weights that a batch of these proofs would give its
// first n equations.
func computeBatchWeights(n int, proofs ...transcript) []*scalar {
	var b batch
	for _, t := range proofs {
		b.add(t)
	}
	weights, stream := []*scalar{one}, b.proofs.stream("weights")
	for len(weights) < n {
		weights = append(weights, stream.shortScalar())
	}
	return weights
}

// The decks are large enough for the sum to use the bucket method.
func TestVerifyShufflesMatchesVerify(t *testing.T) {
	p := newFixture(3)
	in := must.Get(New(40))
	steps := p.newShuffleSteps(in, 5)
	for i, d := range must.Get(VerifyShuffles(p.key, in, steps)) {
		in = must.Get(Verify(steps[i].Binding, p.key, in, steps[i].Shuffled))
		if !bytes.Equal(d.Bytes(), in.Bytes()) {
			t.Errorf("step %d gives a different deck in a batch", i)
		}
	}
}

// The seats after the malicious prover shuffle its deck honestly.
func TestVerifyShufflesRejectsTamperedDeckAtEveryIndex(t *testing.T) {
	p := newFixture(3)
	first := p.newShuffledDeck(40)
	for index := range 4 {
		for half := range 2 {
			steps, in := p.newShuffleSteps(first, index), first
			if index > 0 {
				in = must.Get(decodeDeck(steps[index-1].Cards, in.Len()))
			}
			s, _, out := maliciousProver{fixture: p, in: in, tamperCards: func(u, v []*point) {
				cards := [][]*point{u, v}[half]
				cards[len(cards)-1] = addPoints(cards[len(cards)-1], base)
			}}.prove()
			steps = slices.Concat(steps, []ShuffleStep{{newTestBinding(0), s}}, p.newShuffleSteps(out, 3-index))
			if decks, err := VerifyShuffles(p.key, first, steps); !errors.Is(err, errInvalidProof) || decks != nil {
				t.Errorf("tampered deck at index %d: got %v, expected a verification failure", index, err)
			}
		}
	}
}

func TestVerifyDecryptionSharesRejectsAlteredShareAtEveryIndex(t *testing.T) {
	p := newFixture(3)
	d := p.newShuffledDeck(8)
	shares := slices.Concat(p.newDecryptionShares(d, 0), p.newDecryptionShares(d, 5))
	parts := must.Get(p.key.VerifyDecryptionShares(d, shares))
	if got, expected := must.Get(p.key.Open(d, 5, parts[3:])), p.decryptDeck(d)[5]; got != expected {
		t.Errorf("the card opens as %d, expected %d", got, expected)
	}
	for index, o := range shares {
		forEachAlteration(o.Decryption, 3*wordSize, func(description string, altered []byte) {
			tampered := slices.Clone(shares)
			tampered[index].Decryption = altered
			if parts, err := p.key.VerifyDecryptionShares(d, tampered); err == nil || parts != nil {
				t.Errorf("share %d with %s was accepted", index, description)
			}
		})
	}
}

// Two seats shift their responses so that the errors would cancel, under each
// set of weights that they could predict if the batch's transcript left a proof
// out. They know the logarithm a of the card, as colluding shufflers do.
func TestErrorsInTwoProofsDoNotCancel(t *testing.T) {
	statement, r := newTranscript("test"), newTestStream(0).scalars(2)
	x, a := r[0], r[1]
	_, honest := proveDH(statement, x, baseMul(a))
	shiftResponse := func(by *scalar) []byte {
		return slices.Concat(honest[:3*wordSize], add(reduce(honest[3*wordSize:]), by).Bytes())
	}
	fixed := shiftResponse(one)
	for name, predicted := range map[string][]transcript{"neither": nil, "only the fixed one": {statement.extend(fixed)}} {
		w := computeBatchWeights(4, predicted...)
		errorOf := []*scalar{mulAdd(w[1], a, w[0]), mulAdd(w[3], a, w[2])}
		for index := range 2 {
			proofs := [][]byte{fixed, fixed}
			proofs[index] = shiftResponse(neg(mul(errorOf[1-index], new(scalar).Invert(errorOf[index]))))
			var b batch
			for _, proof := range proofs {
				must.Get(b.addDH(statement, baseMul(x), []*point{baseMul(a)}, proof))
			}
			if b.verify() == nil {
				t.Errorf("proof %d cancels the other, with weights from %s", index, name)
			}
			// Control: the errors do cancel under the predicted weights.
			b.proofs = transcript{}
			for _, proof := range predicted {
				b.add(proof)
			}
			if err := b.verify(); err != nil {
				t.Errorf("the errors do not cancel even with weights from %s", name)
			}
		}
	}
}
