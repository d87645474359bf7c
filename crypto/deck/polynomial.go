package deck

import "slices"

// Seat i holds the value at i+1 of a polynomial whose value at 0 is the secret.

// evaluateShare evaluates secret coefficients, the constant term first, for a seat.
func evaluateShare(coefficients []*scalar, seat int) *scalar {
	x, sum := newScalar(seat+1), zero
	for _, c := range slices.Backward(coefficients) {
		sum = mulAdd(sum, x, c)
	}
	return sum
}

// A polynomial holds coefficients times the base point, the constant term first.
type polynomial []*point

// evaluate returns a seat's share times the base point.
func (p polynomial) evaluate(seat int) *point {
	sum := p[len(p)-1]
	for _, c := range slices.Backward(p[:len(p)-1]) {
		sum = smallMul(uint(seat+1), sum)
		sum.Add(sum, c)
	}
	return sum
}

// computeLagrangeWeights returns the weights that take the shares of distinct seats to the
// secret: for x_i = seats[i]+1, (∏ x_j) / (x_i ∏_{j≠i} (x_j − x_i)).
func computeLagrangeWeights(seats []int) []*scalar {
	xs, product := make([]*scalar, len(seats)), one
	for i, seat := range seats {
		xs[i] = newScalar(seat + 1)
		product = mul(product, xs[i])
	}
	denominators := make([]*scalar, len(xs))
	for i, xi := range xs {
		d, difference := new(scalar).Set(xi), new(scalar)
		for j, xj := range xs {
			if j != i {
				d.Multiply(d, difference.Subtract(xj, xi))
			}
		}
		denominators[i] = d
	}
	return divideByEach(product, denominators)
}

// divideByEach returns a/d for each d, with a single inversion.
func divideByEach(a *scalar, ds []*scalar) []*scalar {
	prefixes := computeRunningProducts(ds)
	rest := mul(a, new(scalar).Invert(prefixes[len(ds)-1]))
	out := make([]*scalar, len(ds))
	for i := len(ds) - 1; i > 0; i-- {
		out[i] = mul(rest, prefixes[i-1])
		rest = mul(rest, ds[i])
	}
	out[0] = rest
	return out
}

// computeRunningProducts returns v[0], v[0]·v[1], and so on.
func computeRunningProducts(v []*scalar) []*scalar {
	out := slices.Clone(v)
	for i := 1; i < len(out); i++ {
		out[i] = mul(out[i-1], v[i])
	}
	return out
}
