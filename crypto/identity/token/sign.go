//go:build cgo

package token

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"encoding/asn1"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"

	"github.com/miekg/pkcs11"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// signStatement finds k's token again, in whichever reader it now is, and signs with it.
func signStatement(k key, prompt Prompter, statement []byte) (sig []byte, err error) {
	err = withSlots(k.module, func(slots []slot) error {
		for _, reader := range slots {
			if reader.attributes[attrSerial] != k.serial || identity.Printable(reader.attributes[attrToken]) != k.Token {
				continue
			}
			sig, err = signInSlot(reader, k, prompt, statement)
			if !errors.Is(err, errCertificateNotOnToken) {
				return reader.translateError(err)
			}
		}
		return ErrRemoved
	})
	if err != nil {
		return nil, fmt.Errorf("token %q: %w", k.Token, err)
	}
	return sig, nil
}

var errCertificateNotOnToken = errors.New("the certificate is not on this token")

func signInSlot(reader slot, k key, prompt Prompter, statement []byte) ([]byte, error) {
	s, err := reader.openSession()
	if err != nil {
		return nil, err
	}
	defer s.close()
	certs, _, err := s.readObjects(pkcs11.CKO_CERTIFICATE)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(certs, func(o object) bool { return identity.FingerprintOf(o.der) == k.Fingerprint }) {
		return nil, errCertificateNotOnToken
	}

	l := &login{session: s, prompt: prompt}
	if err := l.start(); err != nil {
		return nil, err
	}
	defer l.logout()
	handle, err := s.findPrivateKey(k)
	if err != nil {
		return nil, err
	}
	return k.cert.SignWith(privateKey{l, handle, k.cert.PublicKey()}, statement)
}

// findPrivateKey finds the key that has k's id. It never guesses between several,
// since the wrong one could be a signature key.
func (s session) findPrivateKey(k key) (pkcs11.ObjectHandle, error) {
	keys, handles, err := s.readObjects(pkcs11.CKO_PRIVATE_KEY)
	if err != nil {
		return 0, err
	}
	var matches []int
	for i, o := range keys {
		if o.id == k.id {
			matches = append(matches, i)
		}
	}
	if len(matches) > 1 {
		certLabel := k.labels[len(k.labels)-1]
		matches = slices.DeleteFunc(matches, func(i int) bool { return keys[i].label != certLabel })
	}
	switch {
	case len(matches) != 1:
		return 0, fmt.Errorf("%d private keys have the certificate's id, expected 1: store the two with the same id, and no other key with it", len(matches))
	case signatureLabelPattern.MatchString(keys[matches[0]].label):
		return 0, fmt.Errorf("the key is not usable: %w", errSignatureKey)
	}
	return handles[matches[0]], nil
}

// A privateKey is a private key on a token that is logged in.
type privateKey struct {
	*login
	key    pkcs11.ObjectHandle
	public crypto.PublicKey
}

func (s privateKey) Public() crypto.PublicKey { return s.public }

// sha256Info starts the DigestInfo of a SHA-256 hash (RFC 8017, section 9.2).
const sha256Info = "\x30\x31\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x01\x05\x00\x04\x20"

// Sign uses the mechanisms that take a finished hash, which all cards have.
func (s privateKey) Sign(_ io.Reader, digest []byte, _ crypto.SignerOpts) ([]byte, error) {
	if _, ok := s.public.(*rsa.PublicKey); ok {
		return s.signWithMechanism(pkcs11.CKM_RSA_PKCS, append([]byte(sha256Info), digest...))
	}
	raw, err := s.signWithMechanism(pkcs11.CKM_ECDSA, digest)
	if err != nil {
		return nil, err
	}
	half := len(raw) / 2
	return asn1.Marshal([]*big.Int{new(big.Int).SetBytes(raw[:half]), new(big.Int).SetBytes(raw[half:])})
}

func (s privateKey) signWithMechanism(mechanism uint, input []byte) ([]byte, error) {
	// Modules that predate this attribute fail in various ways, and have no such keys.
	always, _ := s.readAttribute(s.key, pkcs11.CKA_ALWAYS_AUTHENTICATE)
	if err := s.ctx.SignInit(s.handle, []*pkcs11.Mechanism{pkcs11.NewMechanism(mechanism, nil)}, s.key); err != nil {
		return nil, err
	}
	// This is no retry: the card has just accepted the same PIN.
	if s.isRequired() && bytes.Equal(always, []byte{1}) {
		if err := s.authenticateAs(pkcs11.CKU_CONTEXT_SPECIFIC); err != nil {
			return nil, err
		}
	}
	return s.ctx.Sign(s.handle, input)
}
