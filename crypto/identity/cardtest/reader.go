package cardtest

import (
	_ "embed" // for the module's source
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed testdata/reader.c
var readerSource []byte

// A Behaviour is what a [Reader] does beyond locking the PIN after three wrong tries.
type Behaviour struct {
	// WrongTries is how many of the three have been used.
	WrongTries int
	// HasPINPad gives the reader a keypad, where the holder types EnteredPIN.
	HasPINPad bool
	// Official acts as the Portuguese module, which has no login but a dialog
	// of its own when it signs, where the holder types EnteredPIN.
	Official bool
	// EnteredPIN is a PIN, or empty for the Cancel button.
	EnteredPIN string
	// RemovalErrorCode, if not zero, removes the card during a signature, which
	// fails with this PKCS #11 return value.
	RemovalErrorCode uint
}

// A Reader is a PKCS #11 module in front of SoftHSM, which adds what only
// hardware does. Its state is in files, so processes share it.
type Reader struct {
	Module string

	h   *SoftHSM
	dir string
}

// NewReader compiles, with gcc, a module that shows the tokens of h.
func (h *SoftHSM) NewReader(b Behaviour) *Reader {
	h.t.Helper()
	RequireProgram(h.t, "gcc")
	headers, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/miekg/pkcs11").Output()
	requireNoError(h.t, err)
	r := &Reader{h: h, dir: h.t.TempDir()}
	r.Module = filepath.Join(r.dir, "reader.so")
	requireNoError(h.t, os.WriteFile(filepath.Join(r.dir, "wrong"), []byte(strconv.Itoa(b.WrongTries)), 0o600))
	requireNoError(h.t, os.WriteFile(filepath.Join(r.dir, "calls"), nil, 0o600))
	h.runCommand("gcc", "-shared", "-fPIC", "-Wall", "-Werror", "-I", strings.TrimSpace(string(headers)),
		fmt.Sprintf("-DSOFTHSM=%q", h.Module), fmt.Sprintf("-DSTATE=%q", r.dir), fmt.Sprintf("-DPIN=%q", PIN),
		fmt.Sprintf("-DPAD=%t", b.HasPINPad), fmt.Sprintf("-DOFFICIAL=%t", b.Official),
		fmt.Sprintf("-DTYPED=%q", b.EnteredPIN), fmt.Sprintf("-DPULL_WITH=%d", b.RemovalErrorCode),
		"-o", r.Module, h.writeFile("reader.c", readerSource), "-ldl")
	return r
}

// URI selects the token with this label, through r.
func (r *Reader) URI(label string) string { return buildURI(label, r.Module) }

// Calls returns, in order, each "login", "pad login", "context login", "dialog",
// "sign" and "logout" that has reached the card.
func (r *Reader) Calls() []string {
	r.h.t.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, "calls"))
	requireNoError(r.h.t, err)
	return strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' })
}

// RemoveCards simulates the removal of every card.
func (r *Reader) RemoveCards() {
	r.h.t.Helper()
	requireNoError(r.h.t, os.WriteFile(filepath.Join(r.dir, "pulled"), nil, 0o600))
}

// InsertCards reverses [Reader.RemoveCards].
func (r *Reader) InsertCards() {
	r.h.t.Helper()
	requireNoError(r.h.t, os.Remove(filepath.Join(r.dir, "pulled")))
}
