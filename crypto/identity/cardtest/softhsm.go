package cardtest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// PIN is the user PIN of every token that this package makes.
const PIN = "246810"

// CitizenLabel is the label of a Portuguese Citizen Card under its official module.
const CitizenLabel = "CITIZEN CARD"

// A SoftHSM is a set of tokens in a temporary directory. A process sees them when
// its SOFTHSM2_CONF is Conf.
type SoftHSM struct {
	Conf   string
	Module string // the path of the PKCS #11 module

	t   testing.TB
	dir string
}

// NewSoftHSM returns an empty set of tokens. It needs Debian's softhsm2 and
// opensc: without them it skips the test, or fails it when CI is set.
func NewSoftHSM(t testing.TB) *SoftHSM {
	t.Helper()
	RequireProgram(t, "softhsm2-util")
	RequireProgram(t, "pkcs11-tool")
	h := &SoftHSM{t: t, dir: t.TempDir()}
	for _, dir := range []string{"/usr/lib/softhsm", "/usr/lib64/pkcs11", "/usr/local/lib/softhsm", "/opt/homebrew/lib/softhsm"} {
		path := filepath.Join(dir, "libsofthsm2.so")
		if _, err := os.Stat(path); err == nil {
			h.Module = path
			break
		}
	}
	if h.Module == "" {
		reportMissing(t, "libsofthsm2.so")
	}
	tokens := filepath.Join(h.dir, "tokens")
	requireNoError(t, os.Mkdir(tokens, 0o700))
	h.Conf = h.writeFile("softhsm2.conf", fmt.Appendf(nil, "directories.tokendir = %s\nlog.level = ERROR\n", tokens))
	return h
}

// RequireProgram skips the test if a program is missing, or fails it when CI is set.
func RequireProgram(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		reportMissing(t, program)
	}
}

func reportMissing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed", what)
}

// An Object is a key pair with its certificate, or a part of that, to put on a token.
type Object struct {
	*Identity
	ID                 string // in hex
	KeyLabel           string // empty to store no key
	CertLabel          string // empty to store no certificate
	AlwaysAuthenticate bool
}

// AddToken makes a token that holds id and its intermediates, and returns its URI.
func (h *SoftHSM) AddToken(label string, id *Identity) string {
	h.t.Helper()
	uri := h.AddObjects(label, Object{Identity: id, ID: "01", KeyLabel: label, CertLabel: label})
	for i, der := range id.Intermediates {
		h.storeObject(label, "cert", der, "--id", fmt.Sprintf("ca%02x", i), "--label", "issuer")
	}
	return uri
}

// AddCitizenCard makes a token laid out like a Portuguese Citizen Card: a
// qualified signature key, an authentication key, and the certificate of ca. It
// returns the token's URI, which names no key, and the authentication identity.
func (h *SoftHSM) AddCitizenCard(ca *CA, holder Holder) (string, *Identity) {
	h.t.Helper()
	authentication := ca.Issue(holder)
	holder.Qualified, holder.Reuse = true, nil
	return h.AddObjects(CitizenLabel,
		Object{Identity: ca.Issue(holder), ID: "46", KeyLabel: "CITIZEN SIGNATURE KEY", CertLabel: "CITIZEN SIGNATURE CERTIFICATE"},
		Object{Identity: authentication, ID: "45", KeyLabel: "CITIZEN AUTHENTICATION KEY", CertLabel: "CITIZEN AUTHENTICATION CERTIFICATE"},
		Object{Identity: ca.Identity, ID: "52", CertLabel: "AUTHENTICATION SUB CA"},
	), authentication
}

// AddObjects makes a token that holds exactly these objects, and returns its URI.
func (h *SoftHSM) AddObjects(label string, objects ...Object) string {
	h.t.Helper()
	h.runCommand("softhsm2-util", "--init-token", "--free", "--label", label, "--pin", PIN, "--so-pin", "13579135")
	for _, o := range objects {
		if o.KeyLabel != "" {
			name := []string{"--id", o.ID, "--label", o.KeyLabel, "--usage-sign"}
			h.storeObject(label, "pubkey", o.Cert.RawSubjectPublicKeyInfo, name...)
			if o.AlwaysAuthenticate {
				name = append(name, "--always-auth")
			}
			h.storeObject(label, "privkey", o.keyPEM(), name...)
		}
		if o.CertLabel != "" {
			h.storeObject(label, "cert", o.Cert.Raw, "--id", o.ID, "--label", o.CertLabel)
		}
	}
	return buildURI(label, h.Module)
}

func buildURI(label, module string) string {
	return "pkcs11:token=" + url.PathEscape(label) + "?module-path=" + (&url.URL{Path: module}).EscapedPath()
}

func (h *SoftHSM) storeObject(token, kind string, data []byte, options ...string) {
	h.t.Helper()
	h.runCommand("pkcs11-tool", append([]string{
		"--module", h.Module, "--token-label", token, "--login", "--pin", PIN,
		"--write-object", h.writeFile("object", data), "--type", kind,
	}, options...)...)
}

func (h *SoftHSM) writeFile(name string, data []byte) string {
	h.t.Helper()
	path := filepath.Join(h.dir, name)
	requireNoError(h.t, os.WriteFile(path, data, 0o600))
	return path
}

func (h *SoftHSM) runCommand(program string, args ...string) {
	h.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "SOFTHSM2_CONF="+h.Conf)
	if out, err := cmd.CombinedOutput(); err != nil {
		h.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}
