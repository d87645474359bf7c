package signidice

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/tombola-p2p/tombola/crypto/must"
)

type vector struct {
	Seed     string
	From, To uint64 `json:",string"`
	Outputs  []string
	Index    int
	Output   string
	N        int
	Result   []int
}

func (v vector) newGenerator() *Generator { return New(Seed(must.Get(hex.DecodeString(v.Seed)))) }

func shuffleIndexes(g *Generator, n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	g.Shuffle(n, func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

var allOnes = [32]byte(bytes.Repeat([]byte{0xff}, 32))

// TestShaMixVectors compares with the outputs of the original C++.
func TestShaMixVectors(t *testing.T) {
	data, err := os.ReadFile("../../../shared/testdata/shamix-vectors.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("../shared/testdata/shamix-vectors.json does not exist")
	}
	var file struct {
		Next, Counter, Shuffle []vector
		Forced                 []vector `json:"forced_rejection"`
	}
	if err := errors.Join(err, json.Unmarshal(data, &file)); err != nil {
		t.Fatal(err)
	}
	if len(file.Next) == 0 || len(file.Counter) == 0 || len(file.Shuffle) == 0 || len(file.Forced) == 0 {
		t.Fatal("the file lacks a kind of vector")
	}
	expect := func(v vector, got uint64, expected string) {
		t.Helper()
		if strconv.FormatUint(got, 10) != expected {
			t.Errorf("seed %s in [%d, %d): got %d, expected %s", v.Seed, v.From, v.To, got, expected)
		}
	}
	for _, v := range file.Next {
		g := v.newGenerator()
		for _, expected := range v.Outputs {
			expect(v, g.Next(v.From, v.To), expected)
		}
	}
	for _, v := range file.Counter {
		g := v.newGenerator()
		for range v.Index {
			g.Next(v.From, v.To)
		}
		expect(v, g.Next(v.From, v.To), v.Output)
	}
	for _, v := range file.Forced { // the first hash is replaced by all ones
		g := v.newGenerator()
		g.Next(v.From, v.To)
		expect(v, mapToRange(allOnes, v.From, v.To).Value, v.Outputs[0])
		for _, expected := range v.Outputs[1:] {
			expect(v, g.Next(v.From, v.To), expected)
		}
	}
	for _, v := range file.Shuffle {
		if got := shuffleIndexes(v.newGenerator(), v.N); !slices.Equal(got, v.Result) {
			t.Errorf("seed %s shuffles to %v, expected %v", v.Seed, got, v.Result)
		}
	}
}

// TestKnownAnswers checks two of those vectors without the external file.
func TestKnownAnswers(t *testing.T) {
	g := vector{Seed: "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"}.newGenerator()
	for _, expected := range []uint64{1, 6, 4, 5, 1, 3, 5, 2} {
		if got := g.Next(1, 7); got != expected {
			t.Fatalf("rolled %d, expected %d", got, expected)
		}
	}
	if got := shuffleIndexes(New(Seed{}), 10); !slices.Equal(got, []int{9, 5, 8, 6, 2, 0, 1, 4, 3, 7}) {
		t.Errorf("shuffled to %v", got)
	}
}

// TestMapToRange compares the word arithmetic with math/big, around the hashes at
// which rejection begins.
func TestMapToRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.OneOf(rapid.Uint64Min(1), rapid.SampledFrom([]uint64{1, 2, 3, 37, 1 << 32, 1 << 63, math.MaxUint64})).Draw(t, "size")
		from := rapid.Uint64Max(math.MaxUint64-size).Draw(t, "from")
		d, top := new(big.Int).SetUint64(size), new(big.Int).SetBytes(allOnes[:])
		limit := new(big.Int).Mul(new(big.Int).Div(top, d), d)
		offset := new(big.Int).SetUint64(rapid.Uint64().Draw(t, "far"))
		for _, h := range []*big.Int{top, limit, new(big.Int).Sub(limit, big.NewInt(1)), new(big.Int).Sub(limit, d), new(big.Int).Sub(top, offset), offset} {
			first := [32]byte(h.FillBytes(make([]byte, 32)))
			hash, x := first, new(big.Int).Set(h)
			for x.Cmp(limit) >= 0 {
				hash = sha256.Sum256(hash[:])
				x.SetBytes(hash[:])
			}
			if got, expected := mapToRange(first, from, from+size), (Draw{hash, from + x.Mod(x, d).Uint64()}); got != expected {
				t.Fatalf("%x gives %v, expected %v", first, got, expected)
			}
		}
	})
}

func BenchmarkNext(b *testing.B) {
	g := New(Seed{})
	for b.Loop() {
		g.Next(0, 37)
	}
}
