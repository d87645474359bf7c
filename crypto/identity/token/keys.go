package token

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// Some keys' certificates, a YubiKey's above all, do not say what the key is
// for. Their labels do, in each card's own software and in OpenSC.
var (
	signatureLabelPattern      = regexp.MustCompile(`(?i)^(citizen signature (key|certificate)|signature|allkirjastamine|sign (key|pubkey)|.* for digital signature)$`)
	authenticationLabelPattern = regexp.MustCompile(`(?i)^(citizen authentication (key|certificate)|auth|authentication( key)?|isikutuvastus|piv auth (key|pubkey)|.* for piv authentication)$`)
	attestationLabelPattern    = regexp.MustCompile(`(?i) for piv attestation\b`)

	errSignatureKey = errors.New("the key is the card's signature key, which Tombola never uses: choose the authentication key")
)

// An object is a certificate or a key, as a token shows it.
type object struct {
	id, label string
	der       []byte // of a certificate
}

// tokenContents is the objects of one token that are visible without a login.
// Private keys may be hidden, so each key is identified by its certificate.
type tokenContents struct {
	module, label, serial string
	certs, keys           []object
}

// A key is a certificate on a token, with the attributes that locate its private object.
type key struct {
	Entry
	module, serial, id string
	labels             []string // of the keys with this id, then of the certificate
	cert               *identity.Certificate
	intermediates      [][]byte
	expires            time.Time
}

// listKeys returns the keys on the token that s selects.
func (c tokenContents) listKeys(s selector) []key {
	var parsed []*x509.Certificate
	for _, o := range c.certs {
		if cert, err := x509.ParseCertificate(o.der); err == nil {
			parsed = append(parsed, cert)
		}
	}
	var keys []key
	for _, o := range c.certs {
		if k := c.describeKey(o, parsed); !errors.Is(k.UnusableErr, identity.ErrAuthority) {
			keys = append(keys, k)
		}
	}
	if len(keys) == 0 {
		label := identity.Printable(c.label)
		return []key{{Token: label, URI: c.buildSelector().String(),
			UnusableErr: errors.New("the token has no certificate for a key: store one with the same id as the key")}}
	}
	// Tokens list their objects in any order.
	slices.SortStableFunc(keys, func(a, b key) int { return strings.Compare(a.URI, b.URI) })
	return slices.DeleteFunc(keys, func(k key) bool {
		label, named := s[attrObject]
		return !s.matches(selector{attrID: k.id}) || named && !slices.Contains(k.labels, label)
	})
}

func (c tokenContents) buildSelector() selector {
	return selector{attrToken: c.label, attrSerial: c.serial, attrModulePath: c.module}
}

func (c tokenContents) describeKey(o object, parsed []*x509.Certificate) key {
	k := key{module: c.module, serial: c.serial, id: o.id}
	uri := c.buildSelector()
	uri[attrID] = o.id
	if shared := slices.ContainsFunc(c.certs, func(p object) bool { return p.id == o.id && p.label != o.label }); shared {
		uri[attrObject] = o.label
	} else {
		for _, other := range c.keys {
			if other.id == o.id {
				k.labels = append(k.labels, other.label)
			}
		}
	}
	k.labels = append(k.labels, o.label)
	k.Entry = Entry{Token: identity.Printable(c.label), Key: identity.Printable(k.labels[0]), Fingerprint: identity.FingerprintOf(o.der), URI: uri.String()}

	k.cert, k.UnusableErr = identity.ParseCertificate(o.der)
	if i := slices.IndexFunc(parsed, func(p *x509.Certificate) bool { return bytes.Equal(p.Raw, o.der) }); i >= 0 {
		cert := parsed[i]
		k.Holder = identity.Printable(cert.Subject.CommonName)
		k.expires = cert.NotAfter
		k.intermediates = buildChain(cert, parsed)
		for _, other := range parsed {
			switch {
			case cert.IsCA && isIssuer(cert, other):
				k.UnusableErr = identity.ErrAuthority
			case k.UnusableErr == nil && other.KeyUsage&x509.KeyUsageContentCommitment != 0 &&
				bytes.Equal(other.RawSubjectPublicKeyInfo, cert.RawSubjectPublicKeyInfo):
				k.UnusableErr = identity.ErrQualified
			}
		}
	}
	switch {
	case k.UnusableErr != nil:
	case k.hasLabel(signatureLabelPattern):
		k.UnusableErr = errSignatureKey
	case k.hasLabel(attestationLabelPattern):
		k.UnusableErr = errors.New("the key only attests the token's other keys")
	default:
		k.Holder = k.cert.Holder()
	}
	return k
}

