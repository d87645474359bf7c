package identity

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	commentPattern = regexp.MustCompile(`(#|//|^;).*`)
	// metadataPattern matches the lines that `tombola card show` and OpenSSL print beside a certificate.
	metadataPattern = regexp.MustCompile(`(?i)^((holder|key) *:|(subject|issuer|notBefore|notAfter|serial) ?=)`)
	// dumpStartPattern matches the start of the description that OpenSSL can put before a PEM block.
	dumpStartPattern = regexp.MustCompile(`^(Certificate:$|Bag Attributes)`)
	// labelPattern matches the text allowed before a fingerprint. Free text is not allowed: it could say "not".
	labelPattern = regexp.MustCompile(`(?i)^(sha2?-?\d+)? *(fingerprint|thumbprint)? *[:=]? *$`)
	// hexRunPattern matches hex digits, bare or in pairs, that are too many to be a word.
	hexRunPattern = regexp.MustCompile(`(?i)\b([0-9a-f]{16,}|[0-9a-f]{2}((:[0-9a-f]{2}){7,}|( [0-9a-f]{2}){7,}|(-[0-9a-f]{2}){7,}))\b`)

	separatorRemover = strings.NewReplacer(":", "", " ", "", "-", "")
)

// ParseList reads a list of cards: DER certificates, or text with PEM
// certificates and SHA-256 fingerprints, one a line. It keeps their order and
// drops duplicates. An invalid line is an error, and so is an empty list.
func ParseList(data []byte) ([]Fingerprint, error) {
	items, err := splitFile(data)
	if err != nil {
		return nil, err
	}
	// Check block types first: their errors identify a wrong file better than a text line's.
	for _, it := range items {
		if it.kind != "" && it.kind != pemCertificate {
			return nil, it.newTypeError()
		}
	}
	var (
		list   []Fingerprint
		seen   = map[Fingerprint]bool{}
		issuer []byte // of the previous certificate
	)
	for _, it := range stripComments(items) {
		f := FingerprintOf(it.der)
		switch it.kind {
		case "":
			f, err = parseFingerprint(it.text)
		case pemCertificate:
			var cert *Certificate
			cert, err = ParseCertificate(it.der)
			if err == nil {
				issuer = cert.x509.RawIssuer
			} else if errors.Is(err, ErrAuthority) {
				// A card is often exported with its chain after it.
				if ca, _ := parseX509(it.der); bytes.Equal(ca.RawSubject, issuer) {
					issuer = ca.RawIssuer
					continue
				}
				err = fmt.Errorf("%w: %w", err, ErrAuthorityInList)
			}
		}
		if err != nil {
			return nil, it.wrapError(err)
		}
		if !seen[f] {
			seen[f] = true
			list = append(list, f)
		}
	}
	if len(list) == 0 {
		return nil, ErrEmptyList
	}
	return list, nil
}

// stripComments drops comments and the text that tools print around certificates.
func stripComments(items []fileItem) []fileItem {
	var kept []fileItem
	dumpIndex := -1 // index in kept of an OpenSSL description whose PEM block is pending
	for _, it := range items {
		// A spreadsheet adds quotes, and commas for its empty cells.
		it.text = strings.TrimSpace(strings.Trim(commentPattern.ReplaceAllString(it.text, ""), `",`))
		switch {
		case it.kind != "" && dumpIndex >= 0:
			kept = kept[:dumpIndex]
			dumpIndex = -1
		case it.kind == "" && (it.text == "" || metadataPattern.MatchString(it.text)):
			continue
		case dumpIndex < 0 && dumpStartPattern.MatchString(it.text):
			dumpIndex = len(kept)
		}
		kept = append(kept, it)
	}
	return kept
}

// parseFingerprint reads a line with a fingerprint, optionally after a label and before a name.
func parseFingerprint(line string) (Fingerprint, error) {
	var f Fingerprint
	match := hexRunPattern.FindStringIndex(line)
	if match == nil {
		return f, fmt.Errorf("%q is not a SHA-256 fingerprint (64 hex digits): correct it, or put # before a comment", truncate(line, 100))
	}
	before, digits, after := line[:match[0]], separatorRemover.Replace(line[match[0]:match[1]]), line[match[1]:]
	hexErr := f.UnmarshalText([]byte(digits))
	switch {
	case !labelPattern.MatchString(before):
		return Fingerprint{}, fmt.Errorf("%q precedes the fingerprint: move it to the end of the line, after a #", truncate(strings.TrimSpace(before), 40))
	case len(digits) == 40:
		return f, ErrSHA1Fingerprint
	case hexErr != nil:
		return f, fmt.Errorf("the fingerprint has %d hex digits, expected 64: copy the whole fingerprint again", len(digits))
	case hexRunPattern.MatchString(after):
		return f, errors.New("the line has more than one fingerprint, expected one per line")
	}
	return f, nil
}
