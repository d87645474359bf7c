package signidice

import (
	"crypto/rsa"

	"filippo.io/bigmod"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// A trapdoor computes raw RSA roots, which crypto/rsa does not expose, in constant
// time, modulo each prime and then by the Chinese remainder theorem.
type trapdoor struct {
	n       *bigmod.Modulus
	factors [2]factor
}

type factor struct {
	p                  *bigmod.Modulus
	eInverse, nInverse []byte      // the inverses of e and N modulo p-1
	crtCoefficient     *bigmod.Nat // modulo N: 1 modulo p, and 0 modulo the other prime
}

func newTrapdoor(key *rsa.PrivateKey) trapdoor {
	t := trapdoor{n: must.Get(bigmod.NewModulus(key.N.Bytes()))}
	p, q := must.Get(bigmod.NewModulus(key.Primes[0].Bytes())), must.Get(bigmod.NewModulus(key.Primes[1].Bytes()))
	t.factors[0] = t.newFactor(p, q, key.Precomputed.Dp.FillBytes(make([]byte, Size/2)))
	t.factors[1] = t.newFactor(q, p, key.Precomputed.Dq.FillBytes(make([]byte, Size/2)))
	return t
}

// newFactor needs 1/N = 1/q modulo p-1, which is even, so Fermat's theorem does
// not give it and Euclid's algorithm would leak. With u = 1/(p-1) modulo q,
// (p-1)u = 1 + kq for some k < p, and the inverse is p-1-k. Modulo p that same
// equation reads p-k = (u+1)/q.
func (t trapdoor) newFactor(p, q *bigmod.Modulus, eInverse []byte) factor {
	qInverse := invert(q.Nat(), p)
	u := reduce(invert(p.Nat().SubOne(p), q), p)
	nInverse := u.Mul(qInverse, p).Add(qInverse, p).SubOne(p)
	crtCoefficient := reduce(qInverse, t.n).Mul(reduce(q.Nat(), t.n), t.n)
	return factor{p, eInverse, nInverse.Bytes(p), crtCoefficient}
}

// computeRoot returns the e-th root of x < N or, if withN is set, its (eN)-th
// root.
func (t trapdoor) computeRoot(x []byte, withN bool) []byte {
	input, sum := must.Get(bigmod.NewNat().SetBytes(x, t.n)), bigmod.NewNat().ExpandFor(t.n)
	for _, f := range t.factors {
		part := bigmod.NewNat().Exp(reduce(input, f.p), f.eInverse, f.p)
		if withN {
			part = bigmod.NewNat().Exp(part, f.nInverse, f.p)
		}
		sum.Add(reduce(part, t.n).Mul(f.crtCoefficient, t.n), t.n)
	}
	// A root corrupted modulo one prime by a hardware fault leaks the other prime.
	recomputed := bigmod.NewNat().ExpShortVarTime(sum, exponent, t.n)
	if withN {
		recomputed = bigmod.NewNat().Exp(recomputed, t.n.Nat().Bytes(t.n), t.n)
	}
	if recomputed.Equal(input) == 0 {
		panic("signidice: computed root does not verify; possible hardware fault")
	}
	return sum.Bytes(t.n)
}

func reduce(x *bigmod.Nat, m *bigmod.Modulus) *bigmod.Nat { return bigmod.NewNat().Mod(x, m) }

// invert returns 1/x modulo a prime, by Fermat's theorem.
func invert(x *bigmod.Nat, p *bigmod.Modulus) *bigmod.Nat {
	return bigmod.NewNat().Exp(reduce(x, p), p.Nat().SubOne(p).SubOne(p).Bytes(p), p)
}
