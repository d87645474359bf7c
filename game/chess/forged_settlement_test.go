package chess

import (
	"bytes"
	"encoding/pem"
	"errors"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// A settlementFixture's input is a settlement file.
type settlementFixture struct {
	*turnFixture
	settlementFile
	rawFile []byte // replaces the encoded settlement, if set
}

type settlementCase = gametest.Case[*settlementFixture]

// runSettlementCases tests the settlement that build completes after moves.
func runSettlementCases(t *testing.T, moves string, build func(*settlementFixture), cases []settlementCase) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *settlementFixture {
		f := &settlementFixture{turnFixture: newTurnFixture(t, moves)}
		f.settlementFile = settlementFile{Version: settlementVersion, Opening: encodeMessages(f.round.collectDependencies()...)}
		build(f)
		return f
	}, cases)
}

func (f *settlementFixture) Validate() error {
	if f.rawFile == nil {
		f.rawFile = f.encodePEM()
	}
	if _, result := AuditSettlement(f.rawFile); result.Status != game.AuditComplete {
		return errors.New(result.Reason)
	}
	return nil
}

func (f *settlementFixture) signTurn() *game.Message { return f.Sign(f.encodeTurn()) }

// signSeen returns the certificate that a turn was in time.
func (f *settlementFixture) signSeen(m *game.Message) [][]byte {
	step := game.StepID{Round: 1, Kind: witness.KindReceipt, Index: m.Index}
	return encodeMessages(f.Sign(gametest.NewMessage(witnessSeat, step, wire.Encode(1), m.ID)))
}

// endWith sets the evidence to the turns from firstPly, and then last.
func (f *settlementFixture) endWith(firstPly int, last *game.Message) {
	f.Evidence, f.Seen = append(encodeMessages(f.turns[firstPly:]...), last.Bytes()), f.signSeen(last)
}

// signForOtherTable signs the input turn under another roster.
func (f *settlementFixture) signForOtherTable() *game.Message {
	return gametest.DeriveSecret(f.Seat).Sign(game.Hash{1}, f.encodeTurn().UnsignedMessage)
}

// buildResignation proves a resignation from the last move.
func (f *settlementFixture) buildResignation() {
	f.setTurn(Resign, "")
	f.endWith(len(f.turns)-1, f.signTurn())
}

func TestForgedSettlementFile(t *testing.T) {
	type fixture = *settlementFixture
	encodePEM := func(blockType string, data []byte) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: data})
	}
	runSettlementCases(t, "f2f3 e7e5", fixture.buildResignation, []settlementCase{
		{"above size limit", "larger than the limit", func(f fixture) { f.rawFile = append(f.encodePEM(), bytes.Repeat([]byte(" "), MaxSettlementBytes)...) }},
		{"truncated", "PEM block", func(f fixture) { f.rawFile = f.encodePEM()[:100] }},
		{"other block type", "PEM block", func(f fixture) { f.rawFile = encodePEM("OTHER", wire.Encode(f.settlementFile)) }},
		{"trailing data", "PEM block", func(f fixture) { f.rawFile = append(f.encodePEM(), 'x') }},
		{"non-canonical", "canonical", func(f fixture) {
			f.rawFile = encodePEM(settlementType, gametest.PadEncoding(wire.Encode(f.settlementFile)))
		}},
		{"newer format", "newer tombola", func(f fixture) { f.Version++ }},
		{"format 0", "format is 0, expected 1", func(f fixture) { f.Version-- }},
		{"no opening", "found 0 opening", func(f fixture) { f.Opening = nil }},
		{"evidence and breach", "and 2 breach messages", func(f fixture) { f.Breach = f.Evidence }},
		{"bad signature", "the signature of message", func(f fixture) { f.Seen[0][len(f.Seen[0])-1] ^= 1 }},
		{"message of another version", "version", func(f fixture) { f.Seen[0][0]++ }},
		{"no charter", "invalid opening", func(f fixture) { f.Opening = f.Opening[1:] }},
		{"turn in the opening", "does not follow", func(f fixture) { f.Opening = append(f.Opening, f.turns[1].Bytes()) }},
		{"duplicate in the opening", "does not follow", func(f fixture) { f.Opening = append(f.Opening, f.turns[0].Bytes()) }},
		{"conviction in the opening", "does not follow", func(f fixture) {
			f.Opening = append(f.Opening, f.Sign(f.newCommit(witnessSeat, witnessSeat, 32)).Bytes())
		}},
		{"no Opening from Black", "both players", func(f fixture) { f.Opening = f.Opening[:len(f.Opening)-1] }},
	})
}

