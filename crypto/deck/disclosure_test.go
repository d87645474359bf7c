package deck

import (
	"errors"
	"slices"
	"testing"
)

func TestAnyMajorityOfDisclosedSharesDecryptsTheDeck(t *testing.T) {
	p := newFixture(5)
	d := p.newShuffledDeck(20)
	for _, seats := range [][]int{{0, 1, 2}, {4, 1, 3}, {2, 2, 0, 4, 3}} {
		var shares []*KeyShare
		for _, seat := range seats {
			encoded := p.shares[seat].Bytes()
			share, err := p.key.ParseShare(seat, encoded[:])
			if err != nil {
				t.Fatal(err)
			}
			shares = append(shares, share)
		}
		secret, combineErr := p.key.CombineShares(shares)
		numbers, err := DecryptCards(p.key.Bytes(), secret, d.Bytes())
		if expected := p.decryptDeck(d); !slices.Equal(numbers, expected) {
			t.Errorf("seats %v give %v (%v), expected %v", seats, numbers, errors.Join(combineErr, err), expected)
		}
	}
	if _, err := p.key.CombineShares([]*KeyShare{p.shares[0], p.shares[1], p.shares[1]}); err == nil {
		t.Error("two of five seats give a key")
	}
}

func TestParseShareRejectsEveryAlteration(t *testing.T) {
	p := newFixture(3)
	encoded := p.shares[1].Bytes()
	forEachAlteration(encoded[:], 0, func(description string, altered []byte) {
		if _, err := p.key.ParseShare(1, altered); err == nil {
			t.Errorf("a share passes with %s", description)
		}
	})
	for _, seat := range []int{-1, 0, 3} {
		if _, err := p.key.ParseShare(seat, encoded[:]); err == nil {
			t.Errorf("the share of seat 1 passes as that of seat %d", seat)
		}
	}
}

func TestDecryptCardsRejectsAForgedDeckOrKey(t *testing.T) {
	p := newFixture(1)
	cards, secret := p.newShuffledDeck(10).Bytes(), p.shares[0].Bytes()
	for name, c := range map[string]struct {
		secret   [32]byte
		cards    []byte
		expected error
	}{
		"another secret":          {[32]byte{1}, cards, ErrKeyMismatch},
		"a non-canonical secret":  {[32]byte(addGroupOrder(secret[:])), cards, ErrKeyMismatch},
		"a repeated card":         {secret, slices.Concat(cards[:cardSize], cards[:9*cardSize]), ErrNotPermutation},
		"a card of a larger deck": {secret, slices.Concat(cards[:9*cardSize], p.newShuffledDeck(100).card(0)), ErrNotPermutation},
		"an invalid point":        {secret, slices.Repeat([]byte{0xff}, 10*cardSize), ErrNotPermutation},
		"a truncated card":        {secret, cards[1:], ErrNotPermutation},
	} {
		if _, err := DecryptCards(p.key.Bytes(), c.secret, c.cards); !errors.Is(err, c.expected) {
			t.Errorf("%s gives %v, expected %v", name, err, c.expected)
		}
	}
}
