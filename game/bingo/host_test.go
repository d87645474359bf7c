package bingo_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// auditSubset audits the messages of n that pass isKept, and extra ones.
func auditSubset(n *sim.Node, isKept func(*game.Message) bool, extra ...*game.Message) (game.AuditResult, error) {
	subset, omitted, err := copySubset(n, isKept)
	if err != nil {
		return game.AuditResult{}, err
	}
	subset.RestoreMessages(extra)
	found, err := auditTable(subset, n.Secret)
	if err == nil && omitted == 0 {
		panic("the subset has every message, so the audit would show nothing")
	}
	return found, err
}

// copySubset returns a table with those of n's messages that pass isKept.
func copySubset(n *sim.Node, isKept func(*game.Message) bool) (subset *game.Table, omittedCount int, err error) {
	for index := range n.Table().MessageCount() {
		m, err := n.Table().ReadMessage(index)
		switch {
		case err != nil:
		case index == 0:
			subset, err = game.NewTable(m, testCatalog)
		case isKept(m):
			subset.RestoreMessage(m)
		default:
			omittedCount++
		}
		if err != nil {
			return nil, 0, err
		}
	}
	return subset, omittedCount, nil
}

func auditTable(t *game.Table, exporter game.Secret) (game.AuditResult, error) {
	var file bytes.Buffer
	if err := t.Transcript().Write(&file, exporter); err != nil {
		return game.AuditResult{}, err
	}
	return game.Audit(&file, testCatalog)
}

func isPartOfDeal(m *game.Message) bool {
	return m.Kind == dealing.KindCommit || m.Kind == dealing.KindShuffle || m.Kind == dealing.KindSeal
}

func TestTranscriptWithoutItsDroppedDealsIsIncomplete(t *testing.T) {
	erin, _ := withholdSeals(0)
	dave, _ := withholdSeals(1)
	tb := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{3: dave, 4: erin}})
	if v := tb.playToVerdict(t); len(v.Dropped) != 2 {
		t.Fatalf("dropped %+v", v.Dropped)
	}
	for ballot := range uint32(2) {
		found, err := auditSubset(tb.Nodes[0], func(m *game.Message) bool { return m.Ballot != ballot || !isPartOfDeal(m) })
		if err != nil || found.Status != game.AuditIncomplete {
			t.Errorf("without the deal of ballot %d: %s, %v", ballot, found.Status, err)
		}
	}
}

// No deal is final, so nothing references the dropped one.
func TestAuditCodeCoversASealedDealOfAVoidRound(t *testing.T) {
	middleware, _ := captureFrom(dealing.KindStart)
	tb := newTable(tableSetup{seatCount: 3, cheats: map[int]game.OutboxMiddleware{0: middleware}})
	requireVerdict(t, tb.playToVerdict(t), game.Void, nil, []string{"alice"})
	whole, err := auditTable(tb.Nodes[1].Table(), game.Secret{})
	stripped, strippedErr := auditSubset(tb.Nodes[1], func(m *game.Message) bool { return m.Kind != dealing.KindSeal })
	if err != nil || strippedErr != nil || whole.Code == stripped.Code {
		t.Errorf("codes %q and %q, errors %v and %v", whole.Code, stripped.Code, err, strippedErr)
	}
}

// newTwoHostTable has five seats, of which the first two host.
func newTwoHostTable(t *testing.T) (*testTable, *[2]scriptedHost) {
	t.Helper()
	hosts := new([2]scriptedHost)
	tb := newTable(tableSetup{seatCount: 5, callerCount: 2, roundCount: 3, isHosted: true, beforeStep: operateHosts(hosts[:])})
	tb.runUntil(t, messageTimeout, nil)
	return tb, hosts
}

// runPlan sets the plan of the host at seat, and runs the table.
func (tb *testTable) runPlan(t *testing.T, seat int, host *scriptedHost, plan hostPlan) {
	t.Helper()
	host.plan = plan
	tb.Nodes[seat].Step()
	tb.runUntil(t, 5*messageTimeout, nil)
}

func TestSupersededCallerStartsNothing(t *testing.T) {
	for name, plan := range map[string]hostPlan{"paused": {}, "ended": {isEnd: true}} {
		t.Run(name, func(t *testing.T) {
			tb, hosts := newTwoHostTable(t)
			begin := bingo.BuildBegin(tb.Nodes[0].Table(), "alice's choice")
			begin.Round = 2
			tb.publishForged(0, invalidVote)
			tb.Nodes[0].Kill()
			tb.runPlan(t, 1, &hosts[1], hostPlan{round: 1, ballCount: 8})
			tb.runPlan(t, 1, &hosts[1], plan)
			tb.Publish(tb.Nodes[0], tb.signAs(0, begin))
			tb.runUntil(t, 10*messageTimeout, nil)
			carol := tb.Nodes[2].Table()
			hasBegun := carol.Rules().(*bingo.Game).HasBegun(2)
			if began := listCallers(tb.Nodes[2]); !slices.Equal(began, []string{"bob"}) || hasBegun || carol.IsOver() != plan.isEnd {
				t.Errorf("deals were begun by %v; round 2 has begun: %t; the table is over: %t", began, hasBegun, carol.IsOver())
			}
		})
	}
}

