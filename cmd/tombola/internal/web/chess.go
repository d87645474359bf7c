package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/chess/board"
)

type chessPage struct{ basePage }

// chessState is the board's whole knowledge. The page knows no rules: it offers
// the moves in Legal. Arrays of two are White's, then Black's.
type chessState struct {
	Round      int          `json:"round"`
	Nicks      [2]string    `json:"nicks"`
	Plays      bool         `json:"plays"`
	Colour     board.Colour `json:"colour"`
	InProgress bool         `json:"in_progress"`
	Turn       board.Colour `json:"turn"` // the side to move
	CanAccept  bool         `json:"may_accept"`
	Conceded   bool         `json:"conceded"`
	Offered    [2]bool      `json:"offered"`
	Timed      bool         `json:"timed"`
	Respond    int64        `json:"respond"` // milliseconds for a move
	Left       int64        `json:"left"`    // of those

	Plies []chessPly `json:"plies"` // from the starting position on
	Legal []string   `json:"legal"` // empty unless it is this node's turn
	Claim string     `json:"claim"` // the draw that it may claim now

	Result *chessResult `json:"result"`
	Before string       `json:"before"` // how the game before this one ended
}

type chessPly struct {
	board.Move
	FEN   string `json:"fen"`
	Check bool   `json:"check,omitempty"`
}

type chessResult struct {
	*chess.Verdict
	How string `json:"how"`
}

func (*chessPage) buildState(snapshot game.Snapshot[game.State]) any {
	s := snapshot.State.(chess.State)
	state := chessState{
		Round: s.Round, Nicks: s.Nicks, Plays: s.IsPlayer, Colour: s.Colour, InProgress: s.InProgress, Conceded: s.HasConceded, Offered: s.HasOffered,
		Timed: s.IsTimed, Respond: s.MoveTimeout.Milliseconds(), Left: s.ComputeTimeLeft(time.Now()).Milliseconds(),
		Legal: s.ListLegalMoves(), Claim: s.ClaimableDraw.Describe(), Before: s.PreviousSummary,
	}
	latest := cmp.Or(s.Position, board.Start())
	state.Turn, state.CanAccept = latest.Turn(), s.CanAccept
	for position := latest; position != nil; position = position.Previous() {
		state.Plies = append(state.Plies, chessPly{position.Last(), position.FEN(), position.InCheck()})
	}
	slices.Reverse(state.Plies)
	if s.Verdict != nil {
		state.Result = &chessResult{s.Verdict, s.Verdict.DescribeEnding()}
	}
	return state
}

// A chessMoveRequest identifies the position it was made in, because a page can be stale.
type chessMoveRequest struct {
	Round int    `json:"round"`
	Ply   int    `json:"ply"`
	Move  string `json:"move"`
}

type chessFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (p *chessPage) listActions() map[string]action {
	return map[string]action{
		"move":       p.newTurnAction(chess.Move),
		"offer":      p.newTurnAction(chess.Offer),
		"accept":     p.newTurnAction(chess.Accept),
		"claim":      p.newTurnAction(chess.Claim),
		"resign":     p.newTurnAction(chess.Resign),
		"settlement": p.newExportAction("settlement", chess.QuerySettlement),
		"pgn":        p.newExportAction("pgn", chess.QueryPGN),
	}
}

func (p *chessPage) newTurnAction(kind chess.Action) action {
	return p.newCommandAction(func(in chessMoveRequest) game.Command {
		return chess.Command{Action: kind, Move: in.Move, Round: in.Round, Ply: in.Ply}
	})
}

// newExportAction returns an action that responds with a file of the current game.
func (p *chessPage) newExportAction(extension string, newQuery func(round int) game.Query[[]byte]) action {
	return newAction(func(context.Context, none) (chessFile, error) {
		table := p.session.Snapshot()
		data, err := p.session.RunQuery(newQuery(table.Round))
		return chessFile{fmt.Sprintf("%s-%s-%d.%s", table.Charter.Name, table.ID.Code(), table.Round, extension), string(data)}, err
	})
}
