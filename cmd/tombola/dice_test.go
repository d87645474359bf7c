package main

import (
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game/dice"
)

// diceVerdict is the documented part of the dice verdict event.
type diceVerdict struct {
	Status, Reason string
	Convicted      []struct{ Nick, Reason string }
	Absent         []string
	Bets           []struct {
		Player, Wager, Outcome, Forfeit string
		Stake, Payout                   int64
	}
	Chips map[string]int64
}

// decodeDiceVerdict decodes e and requires each chip total to equal the sum of the bets.
func decodeDiceVerdict(t *testing.T, e event) diceVerdict {
	t.Helper()
	v := decodeEvent[diceVerdict](t, e)
	gains := map[string]int64{}
	for _, b := range v.Bets {
		gains[b.Player] += b.Payout - b.Stake
		gains["alice"] -= b.Payout - b.Stake
	}
	for nick, gain := range v.Chips {
		if gain != gains[nick] {
			t.Fatalf("%s has %d chips, expected %d from the bets: %s", nick, gain, gains[nick], e.raw)
		}
	}
	return v
}

func TestDiceDemo(t *testing.T) {
	p := startTombola(t, strings.Fields("demo --game dice --players 2 --witnesses 1 --bets 4 --deadline 1m --json")...).requireSuccess()
	v := decodeDiceVerdict(t, p.waitForEvent("verdict", 1))
	if v.Status != "finished" || len(v.Bets) != 8 || len(v.Chips) != 3 || len(p.listEvents("bet")) != 8 || decodeEvent[struct{ Caller string }](t, p.waitForEvent("begin", 1)).Caller != "alice" {
		t.Errorf("expected a finished table with 8 bets, 3 chip totals and caller alice:\n%s", p.stdoutText())
	}
}

func TestDiceDemoConvictsCheats(t *testing.T) {
	for kind, cheater := range map[string]string{"signature": "alice", "equivocate": "carol"} {
		p := startTombola(t, strings.Fields("demo --game dice --players 2 --bets 3 --deadline 1m --json --cheat "+kind)...).requireSuccess()
		if v := decodeDiceVerdict(t, p.waitForEvent("verdict", 1)); len(v.Convicted) != 1 || v.Convicted[0].Nick != cheater || v.Convicted[0].Reason != kind {
			t.Errorf("--cheat %s: verdict is %+v, expected only %s convicted", kind, v, cheater)
		}
	}
}

// Only the house can time out here, so a slow machine only causes an earlier forfeit.
func TestDiceWithheldAnswerIsForfeitedOnlyWithWitness(t *testing.T) {
	const demo = "demo --game dice --players 1 --bets 200 --json --cheat withhold --longest-pause 10m"
	unwitnessed := startTombola(t, strings.Fields(demo+" --deadline 2s")...)
	witnessed := startTombola(t, strings.Fields(demo+" --deadline 3s --witnesses 1")...)
	unwitnessed.requireFailure("alice owes an answer to bet")
	if v := decodeDiceVerdict(t, unwitnessed.waitForEvent("verdict", 1)); v.Status != "unfinished" || len(v.Convicted) > 0 || !slices.Equal(v.Absent, []string{"alice"}) {
		t.Errorf("verdict without a witness is %+v, expected unfinished with alice absent", v)
	}
	v := decodeDiceVerdict(t, witnessed.requireSuccess().waitForEvent("verdict", 1))
	if last := v.Bets[len(v.Bets)-1]; last.Forfeit != "withhold" || last.Payout < last.Stake || len(v.Convicted) > 0 || !slices.Equal(v.Absent, []string{"alice"}) {
		t.Errorf("verdict with a witness is %+v, expected a withhold forfeit with alice absent", v)
	}
}

// Bets are sent with no delay, so each kill interrupts an open bet.
func TestDiceResumesAfterCrashes(t *testing.T) {
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--game", "dice", "--players", "1", "--deadline", "5m", "--auto")
	join := []string{"join", "friday", "--peer", alice.waitForAddr(), "--auto", "--bets"}
	bob := c.startNode("bob", append(join, "100000")...)
	bob.waitForEvent("bet", 5)
	alice.kill()
	betCountBeforeRestart := len(bob.listEvents("bet"))
	alice = alice.restart()
	bob.waitForEvent("bet", betCountBeforeRestart+5)
	bob.kill()
	betEvents := bob.listEvents("bet")
	bob = c.startNode("bob", append(join, "1")...) // --bets is already reached, so the node leaves

	v := decodeDiceVerdict(t, bob.requireSuccess().waitForEvent("verdict", 1))
	if v.Status != "finished" || len(v.Convicted) > 0 || len(v.Bets) < len(betEvents) {
		t.Fatalf("verdict is %+v, expected finished with no conviction and at least %d bets", v, len(betEvents))
	}
	for i, e := range betEvents {
		if record := decodeEvent[dice.Record](t, e); record.Outcome != v.Bets[i].Outcome || record.Wager != v.Bets[i].Wager {
			t.Errorf("bet %d is %+v in its event and %+v in the verdict", i+1, record, v.Bets[i])
		}
	}
	for _, e := range []event{alice.requireSuccess().waitForEvent("verdict", 1), c.auditTranscript("alice")[0], c.auditTranscript("bob")[0]} {
		if other := decodeDiceVerdict(t, e); !reflect.DeepEqual(other, v) {
			t.Errorf("bob's verdict %+v differs from %+v", v, other)
		}
	}
}

