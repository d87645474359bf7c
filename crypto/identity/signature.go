package identity

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	_ "crypto/sha512" // registers crypto.SHA384
	"errors"
)

// signaturePrefix starts everything that a card signs, since a citizen card's
// key also logs its holder in to banks. It cannot begin DER (X.509, CMS), a TLS
// transcript, TLS 1.3's padding, an SSH string or a JWS, and it runs past the 64
// free bytes that start a TLS 1.2 key exchange.
const signaturePrefix = "Tombola card statement, version 1. It seats a player at a game and means nothing else.\x00"

// ErrSignature reports a signature that is not the card's, or not for that statement.
var ErrSignature = errors.New("the signature was not made by this card for this statement")

// computeDigest hashes the prefix, the fingerprint and the statement. The fingerprint
// stops anyone from moving a signature to another certificate for the same key.
func (c *Certificate) computeDigest(statement []byte) (crypto.Hash, []byte) {
	hash := crypto.SHA256
	if key, ok := c.x509.PublicKey.(*ecdsa.PublicKey); ok && key.Curve == elliptic.P384() {
		hash = crypto.SHA384
	}
	h := hash.New()
	h.Write([]byte(signaturePrefix))
	h.Write(c.fingerprint[:])
	h.Write(statement)
	return hash, h.Sum(nil)
}

// Verify checks that sig is this card's signature of statement: PKCS #1 v1.5
// for RSA, DER for ECDSA. Anyone can turn a valid ECDSA signature into a second
// one, so derive no identifier from sig.
func (c *Certificate) Verify(statement, sig []byte) error {
	hash, digest := c.computeDigest(statement)
	var valid bool
	switch key := c.x509.PublicKey.(type) {
	case *rsa.PublicKey:
		valid = rsa.VerifyPKCS1v15(key, hash, digest, sig) == nil
	case *ecdsa.PublicKey:
		valid = ecdsa.VerifyASN1(key, digest, sig)
	}
	if !valid {
		return ErrSignature
	}
	return nil
}

// PublicKey returns an *rsa.PublicKey or an *ecdsa.PublicKey.
func (c *Certificate) PublicKey() crypto.PublicKey { return c.x509.PublicKey }

// SignWith is how a [Signer] implements Sign: key signs statement once, and the
// signature is checked against c before it is returned.
func (c *Certificate) SignWith(key crypto.Signer, statement []byte) ([]byte, error) {
	hash, digest := c.computeDigest(statement)
	sig, err := key.Sign(rand.Reader, digest, hash)
	if err != nil {
		return nil, err
	}
	if c.Verify(statement, sig) != nil {
		return nil, errors.New("the card's signature does not match its certificate: the key is another certificate's, or the card is faulty")
	}
	return sig, nil
}
