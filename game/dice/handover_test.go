package dice_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

var redBet = dice.PlaceBet{Wager: "red", Stake: 10}

// newTableWithFreeSeat returns a manual table with playerCount players, from bob on, and a seat for one more.
func newTableWithFreeSeat(t *testing.T, playerCount int, config tableConfig) *testTable {
	t.Helper()
	config.players = playerCount + 1 // the simulator's free seats would be the witnesses'
	tb := newManualTable(t, config)
	tb.run(t, messageTimeout, nil)
	submit(t, tb.Nodes[playerCount+1], game.Leave{})
	tb.run(t, messageTimeout, nil)
	tb.playBets(t, tb.Nodes[bob], 1)
	return tb
}

func (tb *testTable) listWitnessNodes() []*sim.Node {
	return tb.Nodes[1+tb.players:][:tb.witnesses]
}

func (tb *testTable) waitForHandoverCall(t *testing.T) {
	t.Helper()
	tb.waitUntil(t, messageTimeout, "a call for a handover", func() bool { return buildState(tb.Nodes[alice]).IsChangingSeats })
}

func TestLatecomerPlaysAfterTheLastPlayerHasGone(t *testing.T) {
	for name, test := range map[string]struct {
		disconnect func(*testing.T, *sim.Node)
		absent     []string
	}{
		"leaves":        {func(t *testing.T, n *sim.Node) { submit(t, n, game.Leave{}) }, nil},
		"stops betting": {func(t *testing.T, n *sim.Node) { submit(t, n, dice.Leave{}) }, nil},
		"vanishes":      {func(_ *testing.T, n *sim.Node) { n.Kill() }, []string{"bob"}},
	} {
		for witnessCount := range 2 {
			t.Run(fmt.Sprintf("%s with %d witnesses", name, witnessCount), func(t *testing.T) {
				tb := newTableWithFreeSeat(t, 1, tableConfig{witnesses: witnessCount})
				latecomer := tb.addLatecomer("zoe")
				tb.waitForHandoverCall(t)
				test.disconnect(t, tb.Nodes[bob])
				tb.waitUntilReady(t, latecomer, 4*messageTimeout)
				tb.playBets(t, latecomer, 2)
				submit(t, latecomer, game.Leave{})
				if v := tb.expectVerdict(t, game.Finished, nil, test.absent); len(betsOf(v, "bob")) != 1 || len(betsOf(v, "zoe")) != 2 {
					t.Errorf("the bets are %+v, expected 1 of bob and 2 of zoe", v.Bets)
				}
			})
		}
	}
}

// The handover in progress does not seat the latecomer, so a roster without a channel comes between.
func TestLatecomerPlaysAfterAHandoverThatNobodyStaysFor(t *testing.T) {
	for _, hasWithdrawn := range []bool{false, true} {
		tb := newManualTable(t, tableConfig{players: 2})
		tb.Nodes[bob].Kill()
		submit(t, tb.Nodes[carol], game.Leave{})
		tb.waitForHandoverCall(t)
		latecomer := tb.addLatecomer("zoe")
		if hasWithdrawn {
			tb.run(t, messageTimeout, nil)
			submit(t, latecomer, game.Leave{})
		} else {
			tb.waitUntilReady(t, latecomer, 4*messageTimeout)
			tb.playBets(t, latecomer, 1)
		}
		submit(t, tb.Nodes[alice], dice.CloseTable{})
		tb.expectVerdict(t, game.Finished, nil, []string{"bob"})
	}
}

