package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tombola-p2p/tombola/game/bingo"
)

// startTypingWebNode starts nick's node with a page, and with a pipe as standard input.
func (c testCluster) startTypingWebNode(nick string, args ...string) typingNode {
	return c.startTypingNode(nick, append(args, "--web", "127.0.0.1:0")...)
}

// openHostedTable opens or resumes alice's table of three seats, so that it has no roster
// until she starts a round.
func (c testCluster) openHostedTable(flags ...string) typingNode {
	args := []string{"open", "friday", "--rules", "classic", "--players", "2", "--pace", "0", "--deadline", "1m"}
	alice := c.startTypingWebNode("alice", append(args, flags...)...)
	alice.waitForNick("seated", "alice")
	return alice
}

// joinHostedTable takes or resumes the seat of bob.
func (c testCluster) joinHostedTable(peer typingNode) typingNode {
	bob := c.startTypingWebNode("bob", "join", "friday", "--peer", peer.waitForAddr())
	bob.waitForNick("seated", "bob")
	return bob
}

func (p *process) registerGuest(name string, ticketCount int) {
	p.t.Helper()
	postJSON(p.t, p.waitForURLs().GuestURL, "/guest/join", map[string]any{"name": name, "tickets": ticketCount})
}

func (p *process) stopWithSignal(signal syscall.Signal) *process {
	p.t.Helper()
	p.sendSignal(signal)
	return p.requireSuccess()
}

func (p *process) requireResumed(expected bool) {
	p.t.Helper()
	if table := decodeEvent[struct{ Resumed bool }](p.t, p.waitForEvent("table", 1)); table.Resumed != expected {
		p.t.Fatalf("resumed is %t, expected %t", table.Resumed, expected)
	}
}

// requireDealtGuestTickets checks how many tickets seatNick holds for others in p's first deal.
func (p *process) requireDealtGuestTickets(seatNick string, expectedCount int) {
	p.t.Helper()
	if count := countGuestTickets(decodeEvent[bingo.Dealt](p.t, p.waitForEvent("dealt", 1)).Tickets, seatNick); count != expectedCount {
		p.t.Errorf("%s holds %d tickets for others, expected %d", seatNick, count, expectedCount)
	}
}

func TestSignalBeforeRosterKeepsTableWithGuestsOrPaper(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTestCluster(t)
			alice := c.openHostedTable()
			bob := c.joinHostedTable(alice)
			c.sellPaper(alice.process, "alice", 7)
			alice.stopWithSignal(signal).waitForNotice("Run the same command to resume it. To call it off, resume it and type end")

			alice = c.openHostedTable("--peer", bob.waitForAddr())
			alice.requireResumed(true)
			alice.registerGuest("Dora", 2)
			startHostedRound(alice.process, 1)
			bob.requireDealtGuestTickets("alice", 9)
		})
	}
}

func TestSignalBeforeRosterKeepsSeatWithGuests(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openHostedTable()
	bob := c.joinHostedTable(alice)
	bob.registerGuest("Dora", 2)
	bob.stopWithSignal(syscall.SIGINT).waitForNotice("To give it up, resume it and type leave")

	c.joinHostedTable(alice).requireResumed(true)
	startHostedRound(alice.process, 1)
	alice.requireDealtGuestTickets("bob", 2)
	if departedCount := len(alice.listEvents("departed")); departedCount != 0 {
		t.Errorf("%d seats have departed, expected 0", departedCount)
	}
}

func TestKeptTableAndSeatCanBeGivenUp(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openHostedTable()
	alice.registerGuest("Dora", 1)
	alice.stopWithSignal(syscall.SIGINT)
	alice = c.openHostedTable()
	alice.requireResumed(true)

	bob := c.joinHostedTable(alice)
	bob.registerGuest("Emil", 1)
	bob.stopWithSignal(syscall.SIGINT)
	bob = c.joinHostedTable(alice)
	bob.typeLine("leave")
	bob.requireSuccess()
	alice.waitForNick("departed", "bob")

	alice.typeLine("end")
	alice.waitForEvent("ended", 1)
	alice.stopWithSignal(syscall.SIGINT)
	for _, p := range []typingNode{alice, bob} {
		if output := p.stdoutText(); strings.Contains(output, "is kept") {
			t.Errorf("output is %q, expected no notice that the seat is kept", output)
		}
	}
	c.openHostedTable().requireResumed(false)
}

func TestSignalBeforeRosterCallsOffHostedTableWithoutTickets(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	c.openHostedTable().stopWithSignal(syscall.SIGINT)
	c.openHostedTable().requireResumed(false)
}

func TestSignalInRoundKeepsHostedTable(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openHostedTable()
	bob := c.joinHostedTable(alice)
	alice.registerGuest("Dora", 2)
	startHostedRound(alice.process, 1)
	bob.waitForEvent("dealt", 1)
	alice.stopWithSignal(syscall.SIGINT)

	alice = c.openHostedTable("--peer", bob.waitForAddr())
	alice.requireResumed(true)
	alice.requireDealtGuestTickets("alice", 2)
	postJSON(t, alice.waitForURLs().URL, "/api/game/call", map[string]any{"round": 1, "ball": 1})
	bob.waitForEvent("ball", 1)
	if departedCount := len(bob.listEvents("departed")); departedCount != 0 {
		t.Errorf("%d seats have departed, expected 0", departedCount)
	}
}
