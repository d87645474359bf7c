package bingo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// The cheats that leave evidence. The first four come before the deal is final.
var (
	dealCheats = []cheat.Kind{cheat.Key, cheat.Equivocate, cheat.Shuffle, cheat.Ticket}
	drawCheats = []cheat.Kind{cheat.Share, cheat.Winner}
)

func listHolders(v *bingo.Verdict) (nicks []string) {
	for _, t := range v.Tickets {
		nicks = append(nicks, t.Holder)
	}
	return nicks
}

// listCallers returns who began each deal, from a node's events.
func listCallers(n *sim.Node) (nicks []string) {
	for _, e := range n.Events {
		if b, ok := e.(bingo.Began); ok {
			nicks = append(nicks, b.Caller)
		}
	}
	return nicks
}

func TestCheatingPlayerIsConvictedAndTheGameFinishes(t *testing.T) {
	for _, kind := range slices.Concat(dealCheats, drawCheats) {
		for _, seat := range []int{1, 4} {
			t.Run(fmt.Sprint(kind, seat), func(t *testing.T) {
				tb := newTable(tableSetup{seatCount: 5, watcherCount: 1, cheats: map[int]game.OutboxMiddleware{seat: newCheat(kind)}})
				v := tb.playToVerdict(t)
				requireVerdict(t, v, game.Finished, []string{sim.FormatNick(seat) + " " + string(kind)}, nil)
				if tb.Elapsed() >= messageTimeout {
					t.Errorf("it took %v; a conviction needs no timeout", tb.Elapsed())
				}
				// A conviction after the deal is final changes no ticket and no winner.
				if hasTicket, expected := slices.Contains(listHolders(v), sim.FormatNick(seat)), slices.Contains(drawCheats, kind); hasTicket != expected {
					t.Errorf("the tickets are those of %v", listHolders(v))
				}
			})
		}
	}
}

func TestCheatingCallerIsReplaced(t *testing.T) {
	for _, kind := range slices.Concat(dealCheats, drawCheats) {
		t.Run(string(kind), func(t *testing.T) {
			tb := newTable(tableSetup{seatCount: 5, callerCount: 2, roundCount: 2, cheats: map[int]game.OutboxMiddleware{0: newCheat(kind)}})
			v := tb.playToVerdict(t)
			requireVerdict(t, v, game.Finished, []string{"alice " + string(kind)}, nil)
			if began := listCallers(tb.Nodes[2]); v.Round != 2 || began[len(began)-1] != "bob" || slices.Contains(listHolders(v), "alice") {
				t.Errorf("round %d was begun by %v, with the tickets of %v", v.Round, began, listHolders(v))
			}
		})
	}
}

func TestElectionSkipsConvictedCallers(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, callerCount: 3, cheats: map[int]game.OutboxMiddleware{0: newCheat(cheat.Ticket), 1: newCheat(cheat.Key)}})
	requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{"alice ticket", "bob key"}, nil)
	if began := listCallers(tb.Nodes[3]); slices.Contains(began, "bob") || began[len(began)-1] != "carol" {
		t.Errorf("the deals were begun by %v", began)
	}
}

func TestOnlyCallerCheats(t *testing.T) {
	for _, kind := range slices.Concat(dealCheats, drawCheats) {
		t.Run(string(kind), func(t *testing.T) {
			v := newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{0: newCheat(kind)}}).playToVerdict(t)
			if slices.Contains(drawCheats, kind) {
				requireVerdict(t, v, game.Finished, []string{"alice " + string(kind)}, nil)
				return
			}
			requireVerdict(t, v, game.Void, []string{"alice " + string(kind)}, nil)
			if !strings.Contains(v.Reason, "every caller") || len(v.Balls) > 0 {
				t.Errorf("void because %q, with balls %v", v.Reason, v.Balls)
			}
		})
	}
}

func TestCheatProbability(t *testing.T) {
	countConvictions := func(chance float64) (count int) {
		for seed := range 20 {
			wrap := cheat.Wrap(cheat.Winner, chance, game.Secret{byte(seed)})
			count += len(newTable(tableSetup{seatCount: 2, cheats: map[int]game.OutboxMiddleware{1: wrap}}).playToVerdict(t).Convicted)
		}
		return count
	}
	if never, half := countConvictions(0), countConvictions(0.5); never != 0 || half < 4 || half > 16 {
		t.Errorf("of 20, %d cheated at probability 0 and %d at 0.5", never, half)
	}
}

func TestTicketCheatsInEveryStyle(t *testing.T) {
	for _, style := range []ticket.Style{ticket.Classic, ticket.Ball75, ticket.Ball90} {
		seen := map[bool]bool{}
		for seed := byte(0); len(seen) < 2; seed++ {
			wrap := cheat.Wrap(cheat.Ticket, 1, game.Secret{seed})
			tb := newTable(tableSetup{seatCount: 3, format: style.Format(), cheats: map[int]game.OutboxMiddleware{2: wrap}})
			tb.runUntil(t, messageTimeout, func() bool { return tb.Nodes[0].Table().ConvictedSeats() != 0 })
			conviction := tb.Nodes[0].Table().ListConvictions(game.NewSeatSet(2))[0]
			short := strings.Contains(conviction.Detail, "cells")
			seen[short] = true
			if conviction.Kind != bingo.BadTicket || short == strings.Contains(conviction.Detail, "twice") {
				t.Fatalf("%s: %+v", style, conviction)
			}
		}
	}
}

