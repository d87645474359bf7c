//go:build unix

package main

import (
	"syscall"
	"testing"

	"github.com/tombola-p2p/tombola/game"
)

type tableFields struct {
	Code     string
	Resumed  bool
	Replaced []string
}

// listTables returns the tables that a newcomer sees through peer.
func (c testCluster) listTables(peer typingNode) (tables []tableFields) {
	args := append([]string{"tables", "--json", "--home", c.homeDir("nobody"), "--peer", peer.waitForAddr()}, loopbackFlags...)
	for _, e := range startTombola(c.t, args...).requireSuccess().listEvents("listed") {
		tables = append(tables, decodeEvent[tableFields](c.t, e))
	}
	return tables
}

func (p *process) waitForTable(ordinal int) tableFields {
	p.t.Helper()
	return decodeEvent[tableFields](p.t, p.waitForEvent("table", ordinal))
}

// requireTable requires that p's table event number ordinal is for a new seat at the table with code.
func (p *process) requireTable(ordinal int, code string) {
	p.t.Helper()
	if table := p.waitForTable(ordinal); table.Code != code || table.Resumed {
		p.t.Fatalf("table %d of %v is %+v, expected a new seat at %s", ordinal, p.args, table, code)
	}
}

func TestReopenedTableReplacesWaitingTable(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(5)
	waiting, stored := c.joinSeries("bob", alice), c.joinSeries("carol", alice)
	waiting.waitForEvent("seated", 3)
	stored.waitForEvent("seated", 3)
	old := alice.waitForTable(1)
	stored.kill()
	alice.kill()

	alice = c.openSeries(3)
	table := alice.waitForTable(1)
	if len(table.Replaced) != 1 || table.Replaced[0] != old.Code {
		t.Errorf("the new table replaces %v, expected %s", table.Replaced, old.Code)
	}
	stored = c.joinSeries("carol", alice, "--peer", waiting.waitForAddr())
	waiting.requireTable(2, table.Code)
	stored.waitForMatch("table", func(joined tableFields) bool { return joined.Code == table.Code })
	if tables := c.listTables(waiting); len(tables) != 1 || tables[0].Code != table.Code {
		t.Errorf("a newcomer sees %+v, expected only %s", tables, table.Code)
	}
	c.joinSeries("dave", waiting).requireTable(1, table.Code)
	waiting.requireFinishedRound(1, 4)

	alice.kill()
	if reopened := c.openSeries(5).waitForTable(1); reopened.Resumed {
		t.Errorf("the first command resumed %s, which its opener has replaced", reopened.Code)
	}
}

func TestJoinBeforeNextOpenReachesNewTable(t *testing.T) {
	t.Parallel()
	for name, earlyNicks := range map[string][]string{"one seat": {"bob"}, "a majority": {"bob", "carol"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTestCluster(t)
			alice := c.openSeries(2, "--deck", "40")
			nodes := map[string]typingNode{"bob": c.joinSeries("bob", alice), "carol": c.joinSeries("carol", alice)}
			nodes["bob"].waitForEvent("ball", 2)
			nodes["carol"].waitForEvent("ball", 2)
			for _, n := range []typingNode{alice, nodes["bob"], nodes["carol"]} {
				n.kill()
			}
			peer := alice
			for _, nick := range earlyNicks {
				peer = c.joinSeries(nick, peer)
				if table := peer.waitForTable(1); !table.Resumed {
					t.Fatalf("%s has table %+v, expected the crashed seat's game", nick, table)
				}
				nodes[nick] = peer
			}
			alice = c.openSeries(2, "--new", "--peer", peer.waitForAddr())
			code := alice.waitForTable(1).Code
			if len(earlyNicks) == 1 {
				c.joinSeries("carol", alice)
			}
			for _, nick := range earlyNicks {
				nodes[nick].requireTable(2, code)
			}
			alice.requireFinishedRound(1, 3)
		})
	}
}

