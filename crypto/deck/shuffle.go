package deck

import "fmt"

// Shuffled is the output deck of one shuffle, with its proof of correctness.
type Shuffled struct {
	Cards []byte // 64 bytes a card
	Proof []byte
}

func newShuffleTranscript(b Binding, key *Key, in *Deck) transcript {
	return newTranscript("shuffle", b[:], key.public().Bytes(), in.encoded)
}

// Shuffle re-encrypts the cards of in and puts them in a secret, uniform order.
// The proof shows that the result holds the same numbers, and nothing else.
// The deck returned is the one that [Verify] gives the other seats.
func Shuffle(seed Seed, b Binding, key *Key, in *Deck) (Shuffled, *Deck) {
	t := newShuffleTranscript(b, key, in)
	random := t.secrets(seed[:])
	pi, factors := newRandomPermutation(random, in.Len()), random.scalars(in.Len())

	// The library cannot swap points in constant time, so their encodings move.
	cards := reencrypt(key.public(), in, factors)
	pi.apply(cards, cardSize)
	out, _ := decodeDeck(cards, in.Len()) // just encoded

	arg := proveShuffle(t.extend(cards), random, key.public(), out, pi, factors)
	return Shuffled{cards, arg.encode()}, out
}

// reencrypt adds (r·G, r·Y) to each card and encodes it.
func reencrypt(key *point, in *Deck, factors []*scalar) []byte {
	cards := make([]byte, in.Len()*cardSize)
	runParallel(in.Len(), func(i int) {
		u, v := baseMul(factors[i]), new(point).ScalarMult(factors[i], key)
		u.Add(u, in.u[i])
		v.Add(v, in.v[i])
		copy(cards[i*cardSize:], encode(u, v))
	})
	return cards
}

// Verify returns the deck in s if it is a shuffle of in under key, made under
// the binding b by someone who knows the permutation and the factors.
func Verify(b Binding, key *Key, in *Deck, s Shuffled) (*Deck, error) {
	out, err := VerifyShuffles(key, in, []ShuffleStep{{b, s}})
	if err != nil {
		return nil, err
	}
	return out[0], nil
}

// A ShuffleStep is one seat's shuffle, with the binding of its proof.
type ShuffleStep struct {
	Binding Binding
	Shuffled
}

// VerifyShuffles is [Verify] for a sequence in which each step shuffles the output
// of the previous one. A long sequence costs half as much this way, since each
// deck is multiplied once and not twice. The error does not identify the
// invalid step.
func VerifyShuffles(key *Key, in *Deck, steps []ShuffleStep) ([]*Deck, error) {
	var b batch
	var decks []*Deck
	for _, step := range steps {
		out, err := b.addShuffle(key, in, step)
		if err != nil {
			return nil, fmt.Errorf("bad shuffle: %w", err)
		}
		decks = append(decks, out)
		in = out
	}
	if err := b.verify(); err != nil {
		return nil, fmt.Errorf("bad shuffle: %w", err)
	}
	return decks, nil
}

func (b *batch) addShuffle(key *Key, in *Deck, step ShuffleStep) (*Deck, error) {
	arg, err := decodeArgument(step.Proof, in.Len())
	if err != nil {
		return nil, err
	}
	out, err := decodeDeck(step.Cards, in.Len())
	if err != nil {
		return nil, err
	}
	t := newShuffleTranscript(step.Binding, key, in).extend(step.Cards)
	b.add(t.extend(step.Proof), arg.buildEquations(t, key.public(), in, out)...)
	return out, nil
}
