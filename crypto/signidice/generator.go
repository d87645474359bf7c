package signidice

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A Seed is the SHA-256 hash of a signature's raw bytes.
type Seed [sha256.Size]byte

// A Generator draws numbers from a seed, as DAO.Casino's ShaMix does. Its
// output repeats after [MaxDraws] draws.
type Generator struct {
	input   [sha256.Size + 4]byte // the seed reversed, then the counter
	counter uint32
}

// New returns a generator for seed, with its counter at zero.
func New(seed Seed) *Generator {
	var g Generator
	slices.Reverse(seed[:])
	copy(g.input[:], seed[:])
	return &g
}

// A Draw is a number and the hash that it came from.
type Draw struct {
	Hash  [sha256.Size]byte // read big-endian, modulo the size of the range
	Value uint64
}

// Next returns a number in [from, to), each exactly as likely as any other. It
// panics if the range is empty.
func (g *Generator) Next(from, to uint64) uint64 { return g.Draw(from, to).Value }

// Draw is [Generator.Next] that also returns the hash, for display in an audit.
func (g *Generator) Draw(from, to uint64) Draw {
	binary.LittleEndian.PutUint32(g.input[sha256.Size:], g.counter)
	g.counter++
	return mapToRange(sha256.Sum256(g.input[:]), from, to)
}

// Shuffle puts n items in a random order, by Fisher and Yates. As in ShaMix, an
// index is a 64-bit draw modulo i+1, which has a bias below n/2^64.
func (g *Generator) Shuffle(n int, swap func(i, j int)) {
	for i := n - 1; i > 0; i-- {
		swap(i, int(g.Next(0, math.MaxUint64)%uint64(i+1)))
	}
}

// mapToRange maps h to [from, to) by rejection sampling, hashing h again after each
// rejection.
func mapToRange(h [sha256.Size]byte, from, to uint64) Draw {
	if from >= to {
		panic(fmt.Sprintf("signidice: range [%d, %d) is empty, expected from < to", from, to))
	}
	for {
		var remainder uint64
		isNearMax := true // all words but the last are ones
		for i := 0; i < len(h); i += 8 {
			word := binary.BigEndian.Uint64(h[i:])
			_, remainder = bits.Div64(remainder, word, to-from)
			isNearMax = isNearMax && (word == math.MaxUint64 || i == len(h)-8)
		}
		// h is rejected if its block of to-from numbers, which
		// starts at h-rest, does not end below 2^256-1.
		start, borrowed := bits.Sub64(binary.BigEndian.Uint64(h[len(h)-8:]), remainder, 0)
		if !isNearMax || borrowed != 0 || start <= math.MaxUint64-(to-from) {
			return Draw{h, from + remainder}
		}
		h = sha256.Sum256(h[:])
	}
}
