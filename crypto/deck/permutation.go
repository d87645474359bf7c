package deck

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A permutation is a secret reordering, kept as the swaps that a sorting
// network made on random keys. Which pairs it visits depends on the length
// alone, and each visit does the same work whether it swaps or not.
type permutation []swap

type swap struct {
	i, j int
	mask uint64 // all ones to swap, zero to leave
}

// sortKeySize makes a tie, the only source of bias, rarer than 2^-109.
const sortKeySize = 16

func newRandomPermutation(random stream, n int) permutation {
	keys, le := random.bytes(n*sortKeySize), binary.LittleEndian
	p := newSortingNetwork(n)
	for k := range p {
		a, b := p[k].rows(keys, sortKeySize)
		_, borrow := bits.Sub64(le.Uint64(b), le.Uint64(a), 0)
		_, borrow = bits.Sub64(le.Uint64(b[8:]), le.Uint64(a[8:]), borrow)
		p[k].mask = -borrow
		p[k:k+1].apply(keys, sortKeySize)
	}
	return p
}

// newSortingNetwork returns the comparisons of Batcher's merge exchange, which
// sorts any n ≥ 2 keys.
func newSortingNetwork(n int) permutation {
	var network permutation
	top := 1 << (bits.Len(uint(n-1)) - 1)
	for p := top; p > 0; p /= 2 {
		for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
			for i := range n - d {
				if i&p == r {
					network = append(network, swap{i: i, j: i + d})
				}
			}
		}
	}
	return network
}

func (s swap) rows(data []byte, width int) (a, b []byte) {
	return data[s.i*width:][:width], data[s.j*width:][:width]
}

// apply reorders the rows of data in place. width must be a multiple of 8.
func (p permutation) apply(data []byte, width int) {
	le := binary.LittleEndian
	for _, s := range p {
		a, b := s.rows(data, width)
		for k := 0; k < width; k += 8 {
			x, y := le.Uint64(a[k:]), le.Uint64(b[k:])
			difference := (x ^ y) & s.mask
			le.PutUint64(a[k:], x^difference)
			le.PutUint64(b[k:], y^difference)
		}
	}
}

// inverse returns the permutation that undoes p.
func (p permutation) inverse() permutation {
	q := slices.Clone(p)
	slices.Reverse(q)
	return q
}

// permuteScalars returns v reordered.
func (p permutation) permuteScalars(v []*scalar) []*scalar {
	data := encode(v...)
	p.apply(data, wordSize)
	out := make([]*scalar, 0, len(v))
	for row := range slices.Chunk(data, wordSize) {
		out = append(out, reduce(row))
	}
	return out
}
