package membership

import (
	"iter"
	"math/bits"
)

// A SeatSet is a set of seats, by their indexes in the roster.
type SeatSet uint64

// NewSeatSet returns the set that holds one seat.
func NewSeatSet(seat int) SeatSet { return 1 << seat }

// Has reports whether seat is in the set.
func (s SeatSet) Has(seat int) bool { return s&NewSeatSet(seat) != 0 }

// Len returns the number of seats in the set.
func (s SeatSet) Len() int { return bits.OnesCount64(uint64(s)) }

// Rank returns how many seats of the set come before seat.
func (s SeatSet) Rank(seat int) int { return (s & (NewSeatSet(seat) - 1)).Len() }

// All yields the seats in roster order.
func (s SeatSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(s); rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros64(rest)) {
				return
			}
		}
	}
}
