package receipt_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/receipt/receipttest"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

const (
	inventedGuestCount = 20
	// The real guest has index 0 among the phones and the tickets, and the host's friend the next.
	friendIndex = 1
	// searchSize is how many choices the host tries before the cut.
	searchSize = 64
)

// A grindingHost has the only laptop, so it knows the deck and is bound by
// nothing but the real guest's phone. It wants its friend to win.
type grindingHost struct {
	record     *bingo.DrawRecord
	numbers    []int // by deck index
	guestNonce game.Hash
	source     *rand.ChaCha8
}

func newGrindingHost(seed uint64) *grindingHost {
	record := receipttest.BuildRound(receipttest.Options{
		Seed: seed, Number: 1, Format: ticket.Format{Style: ticket.Classic, Deck: 16}, Method: dealing.CutByPhones,
		SeatCount: 1, GuestCount: 1 + inventedGuestCount, TicketsPerGuest: 1,
	}).Record
	return &grindingHost{
		record: record, numbers: must.Get(deck.DecryptCards(record.Statement.DeckKey, *record.SecretKey, record.Statement.EncryptedCards)),
		guestNonce: record.Openings[0].Nonces[0], source: rand.NewChaCha8(wire.HashWithDomain("test/host", wire.Encode(seed))),
	}
}

func (h *grindingHost) newHash() (hash game.Hash) {
	must.Get(h.source.Read(hash[:]))
	return hash
}

func cloneRecord(record *bingo.DrawRecord) *bingo.DrawRecord {
	clone := *record
	clone.Statement.Dealers, clone.Openings = slices.Clone(record.Statement.Dealers), slices.Clone(record.Openings)
	dealer, opening := &clone.Statement.Dealers[0], &clone.Openings[0]
	dealer.Phones, opening.Nonces, opening.Tickets = slices.Clone(dealer.Phones), slices.Clone(opening.Nonces), slices.Clone(opening.Tickets)
	return &clone
}

// play sets the balls and wins that follow from record, and reports whether the friend wins.
func (h *grindingHost) play(record *bingo.DrawRecord) bool {
	balls := record.ComputeDrawOrder()
	for position, deckIndex := range balls {
		balls[position] = h.numbers[deckIndex]
	}
	wins, ballCount := receipt.ComputeWins(record.Statement.Prizes, receipt.ListTickets(record), balls)
	record.Balls, record.Wins = balls[:ballCount], wins
	return slices.Contains(wins[0].Tickets, friendIndex)
}

// grindBeforeCut commits to a cut and an invented nonce with which the friend wins
// if the guest's nonce is assumedNonce.
func (h *grindingHost) grindBeforeCut(assumedNonce game.Hash) {
	statement, opening := &h.record.Statement, &h.record.Openings[0]
	opening.Nonces[0] = assumedNonce
	for range searchSize {
		opening.Cut, opening.Nonces[friendIndex], statement.DeckID = h.newHash(), h.newHash(), h.newHash()
		statement.Dealers[0].Phones[friendIndex].Commitment = bingo.HashNonce(opening.Nonces[friendIndex])
		statement.Dealers[0].Commitment = opening.ComputeCommitment(statement.BeginID, statement.Dealers[0].ID)
		if h.play(h.record) {
			break
		}
	}
	opening.Nonces[0] = h.guestNonce
}

// listAlternatives returns the records that the host could claim once it has the guest's nonce.
func (h *grindingHost) listAlternatives() (alternatives []*bingo.DrawRecord) {
	for index := 1; index <= inventedGuestCount; index++ {
		for _, edit := range []func(*bingo.DrawRecord, *bingo.Dealer, *bingo.Opening){
			func(_ *bingo.DrawRecord, _ *bingo.Dealer, o *bingo.Opening) {
				o.Nonces = slices.Delete(o.Nonces, index, index+1)
			},
			func(_ *bingo.DrawRecord, d *bingo.Dealer, o *bingo.Opening) {
				d.Phones, o.Nonces = slices.Delete(d.Phones, index, index+1), slices.Delete(o.Nonces, index, index+1)
			},
			func(_ *bingo.DrawRecord, _ *bingo.Dealer, o *bingo.Opening) { o.Nonces[index] = h.newHash() },
			func(_ *bingo.DrawRecord, _ *bingo.Dealer, o *bingo.Opening) {
				o.Nonces[0], o.Nonces[index] = o.Nonces[index], o.Nonces[0]
			},
			func(_ *bingo.DrawRecord, _ *bingo.Dealer, o *bingo.Opening) { o.Cut = h.newHash() },
			func(r *bingo.DrawRecord, _ *bingo.Dealer, _ *bingo.Opening) {
				r.Digits = string(rune('0'+index%10)) + "0000000"
			},
			func(r *bingo.DrawRecord, _ *bingo.Dealer, _ *bingo.Opening) { r.Statement.DeckID = h.newHash() },
			func(_ *bingo.DrawRecord, _ *bingo.Dealer, o *bingo.Opening) {
				o.Tickets[friendIndex].Numbers, o.Tickets[index].Numbers = o.Tickets[index].Numbers, o.Tickets[friendIndex].Numbers
			},
		} {
			record := cloneRecord(h.record)
			edit(record, &record.Statement.Dealers[0], &record.Openings[0])
			alternatives = append(alternatives, record)
		}
	}
	return alternatives
}

