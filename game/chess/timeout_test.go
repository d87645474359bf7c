package chess_test

import (
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/witness"
	"github.com/tombola-p2p/tombola/node/sim"
)

// signLate has a witness sign Late for a ply, whatever it has seen.
func (m *match) signLate(seat, ply int) *game.Message {
	before := m.findTurn(ply - 1)
	m.Nodes[seat].IsHonest = false
	return m.Nodes[seat].Secret.Sign(before.Scope, witness.NewLateReceipt(1, witness.Turn{Index: uint32(ply)}, before.ID))
}

// injectFlag has White claim that Black's first move was late.
func (m *match) injectFlag(receipts ...*game.Message) *match {
	for _, receipt := range receipts {
		m.inject(receipt)
	}
	return m.inject(m.forgeFlag(receipts...))
}

func (m *match) forgeFlag(receipts ...*game.Message) *game.Message {
	return m.forgeTurn(m.findTurn(1), chess.Turn{Action: chess.Flag}, func(message *game.UnsignedMessage, _ *chess.Turn) {
		message.Index++
		for _, receipt := range receipts {
			message.Refs = append(message.Refs, receipt.ID)
		}
	})
}

func TestMoveAtTimeoutIsAccepted(t *testing.T) {
	m := newMatch(t, 3)
	for _, move := range []string{"f3", "e5", "g4", "Qh4#"} {
		m.runFor(moveTimeout).play(move)
	}
	m.expectResult("0-1 checkmate")
}

func TestSilenceLosesOnTime(t *testing.T) {
	m := newMatch(t, 3).play("e4")
	m.Nodes[2].Kill()
	m.player(white).Kill() // a restart must not cost the claim
	m.player(white).Start()
	m.expectResult("1-0 late")
	if file, _ := expectSettlement(t, m.watcher().Table(), 1); len(decodeSettlement(t, file).Late) != 2 {
		t.Error("the settlement lacks the certificate")
	}
}

func TestSilenceWithNoWitness(t *testing.T) {
	m := newMatch(t, 0).play("f3")
	m.expectResult("* waiting for Black's move 1 from " + m.player(black).Nick)
	if _, err := chess.QuerySettlement(1)(m.watcher().Table()); err == nil {
		t.Error("an unfinished game is settled")
	}
	m.play("e5 g4 Qh4#").expectResult("0-1 checkmate")
}

func TestLateMateLosesOnTime(t *testing.T) {
	m := newMatch(t, 3).play("f3 e5 g4")
	m.Partition(m.player(black).Index)
	m.submit(black, chess.Move, "Qh4#").runFor(2 * moveTimeout)
	m.Partition()
	if v := m.expectResult("1-0 late"); len(v.Moves) != 3 {
		t.Errorf("the moves are %v", v.Moves)
	}
}

func TestMateIsFinalByReceiptsOrAcknowledgement(t *testing.T) {
	for name, findDownNode := range map[string]func(*match) *sim.Node{
		"the loser has left":   func(m *match) *sim.Node { return m.player(white) },
		"the witness has left": func(m *match) *sim.Node { return m.Nodes[2] },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 1).play("f3 e5 g4")
			findDownNode(m).Kill()
			m.play("Qh4#").expectResult("0-1 checkmate")
			expectSettlement(t, m.watcher().Table(), 1)
		})
	}
}

func TestClaimNeedsAMajority(t *testing.T) {
	m := newMatch(t, 3).play("e4")
	m.injectFlag(m.signLate(2, 2)).expectResult("0-1 illegal")
}

func TestDoubleReceiptForfeitsNobody(t *testing.T) {
	m := newMatch(t, 3).play("e4")
	m.MayFork = true
	// This witness is in contact but gets no message, and says Late in good faith.
	waiter, isolatedWitness := m.player(white), m.Nodes[2]
	m.Net.Block = func(msg *game.Message, to *sim.Node) bool {
		return (to == waiter || to == isolatedWitness) != (msg.Author == waiter.Secret.ID() || msg.Author == isolatedWitness.Secret.ID())
	}
	m.submit(black, chess.Move, "e5").player(white).IsHonest = false
	m.runFor(2 * moveTimeout).Net.Block = nil
	var honest *game.Message
	for _, msg := range m.Nodes[2].Table().Messages() {
		if msg.Kind == witness.KindReceipt && msg.Index == 2 {
			honest = msg
		}
	}
	v := m.injectFlag(honest, m.signLate(3, 2)).expectResult("* witnesses called one move both seen and late")
	if v.Status != game.Forked || len(v.Convicted) != 1 || v.Convicted[0].Nick != m.Nodes[3].Nick {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestPartitionedWitnessForfeitsNobody(t *testing.T) {
	m := newMatch(t, 1).play("f3")
	m.Partition(2)
	m.play("e5").Nodes[2].Kill()
	m.Nodes[2].Start()
	m.runFor(5 * time.Minute).Partition()
	m.runFor(moveTimeout / 2).play("g4 Qh4#").expectResult("0-1 checkmate")
}
