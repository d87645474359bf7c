package deck

import (
	"bytes"
	"testing"
)

// Each size has a different window width.
func TestSumPippengerMatchesLibrary(t *testing.T) {
	edges := []*scalar{zero, one, neg(one), newScalar(128), reduce(bytes.Repeat([]byte{0xff}, 31)), reduce(bytes.Repeat([]byte{0x80}, 31))}
	for n := minPippengerPoints; n < 20_000; n *= 2 {
		random := newTestStream(n)
		scalars, points := random.scalars(n), make([]*point, n)
		copy(scalars, edges)
		copy(scalars[n-len(edges):], edges)
		for i := range points {
			points[i] = generators.prefix(50)[random.bytes(1)[0]%50]
		}
		points[n/2] = identity
		if got := sumPippenger(scalars, points); got.Equal(new(point).VarTimeMultiScalarMult(scalars, points)) != 1 {
			t.Errorf("%d points give a different sum than the library", n)
		}
	}
}
