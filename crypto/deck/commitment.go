package deck

import "slices"

// An opening is the secret behind the Pedersen commitment
// blind·H + Σ values[i]·G_i, where H, G_1, G_2... are the generators.
type opening struct {
	values []*scalar
	blind  *scalar
}

func newRandomOpening(random stream, n int) opening {
	return opening{random.scalars(n), random.scalar()}
}

// scalars returns o in the order of the generators, which is its wire order too.
func (o opening) scalars() []*scalar { return slices.Concat([]*scalar{o.blind}, o.values) }

// newOpening is the inverse of opening.scalars.
func newOpening(s []*scalar) opening { return opening{s[1:], s[0]} }

// commit returns the Pedersen commitment to o, in constant time.
func (o opening) commit() *point {
	s := o.scalars()
	return new(point).MultiScalarMult(s, generators.prefix(len(s)))
}

// commitPositions is commit for the values 1..n reordered by pi, several times
// faster. Σ π(i)·G_i is Σ j·G_{π⁻¹(j)}, which running sums give with 2n
// additions. Decoding takes the same path for every valid point.
func commitPositions(pi permutation, n int, blind *scalar) *point {
	encoded := slices.Concat(encodedGenerators.prefix(n + 1)[1:]...)
	pi.inverse().apply(encoded, wordSize)
	moved, _ := decodePoints(encoded) // valid by construction
	sum, tail := opening{blind: blind}.commit(), new(point).Set(identity)
	for _, g := range slices.Backward(moved) {
		tail.Add(tail, g)
		sum.Add(sum, tail)
	}
	return sum
}

// terms returns the commitment to a public opening as unevaluated terms, for a
// batch to compute.
func (o opening) terms() equation {
	s := o.scalars()
	return newEquation(s, generators.prefix(len(s)))
}

// mulAdd returns e·o + mask, which opens e·o.commit() + mask.commit().
func (o opening) mulAdd(e *scalar, mask opening) opening {
	return newOpening(mulAddAll(e, o.scalars(), mask.scalars()))
}

// mulAddAll returns e·a[i] + b[i] for each i.
func mulAddAll(e *scalar, a, b []*scalar) []*scalar {
	out := make([]*scalar, len(a))
	for i := range out {
		out[i] = mulAdd(e, a[i], b[i])
	}
	return out
}

// addToAll returns v[i] + offset for each i.
func addToAll(v []*scalar, offset *scalar) []*scalar {
	out := make([]*scalar, len(v))
	for i := range out {
		out[i] = add(v[i], offset)
	}
	return out
}
