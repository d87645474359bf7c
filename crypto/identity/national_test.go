package identity_test

import (
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
)

// nationalCertDir holds the public CA certificates of Portugal, Belgium and
// Estonia, and specimen cards. They are not part of the repository.
const nationalCertDir = "../../../shared/testdata/certs"

func readNationalCerts(t *testing.T, pattern string) map[string][]byte {
	t.Helper()
	if _, err := os.Stat(nationalCertDir); err != nil {
		t.Skipf("no national certificates: %v", err)
	}
	files := map[string][]byte{}
	for _, path := range must.Get(filepath.Glob(filepath.Join(nationalCertDir, pattern))) {
		files[filepath.Base(path)] = must.Get(os.ReadFile(path))
	}
	if len(files) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return files
}

func concatNationalCerts(t *testing.T, pattern string) (all []byte) {
	t.Helper()
	for _, data := range readNationalCerts(t, pattern) {
		all = append(all, data...)
	}
	return all
}

func TestEveryNationalCertificate(t *testing.T) {
	for name, data := range readNationalCerts(t, "*/*.pem") {
		t.Run(name, func(t *testing.T) {
			var expected error
			switch {
			case !strings.HasPrefix(name, "specimen"):
				expected = identity.ErrAuthority
			case strings.Contains(name, "MARILIIS"):
				expected = identity.ErrQualified
			}
			_, asCard := identity.ParseCertificate(decodePEM(data))
			_, asList := identity.ParseList(data)
			if !errors.Is(asCard, expected) || !errors.Is(asList, expected) {
				t.Errorf("as a card: %v; as a list: %v; expected %v", asCard, asList, expected)
			}
			if _, err := identity.ParseTrust(data); !errors.Is(expected, identity.ErrAuthority) {
				expectError(t, err, "not a CA's")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSpecimensChain(t *testing.T) {
	at := time.Date(2023, 10, 1, 0, 0, 0, 0, time.UTC)
	specimen := func(pattern string) *identity.Certificate {
		return must.Get(identity.ParseCertificate(decodePEM(concatNationalCerts(t, pattern))))
	}
	noraEC, noraRSA, jaak := specimen("be-test/specimen-0.pem"), specimen("be-test/specimen-1.pem"), specimen("ee-test/specimen-JAAK*")

	nora := must.Get(compileRoots(concatNationalCerts(t, "be-test/eID*")).Admit(noraEC, nil, at))
	again := must.Get(compileRoots(concatNationalCerts(t, "be-test/*Root*")).Admit(noraRSA, [][]byte{decodePEM(concatNationalCerts(t, "be-test/*Citizen*"))}, at))
	estonia := compileRoots(concatNationalCerts(t, "ee-test/T*"))
	if nora != again || nora == must.Get(estonia.Admit(jaak, nil, at)) {
		t.Error("two cards of one specimen are not one person, or two specimens are")
	}
	_, err := estonia.Admit(jaak, nil, at.AddDate(0, 1, 0))
	expectError(t, err, "to 2023-10-17")
	_, err = compileRoots(concatNationalCerts(t, "??/*.pem")).Admit(noraEC, nil, at)
	expectError(t, err, "eID TEST EC Citizen CA, does not chain")

	for _, expected := range []identity.Field{{"Surname", "JÕEORG"}, {"ID number", "PNOEE-38001085718"}, {"Email", "38001085718@eesti.ee"}} {
		if !slices.Contains(jaak.DisclosedFields(), expected) {
			t.Errorf("%v is not among %v", expected, jaak.DisclosedFields())
		}
	}
}

// There is no Portuguese specimen, so this follows the chain from the CAs that issue cards.
func TestPortugueseChain(t *testing.T) {
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, data := range readNationalCerts(t, "pt/CC_Auc*") {
		issuer := must.Get(x509.ParseCertificate(decodePEM(data)))
		if err := compileRoots(concatNationalCerts(t, "pt/*")).VerifyChain(issuer, nil, at); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		root := compileRoots(concatNationalCerts(t, "pt/ECRaizEstado002.pem"))
		if err := root.VerifyChain(issuer, [][]byte{decodePEM(concatNationalCerts(t, "pt/CartaodeCidadao008.pem"))}, at); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		expectError(t, root.VerifyChain(issuer, nil, at), "Cartão de Cidadão 008")
	}
}
