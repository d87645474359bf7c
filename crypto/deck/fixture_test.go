package deck

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

func hashLabel(label string, i int) [32]byte { return sha256.Sum256(fmt.Append(nil, label, " ", i)) }

func newTestSeed(i int) Seed       { return hashLabel("seed", i) }
func newTestBinding(i int) Binding { return hashLabel("binding", i) }

func newTestStream(i int) stream { return newTranscript("test", encodeInt(i)).stream("") }

// A fixture is a set of honest seats that has generated its joint key. Seat i signs with
// newTestBinding(i).
type fixture struct {
	secrets  []*SecretKey
	keys     []PublicKey
	dealings []Dealing
	checked  []*CheckedDealing
	shares   []*KeyShare
	key      *Key
}

func newFixture(seats int) *fixture { return newFixtureWithDealers(seats, seats) }

// newFixtureWithDealers lets only the first dealers seats deal, which keeps large tables fast.
func newFixtureWithDealers(seats, dealers int) *fixture {
	p := new(fixture)
	for i := range seats {
		p.secrets = append(p.secrets, NewSecretKey(newTestSeed(i)))
		p.keys = append(p.keys, p.secrets[i].Public())
	}
	for i := range dealers {
		p.dealings = append(p.dealings, must.Get(Deal(newTestSeed(i), newTestBinding(i), p.keys)))
		p.checked = append(p.checked, must.Get(CheckDealing(newTestBinding(i), p.keys, p.dealings[i])))
	}
	for i, sk := range p.secrets {
		var received []*KeyShare
		for _, d := range p.checked {
			received = append(received, must.Get(d.Receive(sk, i)))
		}
		p.shares = append(p.shares, SumShares(received))
	}
	p.key = JointKey(p.checked)
	return p
}

// newShuffledDeck returns n cards that have been shuffled once.
func (p *fixture) newShuffledDeck(n int) *Deck {
	_, d := Shuffle(newTestSeed(100), newTestBinding(100), p.key, must.Get(New(n)))
	return d
}

// newShuffleSteps returns n consecutive shuffles of in.
func (p *fixture) newShuffleSteps(in *Deck, n int) []ShuffleStep {
	turns := make([]ShuffleStep, n)
	for i := range turns {
		turns[i].Binding = newTestBinding(i)
		turns[i].Shuffled, in = Shuffle(newTestSeed(i), newTestBinding(i), p.key, in)
	}
	return turns
}

// newDecryptionShares returns every seat's decryption share of the card at pos.
func (p *fixture) newDecryptionShares(d *Deck, pos int) (shares []DecryptionShare) {
	for seat, share := range p.shares {
		dec, _ := share.Decrypt(newTestBinding(seat), d, Range{pos, 1})
		shares = append(shares, DecryptionShare{newTestBinding(seat), seat, Range{pos, 1}, dec})
	}
	return shares
}

// newPartials returns every seat's verified decryption of the card at pos.
func (p *fixture) newPartials(t testing.TB, d *Deck, pos int) []*Partial {
	t.Helper()
	var parts []*Partial
	for seat, share := range p.shares {
		dec, _ := share.Decrypt(newTestBinding(seat), d, Range{pos, 1})
		part, err := p.key.VerifyDecryption(newTestBinding(seat), seat, d, Range{pos, 1}, dec)
		if err != nil {
			t.Fatalf("seat %d, position %d: %v", seat, pos, err)
		}
		parts = append(parts, part)
	}
	return parts
}

// decryptDeck decrypts d with the joint secret key, which no real seat holds. An
// invalid card gives 0.
func (p *fixture) decryptDeck(d *Deck) []int {
	var seats []int
	for seat := range p.key.Threshold() {
		seats = append(seats, seat)
	}
	x := zero
	for seat, w := range computeLagrangeWeights(seats) {
		x = mulAdd(w, p.shares[seat].x, x)
	}
	numbers := make([]int, d.Len())
	for i := range numbers {
		mask := new(point).ScalarMult(x, d.u[i])
		numbers[i], _ = lookupNumber(mask.Subtract(d.v[i], mask), d.Len())
	}
	return numbers
}

// forEachAlteration changes each 32-byte word of b in turn, in every way that a
// decoder or an equation must catch, and also changes b's length. The words
// before head are points and the rest scalars.
func forEachAlteration(b []byte, head int, try func(description string, altered []byte)) {
	for offset := 0; offset < len(b); offset += wordSize {
		word := b[offset : offset+wordSize]
		var next, alias []byte
		if offset < head {
			next = addPoints(must.Get(decodePoints(word))[0], base).Bytes()
			alias = slices.Clone(word)
			alias[wordSize-1] |= 0x80
		} else {
			next = add(reduce(word), one).Bytes()
			alias = addGroupOrder(word)
		}
		for how, other := range map[string][]byte{"incremented": next, "zeroed": make([]byte, wordSize), "encoded non-canonically": alias} {
			try(fmt.Sprintf("word %d %s", offset/wordSize, how), slices.Concat(b[:offset], other, b[offset+wordSize:]))
		}
	}
	try("emptied", nil)
	try("a byte short", b[:len(b)-1])
	try("a word short", b[:len(b)-wordSize])
	try("a byte long", slices.Concat(b, []byte{0}))
	try("a word long", slices.Concat(b, b[:wordSize]))
}

// addGroupOrder adds the group's order to an encoded scalar, without reducing.
func addGroupOrder(word []byte) []byte {
	sum, carry := make([]byte, wordSize), 1
	for i, b := range neg(one).Bytes() {
		carry += int(b) + int(word[i])
		sum[i], carry = byte(carry), carry>>8
	}
	return sum
}
