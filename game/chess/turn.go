package chess

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strconv"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// An Action is what a player does with a turn. All actions share the turn's one slot,
// so a player who signs two of them has equivocated.
type Action uint8

// The actions.
const (
	Move        Action = iota + 1
	Offer              // a move, and a draw that the next turn may accept
	Accept             // the draw that the last move offered
	Claim              // a draw by repetition or the 50-move rule, after a move or without one
	Resign             // the game
	Redeem             // one of the opponent's pre-images
	Flag               // a win, since the witnesses call the opponent late
	Acknowledge        // the opponent's last turn, which ended the game, came in time
)

// A Turn is the body of a turn's message. The message's Index is the ply, and
// its first ref is the opponent's last turn. A Flag references the claimant's own
// last turn instead, and then the witnesses' certificate.
type Turn struct {
	Action   Action    `cbor:"1,keyasint"`
	Game     game.Hash `cbor:"2,keyasint"`
	Move     string    `cbor:"3,keyasint,omitempty"` // in UCI notation
	FEN      string    `cbor:"4,keyasint"`           // after the move
	Answers  []byte    `cbor:"5,keyasint"`           // the signature on the turn that it references
	Preimage []byte    `cbor:"6,keyasint,omitempty"`
}

// A turn is a valid turn, or Black's Opening, and the game's state after it.
type turn struct {
	*game.Message
	Turn
	previous *turn
	terms    *Opening
	position *board.Position
	outcome  outcome // zero while the game goes on

	// preparedPosition follows the move that this node last built as its answer.
	// Validating that move then needs no second move generation.
	preparedPosition *board.Position
	resultSummary    string // see [round.summarizeResult]
}

// An outcome is a result and its reason.
type outcome struct {
	result pgn.Result
	reason string
}

// Why a game ended, beside a [board.Ending] and a [game.ViolationKind].
const (
	ByResignation = "resignation"
	ByAgreement   = "agreement"
	ByLateness    = "late"
)

func (t *turn) isGameOver() bool { return t.outcome.result != "" }

// playMove returns the position after the move uci.
func (t *turn) playMove(uci string) (*board.Position, error) {
	if prepared := t.preparedPosition; prepared != nil && prepared.Last().UCI == uci {
		return prepared, nil
	}
	return t.position.Play(uci)
}

// toMove returns the player of the turn after t.
func (t *turn) toMove() game.SeatID { return t.terms.Players[t.Index%2].Seat }

func signatureOf(m *game.Message) []byte { return m.Bytes()[len(m.Bytes())-ed25519.SignatureSize:] }

// A turnError says why a turn is invalid.
type turnError struct {
	error
	reason game.ViolationKind
	// needsHistory means that detecting the error requires every move since the last
	// capture or pawn move.
	needsHistory bool
}

func newTurnError(reason game.ViolationKind, format string, args ...any) *turnError {
	return &turnError{error: fmt.Errorf(format, args...), reason: reason}
}

// newNextTurnMessage returns the unsigned turn that follows t, with the given body and
// resulting position.
func (t *turn) newNextTurnMessage(body Turn, after *board.Position, certificate []game.Hash) game.UnsignedMessage {
	body.Game, body.FEN, body.Answers = t.terms.Game, after.FEN(), signatureOf(t.Message)
	return game.UnsignedMessage{StepID: t.stepFor(body.Action), Refs: append([]game.Hash{t.ID}, certificate...), Body: wire.Encode(body)}
}

func (t *turn) stepFor(action Action) game.StepID {
	step := game.StepID{Round: t.Round, Kind: KindTurn, Index: t.Index + 1}
	if action == Flag {
		step.Index++
	}
	return step
}

// checkSlot returns an error unless m, which references t, has the author, the
// step and the ref count that action requires.
func (t *turn) checkSlot(m *game.Message, action Action) error {
	author, refCount := t.toMove(), 1
	if action == Flag {
		author, refCount = t.Author, len(m.Refs)
	}
	if m.Author != author {
		return fmt.Errorf("author is %v, expected %v", t.terms.colourOf(m.Author), t.terms.colourOf(author))
	}
	return cmp.Or(m.CheckStep(t.stepFor(action)), m.CheckRefCount(refCount))
}

// verifyNextTurn checks the slot, signature chain, action and position of m, whose
// previous turn is t. The caller verifies a Flag's certificate. Both the table
// and a settlement's audit validate turns with this function.
func (r *round) verifyNextTurn(t *turn, m *game.Message) (*turn, *turnError) {
	body, err := wire.Decode[Turn](m.Body)
	if err := cmp.Or(err, t.checkSlot(m, body.Action)); err != nil {
		return nil, newTurnError(Illegal, "%w", err)
	}
	switch {
	case body.Game != t.terms.Game:
		return nil, newTurnError(Replay, "belongs to another game: the game ID is %.8s, expected %.8s", body.Game, t.terms.Game)
	// A signer can make many signatures on one message, and any of them is accepted.
	case !bytes.Equal(body.Answers, signatureOf(t.Message)) && !ed25519.Verify(t.Author[:], t.ID[:], body.Answers):
		return nil, newTurnError(Replay, "does not carry the signature on the turn before, message %.8s", t.ID)
	}
	next, invalid := r.applyAction(t, m.Author, body)
	if invalid != nil {
		return nil, invalid
	}
	if body.FEN != next.position.FEN() {
		return nil, newTurnError(BadFEN, "FEN is %.100q, expected %q", body.FEN, next.position.FEN())
	}
	next.Message = m
	return next, nil
}