func TestForgedSettlementEnding(t *testing.T) {
	type fixture = *settlementFixture
	// A forfeit has no receipts. If a guard is missing, each of these turns is taken for one.
	forfeit := func(f fixture) { f.Evidence, f.Seen = encodeMessages(f.turns[2], f.signTurn()), nil }
	const authorError, turnError = "expected a player's by game 1", "is not a turn of game 1"
	runSettlementCases(t, "f2f3 e7e5", fixture.buildResignation, []settlementCase{
		{"from the opening", "", func(f fixture) { f.endWith(1, f.signTurn()) }},
		{"unseated author", authorError, func(f fixture) { f.Seat = 9; forfeit(f) }},
		{"from a witness", authorError, func(f fixture) { f.Seat = witnessSeat; forfeit(f) }},
		{"round 0", turnError, func(f fixture) { f.Round = 0; forfeit(f) }},
		{"other kind", turnError, func(f fixture) { f.Kind = KindPreimage; forfeit(f) }},
		{"no ref", turnError, func(f fixture) { f.Refs = nil; forfeit(f) }},
		{"other roster", turnError, func(f fixture) { f.endWith(2, f.signForOtherTable()) }},
		{"ref to an earlier turn", "expected the previous turn", func(f fixture) {
			f.Refs[0] = f.turns[0].ID
			f.endWith(2, f.signTurn())
		}},
		{"no ending", "do not end the game", func(f fixture) {
			f.setTurn(Move, "e2e4")
			f.endWith(2, f.signTurn())
		}},
		{"no Seen certificate", "not countersigned", func(f fixture) { f.Seen = nil }},
		{"Late certificate and no Flag", "certificate is invalid", func(f fixture) { f.Late = f.Seen }},
	})
}

func TestForgedSettlementFirstTurn(t *testing.T) {
	type fixture = *settlementFixture
	// The input is the first turn. Its opponent resigns, and so signs whatever it has.
	resignAfter := func(f fixture, first *game.Message) {
		f.Message = gametest.NewMessage(f.round.seatOf(f.terms.Players[first.Index%2].Seat), f.round.step(KindTurn, int(first.Index)+1), nil, first.ID)
		f.turn = Turn{Action: Resign, Game: f.terms.Game, FEN: f.turn.FEN, Answers: signatureOf(first)}
		f.Evidence, f.Seen = encodeMessages(first, f.signTurn()), f.signSeen(f.signTurn())
	}
	cases := []settlementCase{
		{"offer", "", func(f fixture) { f.turn.Action = Offer }},
		{"non-canonical body", "canonical", func(f fixture) { f.Body = gametest.PadEncoding(wire.Encode(f.turn)) }},
		{"not a move", "has no predecessor", func(f fixture) { f.turn.Action = Resign }},
		{"invalid position", "is not a FEN", func(f fixture) { f.turn.FEN = "8" }},
		{"final position", "the position is checkmate", func(f fixture) { f.setTurn(Move, "d8h4") }},
		{"other game", "has game id", func(f fixture) { f.turn.Game[0]++ }},
		{"other ply", "the position has ply 4", func(f fixture) { f.Index += 2 }},
		{"other player", "does not play ply 4", func(f fixture) { f.Seat = 1 - f.Seat }},
	}
	for i, c := range cases {
		cases[i].Edit = func(f fixture) {
			f.setTurn(Move, "d7d5")
			c.Edit(f)
			resignAfter(f, f.signTurn())
		}
	}
	runSettlementCases(t, "f2f3 e7e5 g2g4", func(f fixture) {
		f.setTurn(Move, "d7d5")
		resignAfter(f, f.signTurn())
	}, cases)
}

