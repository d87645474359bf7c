package signidice

import (
	"crypto/rsa"
	"crypto/sha3"
	"errors"
	"fmt"
	"math/big"
	"sync"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// A Proof is a modulus N and the evidence that x^65537 permutes the integers
// modulo N. Without it, a house could choose a key that gives a digest 65537
// signatures, and pick a favourable result.
//
// The roots are of challenges derived by hashing. The first eight are (eN)-th
// roots, which shows that N is square-free, and the ninth is an e-th root. If
// the key is not a permutation, all nine exist with probability below 2^-128.
type Proof struct {
	Modulus [Size]byte            `cbor:"1,keyasint"`
	Roots   [rootCount][Size]byte `cbor:"2,keyasint"`
}

// Prove returns the key's modulus with its proof, which verifies only for the
// same context. It takes roots in constant time.
func (k *PrivateKey) Prove(context [32]byte) *Proof {
	var p Proof
	k.rsa.N.FillBytes(p.Modulus[:])
	trapdoor := newTrapdoor(k.rsa)
	for i := range p.Roots {
		copy(p.Roots[i][:], trapdoor.computeRoot(deriveChallenge(k.rsa.N, context, i).Bytes(), i < squareFreeRootCount))
	}
	return &p
}

// Verify returns the key, if it is proved to be a permutation. That protects
// the player. It does not check that the key is hard to invert, which
// protects only the house.
func (p *Proof) Verify(context [32]byte) (*PublicKey, error) {
	n, e := new(big.Int).SetBytes(p.Modulus[:]), big.NewInt(exponent)
	if n.BitLen() != KeyBits {
		return nil, fmt.Errorf("modulus has %d bits, expected %d", n.BitLen(), KeyBits)
	}
	if new(big.Int).GCD(nil, nil, n, smallPrimeProduct()).BitLen() != 1 {
		return nil, fmt.Errorf("modulus has a prime factor below %d, expected none", minPrimeFactor)
	}
	for i := range p.Roots {
		root, power := new(big.Int).SetBytes(p.Roots[i][:]), e
		if i < squareFreeRootCount {
			power = new(big.Int).Mul(e, n)
		}
		if root.Cmp(n) >= 0 || new(big.Int).Exp(root, power, n).Cmp(deriveChallenge(n, context, i)) != 0 {
			return nil, fmt.Errorf("root %d does not match its challenge: %w", i, errNotPermutation)
		}
	}
	return &PublicKey{rsa.PublicKey{N: n, E: exponent}}, nil
}

var errNotPermutation = errors.New("the key is not proved to be a permutation, so a bet could have several signatures")

// deriveChallenge returns the number whose root is Roots[i]. It is uniform below n,
// which must have KeyBits bits.
func deriveChallenge(n *big.Int, context [32]byte, i int) *big.Int {
	stream := sha3.NewCSHAKE256(nil, []byte("tombola/1/signidice/permutation"))
	for _, part := range [][]byte{n.Bytes(), context[:], {byte(i)}} {
		must.Get(stream.Write(part))
	}
	block := make([]byte, Size)
	for {
		must.Get(stream.Read(block))
		if x := new(big.Int).SetBytes(block); x.Cmp(n) < 0 {
			return x
		}
	}
}

// smallPrimeProduct returns the product of the primes below minPrimeFactor.
var smallPrimeProduct = sync.OnceValue(func() *big.Int {
	product, composite := big.NewInt(1), make([]bool, minPrimeFactor)
	for p := 2; p < minPrimeFactor; p++ {
		if composite[p] {
			continue
		}
		product.Mul(product, big.NewInt(int64(p)))
		for multiple := 2 * p; multiple < minPrimeFactor; multiple += p {
			composite[multiple] = true
		}
	}
	return product
})
