package token

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// An attribute is the name of one part of an RFC 7512 URI.
type attribute string

const (
	attrToken               attribute = "token"
	attrManufacturer        attribute = "manufacturer"
	attrModel               attribute = "model"
	attrSerial              attribute = "serial"
	attrSlotID              attribute = "slot-id"
	attrSlotName            attribute = "slot-description"
	attrSlotManufacturer    attribute = "slot-manufacturer"
	attrLibraryName         attribute = "library-description"
	attrLibraryManufacturer attribute = "library-manufacturer"
	attrLibraryVersion      attribute = "library-version"
	attrObject              attribute = "object"
	attrID                  attribute = "id"
	attrType                attribute = "type"
	attrModulePath          attribute = "module-path"
	attrModuleName          attribute = "module-name"
)

var (
	pathAttributes = []attribute{
		attrToken, attrManufacturer, attrModel, attrSerial, attrSlotID, attrSlotName, attrSlotManufacturer,
		attrLibraryName, attrLibraryManufacturer, attrLibraryVersion, attrObject, attrID, attrType,
	}
	queryAttributes = []attribute{attrModulePath, attrModuleName}
)

const scheme = "pkcs11:"

// A selector is a parsed URI. An absent attribute matches any value.
type selector map[attribute]string

// parseURI reads an RFC 7512 URI, or Auto. No error repeats a value, which might be a PIN.
func parseURI(uri string) (selector, error) {
	uri = strings.TrimSpace(uri)
	lower := strings.ToLower(uri)
	switch {
	case lower == Auto:
		return selector{}, nil
	case strings.Contains(lower, "pin-value") || strings.Contains(lower, "pin-source"):
		return nil, ErrPINInURI
	case !strings.HasPrefix(lower, scheme):
		return nil, errors.New("invalid card URI: expected auto or a URI such as pkcs11:token=alice?module-path=/usr/lib/softhsm/libsofthsm2.so")
	}
	path, query, _ := strings.Cut(uri[len(scheme):], "?")
	s := selector{}
	pathErr := s.parseAttributes(path, ";", pathAttributes)
	queryErr := s.parseAttributes(query, "&", queryAttributes)
	valueErr := s.normalize()
	if err := cmp.Or(pathErr, queryErr, valueErr); err != nil {
		return nil, fmt.Errorf("invalid card URI: %w", err)
	}
	return s, nil
}

func (s selector) parseAttributes(part, separator string, allowed []attribute) error {
	for pair := range strings.SplitSeq(part, separator) {
		if pair == "" {
			continue
		}
		rawName, rawValue, ok := strings.Cut(pair, "=")
		name := attribute(strings.ToLower(rawName))
		value, err := url.PathUnescape(rawValue)
		_, repeated := s[name]
		switch {
		case !ok:
			return errors.New("each part must have the form name=value")
		case slices.Contains(allowed, name):
		case slices.Contains(queryAttributes, name):
			return fmt.Errorf("%s belongs after the ?", name)
		case slices.Contains(pathAttributes, name):
			return fmt.Errorf("%s belongs before the ?", name)
		default:
			return fmt.Errorf("RFC 7512 has no attribute %q", rawName)
		}
		switch {
		case repeated:
			return fmt.Errorf("%s is given twice", name)
		case err != nil:
			return fmt.Errorf("%s has a %% without two hex digits: write a percent sign as %%25", name)
		}
		s[name] = value
	}
	return nil
}

// normalize validates slot-id and type, and converts slot-id and
// library-version to the format in which tokens report them.
func (s selector) normalize() error {
	if id, ok := s[attrSlotID]; ok {
		n, err := strconv.ParseUint(id, 10, 64)
		if err != nil {
			return fmt.Errorf("slot-id must be a decimal number, not %.32q", id)
		}
		s[attrSlotID] = strconv.FormatUint(n, 10)
	}
	if version, ok := s[attrLibraryVersion]; ok && !strings.Contains(version, ".") {
		s[attrLibraryVersion] += ".0"
	}
	// A key and its certificate go together, so the URI of either selects both.
	if kind, ok := s[attrType]; ok && !slices.Contains([]string{"private", "public", "cert"}, kind) {
		return fmt.Errorf("type must be private, public or cert, not %.32q", kind)
	}
	return nil
}

// matches reports whether s agrees with each entry of attributes.
func (s selector) matches(attributes selector) bool {
	for name, actual := range attributes {
		if expected, ok := s[name]; ok && expected != actual {
			return false
		}
	}
	return true
}

// String returns s as a URI.
func (s selector) String() string {
	uri := scheme + s.join(pathAttributes, ";")
	if query := s.join(queryAttributes, "&"); query != "" {
		uri += "?" + query
	}
	return uri
}

func (s selector) join(names []attribute, separator string) string {
	var parts []string
	for _, name := range names {
		if value, ok := s[name]; ok {
			parts = append(parts, string(name)+"="+escape(name, value))
		}
	}
	return strings.Join(parts, separator)
}

func escape(name attribute, value string) string {
	var b strings.Builder
	for _, c := range []byte(value) {
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._:", c) >= 0
		if name != attrID && plain || name == attrModulePath && c == '/' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}
