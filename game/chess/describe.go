package chess

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// DescribeMessage implements [game.Rules].
func (g *Game) DescribeMessage(m *game.Message) string {
	r := g.getOrAddRound(int(m.Round))
	switch m.Kind {
	case KindCommit:
		return "commits to a seed, and to its two pre-images"
	case KindReveal:
		return "reveals its seed"
	case KindOpening:
		o, _ := wire.Decode[Opening](m.Body)
		return fmt.Sprintf("signs the opening of game %s as %v, with %v for each move", o.Game.Code(), o.colourOf(m.Author), o.MoveTimeout)
	case KindPreimage:
		if secret(m.Index) == concedeSecret {
			return "reveals the pre-image that concedes the game"
		}
		return "reveals the pre-image that offers a draw for good"
	case KindTurn:
		if t := r.turns[m.ID]; t != nil {
			return t.describe()
		}
		_, invalid := r.verifyNextTurn(r.turns[m.Refs[0]], m)
		return fmt.Sprintf("signs a bad turn at %s: %v", formatPly(m.Index), invalid)
	default:
		return witness.DescribeMessage(m, formatPly(m.Index))
	}
}

func (t *turn) describe() string {
	plays := "plays " + pgn.FormatMoveNumber(int(t.Index)) + " " + t.position.Last().SAN
	claims := "claims a draw by " + board.Ending(t.outcome.reason).Describe()
	switch {
	case t.Move != "" && (t.Action == Move || t.position.Ending() != ""):
		return plays
	case t.Action == Offer:
		return plays + " and offers a draw"
	case t.Move != "":
		return plays + " and " + claims
	}
	return map[Action]string{
		Claim: claims, Accept: "accepts the draw", Resign: "resigns", Redeem: "redeems the opponent's pre-image",
		Flag: "claims the game on time", Acknowledge: "acknowledges the result",
	}[t.Action]
}
