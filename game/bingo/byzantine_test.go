package bingo_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// filterOutbox returns a cheat that sends only the messages for which pass is true.
func filterOutbox(pass func(game.UnsignedMessage) bool) game.OutboxMiddleware {
	return rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if pass(d) {
			return []game.UnsignedMessage{d}
		}
		return nil
	})
}

// alice signs three Starts for one deal. dave and erin see her Accept of the
// third, which bob and carol do not store. Were it counted with their
// Accepts of the first, the deal would be final for half of the table permanently.
func TestCallerSignsManyStartsForOneDeal(t *testing.T) {
	var start game.UnsignedMessage
	tb := newTable(tableSetup{seatCount: 5, callerCount: 5, cheats: map[int]game.OutboxMiddleware{0: filterOutbox(func(d game.UnsignedMessage) bool {
		if d.Kind == dealing.KindStart {
			start = d
		}
		return start.Kind == 0
	})}})
	tb.runUntil(t, messageTimeout/2, nil)
	alice, scope := tb.Nodes[0].Secret, tb.Nodes[0].Table().Scope()
	tb.Nodes[0].Kill()
	var starts []*game.Message
	for i := range 3 {
		d, last := start, len(start.Refs)-1
		d.Refs = slices.Clone(d.Refs)
		d.Refs[last], d.Refs[last-i] = d.Refs[last-i], d.Refs[last]
		starts = append(starts, alice.Sign(scope, d))
	}
	accept := alice.Sign(scope, game.UnsignedMessage{Round: 1, Kind: dealing.KindAccept, Refs: []game.Hash{starts[2].ID}})
	tb.Partition(3, 4)
	for _, n := range tb.Nodes[3:] {
		n.Deliver(starts[0])
		n.Deliver(starts[2], accept)
	}
	for _, n := range tb.Nodes[1:3] {
		n.Deliver(alice.Sign(scope, game.UnsignedMessage{Kind: wire.KindVote, Ballot: 1}))
	}
	tb.runUntil(t, messageTimeout, nil)
	for _, n := range tb.Nodes[1:3] {
		n.Deliver(starts[1], starts[0])
	}
	tb.Partition()
	if v := tb.playToVerdict(t); v.Status != game.Finished {
		t.Errorf("%+v", v.Verdict)
	}
}

func TestManyBeginsInOneBallotDoNotExhaustBallotLimit(t *testing.T) {
	tb := newTableWithRoster(t, tableSetup{seatCount: 3, callerCount: 2, cheats: map[int]game.OutboxMiddleware{0: newCheat(cheat.Silent)}})
	alice := tb.Nodes[0]
	for i := range bingo.MaxBallots {
		m := alice.Secret.Sign(alice.Table().Scope(), bingo.BuildBegin(alice.Table(), fmt.Sprint("prize ", i)))
		tb.Nodes[1].Table().RestoreMessage(m) // as if a colluding seat had referenced it
		tb.Nodes[2].Table().RestoreMessage(m)
	}
	requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{"alice equivocate"}, nil)
}

// erin lets an old deal be completed just as the timeout for alice's Seal of
// another has passed. The honest seats must get a timeout of their own.
func TestNewlyDueSealGetsAFullTimeout(t *testing.T) {
	var shuffle game.UnsignedMessage
	alice := rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.Kind == dealing.KindBegin {
			d.Body = bingo.ReplaceSeats(d.Body, 0b11111)
		}
		if d.Kind == dealing.KindSeal {
			return nil
		}
		return []game.UnsignedMessage{d}
	})
	erin := filterOutbox(func(d game.UnsignedMessage) bool {
		if d.Kind == dealing.KindShuffle && d.Ballot == 0 {
			shuffle = d
		}
		return d.Kind != dealing.KindShuffle || d.Ballot != 0
	})
	tb := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{0: alice, 4: erin}})
	bob := tb.Nodes[1].Table()
	tb.runUntil(t, 5*messageTimeout/2, nil)
	begin := bingo.BuildBegin(tb.Nodes[0].Table(), "")
	begin.Body = bingo.ReplaceSeats(begin.Body, 0b11111)
	tb.publishForged(0, begin)
	tb.runUntil(t, 3*messageTimeout/2, nil)
	if wait := bob.DescribeWait(1).String(); wait != "waiting for the seals of an earlier deal from alice" {
		t.Fatalf("bob is %s", wait)
	}
	tb.onSend = func(n *sim.Node, m *game.Message) {
		if m.Kind == dealing.KindLate && n.IsHonest && mustDecode[dealing.Late](m.Body).Missing&0b01110 != 0 {
			tb.Failf("%s %s", n.Nick, n.Table().DescribeMessage(m).Text)
		}
	}
	tb.publishForged(4, shuffle)
	tb.runUntil(t, 3*messageTimeout, nil)
}

func TestTenThousandTicketsCanShareAPrize(t *testing.T) {
	settings := bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 8}, Tickets: bingo.MaxTickets}
	sameTickets := slices.Repeat(fixedTickets{{Guest: "zed", Numbers: ticket.Ticket{1, 2}}}, bingo.MaxTickets)
	for seed := range uint64(20) {
		w := sim.New(sim.Config{
			Seed: seed, Games: testCatalog, Callers: 1,
			Choose:  operateHosts(slices.Repeat([]scriptedHost{{guests: sameTickets}}, 5)),
			Charter: game.Charter{Name: "friday", Game: bingo.Name, Settings: wire.Encode(settings), SeatCount: 5, RoundCount: 1, MessageTimeout: messageTimeout, CallerTimeout: callerTimeout},
		})
		if err := w.Run(callerTimeout, w.IsDone); err != nil {
			t.Fatal(err)
		}
		if len(listVerdicts(w.Nodes[0])[0].Prizes[0].Tickets) >= 5*(bingo.MaxTickets-1) {
			return
		}
	}
	t.Error("the guests never won")
}
