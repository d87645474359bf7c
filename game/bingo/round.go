package bingo

import (
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// A round is the state that the valid messages of one round produce.
type round struct {
	*Game
	number  uint32
	summary *summary // set instead of the other fields while the round is evicted

	dealing     *dealing.Round
	drawsByDeal map[*dealing.Deal]*draw
	finalDraws  []*draw // of the final deals, by ballot

	statementsByDeckID map[game.Hash]*cachedStatement

	announcedDraw    *draw               // that of the last Dealt event
	drawsByShareID   map[game.Hash]*draw // for each Share that covers the whole deck
	annotations      map[game.Hash]*annotation
	shareProofs      dealing.ProofCache[*deck.Partial]
	calledBallCounts map[int]int  // by seat, the highest ball that it has called
	endingSeats      game.SeatSet // signed a protocol 1 End

	events []game.Event
}

func newRound(g *Game, number uint32) *round {
	r := &round{
		Game: g, number: number,
		drawsByDeal: map[*dealing.Deal]*draw{}, drawsByShareID: map[game.Hash]*draw{}, calledBallCounts: map[int]int{},
		statementsByDeckID: map[game.Hash]*cachedStatement{}, annotations: map[game.Hash]*annotation{},
	}
	r.dealing = dealing.NewRound(dealing.Config{
		Table: g.table, Rules: dealRules{r}, RoundNumber: number, DeckSize: g.settings.Format.Deck, CutMethod: g.settings.CutMethod,
		DomainPrefix: DomainPrefix, ItemNoun: "tickets", LastPlayStep: g.winnerStep(),
		BeginDelay: r.computeBeginDelay(), IsHosted: g.settings.Hosted,
		FindSupersededRound: func() *dealing.Round { return g.findSupersededDealing(int(number)) },
		FindVanishedSeats:   func() game.SeatSet { return g.FindVanishedSeats(int(number)) },
	})
	return r
}

// computeBeginDelay returns the time before the round in which players can read
// the previous round's result.
func (r *round) computeBeginDelay() time.Duration {
	if r.number == 1 {
		return 0
	}
	return 2 * r.settings.Pace
}

func (r *round) validateMessage(m *game.Message, seat int) (apply func(), err error) {
	switch m.Kind {
	case KindCall:
		return r.validateCall(m, seat)
	case KindShare:
		return r.validateShare(m, seat)
	case KindWinner:
		return r.validateWinner(m, seat)
	case KindKeyHandover:
		return r.validateKeyHandover(m, seat)
	case KindKeyShare:
		return r.validateKeyShare(m, seat)
	case KindAnnotation:
		return r.validateAnnotation(m, seat)
	case KindGuestBackup:
		return r.validateGuestBackup(m, seat)
	case KindEnd:
		return r.validateProtocol1End(m, seat)
	}
	applyToDealing, err := r.dealing.ValidateMessage(m, seat)
	if err != nil {
		return nil, err
	}
	return func() { r.handleDealingEffects(applyToDealing()) }, nil
}

func (r *round) handleDealingEffects(effects dealing.Effects) {
	r.effects.Violations = append(r.effects.Violations, effects.Violations...)
	r.effects.DecidedCloseIDs = effects.DecidedCloseIDs
	if b, t := effects.BegunBallot, r.table; b != nil {
		r.events = append(r.events, Began{int(r.number), t.Seats()[b.Caller].Nick, t.Nicks(t.AllSeats() &^ b.Seats), decodePrizes(b)})
	}
	if effects.UncutDeckID != (game.Hash{}) {
		r.events = append(r.events, CutDue{int(r.number), r.getOrBuildStatement(effects.UncutDeckID).code})
	}
	if effects.FinalDeal != nil {
		r.startDraw(r.getOrAddDraw(effects.FinalDeal))
	}
}

func (r *round) computeStatus() game.Status {
	switch {
	case r.isForked():
		return game.Forked
	case len(r.finalDraws) > 0 && r.isOver(r.findActiveDraw()):
		return game.Finished
	case r.dealing.IsVoid():
		return game.Void
	default:
		return game.Unfinished
	}
}

// isForked reports whether two final deals have each given a result.
func (r *round) isForked() bool {
	if r.isProtocol1() {
		return r.isProtocol1Forked()
	}
	openedCount := 0
	for _, d := range r.finalDraws {
		if d.isOpened() {
			openedCount++
		}
	}
	return openedCount > 1
}

// findActiveDraw returns the draw of the final deal, or nil if there is none or
// the round has forked. Of several, it prefers one that has opened a ball.
func (r *round) findActiveDraw() *draw {
	if len(r.finalDraws) == 0 || r.isForked() {
		return nil
	}
	return r.finalDraws[max(0, slices.IndexFunc(r.finalDraws, (*draw).isOpened))]
}

func (r *round) newStepID(kind game.Kind, ballot uint32, index int) game.StepID {
	return game.StepID{Round: r.number, Ballot: ballot, Kind: kind, Index: uint32(index)}
}
