// Package cardtest creates identities for tests: a certificate authority, software
// card files, SoftHSM tokens, and a module that behaves like real readers.
// Each function fails its test on any error.
package cardtest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// A KeyType is an algorithm and a size.
type KeyType int

// The key types that are supported.
const (
	P256 KeyType = iota
	P384
	RSA2048
)

func (k KeyType) String() string { return [...]string{"P-256", "P-384", "RSA-2048"}[k] }

func (k KeyType) generateKey() (crypto.Signer, error) {
	switch k {
	case P384:
		return ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	case RSA2048:
		return rsa.GenerateKey(rand.Reader, 2048)
	}
	return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
}

// A Holder describes a certificate to issue. Only Name is required: by default
// the key is a new P-256 authentication key, valid from yesterday for a year.
type Holder struct {
	Name      string
	Serial    string // the subject serial number: a civil number
	Key       KeyType
	Reuse     crypto.Signer           // a key to certify instead of a new one
	Qualified bool                    // a qualified signature key
	Edit      func(*x509.Certificate) // changes the template last
}

// An Identity is a key with its certificate.
type Identity struct {
	Key           crypto.Signer
	Cert          *x509.Certificate
	Intermediates [][]byte // in DER, from the issuer up, without the root

	t testing.TB
}

// A CA is a root or an intermediate authority.
type CA struct {
	*Identity
	parent  *CA
	revoked []x509.RevocationListEntry
}

// NewCA makes a root. The edits change its certificate's template.
func NewCA(t testing.TB, name string, edits ...func(*x509.Certificate)) *CA {
	t.Helper()
	return &CA{Identity: issue(t, nil, newAuthorityHolder(name, edits))}
}

// Intermediate makes an authority below ca.
func (ca *CA) Intermediate(name string, edits ...func(*x509.Certificate)) *CA {
	ca.t.Helper()
	return &CA{Identity: ca.Issue(newAuthorityHolder(name, edits)), parent: ca}
}

func newAuthorityHolder(name string, edits []func(*x509.Certificate)) Holder {
	return Holder{Name: name, Edit: func(c *x509.Certificate) {
		c.IsCA, c.KeyUsage, c.ExtKeyUsage = true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign, nil
		c.NotBefore, c.NotAfter = c.NotBefore.AddDate(-10, 0, 0), c.NotAfter.AddDate(10, 0, 0)
		for _, edit := range edits {
			edit(c)
		}
	}}
}

// Issue certifies h.
func (ca *CA) Issue(h Holder) *Identity {
	ca.t.Helper()
	return issue(ca.t, ca, h)
}

// SelfSigned makes an identity with a self-signed certificate.
func SelfSigned(t testing.TB, h Holder) *Identity {
	t.Helper()
	return issue(t, nil, h)
}

func issue(t testing.TB, ca *CA, h Holder) *Identity {
	t.Helper()
	id := &Identity{Key: h.Reuse, t: t}
	var err error
	if id.Key == nil {
		id.Key, err = h.Key.generateKey()
		requireNoError(t, err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: h.Name, SerialNumber: h.Serial},
		NotBefore:             time.Now().AddDate(0, 0, -1),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	if h.Qualified {
		template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageContentCommitment, nil
	}
	if h.Edit != nil {
		h.Edit(template)
	}
	parent, parentKey := template, id.Key
	if ca != nil {
		parent, parentKey = ca.Cert, ca.Key
		if ca.parent != nil {
			id.Intermediates = append([][]byte{ca.Cert.Raw}, ca.Intermediates...)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, id.Key.Public(), parentKey)
	requireNoError(t, err)
	id.Cert, err = x509.ParseCertificate(der)
	requireNoError(t, err)
	return id
}

// Revoke puts a certificate that ca issued on its later revocation lists.
func (ca *CA) Revoke(cert *x509.Certificate) {
	ca.revoked = append(ca.revoked, x509.RevocationListEntry{SerialNumber: cert.SerialNumber, RevocationTime: time.Now()})
}

// CRL returns ca's revocation list, in PEM.
func (ca *CA) CRL() []byte {
	ca.t.Helper()
	der, err := x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number:                    big.NewInt(int64(len(ca.revoked)) + 1),
		ThisUpdate:                time.Now(),
		NextUpdate:                time.Now().AddDate(0, 0, 7),
		RevokedCertificateEntries: ca.revoked,
	}, ca.Cert, ca.Key)
	requireNoError(ca.t, err)
	return encodePEM("X509 CRL", der)
}

// Bundle returns a roots file: the certificates and revocation lists of ca and
// of the authorities above it.
func (ca *CA) Bundle() []byte {
	ca.t.Helper()
	var bundle []byte
	for link := ca; link != nil; link = link.parent {
		bundle = slices.Concat(link.PEM(), link.CRL(), bundle)
	}
	return bundle
}

// PEM returns the certificate alone.
func (id *Identity) PEM() []byte { return encodePEM("CERTIFICATE", id.Cert.Raw) }

// WriteCard stores id, with its intermediates, as a software card file. It creates the directory.
func (id *Identity) WriteCard(path string) {
	id.t.Helper()
	data := slices.Concat([]byte("Tombola card, format 1\n"), id.keyPEM(), id.PEM())
	for _, der := range id.Intermediates {
		data = append(data, encodePEM("CERTIFICATE", der)...)
	}
	requireNoError(id.t, os.MkdirAll(filepath.Dir(path), 0o700))
	requireNoError(id.t, os.WriteFile(path, data, 0o600))
}

func (id *Identity) keyPEM() []byte {
	id.t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(id.Key)
	requireNoError(id.t, err)
	return encodePEM("PRIVATE KEY", der)
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
