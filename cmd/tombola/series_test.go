package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tombola-p2p/tombola/game"
)

// A typingNode is a node whose standard input is a pipe.
type typingNode struct {
	*process
	typeLine func(line string)
}

func (c testCluster) startTypingNode(nick string, args ...string) typingNode {
	p, typeLine := startWithInput(c.t, c.buildCommand(nil, nick, args...))
	return typingNode{p, typeLine}
}

// openSeries opens alice's table of 1000 short rounds. flags override the defaults.
func (c testCluster) openSeries(playerCount int, flags ...string) typingNode {
	args := []string{"open", "friday", "--auto", "--players", fmt.Sprint(playerCount), "--play", "--rounds", "1000", "--deck", "8", "--pace", "100ms", "--deadline", "2m"}
	return c.startTypingNode("alice", append(args, flags...)...)
}

func (c testCluster) joinSeries(nick string, peer typingNode, flags ...string) typingNode {
	return c.startTypingNode(nick, append([]string{"join", "friday", "--auto", "--peer", peer.waitForAddr()}, flags...)...)
}

// waitForMatch returns the fields of p's first event with name that satisfies matches.
func (p *process) waitForMatch[T any](name string, matches func(T) bool) (fields T) {
	p.t.Helper()
	p.waitUntil("a matching "+name+" event", func() bool {
		return slices.ContainsFunc(filterEvents(p.events, name), func(e event) bool {
			fields = decodeEvent[T](p.t, e)
			return matches(fields)
		})
	})
	return fields
}

func (p *process) waitForNick(eventName, nick string) {
	p.t.Helper()
	p.waitForMatch(eventName, func(e struct{ Nick string }) bool { return e.Nick == nick })
}

// waitForSeats returns the first change after afterRound to a roster of exactly nicks, which must be sorted.
func (p *process) waitForSeats(afterRound int, nicks ...string) game.MembershipChange {
	p.t.Helper()
	return p.waitForMatch("membership", func(change game.MembershipChange) bool {
		return change.Round > afterRound && slices.Equal(slices.Sorted(slices.Values(change.Seats)), nicks)
	})
}

// requireFinishedRound waits for the verdict of round, which must be finished with ticketCount tickets.
func (p *process) requireFinishedRound(round, ticketCount int) {
	p.t.Helper()
	type verdict struct {
		Round     int
		Status    game.Status
		Tickets   []any
		Convicted []any
	}
	v := p.waitForMatch("verdict", func(v verdict) bool { return v.Round == round })
	if v.Status != game.Finished || len(v.Tickets) != ticketCount || len(v.Convicted) > 0 {
		p.t.Fatalf("verdict is %+v, expected finished with %d tickets and no conviction", v, ticketCount)
	}
}

func (p *process) sendSignal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// endSeries ends alice's table, and requires that every node exits with 0 and that her transcript audits.
func (c testCluster) endSeries(alice typingNode, others ...typingNode) {
	c.t.Helper()
	alice.typeLine("End")
	roundCount := decodeEvent[game.Ended](c.t, alice.requireSuccess().waitForEvent("ended", 1)).Rounds
	for _, other := range others {
		if ended := decodeEvent[game.Ended](c.t, other.requireSuccess().waitForEvent("ended", 1)); ended.Rounds != roundCount {
			c.t.Errorf("%v ended after %d rounds, expected %d", other.args, ended.Rounds, roundCount)
		}
	}
	if verdictCount := len(c.auditTranscript("alice")); verdictCount != roundCount {
		c.t.Errorf("the audit has %d verdicts, expected %d", verdictCount, roundCount)
	}
}