func TestHandoverOutlastsAPlayerAndMostWitnesses(t *testing.T) {
	for _, playerCount := range []int{1, 2} {
		for _, hasOpenBet := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d players, open bet %t", playerCount, hasOpenBet), func(t *testing.T) {
				tb := newTableWithFreeSeat(t, playerCount, tableConfig{witnesses: 3})
				player, witnesses, betCount := tb.Nodes[bob], tb.listWitnessNodes()[:2], 2
				if hasOpenBet {
					tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return m.StepID == step(dice.KindMove, 2) }
					submit(t, player, redBet)
					betCount++
				}
				vanished := slices.Concat(witnesses, []*sim.Node{player})
				for _, n := range vanished {
					n.Kill()
				}
				latecomer := tb.addLatecomer("zoe")
				tb.waitUntilReady(t, latecomer, 4*messageTimeout)
				tb.playBets(t, latecomer, 1)

				tb.Net.Block = nil
				for _, n := range vanished {
					n.Start()
				}
				tb.waitUntilReady(t, player, 3*messageTimeout)
				tb.playBets(t, player, 1)
				submit(t, tb.Nodes[alice], game.EndSeries{})
				bets := betsOf(tb.expectVerdict(t, game.Finished, nil, nil), "bob") // it checks the numbers and balances
				if len(bets) != betCount || slices.ContainsFunc(bets, func(r dice.Record) bool { return r.Forfeit != "" }) {
					t.Errorf("bob's bets are %+v, expected %d with no forfeit", bets, betCount)
				}
				for _, n := range []*sim.Node{tb.Nodes[alice], player} {
					if count := countRecordEvents(n, "bob"); count != betCount {
						t.Errorf("%s emits %d bets of bob, expected %d", n.Nick, count, betCount)
					}
				}
			})
		}
	}
}

func countRecordEvents(n *sim.Node, nick string) (count int) {
	for _, event := range n.Events {
		if record, isRecord := event.(dice.Record); isRecord && record.Player == nick {
			count++
		}
	}
	return count
}

// The house suspends bob's channel in place of an answer, and removes bob and the witness.
func TestSuspensionEvadesNoForfeit(t *testing.T) {
	dropAnswer := tamperAtStep(dice.KindReply, 2, func(*game.Table, game.UnsignedMessage) []game.UnsignedMessage { return nil })
	tb := newManualTable(t, tableConfig{players: 2, witnesses: 1, cheats: map[int]game.OutboxMiddleware{alice: dropAnswer}})
	house, player, witness := tb.Nodes[alice], tb.Nodes[bob], tb.listWitnessNodes()[0]
	player.MayLoseSeat, witness.MayLoseSeat = true, true
	tb.playBets(t, player, 1)
	submit(t, player, redBet)
	if err := house.Machine.SubmitCommand(game.RemoveSeat{Nick: witness.Nick}); err != nil {
		t.Fatal(err)
	}
	submit(t, house, game.RemoveSeat{Nick: player.Nick})
	tb.run(t, messageTimeout/4, nil)
	findID := func(stepID game.StepID) game.Hash {
		messages := house.Table().Messages()
		return messages[slices.IndexFunc(messages, func(m *game.Message) bool { return m.StepID == stepID })].ID
	}
	tb.sendAs(alice, game.UnsignedMessage{Round: 1, Kind: dice.KindHandover, Refs: []game.Hash{
		findID(game.StepID{Round: 1, Kind: dice.KindCall}), findID(game.StepID{Round: 1, Kind: dice.KindBank}),
		findID(step(dice.KindReply, 1)), findID(game.StepID{Round: 1, Ballot: carol, Kind: dice.KindReply, Index: 1}),
	}})
	submit(t, house, dice.CloseTable{})
	tb.run(t, messageTimeout/4, nil)
	tb.requireChanges(t, fmt.Sprintf("+[] -[] x[bob %s]", witness.Nick))
	tb.waitUntil(t, 5*messageTimeout, "carol's verdict", tb.Nodes[carol].Machine.IsDone)
	v := tb.Nodes[carol].Table().BuildReport(1).(*dice.Verdict)
	if bets := betsOf(v, "bob"); v.Status != game.Finished || len(bets) != 2 || bets[1].Forfeit != dice.Withheld {
		t.Errorf("the verdict is %s with bob's bets %+v, expected finished with bet 2 forfeited", v.Summary(), bets)
	}
}

