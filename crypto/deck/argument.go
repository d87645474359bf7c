package deck

import "slices"

// An argument is the shuffle argument of Bayer and Groth (Eurocrypt 2012) with
// the deck as a single row. If output i is input π(i), counting from 1, the
// prover commits to a_i = π(i) and then to b_i = x^π(i). The product argument
// shows that the pairs (a_i, b_i) are the pairs (i, x^i) in some order, and the
// multi-exponentiation argument that the cards moved in that same order.
type argument struct {
	a, b             *point
	product          productCommitments
	multiExp         multiExpCommitments
	productResponse  productResponse
	multiExpResponse multiExpResponse
}

// argumentPointsSize is the encoded size of an argument's eight points.
const argumentPointsSize = 8 * wordSize

func computeArgumentSize(n int) int { return argumentPointsSize + (3*n+2)*wordSize }

// encodeMasks encodes the mask commitments, which are the prover's third message.
func (arg *argument) encodeMasks() []byte {
	p, m := arg.product, arg.multiExp
	return encode(p.mask, p.low, p.middle, m.mask, m.u, m.v)
}

func (arg *argument) encode() []byte {
	p, m := arg.productResponse, arg.multiExpResponse
	replies := slices.Concat(p.d.scalars(), p.p, []*scalar{p.blind}, m.b.scalars(), []*scalar{m.rho})
	return slices.Concat(encode(arg.a, arg.b), arg.encodeMasks(), encode(replies...))
}

func decodeArgument(proof []byte, n int) (*argument, error) {
	p, s, err := splitProof(proof, argumentPointsSize, computeArgumentSize(n))
	if err != nil {
		return nil, err
	}
	return &argument{
		a: p[0], b: p[1],
		product:          productCommitments{p[2], p[3], p[4]},
		multiExp:         multiExpCommitments{p[5], p[6], p[7]},
		productResponse:  productResponse{newOpening(s[:n+1]), s[n+1 : 2*n-1], s[2*n-1]},
		multiExpResponse: multiExpResponse{newOpening(s[2*n : 3*n+1]), s[3*n+1]},
	}, nil
}

// A challenger derives the verifier's challenges by hashing (Fiat-Shamir). Each
// challenge follows one of the prover's three messages, in order.
type challenger struct{ t transcript }

// derivePowers returns x, x², ... xⁿ.
func (c *challenger) derivePowers(a *point, n int) []*scalar {
	return computeRunningProducts(slices.Repeat([]*scalar{c.appendMessage(a.Bytes()).scalar()}, n))
}

func (c *challenger) deriveYZ(b *point) (y, z *scalar) {
	s := c.appendMessage(b.Bytes())
	return s.scalar(), s.scalar()
}

func (c *challenger) deriveE(arg *argument) *scalar {
	return c.appendMessage(arg.encodeMasks()).scalar()
}

// appendMessage appends message to the transcript and returns the challenge stream.
func (c *challenger) appendMessage(message []byte) stream {
	c.t = c.t.extend(message)
	return c.t.challenge()
}

// listPositions returns 1..n.
func listPositions(n int) []*scalar {
	out := make([]*scalar, n)
	for i := range out {
		out[i] = newScalar(i + 1)
	}
	return out
}

// foldOpenings returns the opening of d_i = y·a_i + b_i − z.
func foldOpenings(a, b opening, y, z *scalar) opening {
	d := a.mulAdd(y, b)
	return opening{addToAll(d.values, neg(z)), d.blind}
}

// proveShuffle argues that out is the input deck, re-encrypted by factors and then
// reordered by pi. The statement must cover the key and both decks.
func proveShuffle(statement transcript, random stream, key *point, out *Deck, pi permutation, factors []*scalar) *argument {
	arg, verifier, n := new(argument), challenger{statement}, out.Len()

	a := opening{pi.permuteScalars(listPositions(n)), random.scalar()}
	arg.a = commitPositions(pi, n, a.blind)
	powers := verifier.derivePowers(arg.a, n)

	b := opening{pi.permuteScalars(powers), random.scalar()}
	arg.b = b.commit()
	y, z := verifier.deriveYZ(arg.b)

	product := newProductProver(random, foldOpenings(a, b, y, z))
	multiExp := newMultiExpProver(random, b, powers, factors)
	runPair(func() { arg.product = product.commit() }, func() { arg.multiExp = multiExp.commit(key, out) })
	e := verifier.deriveE(arg)

	arg.productResponse, arg.multiExpResponse = product.respond(e), multiExp.respond(e)
	return arg
}

// buildEquations returns all that the verifier checks, as docs/proofs.md lists it.
func (arg *argument) buildEquations(statement transcript, key *point, in, out *Deck) []equation {
	verifier, n := challenger{statement}, in.Len()
	powers := verifier.derivePowers(arg.a, n)
	y, z := verifier.deriveYZ(arg.b)
	e := verifier.deriveE(arg)

	product := computeRunningProducts(addToAll(mulAddAll(y, listPositions(n), powers), neg(z)))[n-1]
	p, m := arg.productResponse, arg.multiExpResponse
	unshifted := opening{addToAll(p.d.values, mul(e, z)), p.d.blind}
	return []equation{
		append(unshifted.terms(), term{neg(mul(e, y)), arg.a}, term{neg(e), arg.b}, term{neg(one), arg.product.mask}),
		p.buildChainEquation(arg.product, e, product),
		append(m.b.terms(), term{neg(e), arg.b}, term{neg(one), arg.multiExp.mask}),
		m.buildComponentEquation(arg.multiExp.u, e, powers, base, in.u, out.u),
		m.buildComponentEquation(arg.multiExp.v, e, powers, key, in.v, out.v),
	}
}
