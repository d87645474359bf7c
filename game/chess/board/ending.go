package board

import (
	"strings"

	"github.com/corentings/chess/v2"
)

// An Ending is a way in which the board ends a game. All but Checkmate draw it.
type Ending string

// The endings. Threefold and FiftyMoves have to be claimed.
const (
	Checkmate        Ending = "checkmate"
	Stalemate        Ending = "stalemate"
	Insufficient     Ending = "insufficient-material"
	Threefold        Ending = "threefold-repetition"
	Fivefold         Ending = "fivefold-repetition"
	FiftyMoves       Ending = "50-move-rule"
	SeventyFiveMoves Ending = "75-move-rule"
)

// Describe returns the ending as a phrase to follow "by".
func (e Ending) Describe() string {
	if moves, is := strings.CutSuffix(string(e), "-rule"); is {
		return "the " + moves + " rule"
	}
	return strings.ReplaceAll(string(e), "-", " ")
}

// Ending returns the ending that needs no claim, or "".
func (p *Position) Ending() Ending { return p.ending }

func (p *Position) findEnding() Ending {
	switch status := p.inner.Status(); {
	case status == chess.Checkmate:
		return Checkmate
	case status == chess.Stalemate:
		return Stalemate
	case !p.canMate():
		return Insufficient
	case p.HalfMoveClock() >= 150:
		return SeventyFiveMoves
	case p.PliesSinceRepetition(5) > 0:
		return Fivefold
	}
	return ""
}

// ClaimableDraw returns the draw that may be claimed in this position, or "".
func (p *Position) ClaimableDraw() Ending {
	switch {
	case p.HalfMoveClock() >= 100:
		return FiftyMoves
	case p.PliesSinceRepetition(3) > 0:
		return Threefold
	}
	return ""
}

// HalfMoveClock returns the plies since the last capture or pawn move. No earlier
// position can come again.
func (p *Position) HalfMoveClock() int { return p.inner.HalfMoveClock() }

// PliesSinceRepetition returns how many plies back the history must go to
// contain times occurrences of this position, or 0 if the known history has
// fewer.
func (p *Position) PliesSinceRepetition(times int) int {
	key := p.repetitionKey()
	for back, q := 1, p.previous; q != nil && back <= p.HalfMoveClock(); back, q = back+1, q.previous {
		if back%2 == 0 && strings.HasPrefix(q.fen, key) {
			times--
			if times == 1 {
				return back
			}
		}
	}
	return 0
}

// repetitionKey is the FEN up to its two counters.
func (p *Position) repetitionKey() string {
	return p.fen[:1+strings.LastIndexByte(p.fen[:strings.LastIndexByte(p.fen, ' ')], ' ')]
}

// canMate is false for bare kings, a lone knight, or bishops all on one colour.
func (p *Position) canMate() bool {
	var knights int
	var bishopsOn [2]int
	for index, piece := range p.Squares() {
		switch piece | 0x20 { // in lower case
		case 'p', 'r', 'q':
			return true
		case 'n':
			knights++
		case 'b':
			bishopsOn[(index+index/8)%2]++
		}
	}
	return knights+min(1, bishopsOn[0])+min(1, bishopsOn[1]) > 1
}
