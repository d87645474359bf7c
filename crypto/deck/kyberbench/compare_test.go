package kyberbench

import (
	"slices"
	"testing"
	"time"

	"github.com/drand/kyber"
	"github.com/drand/kyber/group/edwards25519"
	"github.com/drand/kyber/proof"
	"github.com/drand/kyber/shuffle"
	"github.com/drand/kyber/xof/blake2xb"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/crypto/must"
)

const cardCount = 75

// A shuffler has a key and an encrypted deck. Proving ends in bytes, and
// verifying starts from them.
type shuffler interface {
	prove() deck.Shuffled
	verify(deck.Shuffled)
}

type deckShuffler struct {
	key *deck.Key
	in  *deck.Deck
}

func newDeckShuffler() deckShuffler {
	to := []deck.PublicKey{deck.NewSecretKey(deck.Seed{1}).Public()}
	dealing := must.Get(deck.Deal(deck.Seed{2}, deck.Binding{}, to))
	key := deck.JointKey([]*deck.CheckedDealing{must.Get(deck.CheckDealing(deck.Binding{}, to, dealing))})
	_, in := deck.Shuffle(deck.Seed{3}, deck.Binding{}, key, must.Get(deck.New(cardCount)))
	return deckShuffler{key, in}
}

func (o deckShuffler) prove() deck.Shuffled {
	s, _ := deck.Shuffle(deck.Seed{4}, deck.Binding{}, o.key, o.in)
	return s
}

func (o deckShuffler) verify(s deck.Shuffled) { must.Get(deck.Verify(deck.Binding{}, o.key, o.in, s)) }

type kyberShuffler struct {
	suite *edwards25519.SuiteEd25519
	key   kyber.Point
	u, v  []kyber.Point
}

func newKyberShuffler() kyberShuffler {
	suite := edwards25519.NewBlakeSHA256Ed25519WithRand(blake2xb.New(nil))
	pick := func() kyber.Point { return suite.Point().Pick(suite.RandomStream()) }
	k := kyberShuffler{suite: suite, key: pick()}
	for range cardCount {
		k.u = append(k.u, pick())
		k.v = append(k.v, pick())
	}
	return k
}

// A nil generator lets kyber use its table for the base point.
func (k kyberShuffler) prove() deck.Shuffled {
	u, v, prover := shuffle.Shuffle(k.suite, nil, k.key, k.u, k.v, k.suite.RandomStream())
	s := deck.Shuffled{Proof: must.Get(proof.HashProve(k.suite, "PairShuffle", prover))}
	for _, p := range slices.Concat(u, v) {
		s.Cards = append(s.Cards, must.Get(p.MarshalBinary())...)
	}
	return s
}

func (k kyberShuffler) verify(s deck.Shuffled) {
	var out []kyber.Point
	for encoded := range slices.Chunk(s.Cards, k.suite.PointLen()) {
		p := k.suite.Point()
		must.Succeed(p.UnmarshalBinary(encoded))
		out = append(out, p)
	}
	verifier := shuffle.Verifier(k.suite, nil, k.key, k.u, k.v, out[:cardCount], out[cardCount:])
	must.Succeed(proof.HashVerify(k.suite, "PairShuffle", verifier, s.Proof))
}

func BenchmarkShuffle75(b *testing.B) {
	compareShufflers(b, func(s shuffler) func() { return func() { s.prove() } })
}

func BenchmarkVerify75(b *testing.B) {
	compareShufflers(b, func(s shuffler) func() {
		shuffled := s.prove()
		return func() { s.verify(shuffled) }
	})
}

func compareShufflers(b *testing.B, prepare func(shuffler) func()) {
	runDeck, runKyber := prepare(newDeckShuffler()), prepare(newKyberShuffler())
	var deckTimes, kyberTimes []float64
	for b.Loop() {
		deckTimes = append(deckTimes, measureMilliseconds(runDeck))
		kyberTimes = append(kyberTimes, measureMilliseconds(runKyber))
	}
	b.ReportMetric(0, "ns/op") // the sum of both is not meaningful
	b.ReportMetric(computeMedian(deckTimes), "deck-ms")
	b.ReportMetric(computeMedian(kyberTimes), "kyber-ms")
	b.ReportMetric(computeMedian(kyberTimes)/computeMedian(deckTimes), "times-faster")
}

func measureMilliseconds(run func()) float64 {
	start := time.Now()
	run()
	return time.Since(start).Seconds() * 1000
}

func computeMedian(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }
