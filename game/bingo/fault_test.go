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
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// runForEachStep runs a scenario once for each step of a round.
func runForEachStep(t *testing.T, scenario func(t *testing.T, step game.Kind)) {
	names := newTable(tableSetup{seatCount: 1}).Nodes[0].Table().Rules().ListKinds()
	for _, step := range stepKinds {
		t.Run(names[step].Name, func(t *testing.T) {
			t.Parallel()
			scenario(t, step)
		})
	}
}

// newTableWithRoster returns a table at which every node has the roster, and the first
// Begin has yet to arrive anywhere.
func newTableWithRoster(t *testing.T, s tableSetup) *testTable {
	t.Helper()
	tb := newTable(s)
	tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return m.Round > 0 }
	for _, n := range tb.Nodes {
		tb.runUntil(t, messageTimeout, n.Table().HasRoster)
	}
	tb.Net.Block = nil
	return tb
}

// injectAtStep calls action as the first message of a step is sent, or immediately for
// the Begin, which the caller has signed already.
func (tb *testTable) injectAtStep(step game.Kind, action func()) {
	if step == dealing.KindBegin {
		action()
		return
	}
	tb.onFirstMessage(step, func(*sim.Node) { action() })
}

func listBalls(n *sim.Node) []int { return n.Table().BuildReport(1).(*bingo.Verdict).Balls }

// findLastWait returns what a node last emitted as its wait.
func findLastWait(n *sim.Node) string {
	for _, e := range slices.Backward(n.Events) {
		if w, ok := e.(game.Waiting); ok {
			return w.String()
		}
	}
	return ""
}

func TestCallerKilledAtEachStep(t *testing.T) {
	runForEachStep(t, func(t *testing.T, step game.Kind) {
		tb := newTableWithRoster(t, tableSetup{seatCount: 5, callerCount: 2})
		tb.injectAtStep(step, tb.Nodes[0].Kill)
		requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, []string{"alice"})
		if tb.Elapsed() > 4*messageTimeout {
			t.Errorf("it took %v", tb.Elapsed())
		}
	})
}

func TestOnlyCallerKilled(t *testing.T) {
	runForEachStep(t, func(t *testing.T, step game.Kind) {
		tb := newTableWithRoster(t, tableSetup{seatCount: 5, pace: messageTimeout / 4})
		tb.injectAtStep(step, tb.Nodes[0].Kill)
		tb.runUntil(t, callerTimeout/2, tb.IsDone)
		if step >= dealing.KindAccept {
			requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, []string{"alice"})
			return
		}
		// Before there is a deal the seats wait, since the caller may restart.
		if wait := findLastWait(tb.Nodes[1]); tb.IsDone() || !strings.Contains(wait, "from alice") {
			t.Fatalf("bob says %q", wait)
		}
		requireVerdict(t, tb.playToVerdict(t), game.Void, nil, []string{"alice"})
	})
}

func TestOnlyCallerRestarts(t *testing.T) {
	runForEachStep(t, func(t *testing.T, step game.Kind) {
		tb := newTableWithRoster(t, tableSetup{seatCount: 5})
		tb.injectAtStep(step, func() { tb.Nodes[0].Kill(); tb.ScheduleAfter(10*messageTimeout, tb.Nodes[0].Start) })
		tb.runUntil(t, 11*messageTimeout, nil)
		tb.playToVerdict(t)
		var expectedAbsent []string
		if step >= dealing.KindAccept { // the others finish before she returns
			expectedAbsent = []string{"alice"}
		}
		requireVerdict(t, listVerdicts(tb.Nodes[1])[0], game.Finished, nil, expectedAbsent)
	})
}

