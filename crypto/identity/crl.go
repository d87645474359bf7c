package identity

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
)

// A crl is a certificate revocation list. It applies regardless of its age,
// since a table cannot fetch a newer one.
//
// It uses deprecated functions because x509.ParseRevocationList rejects
// version 1, which `openssl ca -gencrl` writes unless told to number its lists.
type crl struct {
	list    *pkix.CertificateList
	issuer  string
	serials map[string]bool
}

func parseCRL(der []byte) (*crl, error) {
	list, err := x509.ParseDERCRL(bytes.Clone(der)) //nolint:staticcheck // reads version 1
	if err != nil {
		return nil, fmt.Errorf("not a valid revocation list (%s)", Printable(err.Error()))
	}
	c := &crl{list: list, issuer: list.TBSCertList.Issuer.String(), serials: map[string]bool{}}
	for _, entry := range list.TBSCertList.RevokedCertificates {
		c.serials[entry.SerialNumber.Text(16)] = true
	}
	return c, nil
}

// isRevoked reports whether c has an entry with cert's issuer name and serial number.
func (c *crl) isRevoked(cert *x509.Certificate) bool {
	return c.serials[cert.SerialNumber.Text(16)] && c.issuer == formatDistinguishedName(cert.RawIssuer)
}

func (c *crl) isSignedBy(ca *x509.Certificate) bool {
	return ca.CheckCRLSignature(c.list) == nil //nolint:staticcheck // reads version 1
}