func TestAnotherCardDoesNotReplaceTable(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(2)
	bob := c.joinSeries("bob", alice)
	bob.waitForNick("seated", "bob")
	namesake := c.buildCommand(nil, "namesake", "open", "friday", "--peer", bob.waitForAddr())
	namesake.args = append(namesake.args, "--nick", "alice")
	namesake.start(t).waitForEvent("table", 1)
	if tables := c.listTables(bob); len(tables) != 2 {
		t.Fatalf("tables are %+v, expected 2", tables)
	}
	c.joinSeries("carol", bob).requireFailure("2 tables are named friday")
	alice.typeLine("start")
	bob.requireFinishedRound(1, 2)
	if tableCount := len(bob.listEvents("table")); tableCount != 1 {
		t.Errorf("bob has entered %d tables, expected 1", tableCount)
	}
}

func TestEndedTableIsNotResumedAfterCrash(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(1, "--auto=false")
	bob := c.joinSeries("bob", alice, "--auto=false")
	alice.waitForEvent("ball", 1)
	alice.typeLine("end")
	for _, n := range []typingNode{alice, bob} {
		n.waitForEvent("ended", 1)
	}
	alice.kill()
	bob.kill()
	alice = c.openSeries(1, "--auto=false")
	code := alice.waitForTable(1).Code
	alice.requireTable(1, code)
	c.joinSeries("bob", alice).requireTable(1, code)
}

func TestOpenerSeesRefusedApplicants(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(2, "--admit", c.writeCardList("bob", "carol", "dave", "erin"))
	bob := c.joinSeries("bob", alice)
	bob.waitForNick("seated", "bob")
	requireRefusal := func(ordinal int, expected game.Refused) {
		t.Helper()
		if refused := decodeEvent[game.Refused](t, alice.waitForEvent("refused", ordinal)); refused != expected {
			t.Errorf("refusal %d is %+v, expected %+v", ordinal, refused, expected)
		}
	}
	c.joinSeries("mallory", alice).requireFailure("admission list")
	requireRefusal(1, game.Refused{Nick: "mallory", Reason: "not_listed"})
	namesake := c.buildCommand(nil, "erin", "join", "friday", "--peer", alice.waitForAddr())
	namesake.args = append(namesake.args, "--nick", "Bob")
	namesake.start(t).requireFailure("is taken")
	requireRefusal(2, game.Refused{Nick: "Bob", Reason: "nick"})

	// Both Joins are stored while the opener is suspended, and only one fits.
	alice.sendSignal(syscall.SIGSTOP)
	carol, dave := c.joinSeries("carol", bob), c.joinSeries("dave", bob)
	carol.waitForEvent("table", 1)
	dave.waitForEvent("table", 1)
	alice.sendSignal(syscall.SIGCONT)
	loser := map[string]string{"carol": "dave", "dave": "carol"}[decodeEvent[game.Seated](t, alice.waitForEvent("seated", 3)).Nick]
	requireRefusal(3, game.Refused{Nick: loser, Reason: "full"})
	if refusedCount := len(bob.listEvents("refused")); refusedCount != 0 {
		t.Errorf("a player shows %d refusals, expected 0", refusedCount)
	}
}

func TestNobodyWaitsForDepartedOpener(t *testing.T) {
	t.Parallel()
	for name, callers := range map[string][]string{"no other caller": {"alice"}, "a second caller": {"alice", "bob"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTestCluster(t)
			// Any wait for alice would exceed testTimeout.
			alice := c.openSeries(2, "--rounds", "3", "--deck", "16", "--deadline", "10m", "--callers", c.writeCardList(callers...))
			bob, carol := c.joinSeries("bob", alice), c.joinSeries("carol", alice)
			alice.waitForEvent("ball", 1)
			alice.typeLine("leave")
			alice.requireSuccess()
			for _, n := range []typingNode{bob, carol} {
				n.requireSuccess().requireFinishedRound(1, 3)
				if len(callers) > 1 {
					n.requireFinishedRound(3, 2)
				} else if ended := decodeEvent[game.Ended](t, n.waitForEvent("ended", 1)); ended.Rounds != 1 {
					t.Errorf("the table ended after %d rounds, expected 1", ended.Rounds)
				}
			}
		})
	}
}