func TestDepartBeforeAnOpenBetIsNoAbsence(t *testing.T) {
	for delay, expected := range map[time.Duration]game.Status{messageTimeout: game.Finished, 4 * messageTimeout: game.Unfinished} {
		t.Run(fmt.Sprint("bet after ", delay), func(t *testing.T) {
			tb := newManualTable(t, tableConfig{players: 2})
			house := tb.Nodes[alice]
			tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
				return to == house && m.StepID == step(dice.KindMove, 1)
			}
			var bet *game.Message
			tb.onceAtStep(dice.KindMove, 1, func(_ *sim.Node, m *game.Message) { bet = m })
			submit(t, tb.Nodes[bob], redBet)
			submit(t, tb.Nodes[bob], game.Leave{})
			tb.waitUntil(t, 5*messageTimeout, "bob's Depart", func() bool {
				return slices.ContainsFunc(house.Table().Messages(), func(m *game.Message) bool { return m.Kind == wire.KindDepart })
			})
			tb.run(t, delay, nil)
			tb.Net.Block = nil
			house.Deliver(bet)
			tb.waitUntilReady(t, tb.Nodes[carol], 3*messageTimeout)
			submit(t, house, game.EndSeries{})
			if v := tb.expectVerdict(t, expected, nil, nil); len(v.Bets)+len(v.Owed) != 1 {
				t.Errorf("the verdict has bets %+v and owes %+v, expected bob's bet in one of them", v.Bets, v.Owed)
			}
		})
	}
}

func TestOpenerThatIsNotTheHouse(t *testing.T) {
	const opener, house = 0, 1
	for name, test := range map[string]struct {
		act     func(*testing.T, *testTable)
		owner   int
		absent  []string
		changes []string
	}{
		"stays":    {func(*testing.T, *testTable) {}, opener, nil, []string{"+[zoe] -[] x[]"}},
		"leaves":   {func(t *testing.T, tb *testTable) { submit(t, tb.Nodes[opener], game.Leave{}) }, house, nil, []string{"+[] -[alice] x[]", "+[zoe] -[] x[]"}},
		"vanishes": {func(_ *testing.T, tb *testTable) { tb.Nodes[opener].Kill() }, house, []string{"alice"}, []string{"+[zoe] -[] x[alice]"}},
	} {
		t.Run(name, func(t *testing.T) {
			tb := newTable(tableConfig{players: 2, freeSeats: 1, house: house, choose: func(*sim.Node, *testTable) {}})
			tb.playBets(t, tb.Nodes[opener], 2)
			if err := tb.Nodes[opener].SubmitCommand(game.RemoveSeat{Nick: "bob"}); err == nil {
				t.Error("the opener has removed the house, expected an error")
			}
			test.act(t, tb)
			tb.run(t, messageTimeout, nil)
			latecomer := tb.addLatecomer("zoe")
			tb.waitUntilReady(t, latecomer, 4*messageTimeout)
			tb.playBets(t, latecomer, 1)
			tb.playBets(t, tb.Nodes[carol], 1)
			submit(t, tb.Nodes[test.owner], game.EndSeries{})
			if v := tb.expectVerdict(t, game.Finished, nil, test.absent); v.House != "bob" || len(v.Bets) != 4 {
				t.Errorf("the house is %s with bets %+v, expected bob with 4", v.House, v.Bets)
			}
			tb.requireChanges(t, test.changes...)
			table := tb.Nodes[house].Table()
			summary, _ := game.QuerySeriesSummary(table)
			if log, _ := game.QuerySeriesLog(table); strings.Contains(fmt.Sprint(log, summary.TrustModel), "from round") {
				t.Errorf("the log or the trust model %q names a round, expected none at dice", summary.TrustModel)
			}
		})
	}
}
