package bingo_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

const seriesPace = 50 * time.Millisecond

// newSeries returns a table whose guarantees the simulation checks, without the
// checks that assume one roster.
func newSeries(s tableSetup) *testTable {
	tb := newTable(s)
	tb.OnSend = func(n *sim.Node, m *game.Message) { tb.onSend(n, m) }
	return tb
}

func submit(t *testing.T, n *sim.Node, command game.Command) {
	t.Helper()
	if err := n.SubmitCommand(command); err != nil {
		t.Fatalf("%s: %s: %v", n.Nick, command.CommandName(), err)
	}
}

// runUntilBall runs until the opener has shown the first ball of a round.
func (tb *testTable) runUntilBall(t *testing.T, round int) {
	t.Helper()
	tb.runUntil(t, callerTimeout, func() bool { return len(tb.ballsByRound[round]) > 0 })
}

// listChanges returns the changes that a node has shown, as "round +joined -left xremoved".
func listChanges(n *sim.Node) (changes []string) {
	for _, event := range n.Events {
		if c, ok := event.(game.MembershipChange); ok {
			text := fmt.Sprintf("%d +%v -%v x%v", c.Round, c.Joined, c.Left, c.Removed)
			if c.Forced {
				text += " forced"
			}
			changes = append(changes, text)
		}
	}
	return changes
}

// requireSeries plays to the end within timeout, and checks the statuses of the
// rounds and the changes, at every node that is up and in its audit.
func (tb *testTable) requireSeries(t *testing.T, timeout time.Duration, statuses string, changes ...string) {
	t.Helper()
	tb.runUntil(t, timeout, tb.IsDone)
	for _, n := range tb.Nodes {
		if !n.IsUp() || !n.IsHonest {
			continue
		}
		var actual []string
		for _, report := range n.Table().BuildReports() {
			actual = append(actual, string(report.BaseVerdict().Status))
		}
		if !n.Machine.IsDone() || strings.Join(actual, " ") != statuses || !slices.Equal(listChanges(n), changes) {
			t.Fatalf("%s has rounds %v and changes %q, and is %v; expected [%s] and %q",
				n.Nick, actual, listChanges(n), n.Table().DescribeWait(n.Machine.Round()), statuses, changes)
		}
		if err := n.CheckAudit(); err != nil {
			t.Fatal(err)
		}
	}
}

// watchLongestGap returns where the longest time between two balls at the opener is recorded.
func (tb *testTable) watchLongestGap() *time.Duration {
	var longest, lastEventTime time.Duration
	tb.onEvent = func(n *sim.Node, event game.Event) {
		if _, isBall := event.(bingo.Ball); isBall && n.Index == 0 {
			longest, lastEventTime = max(longest, tb.Elapsed()-lastEventTime), tb.Elapsed()
		}
	}
	return &longest
}

func TestLatecomerPlaysFromTheNextRound(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, freeSeatCount: 1, watcherCount: 1, roundCount: 4, pace: seriesPace})
	tb.runUntilBall(t, 2)
	latecomer := tb.AddLatecomer("zoe")
	tb.requireSeries(t, callerTimeout, "finished finished finished finished", "3 +[zoe] -[] x[]")
	for _, verdict := range listVerdicts(latecomer) {
		hasTicket := slices.ContainsFunc(verdict.Tickets, func(t bingo.Ticket) bool { return t.Holder == "zoe" })
		if hasTicket != (verdict.Round >= 3) {
			t.Errorf("round %d: zoe has a ticket: %t", verdict.Round, hasTicket)
		}
	}
}

func TestLatecomerAtAFullTableIsRefused(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 2, roundCount: 3, pace: seriesPace})
	tb.runUntilBall(t, 1)
	latecomer := tb.AddLatecomer("zoe")
	latecomer.MayLoseSeat = true
	tb.runUntil(t, callerTimeout, func() bool { return latecomer.Err != nil })
	if _, isRefusal := errors.AsType[*game.RefusedError](latecomer.Err); !isRefusal || !strings.Contains(latecomer.Err.Error(), "is full") {
		t.Fatalf("got error %v, expected a refusal at a full table", latecomer.Err)
	}
}

