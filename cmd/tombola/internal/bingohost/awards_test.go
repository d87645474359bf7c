package bingohost

import (
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

func TestClaimPausesTimerAndStaysUntilDismissed(t *testing.T) {
	fx := newFixture(t, ticket.Ball90.Format(), 10, bingo.ManualHost)
	fx.addGuest("Ann", 1)
	fx.startRound(1)
	fx.requireNoError(fx.submit(bingo.SetAutoCall{IsEnabled: true}))
	fx.advanceTime(time.Second)
	fx.RecordClaim(fx.Registry().Guests[0])
	fx.advanceTime(time.Minute)
	fx.expectBallCount(1)
	fx.requireNoError(fx.submit(bingo.CallBall{Round: 1, Ball: 2}))
	fx.advanceTime(time.Second)
	fx.expectBallCount(2)
	if claims := fx.BuildControls(fx.TakeSnapshot()).Claims; len(claims) != 1 || claims[0] != (BingoClaim{Name: "Ann", Ball: 1}) {
		t.Errorf("claims are %+v, expected Ann's of call 1", claims)
	}
	fx.DismissClaim("Ann")
	if claims := fx.BuildControls(fx.TakeSnapshot()).Claims; len(claims) != 0 {
		t.Errorf("claims are %+v after the dismissal, expected none", claims)
	}
}

func TestOnlyWinningSerialRevealsHeldPrize(t *testing.T) {
	fx := newFixture(t, ticket.Format{Style: ticket.Classic, Deck: 8}, 100, bingo.ManualHost)
	paperRegistry, batch, err := paperticket.IssueBatch(fx.home, fx.format(), 60)
	fx.requireNoError(err)
	sold := paperRegistry.GenerateTickets(batch)
	_, err = fx.SellTickets(sold)
	fx.requireNoError(err)
	fx.startRound(1)
	fx.requireNoError(fx.submit(bingo.SetAutoCall{IsEnabled: true}))
	fx.advanceTime(10 * testCallInterval)
	fx.RevealWinners(1, 1) // from a stale page
	fx.expectError(fx.PassOverWinner(t.Context(), 1, 0, "nobody"), "does not hold prize 1")
	fx.expectError(fx.PassOverWinner(t.Context(), 1, 1, "nobody"), "prize index is 1")
	fx.expectError(fx.CancelRound(t.Context(), 1, " "), "needs a reason")
	isRevealed := false
	for _, paper := range sold {
		if isHeld := fx.TakeSnapshot().IsHeld; isHeld == isRevealed {
			t.Fatalf("before the check of %v, IsHeld is %v, expected %v", paper.Serial, isHeld, !isRevealed)
		}
		isRevealed = fx.CheckTicket(paper).HasWon[0] || isRevealed
	}
	if s := fx.TakeSnapshot(); s.IsHeld || !s.IsClosable {
		t.Fatalf("the board is %+v, expected it revealed and closable", s.Board)
	}
	fx.requireNoError(fx.SetHoldWinners(false))
	fx.advanceTime(time.Second)
	if phase := fx.TakeSnapshot().Phase; phase != bingo.PhaseOver {
		t.Errorf("the phase is %s with holding off, expected over", phase)
	}
}
