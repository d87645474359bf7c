package identity

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

// A card file is a line with its format version, then in PEM the key, its
// certificate and any intermediates. A file without that line is read as
// format 1, so that OpenSSL's output can be a card.
const (
	formatLabel   = "Tombola card, format "
	formatVersion = "1"
)

// Encode returns the card file of s, which contains the unencrypted private key.
func (s *Software) Encode() ([]byte, error) {
	key, err := x509.MarshalPKCS8PrivateKey(s.key)
	if err != nil {
		return nil, err
	}
	data := fmt.Appendf(nil, "%s%s\nKeep this file secret. `tombola card export` prints the part to share.\n%s%s",
		formatLabel, formatVersion, pem.EncodeToMemory(&pem.Block{Type: pemKey, Bytes: key}), s.cert.PEM())
	for _, der := range s.intermediates {
		data = append(data, pem.EncodeToMemory(&pem.Block{Type: pemCertificate, Bytes: der})...)
	}
	return data, nil
}

// ParseSoftware parses a card file, and checks that its key matches its certificate.
func ParseSoftware(data []byte) (*Software, error) {
	items, err := splitFile(data)
	if err != nil {
		return nil, err
	}
	s := &Software{}
	for _, it := range items {
		if err := s.addItem(it); err != nil {
			return nil, it.wrapError(err)
		}
	}
	switch {
	case s.key == nil:
		return nil, errors.New("the file contains no private key, expected a PKCS #8 block")
	case s.cert == nil:
		return nil, errors.New("the file contains no certificate, expected a CERTIFICATE block")
	}
	if _, err := s.Sign(nil); err != nil {
		return nil, errors.New("the private key does not match the first certificate")
	}
	// Corruption that left the certificate readable would change the card's fingerprint.
	if c := s.cert.x509; isSelfIssued(c) && c.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) != nil {
		return nil, errors.New("the certificate is corrupt: its self-signature does not verify")
	}
	return s, nil
}

// addItem adds one item of a card file to s.
func (s *Software) addItem(it fileItem) (err error) {
	switch {
	case it.kind == "":
		if version, ok := strings.CutPrefix(it.text, formatLabel); ok && version != formatVersion {
			return fmt.Errorf("format %q needs a newer Tombola", truncate(version, 20))
		}
	case it.kind == pemCertificate && s.cert == nil:
		s.cert, err = ParseCertificate(it.der)
	case it.kind == pemCertificate && len(s.intermediates) == MaxIntermediates:
		return fmt.Errorf("a card has at most %d intermediate certificates", MaxIntermediates)
	case it.kind == pemCertificate:
		s.intermediates = append(s.intermediates, it.der)
		_, err = parseX509(it.der)
	case it.kind == pemKey && s.key == nil:
		key, err := x509.ParsePKCS8PrivateKey(it.der)
		signer, ok := key.(crypto.Signer)
		if err != nil || !ok {
			return errors.New("the private key is corrupt: expected a PKCS #8 signing key")
		}
		s.key = signer
	default:
		return fmt.Errorf("found a %q block, expected one unencrypted PKCS #8 key (as `openssl pkey` writes it) and certificates", truncate(it.kind, 40))
	}
	return err
}
