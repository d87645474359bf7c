package deck

import (
	"strconv"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

func runForEachSize(b *testing.B, sizes []int, run func(b *testing.B, n int)) {
	for _, n := range sizes {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			b.ReportAllocs()
			run(b, n)
		})
	}
}

var deckSizes, tableSizes = []int{52, 75, 1000}, []int{5, 32, 64}

// The input is a shuffled deck: the public one is cheaper to verify against.
func BenchmarkShuffle(b *testing.B) {
	p := newFixture(5)
	runForEachSize(b, deckSizes, func(b *testing.B, n int) {
		in := p.newShuffledDeck(n)
		for i := 0; b.Loop(); i++ {
			Shuffle(newTestSeed(i), newTestBinding(0), p.key, in)
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	p := newFixture(5)
	runForEachSize(b, deckSizes, func(b *testing.B, n int) {
		in := p.newShuffledDeck(n)
		s, _ := Shuffle(newTestSeed(0), newTestBinding(0), p.key, in)
		for b.Loop() {
			must.Get(Verify(newTestBinding(0), p.key, in, s))
		}
	})
}

func BenchmarkVerifyShuffles(b *testing.B) {
	p := newFixture(5)
	in := p.newShuffledDeck(75)
	runForEachSize(b, []int{1, 4, 16}, func(b *testing.B, n int) {
		steps := p.newShuffleSteps(in, n)
		for b.Loop() {
			must.Get(VerifyShuffles(p.key, in, steps))
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/shuffle")
	})
}

func BenchmarkDeal(b *testing.B) {
	runForEachSize(b, tableSizes, func(b *testing.B, n int) {
		p := newFixtureWithDealers(n, 1)
		for b.Loop() {
			must.Get(Deal(newTestSeed(0), newTestBinding(0), p.keys))
		}
	})
}

func BenchmarkCheckDealing(b *testing.B) {
	runForEachSize(b, tableSizes, func(b *testing.B, n int) {
		p := newFixtureWithDealers(n, 1)
		for b.Loop() {
			must.Get(CheckDealing(newTestBinding(0), p.keys, p.dealings[0]))
		}
	})
}

func BenchmarkReceive(b *testing.B) {
	runForEachSize(b, tableSizes, func(b *testing.B, n int) {
		p := newFixtureWithDealers(n, 1)
		for i := 0; b.Loop(); i++ {
			must.Get(p.checked[0].Receive(p.secrets[i%n], i%n))
		}
	})
}

func BenchmarkDecrypt(b *testing.B) {
	p := newFixture(5)
	d := p.newShuffledDeck(75)
	for i := 0; b.Loop(); i++ {
		p.shares[0].Decrypt(newTestBinding(0), d, Range{i % d.Len(), 1})
	}
}

func BenchmarkVerifyDecryption(b *testing.B) {
	p := newFixture(5)
	d := p.newShuffledDeck(75)
	decs := make([]Decryption, d.Len())
	for pos := range decs {
		decs[pos], _ = p.shares[0].Decrypt(newTestBinding(0), d, Range{pos, 1})
	}
	for i := 0; b.Loop(); i++ {
		must.Get(p.key.VerifyDecryption(newTestBinding(0), 0, d, Range{i % d.Len(), 1}, decs[i%d.Len()]))
	}
}

func BenchmarkVerifyDecryptionShares(b *testing.B) {
	runForEachSize(b, tableSizes, func(b *testing.B, n int) {
		p := newFixtureWithDealers(n, 1)
		d := p.newShuffledDeck(75)
		shares := p.newDecryptionShares(d, 0)[:p.key.Threshold()]
		for b.Loop() {
			must.Get(p.key.VerifyDecryptionShares(d, shares))
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(shares)), "ns/share")
	})
}

// Each card is opened by a majority that the key has not seen, the worst case.
func BenchmarkOpen(b *testing.B) {
	runForEachSize(b, tableSizes, func(b *testing.B, n int) {
		p := newFixtureWithDealers(n, 1)
		d := p.newShuffledDeck(75)
		parts := p.newPartials(b, d, 0)
		for b.Loop() {
			clear(p.key.weightsByQuorum)
			must.Get(p.key.Open(d, 0, parts))
		}
	})
}
