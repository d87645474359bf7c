package deck

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"testing"
)

// indices returns the source index of each of n rows.
func (p permutation) indices(n int) []int {
	var rows []byte
	for i := range n {
		rows = append(rows, encodeInt(i)...)
	}
	p.apply(rows, 8)
	out := make([]int, n)
	for i := range out {
		out[i] = int(binary.LittleEndian.Uint64(rows[8*i:]))
	}
	return out
}

// A network that sorts every string of zeros and ones sorts everything.
func TestNetworkSortsAllZerosAndOnes(t *testing.T) {
	for n := minCards; n <= 14; n++ {
		network := newSortingNetwork(n)
		for input := range 1 << n {
			v := input
			for _, s := range network {
				if v>>s.i&1 > v>>s.j&1 {
					v ^= 1<<s.i | 1<<s.j
				}
			}
			if ones := bits.OnesCount(uint(input)); v != 1<<n-1<<(n-ones) {
				t.Fatalf("%0*b sorts to %0*b", n, input, n, v)
			}
		}
	}
}

// Sorting uniform keys is what makes the permutation uniform.
func TestPermutationSortsItsKeys(t *testing.T) {
	sizes := []int{255, 256, 257, 511, 512, 513, maxCards}
	for n := minCards; n <= 130; n++ {
		sizes = append(sizes, n)
	}
	for _, n := range sizes {
		p, data := newRandomPermutation(newTestStream(n), n), newTestStream(n).bytes(n*sortKeySize)
		p.apply(data, sortKeySize)
		keys := slices.Collect(slices.Chunk(data, sortKeySize))
		for _, key := range keys {
			slices.Reverse(key) // to big-endian
		}
		if !slices.IsSortedFunc(keys, bytes.Compare) || !isPermutationFrom(p.indices(n), 0) {
			t.Errorf("%d keys are not sorted", n)
		}
	}
}

func TestCommitPositionsMatchesCommit(t *testing.T) {
	for _, n := range []int{minCards, 3, 16, 75} {
		p, blind := newRandomPermutation(newTestStream(n), n), newTestStream(0).scalar()
		if commitPositions(p, n, blind).Equal(opening{p.permuteScalars(listPositions(n)), blind}.commit()) != 1 {
			t.Errorf("they differ for %d cards", n)
		}
	}
}