func TestStartWithFewerThenLatecomerThenEnd(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(3)
	bob := c.joinSeries("bob", alice)
	alice.waitForNick("seated", "bob")
	bob.typeLine("start")
	bob.waitForNotice("Only the opener can do that")
	alice.typeLine("  START ")
	bob.requireFinishedRound(2, 2)

	tables := startTombola(t, append([]string{"tables", "--json", "--home", c.homeDir("nobody"), "--peer", alice.waitForAddr()}, loopbackFlags...)...)
	if listed := decodeEvent[struct{ Free int }](t, tables.waitForEvent("listed", 1)); listed.Free != 2 {
		t.Errorf("tables lists %d free seats, expected 2", listed.Free)
	}
	carol := c.joinSeries("carol", alice)
	change := carol.waitForSeats(0, "alice", "bob", "carol")
	carol.requireFinishedRound(change.Round, 3)
	if first := decodeEvent[struct{ Round int }](t, carol.waitForEvent("ball", 1)); first.Round != 1 {
		t.Errorf("a latecomer's first JSON ball is of round %d, expected 1", first.Round)
	}
	c.endSeries(alice, bob, carol)
}

func TestLatecomerInPlainTextSkipsPastBalls(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(1, "--pace", "400ms")
	alice.waitForEvent("seated", 1)
	alice.typeLine("start")
	alice.waitForEvent("verdict", 1)
	alice.waitForMatch("ball", func(ball struct{ Round int }) bool { return ball.Round == 2 })
	join := c.buildCommand(nil, "bob", "join", "friday", "--peer", alice.waitForAddr())
	join.args = append(join.args, "--json=false")
	bob := join.start(t)
	bob.waitForOutput("Ticket of bob")
	beforeVerdict, _, hasVerdict := strings.Cut(bob.stdoutText(), "Round 1: won by alice")
	if !hasVerdict || strings.Contains(beforeVerdict, "Ball 1:") || !strings.Contains(bob.stdoutText(), "for the next round") {
		t.Errorf("expected round 1's verdict without its balls, and a notice of the wait:\n%s", bob.stdoutText())
	}
}

func TestMajorityLeavesInMidRound(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(2, "--deck", "24")
	bob, carol := c.joinSeries("bob", alice), c.joinSeries("carol", alice)
	alice.waitForEvent("ball", 1)
	bob.typeLine("leave")
	carol.typeLine("Leave")
	bob.requireSuccess()
	carol.requireSuccess()
	alice.requireFinishedRound(1, 3)
	change := alice.waitForSeats(0, "alice")
	alice.requireFinishedRound(change.Round, 1)

	// The card must not be opened again, and this URI matches none.
	bob = c.joinSeries("bob", alice, "--card", "pkcs11:token=absent")
	bob.requireFinishedRound(alice.waitForSeats(change.Round, "alice", "bob").Round, 2)
	c.endSeries(alice, bob)
}

func TestPageAloneDoesNotRejoinLeftTable(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(1)
	bob := c.joinSeries("bob", alice, "--web", "127.0.0.1:0")
	bob.waitForEvent("ball", 1)
	bob.typeLine("leave")
	bob.requireSuccess()
	page := c.startNode("bob", "--web", "127.0.0.1:0", "--peer", alice.waitForAddr())
	page.waitForEvent("web", 1)
	alice.waitForEvent("verdict", len(alice.listEvents("verdict"))+3)
	if tableCount := len(page.listEvents("table")); tableCount != 0 {
		t.Errorf("the page has entered %d tables, expected 0", tableCount)
	}
}

func TestPipedLeaveFollowsPipedMoves(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startTypingNode("alice", "open", "friday", "--game", "chess", "--deadline", "2m")
	bob := c.joinSeries("bob", alice, "--auto=false")
	white, black := alice, bob
	if decodeEvent[struct{ White string }](t, alice.waitForEvent("begin", 1)).White != "alice" {
		white, black = bob, alice
	}
	white.typeLine("f3\ng4\nleave")
	black.typeLine("e5\nhelp\nQh4\nleave")
	for _, n := range []typingNode{alice, bob} {
		if v := decodeEvent[chessVerdict](t, n.requireSuccess().waitForEvent("verdict", 1)); v.Reason != "checkmate" {
			t.Errorf("verdict is %+v, expected checkmate", v)
		}
	}
}

