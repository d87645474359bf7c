package deck

import "errors"

var errInvalidProof = errors.New("proof verification failed")

// An equation claims that its terms add up to the identity.
type equation []term

type term struct {
	s *scalar
	p *point
}

// newEquation pairs each scalar with the point at the same index.
func newEquation(s []*scalar, p []*point) equation {
	eq := make(equation, len(s))
	for i := range s {
		eq[i] = term{s[i], p[i]}
	}
	return eq
}

// A batch collects the equations of several proofs, to be verified together.
type batch struct {
	proofs    transcript
	equations []equation
	termCount int
}

// add appends a proof's equations. Its transcript must cover the whole statement
// and proof, responses included: a prover who knew the weights could make two
// errors cancel.
func (b *batch) add(proof transcript, equations ...equation) {
	b.proofs = b.proofs.extend(proof[:])
	b.equations = append(b.equations, equations...)
	for _, eq := range equations {
		b.termCount += len(eq)
	}
}

// verify verifies a random linear combination of the equations, in variable
// time. A point that occurs in several equations is multiplied once.
func (b *batch) verify() error {
	values := make([]scalar, b.termCount)
	scalars, points := make([]*scalar, 0, b.termCount), make([]*point, 0, b.termCount)
	index := make(map[*point]int, b.termCount)
	weights, weight, product := b.proofs.stream("weights"), one, new(scalar)
	for _, eq := range b.equations {
		for _, term := range eq {
			i, seen := index[term.p]
			if !seen {
				i = len(points)
				index[term.p] = i
				scalars = append(scalars, &values[i])
				points = append(points, term.p)
			}
			scalars[i].Add(scalars[i], product.Multiply(weight, term.s))
		}
		weight = weights.shortScalar()
	}
	if !isIdentity(sumVarTime(scalars, points)) {
		return errInvalidProof
	}
	return nil
}
