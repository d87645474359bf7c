package chess_test

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
	"github.com/tombola-p2p/tombola/node/sim"
)

// findMessage returns the first message of a kind and index from a node, or nil.
func (m *match) findMessage(n *sim.Node, kind game.Kind, index uint32) *game.Message {
	for _, msg := range m.watcher().Table().Messages() {
		if msg.Author == n.Secret.ID() && msg.Kind == kind && msg.Index == index {
			return msg
		}
	}
	return nil
}

// A seat's key signs a manifest for each transcript, always in the same slot.
func TestTwoManifestsConvictNobody(t *testing.T) {
	m := newMatch(t, 0).play("f3 e5")
	manifest := func() *game.Message {
		var file bytes.Buffer
		if err := m.player(black).Table().Transcript().Write(&file, m.player(black).Secret); err != nil {
			t.Fatal(err)
		}
		encoded, _ := base64.StdEncoding.DecodeString(strings.Split(file.String(), "\n")[1])
		msg, err := wire.ParseMessage(encoded)
		if err != nil {
			t.Fatal(err)
		}
		return msg
	}
	early := manifest()
	m.play("g4 Qh4#").expectResult("0-1 checkmate")
	expectRejected(t, m.replaceEvidence(early, manifest()), "not both of this table")
}

// The claim is never signed at the table: the late move comes, and White plays on.
func TestWaivedTimeoutCannotBeSettled(t *testing.T) {
	m := newMatch(t, 3).play("f3")
	m.Net.Block = func(msg *game.Message, to *sim.Node) bool { return msg.Kind == witness.KindReceipt && to.Index < 2 }
	m.runFor(moveTimeout + 2*messageTimeout).play("e5")
	m.Net.Block = nil
	m.play("g4 Qh4#").expectResult("0-1 checkmate")
	late := []*game.Message{m.findMessage(m.Nodes[2], witness.KindReceipt, 2), m.findMessage(m.Nodes[3], witness.KindReceipt, 2)}
	p := decodeSettlement(t, m.replaceEvidence(m.findTurn(1), m.forgeFlag(late...)))
	p.Late, p.Seen = [][]byte{late[0].Bytes(), late[1].Bytes()}, nil
	expectRejected(t, p.encode(), "not countersigned")
}

// One witness of three colludes with Black, and another was down at the timeout.
func TestMoveAfterTheClaimForksNothing(t *testing.T) {
	m := newMatch(t, 3).play("e4")
	m.Nodes[4].Kill()
	m.runFor(moveTimeout + 2*messageTimeout).Nodes[4].Start()
	m.expectResult("1-0 late")
	move := m.player(black).Secret.Sign(m.findTurn(1).Scope, m.forgeTurn(m.findTurn(1), chess.Turn{Action: chess.Move, Move: "e7e5"}).UnsignedMessage)
	seen := m.findMessage(m.Nodes[2], witness.KindReceipt, 1).UnsignedMessage
	seen.Index, seen.Refs = 2, []game.Hash{move.ID}
	m.inject(move).inject(m.Nodes[2].Secret.Sign(move.Scope, seen)).expectResult("1-0 late")
}

// White holds Black's standing offer, is mated, and redeems it at a ply that never came.
func TestPreimageRedeemedAfterTheEnd(t *testing.T) {
	m := newMatch(t, 0).submit(black, chess.Offer, "").play(foolsMate)
	m.expectResult("0-1 checkmate")
	redeem := chess.Turn{Action: chess.Redeem, Preimage: m.findMessage(m.player(black), chess.KindPreimage, 2).Body}
	expectRejected(t, m.replaceEvidence(m.forgeTurn(m.findTurn(2), redeem, func(message *game.UnsignedMessage, b *chess.Turn) {
		message.Index, message.Refs, b.FEN = 99, []game.Hash{{1}}, "7k/8/6K1/8/8/8/8/1R6 w - - 0 50"
	})), "has no predecessor")
	found, overridden := m.crossCheck(m.replaceEvidence(m.findTurn(2), m.forgeTurn(m.findTurn(2), redeem)))
	if v := found.Reports[0].(*chess.Verdict); !overridden || len(v.Convicted) != 1 || v.Convicted[0].Nick != v.White {
		t.Errorf("beside the transcript, the verdict is %+v", v)
	}
}

