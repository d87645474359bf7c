package dice_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func TestCrashDuringBet(t *testing.T) {
	for _, witnesses := range []int{0, 1} {
		s := tableConfig{witnesses: witnesses}
		honest := playHonestBets(t, s)
		for _, victim := range []int{alice, bob} {
			for _, kind := range []game.Kind{dice.KindMove, dice.KindReply} {
				t.Run(fmt.Sprint(witnesses, " witnesses, ", sim.FormatNick(victim), " at kind ", kind), func(t *testing.T) {
					tb := newTable(s)
					tb.onceAtStep(kind, 3, func(*sim.Node, *game.Message) {
						tb.Nodes[victim].Kill()
						tb.ScheduleAfter(messageTimeout/2, tb.Nodes[victim].Start)
					})
					expectBets(t, tb.expectVerdict(t, game.Finished, nil, nil), honest)
				})
			}
		}
	}
}

// This is why an Answer waits for the disk. The house crashes as soon as bob
// has its answer, and bob then offers it another bet under the same number.
func TestRestartedHouseAnswersNoSecondBet(t *testing.T) {
	for seed := range uint64(5) {
		tb := newTable(tableConfig{seed: 2 * seed})
		tb.onceAtStep(dice.KindReply, 2, func(house *sim.Node, answer *game.Message) {
			first := house.Table().LookupMessage(answer.Refs[0])
			house.Kill()
			tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return m.ID == first.ID }
			house.Start()
			tb.sendAs(bob, game.UnsignedMessage{StepID: first.StepID, Refs: first.Refs, Body: wire.Encode(dice.Bet{Wager: "red", Stake: 1})})
		})
		expectBets(t, tb.expectVerdict(t, game.Finished, []string{"bob equivocate"}, nil), playHonestBets(t, tableConfig{})[:2])
	}
}

func TestLateAnswerRevisesVerdict(t *testing.T) {
	tb := newTable(tableConfig{})
	tb.onceAtStep(dice.KindMove, 2, func(*sim.Node, *game.Message) { tb.Nodes[alice].Kill() })
	tb.expectVerdict(t, game.Unfinished, nil, nil) // alone, bob cannot tell this from an outage
	tb.Nodes[alice].Start()
	tb.run(t, 10*messageTimeout, nil)
	expectBets(t, tb.expectVerdict(t, game.Finished, nil, nil), playHonestBets(t, tableConfig{}))
}

func TestPlayerMoveHasNoTimeout(t *testing.T) {
	for _, witnesses := range []int{0, 1} {
		const thinkTime = 4 * idleTimeout
		tb := newTable(tableConfig{witnesses: witnesses, choose: func(n *sim.Node, tb *testTable) {
			if tb.Elapsed() >= thinkTime {
				submitIfAllowed(n, dice.AutoPlay{BetCount: 1})
			}
		}})
		tb.run(t, thinkTime, tb.IsDone)
		if tb.IsDone() {
			t.Fatal("the table did not wait")
		}
		tb.Nodes[bob].Step()
		if v := tb.expectVerdict(t, game.Finished, nil, nil); len(v.Bets) != 1 {
			t.Errorf("the bets are %v", v.Bets)
		}
	}
}

func TestAbsentPlayerIsClosedOut(t *testing.T) {
	for _, witnesses := range []int{0, 1} {
		s := tableConfig{players: 2, witnesses: witnesses}
		tb := newTable(s)
		tb.onceAtStep(dice.KindReply, 2, func(*sim.Node, *game.Message) { tb.Nodes[bob].Kill() })
		expectBets(t, tb.expectVerdict(t, game.Finished, nil, []string{"bob"}), playHonestBets(t, s)[:2])
		tb.Nodes[bob].Start() // and finds that it is too late
		tb.run(t, 10*messageTimeout, nil)
		if v, err := tb.runToVerdict(); err != nil || len(betsOf(v, "bob")) != 2 {
			t.Errorf("after bob's return: %v, %v", v, err)
		}
	}
}

func TestTableWithNoLiveSeatIsAbandoned(t *testing.T) {
	tb := newTable(tableConfig{watchers: 1})
	tb.onceAtStep(dice.KindMove, 2, func(*sim.Node, *game.Message) {
		tb.Nodes[alice].Kill()
		tb.Nodes[bob].Kill()
	})
	if v := tb.expectVerdict(t, game.Unfinished, nil, nil); v.Reason != "waiting for a bet from bob" {
		t.Error(v.Reason)
	}
}

func TestPlayersCanLeaveADeadHouse(t *testing.T) {
	tb := newTable(tableConfig{bets: 2})
	tb.onceAtStep(dice.KindMove, 3, func(*sim.Node, *game.Message) { tb.Nodes[alice].Kill() })
	expectBets(t, tb.expectVerdict(t, game.Finished, nil, nil), playHonestBets(t, tableConfig{bets: 2}))
}

func TestBetsConcurrentWithLastCallAreAnswered(t *testing.T) {
	for _, witnesses := range []int{0, 1} {
		tb := newTable(tableConfig{players: 3, witnesses: witnesses, choose: func(n *sim.Node, tb *testTable) {
			submitIfAllowed(n, dice.AutoPlay{BetCount: dice.MaxBets})
			if tb.Elapsed() > 200*time.Millisecond {
				submitIfAllowed(n, dice.CloseTable{})
			}
		}})
		if v := tb.expectVerdict(t, game.Finished, nil, nil); len(v.Bets) == 0 || len(v.Bets) > 100 {
			t.Errorf("there were %d bets", len(v.Bets))
		}
	}
}

func TestTableIsAbandonedWithoutPlayerAndWitness(t *testing.T) {
	tb := newTable(tableConfig{witnesses: 1})
	tb.onceAtStep(dice.KindReply, 2, func(*sim.Node, *game.Message) {
		tb.Nodes[bob].Kill()
		tb.Nodes[2].Kill()
	})
	if v := tb.expectVerdict(t, game.Unfinished, nil, nil); v.Reason != "waiting for a bet from bob" {
		t.Error(v.Reason)
	}
}

// The house keeps its proof that bob was away. If he bet now, it could answer a
// bet that he loses, and close the channel over one that he wins.
func TestPlayerDoesNotBetOnATurnThatMayBeLate(t *testing.T) {
	back := false
	tb := newTable(tableConfig{
		witnesses: 1,
		cheats:    asHouse(tamperAtStep(dice.KindReply, 1, func(*game.Table, game.UnsignedMessage) []game.UnsignedMessage { return nil })),
		choose: func(n *sim.Node, _ *testTable) {
			if back {
				submitIfAllowed(n, dice.AutoPlay{BetCount: 1})
			}
		},
	})
	tb.run(t, messageTimeout, nil)
	tb.Partition(bob)
	tb.run(t, idleTimeout+2*messageTimeout, nil)
	tb.Partition()
	tb.run(t, messageTimeout, nil)
	back = true
	tb.Nodes[bob].Step()
	if v := tb.expectVerdict(t, game.Finished, nil, nil); len(v.Bets)+len(v.Owed) > 0 {
		t.Errorf("bob has bet: %+v", v)
	}
}
