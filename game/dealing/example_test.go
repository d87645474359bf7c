package dealing_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

const (
	gameName = "deal"
	deckSize = 10
)

// A dealGame is the smallest game on this package: each seat commits to one
// secret number, and the only round is over when a deal is final.
type dealGame struct {
	table *game.TableView
	round *dealing.Round
	kinds map[game.Kind]game.KindSpec
}

func openDealGame(t *game.TableView) (game.Rules, error) {
	g := &dealGame{table: t, kinds: dealing.ListKinds(t.Protocol(), game.ProtocolViolation)}
	g.round = dealing.NewRound(dealing.Config{
		Table: t, Rules: g, RoundNumber: 1, DeckSize: deckSize,
		DomainPrefix: gameName + "/", ItemNoun: "numbers", LastPlayStep: 1,
	})
	return g, nil
}

// These methods implement dealing.Rules.

func (*dealGame) ValidateAgenda(agenda dealing.Agenda) error {
	if agenda.IsEnd {
		return errors.New("the agenda is the end of the table, expected a deal")
	}
	_, err := wire.Decode[string](agenda.Params)
	return err
}

func (*dealGame) ValidateItemCount(count int) error {
	if count != 1 {
		return fmt.Errorf("item count is %d, expected 1", count)
	}
	return nil
}

func (*dealGame) ValidateItems(_ int, items []dealing.Opaque) error {
	_, err := wire.Decode[uint8](items[0])
	return err
}

func (*dealGame) DeriveItems(_ int, secret game.Secret, beginID game.Hash, _ []byte) []dealing.Opaque {
	return []dealing.Opaque{wire.Encode(secret.DeriveKey("number", beginID)[0])}
}

func (g *dealGame) DescribePlay() dealing.Play {
	if deals := g.round.FinalDeals(); len(deals) > 0 {
		return dealing.Play{Deal: deals[0], FindLastStep: func(int) int { return 0 }}
	}
	return dealing.Play{}
}

// These methods implement game.Rules.

func (*dealGame) DescribeTrustModel() string               { return "No minority can read the deck." }
func (g *dealGame) ListKinds() map[game.Kind]game.KindSpec { return g.kinds }
func (g *dealGame) DescribeMessage(m *game.Message) string { return g.round.DescribeMessage(m) }
func (*dealGame) LastRound() int                           { return 1 }
func (*dealGame) BuildState(game.Viewpoint) game.State     { return nil }

func (g *dealGame) ValidateMessage(m *game.Message, seat int) (game.ApplyFunc, error) {
	apply, err := g.round.ValidateMessage(m, seat)
	if err != nil {
		return nil, err
	}
	return func() game.Effects { return apply().Effects }, nil
}

func (g *dealGame) ComputeProgress(int) game.Progress {
	if g.DescribePlay().Deal != nil {
		return game.Progress{Status: game.Finished, IsFinal: true}
	}
	return g.round.ComputeProgress()
}

func (g *dealGame) BuildReport(round int) game.Report {
	r, summary := &dealReport{Deal: g.DescribePlay().Deal}, g.round.BuildSummary()
	r.Status, r.Reason = g.ComputeProgress(round).Status, g.round.DescribeFailure()
	r.Absent = g.table.Nicks(summary.FindAbsentSeats(r.Status) &^ g.table.ConvictedSeats())
	r.DroppedDeals, r.DroppedHash = summary.ListDroppedDeals()
	if r.Deal != nil {
		r.ResultHash = r.Deal.ID()
	}
	return r
}

func (g *dealGame) NewPlayer(context *game.PlayerContext) game.Player {
	return dealPlayer{g.round.NewPlayer(context, dealStrategy{})}
}

// These methods implement game.BatchVerifier, which Shuffles require.

func (g *dealGame) VerifyBatch(batch []*game.Message) { g.round.VerifyBatch(batch) }

func (g *dealGame) CanDeferBatch(batch []*game.Message, seat int) bool {
	return g.round.CanDeferBatch(batch, seat)
}

type dealReport struct {
	game.Verdict
	Deal         *dealing.Deal `json:"-"` // nil unless it is final
	DroppedDeals []dealing.DroppedDeal
}

func (r *dealReport) Summary() string { return string(r.Status) }

type dealPlayer struct{ dealer *dealing.Player }

func (p dealPlayer) SendDueMessages(int) { p.dealer.SendDueMessages() }

func (dealPlayer) SubmitCommand(_ int, command game.Command) error {
	return &game.UnknownCommandError{Command: command}
}

type dealStrategy struct{}

func (dealStrategy) ChooseAgenda(game.Wait, bool) (dealing.Agenda, bool) {
	return dealing.Agenda{Params: wire.Encode("first deal")}, true
}

func (dealStrategy) BuildPrivateData(game.Hash) []byte { return nil }

// newSimulation returns three simulated seats, of which the first is the caller.
func newSimulation(cheats map[int]game.OutboxMiddleware) *sim.Simulation {
	return sim.New(sim.Config{
		Games: game.Catalog{gameName: openDealGame}, Callers: 1, Cheats: cheats,
		Charter: game.Charter{Name: "example", Game: gameName, SeatCount: 3, RoundCount: 1, MessageTimeout: time.Second, CallerTimeout: time.Minute},
	})
}

// Three seats make a deal on a simulated network.
func Example() {
	simulation := newSimulation(nil)
	if err := simulation.Run(time.Minute, simulation.IsDone); err != nil {
		panic(err)
	}
	table := simulation.Nodes[0].Table()
	deal := table.BuildReport(1).(*dealReport).Deal
	fmt.Println("shuffled by", table.Nicks(deal.Ballot().Seats))
	fmt.Println(deal.Deck().Len(), "cards, which any", deal.Key().Threshold(), "seats can decrypt")
	// Output:
	// shuffled by [alice bob carol]
	// 10 cards, which any 2 seats can decrypt
}