func TestAnySeatsLeaveAtAnyStepWithoutAWait(t *testing.T) {
	kinds := []game.Kind{
		dealing.KindBegin, dealing.KindCommit, dealing.KindShuffle, dealing.KindSeal,
		dealing.KindStart, dealing.KindAccept, bingo.KindCall, bingo.KindShare, bingo.KindWinner,
	}
	for _, kind := range kinds {
		for leaverCount := 1; leaverCount <= 4; leaverCount++ {
			t.Run(fmt.Sprintf("kind %d, %d leave", kind, leaverCount), func(t *testing.T) {
				tb := newSeries(tableSetup{seed: uint64(leaverCount), seatCount: 5, roundCount: 3, pace: seriesPace * time.Duration(leaverCount%2)})
				longestGap := tb.watchLongestGap()
				tb.onFirstMessage(kind, func(*sim.Node) {
					for _, n := range tb.Nodes[5-leaverCount:] {
						tb.ScheduleAfter(0, func() { submit(t, n, game.Leave{}) })
					}
				})
				v := tb.playToVerdict(t)
				if reports := tb.Nodes[0].Table().BuildReports(); len(reports) != 3 || len(v.Tickets) != 5-leaverCount || len(v.Absent) > 0 {
					t.Fatalf("%d rounds, and the last has %d tickets and absent seats %v", len(reports), len(v.Tickets), v.Absent)
				}
				if *longestGap >= messageTimeout {
					t.Errorf("the table waited %v for a ball, expected less than a message timeout", *longestGap)
				}
				tb.runUntil(t, messageTimeout/2, nil)
				if tb.Nodes[4].IsUp() {
					t.Error("a seat that left has not exited")
				}
			})
		}
	}
}

func TestRoundFinishesWhenTheOnlyCallerLeaves(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: 3, pace: seriesPace})
	tb.runUntilBall(t, 1)
	submit(t, tb.Nodes[0], game.Leave{})
	tb.requireSeries(t, messageTimeout, "finished")
}

func TestNextCallerReplacesAnOpenerThatLeaves(t *testing.T) {
	for _, seatCount := range []int{2, 5} {
		tb := newSeries(tableSetup{seatCount: seatCount, callerCount: 2, roundCount: 3, pace: seriesPace})
		tb.runUntilBall(t, 1)
		submit(t, tb.Nodes[0], game.Leave{})
		tb.requireSeries(t, 3*messageTimeout, "finished finished finished", "2 +[] -[alice] x[]")
	}
}

func TestVanishedSeatDelaysOneRoundAndReturns(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 4, roundCount: 8, pace: seriesPace})
	tb.runUntilBall(t, 1)
	tb.Nodes[3].Kill()
	tb.runUntilBall(t, 2)
	start := tb.Elapsed()
	tb.runUntilBall(t, 3)
	if elapsed := tb.Elapsed() - start; elapsed >= messageTimeout || start >= 2*messageTimeout+10*seriesPace {
		t.Errorf("round 2 began after %v and took %v, expected one timeout in all", start, elapsed)
	}
	tb.Nodes[3].Start()
	tb.runUntil(t, callerTimeout, tb.IsDone)
	changes := listChanges(tb.Nodes[0])
	if len(changes) != 2 || changes[0] != "2 +[] -[] x[dave]" || !strings.Contains(changes[1], "+[dave]") {
		t.Fatalf("got changes %q, expected dave removed in round 2 and seated again", changes)
	}
	tb.requireSeries(t, 0, strings.TrimSpace(strings.Repeat("finished ", 8)), changes...)
}

