package ticket

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWinningCellsAloneShowThePattern(t *testing.T) {
	for _, style := range []Style{Classic, Ball75, Ball90} {
		format, patterns := style.Format(), style.Patterns()
		if style == Ball90 {
			patterns = append(patterns, Pattern{NumbersInRow: 2}, Pattern{NumbersInRow: 5})
		}
		numbers, balls := format.Generate([32]byte{1}, 1)[0], shuffleRange(rand.New(rand.NewPCG(1, 2)), 1, format.Deck)
		for _, pattern := range patterns {
			winningBall := numbers.WinsOn(pattern, NewDraw(format.Deck, balls))
			if cells := numbers.FindWinningCells(pattern, NewDraw(format.Deck, balls[:winningBall-1])); cells != nil {
				t.Errorf("%+v has winning cells %v one ball before the win", pattern, cells)
			}
			var outlined []int
			for _, cell := range numbers.FindWinningCells(pattern, NewDraw(format.Deck, balls[:winningBall])) {
				if numbers[cell] != 0 {
					outlined = append(outlined, numbers[cell])
				}
			}
			hasUncalled := slices.ContainsFunc(outlined, func(n int) bool { return !slices.Contains(balls[:winningBall], n) })
			if hasUncalled || numbers.CountMissing(pattern, NewDraw(format.Deck, outlined)) != 0 {
				t.Errorf("%+v has the winning numbers %v after balls %v", pattern, outlined, balls[:winningBall])
			}
		}
	}
}