// applyAction returns the turn that results when author performs body's action after
// t.
func (r *round) applyAction(t *turn, author game.SeatID, body Turn) (*turn, *turnError) {
	next := &turn{Turn: body, previous: t, terms: t.terms, position: t.position}
	moves := body.Action == Move || body.Action == Offer || (body.Action == Claim && body.Move != "")
	switch {
	case body.Move != "" && !moves:
		return nil, newTurnError(Illegal, "move is %.8q, expected none for action %d", body.Move, body.Action)
	case body.Preimage != nil && body.Action != Redeem:
		return nil, newTurnError(Illegal, "has a pre-image, expected none for action %d", body.Action)
	case body.Action == Acknowledge && (!t.isGameOver() || t.Action == Acknowledge):
		return nil, &turnError{fmt.Errorf("acknowledges no ending: ref %.8s is not a turn that ends the game", t.ID), Illegal, true}
	case body.Action == Acknowledge:
		next.outcome = t.outcome
		return next, nil
	case t.isGameOver():
		return nil, &turnError{fmt.Errorf("the game had ended at %s", formatPly(t.Index)), Illegal, true}
	}
	if moves {
		position, err := t.playMove(body.Move)
		if err != nil {
			return nil, newTurnError(Illegal, "%w", err)
		}
		next.position = position
	}
	other := t.terms.Players[t.terms.colourOf(author).Other()]
	switch ending := next.position.Ending(); {
	case ending == board.Checkmate:
		next.outcome = outcome{t.terms.winFor(author), string(ending)}
	case ending != "":
		next.outcome = outcome{pgn.Draw, string(ending)}
	case body.Action == Move, body.Action == Offer:
	case body.Action == Claim:
		next.outcome = outcome{pgn.Draw, string(next.position.ClaimableDraw())}
		if next.outcome.reason == "" {
			return nil, &turnError{errors.New("a draw can be claimed only in a position's third occurrence, or after 50 moves with no capture or pawn move"), Illegal, true}
		}
	case body.Action == Accept && t.Action != Offer:
		return nil, newTurnError(Illegal, "no draw is on offer")
	case body.Action == Accept:
		next.outcome = outcome{pgn.Draw, ByAgreement}
	case body.Action == Redeem:
		switch {
		case r.computeCommitment(drawSecret, other.Seat, body.Preimage) == other.Draw:
			next.outcome = outcome{pgn.Draw, ByAgreement}
		case r.computeCommitment(concedeSecret, other.Seat, body.Preimage) == other.Concede:
			next.outcome = outcome{t.terms.winFor(author), ByResignation}
		default:
			return nil, newTurnError(Illegal, "pre-image opens neither of the opponent's commitments")
		}
	case body.Action == Resign:
		next.outcome = outcome{t.terms.winFor(other.Seat), ByResignation}
	case body.Action == Flag:
		next.outcome = outcome{t.terms.winFor(author), ByLateness}
	default:
		return nil, newTurnError(Illegal, "action is %d, expected %d to %d", body.Action, Move, Acknowledge)
	}
	return next, nil
}

// validateTurn accepts an invalid turn that is in the correct slot, and on apply
// convicts its author for the turnError's reason. Such a turn is not recorded in
// the receipt tracker, so no witness countersigns it.
func (r *round) validateTurn(m *game.Message, seat int) (func(), error) {
	if len(m.Refs) == 0 || r.turns[m.Refs[0]] == nil {
		return nil, fmt.Errorf("refs are %.8s, expected a valid turn of game %d first", m.Refs[:min(1, len(m.Refs))], r.number)
	}
	before := r.turns[m.Refs[0]]
	next, invalid := r.verifyNextTurn(before, m)
	switch {
	case invalid != nil && before.checkSlot(m, Move) != nil:
		return nil, invalid
	case invalid == nil && next.Action == Flag:
		if err := r.tracker.VerifyLate(before.ID, m.Refs[1:]); err != nil {
			return nil, err
		}
	}
	return func() {
		if invalid != nil {
			r.effects.Convict(seat, invalid.newViolation(m))
			return
		}
		r.tracker.RecordTurn(witness.Turn{Index: m.Index}, m)
		r.addTurn(next, seat)
	}, nil
}

func (e *turnError) newViolation(m *game.Message) game.Violation {
	return game.Violation{Round: int(m.Round), Kind: e.reason, Detail: fmt.Sprintf("signed a bad turn at %s: %v", formatPly(m.Index), e), Evidence: []game.Hash{m.ID}}
}

// formatPly formats a ply, counted from 1, such as "Black's move 3".
func formatPly(ply uint32) string {
	if ply == 0 {
		return "the opening"
	}
	return board.Colour((ply-1)%2).String() + "'s move " + strconv.Itoa(int((ply+1)/2))
}
