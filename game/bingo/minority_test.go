package bingo_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// signAs signs d with a seat's key, and sends it to nobody.
func (tb *testTable) signAs(seat int, d game.UnsignedMessage) *game.Message {
	n := tb.Nodes[seat]
	n.IsHonest = false
	for _, other := range tb.Nodes {
		if other.IsUp() && other.Table().HasRoster() {
			return n.Secret.Sign(other.Table().Scope(), d)
		}
	}
	panic("no running node has the roster")
}

// invalidVote convicts whoever signs it.
var invalidVote = game.UnsignedMessage{Kind: wire.KindVote}

func newLate(begin *game.Message, index uint32, seats game.SeatSet) game.UnsignedMessage {
	return game.UnsignedMessage{
		Round: begin.Round, Ballot: begin.Ballot, Kind: dealing.KindLate, Index: index,
		Refs: []game.Hash{begin.ID}, Body: wire.Encode(dealing.Late{Reported: seats, Missing: seats}),
	}
}

// captureFrom returns a cheat that sends nothing from its first message of a
// kind on, and that message.
func captureFrom(kind game.Kind) (game.OutboxMiddleware, *game.UnsignedMessage) {
	var captured game.UnsignedMessage
	return filterOutbox(func(d game.UnsignedMessage) bool {
		if d.Kind == kind && captured.Kind == 0 {
			captured = d
		}
		return captured.Kind == 0
	}), &captured
}

// The last seat is convicted, and then gives the caller a Late that the other
// nodes do not store, since they hold another for its slot. With it, the caller
// alone would see a majority against a seat whose Commit reaches all but her.
func TestConflictingLatesOfAConvictDoNotSplitHonestSeats(t *testing.T) {
	for _, seatCount := range []int{5, 9} {
		t.Run(fmt.Sprint(seatCount), func(t *testing.T) {
			honestCount, convict, slow := seatCount/2+1, seatCount-1, seatCount-2
			cheats, secrets := map[int]game.OutboxMiddleware{}, map[int]game.Secret{}
			for seat := honestCount; seat < seatCount; seat++ {
				cheats[seat] = newCheat(cheat.Silent)
			}
			var withheldCommit game.UnsignedMessage
			cheats[slow] = filterOutbox(func(d game.UnsignedMessage) bool {
				if d.Kind == dealing.KindCommit && d.Ballot == 1 {
					withheldCommit = d
				}
				return d.Ballot != 1 && d.Kind != dealing.KindLate
			})
			tb := newTableWithRoster(t, tableSetup{seatCount: seatCount, callerCount: 3, cheats: cheats})
			var begin *game.Message
			tb.onSend = func(_ *sim.Node, m *game.Message) {
				if m.Kind == dealing.KindBegin {
					begin = m
				}
			}
			tb.publishForged(convict, invalidVote)
			tb.runUntil(t, messageTimeout, func() bool { return withheldCommit.Kind != 0 })
			for seat := honestCount; seat < convict; seat++ {
				tb.publishForged(seat, newLate(begin, 0, game.NewSeatSet(slow)))
			}
			tb.publishForged(convict, newLate(begin, 0, 0))
			tb.runUntil(t, messageTimeout/2, nil)
			tb.Nodes[0].Deliver(tb.signAs(convict, newLate(begin, 1, game.NewSeatSet(slow))))
			commit := tb.signAs(slow, withheldCommit)
			tb.Net.Block = func(m *game.Message, to *sim.Node) bool { return m == commit && to.Index == 0 }
			for _, n := range tb.Nodes[1:honestCount] {
				n.Deliver(tb.signAs(convict, newLate(begin, 1, 0)), commit)
			}
			tb.runUntil(t, messageTimeout*6/10, nil)
			tb.Net.Block = nil

			v := tb.playToVerdict(t)
			for seat := range seatCount {
				if seat >= honestCount {
					secrets[seat] = tb.Nodes[seat].Secret
				} else if !slices.Contains(listHolders(v), sim.FormatNick(seat)) {
					t.Errorf("%s: honest %s has no ticket among %v", v.Summary(), sim.FormatNick(seat), listHolders(v))
				}
			}
			if v.Status != game.Finished {
				t.Fatal(v.Summary())
			}
			if cards, err := bingo.DecryptDeck(tb.Nodes[0].Table(), v.ResultHash, secrets); err == nil {
				t.Errorf("%d of %d seats read the deck %v", len(secrets), seatCount, cards)
			}
		})
	}
}

