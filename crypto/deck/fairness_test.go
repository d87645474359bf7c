package deck

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// computeZScore returns by how many standard deviations a chi-squared value lies above
// its expectation, by the Wilson-Hilferty approximation.
func computeZScore(chi2 float64, degreesOfFreedom int) float64 {
	variance := 2 / (9 * float64(degreesOfFreedom))
	return (math.Cbrt(chi2/float64(degreesOfFreedom)) - 1 + variance) / math.Sqrt(variance)
}

func computeChiSquared[K comparable](counts map[K]int, cells int, expected float64) float64 {
	sum := float64(cells-len(counts)) * expected
	for _, c := range counts {
		sum += (float64(c) - expected) * (float64(c) - expected) / expected
	}
	return sum
}

// measureBias measures how far draw is from putting every number in every
// position equally often and, for tiny decks, from making all orders equally likely.
func measureBias(n, trials int, draw func(trial int) []int) float64 {
	positionCounts, orders := map[[2]int]int{}, map[string]int{}
	for trial := range trials {
		order := draw(trial)
		for pos, m := range order {
			positionCounts[[2]int{pos, m}]++
		}
		if n == 4 {
			orders[fmt.Sprint(order)]++
		}
	}
	// A permutation fills each row and column once, which inflates Pearson's
	// sum by n/(n-1).
	chi2 := computeChiSquared(positionCounts, n*n, float64(trials)/float64(n)) * float64(n-1) / float64(n)
	worst := math.Abs(computeZScore(chi2, (n-1)*(n-1)))
	if n == 4 {
		worst = max(worst, math.Abs(computeZScore(computeChiSquared(orders, 24, float64(trials)/24), 23)))
	}
	return worst
}

// A uniform draw exceeds this about once in 15,000 seeds.
const maxZScore = 4

func TestPermutationsAreUniform(t *testing.T) {
	p := newFixture(1)
	shuffle := func(n, trial int) []int {
		_, d := Shuffle(newTestSeed(trial), newTestBinding(0), p.key, must.Get(New(n)))
		return p.decryptDeck(d)
	}
	order := func(n, trial int) []int { return Order(hashLabel("cut", trial), n) }
	permute := func(n, trial int) []int { return newRandomPermutation(newTestStream(trial), n).indices(n) }
	for _, c := range []struct {
		name      string
		n, trials int
		draw      func(n, trial int) []int
	}{
		{"Shuffle", 4, 360, shuffle},
		{"Shuffle", 7, 140, shuffle},
		{"permutation", 4, 10000, permute},
		{"permutation", 75, 1500, permute},
		{"Order", 4, 10000, order},
		{"Order", 75, 3000, order},
	} {
		got := measureBias(c.n, c.trials, func(trial int) []int { return c.draw(c.n, trial) })
		t.Logf("%s of %d: %.2f standard deviations", c.name, c.n, got)
		if got > maxZScore {
			t.Errorf("%s of %d is biased", c.name, c.n)
		}
	}
}

// The classic mistake is to swap each card with any card at all.
func TestMeasureBiasDetectsBiasedShuffle(t *testing.T) {
	for _, c := range []struct{ n, trials int }{{4, 10000}, {75, 1500}} {
		got := measureBias(c.n, c.trials, func(trial int) []int {
			order, random := permutation{}.indices(c.n), newTestStream(trial).bytes(4*c.n)
			for i := range order {
				j := binary.LittleEndian.Uint32(random[4*i:]) % uint32(c.n)
				order[i], order[j] = order[j], order[i]
			}
			return order
		})
		if got <= maxZScore {
			t.Errorf("%d cards: only %.2f standard deviations", c.n, got)
		}
	}
}

func TestEverySeatsShuffleChangesTheDeck(t *testing.T) {
	const seats = 4
	p, seen := newFixture(seats), map[string]int{}
	for changed := -1; changed < seats; changed++ {
		d := must.Get(New(16))
		for seat := range seats {
			seed := newTestSeed(seat)
			if seat == changed {
				seed[0] ^= 1
			}
			_, d = Shuffle(seed, newTestBinding(seat), p.key, d)
		}
		seen[fmt.Sprint(p.decryptDeck(d))]++
	}
	if len(seen) != seats+1 {
		t.Errorf("some decks are equal: %v", seen)
	}
}

func TestEveryBitOfTheSeedChangesTheOrder(t *testing.T) {
	for bit := range 256 {
		var seed [32]byte
		seed[bit/8] = 1 << (bit % 8)
		if got := Order(seed, 60); !isPermutationFrom(got, 0) || slices.Equal(got, Order([32]byte{}, 60)) {
			t.Errorf("bit %d: %v", bit, got)
		}
	}
}

func TestSampleBelowRejectsIncompleteBlock(t *testing.T) {
	const limit = math.MaxUint64 - 5 // the last multiple of 10
	draws := []uint64{math.MaxUint64, limit, limit - 1}
	got := sampleBelow(10, func() (v uint64) {
		v = draws[0]
		draws = draws[1:]
		return v
	})
	if got != 9 || len(draws) != 0 {
		t.Errorf("got %d with %d draws left, expected 9 with none", got, len(draws))
	}
}
