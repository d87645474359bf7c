package identity

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Trust is the authorities whose cards a table admits, and their revocation
// lists, all in DER. [Trust.Compile] checks it and makes it usable.
type Trust struct {
	Certs [][]byte
	CRLs  [][]byte
}

// malformedPEMPattern matches a malformed PEM boundary line, unless it was commented out.
var malformedPEMPattern = regexp.MustCompile(`^[^#]*(BEGIN|END) (CERTIFICATE|X509 CRL)`)

// ParseTrust reads CA certificates and revocation lists, in PEM or DER. It
// drops duplicates, and returns only a Trust that compiles.
func ParseTrust(data []byte) (Trust, error) {
	items, err := splitFile(data)
	if err != nil {
		return Trust{}, err
	}
	var t Trust
	seen := map[string]bool{}
	for _, it := range items {
		if it.kind != "" && seen[string(it.der)] {
			continue
		}
		seen[string(it.der)] = true
		switch it.kind {
		case "": // Bundles describe their certificates in free text.
			if malformedPEMPattern.MatchString(it.text) {
				err = errors.New("the PEM boundary line is malformed: expected five dashes at its start")
			}
		case pemCertificate:
			_, err = parseAuthority(it.der)
			t.Certs = append(t.Certs, it.der)
		case pemCRL:
			_, err = parseCRL(it.der)
			t.CRLs = append(t.CRLs, it.der)
		default:
			return Trust{}, it.newTypeError()
		}
		if err != nil {
			return Trust{}, it.wrapError(err)
		}
	}
	if _, err := t.Compile(); err != nil {
		return Trust{}, err
	}
	return t, nil
}

// Compile checks t, which may come from a peer, with a bounded amount of work.
//
// A certificate that another in t issued is an intermediate, and is trusted
// only through its issuer. Every other one is a root.
func (t Trust) Compile() (*Roots, error) {
	if err := t.checkSize(); err != nil {
		return nil, err
	}
	cas := make([]*x509.Certificate, len(t.Certs))
	for i, der := range t.Certs {
		ca, err := parseAuthority(der)
		if err != nil {
			return nil, fmt.Errorf("authority %d: %w", i+1, err)
		}
		cas[i] = ca
	}
	r := &Roots{anchors: x509.NewCertPool(), intermediates: x509.NewCertPool()}
	for i, der := range t.CRLs {
		list, err := parseCRL(der)
		if err != nil {
			return nil, fmt.Errorf("revocation list %d: %w", i+1, err)
		}
		r.crls = append(r.crls, list)
	}
	if err := r.classifyAuthorities(cas); err != nil {
		return nil, err
	}
	return r, nil
}

// classifyAuthorities checks r's revocation lists against cas, and sorts cas into anchors and intermediates.
func (r *Roots) classifyAuthorities(cas []*x509.Certificate) error {
	// Count the candidate issuers, to bound the cost before verifying any signature.
	casBySubject := map[string][]*x509.Certificate{}
	for _, ca := range cas {
		name := formatDistinguishedName(ca.RawSubject)
		casBySubject[name] = append(casBySubject[name], ca)
	}
	checkCount := 0
	for _, ca := range cas {
		checkCount += len(casBySubject[formatDistinguishedName(ca.RawIssuer)])
	}
	for _, list := range r.crls {
		checkCount += len(casBySubject[list.issuer])
	}
	if checkCount > maxTrustChecks {
		return fmt.Errorf("too many authorities share one name (%d signatures to check, limit is %d): keep only those that issued the players' cards", checkCount, maxTrustChecks)
	}

	for _, list := range r.crls {
		// A list whose issuer is absent is accepted unverified: it is as trusted as
		// the roots in the same file, and can only reject certificates.
		if issuers := casBySubject[list.issuer]; len(issuers) > 0 && !slices.ContainsFunc(issuers, list.isSignedBy) {
			return fmt.Errorf("the revocation list of %s does not have that authority's signature: download it again", formatSubject(issuers[0]))
		}
	}
	for _, ca := range cas {
		issued := func(parent *x509.Certificate) bool {
			return !bytes.Equal(parent.RawSubjectPublicKeyInfo, ca.RawSubjectPublicKeyInfo) && ca.CheckSignatureFrom(parent) == nil
		}
		if slices.ContainsFunc(casBySubject[formatDistinguishedName(ca.RawIssuer)], issued) {
			r.intermediates.AddCert(ca)
		} else {
			r.anchors.AddCert(ca)
		}
	}
	if r.anchors.Equal(x509.NewCertPool()) {
		return errors.New("the authorities only certify one another: add a root certificate")
	}
	return nil
}

func (t Trust) checkSize() error {
	switch {
	case len(t.Certs) == 0:
		return errors.New("there is no CA certificate, expected at least one, in PEM or DER")
	case len(t.Certs) > maxAuthorities:
		return fmt.Errorf("there are %d CA certificates, limit is %d: keep only those that issued the players' cards", len(t.Certs), maxAuthorities)
	case len(t.CRLs) > maxCRLs:
		return fmt.Errorf("there are %d revocation lists, limit is %d: keep only each authority's newest", len(t.CRLs), maxCRLs)
	}
	size := 0
	for _, der := range slices.Concat(t.Certs, t.CRLs) {
		size += len(der)
	}
	if size > maxTrustSize {
		return fmt.Errorf("%w: size is %d KiB, limit is %d KiB", ErrTrustTooLarge, (size+1023)>>10, maxTrustSize>>10)
	}
	return nil
}

// parseAuthority reads a CA certificate whose key is neither weak nor slow to check.
func parseAuthority(der []byte) (*x509.Certificate, error) {
	ca, err := parseX509(der)
	if err != nil {
		return nil, err
	}
	// Version 1 has no way to say that it is a CA.
	if oldRoot := ca.Version == 1 && isSelfIssued(ca); !ca.IsCA && !oldRoot {
		return nil, fmt.Errorf("the certificate of %s is %w", formatSubject(ca), ErrNotAuthority)
	}
	if key, ok := ca.PublicKey.(*rsa.PublicKey); ok {
		if err := checkRSASize(key); err != nil {
			return nil, fmt.Errorf("%s cannot be an authority: %w", formatSubject(ca), err)
		}
	}
	return ca, nil
}

func isSelfIssued(cert *x509.Certificate) bool { return bytes.Equal(cert.RawSubject, cert.RawIssuer) }
