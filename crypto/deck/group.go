package deck

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/gtank/ristretto255"
)

// Points and scalars are immutable once constructed, so they are shared freely.
type (
	point  = ristretto255.Element
	scalar = ristretto255.Scalar
)

// wordSize is the length of an encoded point or scalar.
const wordSize = 32

var (
	base     = ristretto255.NewGeneratorElement()
	identity = ristretto255.NewIdentityElement()
	zero     = ristretto255.NewScalar()
	one      = newScalar(1)
)

func add(a, b *scalar) *scalar { return new(scalar).Add(a, b) }
func sub(a, b *scalar) *scalar { return new(scalar).Subtract(a, b) }
func mul(a, b *scalar) *scalar { return new(scalar).Multiply(a, b) }
func neg(a *scalar) *scalar    { return new(scalar).Negate(a) }

// mulAdd returns a·b + c.
func mulAdd(a, b, c *scalar) *scalar {
	s := mul(a, b)
	return s.Add(s, c)
}

// reduce reads up to 64 little-endian bytes modulo the group order. Unlike
// SetCanonicalBytes it takes constant time, so it suits secrets.
func reduce(b []byte) *scalar {
	var wide [64]byte
	copy(wide[:], b)
	s, _ := new(scalar).SetUniformBytes(wide[:]) // fails only on another length
	return s
}

func newScalar(n int) *scalar { return reduce(encodeInt(n)) }

// encodeInt encodes n in 8 little-endian bytes.
func encodeInt(n int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }

func baseMul(s *scalar) *point { return new(point).ScalarBaseMult(s) }

func isIdentity(p *point) bool { return p.Equal(identity) == 1 }

// smallMul returns n·p for a small public n, without the 256 doublings that
// the library spends on any scalar.
func smallMul(n uint, p *point) *point {
	sum := ristretto255.NewIdentityElement()
	for i := bits.Len(n) - 1; i >= 0; i-- {
		sum.Add(sum, sum)
		if n>>i&1 == 1 {
			sum.Add(sum, p)
		}
	}
	return sum
}

// encode concatenates the encodings of points or of scalars.
func encode[T interface{ Bytes() []byte }](values ...T) []byte {
	out := make([]byte, 0, wordSize*len(values))
	for _, v := range values {
		out = append(out, v.Bytes()...)
	}
	return out
}

// decodePoints reads public points. The caller has checked the length.
func decodePoints(b []byte) ([]*point, error) {
	return decode(b, (*point).SetCanonicalBytes, "point")
}

// decodeScalars reads public scalars. The caller has checked the length.
func decodeScalars(b []byte) ([]*scalar, error) {
	return decode(b, (*scalar).SetCanonicalBytes, "scalar")
}

// decode decodes each word of b with set. kind names the type in errors.
func decode[T point | scalar](b []byte, set func(*T, []byte) (*T, error), kind string) ([]*T, error) {
	values := make([]T, len(b)/wordSize)
	out := make([]*T, len(values))
	for i := range values {
		word := b[i*wordSize:][:wordSize]
		value, err := set(&values[i], word)
		if err != nil {
			return nil, fmt.Errorf("%s %d is %x, expected a canonical encoding", kind, i, word)
		}
		out[i] = value
	}
	return out, nil
}
