package bingo

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
)

func TestAmbiguousHolderNamesAreDistinguished(t *testing.T) {
	v := &Verdict{Balls: []int{7}, Tickets: []Ticket{
		{Holder: "Ann (via bob)", Seat: "Ann (via bob)"},
		{Holder: "Ann (via bob)", Seat: "bob", Guest: "Ann"},
		{Holder: "carol (via bob)", Seat: "bob", Guest: "carol"},
		{Holder: "carol", Seat: "carol"},
		{Holder: "Di (via carol) (via bob)", Seat: "bob", Guest: "Di (via carol)"},
	}}
	v.Prizes, v.Awards = []AwardedPrize{{Ball: 1}}, []Award{{Ball: 1, Tickets: []int{0, 1, 2, 4}}}
	var names []string
	for _, winner := range buildResult(v, nil, "bob").Prizes[0].Holders {
		names = append(names, winner.DisplayName)
	}
	if expected := []string{"Ann (via bob)", "Ann", "carol (via bob)", "Di (via carol) (via bob)"}; !slices.Equal(names, expected) {
		t.Errorf("got display names %q, expected %q", names, expected)
	}
}

// Evidence of a fork can arrive after later rounds have been played.
func TestStateCacheRebuildsOnlyStaleResults(t *testing.T) {
	var builtRounds []int
	status := game.Finished
	build := func(round int) *Result {
		builtRounds = append(builtRounds, round)
		return &Result{Round: round, Status: status}
	}
	cache := stateCache{isStale: map[int]bool{}}
	cache.listResults(2, build)
	before := cache.listResults(3, build)
	status = game.Forked
	cache.invalidateRound(1)
	cache.invalidateRound(4)
	after := cache.listResults(3, build)
	if expected := []int{1, 2, 3, 1}; !slices.Equal(builtRounds, expected) {
		t.Errorf("built rounds %v, expected %v", builtRounds, expected)
	}
	if before[0].Status != game.Finished || after[0].Status != game.Forked || !slices.Equal(before[1:], after[1:]) {
		t.Errorf("round 1 was %s and is %s, expected finished and forked with the other rounds unchanged", before[0].Status, after[0].Status)
	}
}

// The caller role can move to another node and return in a later round.
func TestStaleRequestCallsNoBallInNewRound(t *testing.T) {
	h := host{mode: ManualHost, request: hostRequest{round: 1, ballCount: 60}}
	state := &State{LatestRound: &RoundState{Round: 2, Phase: PhasePlaying}, Host: HostState{IsCaller: true}}
	if err := h.submitCallerCommand(state, SetAutoCall{}); err != nil || h.isBallRequested(2, 1) {
		t.Errorf("got request %+v and error %v, expected no ball of round 2", h.request, err)
	}
}
