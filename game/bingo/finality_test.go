package bingo_test

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// alice gives bob a certificate for a deal that carol never sees. She then
// opens a ballot to end the table, and denies her Accept.
func TestLockedSeatNeitherConfirmsAfterAConflictNorChangesItsValue(t *testing.T) {
	middleware, capturedStart := captureFrom(dealing.KindStart)
	tb := newTable(tableSetup{seatCount: 3, isHosted: true, cheats: map[int]game.OutboxMiddleware{0: middleware}})
	bob, carol := tb.Nodes[1], tb.Nodes[2]
	var sentByBob []*game.Message
	tb.runUntil(t, messageTimeout, func() bool { return capturedStart.Kind != 0 })
	tb.onSend = func(n *sim.Node, m *game.Message) {
		if n == bob && m.Kind != dealing.KindLate {
			sentByBob = append(sentByBob, m)
		}
	}
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
		return to != bob && m.Kind == dealing.KindStart && m.Ballot == 0
	}
	sign := func(kind game.Kind, ballot uint32, body []byte, refs ...game.Hash) *game.Message {
		return tb.signAs(0, game.UnsignedMessage{Round: 1, Ballot: ballot, Kind: kind, Refs: refs, Body: body})
	}
	expectSent := func(when string, expected ...game.Kind) {
		t.Helper()
		if !slices.EqualFunc(sentByBob, expected, func(m *game.Message, kind game.Kind) bool { return m.Kind == kind }) {
			t.Fatalf("%s, bob has sent %d messages, expected the kinds %v", when, len(sentByBob), expected)
		}
	}

	tb.runUntil(t, messageTimeout/2, nil)
	start := tb.signAs(0, *capturedStart)
	bob.Deliver(start, sign(dealing.KindAccept, 0, nil, start.ID))
	tb.runUntil(t, messageTimeout, func() bool { return findMessage(carol.Table(), 2, dealing.KindLate) != nil })
	first := findMessage(carol.Table(), 0, dealing.KindBegin)
	late := tb.signAs(0, newLate(first, 0, 0))
	begin := sign(dealing.KindBegin, 1, bingo.EncodeEnd(0b111), first.ID, late.ID, findMessage(carol.Table(), 2, dealing.KindLate).ID)
	carol.Deliver(late, begin)
	tb.runUntil(t, messageTimeout*9/10, nil)
	expectSent("within a timeout of the new Begin", dealing.KindAccept)
	tb.runUntil(t, messageTimeout, nil)
	expectSent("after that timeout", dealing.KindAccept, dealing.KindPromise)

	promise := sign(dealing.KindPromise, 1, nil, begin.ID)
	index := slices.IndexFunc(carol.Table().Messages(), func(m *game.Message) bool { return m.Kind == dealing.KindPromise && m.Ballot == 1 })
	carol.Deliver(promise, sign(dealing.KindStart, 1, nil, begin.ID, promise.ID, carol.Table().Messages()[index].ID))
	tb.runUntil(t, 3*messageTimeout, nil)
	expectSent("after the Start for End", dealing.KindAccept, dealing.KindPromise, dealing.KindLeave) // her denial convicts the only caller
	if findMessage(carol.Table(), 2, dealing.KindAccept) == nil || len(sentByBob[1].Refs) != 4 {
		t.Errorf("carol is %s, and bob's Promise has %d refs", carol.Table().DescribeWait(1), len(sentByBob[1].Refs))
	}
}

// alice runs on both sides of a partition, and plays a deal with each.
func TestTwoDealsThatOpenABallReadForked(t *testing.T) {
	tb := newTableWithRoster(t, tableSetup{seatCount: 3})
	tb.MayFork = true
	duplicate := tb.Nodes[0].Copy()
	tb.Partition(duplicate.Index, 2)
	duplicate.Start()
	_ = duplicate.SubmitCommand(game.Continue{})
	tb.runUntil(t, 5*messageTimeout, nil)
	for _, n := range tb.Nodes[1:3] {
		if v := n.Table().BuildReport(1).(*bingo.Verdict); v.Status != game.Finished || len(v.LeftOut) != 1 {
			t.Fatalf("%s reads %s, without %v", n.Nick, v.Summary(), v.LeftOut)
		}
	}
	tb.Partition()
	tb.runUntil(t, 5*messageTimeout, nil)
	v := tb.playToVerdict(t)
	if v.Status != game.Forked || !slices.Equal(listConvictions(v), []string{"alice equivocate"}) || len(v.Winners) > 0 {
		t.Errorf("%+v, won by %v", v.Verdict, v.Winners)
	}
	if found, err := auditTable(tb.Nodes[1].Table(), game.Secret{}); err != nil || found.Status != game.AuditForked {
		t.Errorf("the audit says %s, %v", found.Status, err)
	}
}
