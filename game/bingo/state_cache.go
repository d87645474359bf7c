package bingo

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// A stateCache holds the parts of a [State] that are expensive to build, so that
// a snapshot rebuilds only the rounds that have had a message.
type stateCache struct {
	key             stateCacheKey
	current, latest *RoundState
	results         []*Result    // shared with snapshots, so it is copied before a write
	isStale         map[int]bool // by round
}

// A stateCacheKey is what can change the results of all rounds at once.
type stateCacheKey struct {
	seatNick        string
	convictedSeats  game.SeatSet
	isLatestForked  bool // a second roster forks every round
	verdictRevision int
}

// invalidateRound marks the cached result of a round as stale.
func (c *stateCache) invalidateRound(round int) {
	if round <= len(c.results) {
		c.isStale[round] = true
	}
}

// update sets the rounds and the past results of s.
func (c *stateCache) update(g *Game, s *State, viewpoint game.Viewpoint, latestRound int) {
	currentRound := viewpoint.Round
	if c.key.seatNick != s.SeatNick {
		c.current, c.latest = nil, nil
	}
	s.LatestRound = g.findGame(latestRound).buildRoundState(viewpoint, latestRound, s.SeatNick, c.findRoundState(latestRound))
	s.CurrentRound = s.LatestRound
	if currentRound != latestRound {
		s.CurrentRound = g.buildRoundState(viewpoint, currentRound, s.SeatNick, c.findRoundState(currentRound))
	}
	c.current, c.latest = s.CurrentRound, s.LatestRound

	key := stateCacheKey{s.SeatNick, g.table.ConvictedSeats(), s.LatestRound.Status == game.Forked, viewpoint.VerdictRevision}
	if key != c.key || c.isStale == nil {
		c.key, c.results, c.isStale = key, nil, map[int]bool{}
	}
	s.PastResults = c.listResults(max(0, latestRound-1), func(round int) *Result {
		return new(buildResult(viewpoint.BuildReport(round).(*Verdict), nil, s.SeatNick))
	})
}

// findRoundState returns the last state that was built for a round, or nil.
func (c *stateCache) findRoundState(round int) *RoundState {
	for _, s := range []*RoundState{c.latest, c.current} {
		if s != nil && s.Round == round {
			return s
		}
	}
	return nil
}

// listResults returns the results of rounds 1 to lastRound. It calls build for
// those that are missing or stale.
func (c *stateCache) listResults(lastRound int, build func(round int) *Result) []*Result {
	if len(c.isStale) > 0 {
		c.results = slices.Clone(c.results)
		for round := range c.isStale {
			c.results[round-1] = build(round)
		}
		clear(c.isStale)
	}
	for len(c.results) < lastRound {
		c.results = append(c.results, build(len(c.results)+1))
	}
	return slices.Clip(c.results[:lastRound])
}