// All that a settlement holds is shown to a transcript, so none of it may go unchecked.
func TestForfeitSettlementRejectsReceipts(t *testing.T) {
	m := newMatch(t, 0).play("e4 e5")
	m.inject(m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Move, Move: "e1e3"})).expectResult("0-1 illegal")
	stray := game.Secret{9}.Sign(m.findTurn(1).Scope, game.UnsignedMessage{Kind: wire.KindJoin})
	second := m.forgeTurn(m.findTurn(0), chess.Turn{Action: chess.Resign})
	for _, file := range [][]byte{m.replaceEvidence(m.findTurn(2), m.findTurn(3)), m.replaceEvidence(m.findTurn(1), second)} {
		p := decodeSettlement(t, file)
		p.Seen = [][]byte{stray.Bytes()}
		expectRejected(t, p.encode(), "needs no receipts")
	}
}

// A player who is about to lose must not be able to leave the winner without a settlement.
func TestInvalidMessageHasSettlement(t *testing.T) {
	for name, buildMessage := range map[string]func(*match) game.UnsignedMessage{
		"a turn with no refs": func(*match) game.UnsignedMessage {
			return game.UnsignedMessage{Round: 1, Kind: chess.KindTurn, Index: 5}
		},
		"outside any round": func(*match) game.UnsignedMessage { return game.UnsignedMessage{Kind: chess.KindTurn} },
		"a pre-image of a move": func(m *match) game.UnsignedMessage {
			return game.UnsignedMessage{Round: 1, Kind: chess.KindPreimage, Index: 1, Refs: []game.Hash{m.findTurn(4).ID}}
		},
		"a claim with no certificate": func(m *match) game.UnsignedMessage {
			return m.forgeTurn(m.findTurn(3), chess.Turn{Action: chess.Flag}, func(message *game.UnsignedMessage, _ *chess.Turn) { message.Index++ }).UnsignedMessage
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 1).play("e4 e5 d4 d5")
			m.inject(m.player(white).Secret.Sign(m.findTurn(1).Scope, buildMessage(m)))
			file, v := expectSettlement(t, m.watcher().Table(), 1)
			if _, overridden := m.crossCheck(file); overridden || v.Result != "0-1" || v.Reason != m.verdict(m.watcher()).Reason {
				t.Errorf("the settlement shows %s", v.Summary())
			}
			p := decodeSettlement(t, file)
			p.Breach = [][]byte{m.findTurn(1).Bytes(), m.findTurn(2).Bytes()}
			expectRejected(t, p.encode(), "players, expected 1")
			p.Breach = p.Breach[1:]
			expectRejected(t, p.encode(), "does not follow")
		})
	}
}

func TestSecondRosterUndoesNoLoss(t *testing.T) {
	m := newMatch(t, 3, func(c *sim.Config) {
		c.Cheats = map[int]game.OutboxMiddleware{4: func(*game.Table, int, game.Outbox) game.Outbox { return outbox(func(game.UnsignedMessage) {}) }}
	}).play("e4 e5")
	roster := m.findMessage(m.Nodes[0], wire.KindRoster, 0)
	m.inject(m.Nodes[0].Secret.Sign(roster.Scope, game.UnsignedMessage{StepID: roster.StepID, Refs: []game.Hash{m.findMessage(m.Nodes[0], wire.KindAdmit, 1).ID}}))
	if v := m.verdict(m.watcher()); v.Status != game.Finished || v.Winner != m.Nodes[1].Nick {
		t.Fatal(v.Summary())
	}
	expectSettlement(t, m.watcher().Table(), 1)
}

