package identity

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Software is a [Signer] whose key is in memory.
type Software struct {
	key           crypto.Signer
	cert          *Certificate
	intermediates [][]byte
}

var _ Signer = (*Software)(nil)

// NewSoftware generates an identity in memory: a P-256 key, and a
// self-signed certificate that names holder and never expires.
func NewSoftware(holder string) (*Software, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generating the card's key: %w", err)
	}
	holder = strings.TrimSpace(holder)
	if holder == "" {
		holder = "Tombola player"
	}
	const oneDay = 24 * time.Hour
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: truncate(Printable(holder), maxHolderLength)},
		NotBefore:             time.Now().Add(-oneDay).Truncate(oneDay),
		NotAfter:              time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), // "never" in RFC 5280
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("generating the card's certificate: %w", err)
	}
	cert, err := ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return &Software{key: key, cert: cert}, nil
}

// Certificate implements [Signer].
func (s *Software) Certificate() *Certificate { return s.cert }

// Intermediates implements [Signer].
func (s *Software) Intermediates() [][]byte { return slices.Clone(s.intermediates) }

// Sign implements [Signer].
func (s *Software) Sign(statement []byte) ([]byte, error) { return s.cert.SignWith(s.key, statement) }