func TestOpenerContinuesWithoutKilledMajority(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(2, "--deck", "40", "--deadline", "6s")
	bob, carol := c.joinSeries("bob", alice), c.joinSeries("carol", alice)
	alice.waitForEvent("ball", 2)
	bob.kill()
	carol.kill()
	stalled := decodeEvent[game.Stalled](t, alice.waitForEvent("stalled", 1))
	if slices.Sort(stalled.Missing); !slices.Equal(stalled.Missing, []string{"bob", "carol"}) {
		t.Errorf("missing seats are %v, expected bob and carol", stalled.Missing)
	}
	alice.typeLine("continue")
	abandoned := decodeEvent[struct {
		Status game.Status
		Balls  []int
	}](t, alice.waitForEvent("verdict", 1))
	change := alice.waitForSeats(0, "alice")
	if abandoned.Status != game.Abandoned || len(abandoned.Balls) < 2 || !change.Forced {
		t.Errorf("verdict is %+v and change is %+v, expected an abandoned round with its balls, and a forced change", abandoned, change)
	}
	alice.requireFinishedRound(2, 1)
	c.endSeries(alice)
}

func TestRemovedSeatReturnsAfterAdmit(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(2)
	bob, carol := c.joinSeries("bob", alice), c.joinSeries("carol", alice)
	alice.waitForEvent("ball", 1)
	alice.typeLine("remove\nremove nobody\nend now\nhelp\nREMOVE Carol")
	for _, text := range []string{"Remove needs a nick", "matches nobody, expected one of", "End takes no argument", "These apply now: remove NICK, end, leave, help."} {
		alice.waitForNotice(text)
	}
	carol.requireFailure("removed this seat from the table; to come back, run `tombola join` again")
	change := bob.waitForSeats(0, "alice", "bob")

	carol = c.joinSeries("carol", alice)
	carol.waitForNotice("wait for the host's approval")
	alice.waitForMatch("applicant", func(a game.Application) bool { return a.Nick == "carol" && a.NeedsApproval })
	alice.typeLine("admit carol")
	carol.requireFinishedRound(carol.waitForSeats(change.Round, "alice", "bob", "carol").Round, 3)
	c.endSeries(alice, bob, carol)
}

func TestQuittingBeforeStartFreesSeat(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(2)
	for nick, signal := range map[string]syscall.Signal{"bob": syscall.SIGINT, "carol": syscall.SIGTERM} {
		joiner := c.joinSeries(nick, alice)
		joiner.waitForNick("seated", nick)
		joiner.sendSignal(signal)
		joiner.requireSuccess()
		alice.waitForNick("departed", nick)
	}
	dave, erin := c.joinSeries("dave", alice), c.joinSeries("erin", alice)
	alice.requireFinishedRound(1, 3)
	dave.sendSignal(syscall.SIGTERM)
	dave.requireSuccess()
	dave = c.joinSeries("dave", alice)
	dave.requireFinishedRound(2, 3)
	if departedCount := len(alice.listEvents("departed")); departedCount != 2 {
		t.Errorf("%d seats have departed, expected 2: SIGTERM after the start keeps the seat", departedCount)
	}
	c.endSeries(alice, dave, erin)
}

func TestOpenerCallsTableOff(t *testing.T) {
	for name, callOff := range map[string]func(typingNode){
		"SIGINT": func(alice typingNode) { alice.sendSignal(syscall.SIGINT) },
		"end":    func(alice typingNode) { alice.typeLine("end") },
		"leave":  func(alice typingNode) { alice.typeLine("leave") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTestCluster(t)
			alice := c.openSeries(2)
			bob := c.joinSeries("bob", alice, "--auto=false")
			bob.waitForNick("seated", "bob")
			callOff(alice)
			alice.requireSuccess()
			bob.requireSuccess().waitForNotice("called the table off")
			if table := decodeEvent[struct{ Resumed bool }](t, c.openSeries(2).waitForEvent("table", 1)); table.Resumed {
				t.Error("the same command resumed a table that was called off")
			}
		})
	}
}
