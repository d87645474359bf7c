package identity_test

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

// The card in testdata/format1.pem, and a signature that it once made.
const (
	sampleFingerprint = "0e0841d516bd9925ba37fc17af345f9d76bcb487bb89f575fd85c76331353edc"
	sampleSignature   = "3046022100a040dc757c5eab454bdbe96c54bee76e8628e1ff53accecd7258bea4e33fbe5a022100bf646996abd655dd8af9e19ee80fc206f61370c2b3ca185dca770b59fbab00b6"
)

func readSampleCard() []byte { return must.Get(os.ReadFile("testdata/format1.pem")) }

func TestFormat1StillLoads(t *testing.T) {
	cert := must.Get(identity.ParseSoftware(readSampleCard())).Certificate()
	if cert.Holder() != "alice" || cert.Fingerprint().String() != sampleFingerprint {
		t.Errorf("got %s, %s", cert.Holder(), cert.Fingerprint())
	}
	if err := cert.Verify(statement, must.Get(hex.DecodeString(sampleSignature))); err != nil {
		t.Error(err)
	}
}

func TestEncodedCardParsesToSameIdentity(t *testing.T) {
	original := must.Get(identity.NewSoftware("alice"))
	parsed := must.Get(identity.ParseSoftware(must.Get(original.Encode())))
	if err := original.Certificate().Verify(statement, must.Get(parsed.Sign(statement))); err != nil {
		t.Error(err)
	}
	if encoded := must.Get(must.Get(identity.ParseSoftware(readSampleCard())).Encode()); !bytes.Equal(encoded, readSampleCard()) {
		t.Errorf("encoded %s, expected the bytes of the sample card", encoded)
	}
}

func TestNewSoftwareSanitizesHolder(t *testing.T) {
	for name, expected := range map[string]string{
		" ": "Tombola player", "Zé 🎱": "Zé 🎱", "a\xff\n": "a\ufffd", strings.Repeat("a", 9000): strings.Repeat("a", 63) + "…",
	} {
		if got := must.Get(identity.NewSoftware(name)).Certificate().Holder(); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func TestParseSoftwareRejectsCorruptFile(t *testing.T) {
	sample := string(readSampleCard())
	key, cert, _ := strings.Cut(sample, "-----BEGIN CERT")
	cert = "-----BEGIN CERT" + cert
	der := must.Get(identity.ParseSoftware(readSampleCard())).Certificate().DER()
	renamed := must.Get(identity.ParseCertificate(bytes.ReplaceAll(der, []byte("alice"), []byte("alicf"))))
	ca := cardtest.NewCA(t, "Root")
	for expected, data := range map[string]string{
		"no private key":         "",
		"no certificate":         key,
		"no END line":            sample[:len(sample)-40],
		"block is corrupt":       strings.Replace(sample, "\nMI", "\n?I", 1),
		"private key is corrupt": strings.Replace(sample, "\nMI", "\nAA", 1),
		"does not match":         key + string(must.Get(identity.NewSoftware("bob")).Certificate().PEM()),
		"certificate is corrupt": key + string(renamed.PEM()),
		"needs a newer Tombola":  strings.Replace(sample, "format 1", "format 2", 1),
		"one unencrypted":        key + key + cert,
		"at most 4":              sample + strings.Repeat(string(ca.PEM()), 5),
		"neither text":           strings.Repeat("\x00", 900),
		"larger than":            sample + strings.Repeat("\n", identity.MaxFileSize),
	} {
		_, err := identity.ParseSoftware([]byte(data))
		expectError(t, err, expected)
	}
}

func TestIssuedCardKeepsItsIntermediates(t *testing.T) {
	id := cardtest.NewCA(t, "Root").Intermediate("State").Intermediate("Citizens").Issue(cardtest.Holder{Name: "alice", Key: cardtest.RSA2048})
	path := filepath.Join(t.TempDir(), "card.pem")
	id.WriteCard(path)
	s := must.Get(identity.ParseSoftware(must.Get(os.ReadFile(path))))
	s = must.Get(identity.ParseSoftware(must.Get(s.Encode())))
	if !bytes.Equal(s.Certificate().DER(), id.Cert.Raw) || len(id.Intermediates) != 2 || !slices.EqualFunc(s.Intermediates(), id.Intermediates, bytes.Equal) {
		t.Error("the chain was not read as written")
	}
}

func FuzzCardFile(f *testing.F) {
	f.Add(readSampleCard())
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := identity.ParseSoftware(data)
		checkPrintable(t, err)
		if err != nil {
			return
		}
		if _, err := s.Sign(statement); err != nil {
			t.Errorf("the card loaded but cannot sign: %v", err)
		}
	})
}
