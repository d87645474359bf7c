package deck

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

func TestVerifyRejectsAlteredShuffle(t *testing.T) {
	p := newFixture(3)
	in := p.newShuffledDeck(4)
	s, _ := Shuffle(newTestSeed(0), newTestBinding(0), p.key, in)
	must.Get(Verify(newTestBinding(0), p.key, in, s))
	expectRejected := func(description string, s Shuffled) {
		if _, err := Verify(newTestBinding(0), p.key, in, s); err == nil {
			t.Errorf("accepted with %s", description)
		}
	}
	forEachAlteration(s.Proof, argumentPointsSize, func(description string, b []byte) { expectRejected("proof "+description, Shuffled{s.Cards, b}) })
	forEachAlteration(s.Cards, len(s.Cards), func(description string, b []byte) { expectRejected("cards "+description, Shuffled{b, s.Proof}) })
	expectRejected("the cards cut", Shuffled{slices.Concat(s.Cards[cardSize:], s.Cards[:cardSize]), s.Proof})
}

func TestVerifyRejectsOtherContext(t *testing.T) {
	p := newFixture(3)
	in := p.newShuffledDeck(5)
	s, out := Shuffle(newTestSeed(0), newTestBinding(0), p.key, in)
	other, _ := Shuffle(newTestSeed(1), newTestBinding(0), p.key, in)
	for name, c := range map[string]struct {
		b   Binding
		key *Key
		in  *Deck
		s   Shuffled
	}{
		"binding":   {newTestBinding(1), p.key, in, s},
		"key":       {newTestBinding(0), newFixture(4).key, in, s},
		"input":     {newTestBinding(0), p.key, must.Get(New(5)), s},
		"deck size": {newTestBinding(0), p.key, p.newShuffledDeck(6), s},
		"output":    {newTestBinding(0), p.key, in, Shuffled{other.Cards, s.Proof}},
		"direction": {newTestBinding(0), p.key, out, Shuffled{in.Bytes(), s.Proof}},
	} {
		if _, err := Verify(c.b, c.key, c.in, c.s); err == nil {
			t.Errorf("accepted with another %s", name)
		}
	}
}

// An equation would catch most moved proofs even if the hash omitted the
// input, so the hashes are tested directly.
func TestChallengesDependOnWholeTranscript(t *testing.T) {
	p := newFixture(3)
	in := p.newShuffledDeck(3)
	statement := newShuffleTranscript(newTestBinding(0), p.key, in)
	if statement == newShuffleTranscript(newTestBinding(0), newFixture(4).key, in) || statement == newShuffleTranscript(newTestBinding(0), p.key, must.Get(New(3))) {
		t.Error("the statement leaves out the key or the input")
	}
	last := func(proof []byte) *scalar {
		arg, c := must.Get(decodeArgument(proof, 3)), challenger{statement}
		c.derivePowers(arg.a, 3)
		c.deriveYZ(arg.b)
		return c.deriveE(arg)
	}
	s, _ := Shuffle(newTestSeed(0), newTestBinding(0), p.key, in)
	for offset := 0; offset < argumentPointsSize; offset += wordSize {
		if last(slices.Concat(s.Proof[:offset], base.Bytes(), s.Proof[offset+wordSize:])).Equal(last(s.Proof)) == 1 {
			t.Errorf("the last challenge leaves out point %d", offset/wordSize)
		}
	}
	if statement.extend([]byte("ab"), []byte("c")) == statement.extend([]byte("a"), []byte("bc")) {
		t.Error("field boundaries do not affect the hash")
	}
}

// On the public deck, U is the re-encryption factor times G, so a word that two
// messages share would be a secret used twice.
func TestReusedSeedRepeatsNoRandomness(t *testing.T) {
	p, public := newFixture(3), must.Get(New(5))
	seen := map[string]bool{}
	requireUnique := func(fields ...[]byte) {
		for word := range slices.Chunk(slices.Concat(fields...), wordSize) {
			if seen[string(word)] {
				t.Fatalf("%x appears twice", word)
			}
			seen[string(word)] = true
		}
	}
	shuffle := func(b Binding, key *Key, in *Deck) {
		s, _ := Shuffle(newTestSeed(0), b, key, in)
		requireUnique(s.Cards, s.Proof)
	}
	shuffle(newTestBinding(0), p.key, public)
	shuffle(newTestBinding(1), p.key, public)
	shuffle(newTestBinding(0), newFixture(4).key, public)
	shuffle(newTestBinding(0), p.key, must.Get(New(6)))
	for _, d := range []Dealing{
		must.Get(Deal(newTestSeed(0), newTestBinding(0), p.keys)),
		must.Get(Deal(newTestSeed(0), newTestBinding(1), p.keys)),
		must.Get(Deal(newTestSeed(0), newTestBinding(0), p.keys[:2])),
	} {
		requireUnique(d.Commitments, d.Ephemeral[:], d.Proof)
	}
	// One nonce under two challenges would leak the key share.
	d := p.newShuffledDeck(5)
	for i, pos := range []int{0, 0, 1} {
		dec, _ := p.shares[0].Decrypt(newTestBinding(min(i, 1)), d, Range{pos, 1})
		requireUnique(dec[wordSize:])
	}
}

func TestLargestDeck(t *testing.T) {
	p, in := newFixture(1), must.Get(New(maxCards))
	s, _ := Shuffle(newTestSeed(0), newTestBinding(0), p.key, in)
	if numbers := p.decryptDeck(must.Get(Verify(newTestBinding(0), p.key, in, s))); !isPermutationFrom(numbers, 1) {
		t.Errorf("the deck holds %v", numbers)
	}
}

func TestDeckCopiesInput(t *testing.T) {
	p, in := newFixture(1), must.Get(New(3))
	s, own := Shuffle(newTestSeed(0), newTestBinding(0), p.key, in)
	checked, expected := must.Get(Verify(newTestBinding(0), p.key, in, s)), slices.Clone(s.Cards)
	clear(s.Cards)
	clear(own.Bytes())
	if !bytes.Equal(own.Bytes(), expected) || !bytes.Equal(checked.Bytes(), expected) {
		t.Error("writing to the wire form changed a deck")
	}
}
