package signidice

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"errors"

	"filippo.io/keygen"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// A Digest is the SHA-256 hash that the house signs.
type Digest [sha256.Size]byte

// A PrivateKey is the house's key. It must sign nothing but bets, since whoever
// gets a digest signed knows its result. It is safe for concurrent use.
type PrivateKey struct{ rsa *rsa.PrivateKey }

// NewKey derives a key from secret by c2sp.org/det-keygen, so the result is the
// same on every machine and with every release of Go. The prime search takes
// about as long as a hundred signatures.
func NewKey(secret [32]byte) *PrivateKey {
	return &PrivateKey{must.Get(keygen.RSA(KeyBits, secret[:]))}
}

// Sign returns the one signature of a digest (PKCS #1 v1.5), in constant time.
func (k *PrivateKey) Sign(d Digest) []byte {
	return must.Get(rsa.SignPKCS1v15(nil, k.rsa, crypto.SHA256, d[:]))
}

// A PublicKey is a key under which a digest has only one signature. It comes
// from [Proof.Verify] alone, and is safe for concurrent use.
type PublicKey struct{ rsa rsa.PublicKey }

// Modulus returns the key's modulus, big-endian. The exponent is 65537.
func (k *PublicKey) Modulus() []byte { return k.rsa.N.Bytes() }

// ErrSignature means that some bytes are not the signature of a digest.
var ErrSignature = errors.New("signature is not valid for the key and digest")

// Verify checks a signature, and returns the seed that it gives. It rejects
// every other encoding of the same root, such as s + N or a leading zero.
func (k *PublicKey) Verify(d Digest, signature []byte) (Seed, error) {
	if rsa.VerifyPKCS1v15(&k.rsa, crypto.SHA256, d[:], signature) != nil {
		return Seed{}, ErrSignature
	}
	return SeedOf(signature), nil
}

// SeedOf returns the seed that a signature would give, without checking it.
func SeedOf(signature []byte) Seed { return sha256.Sum256(signature) }
