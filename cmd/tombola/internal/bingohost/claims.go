package bingohost

import (
	"context"
	"slices"
	"sync"

	"github.com/tombola-p2p/tombola/game/bingo"
)

// A BingoClaim is a guest's call of bingo. It does not affect the result, and an invalid
// one has no penalty.
type BingoClaim struct {
	Name       string `json:"name"`
	Ball       int    `json:"ball"`  // the number of calls when it was made
	IsValid    bool   `json:"valid"` // the guest won a prize on the last ball
	WonPattern string `json:"won"`   // the pattern of their latest prize in the round, if any
}

// A claimList holds the claims of one round that the host has not dismissed.
type claimList struct {
	mu     sync.Mutex
	claims []BingoClaim
	round  int
}

func (l *claimList) list(s *Snapshot) []BingoClaim {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.round != s.Round {
		return []BingoClaim{}
	}
	return append([]BingoClaim{}, l.claims...)
}

// add replaces the guest's earlier claim, so that one guest cannot displace the others'.
func (l *claimList) add(s *Snapshot, claim BingoClaim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.round != s.Round {
		l.claims, l.round = nil, s.Round
	}
	l.claims = append(slices.DeleteFunc(l.claims, func(other BingoClaim) bool { return other.Name == claim.Name }), claim)
	l.claims = l.claims[max(0, len(l.claims)-maxClaims):]
}

// DismissClaim removes the claim of the guest with that name, if there is one.
func (c *Controller) DismissClaim(name string) {
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	c.claims.claims = slices.DeleteFunc(c.claims.claims, func(claim BingoClaim) bool { return claim.Name == name })
}

// RecordClaim records guest's bingo claim for display to the host, and returns it. It pauses
// the timer and, if the claim is valid, reveals the winners of the last ball.
func (c *Controller) RecordClaim(guest Guest) BingoClaim {
	s, latestWinBall := c.TakeSnapshot(), 0
	claim := BingoClaim{Name: guest.Name, Ball: len(s.Balls)}
	tickets, wins := s.SelectTicketsAndWins(guest)
	if len(tickets) > 0 && c.isManualCaller(s) {
		// It is rejected only if the seat has stopped calling, and then no timer runs.
		_ = c.session.SubmitCommand(context.Background(), bingo.SetAutoCall{IsEnabled: false})
	}
	for _, win := range wins {
		if win.Round == s.Round && win.Ball >= latestWinBall {
			claim.IsValid, claim.WonPattern, latestWinBall = win.Ball == len(s.Balls), win.Pattern, win.Ball
		}
	}
	if claim.IsValid {
		c.RevealWinners(s.Round, claim.Ball)
	}
	c.claims.add(s, claim)
	return claim
}
