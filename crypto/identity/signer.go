// Package identity identifies a player by an X.509 certificate and its key.
//
// A [Signer] signs, and anyone who has its [Certificate] verifies. [Software]
// keeps its key in a file; package token implements one with a smart card.
// Users know either as a "card". An allowlist of fingerprints ([ParseList]) or
// a set of certificate authorities ([Roots]) decides which are admitted.
package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A Signer signs statements with the private key of a certificate.
type Signer interface {
	// Certificate returns the certificate of the signing key.
	Certificate() *Certificate
	// Intermediates returns the DER certificates, if any, that chain
	// Certificate() to a root.
	Intermediates() [][]byte
	// Sign returns a signature that Certificate().Verify accepts for
	// statement, and that is valid in no protocol but Tombola.
	Sign(statement []byte) ([]byte, error)
}

// A Fingerprint is the SHA-256 of a certificate's DER. One key can have many
// certificates, so compare identities by [Certificate.KeyID].
type Fingerprint [sha256.Size]byte

// FingerprintOf returns the fingerprint of a DER certificate.
func FingerprintOf(der []byte) Fingerprint { return sha256.Sum256(der) }

// String returns f in lower-case hex.
func (f Fingerprint) String() string { return hex.EncodeToString(f[:]) }

// MarshalText returns f in lower-case hex.
func (f Fingerprint) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (f *Fingerprint) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != len(f) {
		return fmt.Errorf("invalid fingerprint %.80q: expected 64 hex digits", text)
	}
	*f = Fingerprint(raw)
	return nil
}
