package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
)

// A tmuxTerminal is a tmux session that runs one command.
type tmuxTerminal struct {
	t      *testing.T
	socket string
}

func startInTerminal(t *testing.T, env []string, args ...string) tmuxTerminal {
	cardtest.RequireProgram(t, "tmux")
	dir, err := os.MkdirTemp("", "tmux") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	term := tmuxTerminal{t, filepath.Join(dir, "s")}
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", term.socket, "kill-server").Run()
		os.RemoveAll(dir)
	})
	line := slices.Concat([]string{"env", "PATH=" + os.Getenv("PATH")}, env, []string{"tombola"}, args, loopbackFlags)
	for i, word := range line {
		line[i] = quoteShellWord(word)
	}
	term.runTmux("-u", "-f", os.DevNull, "new-session", "-d", "-x", "100", "-y", "40", "sh", "-c", strings.Join(line, " ")+`; echo "exit status $?"; cat`)
	return term
}

func (term tmuxTerminal) runTmux(args ...string) string {
	out, err := exec.Command("tmux", append([]string{"-S", term.socket}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

// waitForScreen waits until the screen content matches pattern, and returns the content.
func (term tmuxTerminal) waitForScreen(pattern string) string {
	term.t.Helper()
	deadline := time.After(testTimeout)
	for tick := time.Tick(50 * time.Millisecond); ; {
		screen := term.runTmux("capture-pane", "-p", "-J", "-S", "-100")
		if regexp.MustCompile(pattern).MatchString(screen) {
			return screen
		}
		select {
		case <-tick:
		case <-deadline:
			term.t.Fatalf("timed out waiting for the screen to match %s:\n%s", pattern, screen)
		}
	}
}

func (term tmuxTerminal) pressKeys(keys ...string) {
	term.runTmux(append([]string{"send-keys"}, keys...)...)
}

func TestLiveView(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--players", "2", "--deck", "16", "--pace", "100ms", "--deadline", "2m")
	bob := startInTerminal(t, nil, "join", "friday", "--home", c.homeDir("bob"), "--nick", "bob", "--wait", "1m", "--peer", alice.waitForAddr())
	bob.waitForScreen(`(?s)alice \(caller\), bob \(you\), 1 free seat\s+Waiting for 1 more player`)
	c.startNode("carol", "join", "friday", "--peer", alice.waitForAddr())
	v := decodeEvent[bingoVerdict](t, alice.waitForEvent("verdict", 1))
	screen := bob.waitForScreen(`(?s)Round 1: won by ` + v.Winners[0] + `.*Your ticket.*Press q to leave`)
	for _, dealtTicket := range v.Tickets {
		for _, n := range dealtTicket.Numbers {
			if marked := strings.Contains(screen, fmt.Sprintf("[%2d]", n)); marked != slices.Contains(v.Balls, n) {
				t.Errorf("number %d has marked = %v, which contradicts balls %v:\n%s", n, marked, v.Balls, screen)
			}
		}
	}
	bob.pressKeys("q")
	bob.waitForScreen("exit status 0")
}

func TestTerminalPromptsForTokenConsentAndPIN(t *testing.T) {
	t.Parallel()
	c, hsm := newTestCluster(t), cardtest.NewSoftHSM(t)
	uri := hsm.AddToken("bob", cardtest.SelfSigned(t, cardtest.Holder{Name: "Roberto Exemplo", Serial: "BI00000001"}))
	alice := c.startNode("alice", "open", "friday", "--deadline", "2m")
	startJoin := func() tmuxTerminal {
		term := startInTerminal(t, []string{"SOFTHSM2_CONF=" + hsm.Conf}, "join", "friday", "--home", c.homeDir("bob"), "--nick", "bob", "--wait", "1m", "--card", uri, "--peer", alice.waitForAddr())
		term.waitForScreen(`(?s)Roberto Exemplo.*BI00000001.*every transcript.*Send it\? \[y/N\]`)
		return term
	}
	declined := startJoin()
	declined.pressKeys("Enter")
	declined.waitForScreen(`(?s)nothing was sent.*exit status 1`)

	agreed := startJoin()
	agreed.pressKeys("y", "Enter")
	agreed.waitForScreen("PIN for bob:")
	// The prompt is printed shortly before echo is disabled.
	tty := strings.TrimSpace(agreed.runTmux("display-message", "-p", "#{pane_tty}"))
	for range 1000 {
		if modes, err := exec.Command("stty", "-F", tty).Output(); err != nil || slices.Contains(strings.Fields(string(modes)), "-echo") {
			break
		}
	}
	agreed.pressKeys(cardtest.PIN, "Enter")
	if screen := agreed.waitForScreen(`bob \(you\)`); strings.Contains(screen, cardtest.PIN) || len(alice.listEvents("seated")) > 2 {
		t.Errorf("the PIN was echoed, or the table has more than 2 seats:\n%s", screen)
	}
	agreed.pressKeys("C-c")
	agreed.waitForScreen("exit status 0")
}
