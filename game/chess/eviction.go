package chess

import (
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
)

// A roundSummary is what stays in memory of an evicted game. A conviction in an earlier
// game can still forfeit it, so it also says how far each player had signed.
type roundSummary struct {
	progress        game.Progress
	verdict         Verdict // without its moves
	moves           string  // every move that was signed
	verdictPlyCount int     // how many of the moves are in the verdict
	signedPlyCounts [2]int  // the ply of each side's last turn
}

// EvictRound implements [game.RoundEvicter]. A table with a convict plays no more
// games, so it evicts none.
func (g *Game) EvictRound(number int) {
	r := g.getOrAddRound(number)
	if r.forfeitingSeats() != 0 || r.findFinalTurn() == nil {
		return
	}
	s := &roundSummary{progress: g.ComputeProgress(number), verdict: *g.BuildReport(number).(*Verdict), moves: strings.Join(r.head.position.UCIHistory(), " ")}
	s.verdictPlyCount = len(s.verdict.Moves)
	s.progress.Events, s.verdict.Moves, s.verdict.Position = nil, nil, nil
	evicted := &round{Game: g, number: number, summary: s}
	for i, own := range r.sides {
		evicted.sides[i] = side{commit: own.commit, terms: own.terms}
		if own.last != nil {
			s.signedPlyCounts[i] = own.last.position.Ply()
		}
	}
	g.rounds[number] = evicted
}

// ResetRound implements [game.RoundEvicter].
func (g *Game) ResetRound(number int) { delete(g.rounds, number) }

// replayMoves returns the position after the first plies moves.
func (s *roundSummary) replayMoves(plies int) *board.Position {
	p := board.Start()
	for _, move := range strings.Fields(s.moves)[:plies] {
		p, _ = p.Play(move) // it was legal before
	}
	return p
}

func (s *roundSummary) buildVerdict() *Verdict {
	v := s.verdict
	v.Position = s.replayMoves(s.verdictPlyCount)
	v.Moves = v.Position.UCIHistory()
	return &v
}

// findLastSignedTurn returns a seat's last turn or, of an evicted game, enough of it for
// a verdict.
func (r *round) findLastSignedTurn(seat int) *turn {
	if r.summary == nil {
		return r.side(seat).last
	}
	return &turn{terms: r.side(seat).terms, position: r.summary.replayMoves(r.summary.signedPlyCounts[min(seat, 1)])}
}
