package ticket

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCheckPatternByProtocol(t *testing.T) {
	top, middle, bottom := rowMask90(0), rowMask90(1), rowMask90(2)
	for _, c := range []struct {
		style         Style
		pattern       Pattern
		validUnder1   bool
		expectedError string // under protocol 2
	}{
		{Ball90, Pattern{Name: "top or rest", Masks: []Mask{top, middle | bottom}}, true, ""},
		{Ball90, Pattern{Name: "One Line", Masks: []Mask{bottom, top, middle}}, true, ""},
		{Ball75, Pattern{Name: "special shape", Masks: []Mask{7}}, true, ""},
		{Ball75, Pattern{Name: "full house"}, true, ""},
		{Ball90, Pattern{Name: "ambo", NumbersInRow: 2}, false, ""},
		{Ball90, Pattern{Name: "five", NumbersInRow: 5}, false, ""},
		{Ball90, Pattern{Name: "blanks", Masks: []Mask{top, middle | 1<<26}}, true, "mask 2 covers part of row 3"},
		{Ball90, Pattern{Name: "full house", Masks: []Mask{top}}, true, "reserved"},
		{Ball90, Pattern{Name: "FULL  Hou\u200dse", Masks: []Mask{top}}, true, "reserved"},
		{Ball90, Pattern{Name: "blackout", Masks: []Mask{top}}, true, "reserved"},
		{Ball90, Pattern{Name: "one line", Masks: []Mask{top, middle}}, true, "reserved"},
		{Ball90, Pattern{Name: "one line"}, true, "reserved"},
		{Ball75, Pattern{Name: "x", Masks: []Mask{1}}, true, "reserved"},
		{Ball90, Pattern{Name: "full house", NumbersInRow: 1}, false, "reserved"},
		{Ball90, Pattern{Name: "terno", NumbersInRow: 2}, false, "reserved"},
		{Ball90, Pattern{Name: "six", NumbersInRow: 6}, false, "expected 1 to 5"},
		{Ball90, Pattern{Name: "negative", NumbersInRow: -1}, false, "expected 1 to 5"},
		{Ball90, Pattern{Name: "both", NumbersInRow: 2, Masks: []Mask{top}}, false, "no masks"},
		{Ball75, Pattern{Name: "two", NumbersInRow: 2}, false, "90-ball"},
		{Classic, Pattern{Name: "two", NumbersInRow: 2}, false, "90-ball"},
	} {
		format := c.style.Format()
		if err := format.CheckPatternLayout(c.pattern); (err == nil) != c.validUnder1 {
			t.Errorf("CheckPatternLayout(%+v) = %v, expected valid = %v", c.pattern, err, c.validUnder1)
		}
		err := format.CheckPattern(c.pattern)
		if (err == nil) != (c.expectedError == "") || (err != nil && !strings.Contains(err.Error(), c.expectedError)) {
			t.Errorf("CheckPattern(%+v) = %v, expected %q", c.pattern, err, c.expectedError)
		}
	}
}

// Two tickets have the same chance if renaming one's numbers to the other's, in
// every draw, gives the same winning ball.
func TestValid90BallPatternsGiveEveryTicketTheSameChance(t *testing.T) {
	format, rng := Ball90.Format(), rand.New(rand.NewPCG(5, 6))
	patterns := Ball90.Patterns()
	for markCount := 1; markCount <= numbersPerRow90; markCount++ {
		patterns = append(patterns, Pattern{NumbersInRow: markCount})
	}
	// Random masks, each of whose rows is empty, whole or partial.
	for range 300 {
		var mask Mask
		for row := range rows90 {
			mask |= rowMask90(row) & []Mask{0, ^Mask(0), Mask(rng.Uint32())}[rng.IntN(3)]
		}
		if pattern := (Pattern{Masks: []Mask{mask}}); format.CheckPattern(pattern) == nil {
			patterns = append(patterns, pattern)
		}
	}
	callIndexes := shuffleRange(rng, 1, format.Deck)
	for _, pattern := range patterns {
		var winningBalls []int
		for _, ticket := range format.Generate([32]byte{7}, 30) {
			renamed := make(Draw, format.Deck+1)
			for index, n := range slices.DeleteFunc(slices.Clone(ticket), func(n int) bool { return n == 0 }) {
				renamed[n] = callIndexes[index]
			}
			winningBalls = append(winningBalls, ticket.WinsOn(pattern, renamed))
		}
		if slices.Min(winningBalls) == 0 || slices.Min(winningBalls) != slices.Max(winningBalls) {
			t.Errorf("pattern %+v wins on balls %v, expected one value", pattern, winningBalls)
		}
	}
}

func TestCountMissingIsZeroFromTheWinningBall(t *testing.T) {
	format, rng := Ball90.Format(), rand.New(rand.NewPCG(7, 8))
	top, middle := rowMask90(0), rowMask90(1)
	for _, c := range []struct {
		pattern      Pattern
		initialCount int
	}{
		{Pattern{}, 15}, {Pattern{Masks: []Mask{top | middle, rowMask90(2)}}, 5},
		{Pattern{NumbersInRow: 1}, 1}, {Pattern{NumbersInRow: 3}, 3}, {Pattern{NumbersInRow: 5}, 5},
	} {
		for _, ticket := range format.Generate([32]byte{3}, Strip) {
			balls, previous := shuffleRange(rng, 1, format.Deck), c.initialCount
			for ballCount := range format.Deck + 1 {
				d := NewDraw(format.Deck, balls[:ballCount])
				count := ticket.CountMissing(c.pattern, d)
				if count > previous || count < previous-min(1, ballCount) || (count == 0) != (ticket.WinsOn(c.pattern, d) != 0) {
					t.Fatalf("%+v after %d balls: count is %d, was %d, winning ball is %d", c.pattern, ballCount, count, previous, ticket.WinsOn(c.pattern, d))
				}
				previous = count
			}
		}
	}
}

func TestNumbersInRowWinsOn(t *testing.T) {
	ticket := Ticket{
		1, 0, 20, 0, 40, 0, 60, 0, 80,
		0, 10, 0, 30, 0, 50, 0, 70, 81,
		2, 11, 21, 31, 41, 0, 0, 0, 0,
	}
	balls := []int{90, 1, 10, 2, 30, 20, 40, 50, 70, 11, 81}
	for markCount, expected := range map[int]int{1: 2, 2: 5, 3: 7, 4: 9, 5: 11} {
		pattern := Pattern{NumbersInRow: markCount}
		if ball := ticket.WinsOn(pattern, NewDraw(90, balls)); ball != expected {
			t.Errorf("%d in a row wins on ball %d, expected %d", markCount, ball, expected)
		}
		if ball := ticket.WinsOn(pattern, NewDraw(90, balls[:expected-1])); ball != 0 {
			t.Errorf("%d in a row wins on ball %d of the first %d", markCount, ball, expected-1)
		}
	}
}
