// Package bingo implements the rules of bingo for package game.
//
// In each round the seats first make a deal with package dealing: an encrypted
// deck that each has shuffled and none can read, and the tickets that each has
// committed to (deal_rules.go). The caller then calls the balls (call.go), a
// majority decrypts each (share.go, draw.go), and every seat states who won
// (winner.go). player.go is an honest seat, and host.go executes a host's
// commands. protocol1.go has the rules that apply only to stored tables of
// protocol 1.
//
// With an audience cut, the order of the balls follows from a statement that a
// phone can check (draw_statement.go, draw_record.go), and the seats publish the
// deck's key after the round (key_share.go).
package bingo

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Name is bingo's name in a charter.
const Name = "bingo"

// DomainPrefix starts each of bingo's hash domains.
const DomainPrefix = "bingo/"

// A Game is bingo under one roster. It implements [game.Rules].
type Game struct {
	table         *game.TableView
	settings      Settings
	kinds         map[game.Kind]game.KindSpec // shared by all rosters
	rounds        []*round                    // from the roster's first to the current one
	previous      *Game                       // under the roster before, or nil
	firstSettings *Settings                   // the charter's
	cache         *stateCache                 // shared by all rosters

	guestBackups *guestBackupStore // shared by all rosters

	effects game.Effects // of the message that is being applied
}

var (
	_ game.BatchVerifier = (*Game)(nil)
	_ game.RoundEvicter  = (*Game)(nil)
)

// Open validates a table's settings, and returns its rules.
func Open(t *game.TableView) (game.Rules, error) {
	settings, err := wire.Decode[Settings](t.Charter().Settings)
	if err == nil {
		err = settings.Check()
	}
	if err != nil {
		return nil, err
	}
	if t.Charter().WitnessCount > 0 || t.Charter().NoCaller {
		return nil, fmt.Errorf("bingo has a caller and no witnesses, since every seat checks the deal; the charter has %d witnesses and NoCaller %t",
			t.Charter().WitnessCount, t.Charter().NoCaller)
	}
	if settings.Pace > t.Charter().CallerTimeout {
		return nil, fmt.Errorf("the pace (%v) is longer than the longest pause (%v)", settings.Pace, t.Charter().CallerTimeout)
	}
	if settings.CutMethod != dealing.NoCut && t.Protocol() == wire.Protocol1 {
		return nil, fmt.Errorf("the cut method is %q, which needs protocol 2", settings.CutMethod)
	}
	g := &Game{table: t, settings: settings}
	g.rounds = []*round{newRound(g, uint32(t.FirstRound()))}
	return g, g.inherit()
}

// Settings returns the table's settings.
func (g *Game) Settings() Settings { return g.settings }

// DescribeTrustModel implements [game.Rules].
func (g *Game) DescribeTrustModel() string { return g.DescribeRosterTrust(g.countCheckingSeats()) }

// DescribeRosterTrust implements [game.RosterTrustDescriber].
func (g *Game) DescribeRosterTrust(seatCount int) string {
	t := g.table
	switch {
	case seatCount == 1 && g.settings.CutMethod == dealing.CutByPhones:
		return "One seat: players trust this one machine, unless their own phones cut the deck and check the draw."
	case seatCount == 1 && g.settings.CutMethod == dealing.CutByDice:
		return "One seat: players trust this one machine, unless they see dice cut the deck and then check the draw."
	case seatCount == 1:
		return "One seat: players trust this one machine."
	case seatCount == 2:
		return "Two seats: neither can place or foresee a ball, but either can stop the game by quitting."
	case len(t.Charter().Admit) == 0 && len(t.Charter().Roots) == 0:
		return "Open table: nobody can place a ball, but one person holding most seats could foresee a deal and void it."
	default:
		return "Admitted cards only: nobody can place a ball, nor foresee one while most seats are honest."
	}
}

// ListKinds implements [game.Rules].
func (g *Game) ListKinds() map[game.Kind]game.KindSpec { return g.kinds }

// LastRound implements [game.Rules].
func (g *Game) LastRound() int { return g.table.FirstRound() + len(g.rounds) - 1 }

// lookupRound returns a round that the roster has reached.
func (g *Game) lookupRound(number int) *round { return g.rounds[number-g.table.FirstRound()] }

// ValidateMessage implements [game.Rules].
func (g *Game) ValidateMessage(m *game.Message, seat int) (game.ApplyFunc, error) {
	r := g.lookupRound(int(m.Round))
	apply, err := r.validateMessage(m, seat)
	if err != nil {
		return nil, err
	}
	return func() game.Effects {
		apply()
		g.cache.invalidateRound(int(m.Round))
		g.addRoundIfDue(r)
		return g.effects.Take()
	}, nil
}

// addRoundIfDue adds the next round if r is the last, and has a result.
func (g *Game) addRoundIfDue(r *round) {
	if int(r.number) != g.LastRound() || g.LastRound() >= g.table.Charter().RoundCount {
		return
	}
	if status := r.computeStatus(); status == game.Finished || status == game.Forked {
		g.rounds = append(g.rounds, newRound(g, r.number+1))
	}
}
