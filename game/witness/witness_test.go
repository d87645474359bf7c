package witness_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/witness"
	"github.com/tombola-p2p/tombola/node/sim"
)

func TestEachChannelHasItsOwnTimer(t *testing.T) {
	c := newWitnessFixture(t, 3)
	stalled, busy := c.takeTurn(0, nil), c.takeTurn(1, nil)
	c.runFor(turnTimeout + messageTimeout/2).expectLateCount(0)
	busy = c.takeTurn(1, busy)
	c.runFor(messageTimeout).expectLateCount(3)
	r := c.rulesAt(0)
	if err := r.tracker.VerifyLate(stalled.ID, r.claims[0]); err != nil || c.rulesAt(1).claims[1] != nil {
		t.Fatalf("the claims are %v: %v", r.claims, err)
	}
	if r.tracker.VerifyLate(busy.ID, r.claims[0]) == nil {
		t.Error("one channel's certificate is valid for another")
	}
	// A turn that arrives late can still be answered, and is then final.
	lateTurn := c.takeTurn(0, stalled)
	c.runFor(messageTimeout)
	if r.tracker.IsTurnFinal(lateTurn.ID) || r.tracker.IsContested(stalled.ID) {
		t.Error("a late turn is final")
	}
	c.takeTurn(0, lateTurn)
	if !r.tracker.IsTurnFinal(lateTurn.ID) {
		t.Error("an answered turn is not final")
	}
}

func TestWithheldTurnStartsNoTimer(t *testing.T) {
	c := newWitnessFixture(t, 3)
	c.Partition(0, 2) // the waiting party sends its turn to one witness only
	first := c.takeTurn(0, nil)
	c.runFor(10 * turnTimeout).Partition()
	c.runFor(turnTimeout).expectLateCount(0)
	c.takeTurn(0, first)
	c.runFor(turnTimeout).expectLateCount(0)
}

func TestEquivocatedTurnStartsNoTimer(t *testing.T) {
	c := newWitnessFixture(t, 1)
	c.Nodes[0].IsHonest = false
	c.takeTurn(0, nil)
	c.runFor(turnTimeout/2).takeTurn(0, nil, 1)
	c.runFor(10 * turnTimeout).expectLateCount(0)
}

func TestPartitionedWitnessSignsNoLate(t *testing.T) {
	c := newWitnessFixture(t, 1)
	first := c.takeTurn(0, nil)
	c.runFor(messageTimeout).Partition(2)
	c.takeTurn(0, first)
	c.runFor(10 * turnTimeout).Partition()
	c.runFor(messageTimeout * 2).expectLateCount(0)
}

// The waiting party demands at once, and gets that to a witness that has been
// partitioned for longer than the timeout, ahead of the answer.
func TestWitnessSyncsBeforeSigningLate(t *testing.T) {
	c := newWitnessFixture(t, 1)
	first := c.takeTurn(0, nil)
	c.runFor(messageTimeout).Partition(2)
	c.takeTurn(0, first)
	demand := c.sendAs(0, game.UnsignedMessage{Round: 1, Kind: witness.KindDemand, Index: 1, Refs: []game.Hash{first.ID}})
	c.runFor(10 * turnTimeout).Nodes[2].Deliver(demand)
	c.Partition()
	c.runFor(messageTimeout * 2).expectLateCount(0)
}

func TestRestartResetsTimer(t *testing.T) {
	c := newWitnessFixture(t, 1)
	c.takeTurn(0, nil)
	c.runFor(turnTimeout).Nodes[2].Kill()
	c.runFor(10 * turnTimeout).Nodes[2].Start()
	c.runFor(turnTimeout).expectLateCount(0)
	c.runFor(2 * messageTimeout).expectLateCount(1)
}

func TestInvalidReceiptsConvict(t *testing.T) {
	for name, bad := range map[string]struct {
		seat     int
		change   func(message *game.UnsignedMessage, first game.Hash)
		expected game.ViolationKind
	}{
		"Seen and Late":         {2, func(message *game.UnsignedMessage, first game.Hash) { message.Index, message.Refs[0] = 1, first }, game.Equivocation},
		"from a player":         {0, func(*game.UnsignedMessage, game.Hash) {}, game.ProtocolViolation},
		"other channel":         {2, func(message *game.UnsignedMessage, _ game.Hash) { message.Ballot++ }, game.ProtocolViolation},
		"a turn ahead":          {2, func(message *game.UnsignedMessage, _ game.Hash) { message.Index++ }, game.ProtocolViolation},
		"no turn":               {2, func(message *game.UnsignedMessage, _ game.Hash) { message.Refs = nil }, game.ProtocolViolation},
		"unknown attestation":   {2, func(message *game.UnsignedMessage, _ game.Hash) { message.Body = append(message.Body, 0) }, game.ProtocolViolation},
		"Demand from a witness": {2, func(message *game.UnsignedMessage, _ game.Hash) { message.Kind, message.Body = witness.KindDemand, nil }, game.ProtocolViolation},
	} {
		c := newWitnessFixture(t, 1)
		c.Nodes[bad.seat].IsHonest = false
		first := c.takeTurn(0, nil)
		message := witness.NewLateReceipt(1, witness.Turn{Index: 2}, c.runFor(messageTimeout).takeTurn(0, first).ID)
		bad.change(&message, first.ID)
		c.runFor(messageTimeout).sendAs(bad.seat, message)
		table := c.runFor(messageTimeout).Nodes[1].Table()
		if got := table.ListConvictions(table.AllSeats()); len(got) != 1 || got[0].Nick != sim.FormatNick(bad.seat) || got[0].Kind != bad.expected {
			t.Errorf("%s: the convictions are %+v", name, got)
		}
	}
}

func TestCertificateVerifier(t *testing.T) {
	c := newWitnessFixture(t, 4)
	first := c.takeTurn(0, nil)
	tracker := c.runFor(turnTimeout + time.Minute).rulesAt(0).tracker
	verifier, turn, lateReceipts := tracker.Verifier(), witness.Turn{Index: 1}, tracker.LateCertificate(first.ID)
	if err := verifier.VerifyLate(turn, first.ID, lateReceipts); err != nil || verifier.VerifySeen(witness.Turn{}, first.ID, tracker.SeenCertificate(first.ID)) != nil {
		t.Fatal("valid certificates are rejected:", err)
	}
	withThirdReceipt := func(seat int, scope game.Hash, round uint32) []*game.Message {
		return append(slices.Clone(lateReceipts[:2]), c.Nodes[seat].Secret.Sign(scope, witness.NewLateReceipt(round, turn, first.ID)))
	}
	last, _ := c.Nodes[0].Table().SeatOf(lateReceipts[2].Author)
	for name, receipts := range map[string][]*game.Message{
		"half": lateReceipts[:2], "one twice": {lateReceipts[0], lateReceipts[1], lateReceipts[1]}, "a gap": {lateReceipts[0], lateReceipts[1], nil}, "Seen receipts": tracker.SeenCertificate(first.ID),
		"a player's": withThirdReceipt(0, verifier.Scope, 1), "another table's": withThirdReceipt(last, game.Hash{1}, 1), "another round's": withThirdReceipt(last, verifier.Scope, 2),
	} {
		if verifier.VerifyLate(turn, first.ID, receipts) == nil {
			t.Errorf("%s: the certificate is accepted", name)
		}
	}
	if (witness.CertificateVerifier{}).VerifyLate(turn, first.ID, nil) == nil {
		t.Error("an empty certificate is accepted with no witnesses")
	}
}
