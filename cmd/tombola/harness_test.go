package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tombola-p2p/tombola/discovery/netlab"
)

// TestMain installs the test binary on the PATH as tombola and as baseline, so that tests run
// both as real processes.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TOMBOLA_") && filepath.Base(os.Args[0]) != "tombola" {
			os.Unsetenv(name)
		}
	}
	testscript.Main(m, map[string]func(){"tombola": main, "baseline": runBaselineNode})
}

// testTimeout bounds every wait. It is long because only a failing test reaches it.
const testTimeout = 3 * time.Minute

// loopbackFlags restricts a node outside a network namespace to the loopback interface.
var loopbackFlags = []string{"--no-mdns", "--listen", "/ip4/127.0.0.1/tcp/0"}

// An event is one line of --json output.
type event struct {
	Event string
	Time  time.Time
	raw   []byte
}

// decodeEvent unmarshals the JSON of e into a T.
func decodeEvent[T any](t testing.TB, e event) (fields T) {
	t.Helper()
	if err := json.Unmarshal(e.raw, &fields); err != nil {
		t.Fatalf("%s: %v", e.raw, err)
	}
	return fields
}

// A command specifies a process to start.
type command struct {
	program string       // empty for tombola
	host    *netlab.Host // nil for the test's own network namespace
	env     []string
	args    []string
	stdin   *os.File // nil for no input
}

// A process is a started command and its captured output.
type process struct {
	command
	t   testing.TB
	cmd *exec.Cmd

	mu      sync.Mutex
	events  []event
	stdout  bytes.Buffer
	stderr  bytes.Buffer
	exited  bool
	changed chan struct{}
}

func (c command) start(t testing.TB) *process {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(c.program, "tombola"))
	if err != nil {
		t.Fatal(err)
	}
	p := &process{command: c, t: t, cmd: exec.Command(path, c.args...), changed: make(chan struct{})}
	if c.host != nil {
		p.cmd = c.host.Command(context.Background(), path, c.args...)
	}
	if c.stdin != nil {
		p.cmd.Stdin = c.stdin
	}
	p.cmd.Env = slices.Concat(os.Environ(), []string{"GORACE=atexit_sleep_ms=0 halt_on_error=1"}, c.env)
	p.cmd.Stderr = writerFunc(func(b []byte) { p.updateAndNotify(func() { p.stderr.Write(b) }) })
	stdout, err := p.cmd.StdoutPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
			e := event{raw: bytes.Clone(lines.Bytes())}
			isEvent := json.Unmarshal(e.raw, &e) == nil && e.Event != ""
			p.updateAndNotify(func() {
				if fmt.Fprintf(&p.stdout, "%s\n", e.raw); isEvent {
					p.events = append(p.events, e)
				}
			})
		}
		_ = p.cmd.Wait() // the exit status is in ProcessState
		p.updateAndNotify(func() { p.exited = true })
	}()
	t.Cleanup(func() {
		if p.kill(); strings.Contains(p.stderrText(), "DATA RACE") || strings.Contains(p.stderrText(), "panic:") {
			t.Errorf("%v crashed:\n%s", c.args, p.stderrText())
		}
	})
	return p
}

type writerFunc func([]byte)

func (w writerFunc) Write(b []byte) (int, error) { w(b); return len(b), nil }

func (p *process) updateAndNotify(update func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	update()
	close(p.changed)
	p.changed = make(chan struct{})
}

// waitUntil blocks until condition, which is called with p.mu held, returns true. It fails the
// test if the process exits or testTimeout expires first.
func (p *process) waitUntil(description string, condition func() bool) {
	p.t.Helper()
	timeout := time.After(testTimeout)
	for {
		p.mu.Lock()
		ok, exited, changed := condition(), p.exited, p.changed
		p.mu.Unlock()
		if ok {
			return
		}
		err := errors.New("process exited")
		if !exited {
			select {
			case <-changed:
				continue
			case <-timeout:
				err = fmt.Errorf("timed out after %v", testTimeout)
			}
		}
		output := p.stdoutText()
		p.t.Fatalf("waiting for %s from %v: %v\n%s\n%s", description, p.args, err, output[max(0, len(output)-3000):], p.stderrText())
	}
}

// waitForEvent waits for the given occurrence of the named event and returns it. ordinal
// starts at 1.
func (p *process) waitForEvent(name string, ordinal int) event {
	p.t.Helper()
	var found []event
	p.waitUntil(fmt.Sprintf("%s event %d", name, ordinal), func() bool { found = filterEvents(p.events, name); return len(found) >= ordinal })
	return found[ordinal-1]
}

