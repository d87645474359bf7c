package dice_test

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// chooseNothing is a choose function that does nothing.
func chooseNothing(*sim.Node, *testTable) {}

// listVerdicts returns the verdicts that a node has emitted.
func listVerdicts(n *sim.Node) (list []*dice.Verdict) {
	for _, e := range n.Events {
		if v, ok := e.(*dice.Verdict); ok {
			list = append(list, v)
		}
	}
	return list
}

// A node stops at its verdict, so that must wait for the witnesses.
func TestVerdictWaitsForWitnessesAfterClose(t *testing.T) {
	tb := newTable(tableConfig{witnesses: 1, watchers: 1, cheats: asHouse(tamperAtStep(dice.KindReply, 2, func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		return []game.UnsignedMessage{{StepID: d.StepID, Refs: t.LookupMessage(d.Refs[0]).Refs, Body: wire.Encode(dice.Close{})}}
	}))})
	tb.expectVerdict(t, game.Finished, nil, []string{"alice"})
	for _, n := range tb.Nodes[1:] {
		if v := listVerdicts(n)[0]; v.Status != game.Finished {
			t.Errorf("%s stops at: %s", n.Nick, v.Summary())
		}
	}
}

// bob ignores the last call, and continues to bet.
func TestPlayerCannotKeepClosingTableOpen(t *testing.T) {
	for _, witnesses := range []int{0, 1} {
		tb := newTable(tableConfig{witnesses: witnesses, choose: func(n *sim.Node, _ *testTable) {
			submitIfAllowed(n, dice.CloseTable{})
		}, cheats: asPlayer(tamperAll(func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
			if d.Kind == dice.KindMove && d.Index < 20 {
				d.Refs = []game.Hash{findMessage(t, dice.KindReply, d.Index-1).ID}
				d.Body = wire.Encode(dice.Bet{Wager: "red", Stake: 1})
			}
			return []game.UnsignedMessage{d}
		}))})
		if v := tb.expectVerdict(t, game.Finished, []string{"bob protocol"}, nil); len(v.Bets) != 1 {
			t.Errorf("bob made %d bets", len(v.Bets))
		}
	}
}

// The house gives one signature twice, as a last answer and as a plain one.
func TestHouseAloneCannotFork(t *testing.T) {
	tb := newTable(tableConfig{watchers: 1})
	honest := tb.expectVerdict(t, game.Finished, nil, nil)
	table := tb.Nodes[alice].Table()
	call := tb.Nodes[alice].Secret.Sign(table.Scope(), game.UnsignedMessage{Round: 1, Kind: dice.KindCall})
	tb.sendAs(alice, call.UnsignedMessage)
	again := findMessage(table, dice.KindReply, 2).UnsignedMessage
	again.Refs = append(slices.Clone(again.Refs), call.ID)
	tb.sendAs(alice, again)
	expectBets(t, tb.expectVerdict(t, game.Finished, []string{"alice equivocate"}, nil), honest.Bets)
}

// forgeCall is a roll call by carol, who is not the house.
func forgeCall(tb *testTable, n uint32) *game.Message {
	c := tb.Nodes[carol]
	c.IsHonest = false
	return c.Secret.Sign(c.Table().Scope(), game.UnsignedMessage{Round: 1, Kind: dice.KindCall, Index: n})
}

// Else bob could have every node store as many of carol's as the two like.
func TestHereMustReferenceHouseCall(t *testing.T) {
	tb := newTable(tableConfig{players: 2, choose: chooseNothing})
	tb.run(t, messageTimeout, nil)
	call := forgeCall(tb, 1<<31)
	tb.sendAs(carol, call.UnsignedMessage)
	tb.sendAs(bob, game.UnsignedMessage{StepID: step(dice.KindHere, call.Index), Refs: []game.Hash{call.ID}})
	tb.expectVerdict(t, game.Finished, []string{"bob protocol", "carol protocol"}, nil)
}

// bob gets himself convicted by a message that references one of carol's which only
// the house has kept. The house closes his channel, and he bets. The witness must
// learn of the conviction, or it would certify that the house is late.
func TestConvictionReachesTheWitnesses(t *testing.T) {
	tb := newTable(tableConfig{players: 2, witnesses: 1, choose: chooseNothing})
	tb.run(t, messageTimeout, nil)
	first, second := forgeCall(tb, 1), forgeCall(tb, 2)
	tb.Nodes[bob].Kill()
	tb.Nodes[bob].IsHonest = false
	tb.Nodes[carol].Kill()
	atHouse, atWitness := tb.Nodes[alice].Table(), tb.Nodes[3].Table()
	sign := func(d game.UnsignedMessage) *game.Message { return tb.Nodes[bob].Secret.Sign(atHouse.Scope(), d) }
	atHouse.IngestMessage(first)
	atWitness.IngestMessage(second)
	atHouse.IngestMessage(sign(game.UnsignedMessage{StepID: step(dice.KindOverdue, 7), Refs: []game.Hash{first.ID}}))
	tb.Nodes[alice].Step()
	tb.run(t, 2*messageTimeout, nil)
	if !atWitness.ConvictedSeats().Has(bob) {
		t.Error("the house has closed bob's line on evidence that the witness rejects")
	}
}

// The house answers late. bob leaves, and claims the forfeit after the verdict.
func TestVerdictIsEmittedAgainWhenChipsChange(t *testing.T) {
	tb := newTable(tableConfig{witnesses: 1, bets: 2})
	var late *game.Message
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
		if m.Author == tb.Nodes[2].Secret.ID() && m.Index == 4 && m.Refs[0] == findMessage(tb.Nodes[2].Table(), dice.KindMove, 2).ID {
			late = m
			return !to.Machine.IsDone()
		}
		return m.StepID == step(dice.KindReply, 2) && late == nil
	}
	tb.expectVerdict(t, game.Finished, nil, nil)
	tb.MayFork = true
	tb.sendAs(bob, game.UnsignedMessage{StepID: step(dice.KindMove, 3), Refs: []game.Hash{late.Refs[0], late.ID}})
	v := tb.expectVerdict(t, game.Finished, []string{"bob equivocate"}, []string{"alice"})
	if shown := listVerdicts(tb.Nodes[alice]); shown[len(shown)-1].ResultHash != v.ResultHash {
		t.Errorf("the house has shown %q, and its transcript says %q", shown[len(shown)-1].Summary(), v.Summary())
	}
}

// A node stops validating the large messages of a convicted seat that floods it.
// The house must not thereby make a bet forfeit at some nodes, and owed at
// others.
func TestForgedAnswerIsDetectedAfterInvalidMessageFlood(t *testing.T) {
	for _, size := range []int{2 * signidice.Size, 2*signidice.Size + 1, 1 << 16} {
		tb := newTable(tableConfig{watchers: 1, cheats: asHouse(tamperAtStep(dice.KindReply, 1, func(*game.Table, game.UnsignedMessage) []game.UnsignedMessage { return nil }))})
		tb.expectVerdict(t, game.Unfinished, nil, []string{"alice"})
		table := tb.Nodes[bob].Table()
		for index := range uint32(20) {
			tb.Nodes[bob].Deliver(tb.Nodes[alice].Secret.Sign(table.Scope(), game.UnsignedMessage{Round: 1, Kind: dice.KindHere, Index: index}))
		}
		tb.sendAs(alice, game.UnsignedMessage{StepID: step(dice.KindReply, 1), Refs: []game.Hash{findMessage(table, dice.KindMove, 1).ID}, Body: make([]byte, size)})
		if _, err := tb.runToVerdict(); err != nil {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
