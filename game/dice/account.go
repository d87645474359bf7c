package dice

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// An account is a card holder's state between two rosters. It outlasts the seat,
// so that joining again gives no new chips.
type account struct {
	seat     *game.Seat // the holder's last application that had a channel
	chips    wager.Chips
	betCount int
	isOut    bool // that application's channel has ended without a Stay
	isAbsent bool // the house has closed it out, or suspended its channel

	suspendedChannel *playerChannel // nil once a Handover has referenced its ending
}

// An opening is what a roster's channels start from: a Bank in the first roster,
// and its predecessor's Handover in any other.
type opening struct {
	id       game.Hash
	key      *signidice.PublicKey
	accounts []account
}

func (o *opening) findAccountIndex(seat *game.Seat) int {
	return slices.IndexFunc(o.accounts, func(a account) bool { return a.seat.HasSameHolder(seat) })
}

func (o *opening) setAccount(a account) {
	if index := o.findAccountIndex(a.seat); index >= 0 {
		o.accounts[index] = a
	} else {
		o.accounts = append(o.accounts, a)
	}
}

// listOpenings returns the roster's openings. It has at most one, unless the house has equivocated.
func (g *Game) listOpenings() []*opening {
	if g.previous == nil {
		return g.banks
	}
	var openings []*opening
	for _, h := range g.previous.handovers {
		if h.closeID == g.table.Scope() {
			openings = append(openings, &h.opening)
		}
	}
	return openings
}

// findOpening returns the roster's opening with an ID.
func (g *Game) findOpening(id game.Hash) (*opening, error) {
	for _, o := range g.listOpenings() {
		if o.id == id {
			return o, nil
		}
	}
	return nil, fmt.Errorf("ref %.8s is not a valid Bank, or the Handover to this roster", id)
}

// selectOpening returns the opening that applies to a channel without a Ready, or
// nil before the Bank. Validation must use findOpening instead.
func (g *Game) selectOpening() *opening {
	if openings := g.listOpenings(); len(openings) > 0 {
		return openings[0]
	}
	return nil
}

// listActiveSeats returns the players that have a channel after start, in seat order.
func (g *Game) listActiveSeats(start *opening) []int {
	return slices.DeleteFunc(slices.Collect(g.playerSeats().All()), func(seat int) bool { return g.getOrAddChannel(seat).findAccount(start).isOut })
}

// findAccount returns the player's account at start, which may be nil.
func (channel *playerChannel) findAccount(start *opening) account {
	seat := channel.table.Seats()[channel.seat]
	if start == nil || start.findAccountIndex(seat) < 0 {
		return account{seat: seat, chips: channel.settings.Chips}
	}
	a := start.accounts[start.findAccountIndex(seat)]
	if a.seat.ApplicationID() != seat.ApplicationID() {
		return account{seat: seat, chips: a.chips, betCount: a.betCount}
	}
	return a
}

// computeOpeningBalances returns the channel's balances at start, which may be nil.
// Each roster divides what remains of the bankroll equally among its players.
func (channel *playerChannel) computeOpeningBalances(start *opening) Balances {
	bankroll := channel.settings.Bankroll
	if start != nil {
		for _, a := range start.accounts {
			bankroll -= a.chips - channel.settings.Chips
		}
	}
	return Balances{channel.findAccount(start).chips, max(0, bankroll) / wager.Chips(channel.playerSeats().Len())}
}

// sumFormerPlayerGains returns the net gain of the card holders that were players only under earlier rosters.
func (g *Game) sumFormerPlayerGains() (gain wager.Chips) {
	start := g.selectOpening()
	if start == nil {
		return 0
	}
	for _, a := range start.accounts {
		if seat := slices.IndexFunc(g.table.Seats(), a.seat.HasSameHolder); seat < 0 || !g.playerSeats().Has(seat) {
			gain += a.chips - g.settings.Chips
		}
	}
	return gain
}
