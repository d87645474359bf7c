package bingohost

import (
	"testing"

	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

func TestChangeFormatIsRejectedWhileStartAwaitsFirstRoster(t *testing.T) {
	fx := &fixture{t: t, home: store.NewHome(t.TempDir()), mode: bingo.ManualHost}
	config := buildSimulationConfig(ticket.Ball90.Format(), 10)
	config.Charter.SeatCount, config.FreeSeats = 4, 1
	fx.Simulation = sim.New(config)
	fx.openController()
	fx.Nodes[0].Step()
	if fx.TakeSnapshot().Table.HasRoster {
		t.Fatal("the table has a roster, expected none while a seat is free")
	}
	fx.requireNoError(fx.StartRound(t.Context(), 1, bingo.DefaultPrizes(ticket.Ball90)))
	fx.expectError(fx.ChangeFormat(t.Context(), ticket.Ball75), ErrRoundStarted.Error())
}

func TestChangeFormatIsRejectedWhileStartAwaitsSuccessorRoster(t *testing.T) {
	fx := newFixture(t, ticket.Ball90.Format(), 10, bingo.ManualHost)
	fx.requireNoError(fx.ChangeFormat(t.Context(), ticket.Ball75))
	fx.requireNoError(fx.StartRound(t.Context(), 1, bingo.DefaultPrizes(ticket.Ball75)))
	fx.expectError(fx.ChangeFormat(t.Context(), ticket.Classic), ErrRoundStarted.Error())
}
