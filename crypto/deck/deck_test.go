package deck

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// isPermutationFrom reports whether v holds first, first+1, ... once each, in any order.
func isPermutationFrom(v []int, first int) bool {
	for i, n := range slices.Sorted(slices.Values(v)) {
		if n != first+i {
			return false
		}
	}
	return true
}

func TestDealEndToEnd(t *testing.T) {
	for _, c := range []struct{ seats, cards int }{{1, 2}, {2, 3}, {3, 8}, {4, 9}, {5, 20}} {
		t.Run(fmt.Sprintf("%d seats, %d cards", c.seats, c.cards), func(t *testing.T) {
			p, d := newFixture(c.seats), must.Get(New(c.cards))
			for seat := range c.seats {
				s, own := Shuffle(newTestSeed(seat), newTestBinding(seat), p.key, d)
				d = must.Get(Verify(newTestBinding(seat), p.key, d, s))
				if !bytes.Equal(own.Bytes(), s.Cards) || !bytes.Equal(d.Bytes(), s.Cards) {
					t.Fatal("prover and verifier hold different decks")
				}
			}
			var numbers []int
			for pos := range c.cards {
				numbers = append(numbers, must.Get(p.key.Open(d, pos, p.newPartials(t, d, pos))))
			}
			if !isPermutationFrom(numbers, 1) || !slices.Equal(numbers, p.decryptDeck(d)) {
				t.Errorf("opened %v from a deck that holds %v", numbers, p.decryptDeck(d))
			}
		})
	}
}

func TestNew(t *testing.T) {
	for _, n := range []int{-1, 0, minCards - 1, maxCards + 1} {
		if _, err := New(n); err == nil {
			t.Errorf("made a deck of %d", n)
		}
	}
	var expected []byte
	for m := 1; m <= 20; m++ {
		expected = append(expected, encode(identity, baseMul(newScalar(m)))...)
	}
	if d := must.Get(New(20)); d.Len() != 20 || !bytes.Equal(d.Bytes(), expected) {
		t.Errorf("got %d cards, %x", d.Len(), d.Bytes())
	}
}

func TestLazyTableComputesEachEntryOnce(t *testing.T) {
	computed := 0
	numbers := lazyTable[int]{computeEntry: func(i int) int {
		computed++
		return i
	}}
	var readers sync.WaitGroup
	for n := range 50 {
		readers.Go(func() {
			if got := numbers.prefix(n); len(got) != n || !slices.IsSorted(got) || !isPermutationFrom(got, 0) {
				t.Errorf("prefix(%d) = %v", n, got)
			}
		})
	}
	readers.Wait()
	if computed != 49 {
		t.Errorf("computed %d entries, expected 49", computed)
	}
}

func TestIndependentDealsRunConcurrently(t *testing.T) {
	var deals sync.WaitGroup
	for i := range 4 {
		deals.Go(func() {
			p, in := newFixture(2), must.Get(New(10+7*i))
			s, _ := Shuffle(newTestSeed(i), newTestBinding(i), p.key, in)
			if d, err := Verify(newTestBinding(i), p.key, in, s); err != nil || !isPermutationFrom(p.decryptDeck(d), 1) {
				t.Errorf("deal %d failed: %v", i, err)
			}
		})
	}
	deals.Wait()
}
