package deck

import (
	"errors"
	"fmt"
	"slices"
)

// Once a game is over, the seats can disclose their key shares. Anyone can then
// decrypt the whole deck, and so check it without any proof.

// Bytes returns the encoding of the public key.
func (k *Key) Bytes() [32]byte { return [32]byte(k.public().Bytes()) }

// Bytes returns the encoding of the share, which is secret until the game is over.
func (s *KeyShare) Bytes() [32]byte { return [32]byte(s.x.Bytes()) }

// ParseShare returns the share that encoded holds, or an error unless that is seat's share of k.
func (k *Key) ParseShare(seat int, encoded []byte) (*KeyShare, error) {
	if err := checkSeat(seat, len(k.verificationKeys)); err != nil {
		return nil, err
	}
	x, err := new(scalar).SetCanonicalBytes(encoded)
	if err != nil || baseMul(x).Equal(k.verificationKey(seat).point) != 1 {
		return nil, fmt.Errorf("the share of seat %d does not match the key", seat)
	}
	return &KeyShare{seat: seat, x: x}, nil
}

// CombineShares returns the secret key. It needs the shares of [Key.Threshold]
// distinct seats, in any order.
func (k *Key) CombineShares(shares []*KeyShare) ([32]byte, error) {
	shares = slices.SortedFunc(slices.Values(shares), func(a, b *KeyShare) int { return a.seat - b.seat })
	shares = slices.CompactFunc(shares, func(a, b *KeyShare) bool { return a.seat == b.seat })
	if len(shares) < k.Threshold() {
		return [32]byte{}, fmt.Errorf("key shares are from %d seats, expected at least %d", len(shares), k.Threshold())
	}
	seats := make([]int, k.Threshold())
	for i := range seats {
		seats[i] = shares[i].seat
	}
	secret := zero
	for i, weight := range k.lagrangeWeights(seats) {
		secret = mulAdd(weight, shares[i].x, secret)
	}
	return [32]byte(secret.Bytes()), nil
}

// Errors of [DecryptCards].
var (
	ErrKeyMismatch    = errors.New("the secret key does not match the public key")
	ErrNotPermutation = errors.New("the cards do not hold each number once")
)

// DecryptCards returns the numbers on cards, which are in the form of
// [Shuffled.Cards] and need not have been verified. Its error wraps
// [ErrKeyMismatch] or [ErrNotPermutation].
func DecryptCards(public, secret [32]byte, cards []byte) ([]int, error) {
	x, err := new(scalar).SetCanonicalBytes(secret[:])
	if err != nil || [32]byte(baseMul(x).Bytes()) != public {
		return nil, ErrKeyMismatch
	}
	d, err := decodeDeck(cards, min(len(cards)/cardSize, maxCards))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotPermutation, err)
	}
	numbers := make([]int, d.Len())
	for i := range numbers {
		mask := new(point).ScalarMult(x, d.u[i])
		number, isInDeck := lookupNumber(mask.Subtract(d.v[i], mask), d.Len())
		if !isInDeck {
			return nil, fmt.Errorf("%w: card %d is not a number from 1 to %d", ErrNotPermutation, i+1, d.Len())
		}
		if slices.Contains(numbers[:i], number) {
			return nil, fmt.Errorf("%w: card %d repeats %d", ErrNotPermutation, i+1, number)
		}
		numbers[i] = number
	}
	return numbers, nil
}
