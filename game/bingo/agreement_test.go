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

// withholdSeals returns a cheat that withholds its Seal in some ballots, and the
// list of the withheld Seals.
func withholdSeals(ballots ...uint32) (game.OutboxMiddleware, *[]game.UnsignedMessage) {
	var withheld []game.UnsignedMessage
	return rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.Kind == dealing.KindSeal && slices.Contains(ballots, d.Ballot) {
			withheld = append(withheld, d)
			return nil
		}
		return []game.UnsignedMessage{d}
	}), &withheld
}

// Three of five can read the deck once the other cuts are open, and drop a
// deal that they would lose. Each time costs them a seat, and is shown.
func TestMajorityVoidsDealsThatItWouldLose(t *testing.T) {
	erin, _ := withholdSeals(0)
	dave, _ := withholdSeals(1)
	tb := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{3: dave, 4: erin}})
	v := tb.playToVerdict(t)
	if v.Status != game.Finished || len(v.Dropped) != 2 || !slices.Equal(v.LeftOut, []string{"dave", "erin"}) {
		t.Fatalf("%s without %v, after dropping %+v", v.Status, v.LeftOut, v.Dropped)
	}
	for i, culprit := range []string{"erin", "dave"} {
		if d := v.Dropped[i]; !d.Opened || !slices.Equal(d.Unsealed, []string{culprit}) {
			t.Errorf("dropped deal %d reads %+v", i, d)
		}
	}
}

// A new deal must exclude the seat that withheld its Seal.
func TestHonestSeatsRejectNewDealWithUnsealedSeat(t *testing.T) {
	erin, _ := withholdSeals(0)
	alice := rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.Kind == dealing.KindBegin {
			d.Body = bingo.ReplaceSeats(d.Body, 0b11111)
		}
		return []game.UnsignedMessage{d}
	})
	tb := newTable(tableSetup{seatCount: 5, callerCount: 2, cheats: map[int]game.OutboxMiddleware{0: alice, 4: erin}})
	tb.onSend = func(n *sim.Node, m *game.Message) {
		if m.Kind == dealing.KindCommit && m.Ballot > 0 && m.Ballot < 1<<8 && n.IsHonest {
			tb.Failf("%s commits to alice's ballot %d", n.Nick, m.Ballot)
		}
	}
	v := tb.playToVerdict(t)
	if v.Status != game.Finished || slices.Contains(listHolders(v), "erin") {
		t.Errorf("%s, with the tickets of %v", v.Status, listHolders(v))
	}
}

func TestDealThatIsSealedLateIsPlayed(t *testing.T) {
	erin, kept := withholdSeals(0)
	tb := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{4: erin}})
	tb.onSend = func(_ *sim.Node, m *game.Message) {
		if m.Kind == dealing.KindBegin && m.Ballot == 1 {
			tb.ScheduleAfter(0, func() { tb.publishForged(4, (*kept)[0]) })
		}
	}
	v := tb.playToVerdict(t)
	if v.Status != game.Finished || v.ResultHash != (*kept)[0].Refs[0] {
		t.Errorf("%s, with the tickets of %v", v.Status, listHolders(v))
	}
}

// newTableWithUndeliveredAccepts has erin's and alice's Accepts reach nobody else, and then
// partitions alice, so that bob becomes the caller with no Accept.
func newTableWithUndeliveredAccepts(t *testing.T, cheats map[int]game.OutboxMiddleware) *testTable {
	t.Helper()
	tb := newTable(tableSetup{seatCount: 5, callerCount: 2, cheats: cheats})
	tb.onFirstMessage(dealing.KindStart, func(*sim.Node) { tb.Partition(0, 4) })
	tb.runUntil(t, messageTimeout/2, nil)
	if findMessage(tb.Nodes[4].Table(), 4, dealing.KindAccept) == nil {
		t.Fatal("erin has not accepted")
	}
	return tb
}

func TestPromiseThatOmitsAnAcceptConvicts(t *testing.T) {
	tb := newTableWithUndeliveredAccepts(t, map[int]game.OutboxMiddleware{4: rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.Kind == dealing.KindPromise {
			d.Refs = d.Refs[:1]
		}
		return []game.UnsignedMessage{d}
	})})
	erin := tb.Nodes[4].Table()
	tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return m.Kind == dealing.KindStart }
	tb.onFirstMessage(dealing.KindBegin, func(*sim.Node) { tb.Partition(0) })
	tb.runUntil(t, 5*messageTimeout, func() bool { return erin.ConvictedSeats() != 0 })
	tb.Net.Block = nil
	tb.Partition()
	tb.runUntil(t, 5*messageTimeout, nil)
	v := tb.Nodes[2].Table().BuildReport(1).(*bingo.Verdict)
	requireVerdict(t, v, game.Finished, []string{"erin equivocate"}, nil)
	if evidence := v.Convicted[0].Evidence; erin.LookupMessage(evidence[0]).Kind != dealing.KindAccept || erin.LookupMessage(evidence[1]).Kind != dealing.KindPromise {
		t.Errorf("the evidence is not the Accept and the Promise: %+v", v.Convicted[0])
	}
}

