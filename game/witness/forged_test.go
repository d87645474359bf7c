package witness_test

import (
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

const firstWitness = 2 // of three

// A receiptFixture has one turn, and a Late receipt for the next as its input.
type receiptFixture struct {
	*gametest.Fixture
	tracker *witness.ReceiptTracker
	turnID  game.Hash
}

func newReceiptFixture(t *testing.T) *receiptFixture {
	f := &receiptFixture{Fixture: gametest.NewFixture(t, gametest.NewCharter("relay", nil, 5, 3), game.Catalog{"relay": openRelay})}
	f.tracker = f.Table.Rules().(*relayRules).tracker
	f.turnID = f.Send(gametest.NewMessage(0, game.StepID{Round: 1, Kind: wire.FirstGameKind}, nil))
	f.Message = f.newLate(firstWitness)
	return f
}

func (f *receiptFixture) newLate(seat int) gametest.Message {
	return gametest.Message{Seat: seat, UnsignedMessage: witness.NewLateReceipt(1, witness.Turn{Index: 1}, f.turnID)}
}

// newSeen returns a Seen receipt for the turn.
func (f *receiptFixture) newSeen(seat int) gametest.Message {
	return gametest.NewMessage(seat, game.StepID{Round: 1, Kind: witness.KindReceipt}, wire.Encode(1), f.turnID)
}

func TestForgedReceipt(t *testing.T) {
	type fixture = *receiptFixture
	gametest.Run(t, newReceiptFixture, []gametest.Case[fixture]{
		{"Seen", "", func(f fixture) { f.Message = f.newSeen(firstWitness) }},
		{"no ref", "ref count is 0", func(f fixture) { f.Refs = nil }},
		{"two refs", "ref count is 2", func(f fixture) { f.AppendRefs(f.turnID) }},
		{"ref to the charter", "is not a turn of round 1", func(f fixture) { f.Refs[0] = f.Table.ID() }},
		{"from a player", "witnesses sign receipts", func(f fixture) { f.Seat = 1 }},
		{"other channel", "step is", func(f fixture) { f.Ballot++ }},
		{"later turn", "step is", func(f fixture) { f.Index++ }},
		{"unknown attestation", "body is 0x03, expected 0x01", func(f fixture) { f.Index, f.Body = 0, wire.Encode(3) }},
	})
}

func TestForgedDemand(t *testing.T) {
	type fixture = *receiptFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newReceiptFixture(t)
		f.Seat, f.Kind, f.Body = 0, witness.KindDemand, nil
		return f
	}, []gametest.Case[fixture]{
		{"from a witness", "author is a witness", func(f fixture) { f.Seat = firstWitness }},
		{"for the referenced turn", "step is", func(f fixture) { f.Index-- }},
		{"with a body", "body is 0x02", func(f fixture) { f.Body = wire.Encode(2) }},
	})
}

// A claimFixture has the refs of a timeout certificate as its input.
type claimFixture struct {
	*receiptFixture
	refs []game.Hash
}

func (f *claimFixture) Validate() error { return f.tracker.VerifyLate(f.turnID, f.refs) }

func TestForgedTimeoutCertificate(t *testing.T) {
	type fixture = *claimFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newReceiptFixture(t)
		return &claimFixture{f, []game.Hash{f.Send(f.newLate(firstWitness)), f.Send(f.newLate(firstWitness + 1))}}
	}, []gametest.Case[fixture]{
		{"after the charter", "is not a turn of round 1", func(f fixture) { f.turnID = f.Table.ID() }},
		{"unknown ref", "receipt 1 of the certificate is missing", func(f fixture) { f.refs[1] = game.Hash{1} }},
		{"minority", "has 1 receipts, expected at least 2", func(f fixture) { f.refs = f.refs[:1] }},
		{"duplicate", "counts a witness twice", func(f fixture) { f.refs = append(f.refs, f.refs[0]) }},
		{"a player's receipt", "not a witness's", func(f fixture) { f.refs[1] = f.SendInvalid(f.newLate(1)) }},
		{"a Seen receipt", "body is 0x01, expected 0x02", func(f fixture) {
			seen := f.newSeen(firstWitness + 2)
			seen.Index = 1
			f.refs[1] = f.SendInvalid(seen)
		}},
	})
}

// A verifierFixture's input is the second receipt of a Seen certificate, which is
// checked without a table.
type verifierFixture struct {
	*receiptFixture
	scope game.Hash
}

func (f *verifierFixture) Validate() error {
	receipts := []*game.Message{f.Sign(f.newSeen(firstWitness + 1)), gametest.DeriveSecret(f.Seat).Sign(f.scope, f.UnsignedMessage)}
	return f.tracker.Verifier().VerifySeen(witness.Turn{}, f.turnID, receipts)
}

func TestForgedSeenCertificate(t *testing.T) {
	type fixture = *verifierFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newReceiptFixture(t)
		f.Message = f.newSeen(firstWitness)
		return &verifierFixture{f, f.Table.Scope()}
	}, []gametest.Case[fixture]{
		{"other roster", "has scope", func(f fixture) { f.scope[0]++ }},
		{"other round", "step is", func(f fixture) { f.Round++ }},
		{"other message", "refs are", func(f fixture) { f.Refs[0][0]++ }},
		{"two refs", "refs are", func(f fixture) { f.AppendRefs(f.turnID) }},
	})
}