func TestCallerPausesIndefinitely(t *testing.T) {
	dropCalls := rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.Kind == bingo.KindCall && d.Index > 1 {
			return nil // it still sends its Shares, Votes and Winner
		}
		return []game.UnsignedMessage{d}
	})
	const pace = messageTimeout / 10
	expected := newTable(tableSetup{seatCount: 5, callerCount: 2, pace: pace}).playToVerdict(t)
	for name, s := range map[string]tableSetup{
		"replaced":    {callerCount: 2, cheats: map[int]game.OutboxMiddleware{0: dropCalls}},
		"with no one": {callerCount: 1, cheats: map[int]game.OutboxMiddleware{0: dropCalls}},
		"both":        {callerCount: 2, cheats: map[int]game.OutboxMiddleware{0: dropCalls, 1: dropCalls}},
	} {
		t.Run(name, func(t *testing.T) {
			s.seatCount, s.pace = 5, pace
			tb := newTable(s)
			v := tb.playToVerdict(t)
			if v.Status != game.Finished || len(v.Convicted) > 0 || tb.Elapsed() > 4*messageTimeout {
				t.Errorf("after %v: %+v", tb.Elapsed(), v.Verdict)
			}
			// A caller that did not call is absent unless it has shared a later ball.
			if slices.ContainsFunc(v.Absent, func(nick string) bool { return nick != "alice" && nick != "bob" }) {
				t.Errorf("%v are absent", v.Absent)
			}
			if least := time.Duration(len(v.Balls)-1) * pace; tb.Elapsed() < messageTimeout+least-pace {
				t.Errorf("%d balls took %v, which is faster than the pace", len(v.Balls), tb.Elapsed())
			}
			if s.callerCount == 2 && !slices.Equal(v.Balls, expected.Balls) {
				t.Errorf("the balls are %v, not %v", v.Balls, expected.Balls)
			}
		})
	}
}

func TestMinorityLeavesAFinalDeal(t *testing.T) {
	absentWon := false
	for seed := range uint64(4) {
		expected := newTable(tableSetup{seed: seed, seatCount: 5}).playToVerdict(t)
		killed := newTable(tableSetup{seed: seed, seatCount: 5})
		killed.onFirstMessage(bingo.KindCall, func(*sim.Node) { killed.Nodes[3].Kill(); killed.Nodes[4].Kill() })
		quit := newTable(tableSetup{seed: seed, seatCount: 5, cheats: map[int]game.OutboxMiddleware{3: newCheat(cheat.Quit), 4: newCheat(cheat.Quit)}})
		for _, tb := range []*testTable{killed, quit} {
			v := tb.playToVerdict(t)
			requireVerdict(t, v, game.Finished, nil, []string{"dave", "erin"})
			if !slices.Equal(v.Balls, expected.Balls) || !slices.Equal(v.Winners, expected.Winners) {
				t.Errorf("seed %d: %v wins with %v; with every seat present, %v wins with %v", seed, v.Winners, v.Balls, expected.Winners, expected.Balls)
			}
			absentWon = absentWon || slices.Contains(v.Winners, "dave") || slices.Contains(v.Winners, "erin")
		}
	}
	if !absentWon {
		t.Error("no absent seat won in any of these games")
	}
}

func TestSilentMinorityIsExcluded(t *testing.T) {
	v := newTable(tableSetup{seatCount: 5, roundCount: 2, cheats: map[int]game.OutboxMiddleware{1: newCheat(cheat.Silent), 3: newCheat(cheat.Silent)}}).playToVerdict(t)
	requireVerdict(t, v, game.Finished, nil, []string{"bob", "dave"})
	if !slices.Equal(listHolders(v), []string{"alice", "carol", "erin"}) || len(v.Dropped) != 1 || v.Dropped[0].Opened {
		t.Errorf("tickets of %v, after dropping %+v", listHolders(v), v.Dropped)
	}
}

func TestEveryNodeLosesPowerAtOnce(t *testing.T) {
	runForEachStep(t, func(t *testing.T, step game.Kind) {
		tb := newTableWithRoster(t, tableSetup{seatCount: 5, watcherCount: 1})
		isInjected := false
		tb.injectAtStep(step, func() {
			isInjected = true
			for _, n := range tb.Nodes {
				n.Kill()
				tb.ScheduleAfter(time.Hour, n.Start)
			}
		})
		tb.runUntil(t, messageTimeout, func() bool { return isInjected })
		tb.runUntil(t, time.Hour, nil)
		requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, nil)
	})
}

