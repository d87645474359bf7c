package dealing_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

type outboxFunc func(game.UnsignedMessage)

func (send outboxFunc) Send(m game.UnsignedMessage) { send(m) }

// editOutbox returns a cheat that applies edit to each message, and sends those
// for which it returns true.
func editOutbox(edit func(*game.UnsignedMessage) bool) game.OutboxMiddleware {
	return func(_ *game.Table, _ int, honest game.Outbox) game.Outbox {
		return outboxFunc(func(m game.UnsignedMessage) {
			if edit(&m) {
				honest.Send(m)
			}
		})
	}
}

var silentOutbox = editOutbox(func(*game.UnsignedMessage) bool { return false })

// runToFinalDeal runs a simulation to its end, and returns the first seat's report.
// Every honest seat must have the same final deck and draw order.
func runToFinalDeal(t *testing.T, simulation *sim.Simulation) *dealReport {
	t.Helper()
	if err := simulation.Run(time.Minute, simulation.IsDone); err != nil {
		t.Fatal(err)
	}
	expected := simulation.Nodes[0].Table().BuildReport(1).(*dealReport)
	for _, n := range simulation.Nodes {
		deal := n.Table().BuildReport(1).(*dealReport).Deal
		switch {
		case !n.IsHonest:
		case deal == nil:
			t.Fatalf("%s has no final deal, and is %s", n.Nick, n.Table().DescribeWait(1))
		case !bytes.Equal(deal.Deck().Bytes(), expected.Deal.Deck().Bytes()) || !slices.Equal(deal.ComputeDrawOrder(), expected.Deal.ComputeDrawOrder()):
			t.Fatalf("the deck or draw order of %s differs from that of the first seat", n.Nick)
		}
	}
	return expected
}

// drawCards decrypts a deal in draw order with the key shares of some nodes.
func drawCards(deal *dealing.Deal, nodes ...*sim.Node) (cards []int, err error) {
	var partials []*deck.Partial
	for _, n := range nodes {
		key, err := deal.DecryptKeyShare(n.Index, n.Secret)
		if err != nil {
			return nil, err
		}
		_, partial := key.Decrypt(deck.Binding{}, deal.Deck(), deck.Range{Count: deckSize})
		partials = append(partials, partial)
	}
	for _, deckIndex := range deal.ComputeDrawOrder() {
		card, err := deal.Key().Open(deal.Deck(), deckIndex, partials)
		if err != nil {
			return nil, err
		}
		cards = append(cards, card)
	}
	return cards, nil
}

// checkMajoritiesDrawSameCards checks that each pair of three nodes draws the
// same permutation, and that no single node can draw.
func checkMajoritiesDrawSameCards(t *testing.T, deal *dealing.Deal, nodes []*sim.Node) {
	t.Helper()
	expected, err := drawCards(deal, nodes[0], nodes[1])
	if err != nil || !slices.Equal(slices.Sorted(slices.Values(expected)), []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) {
		t.Fatalf("got cards %v and error %v, expected a permutation of 1 to %d", expected, err, deckSize)
	}
	for index, n := range nodes {
		other := nodes[(index+1)%len(nodes)]
		if cards, err := drawCards(deal, n, other); err != nil || !slices.Equal(cards, expected) {
			t.Errorf("%s and %s got cards %v and error %v, expected %v", n.Nick, other.Nick, cards, err, expected)
		}
		if cards, err := drawCards(deal, n); err == nil {
			t.Errorf("%s alone got cards %v, expected an error", n.Nick, cards)
		}
	}
}

func TestDealBecomesFinalWithEqualDecks(t *testing.T) {
	simulation := newSimulation(nil)
	report := runToFinalDeal(t, simulation)
	if ballot := report.Deal.Ballot(); ballot.Number != 0 || ballot.Seats != 0b111 || !bytes.Equal(ballot.Params, wire.Encode("first deal")) {
		t.Errorf("got ballot %+v, expected ballot 0 with all seats and the caller's agenda", ballot)
	}
	if len(report.Absent) > 0 || len(report.DroppedDeals) > 0 || simulation.Elapsed() >= time.Second {
		t.Errorf("got absent seats %v and dropped deals %v after %v, expected none and no timeout", report.Absent, report.DroppedDeals, simulation.Elapsed())
	}
	checkMajoritiesDrawSameCards(t, report.Deal, simulation.Nodes)

	messages := simulation.Nodes[0].Table().Messages()
	begin := messages[slices.IndexFunc(messages, func(m *game.Message) bool { return m.Kind == dealing.KindBegin })]
	for seat, n := range simulation.Nodes {
		expected := new(dealGame).DeriveItems(seat, n.Secret, begin.ID, nil)
		if items := report.Deal.Seal(seat).Items; !slices.EqualFunc(items, expected, slices.Equal) {
			t.Errorf("%s opened items %x, expected %x", n.Nick, items, expected)
		}
	}
}