// The only caller has some seats leave and the others accept, sees the winners,
// and then completes a majority of Leaves.
func TestLeaveAfterTheResultDoesNotAnnulIt(t *testing.T) {
	for _, seatCount := range []int{3, 5} {
		t.Run(fmt.Sprint(seatCount), func(t *testing.T) {
			middleware, capturedStart := captureFrom(dealing.KindStart)
			tb := newTable(tableSetup{seatCount: seatCount, cheats: map[int]game.OutboxMiddleware{0: middleware}})
			tb.runUntil(t, messageTimeout/2, nil)
			tb.Nodes[0].Kill()
			start := tb.signAs(0, *capturedStart)
			accept := tb.signAs(0, game.UnsignedMessage{Round: 1, Kind: dealing.KindAccept, Refs: []game.Hash{start.ID}})
			leavers, acceptors := tb.Nodes[1:1+seatCount/2], tb.Nodes[1+seatCount/2:]
			for _, n := range acceptors {
				n.Deliver(start, accept)
			}
			for _, n := range leavers {
				n.Deliver(tb.signAs(0, invalidVote))
				if findMessage(n.Table(), n.Index, dealing.KindLeave) == nil {
					t.Fatalf("%s has not left", n.Nick)
				}
			}
			before := tb.playToVerdict(t)
			tb.Publish(tb.Nodes[0], tb.signAs(0, game.UnsignedMessage{Round: 1, Ballot: 1<<32 - 1, Kind: dealing.KindLeave}))
			tb.runUntil(t, messageTimeout, nil)
			after := tb.playToVerdict(t)
			if before.Status != game.Finished || after.Status != game.Finished || !slices.Equal(after.Winners, before.Winners) {
				t.Errorf("before the Leave: %s; after it: %s", before.Summary(), after.Summary())
			}
		})
	}
}

// carol receives nothing from dave and erin for more than a timeout, so she
// reports them. With alice's and bob's Lates that justifies a deal of three.
func TestExcludingHonestSeatsGivesAMinorityNoThreshold(t *testing.T) {
	middleware := filterOutbox(func(d game.UnsignedMessage) bool { return d.Ballot > 0 || d.Kind != dealing.KindCommit })
	tb := newTableWithRoster(t, tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{0: middleware, 1: middleware}})
	alice, carol := tb.Nodes[0], tb.Nodes[2]
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
		return m.Kind == dealing.KindLate && to == alice || m.Kind == dealing.KindCommit && to == carol
	}
	tb.runUntil(t, 2*messageTimeout, func() bool { return findMessage(carol.Table(), 2, dealing.KindLate) != nil })
	const victims = 0b11000
	first := findMessage(carol.Table(), 0, dealing.KindBegin)
	next := game.UnsignedMessage{
		Round: 1, Ballot: 1, Kind: dealing.KindBegin, Body: bingo.ReplaceSeats(first.Body, 0b11111&^victims),
		Refs: []game.Hash{first.ID, findMessage(carol.Table(), 2, dealing.KindLate).ID},
	}
	messages := []*game.Message{carol.Table().LookupMessage(next.Refs[1])}
	for seat := range 2 {
		late := tb.signAs(seat, newLate(first, 9, victims))
		messages, next.Refs = append(messages, late), append(next.Refs, late.ID)
	}
	tb.Net.Block = nil
	for _, m := range append(messages, tb.signAs(0, next)) {
		for _, n := range tb.Nodes {
			n.Table().RestoreMessage(m)
		}
	}
	for _, n := range tb.Nodes {
		n.Step()
	}
	v := tb.playToVerdict(t)
	if v.Status != game.Finished || !slices.Equal(v.LeftOut, []string{"dave", "erin"}) {
		t.Fatalf("%s, without %v", v.Summary(), v.LeftOut)
	}
	secrets := map[int]game.Secret{0: alice.Secret, 1: tb.Nodes[1].Secret}
	if cards, err := bingo.DecryptDeck(carol.Table(), v.ResultHash, secrets); err == nil {
		t.Errorf("2 of 5 seats read the deck %v", cards)
	}
	secrets[4] = tb.Nodes[4].Secret
	if _, err := bingo.DecryptDeck(carol.Table(), v.ResultHash, secrets); err != nil {
		t.Errorf("an excluded seat's key share does not count: %v", err)
	}
}

