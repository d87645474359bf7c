package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the command-line scripts in testdata/script. No node in a script uses mDNS
// or listens beyond loopback.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "HOME="+env.WorkDir, "TOMBOLA_NO_MDNS=true", "TOMBOLA_LISTEN=/ip4/127.0.0.1/tcp/0", "GORACE=atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": checkExit, "peer": setPeerVariable, "events": checkEvents},
	})
}

// checkExit implements "exits STATUS CAUSE ARGS...". It runs tombola with ARGS, and requires
// exit status STATUS and one stderr line that contains CAUSE.
func checkExit(ts *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	err := ts.Exec("tombola", args[2:]...)
	if !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("expected exit status %s, got %v", args[0], err)
	}
	if line := ts.ReadFile("stderr"); strings.Count(line, "\n") != 1 || !strings.HasPrefix(line, "tombola: ") || !strings.Contains(line, args[1]) {
		ts.Fatalf("expected one stderr line that contains %q", args[1])
	}
}

// setPeerVariable implements "peer HOME TABLE SEATS". It waits until TABLE in HOME has SEATS
// occupied seats, then sets TOMBOLA_PEER to the address of that node.
func setPeerVariable(ts *testscript.TestScript, _ bool, args []string) {
	deadline := time.After(testTimeout)
	for tick := time.Tick(50 * time.Millisecond); ; {
		addr, _ := os.ReadFile(ts.MkAbs(args[0] + "/address"))
		logs, _ := os.ReadDir(ts.MkAbs(args[0] + "/tables"))
		if len(addr) > 0 && len(logs) > 0 && ts.Exec("tombola", "players", args[1], "--home", args[0], "--json") == nil &&
			strconv.Itoa(strings.Count(ts.ReadFile("stdout"), "\n")) == args[2] {
			ts.Setenv("TOMBOLA_PEER", string(addr))
			return
		}
		select {
		case <-tick:
		case <-deadline:
			ts.Fatalf("timed out waiting for %s seats at table %q", args[2], args[1])
		}
	}
}

// checkEvents checks that every line of the last output is an event with a time in nanoseconds.
func checkEvents(ts *testscript.TestScript, _ bool, _ []string) {
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		var e struct{ Event, Time string }
		ts.Check(json.Unmarshal([]byte(line), &e))
		if _, err := time.Parse("2006-01-02T15:04:05.000000000Z07:00", e.Time); err != nil || e.Event == "" {
			ts.Fatalf("line %q lacks an event name or a valid time: %v", line, err)
		}
	}
}
