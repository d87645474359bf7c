package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/discovery/netlab"
)

const awaitingSyncNotice = "signs nothing until it has synced"

func (p *process) waitForNotice(text string) {
	p.t.Helper()
	p.waitUntil("a notice with "+text, func() bool {
		return slices.ContainsFunc(filterEvents(p.events, "notice"), func(e event) bool { return bytes.Contains(e.raw, []byte(text)) })
	})
}

// startWithInput starts c with a pipe as its standard input, and returns a
// function that writes a line to it.
func startWithInput(t testing.TB, c command) (*process, func(line string)) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	c.stdin = reader
	return c.start(t), func(line string) {
		if _, err := io.WriteString(writer, line+"\n"); err != nil {
			t.Fatal(err)
		}
	}
}

func TestChessRecoversMoveLostFromLog(t *testing.T) {
	l := newParallelLAN(t)
	type player struct {
		*process
		nick     string
		typeLine func(string)
	}
	startPlayer := func(nick string, args ...string) *player {
		p, typeLine := startWithInput(t, l.buildCommand(l.hosts[nick], nick, args...))
		return &player{p, nick, typeLine}
	}
	white, black := startPlayer("alice", "open", "match", "--game", "chess"), startPlayer("bob", "join", "match")
	if decodeEvent[struct{ White string }](t, white.waitForEvent("begin", 1)).White != "alice" {
		white, black = black, white
	}
	white.waitForNotice("move 1")
	home, backup := l.homeDir(white.nick), t.TempDir()
	if err := os.CopyFS(backup, os.DirFS(home)); err != nil {
		t.Fatal(err)
	}
	white.typeLine("f3")
	black.waitForEvent("move", 1)
	white.kill()
	l.hosts[white.nick].SetLinksDown()
	if err := os.RemoveAll(home); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(backup, home); err != nil {
		t.Fatal(err)
	}

	white.process, white.typeLine = startWithInput(t, white.command)
	white.typeLine("g4") // legal as move 1 too, where it would convict the seat
	white.waitForEvent("table", 1)
	time.Sleep(5 * time.Second)
	white.waitForNotice(awaitingSyncNotice)
	l.hosts[white.nick].SetLinksUp()
	black.typeLine("e5\nQh4")
	for _, p := range []*player{white, black} {
		v := decodeEvent[chessVerdict](t, p.waitForEvent("verdict", 1))
		if v.Reason != "checkmate" || len(v.Convicted) > 0 || strings.Join(v.Moves, " ") != "f2f3 e7e5 g2g4 d8h4" {
			t.Errorf("%s's verdict is %+v, expected checkmate after f2f3 e7e5 g2g4 d8h4 with no conviction", p.nick, v)
		}
	}
}

// stopAfterTwoSeats fills two of three seats at alice's table and kills both nodes. It returns
// the arguments that resume the table.
func stopAfterTwoSeats(c testCluster, flags ...string) []string {
	open := append([]string{"open", "friday", "--players", "2", "--deck", "8", "--pace", "0"}, flags...)
	alice := c.startNode("alice", open...)
	bob := c.startNode("bob", "join", "friday", "--peer", alice.waitForAddr())
	bob.waitForEvent("seated", 2)
	bob.kill()
	alice.kill()
	return open
}

func TestPipedCommandsEndWaitForSync(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	resume := c.buildCommand(nil, "alice", append(stopAfterTwoSeats(c), "--auto")...)
	alice, typeLine := startWithInput(t, resume)
	carol := c.startNode("carol", "join", "friday", "--peer", alice.waitForAddr())
	carol.waitForEvent("seated", 2)
	alice.waitForNotice(awaitingSyncNotice)
	if seatedCount := len(alice.listEvents("seated")); seatedCount != 2 {
		t.Fatalf("alice shows %d seats without a sync, expected 2", seatedCount)
	}
	typeLine("continue")
	alice.waitForEvent("seated", 3)
	alice.kill()
	carol.kill()

	alice, typeLine = startWithInput(t, resume)
	typeLine("leave")
	alice.requireSuccess().waitForNick("departed", "alice")
}

func TestLiveViewOffersContinueAndLeave(t *testing.T) {
	t.Parallel()
	for _, step := range []struct{ line, expected string }{{"leave", "exit status 0"}, {"continue", "Waiting for 1 more player"}} {
		c := newTestCluster(t)
		alice := startInTerminal(t, nil, append(stopAfterTwoSeats(c), "--home", c.homeDir("alice"), "--nick", "alice")...)
		alice.waitForScreen("This seat was restarted")
		alice.pressKeys("e4", "Enter")
		alice.waitForScreen(`"e4" is not a command now; type one of: .*continue.*leave`)
		alice.pressKeys(step.line, "Enter")
		alice.waitForScreen(step.expected)
	}
}

func TestPageOffersContinueAndLeave(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startNode("alice", stopAfterTwoSeats(c, "--web", "127.0.0.1:0")...)
	tab := browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)
	tab.WaitForText("#awaiting-sync", "waits to sync with another seat")
	tab.WaitForText("#leave-unsynced", "Leave")
	tab.CheckLayout("awaiting-sync")
	c.startNode("carol", "join", "friday", "--peer", alice.waitForAddr())
	tab.Click("#continue")
	tab.Click("dialog button.primary")
	alice.waitForEvent("seated", 3)
	tab.WaitUntil(`!document.querySelector("#awaiting-sync")`)
}

// alice and bob have no network in common, so the watcher must relay the sync.
func TestRestartedSeatSyncsThroughWatcher(t *testing.T) {
	l := newParallelLAN(t)
	secondNetwork := l.AddNetwork()
	l.hosts = map[string]*netlab.Host{"alice": l.hosts["alice"], "bob": l.AddHost(secondNetwork)}
	l.startGame(append(slowGameFlags, "--players", "1", "--deadline", "2m")...)
	l.buildCommand(l.AddHost(l.network, secondNetwork), "bridge", "watch", "friday").start(t)
	l.nodes["bob"].waitForEvent("ball", 1)
	l.nodes["bob"].kill()
	l.nodes["bob"] = l.nodes["bob"].restart()
	l.requireSameVerdict(l.nodes).requireValidWin(t).expectAbsent(t)
}

func TestNodeWithCopyOfRunningHomeExits(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--players", "2", "--deck", "8", "--pace", "0")
	join := []string{"join", "friday", "--auto", "--peer", alice.waitForAddr()}
	bob := c.startNode("bob", join...)
	bob.waitForEvent("seated", 2)
	if err := os.CopyFS(c.homeDir("copy"), os.DirFS(c.homeDir("bob"))); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(filepath.Join(c.homeDir("copy"), "node.json")); err != nil { // the libp2p identity
		t.Fatal(err)
	}
	c.startNode("copy", join...).requireFailure("running elsewhere too")
	c.startNode("carol", join...)
	decodeEvent[bingoVerdict](t, bob.requireSuccess().waitForEvent("verdict", 1)).requireValidWin(t).expectAbsent(t)
}

func TestFinishedTableNeedsNoSync(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--auto", "--players", "1", "--deck", "8", "--pace", "0")
	bob := c.startNode("bob", "join", "friday", "--peer", alice.waitForAddr())
	bob.waitForEvent("verdict", 1)
	alice.requireSuccess()
	bob.kill()
	decodeEvent[bingoVerdict](t, c.startNode("bob", "join", "friday", "--auto").requireSuccess().waitForEvent("verdict", 1)).requireValidWin(t)
}
