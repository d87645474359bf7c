package bingo

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// A summary is what stays in memory of an evicted round.
type summary struct {
	progress     game.Progress
	verdict      *Verdict // nil if a Close has replaced the round
	outcome      *outcome // nil without an active draw
	dealing      *dealing.Summary
	hasSecretKey bool
}

// buildSummary returns the round's summary, without its progress.
func (r *round) buildSummary() *summary {
	s := &summary{verdict: new(r.buildVerdict()), dealing: r.dealing.BuildSummary(), hasSecretKey: r.hasSecretKey()}
	if d := r.findActiveDraw(); d != nil {
		s.outcome = new(r.buildOutcome(d))
	}
	return s
}

func (r *round) getOrBuildSummary() *summary {
	if r.summary != nil {
		return r.summary
	}
	return r.buildSummary()
}

// EvictRound implements [game.RoundEvicter].
func (g *Game) EvictRound(number int) {
	s := g.lookupRound(number).getOrBuildSummary()
	s.progress = g.ComputeProgress(number)
	s.progress.Events = nil // they have been emitted
	if s.outcome != nil {
		s.outcome.detach()
	}
	if s.progress.IsUnplayed {
		s.verdict = nil
	}
	g.rounds[number-g.table.FirstRound()] = &round{Game: g, number: uint32(number), summary: s}
}

// ResetRound implements [game.RoundEvicter].
func (g *Game) ResetRound(number int) {
	g.rounds[number-g.table.FirstRound()] = newRound(g, uint32(number))
}
