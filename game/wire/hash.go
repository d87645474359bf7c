package wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// A Hash is a SHA-256 digest. A message's ID is a Hash, and a table's ID is
// that of its charter.
type Hash [32]byte

// HashWithDomain hashes parts with domain separation. The domain and each part
// are length-prefixed, so two results are equal only if all arguments are.
func HashWithDomain(domain string, parts ...[]byte) Hash {
	hasher := sha256.New()
	var length [8]byte
	writePrefixed := func(part []byte) {
		binary.BigEndian.PutUint64(length[:], uint64(len(part)))
		hasher.Write(length[:])
		hasher.Write(part)
	}
	writePrefixed([]byte("tombola/1/" + domain))
	for _, part := range parts {
		writePrefixed(part)
	}
	return Hash(hasher.Sum(nil))
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Code returns the first six hexadecimal digits, which users compare.
func (h Hash) Code() string { return hex.EncodeToString(h[:3]) }

// MarshalText encodes the hash in hexadecimal.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText decodes the output of [Hash.MarshalText].
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("the hash has %d digits, expected %d", len(text), hex.EncodedLen(len(h)))
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// Compare orders hashes by their bytes.
func (h Hash) Compare(other Hash) int { return bytes.Compare(h[:], other[:]) }