// The deal is final for alice, carol and erin. carol then joins the other two
// in leaving the round as if she had accepted nothing.
func TestFinalDealOverridesVoid(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5})
	tb.MayFork = true
	tb.onFirstMessage(dealing.KindStart, func(*sim.Node) { tb.Partition(1, 3) })
	tb.runUntil(t, 2*callerTimeout, nil)
	expected := listVerdicts(tb.Nodes[0])[0]
	requireVerdict(t, expected, game.Finished, nil, []string{"bob", "dave"})
	leave := tb.Nodes[2].Secret.Sign(tb.Nodes[2].Table().Scope(), findMessage(tb.Nodes[1].Table(), 1, dealing.KindLeave).UnsignedMessage)
	tb.Nodes[2].IsHonest = false
	tb.Nodes[1].Deliver(leave)
	if v := tb.Nodes[1].Table().BuildReport(1).BaseVerdict(); v.Status != game.Void {
		t.Fatalf("bob reads %s", v.Status)
	}
	tb.Partition()
	tb.runUntil(t, 5*messageTimeout, nil)
	for _, n := range tb.Nodes {
		v := n.Table().BuildReport(1).(*bingo.Verdict)
		if v.Status != game.Finished || !slices.Equal(listConvictions(v), []string{"carol equivocate"}) || !slices.Equal(v.Winners, expected.Winners) {
			t.Errorf("%s reads %+v, won by %v", n.Nick, v.Verdict, v.Winners)
		}
	}
}

// carol leaves, and alice completes the majority although she has accepted.
// Her Accept is revealed only after the verdict.
func TestNodeResumesAVoidRoundWhoseDealBecomesFinal(t *testing.T) {
	middleware, capturedStart := captureFrom(dealing.KindStart)
	tb := newTable(tableSetup{seatCount: 3, pace: messageTimeout, cheats: map[int]game.OutboxMiddleware{0: middleware}})
	tb.MayFork = true
	tb.runUntil(t, messageTimeout/2, nil)
	tb.Nodes[0].Kill()
	bob, carol, start := tb.Nodes[1], tb.Nodes[2], tb.signAs(0, *capturedStart)
	bob.Deliver(start)
	carol.Deliver(tb.signAs(0, invalidVote), tb.signAs(0, game.UnsignedMessage{Round: 1, Ballot: 1<<32 - 1, Kind: dealing.KindLeave}))
	if v := tb.playToVerdict(t); v.Status != game.Void {
		t.Fatal(v.Summary())
	}
	bob.Deliver(tb.signAs(0, game.UnsignedMessage{Round: 1, Kind: dealing.KindAccept, Refs: []game.Hash{start.ID}}))
	tb.runUntil(t, 2*messageTimeout, nil)
	if bob.Machine.IsDone() || carol.Machine.IsDone() {
		t.Error("a node is done while the deal is being drawn")
	}
	requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{"alice protocol"}, nil)
}

// A caller proposes a deal with a convicted seat only if that deal may be final.
func TestAcceptedDealIsProposedAfterAConviction(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, callerCount: 2})
	tb.onFirstMessage(dealing.KindStart, func(*sim.Node) {
		tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
			return m.Kind == dealing.KindAccept && m.Ballot == 0 && to.Index != 4 && m.Author != to.Secret.ID() && tb.Nodes[0].IsUp()
		}
	})
	erin := tb.Nodes[4].Table()
	tb.runUntil(t, messageTimeout, func() bool { return erin.HasRoster() && len(erin.BuildReport(1).(*bingo.Verdict).Tickets) > 0 })
	expectedDealID := erin.BuildReport(1).BaseVerdict().ResultHash
	tb.publishForged(0, game.UnsignedMessage{Round: 1, Kind: bingo.KindShare})
	tb.runUntil(t, messageTimeout/2, func() bool { return len(listCallers(tb.Nodes[2])) == 2 })
	tb.Nodes[0].Kill()
	if v := tb.playToVerdict(t); v.Status != game.Finished || v.ResultHash != expectedDealID {
		t.Errorf("%s, with the tickets of %v", v.Status, listHolders(v))
	}
}

func TestStartMustProposeTheAcceptedDeal(t *testing.T) {
	// Two deals are sealed: erin seals the first late, after the second is accepted by some.
	erin, kept := withholdSeals(0)
	tb := newTable(tableSetup{seatCount: 5, callerCount: 2, cheats: map[int]game.OutboxMiddleware{4: erin}})
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
		return m.Kind == dealing.KindStart && m.Ballot == 1 && to.Index != 1
	}
	bob := tb.Nodes[1].Table()
	tb.runUntil(t, 3*messageTimeout, func() bool { return bob.HasRoster() && findMessage(bob, 1, dealing.KindAccept) != nil })
	late := tb.publishForged(4, (*kept)[0])
	for _, seat := range []int{1, 2, 3} {
		tb.publishForged(seat, game.UnsignedMessage{Kind: wire.KindVote, Ballot: 1})
	}
	var start *game.Message
	tb.onSend = func(_ *sim.Node, m *game.Message) {
		if m.Kind == dealing.KindStart {
			start = m
		}
	}
	tb.runUntil(t, 3*messageTimeout, func() bool { return start != nil })
	if proposed := bob.LookupMessage(start.Refs[1]).Refs[0]; proposed == late.Refs[0] {
		t.Fatal("bob proposes the first deal, though he accepted the second")
	}
	// The same Start with the first deal's Seals in place of the second's.
	d := start.UnsignedMessage
	d.Refs = []game.Hash{start.Refs[0]}
	for seat := range 5 {
		d.Refs = append(d.Refs, findMessage(bob, seat, dealing.KindSeal).ID)
	}
	d.Refs = append(d.Refs, start.Refs[5:]...)
	if action := bob.DescribeMessage(tb.publishForged(1, d)); action.Valid || !strings.Contains(action.Text, ", accepted in ballot") {
		t.Errorf("%+v", action)
	}
}