func TestForfeitedLaterGamesAreEmittedAgain(t *testing.T) {
	m := newMatch(t, 0, func(c *sim.Config) { c.Charter.RoundCount = 5 }).play("f3 e5")
	m.MayFork = true
	second := m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Resign})
	m.play("g4 Qh4#")
	for range 4 {
		m.play(foolsMate)
	}
	emitted := make([]string, 5)
	for _, e := range m.inject(second).runFor(time.Second).watcher().Events {
		if v, is := e.(*chess.Verdict); is {
			emitted[v.Round-1] = v.Reason
		}
	}
	if !slices.Equal(emitted, slices.Repeat([]string{"equivocate"}, 5)) {
		t.Errorf("the last emitted reason of each game is %v", emitted)
	}
}

// A running node keeps only one of the old games that are reloaded.
func TestQuerySettlementFailsWithEvictedEvidence(t *testing.T) {
	m := newMatch(t, 0, func(c *sim.Config) { c.Charter.RoundCount = 6 }).play("f3 e5")
	m.MayFork = true
	cheater, second := m.player(white).Secret, m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Resign})
	m.play("g4 Qh4#")
	for range 5 {
		m.play(foolsMate)
	}
	m.inject(second).inject(cheater.Sign(second.Scope, game.UnsignedMessage{Round: 2, Kind: chess.KindPreimage}))
	for _, round := range []int{1, 6} {
		if _, err := chess.QuerySettlement(round)(m.watcher().Table()); err == nil || !strings.Contains(err.Error(), "no longer in memory") {
			t.Errorf("game %d: %v", round, err)
		}
	}
}

// A node stops reading old games for a convict who floods it. It must not
// then keep a winner whom the other nodes have forfeited.
func TestEarlierConvictionIsDetectedAfterInvalidMessageFlood(t *testing.T) {
	m := newMatch(t, 0, func(c *sim.Config) { c.Charter.RoundCount = 5 }).play("f3 e5")
	m.MayFork = true
	cheater, scope := m.player(black).Secret, m.findTurn(1).Scope
	newInvalidMessage := func(round, index uint32) *game.Message {
		return cheater.Sign(scope, game.UnsignedMessage{Round: round, Kind: chess.KindPreimage, Index: index})
	}
	m.play("g4 Qh4#")
	for range 4 {
		m.play(foolsMate)
	}
	m.inject(newInvalidMessage(5, 0))
	for index := range uint32(20) {
		m.watcher().Deliver(newInvalidMessage(5, 3+index))
	}
	m.runFor(time.Second).inject(newInvalidMessage(1, 0)).expectResult("1-0 protocol")
}

// A witness floods one node, and then signs Seen for a move that it had
// called late in a game that is evicted by now.
func TestForkIsDetectedAfterInvalidMessageFlood(t *testing.T) {
	m := newMatch(t, 1, func(c *sim.Config) { c.Charter.RoundCount = 5 }).play("e4")
	m.MayFork = true
	first, maliciousWitness := m.findTurn(1), m.Nodes[2].Secret
	m.Partition(m.player(black).Index)
	m.submit(black, chess.Move, "e5").runFor(moveTimeout + 2*messageTimeout).Partition()
	m.runFor(time.Second)
	seen := m.findMessage(m.Nodes[2], witness.KindReceipt, 1).UnsignedMessage
	seen.Index, seen.Refs = 2, []game.Hash{m.findTurn(2).ID}
	for range 4 {
		m.play(foolsMate)
	}
	newInvalidMessage := func(round, index uint32) *game.Message {
		return maliciousWitness.Sign(first.Scope, game.UnsignedMessage{Round: round, Kind: chess.KindPreimage, Index: index})
	}
	m.inject(newInvalidMessage(0, 0))
	for index := range uint32(20) {
		m.watcher().Deliver(newInvalidMessage(5, index))
	}
	m.runFor(time.Second).inject(maliciousWitness.Sign(first.Scope, seen)).expectResult("* witnesses called one move both seen and late")
}
