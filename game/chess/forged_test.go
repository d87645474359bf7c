package chess

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

const witnessSeat = 2

var forgedGames = game.Catalog{Name: Open}

func newForgedCharter() game.Charter {
	charter := gametest.NewCharter(Name, wire.Encode(Settings{time.Minute}), 3, 1)
	charter.NoCaller, charter.RoundCount = true, 2
	return charter
}

func TestForgedCharter(t *testing.T) {
	type fixture = *gametest.CharterFixture[Settings]
	gametest.Run(t, func(*testing.T) fixture {
		return &gametest.CharterFixture[Settings]{Charter: newForgedCharter(), Games: forgedGames}
	}, []gametest.Case[fixture]{
		{"non-canonical settings", "canonical", func(f fixture) { f.Settings = gametest.PadEncoding(f.Settings) }},
		{"three players", "two players", func(f fixture) { f.WitnessCount = 0 }},
		{"with a caller", "no caller", func(f fixture) { f.NoCaller = false }},
		{"early start", "every seat is taken", func(f fixture) { f.CanStartEarly = true }},
		{"move time below limit", "the time for a move", func(f fixture) { f.Settings = wire.Encode(Settings{MinMoveTimeout - 1}) }},
		{"move time above limit", "the time for a move", func(f fixture) { f.Settings = wire.Encode(Settings{MaxMoveTimeout + 1}) }},
	})
}

// A chessFixture's new methods return valid messages, and send what those reference.
type chessFixture struct {
	*gametest.Fixture
	round     *round
	commitIDs [2]game.Hash // by seat
	revealIDs [2]game.Hash
	terms     *Opening
}

type openingCase = gametest.Case[*chessFixture]

func newChessFixture(t *testing.T) *chessFixture {
	f := &chessFixture{Fixture: gametest.NewFixture(t, newForgedCharter(), forgedGames)}
	f.round = f.Table.Rules().(*Game).getOrAddRound(1)
	return f
}

func runOpeningCases(t *testing.T, newMessage func(*chessFixture) gametest.Message, cases []openingCase) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *chessFixture {
		f := newChessFixture(t)
		f.Message = newMessage(f)
		return f
	}, cases)
}

func deriveValue(seat int, s secret) []byte { return slices.Repeat([]byte{byte(seat), byte(s)}, 16) }

// newCommit returns seat's Commit to values that only owner can reveal.
func (f *chessFixture) newCommit(seat, owner, valueBytes int) gametest.Message {
	var commitments [3]game.Hash
	for s := range secret(len(commitments)) {
		commitments[s] = f.round.computeCommitment(s, f.Table.Seats()[owner].ID, deriveValue(owner, s)[:valueBytes])
	}
	return gametest.NewMessage(seat, f.round.step(KindCommit, 0), wire.Encode(commitments))
}

func (f *chessFixture) newReveal(seat int) gametest.Message {
	if f.commitIDs[0] == (game.Hash{}) {
		f.commitIDs = [2]game.Hash{f.Send(f.newCommit(0, 0, 32)), f.Send(f.newCommit(1, 1, 32))}
	}
	return gametest.NewMessage(seat, f.round.step(KindReveal, 0), deriveValue(seat, seedSecret), f.commitIDs[seat], f.commitIDs[1-seat])
}

func (f *chessFixture) findSeat(colour board.Colour) int {
	return f.round.seatOf(f.terms.Players[colour].Seat)
}

func (f *chessFixture) newWhiteOpening() gametest.Message {
	f.revealIDs = [2]game.Hash{f.Send(f.newReveal(0)), f.Send(f.newReveal(1))}
	f.terms = f.round.deriveOpening(f.Table.LookupMessage(f.revealIDs[0]), f.Table.LookupMessage(f.revealIDs[1]))
	return gametest.NewMessage(f.findSeat(board.White), f.round.step(KindOpening, 0), wire.Encode(f.terms), f.revealIDs[:]...)
}

