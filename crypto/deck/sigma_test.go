package deck

import (
	"errors"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// predictWeights are the second equation's weight as a prover could compute it
// if the batch's transcript stopped short of the responses.
func predictWeights(statement transcript, head []byte) []*scalar {
	return []*scalar{computeBatchWeights(2, statement)[1], computeBatchWeights(2, statement.extend(head))[1]}
}

// Shufflers who all collude know the logarithm a of a card's U. With the weight
// w too, they could solve the batched equation for a false value.
func TestDHWeightIsUnpredictable(t *testing.T) {
	statement, r := newTranscript("test"), newTestStream(0).scalars(4)
	x, a, k, falseLog := r[0], r[1], r[2], r[3]
	head := encode(baseMul(falseLog), baseMul(k), baseMul(mul(k, a)))
	c := statement.extend(head).challenge().shortScalar()
	for _, w := range predictWeights(statement, head) {
		// (s − k)·(1 + w·a) + c·(x + w·lie) = 0
		s := sub(k, mul(mul(c, mulAdd(w, falseLog, x)), new(scalar).Invert(mulAdd(w, a, one))))
		_, err := verifyDH(statement, baseMul(x), baseMul(a), slices.Concat(head, s.Bytes()))
		if !errors.Is(err, errInvalidProof) {
			t.Errorf("got %v", err)
		}
	}
}

// With the weight w, a dealer would need to know only the logarithm of p + w·q.
func TestKnowledgeWeightIsUnpredictable(t *testing.T) {
	statement, r := newTranscript("test"), newTestStream(0).scalars(2)
	proof := proveKnowledge(statement, r[0], r[1])
	head, s := proof[:2*wordSize], must.Get(decodeScalars(proof[2*wordSize:]))
	for _, w := range predictWeights(statement, head) {
		forged := slices.Concat(head, encode(sub(s[0], w), add(s[1], one)))
		if err := verifyKnowledge(statement, baseMul(r[0]), baseMul(r[1]), forged); !errors.Is(err, errInvalidProof) {
			t.Errorf("got %v", err)
		}
	}
}
