package deck

import (
	"slices"
	"sync"
)

// A lazyTable is an unbounded public sequence, computed on demand and cached.
type lazyTable[T any] struct {
	computeEntry func(i int) T

	mu      sync.Mutex
	entries []T
}

// prefix returns the first n entries, which the caller must not change.
func (t *lazyTable[T]) prefix(n int) []T {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := len(t.entries); i < n; i++ {
		t.entries = append(t.entries, t.computeEntry(i))
	}
	return t.entries[:n:n]
}

// generators are the commitment key. They are hashed to the group, so nobody
// knows a relation among them.
var generators = lazyTable[*point]{computeEntry: func(i int) *point {
	uniform := newTranscript("generator", encodeInt(i)).stream("point").bytes(64)
	p, _ := new(point).SetUniformBytes(uniform) // fails only on another length
	return p
}}

// encodedGenerators is separate from generators because only provers need it.
var encodedGenerators = lazyTable[[]byte]{computeEntry: func(i int) []byte {
	return generators.prefix(i + 1)[i].Bytes()
}}

// A plaintextPoint is the point m·G that encodes the number m.
type plaintextPoint struct {
	point   *point
	encoded [wordSize]byte
}

// plaintextPoints contains the plaintext points of 1, 2, 3 and so on.
var plaintextPoints = lazyTable[plaintextPoint]{computeEntry: func(i int) plaintextPoint {
	p := smallMul(uint(i+1), base)
	return plaintextPoint{p, [wordSize]byte(p.Bytes())}
}}

// lookupNumber returns the number, 1 to n, that the public point p encodes.
func lookupNumber(p *point, n int) (int, bool) {
	encoded := [wordSize]byte(p.Bytes())
	i := slices.IndexFunc(plaintextPoints.prefix(n), func(f plaintextPoint) bool { return f.encoded == encoded })
	return i + 1, i >= 0
}