func (f *chessFixture) newBlackOpening() gametest.Message {
	white := f.newWhiteOpening()
	return gametest.NewMessage(1-white.Seat, white.StepID, white.Body, f.Send(white))
}

var (
	extraRefCase = openingCase{"extra ref", "ref count is", func(f *chessFixture) { f.AppendRefs(f.Table.ID()) }}
	ballotCase   = openingCase{"nonzero ballot", "step is", func(f *chessFixture) { f.Ballot++ }}

	// secretCases apply to a Reveal or a Preimage from seat 0.
	secretCases = []openingCase{
		extraRefCase, ballotCase,
		{"first ref to the charter", "is not the author's Commit", func(f *chessFixture) { f.Refs[0] = f.Table.ID() }},
		{"opens the opponent's Commit", "is not the author's Commit", func(f *chessFixture) { f.Refs[0] = f.Send(f.newCommit(1, 0, 32)) }},
		{"other value", "does not open commitment", func(f *chessFixture) { f.Body[0]++ }},
		{"short value", "body size is 31 bytes, expected 32", func(f *chessFixture) {
			f.Refs[0], f.Body = f.Send(f.newCommit(0, 0, 31)), f.Body[:31]
		}},
	}
	openingCases = []openingCase{
		ballotCase,
		{"from the other player", "author is", func(f *chessFixture) { f.Seat = 1 - f.Seat }},
		{"extra refs", "refs are", func(f *chessFixture) { f.AppendRefs(f.revealIDs[:]...) }},
		{"first ref to the charter", "refs are", func(f *chessFixture) { f.Refs[0] = f.Table.ID() }},
		{"other move time", "terms are not", func(f *chessFixture) {
			terms := *f.terms
			terms.MoveTimeout++
			f.Body = wire.Encode(terms)
		}},
	}
)

func TestForgedCommit(t *testing.T) {
	runOpeningCases(t, func(f *chessFixture) gametest.Message { return f.newCommit(0, 0, 32) }, []openingCase{
		extraRefCase, ballotCase,
		{"from a witness", "is a witness", func(f *chessFixture) { f.Seat = witnessSeat }},
		{"non-canonical body", "canonical", func(f *chessFixture) { f.Body = gametest.PadEncoding(f.Body) }},
	})
}

func TestForgedReveal(t *testing.T) {
	runOpeningCases(t, func(f *chessFixture) gametest.Message { return f.newReveal(0) }, append([]openingCase{
		{"second ref to the charter", "is not the opponent's Commit", func(f *chessFixture) { f.Refs[1] = f.Table.ID() }},
		{"own Commit twice", "is not the opponent's Commit", func(f *chessFixture) { f.Refs[1] = f.Refs[0] }},
	}, secretCases...))
}

func TestForgedPreimage(t *testing.T) {
	runOpeningCases(t, func(f *chessFixture) gametest.Message {
		return gametest.NewMessage(0, f.round.step(KindPreimage, int(drawSecret)), deriveValue(0, drawSecret), f.Send(f.newCommit(0, 0, 32)))
	}, append([]openingCase{
		{"concession", "", func(f *chessFixture) { f.Index, f.Body = uint32(concedeSecret), deriveValue(0, concedeSecret) }},
		{"seed", "index is 0", func(f *chessFixture) { f.Index, f.Body = uint32(seedSecret), deriveValue(0, seedSecret) }},
	}, secretCases...))
}

