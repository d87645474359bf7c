package identity

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
)

var (
	// ErrQualified is the error for a qualified signature key, whose signature
	// is as legally binding as a handwritten one.
	ErrQualified = errors.New("the key is a qualified signature key (key usage nonRepudiation), which Tombola never uses: choose the authentication key")
	// ErrAuthority is the error for a certificate that only issues others.
	ErrAuthority = errors.New("the certificate belongs to a certificate authority, not to a card")
)

// A Certificate is an X.509 certificate whose key type and key usage are
// supported. It may be untrusted or expired: [Roots.Admit] checks both.
type Certificate struct {
	x509        *x509.Certificate
	fingerprint Fingerprint
	keyID       [32]byte
	holder      string
}

// ParseCertificate parses a DER certificate. The key must be RSA (2048 to 8192
// bits), P-256 or P-384, and its key usage must allow authentication.
func ParseCertificate(der []byte) (*Certificate, error) {
	cert, err := parseX509(der)
	if err != nil {
		return nil, err
	}
	if err := checkKeySupported(cert); err != nil {
		return nil, fmt.Errorf("the certificate of %s is not usable: %w", formatSubject(cert), err)
	}
	// Re-encode the key, so that two encodings of one key have the same ID.
	key, err := x509.MarshalPKIXPublicKey(cert.PublicKey)
	if err != nil {
		return nil, fmt.Errorf("the certificate's key is invalid: %w", err)
	}
	return &Certificate{x509: cert, fingerprint: FingerprintOf(der), keyID: sha256.Sum256(key), holder: formatSubject(cert)}, nil
}

func parseX509(der []byte) (*x509.Certificate, error) {
	if len(der) > MaxCertificateSize {
		return nil, fmt.Errorf("the certificate has %d bytes, limit is %d", len(der), MaxCertificateSize)
	}
	cert, err := x509.ParseCertificate(bytes.Clone(der))
	if err != nil {
		return nil, fmt.Errorf("not a valid X.509 certificate (%s)", Printable(err.Error()))
	}
	// GODEBUG can make the parser accept these, and all nodes must agree.
	if cert.SerialNumber.Sign() < 0 {
		return nil, fmt.Errorf("not a valid X.509 certificate (negative serial number %.40s)", cert.SerialNumber.String())
	}
	return cert, nil
}

func checkKeySupported(cert *x509.Certificate) error {
	canSign := cert.KeyUsage == 0 || cert.KeyUsage&x509.KeyUsageDigitalSignature != 0
	switch {
	case cert.IsCA && !canSign:
		return ErrAuthority
	case cert.KeyUsage&x509.KeyUsageContentCommitment != 0:
		return ErrQualified
	case !canSign:
		return errors.New("the key may not sign (no key usage digitalSignature): choose the authentication key")
	}
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		return checkRSASize(key)
	case *ecdsa.PublicKey:
		if key.Curve == elliptic.P256() || key.Curve == elliptic.P384() {
			return nil
		}
	}
	return fmt.Errorf("the key is %s, expected RSA, P-256 or P-384", describeKeyType(cert))
}

func checkRSASize(key *rsa.PublicKey) error {
	if bits := key.N.BitLen(); bits < minRSABits || bits > maxRSABits {
		return fmt.Errorf("the RSA key has %d bits, expected %d to %d", bits, minRSABits, maxRSABits)
	}
	return nil
}

func describeKeyType(cert *x509.Certificate) string {
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		return fmt.Sprintf("RSA-%d", key.N.BitLen())
	case *ecdsa.PublicKey:
		return key.Params().Name
	case nil:
		return "of an unknown type"
	}
	return cert.PublicKeyAlgorithm.String()
}

// DER returns the certificate as it was read.
func (c *Certificate) DER() []byte { return bytes.Clone(c.x509.Raw) }

// PEM returns the certificate as one PEM block.
func (c *Certificate) PEM() []byte { return encodeCertificatePEM(c.x509.Raw) }

func encodeCertificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: pemCertificate, Bytes: der})
}

// Fingerprint returns the SHA-256 of the certificate.
func (c *Certificate) Fingerprint() Fingerprint { return c.fingerprint }

// KeyID returns a hash of the public key, which every certificate for that key shares.
func (c *Certificate) KeyID() [32]byte { return c.keyID }

// KeyType returns "P-256", "P-384", or "RSA-" and the number of bits.
func (c *Certificate) KeyType() string { return describeKeyType(c.x509) }

// Holder returns the name in the certificate, safe to print. Unless
// [Roots.Admit] accepted the certificate, that is only its holder's claim.
func (c *Certificate) Holder() string { return c.holder }
