package bingo_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// stopOpenerAt runs until the opener has signed a message of kind in round 2, and stops
// its node. Nobody receives that message. It returns the opener's roster.
func (tb *testTable) stopOpenerAt(t *testing.T, kind game.Kind) *game.TableView {
	t.Helper()
	opener := tb.Nodes[0]
	roster := opener.Table().TableView
	tb.onSend = func(n *sim.Node, m *game.Message) {
		if n == opener && m.Kind == kind && m.Round == 2 {
			opener.IsHonest = false
			opener.Kill()
		}
	}
	tb.runUntil(t, callerTimeout, func() bool { return !opener.IsUp() })
	return roster
}

// forceClose delivers the opener's forced Close of round, which keeps the first
// two seats, and its Follow to every running node.
func (tb *testTable) forceClose(roster *game.TableView, round int) {
	secret := tb.Nodes[0].Secret
	closing := game.Closing{Round: round, Mode: game.Forced, Seats: roster.Seats()[:2], Settings: roster.Charter().Settings}
	m := secret.Sign(roster.Scope(), roster.BuildClose(closing))
	for _, n := range tb.Nodes {
		n.Deliver(m, secret.Sign(m.ID, game.UnsignedMessage{Kind: wire.KindFollow}))
	}
}

func (tb *testTable) listFollowers() (nicks []string) {
	for _, n := range tb.Nodes {
		if n.IsUp() && n.Table().ForcedCount() > 0 {
			nicks = append(nicks, n.Nick)
		}
	}
	return nicks
}

func countConsentRequests(n *sim.Node) (count int) {
	for _, event := range n.Events {
		if _, isRequest := event.(game.ConsentNeeded); isRequest {
			count++
		}
	}
	return count
}

func followAlways(n *sim.Node) { _ = n.Machine.SubmitCommand(game.FollowAlways{}) }

func requireOpenedDrop(t *testing.T, n *sim.Node, round int, status game.Status) {
	t.Helper()
	v := n.Table().BuildReport(round).(*bingo.Verdict)
	if v.Status != status || len(v.Dropped) != 1 || !v.Dropped[0].Opened || v.DroppedHash == (game.Hash{}) {
		t.Errorf("%s has round %d %s with dropped deals %+v, expected %s with one sealed deal", n.Nick, round, v.Status, v.Dropped, status)
	}
}

func requireOpenerConvicted(t *testing.T, n *sim.Node) {
	t.Helper()
	convictions := n.Table().ListConvictions(n.Table().AllSeats())
	if len(convictions) != 1 || convictions[0].Nick != "alice" || !strings.Contains(convictions[0].Detail, "forced Close") {
		t.Errorf("%s has convictions %+v, expected alice for her forced Close", n.Nick, convictions)
	}
}

func TestMajorityFollowsTheOnlyCallersForcedCloseOnlyWithConsent(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 5, roundCount: 3, pace: seriesPace})
	tb.forceClose(tb.stopOpenerAt(t, dealing.KindStart), 2)
	tb.runUntil(t, 10*messageTimeout, nil)
	if followers := tb.listFollowers(); len(followers) > 0 {
		t.Fatalf("%v follow, expected no seat that is in contact with a majority", followers)
	}
	for _, n := range tb.Nodes[1:] {
		if count := countConsentRequests(n); count != 1 || !n.Machine.BuildSnapshot().NeedsConsent {
			t.Fatalf("%s has asked for consent %d times, expected one open request", n.Nick, count)
		}
	}
	submit(t, tb.Nodes[1], game.Continue{})
	tb.runUntil(t, 2*messageTimeout, nil)
	if followers := tb.listFollowers(); !slices.Equal(followers, []string{"bob"}) {
		t.Fatalf("%v follow, expected only bob, who consented", followers)
	}
	submit(t, tb.Nodes[2], game.Continue{})
	tb.runUntil(t, 2*messageTimeout, nil)
	for _, n := range tb.Nodes[1:] { // the last two are no majority
		requireOpenedDrop(t, n, 2, game.Abandoned)
		if n.Machine.BuildSnapshot().NeedsConsent {
			t.Errorf("%s still asks for consent", n.Nick)
		}
	}
}

func TestMajorityRejoinsAnOnlyCallerThatWasCutOff(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 4, roundCount: 30, pace: seriesPace, beforeStep: followAlways})
	opener := tb.Nodes[0]
	tb.runUntilBall(t, 1)
	tb.Partition(0)
	tb.runUntil(t, 4*messageTimeout, nil)
	submit(t, opener, game.Continue{})
	tb.runUntilBall(t, 2)
	tb.Partition()
	tb.runUntil(t, 5*messageTimeout, func() bool { return len(opener.Table().Seats()) == 4 })
	if nicks := opener.Table().Nicks(opener.Table().AllSeats()); len(nicks) != 4 {
		t.Errorf("the roster is %v, expected all 4 seats again", nicks)
	}
}

