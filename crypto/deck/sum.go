package deck

import (
	"encoding/binary"
	"math/bits"
)

// sumVarTime returns Σ scalars[i]·points[i], in variable time.
func sumVarTime(scalars []*scalar, points []*point) *point {
	if len(points) < minPippengerPoints {
		return new(point).VarTimeMultiScalarMult(scalars, points)
	}
	return sumPippenger(scalars, points)
}

// minPippengerPoints is the point count from which the library's lookup tables, 1.5 kB
// for each point, cost more than they save.
const minPippengerPoints = 200

// sumPippenger is Pippenger's method. It splits the scalars into signed digits,
// and in each window first sums the points that have the same digit.
func sumPippenger(scalars []*scalar, points []*point) *point {
	width := min(bits.Len(uint(len(points)))-3, 12)
	windowCount := 256/width + 1
	digits := make([]int16, windowCount*len(points))
	for i, s := range scalars {
		var b [wordSize + 8]byte
		copy(b[:], s.Bytes())
		for window, carry := 0, 0; window < windowCount; window++ {
			bitOffset := window * width
			d := int(binary.LittleEndian.Uint32(b[bitOffset/8:]))>>(bitOffset%8)&(1<<width-1) + carry
			carry = (d + 1<<(width-1)) >> width
			digits[window*len(points)+i] = int16(d - carry<<width)
		}
	}
	sum, running := new(point).Set(identity), new(point)
	buckets, used := make([]point, 1<<(width-1)+1), make([]bool, 1<<(width-1)+1)
	for window := windowCount - 1; window >= 0; window-- {
		for range width {
			sum.Add(sum, sum)
		}
		clear(used)
		for i, d := range digits[window*len(points):][:len(points)] {
			switch {
			case d > 0 && used[d]:
				buckets[d].Add(&buckets[d], points[i])
			case d > 0:
				buckets[d] = *points[i]
				used[d] = true
			case d < 0 && used[-d]:
				buckets[-d].Subtract(&buckets[-d], points[i])
			case d < 0:
				buckets[-d].Negate(points[i])
				used[-d] = true
			}
		}
		running.Set(identity)
		for d := len(buckets) - 1; d > 0; d-- {
			if used[d] {
				running.Add(running, &buckets[d])
			}
			sum.Add(sum, running)
		}
	}
	return sum
}
