package dice_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/node/sim"
)

func TestOutageAndSuspendAccuseNobody(t *testing.T) {
	const duration = 30 * messageTimeout
	faults := map[string]func(*testTable){
		"outage": func(tb *testTable) { tb.StartOutage(duration) },
		"suspend of every node": func(tb *testTable) {
			for _, n := range tb.Nodes {
				n.Suspend(duration)
			}
		},
	}
	for _, witnessCount := range []int{0, 1, 3} {
		s := tableConfig{witnesses: witnessCount}
		expected := playHonestBets(t, s)
		for name, injectFault := range faults {
			t.Run(fmt.Sprint(name, " with ", witnessCount, " witnesses"), func(t *testing.T) {
				tb := newTable(s)
				tb.onceAtStep(dice.KindMove, 3, func(*sim.Node, *game.Message) { injectFault(tb) })
				tb.run(t, duration, nil)
				if tb.Nodes[bob].Machine.IsDone() {
					t.Fatal("bob has a verdict before the fault ends")
				}
				expectBets(t, tb.expectVerdict(t, game.Finished, nil, nil), expected)
			})
		}
	}
}

func TestDeadHouseIsReportedByPlayersInContact(t *testing.T) {
	tb := newTable(tableConfig{players: 2, bets: 100})
	tb.onceAtStep(dice.KindMove, 2, func(*sim.Node, *game.Message) { tb.Nodes[alice].Kill() })
	tb.expectVerdict(t, game.Unfinished, nil, []string{"alice"})
	if tb.Elapsed() >= idleTimeout {
		t.Errorf("the table ended after %v of simulated time, expected less than %v", tb.Elapsed(), idleTimeout)
	}
}

func TestHouseOutOfContactClosesChannelAfterLongestPause(t *testing.T) {
	tb := newTable(tableConfig{})
	tb.onceAtStep(dice.KindReply, 2, func(house *sim.Node, _ *game.Message) {
		tb.Nodes[bob].Kill()
		submitIfAllowed(house, dice.CloseTable{})
	})
	tb.run(t, idleTimeout-messageTimeout, nil)
	if tb.IsDone() {
		t.Fatal("the house closed the line while it was out of contact")
	}
	tb.expectVerdict(t, game.Finished, nil, []string{"bob"})
}

func TestStaleLogIsRecovered(t *testing.T) {
	expected := playHonestBets(t, tableConfig{})
	for victim, kind := range map[int]game.Kind{alice: dice.KindMove, bob: dice.KindReply} {
		t.Run(sim.FormatNick(victim), func(t *testing.T) {
			tb := newTable(tableConfig{})
			n := tb.Nodes[victim]
			tb.onceAtStep(kind, 4, func(*sim.Node, *game.Message) {
				if lostCount := n.KillWithStaleLog(4); lostCount != 4 {
					t.Fatalf("the log lost %d messages, expected 4", lostCount)
				}
				tb.StartOutage(5 * messageTimeout)
				n.Start()
				if buildState(n).Own != nil && !errors.Is(placeBet(n, "red", 1), game.ErrNeedsSync) {
					t.Error("a bet was taken before the sync")
				}
			})
			expectBets(t, tb.expectVerdict(t, game.Finished, nil, nil), expected)
		})
	}
}
