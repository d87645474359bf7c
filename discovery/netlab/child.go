package netlab

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
)

// A goroutine cannot be confined to a namespace, so a test runs its own code in
// a host by re-executing the test binary there.

const childJobEnvVar = "NETLAB_CHILD"

// Main is a TestMain for tests that use NewChildCommand. In a child process it
// calls child with the job instead of running the tests. It also raises the
// default of -parallel, because these tests mostly wait.
func Main[Job any](m *testing.M, child func(Job) error) {
	text, isChild := os.LookupEnv(childJobEnvVar)
	if !isChild {
		_ = flag.Set("test.parallel", "6") // the command line is parsed later, and takes precedence
		os.Exit(m.Run())
	}
	var job Job
	err := json.Unmarshal([]byte(text), &job)
	if err == nil {
		err = child(job)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// NewChildCommand returns a command that runs job in h through Main. The
// process is killed when the test ends. wrapper is an optional command prefix.
func NewChildCommand[Job any](h *Host, job Job, wrapper ...string) *exec.Cmd {
	h.lab.t.Helper()
	text, err := json.Marshal(job)
	h.lab.requireNoError(err)
	executable, err := os.Executable()
	h.lab.requireNoError(err)
	argv := slices.Concat(wrapper, []string{executable})
	cmd := h.Command(h.lab.t.Context(), argv[0], argv[1:]...)
	// A data race must terminate the child, or the test would not detect it.
	cmd.Env = append(os.Environ(), childJobEnvVar+"="+string(text), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	return cmd
}
