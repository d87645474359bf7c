package deck

import (
	"errors"
	"fmt"
)

// PublicKey is a seat's long-lived key, to which its shares are encrypted.
type PublicKey [32]byte

// Check returns an error unless k is a canonical point other than the identity.
func (k PublicKey) Check() error {
	if _, err := k.decodePoint(); err != nil {
		return fmt.Errorf("bad public key: %w", err)
	}
	return nil
}

func (k PublicKey) decodePoint() (*point, error) {
	p, err := decodePoints(k[:])
	if err != nil {
		return nil, err
	}
	if isIdentity(p[0]) {
		return nil, errors.New("key is the identity element, expected any other point")
	}
	return p[0], nil
}

// SecretKey decrypts the shares that are dealt to one seat.
type SecretKey struct {
	x      *scalar
	public PublicKey
}

// NewSecretKey derives a key from seed.
func NewSecretKey(seed Seed) *SecretKey {
	x := newTranscript("seat key").secrets(seed[:]).scalar()
	return &SecretKey{x, PublicKey(baseMul(x).Bytes())}
}

// Public returns the key to which dealers encrypt shares.
func (sk *SecretKey) Public() PublicKey { return sk.public }
