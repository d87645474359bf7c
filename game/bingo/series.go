package bingo

import (
	"errors"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

var (
	_ game.Reconfigurable    = (*Game)(nil)
	_ game.SettingsDescriber = (*Game)(nil)
	_ game.Proxy             = (*player)(nil)
	_ game.Leaver            = (*player)(nil)
)

// inherit links g to the rules of the previous roster, if there is one.
func (g *Game) inherit() error {
	previous, exists := g.table.PreviousRules().(*Game)
	if !exists {
		g.firstSettings, g.cache, g.guestBackups = &g.settings, &stateCache{}, newGuestBackupStore()
		g.kinds = listKinds(g.table.Protocol())
		return nil
	}
	g.previous, g.firstSettings, g.cache, g.guestBackups = previous, previous.firstSettings, previous.cache, previous.guestBackups
	g.kinds = previous.kinds
	if expected := g.firstSettings.WithFormat(g.settings.Format); g.settings != expected {
		return fmt.Errorf("the settings are %+v, expected %+v: only the format can change", g.settings, expected)
	}
	return nil
}

// findGame returns the rules under which round is played: g, or an earlier roster's.
func (g *Game) findGame(round int) *Game {
	for g.previous != nil && round < g.table.FirstRound() {
		g = g.previous
	}
	return g
}

// CheckSeats implements [game.Reconfigurable]. A later roster may be the opener
// alone, so that the table goes on whoever leaves.
func (g *Game) CheckSeats(seats []*game.Seat) error {
	hasTickets := len(seats) > 1 || g.settings.Play || g.settings.Tickets > 1
	if !g.table.HasRoster() && !hasTickets && len(seats) < g.table.Charter().SeatCount && !g.settings.Hosted {
		return errors.New("nobody would hold a ticket; wait for a player")
	}
	return nil
}

// DescribeSeatPolicy implements [game.Reconfigurable].
func (g *Game) DescribeSeatPolicy() game.SeatPolicy {
	last := g.LastRound()
	return game.SeatPolicy{
		AcceptsLatecomers: last < g.table.Charter().RoundCount || !g.HasBegun(last),
		NeedsApproval:     g.settings.Hosted,
		CanAbandonRound:   true,
	}
}

// FindVanishedSeats implements [game.Reconfigurable].
func (g *Game) FindVanishedSeats(round int) game.SeatSet {
	if round <= g.table.FirstRound() || g.lookupRound(round-1).summary != nil {
		return 0
	}
	return g.lookupRound(round-1).dealing.FindMissingSeats() & g.findAvailableSeats()
}

// DescribeSettings implements [game.SettingsDescriber].
func (g *Game) DescribeSettings() string { return g.settings.Format.Describe() }

// countCheckingSeats returns how many seats verify the draw and hold its key shares.
func (g *Game) countCheckingSeats() int {
	t := g.table
	if !t.HasRoster() && g.settings.Hosted {
		return max(1, len(t.ListStayingSeats())) // a host starts with the seats that are taken
	}
	if !t.HasRoster() {
		return t.Charter().SeatCount
	}
	r := g.lookupRound(g.LastRound())
	if progress := g.ComputeProgress(g.LastRound()); r.summary != nil || progress.Status != game.Unfinished || progress.IsUnplayed ||
		(!progress.IsCommitted && !t.CanContinue()) {
		return len(t.Seats()) // the table is over, and these seats played it
	}
	missing := r.dealing.FindMissingSeats() &^ t.ConvictedSeats()
	return max(1, (t.AllSeats() &^ t.DepartedSeats() &^ missing).Len())
}

// hasSuperseded reports whether g's roster replaced the previous one in a round, and plays it anew.
// After a forced Close, that is the round after the one that the Close names.
func (g *Game) hasSuperseded(number int) bool {
	return g.previous != nil && g.table.FirstRound() == number && g.previous.LastRound() >= number
}

// findSupersededDealing returns the deals of a round under the previous roster, or nil.
func (g *Game) findSupersededDealing(number int) *dealing.Round {
	if !g.hasSuperseded(number) {
		return nil
	}
	return g.previous.lookupRound(number).dealing
}

// addSupersededDeals adds to v the deals that were dropped in its round under earlier rosters.
func (g *Game) addSupersededDeals(v *Verdict, number int) {
	for ; g.hasSuperseded(number); g = g.previous {
		dropped, hash := g.previous.lookupRound(number).getOrBuildSummary().dealing.ListSupersededDeals()
		v.Dropped = append(dropped, v.Dropped...)
		if hash != (game.Hash{}) {
			v.DroppedHash = wire.HashWithDomain(DomainPrefix+"superseded", hash[:], v.DroppedHash[:])
		}
	}
}