func TestForgedWhiteOpening(t *testing.T) {
	runOpeningCases(t, (*chessFixture).newWhiteOpening, append([]openingCase{
		{"second ref to the charter", "refs are", func(f *chessFixture) { f.Refs[1] = f.Table.ID() }},
		{"Reveals of different Commits", "refs are", func(f *chessFixture) {
			reveal := f.newReveal(1)
			reveal.Refs[1] = f.Send(f.newCommit(0, 0, 31))
			f.Refs[1] = f.Send(reveal)
			// The terms are those that the two Reveals would give.
			matching := *f.Table.LookupMessage(f.Refs[1])
			matching.Refs = f.newReveal(1).Refs
			f.terms = f.round.deriveOpening(f.Table.LookupMessage(f.Refs[0]), &matching)
			f.Seat, f.Body = f.findSeat(board.White), wire.Encode(f.terms)
		}},
	}, openingCases...))
}

func TestForgedBlackOpening(t *testing.T) {
	runOpeningCases(t, (*chessFixture).newBlackOpening, openingCases)
}

// A turnFixture's input is the turn after the last of turns.
type turnFixture struct {
	*chessFixture
	turns []*game.Message // by ply, from Black's Opening
	turn  Turn            // the input's body, unless Body is set
}

// newTurnFixture plays moves, which are in UCI notation.
func newTurnFixture(t *testing.T, moves string) *turnFixture {
	f := &turnFixture{chessFixture: newChessFixture(t)}
	f.turns = []*game.Message{f.Table.LookupMessage(f.Send(f.newBlackOpening()))}
	f.playMoves(moves)
	return f
}

func (f *turnFixture) playMoves(moves string) {
	for move := range strings.FieldsSeq(moves) {
		f.playTurn(Move, move)
	}
}

func (f *turnFixture) playTurn(action Action, move string) {
	f.setTurn(action, move)
	f.turns = append(f.turns, f.Table.LookupMessage(f.Send(f.encodeTurn())))
}

// setTurn sets the input to an action with the right slot, game, signature and position.
func (f *turnFixture) setTurn(action Action, move string) {
	previous, position := f.turns[len(f.turns)-1], board.Start()
	if previous.Kind == KindTurn {
		position = must.Get(board.ParseFEN(must.Get(wire.Decode[Turn](previous.Body)).FEN))
	}
	if move != "" {
		position = must.Get(position.Play(move))
	}
	f.turn = Turn{Action: action, Game: f.terms.Game, Move: move, FEN: position.FEN(), Answers: slices.Clone(signatureOf(previous))}
	ply := int(previous.Index) + 1
	if action == Flag {
		ply++
	}
	f.Message = gametest.NewMessage(f.findSeat(board.Colour((ply+1)%2)), f.round.step(KindTurn, ply), nil, previous.ID)
}

// setFlag sets the input to a timeout claim, and returns its certificate.
func (f *turnFixture) setFlag() *game.Message {
	f.setTurn(Flag, "")
	lateID := f.Send(gametest.Message{Seat: witnessSeat, UnsignedMessage: witness.NewLateReceipt(1, witness.Turn{Index: f.Index - 1}, f.Refs[0])})
	f.AppendRefs(lateID)
	return f.Table.LookupMessage(lateID)
}

// setRedeem sets the input to an action that has one of the opponent's secrets.
func (f *turnFixture) setRedeem(action Action, s secret) {
	f.setTurn(action, "")
	f.turn.Preimage = deriveValue(1-f.Seat, s)
}

func (f *turnFixture) encodeTurn() gametest.Message {
	m := f.Message
	if m.Body == nil {
		m.Body = wire.Encode(f.turn)
	}
	return m
}

func (f *turnFixture) Validate() error { return f.Ingest(f.Sign(f.encodeTurn())) }

const (
	matingMoves    = "g2g4 d8h4" // after f2f3 e7e5
	repeatingMoves = "g1h3 g8f6 h3g1 f6g8 "
)

