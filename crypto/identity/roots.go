package identity

import (
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Roots decides which cards a [Trust] admits. It is safe for concurrent use.
type Roots struct {
	anchors       *x509.CertPool
	intermediates *x509.CertPool
	crls          []*crl
}

// A SubjectID identifies a certificate's holder. It is a hash of the subject
// serial number (a citizen's civil number) or, if there is none, of the key ID.
type SubjectID [32]byte

// Admit returns the holder of c if c chains to a root, and no certificate of
// that chain is revoked, or outside its validity period at time at. The chain
// may use intermediates, which are untrusted input.
//
// The result depends on the arguments alone, never on the clock or on the
// system's roots. It does not show that anyone has the key: see [Certificate.Verify].
func (r *Roots) Admit(c *Certificate, intermediates [][]byte, at time.Time) (SubjectID, error) {
	if err := r.verifyChain(c.x509, intermediates, at); err != nil {
		return SubjectID{}, fmt.Errorf("the card of %s is not admitted: %w", c.Holder(), err)
	}
	if serial := normalizeSerial(c.x509.Subject.SerialNumber); serial != "" {
		return sha256.Sum256([]byte("serial " + serial)), nil
	}
	return sha256.Sum256(append([]byte("key "), c.keyID[:]...)), nil
}

// normalizeSerial trims and upper-cases ASCII only. Unicode case tables change with
// the toolchain, and nodes must agree on whether two cards have one holder.
func normalizeSerial(serial string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, strings.Trim(serial, " \t\n\v\f\r"))
}

func (r *Roots) verifyChain(leaf *x509.Certificate, intermediates [][]byte, at time.Time) error {
	switch {
	case at.IsZero(): // Verify would use the current time
		return errors.New("the verification time is zero, expected the table's creation time")
	case len(intermediates) > MaxIntermediates:
		return fmt.Errorf("the chain has %d intermediate certificates, limit is %d", len(intermediates), MaxIntermediates)
	}
	pool := r.intermediates.Clone()
	for _, der := range intermediates {
		// Skip an invalid intermediate: a chain may exist without it.
		if ca, err := parseAuthority(der); err == nil {
			pool.AddCert(ca)
		}
	}
	chains, err := leaf.Verify(x509.VerifyOptions{
		Roots:         r.anchors,
		Intermediates: pool,
		CurrentTime:   at,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	if err != nil {
		return describeVerifyError(err, leaf, at)
	}
	for _, chain := range chains {
		err = r.checkRevoked(chain)
		if err == nil {
			break
		}
	}
	return err
}

func (r *Roots) checkRevoked(chain []*x509.Certificate) error {
	for _, cert := range chain {
		for _, list := range r.crls {
			if list.isRevoked(cert) {
				return fmt.Errorf("the certificate of %s has been revoked", formatSubject(cert))
			}
		}
	}
	return nil
}

// describeVerifyError converts an error of x509.Certificate.Verify to a message for a player.
func describeVerifyError(err error, leaf *x509.Certificate, at time.Time) error {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	unknown, isUnknown := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case isInvalid && invalid.Reason == x509.Expired:
		return fmt.Errorf("the certificate of %s is valid from %s to %s, not at %s",
			formatSubject(invalid.Cert), formatTimestamp(invalid.Cert.NotBefore), formatTimestamp(invalid.Cert.NotAfter), formatTimestamp(at))
	case !isUnknown:
		return errors.New(Printable(err.Error()))
	case unknown.Cert.SignatureAlgorithm == x509.SHA1WithRSA || unknown.Cert.SignatureAlgorithm == x509.ECDSAWithSHA1:
		return fmt.Errorf("the certificate of %s is signed with SHA-1, which can be forged", formatSubject(unknown.Cert))
	case isSelfIssued(leaf):
		return fmt.Errorf("the certificate of %s is self-signed, expected one issued by one of the table's authorities", formatSubject(leaf))
	}
	return fmt.Errorf("the issuer, %s, does not chain to one of the table's authorities", formatShortName(leaf.Issuer))
}

func formatTimestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