// checkOnPhone returns what the guest's phone makes of a signed record, after it has revealed for the digests.
func checkOnPhone(record *bingo.DrawRecord, reveals ...receipt.Reveal) receipt.Result {
	tickets := []ticket.Ticket{record.Openings[0].Tickets[0].Numbers}
	return receipt.CheckRound(&receipt.Round{
		SeriesID: record.Statement.SeriesID, Number: 1, Record: record, Reveals: reveals,
		Attestation: receipt.Attest(game.Secret{}.SigningKey(), receipt.HashRecord(record), receipttest.Guest, tickets),
	})
}

func (h *grindingHost) reveal() receipt.Reveal {
	return receipt.Reveal{Digest: h.record.Statement.ComputeDigest(), Nonce: &h.guestNonce}
}

func isUnsuspicious(result receipt.Result) bool {
	return result.Status == receipt.Verified && result.HasCut && result.RedealCount == 0
}

func TestGrindingHostGainsNothingWithoutACountedRedeal(t *testing.T) {
	const roundCount = 300
	var fairCount, grindingCount, temptedCount, foreseeingCount, redealingCount int
	for seed := range uint64(roundCount) {
		h := newGrindingHost(seed)
		if h.play(h.record) {
			fairCount++
		}
		h.grindBeforeCut(h.newHash())
		reveal, hasWon, isTempted := h.reveal(), false, false
		for _, record := range append(h.listAlternatives(), h.record) {
			if h.play(record) {
				hasWon, isTempted = hasWon || isUnsuspicious(checkOnPhone(record, reveal)), true
			}
		}
		if !isUnsuspicious(checkOnPhone(h.record, reveal)) {
			t.Fatalf("seed %d: the phone rejects the committed draw: %+v", seed, checkOnPhone(h.record, reveal))
		}
		if hasWon != h.play(h.record) {
			t.Errorf("seed %d: the host changes the winner after the cut, and the phone does not notice", seed)
		}
		grindingCount, temptedCount = grindingCount+countIf(hasWon), temptedCount+countIf(isTempted)

		// The controls: a host that redeals a lost round, and one that knows the nonce beforehand.
		next := newGrindingHost(roundCount + seed)
		if !hasWon && next.play(next.record) {
			redealingCount++
			if result := checkOnPhone(next.record, reveal, next.reveal()); result.RedealCount != 1 {
				t.Errorf("seed %d: the phone counts %d redeals, expected 1", seed, result.RedealCount)
			}
		}
		h.grindBeforeCut(h.guestNonce)
		foreseeingCount += countIf(h.play(h.record))
	}
	t.Logf("of %d rounds the friend wins %d fairly, %d by grinding, %d more by a redeal, and %d by foresight", roundCount, fairCount, grindingCount, redealingCount, foreseeingCount)
	// Two counts of one distribution differ by over 3.3 standard deviations once in 1,000 times.
	chance := float64(fairCount+grindingCount) / (2 * roundCount)
	if limit := 3.3 * math.Sqrt(2*roundCount*chance*(1-chance)); math.Abs(float64(grindingCount-fairCount)) > limit {
		t.Errorf("the friend wins %d rounds by grinding and %d fairly, expected a difference below %.0f", grindingCount, fairCount, limit)
	}
	if temptedCount < roundCount*9/10 || foreseeingCount < roundCount*9/10 || redealingCount < fairCount/2 {
		t.Errorf("the host found a winning alternative in %d rounds, won %d by foresight and %d by a redeal: too weak a search to show anything", temptedCount, foreseeingCount, redealingCount)
	}
}

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
