package deck

import "slices"

// This file is Bayer and Groth's multi-exponentiation argument for one row,
// where it is a plain sigma protocol: the committed weights b and a secret rho
// satisfy Σ x^i·in_i = Σ b_i·out_i + (rho·G, rho·Y).

type multiExpProver struct {
	b, bMask     opening
	rho, rhoMask *scalar
}

// multiExpCommitments are the commitment to the mask of b, and the right side
// of the relation with the masks in place of the secrets.
type multiExpCommitments struct{ mask, u, v *point }

type multiExpResponse struct {
	b   opening
	rho *scalar
}

// newMultiExpProver takes the factors by which the input cards, in their own
// order, were re-encrypted.
func newMultiExpProver(random stream, b opening, powers, factors []*scalar) multiExpProver {
	sum := zero
	for i, r := range factors {
		sum = mulAdd(powers[i], r, sum)
	}
	return multiExpProver{b, newRandomOpening(random, len(powers)), neg(sum), random.scalar()}
}

func (w multiExpProver) commit(key *point, out *Deck) multiExpCommitments {
	s := slices.Concat(w.bMask.values, []*scalar{w.rhoMask})
	commitComponent := func(cards []*point, g *point) *point {
		return new(point).MultiScalarMult(s, slices.Concat(cards, []*point{g}))
	}
	return multiExpCommitments{w.bMask.commit(), commitComponent(out.u, base), commitComponent(out.v, key)}
}

func (w multiExpProver) respond(e *scalar) multiExpResponse {
	return multiExpResponse{w.b.mulAdd(e, w.bMask), mulAdd(e, w.rho, w.rhoMask)}
}

// buildComponentEquation returns the equation for one component of the ciphertexts, U or V,
// whose generator is g.
func (r multiExpResponse) buildComponentEquation(commitment *point, e *scalar, powers []*scalar, g *point, in, out []*point) equation {
	eq, minusE := append(newEquation(r.b.values, out), term{r.rho, g}, term{neg(one), commitment}), neg(e)
	for i, power := range powers {
		eq = append(eq, term{mul(minusE, power), in[i]})
	}
	return eq
}