func TestForgedTurn(t *testing.T) {
	type fixture = *turnFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newTurnFixture(t, "f2f3 e7e5")
		f.setTurn(Move, "e2e4")
		return f
	}, []gametest.Case[fixture]{
		{"no ref", "expected a valid turn of game 1", func(f fixture) { f.Refs = nil }},
		{"ref to a Commit", "expected a valid turn of game 1", func(f fixture) { f.Refs[0] = f.commitIDs[0] }},
		// These three are invalid messages, not convictions by the rules: they fill no player's turn.
		{"extra ref", "sends a bad Turn: ref count is 2", func(f fixture) { f.AppendRefs(f.commitIDs[0]) }},
		{"skipped ply", "sends a bad Turn: step is", func(f fixture) { f.Index += 2 }},
		{"out of turn", "sends a bad Turn: author is Black, expected White", func(f fixture) { f.Seat = 1 - f.Seat }},
		{"non-canonical body", "canonical", func(f fixture) { f.Body = gametest.PadEncoding(wire.Encode(f.turn)) }},
		{"other game", "convicted for replay", func(f fixture) { f.turn.Game[0]++ }},
		{"other signature", "does not carry the signature", func(f fixture) { f.turn.Answers[0]++ }},
		{"other position", "convicted for fen", func(f fixture) { f.turn.FEN = board.Start().FEN() }},
		{"illegal move", `"e2e5"`, func(f fixture) { f.turn.Move = "e2e5" }},
		{"illegal move while a legal one is prepared", `"e2e5"`, func(f fixture) {
			f.round.head.preparedPosition, _ = f.round.head.position.Play(f.turn.Move)
			f.turn.Move = "e2e5"
		}},
		{"unknown action", "action is 9", func(f fixture) { f.setTurn(Acknowledge+1, "") }},
		{"resignation", "", func(f fixture) { f.setTurn(Resign, "") }},
		{"resignation with a move", "expected none for action 5", func(f fixture) {
			f.setTurn(Resign, "")
			f.turn.Move = "e2e4"
		}},
		{"resignation with a pre-image", "has a pre-image", func(f fixture) { f.setRedeem(Resign, drawSecret) }},
		{"redeemed draw", "", func(f fixture) { f.setRedeem(Redeem, drawSecret) }},
		{"redeemed concession", "", func(f fixture) { f.setRedeem(Redeem, concedeSecret) }},
		{"redeemed seed", "opens neither", func(f fixture) { f.setRedeem(Redeem, seedSecret) }},
		{"accepted offer", "", func(f fixture) {
			f.playTurn(Offer, "e2e4")
			f.setTurn(Accept, "")
		}},
		{"acceptance with no offer", "no draw is on offer", func(f fixture) { f.setTurn(Accept, "") }},
		{"claimed repetition", "", func(f fixture) {
			f.playMoves(repeatingMoves + repeatingMoves)
			f.setTurn(Claim, "")
		}},
		{"claim with no repetition", "a draw can be claimed only", func(f fixture) { f.setTurn(Claim, "e2e4") }},
		{"acknowledgement with no ending", "acknowledges no ending", func(f fixture) { f.setTurn(Acknowledge, "") }},
	})
}

func TestForgedTurnAfterCheckmate(t *testing.T) {
	type fixture = *turnFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newTurnFixture(t, "f2f3 e7e5 "+matingMoves)
		f.setTurn(Acknowledge, "")
		return f
	}, []gametest.Case[fixture]{
		{"resignation", "the game had ended", func(f fixture) { f.setTurn(Resign, "") }},
		{"second acknowledgement", "acknowledges no ending", func(f fixture) {
			f.playTurn(Acknowledge, "")
			f.setTurn(Acknowledge, "")
		}},
	})
}

func TestForgedFlag(t *testing.T) {
	type fixture = *turnFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newTurnFixture(t, "f2f3")
		f.setFlag()
		return f
	}, []gametest.Case[fixture]{
		{"from the late player", "author is Black, expected White", func(f fixture) { f.Seat = 1 - f.Seat }},
		{"in the opponent's ply", "step is", func(f fixture) { f.Index-- }},
		{"no certificate", "has 0 receipts, expected at least 1", func(f fixture) { f.Refs = f.Refs[:1] }},
	})
}
