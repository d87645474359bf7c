package bingo_test

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// playAndDecrypt plays until the deal is final, and returns its cards by deck index and
// the whole order of its balls, past the last that would be called.
func (tb *testTable) playAndDecrypt(t *testing.T) (cards, balls []int) {
	t.Helper()
	alice := tb.Nodes[0].Table()
	tb.runUntil(t, callerTimeout, func() bool { return alice.IsOver() })
	secrets, cuts := map[int]game.Secret{}, [][32]byte{}
	for seat := range tb.seatCount {
		secrets[seat], cuts = tb.Nodes[seat].Secret, append(cuts, mustDecode[dealing.Decommitment](findMessage(alice, seat, dealing.KindSeal).Body).Cut)
	}
	v := alice.BuildReport(1).(*bingo.Verdict)
	cards, err := bingo.DecryptDeck(alice, v.ResultHash, secrets)
	if err != nil {
		t.Fatal(err)
	}
	for _, deckIndex := range bingo.DeriveDrawOrder(v.ResultHash, len(cards), cuts...) {
		balls = append(balls, cards[deckIndex])
	}
	if len(v.Balls) == 0 || !slices.Equal(v.Balls, balls[:len(v.Balls)]) {
		t.Fatalf("the balls %v are not the start of %v", v.Balls, balls)
	}
	return cards, balls
}

// computeChiSquared measures how far draws of 1..n are from having every number as
// often in every position. It has (n-1)² degrees of freedom.
func computeChiSquared(draws [][]int) (sum float64) {
	n := len(draws[0])
	counts := make([]float64, n*n)
	for _, draw := range draws {
		for position, number := range draw {
			counts[position*n+number-1]++
		}
	}
	expected := float64(len(draws)) / float64(n)
	for _, count := range counts {
		sum += (count - expected) * (count - expected) / expected
	}
	return sum * float64(n-1) / float64(n)
}

func TestDrawOrderIsUniform(t *testing.T) {
	t.Parallel()
	const low, high = 24.0, 85.4 // the 0.1% and 99.9% points for 49 degrees of freedom
	var draws, biasedDraws [][]int
	for seed := range uint64(320) {
		_, balls := newTable(tableSetup{seed: seed, seatCount: 2}).playAndDecrypt(t)
		draws = append(draws, balls)
		// The control: someone moves number 1 to the top in one game in four.
		balls = slices.Clone(balls)
		if seed%4 == 0 {
			at := slices.Index(balls, 1)
			balls[0], balls[at] = 1, balls[0]
		}
		biasedDraws = append(biasedDraws, balls)
	}
	if x := computeChiSquared(draws); x < low || x > high {
		t.Errorf("chi-squared is %.1f, outside %v to %v", x, low, high)
	}
	if x := computeChiSquared(biasedDraws); x <= high {
		t.Errorf("chi-squared is %.1f for a biased draw, so the test cannot detect one", x)
	}
}

func TestEachSeatsShuffleAndCutChangeTheDraw(t *testing.T) {
	t.Parallel()
	s := tableSetup{seatCount: 3, format: ticket.Format{Style: ticket.Classic, Deck: 24}}
	base := newTable(s)
	cards, balls := base.playAndDecrypt(t)
	if _, again := newTable(s).playAndDecrypt(t); !slices.Equal(balls, again) {
		t.Fatal("the same seed gives another draw, so a difference would show nothing")
	}
	// Two areUnrelated orders of 24 agree in more than six indexes once in 12,000 times.
	areUnrelated := func(a, b []int) bool {
		same := 0
		for i := range a {
			if a[i] == b[i] {
				same++
			}
		}
		return same <= 6
	}
	alice := base.Nodes[0].Table()
	var cuts [][32]byte
	for seat := range s.seatCount {
		cuts = append(cuts, mustDecode[dealing.Decommitment](findMessage(alice, seat, dealing.KindSeal).Body).Cut)
	}
	id := alice.BuildReport(1).BaseVerdict().ResultHash
	for seat := range s.seatCount {
		s.cheats = map[int]game.OutboxMiddleware{seat: rewriteOutbox(func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
			if d.Kind == dealing.KindShuffle {
				d, _, _ = bingo.NewBuilder(t, seat, game.Secret{1}).BuildShuffle(d.Refs)
			}
			return []game.UnsignedMessage{d}
		})}
		if otherCards, otherBalls := newTable(s).playAndDecrypt(t); !areUnrelated(cards, otherCards) || !areUnrelated(balls, otherBalls) {
			t.Errorf("%s's shuffle hardly changes the deck or the draw", sim.FormatNick(seat))
		}
		// The deal is held fixed here, as a cut would also change its id.
		for _, bit := range []int{0, 100, 255} {
			changed := slices.Clone(cuts)
			changed[seat][bit/8] ^= 1 << (bit % 8)
			if !areUnrelated(bingo.DeriveDrawOrder(id, 24, cuts...), bingo.DeriveDrawOrder(id, 24, changed...)) {
				t.Errorf("bit %d of %s's cut hardly changes the draw", bit, sim.FormatNick(seat))
			}
		}
	}
	// Were the cuts combined by XOR, a seat could cancel another's by copying it.
	if a, b := [32]byte{1}, [32]byte{2}; !areUnrelated(bingo.DeriveDrawOrder(id, 24, a, a), bingo.DeriveDrawOrder(id, 24, b, b)) || !areUnrelated(bingo.DeriveDrawOrder(id, 24, a, b), bingo.DeriveDrawOrder(id, 24, b, a)) {
		t.Error("cuts cancel or commute")
	}
}

func TestTicketsCompletedByOneBallShareThePrize(t *testing.T) {
	ties := 0
	for seed := range uint64(10) {
		// Every verdict's winners are computed independently as it is shown.
		if len(newTable(tableSetup{seed: seed, seatCount: 5}).playToVerdict(t).Winners) > 1 {
			ties++
		}
	}
	if ties == 0 || ties == 10 {
		t.Errorf("%d of 10 games tied, so one of the cases is untested", ties)
	}
}

func TestMinorityCannotReadTheDeck(t *testing.T) {
	for seats := 2; seats <= 6; seats++ {
		tb := newTable(tableSetup{seatCount: seats})
		v, secrets := tb.playToVerdict(t), map[int]game.Secret{}
		for seat := range seats/2 + 1 {
			if _, err := bingo.DecryptDeck(tb.Nodes[0].Table(), v.ResultHash, secrets); err == nil {
				t.Errorf("%d of %d seats can read the deck", len(secrets), seats)
			}
			secrets[seat] = tb.Nodes[seat].Secret
		}
		if _, err := bingo.DecryptDeck(tb.Nodes[0].Table(), v.ResultHash, secrets); err != nil {
			t.Errorf("%d of %d seats: %v", len(secrets), seats, err)
		}
	}
}
