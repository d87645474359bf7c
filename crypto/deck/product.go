package deck

import "slices"

// This file is Bayer and Groth's single value product argument: the n committed
// values d have a given product. With p_i = d_1···d_i, the prover shows that
// p_1 = d_1, that p_{i+1} = p_i·d_{i+1}, and that p_n is the product.

type productProver struct {
	d, dMask    opening
	p, pMask    []*scalar
	lowBlind    *scalar
	middleBlind *scalar
}

// productCommitments commit to the mask of d, and to the e^0 and e^1
// coefficients of e·p̃_{i+1} − p̃_i·d̃_{i+1}. The e^2 coefficient is zero exactly
// when the running products are correct.
type productCommitments struct{ mask, low, middle *point }

type productResponse struct {
	d     opening   // d̃
	p     []*scalar // p̃_2..p̃_{n-1}: the verifier supplies both ends
	blind *scalar
}

func newProductProver(random stream, d opening) productProver {
	n := len(d.values)
	dMask := newRandomOpening(random, n)
	pMask := slices.Concat(dMask.values[:1], random.scalars(n-2), []*scalar{zero})
	return productProver{d, dMask, computeRunningProducts(d.values), pMask, random.scalar(), random.scalar()}
}

func (w productProver) commit() productCommitments {
	low, middle := opening{blind: w.lowBlind}, opening{blind: w.middleBlind}
	for i := 1; i < len(w.p); i++ {
		d, dMask := w.d.values[i], w.dMask.values[i]
		low.values = append(low.values, neg(mul(w.pMask[i-1], dMask)))
		middle.values = append(middle.values, sub(w.pMask[i], mulAdd(w.pMask[i-1], d, mul(w.p[i-1], dMask))))
	}
	return productCommitments{w.dMask.commit(), low.commit(), middle.commit()}
}

func (w productProver) respond(e *scalar) productResponse {
	p := mulAddAll(e, w.p, w.pMask)
	return productResponse{w.d.mulAdd(e, w.dMask), p[1 : len(p)-1], mulAdd(e, w.middleBlind, w.lowBlind)}
}

// buildChainEquation returns the equation that relates each running product to the previous one.
func (r productResponse) buildChainEquation(c productCommitments, e, product *scalar) equation {
	p := slices.Concat(r.d.values[:1], r.p, []*scalar{mul(e, product)})
	steps := opening{blind: r.blind}
	for i := 1; i < len(p); i++ {
		steps.values = append(steps.values, sub(mul(e, p[i]), mul(p[i-1], r.d.values[i])))
	}
	return append(steps.terms(), term{neg(e), c.middle}, term{neg(one), c.low})
}
