package bingo_test

import (
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// These tests replay counterexamples of model/series.pml.

func TestOpenerContinuesIfADepartedSeatHandedOverNoKey(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: 2, pace: 4 * seriesPace})
	tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return m.Kind == bingo.KindKeyHandover }
	tb.runUntilBall(t, 1)
	submit(t, tb.Nodes[2], game.Leave{})
	tb.Nodes[1].Kill()
	tb.runUntil(t, 3*messageTimeout, nil)
	submit(t, tb.Nodes[0], game.Continue{})
	tb.requireSeries(t, callerTimeout, "abandoned finished", "2 +[] -[carol] x[bob] forced")
}

func TestSeatWithAHandedOverKeyFinishesTheRoundDespiteAForcedClose(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: 2, pace: 20 * seriesPace})
	opener, bob := tb.Nodes[0], tb.Nodes[1]
	tb.runUntilBall(t, 1)
	closing := opener.Table().BuildClose(game.Closing{Round: 1, Mode: game.Forced, IsEnd: true, Seats: opener.Table().Seats()[:1]})
	forcedClose := wire.Sign(opener.Secret.SigningKey(), opener.Table().Scope(), closing)
	opener.Kill()
	submit(t, tb.Nodes[2], game.Leave{})
	bob.Deliver(forcedClose)
	tb.runUntil(t, callerTimeout, bob.Machine.IsDone)
	if status := bob.Table().BuildReport(1).BaseVerdict().Status; status != game.Finished || bob.Table().ForcedCount() != 1 {
		t.Errorf("round 1 is %s after %d forced Close messages, expected %s after 1", status, bob.Table().ForcedCount(), game.Finished)
	}
}

func TestOpenerContinuesWithoutASeatThatStaysInTheOldRoster(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 4, roundCount: 3, pace: 4 * seriesPace})
	opener, bob := tb.Nodes[0], tb.Nodes[1]
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool { return m.Kind == wire.KindClose && to == bob }
	tb.runUntilBall(t, 1)
	tb.Nodes[2].Kill()
	tb.Nodes[3].Kill()
	for range 2 {
		tb.runUntil(t, 3*messageTimeout, nil)
		submit(t, opener, game.Continue{})
	}
	tb.runUntil(t, 10*messageTimeout, nil)
	bob.Kill()
	tb.requireSeries(t, 0, "abandoned abandoned finished", "2 +[] -[] x[carol dave] forced", "3 +[] -[] x[bob] forced")
}

// changeDeck makes the opener propose a Close of the next round that keeps every seat.
func (tb *testTable) changeDeck(t *testing.T) {
	settings := tb.readSettings()
	format := settings.Format
	format.Deck += 4
	submit(t, tb.Nodes[0], game.ChangeSettings{Settings: wire.Encode(settings.WithFormat(format))})
}

func TestSeatFollowsAForcedCloseAfterAProposedOne(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, callerCount: 1, roundCount: 6, pace: seriesPace})
	opener, bob := tb.Nodes[0], tb.Nodes[1]
	tb.runUntilBall(t, 1)
	tb.changeDeck(t)
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool { return m.Kind == dealing.KindAccept && to == opener }
	tb.runUntil(t, callerTimeout, func() bool { return len(listChanges(bob)) == 1 })
	bob.Kill()
	tb.Nodes[2].Kill()
	submit(t, opener, game.Continue{})
	tb.runUntilBall(t, 3)
	tb.Net.Block = nil
	bob.Start()
	tb.runUntil(t, callerTimeout, tb.IsDone)
	if expected, actual := describeResults(opener), describeResults(bob); expected != actual || !strings.Contains(actual, "round 6 finished") {
		t.Errorf("bob has %s, expected %s, up to round 6", actual, expected)
	}
}

func TestDepartUnderAnEarlierRosterDeniesLaterVotes(t *testing.T) {
	const roundCount = 3
	for departRound, isDenial := range map[int]bool{2: true, roundCount + 1: false} {
		tb := newSeries(tableSetup{seatCount: 3, roundCount: roundCount, pace: seriesPace})
		carol, table := tb.Nodes[2], tb.Nodes[0].Table()
		tb.runUntilBall(t, 1)
		depart := carol.Secret.Sign(table.Scope(), table.Seats()[2].BuildDepart(departRound))
		tb.changeDeck(t)
		tb.runUntilBall(t, 2)
		carol.Kill()
		carol.IsHonest = false
		tb.Nodes[0].Deliver(depart)
		tb.runUntil(t, seriesPace, nil)
		isConvicted, abstains := table.ConvictedSeats().Has(2), table.FindAbstainingSeats(2).Has(2)
		if !table.DepartedSeats().Has(2) || isConvicted != isDenial || abstains != isDenial {
			t.Errorf("after a Depart for round %d, convicted is %t and abstaining is %t, expected %t", departRound, isConvicted, abstains, isDenial)
		}
	}
}
