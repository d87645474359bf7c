package identity

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// A Field is one attribute that a certificate discloses. Both parts are safe to print.
type Field struct {
	Label, Value string
}

// attributeLabels maps the object identifier of each known attribute to its label.
var attributeLabels = map[string]string{
	"2.5.4.3":                   "Name",
	"2.5.4.4":                   "Surname",
	"2.5.4.5":                   "ID number",
	"2.5.4.6":                   "Country",
	"2.5.4.7":                   "Locality",
	"2.5.4.8":                   "Region",
	"2.5.4.9":                   "Street",
	"2.5.4.10":                  "Organisation",
	"2.5.4.11":                  "Unit",
	"2.5.4.12":                  "Title",
	"2.5.4.17":                  "Postcode",
	"2.5.4.42":                  "Given name",
	"2.5.4.65":                  "Pseudonym",
	"2.5.4.97":                  "Organisation ID",
	"0.9.2342.19200300.100.1.1": "User ID",
	"1.2.840.113549.1.9.1":      "Email",
	"1.3.6.1.4.1.311.20.2.3":    "Login name",
	"1.3.6.1.5.5.7.9.1":         "Date of birth",
	"1.3.6.1.5.5.7.9.2":         "Place of birth",
	"1.3.6.1.5.5.7.9.3":         "Gender",
	"1.3.6.1.5.5.7.9.4":         "Citizenship",
	"1.3.6.1.5.5.7.9.5":         "Residence",
}

var (
	oidDirectoryAttributes = asn1.ObjectIdentifier{2, 5, 29, 9}
	oidAlternativeNames    = asn1.ObjectIdentifier{2, 5, 29, 17}
)

// DisclosedFields lists what anyone who is sent the certificate learns about its
// holder: the subject, other names, attributes such as the date of birth, the
// issuer and the dates of validity.
func (c *Certificate) DisclosedFields() []Field {
	d := disclosure{}
	for _, attr := range c.x509.Subject.Names {
		d.addAttribute(attr.Type, fmt.Sprint(attr.Value))
	}
	for _, email := range c.x509.EmailAddresses {
		d.add("Email", email)
	}
	for _, host := range c.x509.DNSNames {
		d.add("Host", host)
	}
	for _, ip := range c.x509.IPAddresses {
		d.add("IP address", ip.String())
	}
	for _, uri := range c.x509.URIs {
		d.add("URI", uri.String())
	}
	for _, ext := range c.x509.Extensions {
		switch {
		case ext.Id.Equal(oidDirectoryAttributes):
			d.addDirectoryAttributes(ext.Value)
		case ext.Id.Equal(oidAlternativeNames):
			d.addOtherNames(ext.Value)
		}
	}
	d.add("Issued by", formatShortName(c.x509.Issuer))
	d.add("Valid", formatDate(c.x509.NotBefore)+" to "+formatDate(c.x509.NotAfter))
	return d
}

type disclosure []Field

func (d *disclosure) add(label, value string) {
	*d = append(*d, Field{label, Printable(value)})
}

func (d *disclosure) addAttribute(id asn1.ObjectIdentifier, value string) {
	label, ok := attributeLabels[id.String()]
	if !ok {
		label = "Attribute " + id.String()
	}
	d.add(label, value)
}

// addDirectoryAttributes reads the extension where RFC 3739 puts a date of birth.
func (d *disclosure) addDirectoryAttributes(der []byte) {
	var attrs []struct {
		Type   asn1.ObjectIdentifier
		Values []asn1.RawValue `asn1:"set"`
	}
	if _, err := asn1.Unmarshal(der, &attrs); err != nil {
		d.add("Attributes", formatDERValue(der))
		return
	}
	for _, attr := range attrs {
		for _, value := range attr.Values {
			d.addAttribute(attr.Type, formatDERValue(value.FullBytes))
		}
	}
}

// addOtherNames reads the alternative names that crypto/x509 skips, such as the
// login name on a company's card.
func (d *disclosure) addOtherNames(der []byte) {
	const otherName, directoryName = 0, 4 // tags of GeneralName in RFC 5280
	var names []asn1.RawValue
	if _, err := asn1.Unmarshal(der, &names); err != nil {
		d.add("Other names", formatDERValue(der))
		return
	}
	for _, name := range names {
		switch name.Tag {
		case otherName:
			var other struct {
				Type  asn1.ObjectIdentifier
				Value asn1.RawValue
			}
			if _, err := asn1.UnmarshalWithParams(name.FullBytes, &other, "tag:0"); err != nil {
				d.add("Other name", formatDERValue(name.Bytes))
				continue
			}
			d.addAttribute(other.Type, formatDERValue(other.Value.Bytes))
		case directoryName:
			d.add("Other name", formatDistinguishedName(name.Bytes))
		}
	}
}

// formatDERValue formats a DER string or date as text, and anything else in hex.
func formatDERValue(der []byte) string {
	var text string
	if _, err := asn1.Unmarshal(der, &text); err == nil {
		return text
	}
	var date time.Time
	if _, err := asn1.Unmarshal(der, &date); err == nil {
		return formatDate(date)
	}
	return fmt.Sprintf("%x", der)
}

// formatDistinguishedName returns a DER name as RFC 2253 writes it, which does not
// depend on the string types that encode it.
func formatDistinguishedName(der []byte) string {
	var name pkix.RDNSequence
	if _, err := asn1.Unmarshal(der, &name); err != nil {
		return fmt.Sprintf("%x", der)
	}
	return name.String()
}

func formatDate(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func formatSubject(cert *x509.Certificate) string { return formatShortName(cert.Subject) }

func formatShortName(name pkix.Name) string {
	for _, text := range []string{name.CommonName, name.String()} {
		text = strings.TrimSpace(Printable(text))
		if text != "" {
			return truncate(text, 2*maxHolderLength)
		}
	}
	return "(no name)"
}

// Printable replaces each non-graphic character of text, such as an escape, a
// line ending or a bidirectional mark, with U+FFFD.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// truncate shortens text to n characters.
func truncate(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}