func TestDiceReadsCommandsFromStdin(t *testing.T) {
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--game", "dice", "--players", "1", "--deadline", "5m", "--auto")
	bob := exec.CommandContext(t.Context(), "tombola", c.buildCommand(nil, "bob", "join", "friday", "--peer", alice.waitForAddr()).args...)
	bob.Stdin = strings.NewReader("10 under 50\n101 red\nred\n5 3 4\ncheck\npays\n5 on RED\n1 20/17\n2 slots\nleave\n")
	if err := bob.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bob.Wait() }) // the test's context kills it
	var wagers []string
	for _, b := range decodeDiceVerdict(t, alice.waitForEvent("verdict", 1)).Bets {
		wagers = append(wagers, b.Wager)
	}
	if !slices.Equal(wagers, []string{"under 50", "red", "split 17 20", "slots"}) {
		t.Errorf("wagers are %q, expected under 50, red, split 17 20 and slots", wagers)
	}
	if tableFields := decodeEvent[struct{ Assurance string }](t, alice.waitForEvent("table", 1)); !strings.HasPrefix(tableFields.Assurance, "No witness") {
		t.Errorf("assurance is %q, expected the prefix No witness", tableFields.Assurance)
	}
}

func TestDiceUsageErrors(t *testing.T) {
	for _, args := range []string{"--players 0", "--rounds 2", "--bets -1", "--bets 100001", "--chips 0", "--min-stake 101", "--bankroll 3", "--cheat shuffle"} {
		if p := startTombola(t, strings.Fields("demo --game dice "+args)...); p.waitForExit() != 2 {
			t.Errorf("%s: exit status is %d, expected 2; stderr: %q", args, p.waitForExit(), p.stderrText())
		}
	}
}

func TestDiceLatecomerJoinsAndLeaverKeepsItsBalance(t *testing.T) {
	c := newTestCluster(t)
	alice, typeAtAlice := startWithInput(t, c.buildCommand(nil, "alice", "open", "friday", "--game", "dice", "--players", "2", "--deadline", "5m"))
	join := []string{"join", "friday", "--peer", alice.waitForAddr()}
	bob, typeAtBob := startWithInput(t, c.buildCommand(nil, "bob", join...))
	alice.waitForEvent("seated", 2)
	typeAtAlice("start")
	typeAtBob("10 red")
	bob.waitForEvent("bet", 1)

	carol, typeAtCarol := startWithInput(t, c.buildCommand(nil, "carol", join...))
	typeAtCarol("7 under 50")
	alice.waitForEvent("bet", 2)
	typeAtBob("10 red\nleave")
	bob.requireSuccess()
	alice.waitForEvent("membership", 2)

	bob = c.startNode("bob", append(join, "--auto", "--bets", "3")...)
	alice.waitForEvent("left", 2)
	typeAtAlice("leave")
	v := decodeDiceVerdict(t, carol.waitForEvent("verdict", 1))
	typeAtCarol("leave")
	carol.requireSuccess()
	if v.Status != "finished" || len(v.Bets) != 4 || len(v.Convicted)+len(v.Absent) > 0 {
		t.Fatalf("verdict is %+v, expected finished with 3 bets of bob and 1 of carol", v)
	}
	if last := decodeEvent[dice.Record](t, alice.waitForEvent("bet", 4)); last.Index != 3 || int64(last.Balance) != 1000+v.Chips["bob"] {
		t.Errorf("bob's last bet is %+v, expected index 3 and balance %d", last, 1000+v.Chips["bob"])
	}
	alice.requireSuccess()
	bob.requireSuccess()
	for _, nick := range []string{"alice", "bob", "carol"} {
		if audited := decodeDiceVerdict(t, c.auditTranscript(nick)[0]); !reflect.DeepEqual(audited, v) {
			t.Errorf("%s's transcript gives %+v, expected %+v", nick, audited, v)
		}
	}
}

func TestDiceLastPlayerLeaves(t *testing.T) {
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--game", "dice", "--players", "1", "--deadline", "5m", "--auto")
	bob, typeAtBob := startWithInput(t, c.buildCommand(nil, "bob", "join", "friday", "--peer", alice.waitForAddr()))
	typeAtBob("10 red\nleave")
	for nick, p := range map[string]*process{"alice": alice, "bob": bob} {
		if v := decodeDiceVerdict(t, p.requireSuccess().waitForEvent("verdict", 1)); v.Status != "finished" || len(v.Bets) != 1 || len(c.auditTranscript(nick)) != 1 {
			t.Errorf("%s's verdict is %+v, expected finished with 1 bet", nick, v)
		}
	}
}

func TestDiceEndReplyNamesTheOpenBets(t *testing.T) {
	c := newTestCluster(t)
	alice, typeAtAlice := startWithInput(t, c.buildCommand(nil, "alice", "open", "friday", "--game", "dice", "--players", "1", "--deadline", "5m"))
	_, typeAtBob := startWithInput(t, c.buildCommand(nil, "bob", "join", "friday", "--peer", alice.waitForAddr()))
	typeAtBob("10 red")
	alice.waitForEvent("bet", 1)
	typeAtAlice("end")
	alice.waitForOutput("The table ends once the open bets are decided.")
}
