package deck

import (
	"encoding/binary"
	"math"
)

// Order returns a uniform permutation of 0..n-1 that depends only on the public
// seed and on n. Stored games rely on it, so it must never change.
func Order(seed [32]byte, n int) []int {
	random := newTranscript("order", seed[:], encodeInt(n)).stream("draws")
	next := func() uint64 { return binary.LittleEndian.Uint64(random.bytes(8)) }
	order := make([]int, max(n, 0))
	for i := range order {
		j := sampleBelow(uint64(i+1), next)
		order[i] = order[j]
		order[j] = i
	}
	return order
}

// sampleBelow returns a uniform number less than bound, by rejection sampling. It
// rejects values in the last, incomplete block of bound values, which would
// bias the result.
func sampleBelow(bound uint64, next func() uint64) uint64 {
	for {
		v := next()
		if v < math.MaxUint64/bound*bound {
			return v % bound
		}
	}
}