func (k key) hasLabel(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(k.labels, pattern.MatchString)
}

// isIssuer reports whether parent is child's issuer, by names and key IDs alone.
// Signatures are verified when the chain is used.
func isIssuer(parent, child *x509.Certificate) bool {
	return bytes.Equal(parent.RawSubject, child.RawIssuer) && !bytes.Equal(child.RawSubject, child.RawIssuer) &&
		(len(child.AuthorityKeyId) == 0 || len(parent.SubjectKeyId) == 0 || bytes.Equal(child.AuthorityKeyId, parent.SubjectKeyId))
}

// buildChain returns the chain of cert within all, without the root.
func buildChain(cert *x509.Certificate, all []*x509.Certificate) [][]byte {
	var chain [][]byte
	for len(chain) < identity.MaxIntermediates {
		i := slices.IndexFunc(all, func(p *x509.Certificate) bool { return isIssuer(p, cert) })
		if i < 0 || bytes.Equal(all[i].RawSubject, all[i].RawIssuer) || len(all[i].Raw) > identity.MaxCertificateSize {
			break
		}
		cert = all[i]
		chain = append(chain, cert.Raw)
	}
	return chain
}

// selectKey selects the signing key from keys, which must not be empty. It ranks
// the keys of one token, but never those of different tokens, which may belong
// to different people.
func selectKey(keys []key) (key, error) {
	var usable []key
	for _, k := range keys {
		if k.UnusableErr == nil && !slices.ContainsFunc(keys, k.isSupersededBy) {
			usable = append(usable, k)
		}
	}
	switch len(usable) {
	case 0:
		var reasons []error
		for _, k := range keys {
			reasons = append(reasons, fmt.Errorf("%s: %w", k.formatName(), k.UnusableErr))
		}
		return key{}, joinErrorsInline(reasons)
	case 1:
		return usable[0], nil
	}
	var names []string
	for _, k := range usable {
		names = append(names, k.formatName())
	}
	return key{}, fmt.Errorf("%w (%s)", ErrAmbiguous, strings.Join(names, "; "))
}

// isSupersededBy reports whether other is on k's token and is the better choice: the
// authentication key, or a renewed certificate for the same key.
func (k key) isSupersededBy(other key) bool {
	if other.UnusableErr != nil || other.module != k.module || other.serial != k.serial || other.Token != k.Token {
		return false
	}
	if other.cert.KeyID() == k.cert.KeyID() && other.id == k.id {
		return other.expires.After(k.expires)
	}
	return other.hasLabel(authenticationLabelPattern) && !k.hasLabel(authenticationLabelPattern) && other.cert.KeyID() != k.cert.KeyID()
}

func (k key) formatName() string {
	if k.Key == "" {
		return fmt.Sprintf("token %q", k.Token)
	}
	return fmt.Sprintf("key %q on token %q", k.Key, k.Token)
}

// joinErrorsInline is errors.Join for a message of one line. errs is not empty.
func joinErrorsInline(errs []error) error {
	err := errs[0]
	for _, next := range errs[1:] {
		err = fmt.Errorf("%w; %w", err, next)
	}
	return err
}