func TestForgedSettlementAcknowledgement(t *testing.T) {
	type fixture = *settlementFixture
	runSettlementCases(t, "f2f3 e7e5 "+matingMoves, func(f fixture) {
		f.setTurn(Acknowledge, "")
		f.Evidence = encodeMessages(f.turns[3], f.turns[4], f.signTurn())
	}, []settlementCase{
		{"Seen certificate for another turn", "not countersigned", func(f fixture) { f.Seen = f.signSeen(f.turns[3]) }},
	})
}

func TestForgedSettlementFlag(t *testing.T) {
	type fixture = *settlementFixture
	runSettlementCases(t, "f2f3", func(f fixture) {
		f.Late = encodeMessages(f.setFlag())
		f.endWith(1, f.signTurn())
	}, []settlementCase{
		{"no Late certificate", "has 0 receipts, expected at least 1", func(f fixture) { f.Late = nil }},
	})
}

func TestForgedSettlementInvalidTurn(t *testing.T) {
	type fixture = *settlementFixture
	runSettlementCases(t, "f2f3 e7e5 g1h3 g8f6", func(f fixture) {
		f.setTurn(Claim, "")
		f.Evidence = append(encodeMessages(f.turns[2:]...), f.signTurn().Bytes())
	}, []settlementCase{
		{"without the moves that refute the claim", "do not justify", func(f fixture) { f.Evidence = f.Evidence[1:] }},
		{"before the last message", "do not justify", func(f fixture) { f.Evidence = append(f.Evidence, f.turns[1].Bytes()) }},
		{"with receipts", "needs no receipts", func(f fixture) { f.Seen = f.signSeen(f.turns[4]) }},
	})
}

func TestForgedSettlementEquivocation(t *testing.T) {
	type fixture = *settlementFixture
	const scopeError = "not both of this table"
	runSettlementCases(t, "f2f3", func(f fixture) {
		f.Evidence = encodeMessages(f.turns[1])
		f.turns = f.turns[:1]
		f.setTurn(Resign, "")
		f.Evidence = append(f.Evidence, f.signTurn().Bytes())
	}, []settlementCase{
		{"one message twice", "expected the previous turn", func(f fixture) { f.Evidence[1] = f.Evidence[0] }},
		{"two slots", "expected the previous turn", func(f fixture) {
			f.Index++
			f.Evidence[1] = f.signTurn().Bytes()
		}},
		{"three messages", "expected the previous turn", func(f fixture) { f.Evidence = append(f.Evidence, f.Evidence[1]) }},
		{"first from another table", scopeError, func(f fixture) { f.Evidence = [][]byte{f.signForOtherTable().Bytes(), f.Evidence[0]} }},
		{"second from another table", scopeError, func(f fixture) { f.Evidence[1] = f.signForOtherTable().Bytes() }},
		{"in a later game", "expected a player's by game 1", func(f fixture) {
			f.Round++
			f.Evidence[0] = f.signTurn().Bytes()
			f.turn.Action = Accept
			f.Evidence[1] = f.signTurn().Bytes()
		}},
	})
}

func TestForgedSettlementBreach(t *testing.T) {
	type fixture = *settlementFixture
	signBreach := func(f fixture, seat int) []byte {
		return f.Sign(gametest.NewMessage(seat, f.round.step(KindPreimage, 9), nil)).Bytes()
	}
	runSettlementCases(t, "f2f3 e7e5", func(f fixture) { f.Breach = [][]byte{signBreach(f, 0)} }, []settlementCase{
		{"message without its ref", "does not follow", func(f fixture) { f.Breach = slices.Insert(f.Breach, 0, f.turns[2].Bytes()) }},
		{"two cheats", "players, expected 1", func(f fixture) { f.Breach = append(f.Breach, signBreach(f, 1)) }},
		{"valid messages", "players, expected 1", func(f fixture) { f.Breach = encodeMessages(f.turns[1:]...) }},
	})
}
