package sim

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"math/big"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A fixedCard is a real card that is the same in every run, and signs without
// randomness (RFC 6979). Every later hash depends on the Joins.
type fixedCard struct {
	key  *ecdsa.PrivateKey
	cert *identity.Certificate
}

// NewCard returns the card of the player with a nick. Its key is public knowledge.
func NewCard(nick string) identity.Signer {
	seed := wire.HashWithDomain("sim/card", []byte(nick))
	seed[0] = 0 // below the group's order
	c := &fixedCard{key: must.Get(ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:]))}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: nick},
		NotBefore: epoch, NotAfter: epoch.Add(time.Hour), KeyUsage: x509.KeyUsageDigitalSignature,
	}
	c.cert = must.Get(identity.ParseCertificate(must.Get(x509.CreateCertificate(nil, template, template, c.key.Public(), fixedSigner{c.key}))))
	return c
}

func (c *fixedCard) Certificate() *identity.Certificate { return c.cert }
func (c *fixedCard) Intermediates() [][]byte            { return nil }
func (c *fixedCard) Sign(statement []byte) ([]byte, error) {
	return c.cert.SignWith(fixedSigner{c.key}, statement)
}

type fixedSigner struct{ *ecdsa.PrivateKey }

func (s fixedSigner) Sign(_ io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	return s.PrivateKey.Sign(nil, digest, opts)
}