func TestEvenPartitionMakesNoProgress(t *testing.T) {
	runForEachStep(t, func(t *testing.T, step game.Kind) {
		tb := newTableWithRoster(t, tableSetup{seatCount: 4, callerCount: 2})
		tb.injectAtStep(step, func() { tb.Partition(0, 2) }) // a caller on each side
		tb.runUntil(t, callerTimeout/2, nil)
		for _, n := range tb.Nodes {
			if step != bingo.KindWinner && (len(listBalls(n)) > 0 || !strings.Contains(findLastWait(n), " from ")) {
				t.Errorf("%s has the balls %v, and says %q", n.Nick, listBalls(n), findLastWait(n))
			}
		}
		tb.Partition()
		tb.runUntil(t, 10*time.Second, tb.IsDone)
		if !tb.IsDone() {
			t.Fatal("the table has not finished 10 s after healing")
		}
		requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, nil)
	})
}

func TestMajorityPartitionMakesProgress(t *testing.T) {
	for _, minority := range [][]int{{0, 2}, {1, 2}} { // with the caller, and with the next one
		t.Run(fmt.Sprint(minority), func(t *testing.T) {
			runForEachStep(t, func(t *testing.T, step game.Kind) {
				tb := newTableWithRoster(t, tableSetup{seatCount: 5, callerCount: 2})
				tb.injectAtStep(step, func() { tb.Partition(minority...) })
				tb.runUntil(t, callerTimeout/2, nil)
				carol, erin := tb.Nodes[2], tb.Nodes[4]
				if !erin.Machine.IsDone() {
					t.Fatalf("the majority is %s", findLastWait(erin))
				}
				requireVerdict(t, listVerdicts(erin)[0], game.Finished, nil, []string{sim.FormatNick(minority[0]), "carol"})
				if step != bingo.KindWinner && (len(listBalls(carol)) > 0 || !strings.Contains(findLastWait(carol), " from ")) {
					t.Errorf("the minority has the balls %v, and says %q", listBalls(carol), findLastWait(carol))
				}
				tb.Partition()
				tb.runUntil(t, 10*time.Second, nil)
				for _, n := range tb.Nodes {
					requireVerdict(t, n.Table().BuildReport(1).(*bingo.Verdict), game.Finished, nil, erin.Table().BuildReport(1).BaseVerdict().Absent)
				}
				if !tb.IsDone() || !slices.Equal(listBalls(carol), listBalls(erin)) {
					t.Errorf("10 s after healing, carol has %v and erin %v", listBalls(carol), listBalls(erin))
				}
			})
		})
	}
}

func TestSmallTables(t *testing.T) {
	for seats := 1; seats <= 3; seats++ {
		v := newTable(tableSetup{seatCount: seats, roundCount: 3}).playToVerdict(t)
		requireVerdict(t, v, game.Finished, nil, nil)
		if v.Round != 3 || len(v.Tickets) != seats {
			t.Errorf("%d seats: round %d has %d tickets", seats, v.Round, len(v.Tickets))
		}
	}
	for _, c := range []struct {
		seats             int
		kind              cheat.Kind
		status            game.Status
		convicted, absent []string
		trustModel        string
	}{
		{2, cheat.Quit, game.Unfinished, nil, []string{"bob"}, "either can stop"},
		{2, cheat.Silent, game.Unfinished, nil, []string{"bob"}, "either can stop"},
		{2, cheat.Shuffle, game.Void, []string{"bob shuffle"}, nil, "either can stop"},
		{3, cheat.Quit, game.Finished, nil, []string{"bob"}, "Open table"},
		{3, cheat.Shuffle, game.Finished, []string{"bob shuffle"}, nil, "Open table"},
	} {
		t.Run(fmt.Sprint(c.seats, c.kind), func(t *testing.T) {
			tb := newTable(tableSetup{seatCount: c.seats, cheats: map[int]game.OutboxMiddleware{1: newCheat(c.kind)}})
			v := tb.playToVerdict(t)
			requireVerdict(t, v, c.status, c.convicted, c.absent)
			if said := tb.Nodes[0].Table().DescribeTrustModel(); !strings.Contains(said, c.trustModel) || (v.Reason == "") != (c.status == game.Finished) {
				t.Errorf("the table says %q, and the verdict %q", said, v.Reason)
			}
		})
	}
}

