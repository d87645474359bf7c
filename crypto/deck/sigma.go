package deck

import "fmt"

// Each proof carries its nonce commitments rather than its challenge, so that
// one multiplication checks both its equations.

const knowledgeProofSize = 4 * wordSize // two commitments, two responses

// newSchnorrEquation returns the equation s·g + c·public = commitment, which a response
// s = k − c·x satisfies when public = x·g and commitment = k·g.
func newSchnorrEquation(s *scalar, g *point, c *scalar, public, commitment *point) equation {
	// Negating the point, not its scalar, keeps the batch weight short.
	return equation{{s, g}, {c, public}, {one, new(point).Negate(commitment)}}
}

// proveDH returns x·p for each p in bases, and their encodings followed by one
// Chaum-Pedersen proof that x is also the logarithm of the prover's public key.
// The transcript must cover bases and that key; the nonce is derived from it
// and from x.
func proveDH(t transcript, x *scalar, bases ...*point) ([]*point, []byte) {
	k := t.secrets(x.Bytes()).scalar()
	values := make([]*point, len(bases))
	for i, p := range bases {
		values[i] = new(point).ScalarMult(x, p)
	}
	head := encode(values...)
	combined := bases[0]
	if len(bases) > 1 {
		combined = sumVarTime(deriveRangeWeights(t, head), bases)
	}
	head = append(head, encode(baseMul(k), new(point).ScalarMult(k, combined))...)
	c := t.extend(head).challenge().shortScalar()
	return values, append(head, sub(k, mul(c, x)).Bytes()...)
}

// deriveRangeWeights returns the coefficients that combine a range into one
// statement. They depend on every value, so errors in two values cannot cancel.
// The first is 1, so a range of one value is a plain Chaum-Pedersen proof.
func deriveRangeWeights(t transcript, encodedValues []byte) []*scalar {
	random := t.extend(encodedValues).stream("range")
	weights := []*scalar{one}
	for len(weights) < len(encodedValues)/wordSize {
		weights = append(weights, random.shortScalar())
	}
	return weights
}

// addDH returns the values in a message from proveDH, which are correct if
// the batch verifies.
func (b *batch) addDH(t transcript, public *point, bases []*point, msg []byte) ([]*point, error) {
	count := len(bases)
	head := (count + 2) * wordSize // the values and two commitments
	points, s, err := splitProof(msg, head, head+wordSize)
	if err != nil {
		return nil, err
	}
	values, c := points[:count], t.extend(msg[:head]).challenge().shortScalar()
	combined := newSchnorrEquation(s[0], bases[0], c, values[0], points[count+1])
	for i, weight := range deriveRangeWeights(t, msg[:count*wordSize])[1:] {
		combined = append(combined, term{mul(weight, s[0]), bases[i+1]}, term{mul(weight, c), values[i+1]})
	}
	b.add(t.extend(msg), newSchnorrEquation(s[0], base, c, public, points[count]), combined)
	return values, nil
}

// verifyDH is addDH for one proof of one value.
func verifyDH(t transcript, public, p *point, msg []byte) (*point, error) {
	var b batch
	values, err := b.addDH(t, public, []*point{p}, msg)
	if err != nil {
		return nil, err
	}
	return values[0], b.verify()
}

// proveKnowledge proves knowledge of x and y. The transcript must cover x·G
// and y·G.
func proveKnowledge(t transcript, x, y *scalar) []byte {
	k := t.secrets(encode(x, y)).scalars(2)
	head := encode(baseMul(k[0]), baseMul(k[1]))
	c := t.extend(head).challenge().shortScalar()
	return append(head, encode(sub(k[0], mul(c, x)), sub(k[1], mul(c, y)))...)
}

// verifyKnowledge checks a proof of knowledge of the logarithms of p and q.
func verifyKnowledge(t transcript, p, q *point, proof []byte) error {
	const head = 2 * wordSize
	points, s, err := splitProof(proof, head, knowledgeProofSize)
	if err != nil {
		return err
	}
	c := t.extend(proof[:head]).challenge().shortScalar()
	var b batch
	b.add(t.extend(proof),
		newSchnorrEquation(s[0], base, c, p, points[0]),
		newSchnorrEquation(s[1], base, c, q, points[1]))
	return b.verify()
}

// splitProof decodes size bytes: points up to head, and scalars after it.
func splitProof(proof []byte, head, size int) ([]*point, []*scalar, error) {
	if len(proof) != size {
		return nil, nil, fmt.Errorf("proof has %d bytes, expected %d", len(proof), size)
	}
	points, err := decodePoints(proof[:head])
	if err != nil {
		return nil, nil, err
	}
	scalars, err := decodeScalars(proof[head:])
	return points, scalars, err
}
