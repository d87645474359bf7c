package wager

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
)

// Chips are play money, in whole numbers.
type Chips int64

// Pays holds the pay tables. Each figure is a multiple of the stake, and includes
// the stake.
type Pays struct {
	// Dice is what a roll under 2 pays. Under n pays that over n-1, rounded down.
	Dice Chips `cbor:"1,keyasint" json:"dice"`
	// Roulette pays by how many numbers a wager covers.
	Roulette map[int]Chips `cbor:"2,keyasint" json:"roulette"`
	// Slots has an entry for each of [Symbols].
	Slots [len(Symbols)]SymbolPays `cbor:"3,keyasint" json:"slots"`
}

// Symbols are on each reel in this order, each on its number of stops.
var Symbols = [...]string{"cherry", "lemon", "plum", "bell", "bar", "seven"}

// SymbolPays says how often a symbol is on a reel, and what it pays when it
// shows on any two reels or on all three.
type SymbolPays struct {
	Stops int   `cbor:"1,keyasint" json:"stops"`
	Two   Chips `cbor:"2,keyasint" json:"two"`
	Three Chips `cbor:"3,keyasint" json:"three"`
}

// DefaultPays returns the default pay tables.
func DefaultPays() Pays {
	return Pays{
		Dice:     99,
		Roulette: map[int]Chips{1: 36, 2: 18, 3: 12, 4: 9, 6: 6, 12: 3, 18: 2},
		Slots:    [...]SymbolPays{{6, 1, 5}, {5, 0, 8}, {4, 0, 15}, {3, 2, 30}, {2, 3, 75}, {1, 10, 500}},
	}
}

// Validate returns an error if p exceeds the limits. The other methods require a p
// that passes.
func (p *Pays) Validate() error {
	multiples, defaults := []Chips{p.Dice}, DefaultPays().Roulette
	for covered := range defaults {
		multiple, listed := p.Roulette[covered]
		if !listed || len(p.Roulette) != len(defaults) {
			return fmt.Errorf("the roulette table has rows for %v numbers, expected 1, 2, 3, 4, 6, 12 and 18", slices.Sorted(maps.Keys(p.Roulette)))
		}
		multiples = append(multiples, multiple)
	}
	for _, s := range p.Slots {
		if s.Stops < 1 || s.Stops > maxStops {
			return fmt.Errorf("a symbol is on 1 to %d stops of a reel, not %d", maxStops, s.Stops)
		}
		multiples = append(multiples, s.Two, s.Three)
	}
	if slices.Min(multiples) < 0 || slices.Max(multiples) > maxMultiple {
		return fmt.Errorf("a prize is 0 to %d times the stake; the pay tables range from %d to %d", maxMultiple, slices.Min(multiples), slices.Max(multiples))
	}
	return nil
}

// MaxPayout returns the most that a stake can pay.
func (p *Pays) MaxPayout(w Wager, stake Chips) Chips {
	switch w.Game {
	case Dice:
		return stake * p.Dice / Chips(w.Under-1)
	case Roulette:
		return stake * p.Roulette[len(w.Numbers)]
	}
	var maxMultiplier Chips
	for _, s := range p.Slots {
		maxMultiplier = max(maxMultiplier, s.Two, s.Three)
	}
	return stake * maxMultiplier
}

// ExpectedReturn computes the expected payout as an exact fraction of stake. At dice it
// depends on stake, since a prize is rounded down to whole chips.
func (p *Pays) ExpectedReturn(w Wager, stake Chips) *big.Rat {
	switch w.Game {
	case Dice:
		return big.NewRat(int64(p.MaxPayout(w, stake))*int64(w.Under-1), int64(stake)*Faces)
	case Roulette:
		return big.NewRat(int64(p.MaxPayout(w, 1))*int64(len(w.Numbers)), Pockets)
	}
	var payoutSum int64
	stopCount := int64(p.countStops())
	for _, s := range p.Slots {
		n := int64(s.Stops)
		payoutSum += n*n*n*int64(s.Three) + Reels*n*n*(stopCount-n)*int64(s.Two)
	}
	return big.NewRat(payoutSum, stopCount*stopCount*stopCount)
}

// FormatPercent formats r as a percentage, such as "97.30%".
func FormatPercent(r *big.Rat) string {
	return new(big.Rat).Mul(r, big.NewRat(100, 1)).FloatString(2) + "%"
}

// FormatReturns formats each game's expected return on one line.
func (p *Pays) FormatReturns() string {
	best := map[Game]*big.Rat{}
	worst := map[Game]*big.Rat{}
	for _, w := range allWagers {
		r := p.ExpectedReturn(w, Chips(max(1, w.Under-1))) // a stake at which nothing is rounded
		if best[w.Game] == nil || r.Cmp(best[w.Game]) > 0 {
			best[w.Game] = r
		}
		if worst[w.Game] == nil || r.Cmp(worst[w.Game]) < 0 {
			worst[w.Game] = r
		}
	}
	roulette := FormatPercent(best[Roulette])
	if lowest := FormatPercent(worst[Roulette]); lowest != roulette {
		roulette = lowest + " to " + roulette
	}
	return fmt.Sprintf("dice %s less rounding, roulette %s, slots %s", FormatPercent(best[Dice]), roulette, FormatPercent(best[Slots]))
}

func (p *Pays) countStops() (count int) {
	for _, s := range p.Slots {
		count += s.Stops
	}
	return count
}