// rewriteOutbox returns a cheat that rewrites a seat's unsigned messages.
func rewriteOutbox(rewrite func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage) game.OutboxMiddleware {
	return func(t *game.Table, _ int, honest game.Outbox) game.Outbox {
		return outboxFunc(func(d game.UnsignedMessage) {
			for _, d := range rewrite(t, d) {
				honest.Send(d)
			}
		})
	}
}

type outboxFunc func(game.UnsignedMessage)

func (o outboxFunc) Send(d game.UnsignedMessage) { o(d) }

// findMessage returns a seat's first message of a kind, or nil.
func findMessage(t *game.Table, seat int, kind game.Kind) *game.Message {
	for _, m := range t.Messages() {
		if m.Kind == kind && m.Author == t.Seats()[seat].ID {
			return m
		}
	}
	return nil
}

func mustDecode[T any](body []byte) T {
	value, err := wire.Decode[T](body)
	if err != nil {
		panic(err)
	}
	return value
}

// publishForged has a node sign and publish d, bypassing its player.
func (tb *testTable) publishForged(seat int, d game.UnsignedMessage) *game.Message {
	n := tb.Nodes[seat]
	n.IsHonest = false
	m := n.Secret.Sign(n.Table().Scope(), d)
	n.Table().RestoreMessage(m)
	tb.Publish(n, m)
	return m
}

// A copyingTable is erin, who withholds her own messages of some kinds until she has seen bob's.
type copyingTable struct {
	*testTable
	own map[game.Kind]game.UnsignedMessage
}

func newCopyingTable(kinds ...game.Kind) copyingTable {
	own := map[game.Kind]game.UnsignedMessage{}
	return copyingTable{newTable(tableSetup{seatCount: 5, cheats: map[int]game.OutboxMiddleware{4: rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if !slices.Contains(kinds, d.Kind) {
			return []game.UnsignedMessage{d}
		}
		own[d.Kind] = d
		return nil
	})}}), own}
}

// sendCopiedMessage sends erin's message after copying has edited it with bob's.
func sendCopiedMessage[Body any](t *testing.T, c copyingTable, kind game.Kind, copying func(own *Body, bobs Body)) {
	erin := c.Nodes[4].Table()
	c.runUntil(t, messageTimeout, func() bool { return c.own[kind].Body != nil && findMessage(erin, 1, kind) != nil })
	d := c.own[kind]
	body := mustDecode[Body](d.Body)
	copying(&body, mustDecode[Body](findMessage(erin, 1, kind).Body))
	d.Body = wire.Encode(body)
	c.publishForged(4, d)
}

func TestCopiedCommit(t *testing.T) {
	c := newCopyingTable(dealing.KindCommit)
	sendCopiedMessage(t, c, dealing.KindCommit, func(own *dealing.Commit, bobs dealing.Commit) { *own = bobs })
	requireVerdict(t, c.playToVerdict(t), game.Finished, []string{"erin key"}, nil)
}

// A complaint against erin would otherwise open the share that bob dealt.
func TestCopiedEphemeralKey(t *testing.T) {
	c := newCopyingTable(dealing.KindCommit)
	sendCopiedMessage(t, c, dealing.KindCommit, func(own *dealing.Commit, bobs dealing.Commit) { own.Dealing.Ephemeral = bobs.Dealing.Ephemeral })
	v := c.playToVerdict(t)
	requireVerdict(t, v, game.Finished, []string{"erin key"}, nil)
	if detail := v.Convicted[0].Detail; !strings.Contains(detail, "bad Commit") {
		t.Errorf("it took a complaint to catch it: %s", detail)
	}
}

// erin commits to bob's hash, to open his ticket and cut as her own once she has seen them.
func TestCopiedOpening(t *testing.T) {
	c := newCopyingTable(dealing.KindCommit, dealing.KindSeal)
	sendCopiedMessage(t, c, dealing.KindCommit, func(own *dealing.Commit, bobs dealing.Commit) { own.Commitment = bobs.Commitment })
	sendCopiedMessage(t, c, dealing.KindSeal, func(own *dealing.Decommitment, bobs dealing.Decommitment) { *own = bobs })
	requireVerdict(t, c.playToVerdict(t), game.Finished, []string{"erin ticket"}, nil)
}