func filterEvents(events []event, name string) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.Event != name })
}

// listEvents returns the events with the given name that p has printed so far.
func (p *process) listEvents(name string) []event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return filterEvents(p.events, name)
}

// waitForAddr returns the node's first listen address, in the format of --peer.
func (p *process) waitForAddr() string {
	p.t.Helper()
	return decodeEvent[struct{ Addrs []string }](p.t, p.waitForEvent("listening", 1)).Addrs[0]
}

// waitForExit waits for the process to exit and returns its exit status.
func (p *process) waitForExit() int {
	p.t.Helper()
	p.waitUntil("exit", func() bool { return p.exited })
	return p.cmd.ProcessState.ExitCode()
}

// requireSuccess waits for the process to exit and requires exit status 0.
func (p *process) requireSuccess() *process {
	p.t.Helper()
	if status := p.waitForExit(); status != 0 {
		p.t.Fatalf("%v exited with status %d, expected 0: %s", p.args, status, p.stderrText())
	}
	return p
}

// requireFailure waits for the process to exit. It requires exit status 1 and a last stderr
// line that contains cause.
func (p *process) requireFailure(cause string) {
	p.t.Helper()
	status := p.waitForExit()
	lines := strings.Split(strings.TrimSpace(p.stderrText()), "\n")
	if last := lines[len(lines)-1]; status != 1 || !strings.HasPrefix(last, "tombola: ") || !strings.Contains(last, cause) {
		p.t.Fatalf("%v exited with status %d and stderr %q, expected 1 and %q", p.args, status, p.stderrText(), cause)
	}
}

// kill sends SIGKILL and waits for the process to exit.
func (p *process) kill() {
	p.t.Helper()
	_ = p.cmd.Process.Kill() // fails if the process has already exited
	p.waitForExit()
}

// restart starts a new process with the same command.
func (p *process) restart() *process { return p.start(p.t) }

func (p *process) stdoutText() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stdout.String()
}

func (p *process) stderrText() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

// startTombola starts tombola with args in the test's own network namespace.
func startTombola(t testing.TB, args ...string) *process {
	t.Helper()
	return command{args: args}.start(t)
}

// A testCluster is the nodes of one test. Each has a home directory and a transcript file
// under dir, named after its nick.
type testCluster struct {
	t   testing.TB
	dir string
}

func newTestCluster(t testing.TB) testCluster { return testCluster{t, t.TempDir()} }

func (c testCluster) homeDir(nick string) string { return filepath.Join(c.dir, nick) }

func (c testCluster) transcriptPath(nick string) string { return filepath.Join(c.dir, nick+".tombola") }

// buildCommand returns the command for nick's node in the network namespace of host. If host
// is nil, it adds loopbackFlags.
func (c testCluster) buildCommand(host *netlab.Host, nick string, args ...string) command {
	args = slices.Concat(args, []string{"--home", c.homeDir(nick), "--nick", nick, "--json", "--out", c.transcriptPath(nick), "--wait", "1m"})
	if host == nil {
		args = append(args, loopbackFlags...)
	}
	return command{host: host, args: args}
}

// startNode starts nick's node on the loopback interface.
func (c testCluster) startNode(nick string, args ...string) *process {
	c.t.Helper()
	return c.buildCommand(nil, nick, args...).start(c.t)
}

// writeFile writes text to a file in c.dir and returns its path. The file is executable, so
// that it can be an engine script.
func (c testCluster) writeFile(name, text string) string {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		c.t.Fatal(err)
	}
	return path
}

// writeCardList writes the certificates of nicks to a file for --callers or --admit, and
// returns its path.
func (c testCluster) writeCardList(nicks ...string) string {
	c.t.Helper()
	var cards string
	for _, nick := range nicks {
		cards += startTombola(c.t, "card", "export", "--home", c.homeDir(nick), "--nick", nick).requireSuccess().stdoutText()
	}
	return c.writeFile(strings.Join(nicks, "+")+".pem", cards)
}

// auditTranscript returns the verdict events of an audit of nick's transcript, which must be
// complete.
func (c testCluster) auditTranscript(nick string) []event {
	c.t.Helper()
	return startTombola(c.t, "audit", "--json", c.transcriptPath(nick)).requireSuccess().listEvents("verdict")
}
