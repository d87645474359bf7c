//go:build cgo

package token

import (
	"encoding/asn1"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miekg/pkcs11"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// findKeys returns the keys that uri selects: at least one, or an error.
func findKeys(uri string) ([]key, error) {
	s, err := parseURI(uri)
	if err != nil {
		return nil, err
	}
	modules, err := s.resolveModules()
	if err != nil {
		return nil, err
	}
	found := keySearch{selector: s}
	for _, module := range modules {
		err := withSlots(module, func(slots []slot) error {
			found.startedModules = append(found.startedModules, filepath.Base(module))
			for _, slot := range slots {
				found.searchSlot(module, slot)
			}
			return nil
		})
		if err != nil {
			found.errs = append(found.errs, err)
		}
	}
	if len(found.keys) == 0 {
		return nil, found.buildError()
	}
	return found.keys, nil
}

// A keySearch accumulates matching keys, and the diagnostics to report if there are none.
type keySearch struct {
	selector
	keys            []key
	startedModules  []string // the modules that started
	unmatchedTokens []string // the tokens where nothing matched
	errs            []error
}

// searchSlot adds the matching keys of the token in a slot to s.
func (s *keySearch) searchSlot(module string, reader slot) {
	label := identity.Printable(reader.attributes[attrToken])
	if s.matches(reader.attributes) {
		c, err := readContents(module, reader)
		if err != nil {
			s.errs = append(s.errs, fmt.Errorf("cannot read the token %q (%w): reinsert the card", label, err))
			return
		}
		for _, k := range c.listKeys(s.selector) {
			// Two modules can show one card.
			if k.cert == nil && k.Key == "" || !slices.ContainsFunc(s.keys, func(old key) bool { return old.Fingerprint == k.Fingerprint }) {
				s.keys = append(s.keys, k)
			}
		}
	}
	s.unmatchedTokens = append(s.unmatchedTokens, fmt.Sprintf("%q", label))
}

func (s *keySearch) buildError() error {
	var reasons []error
	switch {
	case len(s.unmatchedTokens) > 0:
		reasons = append(reasons, fmt.Errorf("%w, only %s", ErrNoMatch, strings.Join(s.unmatchedTokens, ", ")))
	case len(s.startedModules) > 0:
		reasons = append(reasons, fmt.Errorf("%w by %s: connect the reader and insert the card", ErrNoCard, strings.Join(s.startedModules, ", ")))
	}
	return joinErrorsInline(append(reasons, s.errs...))
}

// readContents returns the objects of a slot's token that are visible without its PIN.
func readContents(module string, reader slot) (tokenContents, error) {
	c := tokenContents{module: module, label: reader.attributes[attrToken], serial: reader.attributes[attrSerial]}
	s, err := reader.openSession()
	if err != nil {
		return c, err
	}
	defer s.close()
	for _, class := range []uint{pkcs11.CKO_PRIVATE_KEY, pkcs11.CKO_PUBLIC_KEY} {
		keys, _, err := s.readObjects(class)
		if err != nil && !hasErrorCode(err, pkcs11.CKR_USER_NOT_LOGGED_IN) {
			return c, err
		}
		c.keys = append(c.keys, keys...)
	}
	c.certs, _, err = s.readObjects(pkcs11.CKO_CERTIFICATE)
	return c, err
}

// unpadDER drops what follows a certificate in the fixed-size file of a card.
func unpadDER(value []byte) []byte {
	var first asn1.RawValue
	if _, err := asn1.Unmarshal(value, &first); err != nil {
		return value
	}
	return first.FullBytes
}