// Once the cuts are open, erin signs another Commit and a Seal that fits it.
func TestCommitSwappedAfterTheOpenings(t *testing.T) {
	expected := newTable(tableSetup{seatCount: 5}).playToVerdict(t)
	tb := newTable(tableSetup{seatCount: 5})
	erin := tb.Nodes[4].Table()
	tb.runUntil(t, messageTimeout, func() bool { return erin.HasRoster() && findMessage(erin, 0, dealing.KindStart) != nil })
	commit, seal := findMessage(erin, 4, dealing.KindCommit).UnsignedMessage, findMessage(erin, 4, dealing.KindSeal).UnsignedMessage
	opening, body := mustDecode[dealing.Decommitment](seal.Body), mustDecode[dealing.Commit](commit.Body)
	opening.Cut[0] ^= 1
	body.Commitment = opening.Hash(bingo.DomainPrefix, commit.Refs[0], erin.Seats()[4].ID)
	commit.Body, seal.Body = wire.Encode(body), wire.Encode(opening)
	tb.publishForged(4, commit)
	tb.publishForged(4, seal)
	v := tb.playToVerdict(t)
	requireVerdict(t, v, game.Finished, []string{"erin equivocate"}, nil)
	if !slices.Equal(v.Balls, expected.Balls) {
		t.Errorf("the swap changed the balls from %v to %v", expected.Balls, v.Balls)
	}
}

func TestFalseComplaint(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5})
	erin := tb.Nodes[4].Table()
	tb.runUntil(t, messageTimeout, func() bool { return erin.HasRoster() && findMessage(erin, 1, dealing.KindCommit) != nil })
	tb.publishForged(4, bingo.NewBuilder(erin, 4, tb.Nodes[4].Secret).BuildComplaint(findMessage(erin, 1, dealing.KindCommit).ID))
	requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{"erin key"}, nil)
}

func TestCardOffTheWhitelistCannotCall(t *testing.T) {
	for name, buildMessage := range map[string]func(begin *game.Message) game.UnsignedMessage{
		"call": func(*game.Message) game.UnsignedMessage {
			return game.UnsignedMessage{Round: 1, Kind: bingo.KindCall, Index: 8}
		},
		"begin":         func(b *game.Message) game.UnsignedMessage { return b.UnsignedMessage },
		"begin in turn": func(b *game.Message) game.UnsignedMessage { d := b.UnsignedMessage; d.Ballot = 2 << 8; return d },
	} {
		t.Run(name, func(t *testing.T) {
			tb := newTable(tableSetup{seatCount: 5, callerCount: 2})
			carol := tb.Nodes[2].Table()
			tb.runUntil(t, messageTimeout, func() bool { return carol.HasRoster() && findMessage(carol, 0, dealing.KindBegin) != nil })
			tb.publishForged(2, buildMessage(findMessage(carol, 0, dealing.KindBegin)))
			requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{"carol protocol"}, nil)
			if began := listCallers(tb.Nodes[3]); slices.Contains(began, "carol") {
				t.Errorf("the deals were begun by %v", began)
			}
		})
	}
}

func TestWhitelistedCardCannotCallWithoutVotes(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, callerCount: 2})
	bob := tb.Nodes[1].Table()
	tb.runUntil(t, messageTimeout, func() bool { return bob.HasRoster() && findMessage(bob, 0, dealing.KindBegin) != nil })
	own := tb.publishForged(1, game.UnsignedMessage{Kind: wire.KindVote, Ballot: 1})
	d := findMessage(bob, 0, dealing.KindBegin).UnsignedMessage
	d.Ballot, d.Refs = 1<<8, []game.Hash{own.ID, own.ID, own.ID}
	tb.publishForged(1, d)
	requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{"bob protocol"}, nil)
}

// The caller cannot exclude a seat without a majority's Lates.
func TestCallerCannotLeaveASeatOut(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, callerCount: 2, cheats: map[int]game.OutboxMiddleware{0: rewriteOutbox(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.Kind == dealing.KindBegin {
			d.Body = bingo.ReplaceSeats(d.Body, 0b01111)
		}
		return []game.UnsignedMessage{d}
	})}})
	v := tb.playToVerdict(t)
	requireVerdict(t, v, game.Finished, []string{"alice protocol"}, nil)
	if !slices.Contains(listHolders(v), "erin") {
		t.Errorf("the tickets are those of %v", listHolders(v))
	}
}

func TestWinnerEquivocatesAfterTheVerdict(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 5, watcherCount: 1})
	before := tb.playToVerdict(t)
	winner := slices.IndexFunc(tb.Nodes, func(n *sim.Node) bool { return n.Nick == before.Winners[0] })
	d := findMessage(tb.Nodes[winner].Table(), winner, dealing.KindCommit).UnsignedMessage
	body := mustDecode[dealing.Commit](d.Body)
	body.Commitment[0] ^= 1
	d.Body = wire.Encode(body)
	tb.publishForged(winner, d)
	tb.runUntil(t, messageTimeout, nil)
	watcher := tb.Nodes[5]
	after := watcher.Table().BuildReport(1).(*bingo.Verdict)
	requireVerdict(t, after, game.Finished, []string{before.Winners[0] + " equivocate"}, nil)
	if !slices.Equal(after.Winners, before.Winners) || !slices.Equal(after.Balls, before.Balls) {
		t.Errorf("the winners went from %v to %v", before.Winners, after.Winners)
	}
	if err := watcher.CheckAudit(); err != nil {
		t.Error(err)
	}
}