// The only caller sends each new Begin just before the caller timeout is over.
func TestNewBallotsDoNotExtendTheLongestPause(t *testing.T) {
	middleware, _ := captureFrom(dealing.KindCommit)
	tb := newTableWithRoster(t, tableSetup{seatCount: 3, cheats: map[int]game.OutboxMiddleware{0: middleware}})
	const interval = callerTimeout / 4
	for tb.runUntil(t, interval, tb.IsDone); !tb.IsDone() && tb.Elapsed() < 3*callerTimeout; tb.runUntil(t, interval, tb.IsDone) {
		tb.publishForged(0, bingo.BuildBegin(tb.Nodes[0].Table(), ""))
	}
	if len(listCallers(tb.Nodes[1])) < 4 || tb.Elapsed() > callerTimeout+5*messageTimeout {
		t.Errorf("%d ballots took %v, and the caller timeout is %v", len(listCallers(tb.Nodes[1])), tb.Elapsed(), callerTimeout)
	}
	requireVerdict(t, tb.playToVerdict(t), game.Void, nil, []string{"alice"})
}

// erin withholds her Accept, so the deal is final only after a timeout.
func TestSharesWaitForEveryAcceptOrOneTimeout(t *testing.T) {
	middleware, _ := captureFrom(dealing.KindAccept)
	tb := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{4: middleware}})
	tb.runUntil(t, messageTimeout*9/10, nil)
	if alice := tb.Nodes[0].Table(); findMessage(alice, 3, dealing.KindAccept) == nil || findMessage(alice, 0, bingo.KindCall) != nil {
		t.Fatalf("before the timeout, alice is %s", alice.DescribeWait(1))
	}
	requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, []string{"erin"})
}

func TestExcludedSeatComplainsOfABadKeyShare(t *testing.T) {
	erin, _ := withholdSeals(0)
	dave := rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.Kind == dealing.KindCommit && d.Ballot == 1 {
			body := mustDecode[dealing.Commit](d.Body)
			body.Dealing.Shares[4][0] ^= 1
			d.Body = wire.Encode(body)
		}
		return []game.UnsignedMessage{d}
	})
	tb := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{3: dave, 4: erin}})
	requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{"dave key"}, nil)
}

func TestOutageOfAllLinksCostsNobodyATicket(t *testing.T) {
	runForEachStep(t, func(t *testing.T, step game.Kind) {
		tb := newTableWithRoster(t, tableSetup{seatCount: 5, callerCount: 2, pace: messageTimeout / 10})
		tb.injectAtStep(step, func() { tb.StartOutage(3 * messageTimeout) })
		tb.runUntil(t, 3*messageTimeout, nil)
		tb.playToVerdict(t)
		for _, n := range tb.Nodes {
			v := n.Table().BuildReport(1).(*bingo.Verdict)
			requireVerdict(t, v, game.Finished, nil, nil)
			if len(v.Tickets) != 5 || len(v.Dropped) > 0 || n.Table().Term() != 0 {
				t.Errorf("%s has the tickets of %v in term %d, after dropping %v", n.Nick, listHolders(v), n.Table().Term(), v.Dropped)
			}
		}
	})
}

