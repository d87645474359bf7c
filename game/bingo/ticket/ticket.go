// Package ticket generates and validates bingo tickets, and computes when one
// has won. It has no dependency on the protocol.
package ticket

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A Style is a family of tickets.
type Style string

// The styles.
const (
	Classic Style = "classic" // a quarter of the deck, in no layout
	Ball75  Style = "75"      // 5×5 with a free centre
	Ball90  Style = "90"      // 3×9 with five numbers a row
)

// The sizes of a classic deck.
const (
	MinDeck     = 8
	DefaultDeck = 60
	MaxDeck     = 1000
)

// A Format is a style and the deck, 1 to Deck, that it is played with.
type Format struct {
	Style Style `cbor:"1,keyasint" json:"rules"`
	Deck  int   `cbor:"2,keyasint" json:"deck"`
}

// Format returns the style with its default deck.
func (s Style) Format() Format {
	return Format{s, map[Style]int{Classic: DefaultDeck, Ball75: 75, Ball90: 90}[s]}
}

// Validate returns an error unless bingo can be played in this format.
func (f Format) Validate() error {
	switch standard := f.Style.Format(); {
	case standard.Deck == 0:
		return fmt.Errorf("the rules must be classic, 75 or 90, not %.32q", f.Style)
	case f.Style != Classic && f != standard:
		return fmt.Errorf("%s-ball bingo has a deck of %d, not %d", f.Style, standard.Deck, f.Deck)
	case f.Deck < MinDeck || f.Deck > MaxDeck:
		return fmt.Errorf("a deck has %d to %d numbers, not %d", MinDeck, MaxDeck, f.Deck)
	}
	return nil
}

// Cells returns the length of a ticket.
func (f Format) Cells() int {
	switch f.Style {
	case Ball75:
		return side75 * side75
	case Ball90:
		return rows90 * columns90
	default:
		return f.Deck / 4
	}
}

// Columns returns the length of a ticket's row as it is shown.
func (f Format) Columns() int {
	if f.Style == Ball90 {
		return columns90
	}
	if f.Cells() > side75*side75 {
		return 2 * side75
	}
	return side75
}

// A Ticket is its cells, row by row, with 0 for a blank or free one.
type Ticket []int

// Generate returns count tickets, always the same for one seed, and for a
// larger count the same with more after them. In 90-ball every six make a strip.
func (f Format) Generate(seed [32]byte, count int) []Ticket {
	rng := rand.New(rand.NewChaCha8(seed))
	var tickets []Ticket
	for len(tickets) < count {
		switch f.Style {
		case Ball75:
			tickets = append(tickets, generate75(rng))
		case Ball90:
			tickets = append(tickets, generateStrip(rng)...)
		default:
			tickets = append(tickets, slices.Sorted(slices.Values(shuffleRange(rng, 1, f.Deck)[:f.Cells()])))
		}
	}
	return tickets[:count]
}

// shuffleRange returns the numbers from low to high in random order.
func shuffleRange(rng *rand.Rand, low, high int) []int {
	numbers := rng.Perm(high - low + 1)
	for i := range numbers {
		numbers[i] += low
	}
	return numbers
}

// Check returns an error unless t is a valid ticket of the format.
func (f Format) Check(t Ticket) error {
	if len(t) != f.Cells() {
		return fmt.Errorf("the ticket has %d cells, not %d", len(t), f.Cells())
	}
	var buffer [MaxDeck + 1]bool // on the stack, since a page's state checks every sold ticket
	seen := append(buffer[:0], make([]bool, f.Deck+1)...)
	for _, n := range t {
		switch {
		case n < 0 || n > f.Deck || (n == 0 && f.Style == Classic):
			return fmt.Errorf("the ticket has %d, which is not in the deck of 1 to %d", n, f.Deck)
		case n != 0 && seen[n]:
			return fmt.Errorf("the ticket has %d twice, expected distinct numbers", n)
		}
		seen[n] = true
	}
	switch f.Style {
	case Ball75:
		return check75(t)
	case Ball90:
		return check90(t)
	default:
		return nil
	}
}

// Describe returns the format's display name.
func (f Format) Describe() string {
	if f.Style == Classic {
		return fmt.Sprintf("classic bingo to %d", f.Deck)
	}
	return string(f.Style) + "-ball bingo"
}