func TestDuplicateOfASeatStopsSigning(t *testing.T) {
	for seed := range uint64(5) {
		tb := newTableWithRoster(t, tableSetup{seed: seed, seatCount: 5})
		original := tb.Nodes[4]
		duplicate := original.Copy()
		// The copy starts once the original has signed more, and has no way to know that but from its peers.
		tb.onFirstMessage(dealing.KindAccept, func(*sim.Node) {
			tb.Partition(duplicate.Index)
			duplicate.Start()
			tb.ScheduleAfter(messageTimeout/2, func() { tb.Partition() })
		})
		v := tb.playToVerdict(t)
		tb.runUntil(t, 2*messageTimeout, nil)
		if !errors.Is(duplicate.Err, game.ErrDuplicateSigner) {
			t.Errorf("seed %d: the copy continues to sign", seed)
		}
		requireVerdict(t, v, game.Finished, nil, nil)
	}
}

// In different partitions, two copies can sign differently. That convicts the
// seat, and harms nobody else.
func TestDivergentDuplicatesConvictTheirSeat(t *testing.T) {
	tb := newTableWithRoster(t, tableSetup{seatCount: 5, callerCount: 2})
	duplicate := tb.Nodes[4].Copy()
	tb.Partition(duplicate.Index)
	duplicate.Start()
	_ = duplicate.SubmitCommand(game.Continue{})
	tb.onFirstMessage(bingo.KindCall, func(*sim.Node) { tb.Nodes[3].Kill() })
	tb.runUntil(t, 2*callerTimeout, nil) // the copy leaves the round, which denies the original's Accept
	tb.Partition()
	tb.runUntil(t, 2*messageTimeout, nil)
	requireVerdict(t, tb.Nodes[0].Table().BuildReport(1).(*bingo.Verdict), game.Finished, []string{"erin equivocate"}, []string{"dave"})
	if !errors.Is(duplicate.Err, game.ErrDuplicateSigner) || !errors.Is(tb.Nodes[4].Err, game.ErrDuplicateSigner) {
		t.Errorf("the copies say %v and %v", tb.Nodes[4].Err, duplicate.Err)
	}
}

func TestPrimarySeatsShareAndBackupsReplaceThem(t *testing.T) {
	s := tableSetup{seatCount: 7, pace: time.Nanosecond, format: ticket.Format{Style: ticket.Classic, Deck: 24}}
	tb, shares := newTable(s), map[int]int{}
	tb.onSend = func(n *sim.Node, m *game.Message) {
		if m.Kind == bingo.KindShare {
			shares[n.Index]++
		}
	}
	v, total := tb.playToVerdict(t), 0
	for _, count := range shares {
		total += count
	}
	if total != 4*len(v.Balls) || len(shares) != 7 {
		t.Errorf("%d balls took the shares %v", len(v.Balls), shares)
	}
	// Three crashed seats cost at most one backup delay each, not one for each ball.
	healthy := tb.Elapsed()
	tb = newTable(s)
	tb.onFirstMessage(bingo.KindCall, func(*sim.Node) { tb.Nodes[2].Kill(); tb.Nodes[4].Kill(); tb.Nodes[6].Kill() })
	tb.runUntil(t, callerTimeout, tb.Nodes[0].Table().IsOver)
	if tb.Elapsed() > healthy+3*messageTimeout/4+messageTimeout/10 {
		t.Errorf("it took %v, and %v with every seat present", tb.Elapsed(), healthy)
	}
}

func TestOneCallAndOneShareCoverTheDeckAtPaceZero(t *testing.T) {
	tb, counts := newTable(tableSetup{seatCount: 7, format: ticket.Format{Style: ticket.Classic, Deck: 24}}), map[game.Kind]int{}
	tb.onSend = func(_ *sim.Node, m *game.Message) { counts[m.Kind]++ }
	v := tb.playToVerdict(t)
	if v.Status != game.Finished || len(v.Balls) < 6 || counts[bingo.KindCall] != 1 || counts[bingo.KindShare] != 4 || counts[dealing.KindConfirm] != 0 {
		t.Errorf("%s: %d balls took the messages %v", v.Status, len(v.Balls), counts)
	}
}
