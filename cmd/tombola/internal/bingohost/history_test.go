package bingohost

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

func TestHistoryKeepsBallsAndWinnersOfAbandonedRound(t *testing.T) {
	winner := bingo.Winner{Seat: "alice", Guest: "Ann", DisplayName: "Ann"}
	result := &bingo.Result{
		Round: 1, Status: game.Abandoned, FailureReason: "abandoned", AbandonedBalls: []int{7, 9},
		Prizes: []bingo.PrizeState{{Ball: 2, Number: 9, Holders: []bingo.Winner{winner}}},
	}
	h := new(history).update([]*bingo.Result{result})
	if len(h.abandonedRounds) != 1 || !slices.Equal(h.abandonedRounds[0].Balls, result.AbandonedBalls) {
		t.Errorf("the abandoned rounds are %+v, expected round 1 with the balls %v", h.abandonedRounds, result.AbandonedBalls)
	}
	if first := h.results[0]; first.FailureReason != "abandoned" || len(first.Prizes) != 1 || len(h.winsByHolder[holderID{"alice", "Ann"}]) != 1 {
		t.Errorf("the result is %+v and the wins are %v, expected the reason and Ann's prize", first, h.winsByHolder)
	}
}
