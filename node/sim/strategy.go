package sim

import (
	"math/rand/v2"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// A route says which nodes get a coalition's message, and when.
type route struct {
	recipients game.SeatSet // by node index
	delayIndex int          // into strategy.delays
	isWithheld bool         // until a later move releases it, if one does
}

const (
	allNodes   = ^game.SeatSet(0)
	delayCount = 6
)

// Pick returns one of options at random.
func Pick[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

func pickRoute(rng *rand.Rand) route {
	return route{
		recipients: Pick(rng, allNodes, game.SeatSet(rng.Uint64())),
		delayIndex: Pick(rng, 0, 0, rng.IntN(delayCount)),
	}
}

// complement returns the route to the nodes that r leaves out.
func (r route) complement() route {
	r.recipients = ^r.recipients
	return r
}

// A strategy is a coalition's behaviour in one run. Each run gets a narrow one,
// which reaches a deep attack far more often than uniform choices would.
type strategy struct {
	routes      map[game.Kind]route // of the honest player's messages that it tampers with
	tamperRate  float64
	forgedKinds []game.Kind
	splitKind   game.Kind // goes to some nodes, while the rest get evidence against its author

	reactionChance     float64 // of a move after an honest node's message
	moveInterval       time.Duration
	releaseChance      float64
	equivocationChance float64
	invalidChance      float64
	// isStealthy keeps to empty slots while a round is undecided: a convicted seat loses its influence.
	isStealthy       bool
	answersProbes    bool
	forgesHeartbeats bool // with honest seats' nonces, and with false summaries

	delays     [delayCount]time.Duration
	relayDelay time.Duration
}

func newStrategy(rng *rand.Rand, config CoalitionConfig, charter game.Charter) strategy {
	deadline := charter.MessageTimeout
	s := strategy{
		routes:             map[game.Kind]route{},
		tamperRate:         Pick(rng, 1, 1, 0.5),
		reactionChance:     Pick(rng, 0, 0.05, 0.2, 0.5),
		moveInterval:       Pick(rng, deadline/3, deadline, 5*deadline, charter.CallerTimeout/3),
		releaseChance:      Pick(rng, 0, 0.1, 0.4),
		equivocationChance: Pick(rng, 0, 0, 0.2, 0.7),
		invalidChance:      Pick(rng, 0, 0, 0, 0.1),
		isStealthy:         rng.IntN(2) == 0,
		answersProbes:      rng.IntN(4) > 0,
		forgesHeartbeats:   rng.IntN(4) == 0,
		// Around a deadline, some nodes' timers have expired and others' have not.
		delays:     [delayCount]time.Duration{0, deadline / 2, deadline * 9 / 10, deadline * 99 / 100, deadline * 21 / 20, 2 * deadline},
		relayDelay: Pick(rng, 0, deadline/20, deadline/4),
	}
	if rng.IntN(4) == 0 {
		s.splitKind = Pick(rng, config.DecisiveKinds...)
	}
	tamperShare, forgeShare := Pick(rng, 0.1, 0.2, 0.4), Pick(rng, 0.15, 0.4, 1)
	for _, kind := range config.Kinds {
		if rng.Float64() < tamperShare {
			r := route{recipients: Pick(rng, allNodes, game.SeatSet(rng.Uint64())), delayIndex: rng.IntN(delayCount)}
			s.routes[kind] = Pick(rng, r, route{isWithheld: true})
		}
		if rng.Float64() < forgeShare {
			s.forgedKinds = append(s.forgedKinds, kind)
		}
	}
	return s
}

func (s *strategy) chooseRoute(rng *rand.Rand, kind game.Kind) route {
	if r, isTampered := s.routes[kind]; isTampered && rng.Float64() < s.tamperRate {
		return r
	}
	return route{recipients: allNodes}
}

// chooseKinds returns the consecutive kinds of one move.
func (s *strategy) chooseKinds(rng *rand.Rand) []game.Kind {
	if len(s.forgedKinds) == 0 {
		return nil
	}
	kinds := s.forgedKinds[rng.IntN(len(s.forgedKinds)):]
	return kinds[:min(len(kinds), Pick(rng, 1, 2, 4))]
}