// Each seat of the minority takes most of a timeout for each step, and one of
// them withholds its Seal in each ballot.
func TestSlowMinorityDoesNotExhaustCallerTimeout(t *testing.T) {
	const seatCount = 13
	var tb *testTable
	cheats := map[int]game.OutboxMiddleware{}
	for ballot := range uint32(seatCount / 2) {
		seat := seatCount - 1 - int(ballot)
		cheats[seat] = filterOutbox(func(d game.UnsignedMessage) bool {
			isDelayed := d.Kind == dealing.KindCommit || d.Kind == dealing.KindShuffle
			if isDelayed {
				tb.ScheduleAfter(messageTimeout*9/10, func() { tb.publishForged(seat, d); tb.Nodes[seat].Step() })
			}
			return !isDelayed && (d.Kind != dealing.KindSeal || d.Ballot != ballot)
		})
	}
	tb = newTable(tableSetup{seatCount: seatCount, cheats: cheats, callerTimeout: 12 * messageTimeout})
	if v := tb.playToVerdict(t); v.Status != game.Finished || tb.Elapsed() < 2*tb.callerTimeout {
		t.Errorf("%s after %v", v.Summary(), tb.Elapsed())
	}
}

// erin is convicted in round 2, by a different pair of Lates at alice than at
// the others. Her invalid message of round 1 references one that only alice stores.
func TestConvictCannotMakeAuditCodesDiffer(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, roundCount: 2})
	tb.playToVerdict(t)
	tb.Nodes[4].Kill()
	var lates []*game.Message
	for seat := range 3 {
		step := game.StepID{Round: 2, Ballot: 1<<32 - 1, Kind: dealing.KindLate}
		lates = append(lates, tb.signAs(4, game.UnsignedMessage{StepID: step, Body: wire.Encode(dealing.Late{Reported: game.NewSeatSet(seat)})}))
	}
	tb.Nodes[0].Deliver(lates[0], lates[2])
	for _, n := range tb.Nodes[1:4] {
		n.Deliver(lates[0], lates[1])
	}
	tb.Nodes[0].Deliver(tb.signAs(4, game.UnsignedMessage{Round: 1, Kind: dealing.KindAccept, Index: 1, Refs: []game.Hash{lates[2].ID}}))
	tb.runUntil(t, 2*messageTimeout, nil)
	expected, _ := auditTable(tb.Nodes[0].Table(), game.Secret{})
	if found, err := auditTable(tb.Nodes[1].Table(), game.Secret{}); err != nil || found.Code != expected.Code || found.Table.ConvictedBy(1) == 0 {
		t.Errorf("bob has the code %q and alice %q; error %v", found.Code, expected.Code, err)
	}
}

// bob sends nothing but probes that carry the other seats' nonces.
func TestCopiedNonceDoesNotStopTimers(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{1: newCheat(cheat.Silent)}})
	bob := tb.Nodes[1]
	tb.OnHeartbeat = func(n *sim.Node, h *game.Heartbeat) {
		if n != bob && h.Request != game.NoRequest {
			forged := &game.Heartbeat{Author: bob.Secret.ID(), Nonce: h.Nonce, Uptime: h.Uptime + callerTimeout, Request: h.Request}
			for _, other := range tb.Nodes {
				tb.ScheduleAfter(0, func() { other.DeliverHeartbeat(forged) })
			}
		}
	}
	requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, []string{"bob"})
}

// bob claims to hold more of dave's messages than dave has signed.
func TestFalseSummaryDoesNotMakeARestartedSeatLate(t *testing.T) {
	tb := newTableWithRoster(t, tableSetup{seatCount: 5})
	tb.OnHeartbeat = func(n *sim.Node, h *game.Heartbeat) {
		for _, echo := range h.Echoes {
			if n.Index == 1 && echo.Summary != nil {
				echo.Summary.Count += 100
			}
		}
	}
	tb.onFirstMessage(dealing.KindShuffle, func(*sim.Node) { tb.Nodes[3].Kill(); tb.ScheduleAfter(messageTimeout/10, tb.Nodes[3].Start) })
	if v := tb.playToVerdict(t); v.Status != game.Finished || len(v.LeftOut) > 0 {
		t.Errorf("%s, without %v", v.Summary(), v.LeftOut)
	}
}
