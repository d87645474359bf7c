package store

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
)

func TestLoadOrCreateCardCreatesCardOnce(t *testing.T) {
	home := NewHome(filepath.Join(t.TempDir(), "home"))
	first := must.Get(home.LoadOrCreateCard("alice"))
	second := must.Get(home.LoadOrCreateCard("bob")).Certificate()
	if second.Holder() != "alice" || second.KeyType() != "P-256" {
		t.Errorf("got a %s card of %s, expected a P-256 card of alice", second.KeyType(), second.Holder())
	}
	statement := []byte("seat 1 at table friday")
	if err := second.Verify(statement, must.Get(first.Sign(statement))); err != nil {
		t.Error(err)
	}
	for _, path := range []string{home.CardPath(), home.dir} {
		if mode := must.Get(os.Stat(path)).Mode(); runtime.GOOS != "windows" && mode&0o077 != 0 {
			t.Errorf("%s has mode %s, expected access for the owner only", path, mode)
		}
	}
}

func TestLoadOrCreateCardReportsUnreadableFile(t *testing.T) {
	home := NewHome(t.TempDir())
	must.Succeed(os.Mkdir(home.CardPath(), 0o700))
	if _, err := home.LoadOrCreateCard("alice"); err == nil || !strings.Contains(err.Error(), "cannot read the card") {
		t.Errorf("got error %v, expected a read error", err)
	}
}

func TestLoadOrCreateCardLeavesCorruptFileUnchanged(t *testing.T) {
	valid := must.Get(must.Get(identity.NewSoftware("alice")).Encode())
	for expected, data := range map[string][]byte{
		"no private key": {},
		"no END line":    valid[:len(valid)-40],
		"larger than":    append(bytes.Clone(valid), bytes.Repeat([]byte("\n"), identity.MaxFileSize)...),
	} {
		home := NewHome(t.TempDir())
		must.Succeed(os.WriteFile(home.CardPath(), data, 0o600))
		_, err := home.LoadOrCreateCard("bob")
		if err == nil || !strings.Contains(err.Error(), expected) || !strings.Contains(err.Error(), home.CardPath()) {
			t.Errorf("got error %v, expected one with %q and the path", err, expected)
		}
		if !bytes.Equal(must.Get(os.ReadFile(home.CardPath())), data) {
			t.Errorf("%s: the file was changed", expected)
		}
	}
}

func TestConcurrentProcessesCreateOneCard(t *testing.T) {
	const processCount, homeCount, dirEnvVar = 4, 10, "TOMBOLA_TEST_CARD_DIR"
	loadFingerprints := func(dir string) (all string) {
		for i := range homeCount {
			home := NewHome(filepath.Join(dir, strconv.Itoa(i)))
			all += must.Get(home.LoadOrCreateCard("alice")).Certificate().Fingerprint().String()
		}
		return all
	}
	if dir := os.Getenv(dirEnvVar); dir != "" {
		t.Log(loadFingerprints(dir))
		return
	}

	dir := t.TempDir()
	t.Setenv(dirEnvVar, dir)
	results := make(chan []byte)
	for range processCount {
		go func() {
			output, _ := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$").CombinedOutput()
			results <- output
		}()
	}
	var outputs [][]byte
	for range processCount {
		outputs = append(outputs, <-results)
	}
	for _, output := range outputs {
		if !bytes.Contains(output, []byte(loadFingerprints(dir))) {
			t.Errorf("a process loaded cards that differ from the stored ones:\n%s", output)
		}
	}
	if paths := must.Get(filepath.Glob(filepath.Join(dir, "*", "*"))); len(paths) != homeCount {
		t.Errorf("files are %v, expected one card in each of %d homes", paths, homeCount)
	}
}
