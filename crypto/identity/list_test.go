package identity_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

// formatHexPairs returns the fingerprint in upper-case pairs.
func formatHexPairs(c *identity.Certificate, separator string) string {
	f := c.Fingerprint()
	return strings.ReplaceAll(fmt.Sprintf("% X", f[:]), " ", separator)
}

// buildListFormats returns one list of two cards in every form.
func buildListFormats(t testing.TB) (map[string]string, []identity.Fingerprint) {
	root := cardtest.NewCA(t, "Root")
	ca := root.Intermediate("Citizens")
	alice, bob := parseCertificate(ca.Issue(cardtest.Holder{Name: "alice"})), must.Get(identity.NewSoftware("bob")).Certificate()
	a, b := alice.Fingerprint().String(), bob.Fingerprint().String()
	aPEM, bPEM := string(alice.PEM()), string(bob.PEM())
	utf16 := func(order unicode.Endianness, text string) string {
		return must.Get(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n")))
	}
	return map[string]string{
		"plain":            a + "\n" + b + "\n",
		"upper case":       strings.ToUpper(a + "\n" + b),
		"colons":           formatHexPairs(alice, ":") + "\n" + strings.ToLower(formatHexPairs(bob, ":")),
		"spaces, dashes":   formatHexPairs(alice, " ") + "\n" + formatHexPairs(bob, "-"),
		"OpenSSL":          "subject=CN = alice\nsha256 Fingerprint=" + formatHexPairs(alice, ":") + "\nSHA256 Fingerprint=" + formatHexPairs(bob, ":"),
		"keytool":          "\t SHA256: " + formatHexPairs(alice, ":") + "\nSHA-256 " + b,
		"comments":         "# callers\n\n" + a + " # alice\n; " + strings.Repeat("0", 64) + "\n#" + strings.Repeat("1", 64) + "\n" + b + "// bob",
		"names after":      a + "  alice.der\n" + formatHexPairs(bob, ":") + "\ted",
		"spreadsheet":      `"` + a + `","alice"` + "\n,\n\"\",\"\"\n;\n" + b + ",bob",
		"duplicates":       a + "\n" + b + "\n" + aPEM + formatHexPairs(bob, ":"),
		"BOM and CRLF":     "\ufeff" + a + "\r\n\ufeff" + b + "\r\n",
		"CR":               "# old\r" + a + "\r" + b,
		"invisible":        "\u200e" + formatHexPairs(alice, "\u00a0") + "\n" + b + "\u200b",
		"Latin-1 comments": a + " # Jo\xe3o\n" + b,
		"UTF-16LE":         utf16(unicode.LittleEndian, aPEM+b+"\n"),
		"UTF-16BE":         utf16(unicode.BigEndian, a+"\n"+bPEM),
		"card show":        "Holder:      alice\nKey:         P-256\nFingerprint: " + a + "\nHolder:      " + strings.Repeat("0", 64) + "\nKey:         RSA-2048\nFingerprint: " + b + "\n",
		"PEM":              aPEM + bPEM,
		"PEM run together": strings.TrimSpace(aPEM) + strings.TrimSpace(bPEM),
		"PEM indented":     strings.ReplaceAll(aPEM+bPEM, "\n", " \r\n  "),
		"PEM and hex":      a + "\n" + bPEM,
		"PEM with a chain": aPEM + string(ca.PEM()) + string(root.PEM()) + bPEM,
		"PEM from PKCS 12": "Bag Attributes\n    localKeyID: 01 02 03 04 05 06 07 08 09\n" + aPEM + b,
		"DER":              string(alice.DER()) + string(bob.DER()),
	}, []identity.Fingerprint{alice.Fingerprint(), bob.Fingerprint()}
}

func TestParseListAcceptsEachFormat(t *testing.T) {
	forms, expected := buildListFormats(t)
	for name, data := range forms {
		if got, err := identity.ParseList([]byte(data)); err != nil || !slices.Equal(got, expected) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestParseListRejectsInvalidInput(t *testing.T) {
	ca := cardtest.NewCA(t, "Root")
	alice := must.Get(identity.NewSoftware("alice")).Certificate()
	a, aPEM := alice.Fingerprint().String(), string(alice.PEM())
	_, headless, _ := strings.Cut(aPEM, "\n")
	for _, c := range []struct{ data, expected string }{
		{"", "names no card"},
		{"\ufeff\r\n# nobody\n", "names no card"},
		{"Holder: alice\n", "names no card"},
		{a + "\r\n\r\neveryone", `line 3: "everyone" is not`},
		{"\x1b[2J", "line 1"},
		{a + "\n" + a[1:], "line 2: the fingerprint has 63"},
		{a + "0", "65 hex digits"},
		{a[:30] + "O" + a[31:], "is not a SHA-256"},
		{formatHexPairs(alice, ":")[:93], "62 hex digits"},
		{"SHA1 Fingerprint=" + formatHexPairs(alice, ":")[:59], "SHA-1"},
		{a + "," + a, "more than one"},
		{"not " + a, `"not" precedes`},
		{"Certificate:\n" + a, "line 1"},
		{a + "\n" + aPEM[:200], "line 2: the PEM block has no END"},
		{aPEM[:200] + "\n" + aPEM, "line 1: the PEM block is corrupt"},
		{headless, "no BEGIN"},
		{strings.Replace(aPEM, "\nMI", "\nAA", 1), "line 1: not a valid X.509"},
		{string(alice.DER()[:100]), "truncated"},
		{string(readSampleCard()), "line 3: a private key"},
		{"\n" + string(ca.PEM()), "line 2: the certificate of Root"},
		{aPEM + string(ca.PEM()), identity.ErrAuthorityInList.Error()},
		{string(ca.CRL()), `found "X509 CRL"`},
		{string(ca.Issue(cardtest.Holder{Name: "alice", Qualified: true}).PEM()), "qualified"},
		{"PK\x03\x04\x00\x00", "neither text"},
		{a + strings.Repeat("\n", identity.MaxFileSize), "4 MiB"},
	} {
		list, err := identity.ParseList([]byte(c.data))
		expectError(t, err, c.expected)
		if list != nil {
			t.Errorf("%q: got a list as well as an error", c.expected)
		}
	}
}

func FuzzParseList(f *testing.F) {
	forms, _ := buildListFormats(f)
	for _, data := range forms {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := identity.ParseList(data)
		checkPrintable(t, err)
		if err != nil {
			return
		}
		var text strings.Builder
		for _, fingerprint := range list {
			fmt.Fprintln(&text, fingerprint)
		}
		if again, err := identity.ParseList([]byte(text.String())); err != nil || !slices.Equal(again, list) {
			t.Errorf("%v was read back as %v, %v", list, again, err)
		}
	})
}
