package ticket

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// buildMasks returns a mask for each k, of the cells that fit.
func buildMasks(ks, rows, columns int, isMatch func(k, row, column int) bool) []Mask {
	all := make([]Mask, ks)
	for k := range all {
		for cell := range rows * columns {
			if isMatch(k, cell/columns, cell%columns) {
				all[k] |= 1 << cell
			}
		}
	}
	return all
}

func TestPatternsHaveTheirShapes(t *testing.T) {
	edge := func(i int) bool { return i == 0 || i == 4 }
	// mirrored turns a shape that starts top left to each of the four corners.
	mirrored := func(isMatch func(r, c int) bool) []Mask {
		return buildMasks(4, 5, 5, func(k, r, c int) bool { return isMatch([]int{r, 4 - r}[k/2], []int{c, 4 - c}[k%2]) })
	}
	expected := map[string][]Mask{
		"any line":     buildMasks(12, 5, 5, func(k, r, c int) bool { return k == r || k == 5+c || (k == 10 && r == c) || (k == 11 && r+c == 4) }),
		"four corners": buildMasks(1, 5, 5, func(_, r, c int) bool { return edge(r) && edge(c) }),
		"X":            buildMasks(1, 5, 5, func(_, r, c int) bool { return r == c || r+c == 4 }),
		"plus":         buildMasks(1, 5, 5, func(_, r, c int) bool { return r == 2 || c == 2 }),
		"frame":        buildMasks(1, 5, 5, func(_, r, c int) bool { return edge(r) || edge(c) }),
		"stamp":        mirrored(func(r, c int) bool { return r < 2 && c < 2 }),
		"kite":         mirrored(func(r, c int) bool { return (r < 2 && c < 2) || r == c }),
		"blackout":     nil,
		"one line":     buildMasks(3, 3, 9, func(k, r, _ int) bool { return r == k }),
		"two lines":    buildMasks(3, 3, 9, func(k, r, _ int) bool { return r != k }),
		"full house":   nil,
		"full ticket":  nil,
	}
	for _, style := range []Style{Ball75, Ball90, Classic} {
		for _, p := range style.Patterns() {
			shapes, known := expected[p.Name]
			slices.Sort(shapes)
			if !known || !slices.Equal(slices.Sorted(slices.Values(p.Masks)), shapes) || style.Format().CheckPattern(p) != nil {
				t.Errorf("%s has the masks %b, expected %b", p.Name, p.Masks, shapes)
			}
			delete(expected, p.Name)
		}
	}
	if len(expected) > 0 {
		t.Errorf("no style has %v", expected)
	}
}

// TestWinsOn marks tickets ball by ball, as a player does.
func TestWinsOn(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, style := range []Style{Ball75, Ball90, Classic} {
		f := style.Format()
		for _, ticket := range f.Generate([32]byte{9}, 60) {
			balls := shuffleRange(rng, 1, f.Deck)
			for _, p := range style.Patterns() {
				shapes, expected := p.Masks, 0
				if shapes == nil {
					shapes = []Mask{1<<f.Cells() - 1}
				}
				for shown := false; !shown; {
					expected++
					var marked Mask
					for cell, n := range ticket {
						if n == 0 || slices.Contains(balls[:expected], n) {
							marked |= 1 << cell
						}
					}
					shown = slices.ContainsFunc(shapes, func(m Mask) bool { return m&^marked == 0 })
				}
				if got, early := ticket.WinsOn(p, NewDraw(f.Deck, balls)), ticket.WinsOn(p, NewDraw(f.Deck, balls[:expected-1])); got != expected || early != 0 {
					t.Fatalf("%v shows %s on ball %d of %v; got %d, and %d a ball before", ticket, p.Name, expected, balls, got, early)
				}
			}
		}
	}
}

func TestCheckPatternRejectsInvalidMasks(t *testing.T) {
	for name, c := range map[string]struct {
		style Style
		masks []Mask
	}{
		"empty":            {Ball75, []Mask{1, 0}},
		"the free cell":    {Ball75, []Mask{1 << centreCell75}},
		"off the ticket":   {Ball90, []Mask{1 << 27}},
		"too many":         {Ball75, slices.Repeat([]Mask{1}, MaxMasks+1)},
		"a classic's cell": {Classic, []Mask{1}},
	} {
		if c.style.Format().CheckPattern(Pattern{Name: name, Masks: c.masks}) == nil {
			t.Errorf("%s passed", name)
		}
	}
}
