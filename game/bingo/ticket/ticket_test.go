package ticket

import (
	"crypto/sha256"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// isValid90 implements the rules independently, so that it shares no bug with Check.
func isValid90(t Ticket) bool {
	var rows [3]int
	for column := range 9 {
		var numbers []int
		for row := range 3 {
			if n := t[9*row+column]; n != 0 {
				if n < 1 || n > 90 || min(n/10, 8) != column {
					return false
				}
				numbers = append(numbers, n)
				rows[row]++
			}
		}
		if len(numbers) == 0 || !slices.IsSorted(numbers) {
			return false
		}
	}
	return len(t) == 27 && rows == [3]int{5, 5, 5}
}

func TestGeneratedStripsAreValid(t *testing.T) {
	const stripCount, batchSize = 100_000, 1000
	f := Ball90.Format()
	shapes, inCell := map[[9]int]bool{}, [27]int{}
	for batch := range stripCount / batchSize {
		for strip := range slices.Chunk(f.Generate([32]byte{byte(batch)}, batchSize*Strip), Strip) {
			var seen [91]int
			for _, ticket := range strip {
				if err := f.Check(ticket); err != nil || !isValid90(ticket) {
					t.Fatalf("%v is invalid: %v", ticket, err)
				}
				var shape [9]int
				for cell, n := range ticket {
					seen[n]++
					shape[cell%9] += min(n, 1)
					inCell[cell] += min(n, 1)
				}
				shapes[shape] = true
			}
			if slices.Min(seen[1:]) != 1 || slices.Max(seen[1:]) != 1 {
				t.Fatalf("%v does not hold each number once", strip)
			}
		}
	}
	// The ways to write 15 as nine terms from 1 to 3.
	if len(shapes) != 1554 {
		t.Errorf("%d of the 1554 ways to fill the columns occurred", len(shapes))
	}
	for cell, count := range inCell {
		if other := inCell[(cell+9)%27]; count*100 > other*101 {
			t.Errorf("cell %d is filled %d times, and the one below it %d", cell, count, other)
		}
	}
}

// Every way to fill the columns occurs (above), and is one of these four with
// its columns in another order, which generateMatrix draws at random anyway.
func TestEveryLayoutIsReached(t *testing.T) {
	var rows []uint
	for row := range uint(1 << 9) {
		if bits.OnesCount(row) == numbersPerRow90 {
			rows = append(rows, row)
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][]int{{2, 2, 2, 2, 2, 2, 1, 1, 1}, {3, 2, 2, 2, 2, 1, 1, 1, 1}, {3, 3, 2, 2, 1, 1, 1, 1, 1}, {3, 3, 3, 1, 1, 1, 1, 1, 1}} {
		unseen := map[[3]uint]bool{}
		for _, a := range rows {
			for _, b := range rows {
				c, isMatch := uint(0), true
				for column, expected := range shape {
					left := expected - int(a>>column&1+b>>column&1)
					c, isMatch = c|uint(left&1)<<column, isMatch && (left == 0 || left == 1)
				}
				if isMatch {
					unseen[[3]uint{a, b, c}] = true
				}
			}
		}
		all := len(unseen)
		for tries := 0; len(unseen) > 0 && tries < 200*all; tries++ {
			var layout [3]uint
			for row, cells := range generateMatrix(rng, rows90, numbersPerRow90, shape, 1) {
				for column, filled := range cells {
					layout[row] |= uint(filled) << column
				}
			}
			delete(unseen, layout)
		}
		if all == 0 || len(unseen) > 0 {
			t.Errorf("columns of %v: %d of %d layouts never occurred", shape, len(unseen), all)
		}
	}
}

func TestGenerated75BallAndClassicTicketsAreValid(t *testing.T) {
	for _, f := range []Format{Ball75.Format(), Classic.Format(), {Classic, MinDeck}, {Classic, 9}, {Classic, MaxDeck}} {
		seen := map[[2]int]bool{}
		for _, ticket := range f.Generate([32]byte{7}, 1000) {
			if err := f.Check(ticket); err != nil {
				t.Fatalf("%v: %v: %v", f, ticket, err)
			}
			for cell, n := range ticket {
				seen[[2]int{cell, n}] = true
				if f.Style == Ball75 && cell != 12 && (n <= 15*(cell%5) || n > 15*(cell%5+1)) {
					t.Fatalf("%v has %d in cell %d", ticket, n, cell)
				}
			}
		}
		if f.Style == Ball75 && len(seen) != 24*15+1 {
			t.Errorf("%d pairs of a cell and a number occurred", len(seen))
		}
	}
}

// Paper is printed days before it is played, perhaps by an older build. If this
// fails, tickets that people hold have changed: fix the generator, not the test.
func TestGenerateIsPinned(t *testing.T) {
	for style, expected := range map[Style]string{
		Ball90:  "[1 11 0 0 0 50 64 0 81 0 0 0 31 47 55 65 78 0 0 0 22 33 0 57 68 0 82] fef724816dc6514a",
		Ball75:  "[5 27 38 59 61 1 25 43 52 71 7 28 0 51 63 8 19 33 60 75 10 17 37 49 72] c51c61e55e4f5371",
		Classic: "[9 17 18 23 25 27 29 33 34 39 44 46 47 50 52] 1df3c79924b1c93f",
	} {
		tickets := style.Format().Generate([32]byte{1, 2, 3}, 600)
		if got := fmt.Sprintf("%v %.8x", tickets[0], sha256.Sum256(fmt.Append(nil, tickets))); got != expected {
			t.Errorf("%s: got %s", style, got)
		}
		if fewer := style.Format().Generate([32]byte{1, 2, 3}, 7); !slices.EqualFunc(fewer, tickets[:7], slices.Equal) {
			t.Errorf("%s: seven tickets are not the first of 600", style)
		}
	}
}

var (
	valid90 = Ticket{1, 0, 21, 35, 0, 0, 0, 76, 84, 2, 0, 24, 38, 41, 52, 0, 0, 0, 0, 15, 28, 0, 47, 0, 65, 0, 90}
	valid75 = Ticket{1, 16, 31, 46, 61, 2, 17, 32, 47, 62, 3, 18, 0, 48, 63, 4, 19, 34, 49, 64, 15, 30, 45, 60, 75}
)

func TestCheckReportsTheViolatedRule(t *testing.T) {
	for _, c := range []struct {
		style    Style
		change   map[int]int
		expected string
	}{
		{Ball90, map[int]int{0: 3}, "does not ascend"},
		{Ball90, map[int]int{9: 10}, "10 in column 1"},
		{Ball90, map[int]int{7: 80}, "80 in column 8"},
		{Ball90, map[int]int{19: 0, 18: 9}, "column 2 is empty"},
		{Ball90, map[int]int{1: 10}, "row 1 has 6"},
		{Ball90, map[int]int{9: 1}, "1 twice"},
		{Ball90, map[int]int{26: 91}, "not in the deck"},
		{Ball75, map[int]int{12: 33}, "centre"},
		{Ball75, map[int]int{0: 0}, "centre"},
		{Ball75, map[int]int{0: 20}, "20 in column 1"},
		{Ball75, map[int]int{0: -1}, "not in the deck"},
	} {
		ticket := slices.Clone(map[Style]Ticket{Ball90: valid90, Ball75: valid75}[c.style])
		if err := c.style.Format().Check(ticket); err != nil {
			t.Fatal(err)
		}
		for cell, n := range c.change {
			ticket[cell] = n
		}
		if err := c.style.Format().Check(ticket); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%v: got %v, expected %q", ticket, err, c.expected)
		}
	}
	if Ball90.Format().Check(valid75) == nil || Classic.Format().Check(make(Ticket, 15)) == nil {
		t.Error("a ticket of another size, or a classic one with a blank, passed")
	}
}

func BenchmarkStrip(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		Ball90.Format().Generate([32]byte{byte(i), byte(i >> 8), byte(i >> 16)}, Strip)
	}
}