func TestNewCallerTakesPrizesFromItsOwnHost(t *testing.T) {
	tb, hosts := newTwoHostTable(t)
	prizesOf := func(nick string) []bingo.Prize {
		return []bingo.Prize{{Pattern: tb.format.Style.Patterns()[0], Award: nick}}
	}
	tb.onFirstMessage(dealing.KindShuffle, func(*sim.Node) { tb.Nodes[0].Kill() })
	tb.runPlan(t, 0, &hosts[0], hostPlan{round: 1, prizes: prizesOf("alice"), ballCount: 8})
	if carol := tb.Nodes[2].Table(); carol.Caller() != 1 || carol.Rules().(*bingo.Game).HasBegun(1) {
		t.Fatalf("the caller is seat %d, and carol is %s", carol.Caller(), carol.DescribeWait(1))
	}
	tb.runPlan(t, 1, &hosts[1], hostPlan{round: 1, prizes: prizesOf("bob"), ballCount: 8})
	if v := listVerdicts(tb.Nodes[2]); len(v) != 1 || v[0].Prizes[0].Award != "bob" {
		t.Errorf("the verdicts are %+v", v)
	}
}

func TestHostCannotEndTheTableAfterwards(t *testing.T) {
	tb, hosts := newTwoHostTable(t)
	for round := 1; round <= 3; round++ {
		tb.runPlan(t, 0, &hosts[0], hostPlan{round: round, ballCount: 8})
	}
	tb.playToVerdict(t)
	// All that alice can sign alone towards ending the table in round 2.
	step := func(kind game.Kind) game.StepID { return game.StepID{Round: 2, Kind: kind} }
	begin := tb.signAs(0, game.UnsignedMessage{StepID: step(dealing.KindBegin), Body: bingo.EncodeEnd(0b11111)})
	promise := tb.signAs(0, game.UnsignedMessage{StepID: step(dealing.KindPromise), Refs: []game.Hash{begin.ID}})
	start := tb.signAs(0, game.UnsignedMessage{StepID: step(dealing.KindStart), Refs: []game.Hash{begin.ID, promise.ID}})
	oldEnd := tb.signAs(0, game.UnsignedMessage{StepID: step(bingo.KindEnd)})
	for _, extra := range [][]*game.Message{{oldEnd}, {begin, promise}, {begin, promise, start}} {
		found, err := auditSubset(tb.Nodes[0], func(m *game.Message) bool { return m.Round < 2 }, extra...)
		if err != nil || found.Status != game.AuditIncomplete {
			t.Errorf("with %d messages of alice's: %s, %v", len(extra), found.Status, err)
		}
	}
}

func TestEndIsDecidedWithoutAnUnreachableSeat(t *testing.T) {
	tb, hosts := newTwoHostTable(t)
	tb.Nodes[4].Kill()
	tb.runPlan(t, 0, &hosts[0], hostPlan{isEnd: true})
	if err := tb.Nodes[2].CheckAudit(); err != nil || !tb.IsDone() || len(tb.Nodes[2].Table().BuildReports()) != 0 {
		t.Errorf("done: %t, with the verdicts %v and the error %v", tb.IsDone(), listVerdicts(tb.Nodes[2]), err)
	}
}

// alice's Seal reaches nobody, and she is lost.
func TestEndAfterASealedDealShowsThatDeal(t *testing.T) {
	tb, hosts := newTwoHostTable(t)
	tb.Net.Block = func(m *game.Message, _ *sim.Node) bool {
		return m.Kind == dealing.KindSeal && m.Author == tb.Nodes[0].Secret.ID()
	}
	tb.onFirstMessage(dealing.KindSeal, func(*sim.Node) { tb.ScheduleAfter(100*time.Millisecond, tb.Nodes[0].Kill) })
	tb.runPlan(t, 0, &hosts[0], hostPlan{round: 1})
	tb.runPlan(t, 1, &hosts[1], hostPlan{isEnd: true})
	if v := tb.playToVerdict(t); v.Status != game.Void || len(v.Dropped) != 1 || !v.Dropped[0].Opened {
		t.Errorf("%s, after dropping %+v", v.Summary(), v.Dropped)
	}
}

// The host is lost. erin restarts, so her caller timeout ends after the others
// have opened a ball by themselves. dave is then lost too, and she is needed.
func TestSeatFollowsSelfPacedSeats(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, isHosted: true, pace: 2 * messageTimeout, beforeStep: operateHosts([]scriptedHost{{plan: hostPlan{round: 1}}})})
	tb.runUntil(t, messageTimeout, nil)
	tb.Nodes[0].Kill()
	tb.Nodes[4].Kill()
	tb.Nodes[4].Start()
	tb.runUntil(t, 2*callerTimeout, func() bool { return len(listBalls(tb.Nodes[1])) > 0 })
	tb.Nodes[3].Kill()
	if v := tb.playToVerdict(t); v.Status != game.Finished || tb.Elapsed() > callerTimeout+30*messageTimeout {
		t.Errorf("%s after %v", v.Summary(), tb.Elapsed())
	}
}
