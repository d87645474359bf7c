package bingo_test

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// attackAsOpener stops the opener's node, and signs with its key any Close or
// Depart for any round so far, under any roster that the table has had.
func (run *seriesRun) attackAsOpener() {
	opener, rng := run.Nodes[0], run.rng
	t := opener.Table()
	var rosters []*game.TableView
	for index := range t.MessageCount() {
		if m, err := t.ReadMessage(index); err == nil && t.LookupRoster(m.ID) != nil {
			rosters = append(rosters, t.LookupRoster(m.ID))
		}
	}
	var forged []*game.Message
	for range 1 + rng.IntN(4) {
		roster := sim.Pick(rng, rosters...)
		round := roster.FirstRound() + rng.IntN(max(1, t.LastRound()-roster.FirstRound()+1))
		forged = append(forged, run.forgeClose(roster, round)...)
	}
	opener.Kill()
	opener.IsHonest, run.isOpenerHostile = false, true
	for _, m := range forged {
		recipient := sim.Pick(rng, run.Nodes[1:]...)
		run.ScheduleAfter(0, func() {
			for _, n := range run.Nodes[1:] {
				if n == recipient || rng.IntN(2) == 0 {
					n.Deliver(m)
				}
			}
		})
	}
}

// forgeClose returns a Close with random seats and mode, and what might make nodes follow it.
func (run *seriesRun) forgeClose(roster *game.TableView, round int) []*game.Message {
	rng, secret := run.rng, run.Nodes[0].Secret
	own, isSeated := roster.SeatOf(secret.ID())
	if !isSeated {
		return nil
	}
	self := roster.Seats()[own]
	if rng.IntN(5) == 0 {
		return []*game.Message{secret.Sign(roster.Scope(), self.BuildDepart(round))}
	}
	closing := game.Closing{
		Round: round, Settings: roster.Charter().Settings, IsEnd: rng.IntN(4) == 0, Seats: []*game.Seat{self},
		Mode: sim.Pick(rng, membership.Proposed, membership.ByDepartures, membership.ByDepartures, membership.Forced),
	}
	if !closing.IsEnd {
		others := slices.DeleteFunc(slices.Clone(roster.Seats()), func(seat *game.Seat) bool { return seat == self || rng.IntN(2) == 0 })
		closing.Seats = append(closing.Seats, others...)
	}
	m := secret.Sign(roster.Scope(), roster.BuildClose(closing))
	return []*game.Message{m, secret.Sign(m.ID, game.UnsignedMessage{Kind: wire.KindFollow})}
}