func TestForcedCloseDoesNotStopADealThatAMajorityAccepted(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 4, roundCount: 3, pace: seriesPace, beforeStep: followAlways})
	roster := tb.stopOpenerAt(t, dealing.KindAccept)
	tb.runUntil(t, messageTimeout/8, nil)
	tb.forceClose(roster, 2)
	tb.runUntil(t, 10*messageTimeout, nil)
	if status := tb.Nodes[2].Table().BuildReport(2).BaseVerdict().Status; status != game.Finished {
		t.Errorf("round 2 is %s, expected %s", status, game.Finished)
	}
}

func TestForcedCloseOfAFinishedRoundGivesNoUnseenRedeal(t *testing.T) {
	t.Run("with a majority", func(t *testing.T) {
		tb := newSeries(tableSetup{seatCount: 5, roundCount: 3, pace: seriesPace, beforeStep: followAlways})
		tb.forceClose(tb.stopOpenerAt(t, dealing.KindStart), 1)
		tb.runUntil(t, 10*messageTimeout, nil)
		if followers := tb.listFollowers(); len(followers) > 0 {
			t.Errorf("%v follow, expected no seat", followers)
		}
		requireOpenerConvicted(t, tb.Nodes[1])
		requireOpenedDrop(t, tb.Nodes[1], 2, game.Void)
	})
	t.Run("without one", func(t *testing.T) {
		tb := newSeries(tableSetup{seatCount: 5, roundCount: 3, pace: seriesPace})
		roster, bob := tb.stopOpenerAt(t, dealing.KindStart), tb.Nodes[1]
		tb.runUntil(t, messageTimeout/8, nil)
		tb.Partition(1)
		tb.forceClose(roster, 1)
		tb.runUntil(t, messageTimeout, func() bool { return bob.Table().ForcedCount() > 0 })
		if changes := listChanges(bob); !slices.Equal(changes, []string{"2 +[] -[] x[carol dave erin] forced"}) {
			t.Fatalf("got changes %q, expected the forced one", changes)
		}
		requireOpenerConvicted(t, bob)
		requireOpenedDrop(t, bob, 2, game.Unfinished)
	})
}

func TestForcedClosesOfTwoRoundsConvictTheOwner(t *testing.T) {
	for _, rounds := range [][]int{{1, 2}, {2, 1}} {
		tb := newSeries(tableSetup{seatCount: 4, callerCount: 2, roundCount: 3, pace: seriesPace})
		roster := tb.stopOpenerAt(t, dealing.KindBegin)
		for _, round := range rounds {
			tb.forceClose(roster, round)
		}
		tb.runUntil(t, messageTimeout/8, nil)
		if convictions := tb.Nodes[1].Table().BuildReport(1).BaseVerdict().Convicted; len(convictions) != 1 || convictions[0].Nick != "alice" {
			t.Errorf("forced Closes of rounds %v give convictions %+v, expected alice", rounds, convictions)
		}
		tb.requireSeries(t, callerTimeout, "finished finished finished", "2 +[] -[] x[alice]")
	}
}

// The owner shows a node only its own branch, in which it plays every round alone.
func TestNodeInAForcedBranchReturnsToTheMajority(t *testing.T) {
	for _, isApplicant := range []bool{false, true} {
		tb := newSeries(tableSetup{seatCount: 5, callerCount: 2, watcherCount: 1, roundCount: 6, pace: seriesPace})
		tb.MayFork = true
		opener, bob, observer := tb.Nodes[0], tb.Nodes[1], tb.Nodes[5]
		tb.runUntilBall(t, 1)
		tb.Partition(0, 5)
		submit(t, opener, game.Continue{})
		if isApplicant { // an omitted seat, which then applies in the branch
			observer = tb.Nodes[4]
			tb.runUntil(t, callerTimeout, func() bool { return opener.Machine.Round() == 2 })
			tb.Partition(0, 4, 5)
			tb.Net.Block = func(m *game.Message, to *sim.Node) bool { return m.Kind == wire.KindReturn && to == opener }
		}
		tb.runUntil(t, callerTimeout, observer.Machine.IsDone)
		openerResults, branchHash := describeResults(opener), opener.Table().BuildReport(6).BaseVerdict().ResultHash
		if actual := describeResults(observer); actual != openerResults {
			t.Fatalf("%s has %s, expected the owner's branch %s", observer.Nick, actual, openerResults)
		}
		tb.Partition()
		tb.runUntil(t, callerTimeout, func() bool { return bob.Machine.IsDone() && describeResults(observer) == describeResults(bob) })
		tb.runUntil(t, messageTimeout, nil)

		shown, expected := listVerdicts(observer), describeResults(bob)
		lastHash := bob.Table().BuildReport(6).BaseVerdict().ResultHash
		if actual := describeResults(observer); actual != expected || shown[len(shown)-1].ResultHash != lastHash {
			t.Errorf("%s has %s, expected the majority's %s", observer.Nick, actual, expected)
		}
		observer.Kill()
		observer.Start()
		tb.runUntil(t, messageTimeout, nil)
		if actual := describeResults(observer); actual != expected {
			t.Errorf("after a restart %s has %s, expected %s", observer.Nick, actual, expected)
		}
		if changes := listChanges(opener); len(changes) != 1 || opener.Table().BuildReport(6).BaseVerdict().ResultHash != branchHash {
			t.Errorf("the owner has changes %q and %s, expected the rounds that it played", changes, describeResults(opener))
		}
	}
}