func TestSilentSeatIsExcludedAndStillHoldsAKeyShare(t *testing.T) {
	simulation := newSimulation(map[int]game.OutboxMiddleware{2: silentOutbox})
	report := runToFinalDeal(t, simulation)
	if seats := report.Deal.Ballot().Seats; seats != 0b011 || !slices.Equal(report.Absent, []string{"carol"}) || len(report.Convicted) > 0 {
		t.Errorf("got seats %#b and verdict %+v, expected carol excluded, absent and not convicted", seats, report.Verdict)
	}
	if dropped := report.DroppedDeals; len(dropped) != 1 || dropped[0].Opened {
		t.Errorf("got dropped deals %+v, expected one with no opened cut", dropped)
	}
	checkMajoritiesDrawSameCards(t, report.Deal, simulation.Nodes)
}

func TestWithheldSealIsListedInTheDroppedDeal(t *testing.T) {
	withholdSeal := editOutbox(func(m *game.UnsignedMessage) bool { return m.Kind != dealing.KindSeal })
	report := runToFinalDeal(t, newSimulation(map[int]game.OutboxMiddleware{2: withholdSeal}))
	dropped := report.DroppedDeals
	if len(dropped) != 1 || !dropped[0].Opened || !slices.Equal(dropped[0].Unsealed, []string{"carol"}) || report.DroppedHash == (game.Hash{}) {
		t.Errorf("got dropped deals %+v and hash %s, expected one opened deal that carol did not seal", dropped, report.DroppedHash)
	}
}

func TestInvalidCommitConvictsAndExcludesItsAuthor(t *testing.T) {
	for name, c := range map[string]struct {
		edit           func(*dealing.Commit)
		expectedDetail string
	}{
		"item count that the game rejects": {func(c *dealing.Commit) { c.ItemCount = 2 }, "item count is 2"},
		"invalid key share":                {func(c *dealing.Commit) { c.Dealing.Shares[0][0] ^= 1 }, "dealt alice a key share"},
	} {
		t.Run(name, func(t *testing.T) {
			tamper := editOutbox(func(m *game.UnsignedMessage) bool {
				if body, err := wire.Decode[dealing.Commit](m.Body); m.Kind == dealing.KindCommit && err == nil {
					c.edit(&body)
					m.Body = wire.Encode(body)
				}
				return true
			})
			report := runToFinalDeal(t, newSimulation(map[int]game.OutboxMiddleware{1: tamper}))
			convicted := report.Convicted
			if len(convicted) != 1 || convicted[0].Nick != "bob" || convicted[0].Kind != dealing.BadKey || !strings.Contains(convicted[0].Detail, c.expectedDetail) {
				t.Errorf("got convictions %+v, expected bob's for %q", convicted, c.expectedDetail)
			}
			if seats := report.Deal.Ballot().Seats; seats != 0b101 {
				t.Errorf("the final deal has seats %#b, expected 0b101", seats)
			}
		})
	}
}

func TestRoundIsVoidAfterTheOnlyCallerTimesOut(t *testing.T) {
	simulation := newSimulation(map[int]game.OutboxMiddleware{0: editOutbox(func(m *game.UnsignedMessage) bool { return m.Round == 0 })})
	if err := simulation.Run(5*time.Minute, simulation.IsDone); err != nil {
		t.Fatal(err)
	}
	report := simulation.Nodes[1].Table().BuildReport(1).(*dealReport)
	if report.Status != game.Void || !slices.Equal(report.Absent, []string{"alice"}) || simulation.Elapsed() < time.Minute {
		t.Errorf("got verdict %+v after %v, expected void with alice absent after the caller timeout", report.Verdict, simulation.Elapsed())
	}
}