func TestOpenerContinuesWithoutAVanishedMajority(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 5, roundCount: 12, pace: seriesPace})
	opener := tb.Nodes[0]
	tb.runUntilBall(t, 2)
	for _, n := range tb.Nodes[2:] {
		n.Kill()
	}
	isStalled := func(event game.Event) bool { _, ok := event.(game.Stalled); return ok }
	tb.runUntil(t, 2*messageTimeout, func() bool { return slices.ContainsFunc(opener.Events, isStalled) })
	if missing := opener.Machine.BuildSnapshot().MissingNicks; !slices.Equal(missing, []string{"carol", "dave", "erin"}) {
		t.Fatalf("the opener is told that %v are missing", missing)
	}
	if err := tb.Nodes[1].SubmitCommand(game.Continue{}); !errors.Is(err, game.ErrNotOpener) {
		t.Fatalf("another seat's Continue gives %v", err)
	}
	submit(t, opener, game.Continue{})
	tb.runUntilBall(t, 4)
	tb.Nodes[4].Start()
	tb.runUntil(t, callerTimeout, tb.IsDone)
	changes := listChanges(opener)
	if len(changes) != 2 || changes[0] != "3 +[] -[] x[carol dave erin] forced" || !strings.Contains(changes[1], "+[erin]") {
		t.Fatalf("got changes %q", changes)
	}
	tb.requireSeries(t, 0, "finished abandoned"+strings.Repeat(" finished", 10), changes...)
	if abandoned := listVerdicts(opener)[1]; len(abandoned.Balls) == 0 || abandoned.Reason != "alice went on without carol, dave, erin" {
		t.Errorf("the abandoned round has balls %v and reason %q", abandoned.Balls, abandoned.Reason)
	}
}

func TestContinueHasNoEffectWhileAMajorityAnswers(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: 2, pace: 10 * seriesPace})
	tb.runUntilBall(t, 1)
	submit(t, tb.Nodes[0], game.Continue{})
	tb.requireSeries(t, callerTimeout, "finished finished")
	if !slices.Contains(tb.Nodes[0].Events, game.Event(game.ContinueRefused{})) {
		t.Error("the opener is not told why nothing happened")
	}
}

func TestOpenerRemovesASeatFromTheNextRound(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: 6, pace: seriesPace})
	removed := tb.Nodes[2]
	removed.MayLoseSeat = true
	tb.runUntilBall(t, 1)
	submit(t, tb.Nodes[0], game.RemoveSeat{Nick: "CAROL"})
	tb.runUntilBall(t, 2)
	if !errors.Is(removed.Err, game.ErrRemoved) || len(listVerdicts(removed)) != 1 {
		t.Fatalf("the removed seat has %d verdicts and error %v", len(listVerdicts(removed)), removed.Err)
	}
	removed.Kill()
	removed.Start()
	tb.runUntilBall(t, 4)
	if applicants := tb.Nodes[0].Machine.BuildSnapshot().Applicants; len(applicants) != 1 || !applicants[0].NeedsApproval {
		t.Fatalf("got applicants %+v, expected one that needs approval", applicants)
	}
	submit(t, tb.Nodes[0], game.AdmitApplicant{Nick: "carol"})
	tb.requireSeries(t, callerTimeout, strings.TrimSpace(strings.Repeat("finished ", 6)), "2 +[] -[] x[carol]", "5 +[carol] -[] x[]")
}

func TestOpenerEndsTheSeriesAfterThePresentRound(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: 9})
	tb.onFirstMessage(dealing.KindShuffle, func(*sim.Node) {
		tb.ScheduleAfter(0, func() { submit(t, tb.Nodes[0], game.EndSeries{}) })
	})
	tb.requireSeries(t, messageTimeout, "finished")
}

func TestOpenerChangesTheFormatBetweenRounds(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: 2, pace: seriesPace})
	tb.OnEvent = func(*sim.Node, game.Event) {} // its check of the winners knows only classic tickets
	tb.onFirstMessage(bingo.KindCall, func(*sim.Node) {
		settings := tb.readSettings().WithFormat(ticket.Ball75.Format())
		tb.ScheduleAfter(0, func() { submit(t, tb.Nodes[0], game.ChangeSettings{Settings: wire.Encode(settings)}) })
	})
	tb.requireSeries(t, callerTimeout, "finished finished", "2 +[] -[] x[]")
	verdicts := listVerdicts(tb.Nodes[1])
	if first, second := len(verdicts[0].Tickets[0].Numbers), len(verdicts[1].Tickets[0].Numbers); first != 2 || second != 25 {
		t.Errorf("the tickets have %d and then %d cells, expected 2 and 25", first, second)
	}
}

