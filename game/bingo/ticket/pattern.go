package ticket

import (
	"slices"
	"strings"
)

// MaxMasks is the most masks that a pattern may have.
const MaxMasks = 64

// A Mask is a set of cells: bit 0 is the top left one, and rows follow in order.
type Mask uint32

// A Pattern is won by marking every cell of any one of its masks. With no
// masks, it is the whole ticket, unless NumbersInRow is set.
type Pattern struct {
	Name  string `cbor:"1,keyasint" json:"name"`
	Masks []Mask `cbor:"2,keyasint,omitempty" json:"masks,omitempty"`
	// NumbersInRow, from 1 to 5, is won by that many marks in any one row of a
	// 90-ball ticket. It excludes Masks.
	NumbersInRow int `cbor:"3,keyasint,omitempty" json:"numbers_in_row,omitempty"`
}

// Patterns returns the style's well-known patterns. [Format.CheckPattern]
// reserves their names, so a change needs a new protocol version.
func (s Style) Patterns() []Pattern {
	switch s {
	case Ball75:
		lines := []Mask{parseMask("x.... .x... ..x.. ...x. ....x"), parseMask("....x ...x. ..x.. .x... x....")}
		for i := range side75 {
			lines = append(lines, parseMask("xxxxx")<<(side75*i), parseMask("x.... x.... x.... x.... x....")<<i)
		}
		stamp := parseMask("xx... xx...")
		return []Pattern{
			{Name: "any line", Masks: lines},
			{Name: "four corners", Masks: []Mask{parseMask("x...x ..... ..... ..... x...x")}},
			{Name: "X", Masks: []Mask{lines[0] | lines[1]}},
			{Name: "plus", Masks: []Mask{parseMask("..x.. ..x.. xxxxx ..x.. ..x..")}},
			{Name: "frame", Masks: []Mask{parseMask("xxxxx x...x x...x x...x xxxxx")}},
			{Name: "stamp", Masks: []Mask{stamp, stamp << 3, stamp << 15, stamp << 18}},
			{Name: "kite", Masks: []Mask{stamp | lines[0], stamp<<3 | lines[1], stamp<<15 | lines[1], stamp<<18 | lines[0]}},
			{Name: "blackout"},
		}
	case Ball90:
		top, middle, bottom := rowMask90(0), rowMask90(1), rowMask90(2)
		return []Pattern{
			{Name: "one line", Masks: []Mask{top, middle, bottom}},
			{Name: "two lines", Masks: []Mask{top | middle, top | bottom, middle | bottom}},
			{Name: "full house"},
		}
	default:
		return []Pattern{{Name: "full ticket"}}
	}
}

func rowMask90(row int) Mask { return (1<<columns90 - 1) << (row * columns90) }

// parseMask parses a mask from rows of x and dots.
func parseMask(rows string) Mask {
	var m Mask
	for cell, c := range strings.ReplaceAll(rows, " ", "") {
		if c == 'x' {
			m |= 1 << cell
		}
	}
	return m
}

// A Draw maps each number to the index of its ball, from 1, or to 0 if it is not
// called yet. Its length is the deck size plus one.
type Draw []int

// NewDraw returns the Draw in which balls were called.
func NewDraw(deck int, balls []int) Draw {
	d := make(Draw, deck+1)
	for i, n := range balls {
		d[n] = i + 1
	}
	return d
}

// WinsOn returns the ball on which the ticket first shows the pattern, or 0.
func (t Ticket) WinsOn(p Pattern, d Draw) int {
	if p.NumbersInRow > 0 {
		return t.findRowWin(p.NumbersInRow, d)
	}
	if len(p.Masks) == 0 {
		return t.findCompletingBall(d, func(int) bool { return true })
	}
	first := 0
	for _, m := range p.Masks {
		if ball := t.findCompletingBall(d, func(cell int) bool { return m>>cell&1 == 1 }); ball != 0 && (first == 0 || ball < first) {
			first = ball
		}
	}
	return first
}

// CountMissing returns the fewest further numbers with which the ticket would
// show p, given the balls of d.
func (t Ticket) CountMissing(p Pattern, d Draw) int {
	if p.NumbersInRow > 0 {
		fewest := numbersPerRow90
		for row := range slices.Chunk(t, columns90) {
			fewest = min(fewest, row.CountMissing(Pattern{}, d))
		}
		return max(0, fewest-(numbersPerRow90-p.NumbersInRow))
	}
	countUnmarked := func(isNeeded func(cell int) bool) (count int) {
		for cell, n := range t {
			if n != 0 && d[n] == 0 && isNeeded(cell) {
				count++
			}
		}
		return count
	}
	fewest := countUnmarked(func(int) bool { return true })
	for _, m := range p.Masks {
		fewest = min(fewest, countUnmarked(func(cell int) bool { return m>>cell&1 == 1 }))
	}
	return fewest
}

// findRowWin returns the first ball on which a row has markCount marks, or 0.
func (t Ticket) findRowWin(markCount int, d Draw) int {
	first := 0
	for row := range slices.Chunk(t, columns90) {
		var balls []int
		for _, n := range row {
			if n != 0 && d[n] != 0 {
				balls = append(balls, d[n])
			}
		}
		slices.Sort(balls)
		if len(balls) >= markCount && (first == 0 || balls[markCount-1] < first) {
			first = balls[markCount-1]
		}
	}
	return first
}

// findCompletingBall returns the ball that marks the last of some cells, or 0.
func (t Ticket) findCompletingBall(d Draw, isNeeded func(cell int) bool) int {
	last := 1 // cells that are all blank count as marked by the first ball
	for cell, n := range t {
		if n == 0 || !isNeeded(cell) {
			continue
		}
		if d[n] == 0 {
			return 0
		}
		last = max(last, d[n])
	}
	return last
}
