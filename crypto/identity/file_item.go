package identity

import (
	"bytes"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	pemCertificate = "CERTIFICATE"
	pemCRL         = "X509 CRL"
	pemKey         = "PRIVATE KEY"
)

// A fileItem is one part of a file: a PEM block, a DER object or a line of text.
type fileItem struct {
	line int    // where it starts, from 1; 0 in a DER file
	kind string // the PEM type; empty for text
	der  []byte
	text string
}

// wrapError prefixes err with the item's line number, if it has one.
func (it fileItem) wrapError(err error) error {
	if it.line == 0 {
		return err
	}
	return fmt.Errorf("line %d: %w", it.line, err)
}

// newTypeError returns the error for a block whose type is not valid in a
// certificate file.
func (it fileItem) newTypeError() error {
	switch {
	case strings.HasSuffix(it.kind, pemKey):
		return it.wrapError(ErrPrivateKey)
	case it.kind == "PKCS7":
		return it.wrapError(errors.New("the file is a PKCS #7 bundle: convert it with `openssl pkcs7 -print_certs`"))
	}
	return it.wrapError(fmt.Errorf("expected a certificate, found %q", truncate(it.kind, 40)))
}

// splitFile splits data, which is text or concatenated DER objects, into items.
func splitFile(data []byte) ([]fileItem, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	// A DER SEQUENCE with a long-form length, which is not valid UTF-8.
	if len(data) > 1 && data[0] == 0x30 && data[1] >= 0x80 && data[1] <= 0x84 {
		return splitDER(data)
	}
	text, _, err := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("the file is neither text nor a DER certificate: save it as UTF-8")
	}
	return splitText(string(text))
}

func splitDER(data []byte) ([]fileItem, error) {
	var items []fileItem
	for len(bytes.TrimSpace(data)) > 0 {
		var object asn1.RawValue
		rest, err := asn1.Unmarshal(data, &object)
		if err != nil {
			return nil, fmt.Errorf("the DER in the file is corrupt or truncated at object %d: export it again", len(items)+1)
		}
		it := fileItem{kind: pemCertificate, der: bytes.Clone(object.FullBytes)}
		if _, err := parseCRL(it.der); err == nil {
			it.kind = pemCRL
		} else if _, err := asn1.Unmarshal(object.Bytes, new(asn1.ObjectIdentifier)); err == nil {
			it.kind = "PKCS7"
		}
		items = append(items, it)
		data = rest
	}
	return items, nil
}

// splitText parses PEM itself because encoding/pem silently skips a corrupt
// block, which would drop a caller or a revocation list.
func splitText(text string) ([]fileItem, error) {
	var (
		items []fileItem
		block *fileItem
		body  strings.Builder
	)
	for n, line := range iterateLines(text) {
		switch {
		case block == nil && strings.HasPrefix(line, "-----BEGIN "):
			block = &fileItem{line: n, kind: strings.TrimSuffix(strings.TrimPrefix(line, "-----BEGIN "), "-----")}
			body.Reset()
		case block == nil && strings.HasPrefix(line, "-----END "):
			return nil, fmt.Errorf("line %d: the PEM block has no BEGIN line: copy the whole block again", n)
		case block == nil:
			items = append(items, fileItem{line: n, text: line})
		case line == "-----END "+block.kind+"-----":
			der, err := base64.StdEncoding.DecodeString(body.String())
			if err != nil {
				return nil, block.wrapError(errors.New("the PEM block is corrupt: copy the whole block again"))
			}
			block.der = der
			items = append(items, *block)
			block = nil
		default:
			body.WriteString(line)
		}
	}
	if block != nil {
		return nil, block.wrapError(errors.New("the PEM block has no END line: copy the whole block again"))
	}
	return items, nil
}

// iterateLines yields each non-blank line of text, trimmed, with its number.
func iterateLines(text string) iter.Seq2[int, string] {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r): // format characters from Windows dialogs and concatenated files
			return -1
		case r != '\n' && unicode.IsSpace(r):
			return ' '
		}
		return r
	}, text)
	return func(yield func(int, string) bool) {
		n := 0
		for line := range strings.Lines(text) {
			n++
			// Joining files that lack a final newline puts END and BEGIN on one line.
			for part := range strings.Lines(strings.ReplaceAll(line, "----------BEGIN ", "-----\n-----BEGIN ")) {
				part = strings.TrimSpace(part)
				if part != "" && !yield(n, part) {
					return
				}
			}
		}
	}
}
