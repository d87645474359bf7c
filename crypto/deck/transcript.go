package deck

import (
	"crypto/sha256"
	"crypto/sha3"
)

// domain starts every hash in the package. A change to any wire form or
// derivation needs a new version here.
const domain = "tombola/deck/v1/"

// A transcript is the running hash of a proof's statement and messages.
type transcript [sha256.Size]byte

func newTranscript(label string, fields ...[]byte) transcript {
	return transcript(sha256.Sum256([]byte(domain + label))).extend(fields...)
}

// extend returns t extended by fields. Each is preceded by its length, so no two
// lists of fields have the same encoding.
func (t transcript) extend(fields ...[]byte) transcript {
	h := sha256.New()
	h.Write(t[:])
	for _, f := range fields {
		h.Write(encodeInt(len(f)))
		h.Write(f)
	}
	return transcript(h.Sum(nil))
}

// stream expands t. Different labels give independent streams.
func (t transcript) stream(label string) stream {
	x := sha3.NewSHAKE256()
	_, _ = x.Write(append(t[:], label...)) // SHAKE never fails
	return stream{x}
}

// secrets returns the prover's randomness for the statement t.
func (t transcript) secrets(seed []byte) stream { return t.extend(seed).stream("secrets") }

// challenge returns the verifier's randomness after t.
func (t transcript) challenge() stream { return t.stream("challenge") }

// A stream is an unbounded sequence of pseudorandom bytes.
type stream struct{ xof *sha3.SHAKE }

func (s stream) bytes(n int) []byte {
	b := make([]byte, n)
	_, _ = s.xof.Read(b) // SHAKE never fails
	return b
}

// scalar returns a uniform scalar.
func (s stream) scalar() *scalar { return reduce(s.bytes(64)) }

// shortScalar returns a 128-bit scalar, which halves the additions of a
// variable-time multiplication. It is for public values only.
func (s stream) shortScalar() *scalar { return reduce(s.bytes(16)) }

func (s stream) scalars(n int) []*scalar {
	out := make([]*scalar, n)
	for i := range out {
		out[i] = s.scalar()
	}
	return out
}