func (tb *testTable) readSettings() bingo.Settings {
	settings, _ := wire.Decode[bingo.Settings](tb.Nodes[0].Table().Charter().Settings) // the table has validated them
	return settings
}

// A change of seats names only the format, so any other change would be unseen.
func TestOnlyTheFormatCanChange(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 2, roundCount: 2, pace: seriesPace})
	tb.runUntilBall(t, 1)
	for name, edit := range map[string]func(*bingo.Settings){
		"Pace":    func(s *bingo.Settings) { s.Pace++ },
		"Play":    func(s *bingo.Settings) { s.Play = !s.Play },
		"Tickets": func(s *bingo.Settings) { s.Tickets++ },
		"Hosted":  func(s *bingo.Settings) { s.Hosted = true },
	} {
		settings := tb.readSettings()
		edit(&settings)
		err := tb.Nodes[0].SubmitCommand(game.ChangeSettings{Settings: wire.Encode(settings)})
		if err == nil || !strings.Contains(err.Error(), "only the format can change") {
			t.Errorf("a change of %s gives %v, expected a refusal", name, err)
		}
	}
}

// A latecomer may sync with a seat that has not followed the forced Close yet.
func TestSeatIsFreeBeforeAForcedCloseIsFollowed(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 4, freeSeatCount: 1, callerCount: 1, roundCount: 9, pace: seriesPace})
	opener, table := tb.Nodes[0], tb.Nodes[1].Table()
	tb.runUntilBall(t, 1)
	tb.Nodes[2].Kill()
	tb.Nodes[3].Kill()
	submit(t, opener, game.Continue{})
	tb.runUntil(t, callerTimeout, func() bool { return table.FindForcedClosing() != nil })
	if err := table.CheckApplicant(game.Applicant{Card: sim.NewCard("zoe"), Nick: "zoe"}); err != nil || table.ForcedCount() != 0 {
		t.Errorf("got error %v and ForcedCount %d, expected nil and 0", err, table.ForcedCount())
	}
}

func TestSeatAsksBeforeItPlaysAmongStrangers(t *testing.T) {
	tb := newSeries(tableSetup{seatCount: 2, freeSeatCount: 3, roundCount: 3, pace: 4 * seriesPace})
	tb.runUntilBall(t, 1)
	for _, nick := range []string{"x", "y", "z"} {
		tb.AddLatecomer(nick)
	}
	bob := tb.Nodes[1]
	tb.runUntil(t, callerTimeout, func() bool { return bob.Machine.BuildSnapshot().NeedsConsent })
	tb.runUntil(t, messageTimeout*3/4, nil)
	if len(tb.ballsByRound[2]) > 0 {
		t.Fatal("round 2 was dealt before bob consented")
	}
	submit(t, bob, game.Continue{})
	tb.requireSeries(t, callerTimeout, "finished finished finished", "2 +[x y z] -[] x[]")
}

func TestCutOffSeatBlamesNobody(t *testing.T) {
	for kind, expected := range map[game.Kind]game.Status{bingo.KindShare: game.Unfinished, bingo.KindWinner: game.Finished} {
		tb := newSeries(tableSetup{seatCount: 3, pace: seriesPace})
		bob := tb.Nodes[1]
		tb.onSend = func(n *sim.Node, m *game.Message) {
			if n == bob && m.Kind == kind {
				tb.Partition(1)
			}
		}
		tb.runUntil(t, 4*messageTimeout, bob.Machine.IsDone)
		if isDone := bob.Machine.IsDone(); isDone != (expected == game.Finished) {
			t.Fatalf("IsDone is %t in a round that is %s, expected true only with the winners", isDone, expected)
		}
		submit(t, bob, game.StopWaiting{})
		verdicts := listVerdicts(bob)
		if len(verdicts) != 1 || !bob.Machine.IsDone() || (expected == game.Unfinished && !strings.Contains(verdicts[0].Reason, "cut off")) {
			t.Fatalf("got verdicts %+v, expected one that is %s", verdicts, expected)
		}
		requireVerdict(t, verdicts[0], expected, nil, nil)
	}
}
