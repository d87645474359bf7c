package signidice

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"sync"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

var (
	testContext = [32]byte{1}
	houseKey    = sync.OnceValue(func() *PrivateKey { return NewKey([32]byte{7}) })
	houseProof  = sync.OnceValue(func() *Proof { return houseKey().Prove(testContext) })
	one, e      = big.NewInt(1), big.NewInt(exponent)
)

// A restarted house must derive the same key and send the same proof, with any
// release of Go or of a library.
func TestKeyProofAndSignatureAreDeterministic(t *testing.T) {
	h := sha256.New()
	h.Write(houseProof().Modulus[:])
	for _, root := range houseProof().Roots {
		h.Write(root[:])
	}
	h.Write(houseKey().Sign(Digest{2}))
	if got := hex.EncodeToString(h.Sum(nil)); got != "2895b989c133c75fec8cbf94599d6f877a67fef5995e1a6bf9ba2e287639b800" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyOneSignatureVerifies(t *testing.T) {
	key, d := must.Get(houseProof().Verify(testContext)), Digest{}
	var s, second []byte
	for ; len(second) != Size; d[0]++ { // until s+N fits the same length
		s = houseKey().Sign(Digest{d[0] + 1})
		second = new(big.Int).Add(new(big.Int).SetBytes(s), key.rsa.N).Bytes()
	}
	if seed, err := key.Verify(d, s); err != nil || seed != sha256.Sum256(s) {
		t.Fatalf("the true signature gives %x, %v", seed, err)
	}
	for name, bad := range map[string][]byte{
		"s+N": second, "N-s": new(big.Int).Sub(key.rsa.N, new(big.Int).SetBytes(s)).FillBytes(make([]byte, Size)),
		"leading zero": append([]byte{0}, s...), "short": s[1:], "empty": nil, "another digest's": houseKey().Sign(Digest{0, 1}),
	} {
		if _, err := key.Verify(d, bad); !errors.Is(err, ErrSignature) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestVerifyRejectsAlteredProof(t *testing.T) {
	if _, err := houseProof().Verify([32]byte{2}); err == nil {
		t.Error("the proof holds for another context")
	}
	for i := range rootCount {
		p := *houseProof()
		p.Roots[i][Size-1] ^= 1
		if _, err := p.Verify(testContext); err == nil {
			t.Errorf("root %d is not checked", i)
		}
	}
	if _, err := new(Proof).Verify(testContext); err == nil {
		t.Error("a zero modulus passes")
	}
}

func TestRootCountsGive128Bits(t *testing.T) {
	const alpha = float64(minPrimeFactor)
	m1, m2 := math.Ceil(128/math.Log2(alpha)), math.Ceil(-128/math.Log2(1/alpha+(1-1/alpha)/exponent))
	if m1 != squareFreeRootCount || m2 != rootCount {
		t.Errorf("the formulas give %v and %v", m1, m2)
	}
}

// A craftedKey is a modulus chosen by a malicious house, with its prime-power factors.
type craftedKey struct {
	n              *big.Int
	powers, orders []*big.Int
}

// newCraftedKey returns p^multiplicity times two large primes, with 2048 bits in all.
func newCraftedKey(p, multiplicity int64) craftedKey {
	power := new(big.Int).Exp(big.NewInt(p), big.NewInt(multiplicity), nil)
	order := new(big.Int).Sub(power, new(big.Int).Div(power, big.NewInt(p)))
	q := houseKey().rsa.Primes[0]
	k := craftedKey{n: new(big.Int).Mul(power, q)}
	r := new(big.Int).Div(new(big.Int).Lsh(big.NewInt(3), KeyBits-2), k.n)
	for !r.ProbablyPrime(0) {
		r.Add(r, one)
	}
	k.n.Mul(k.n, r)
	k.powers, k.orders = []*big.Int{power, q, r}, []*big.Int{order, new(big.Int).Sub(q, one), new(big.Int).Sub(r, one)}
	return k
}

// computeRoot returns a root of x if there is one, and otherwise a value that fails verification.
func (k craftedKey) computeRoot(x, power *big.Int) *big.Int {
	sum := new(big.Int)
	for i, m := range k.powers {
		order := new(big.Int).Div(k.orders[i], new(big.Int).GCD(nil, nil, k.orders[i], power))
		sum.Add(sum, k.lift(new(big.Int).Exp(x, new(big.Int).ModInverse(power, order), m), m))
	}
	return sum.Mod(sum, k.n)
}

// lift returns the number that is x modulo m, and 0 modulo the rest of n.
func (k craftedKey) lift(x, m *big.Int) *big.Int {
	rest := new(big.Int).Div(k.n, m)
	return rest.Mul(rest, new(big.Int).Mul(x, new(big.Int).ModInverse(rest, m)))
}

func (k craftedKey) prove(squareFreeCount int) *Proof {
	var p Proof
	k.n.FillBytes(p.Modulus[:])
	for i := range p.Roots {
		power := e
		if i < squareFreeCount {
			power = new(big.Int).Mul(e, k.n)
		}
		k.computeRoot(deriveChallenge(k.n, testContext, i), power).FillBytes(p.Roots[i][:])
	}
	return &p
}

func padDigest(d Digest) *big.Int {
	prefix := "0001" + strings.Repeat("ff", Size-54) + "003031300d060960864801650304020105000420"
	return new(big.Int).SetBytes(append(must.Get(hex.DecodeString(prefix)), d[:]...))
}

func TestVerifyRejectsKeyWithSeveralSignatures(t *testing.T) {
	const p = 14*exponent + 1 // a prime, so e divides the order of its group
	k, prime := newCraftedKey(p, 1), big.NewInt(p)
	var d Digest
	for i := 0; new(big.Int).Exp(padDigest(d), big.NewInt(14), prime).Cmp(one) != 0; i++ {
		d = sha256.Sum256(fmt.Append(nil, i)) // one digest in 65537 has any signature
	}
	// Multiplying by an e-th root of 1 gives another signature, and another seed.
	unity := new(big.Int).Exp(big.NewInt(2), big.NewInt(14), prime)
	unity = k.lift(unity.Sub(unity, one), prime)
	unity.Add(unity, one)
	seeds, s := map[Seed]bool{}, k.computeRoot(padDigest(d), e)
	for range 5 {
		s.Mod(s.Mul(s, unity), k.n)
		signature := s.FillBytes(make([]byte, Size))
		if err := rsa.VerifyPKCS1v15(&rsa.PublicKey{N: k.n, E: exponent}, crypto.SHA256, d[:], signature); err != nil {
			t.Fatal(err)
		}
		seeds[SeedOf(signature)] = true
	}
	if len(seeds) != 5 {
		t.Fatalf("the key gives %d results, expected 5", len(seeds))
	}
	if _, err := k.prove(squareFreeRootCount).Verify(testContext); !errors.Is(err, errNotPermutation) {
		t.Errorf("got %v", err)
	}
}

func TestVerifyRejectsSmallAndSquareFactors(t *testing.T) {
	// The same prover passes with a true permutation, so the key causes each rejection.
	if _, err := newCraftedKey(minPrimeFactor, 1).prove(squareFreeRootCount).Verify(testContext); err != nil {
		t.Errorf("a valid key of three primes: %v", err)
	}
	if _, err := newCraftedKey(65521, 1).prove(squareFreeRootCount).Verify(testContext); err == nil || !strings.Contains(err.Error(), "factor") {
		t.Errorf("a key with the largest small factor: %v", err)
	}
	// Modulo a square every challenge has an e-th root, and yet p and 0 share a power.
	square := newCraftedKey(65539, 2)
	for _, squareFreeCount := range []int{0, squareFreeRootCount} {
		if _, err := square.prove(squareFreeCount).Verify(testContext); !errors.Is(err, errNotPermutation) {
			t.Errorf("a key with a square factor: %v", err)
		}
	}
}

func FuzzVerify(f *testing.F) {
	key := must.Get(houseProof().Verify(testContext))
	genuine := houseKey().Sign(Digest{})
	f.Add(houseProof().Modulus[:], genuine)
	f.Add([]byte{}, []byte{})
	f.Fuzz(func(t *testing.T, modulus, signature []byte) {
		if _, err := key.Verify(Digest{}, signature); (err == nil) != bytes.Equal(signature, genuine) {
			t.Errorf("%x: %v", signature, err)
		}
		p := *houseProof()
		copy(p.Modulus[:], modulus)
		if _, err := p.Verify(testContext); (err == nil) != (p == *houseProof()) {
			t.Errorf("%x: %v", modulus, err)
		}
	})
}

func BenchmarkNewKey(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		NewKey(sha256.Sum256(fmt.Append(nil, i)))
	}
}

func BenchmarkProve(b *testing.B) {
	key := houseKey()
	for b.Loop() {
		key.Prove(testContext)
	}
}

func BenchmarkVerifyProof(b *testing.B) {
	p := houseProof()
	for b.Loop() {
		must.Get(p.Verify(testContext))
	}
}
