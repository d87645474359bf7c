package identity

import (
	"crypto/x509"
	"time"
)

// MaxTrustSize is maxTrustSize, for the external tests.
const MaxTrustSize = maxTrustSize

// VerifyChain is Admit for a certificate that need not be a card's.
func (r *Roots) VerifyChain(cert *x509.Certificate, intermediates [][]byte, at time.Time) error {
	return r.verifyChain(cert, intermediates, at)
}
