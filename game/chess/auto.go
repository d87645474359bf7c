package chess

import (
	"math/rand/v2"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
)

// buildRandomTurn returns the turn for [AutoPlay]. The player must have the turn.
func (p *player) buildRandomTurn(r *round) game.UnsignedMessage {
	rng := rand.New(rand.NewChaCha8(p.context.Secret.DeriveKey("chess/auto", r.head.ID)))
	message, _ := p.buildTurnMessage(r, ChooseRandomMove(State{Round: r.number, Position: r.head.position}, rng)) // the action is legal
	return message
}

// ChooseRandomMove claims a draw or mates if it can, and otherwise returns a
// random legal move. It must be this node's turn in s.
func ChooseRandomMove(s State, rng *rand.Rand) Command {
	if s.Position.ClaimableDraw() != "" {
		return s.NewCommand(Claim, "")
	}
	if mate := s.Position.FindMate(); mate != "" {
		return s.NewCommand(Move, mate)
	}
	moves := s.Position.Moves()
	return s.NewCommand(Move, moves[rng.IntN(len(moves))])
}

// ChooseRecordedMove returns the next command that replays record, if there is
// one. Where the board does not end the game, the loser resigns; any other
// result is a draw, claimed if it can be and else agreed.
func ChooseRecordedMove(s State, record pgn.Game) (Command, bool) {
	if !s.InProgress || !s.IsPlayer {
		return Command{}, false
	}
	remainingPlyCount := len(record.Moves) - s.Position.Ply()
	isDraw := record.Result != pgn.WinFor(board.White) && record.Result != pgn.WinFor(board.Black)
	switch {
	case remainingPlyCount == 1 && isDraw:
		return s.NewCommand(Offer, record.Moves[s.Position.Ply()].UCI), s.CanMove
	case remainingPlyCount > 0:
		return s.NewCommand(Move, record.Moves[s.Position.Ply()].UCI), s.CanMove
	case !isDraw:
		canResign := s.CanMove || (s.Position.Turn() != s.Colour && !s.HasConceded)
		return s.NewCommand(Resign, ""), canResign && record.Result != pgn.WinFor(s.Colour)
	case s.Position.Turn() != s.Colour: // a game of no moves has none to carry the offer
		return s.NewIrrevocableOffer(), len(record.Moves) == 0 && !s.HasOffered[s.Colour]
	default:
		return s.NewCommand(Accept, ""), s.CanAccept
	}
}
