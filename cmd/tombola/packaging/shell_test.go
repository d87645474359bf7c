package packaging

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const repositoryRoot = "../../.."

// A shell runs programs in dir, with env added to the test's environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) withEnv(env ...string) shell { return shell{s.t, s.dir, slices.Concat(s.env, env)} }

func (s shell) withDir(dir string) shell { return shell{s.t, dir, s.env} }

// newCommand returns a command that is killed shortly before the test binary times
// out, so that a hang still reports its output and cleans up.
func (s shell) newCommand(args ...string) *exec.Cmd {
	ctx := context.WithoutCancel(s.t.Context()) // clean-ups run commands too
	if deadline, ok := s.t.Deadline(); ok && time.Until(deadline) > time.Minute {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-time.Minute))
		s.t.Cleanup(cancel)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	inheritedEnv := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TOMBOLA_") })
	cmd.Dir = s.dir
	cmd.Env = slices.Concat(inheritedEnv, s.env)
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// tryRun returns a program's output. Its error includes stdout and stderr.
func (s shell) tryRun(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := s.newCommand(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// mustRun returns the output of a program that must succeed.
func (s shell) mustRun(args ...string) string {
	s.t.Helper()
	out, err := s.tryRun(args...)
	requireNoError(s.t, err)
	return out
}

// expectFailure runs a program that must exit with status and print cause.
func (s shell) expectFailure(status int, cause string, args ...string) {
	s.t.Helper()
	out, err := s.newCommand(args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != status || !strings.Contains(string(out), cause) {
		s.t.Fatalf("%v returned %v with output %q, expected status %d and %q", args, err, out, status, cause)
	}
}

// runOnCleanup runs a program when the test ends.
func (s shell) runOnCleanup(args ...string) {
	s.t.Cleanup(func() {
		if _, err := s.tryRun(args...); err != nil {
			s.t.Error(err)
		}
	})
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// skipOrFail skips the test, or fails it when CI is set.
func skipOrFail(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func requirePrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			skipOrFail(t, program+" is not installed")
		}
	}
}

// copyWorkingTree returns a shell in a copy of the working tree, without the files that git
// ignores. Reading every file here is also what tells go test that a cached
// result is out of date.
func copyWorkingTree(t *testing.T) shell {
	t.Helper()
	if !*runBuildTests {
		t.Skip("the test rebuilds the program; run it with -builds and -timeout 30m")
	}
	requirePrograms(t, "git")
	files, err := shell{t: t, dir: repositoryRoot}.tryRun("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		skipOrFail(t, "this is not a git checkout")
	}
	dir := t.TempDir()
	for name := range strings.SplitSeq(strings.TrimSuffix(files, "\x00"), "\x00") {
		info, err := os.Stat(filepath.Join(repositoryRoot, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted, and not committed yet
		}
		requireNoError(t, err)
		writeFile(t, filepath.Join(dir, name), readFile(t, filepath.Join(repositoryRoot, name)), info.Mode())
	}
	return shell{t: t, dir: dir}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, text string, mode fs.FileMode) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireNoError(t, os.WriteFile(path, []byte(text), mode))
}

func expectContains(t *testing.T, text, expected string) {
	t.Helper()
	if !strings.Contains(text, expected) {
		t.Errorf("%q is missing from:\n%s", expected, text)
	}
}

func expectEqual(t *testing.T, label, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s is %q, expected %q", label, actual, expected)
	}
}
