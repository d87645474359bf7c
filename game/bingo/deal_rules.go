package bingo

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// An OwnedTicket is a ticket that a seat commits to: an item of its deal.
type OwnedTicket struct {
	Guest   string        `cbor:"1,keyasint,omitempty" json:"guest,omitempty"` // empty for the seat's own
	Numbers ticket.Ticket `cbor:"2,keyasint" json:"numbers"`
	// HomeSeat is set if the custodian deals the ticket for the absent seat with that nick.
	HomeSeat string `cbor:"3,keyasint,omitempty" json:"home_seat,omitempty"`
}

// dealRules are bingo's part of a round's deal. They implement [dealing.Rules].
type dealRules struct{ *round }

// ValidateAgenda implements [dealing.Rules].
func (r dealRules) ValidateAgenda(agenda dealing.Agenda) error {
	prizes, err := wire.Decode[[]Prize](agenda.Params)
	switch {
	case err != nil:
		return err
	case !agenda.IsEnd:
		return checkPrizes(r.table.Protocol(), r.settings.Format, prizes)
	case !r.settings.Hosted || r.isProtocol1():
		return fmt.Errorf("only a hosted table of protocol 2 can be ended by a ballot; the charter has Hosted %t and protocol %d", r.settings.Hosted, r.table.Protocol())
	case len(prizes) > 0:
		return fmt.Errorf("a ballot to end the table has %d prizes, expected none", len(prizes))
	}
	return nil
}

// ValidateItemCount implements [dealing.Rules].
func (r dealRules) ValidateItemCount(count int) error {
	if count < 0 || count > r.settings.Tickets {
		return fmt.Errorf("commits to %d tickets, expected 0 to %d", count, r.settings.Tickets)
	}
	return nil
}

// ValidateItems implements [dealing.Rules].
func (r dealRules) ValidateItems(seat int, items []dealing.Opaque) error {
	tickets, err := decodeTickets(items)
	if err != nil {
		return err
	}
	return r.checkTickets(tickets, seat)
}

// DeriveItems implements [dealing.Rules]. It returns the seat's own ticket, which
// differs for each Begin, and the guests' tickets in privateData.
func (r dealRules) DeriveItems(seat int, secret game.Secret, beginID game.Hash, privateData []byte) (items []dealing.Opaque) {
	for _, numbers := range r.settings.Format.Generate(secret.DeriveKey("ticket", beginID), r.countOwnTickets(seat)) {
		items = append(items, wire.Encode(OwnedTicket{Numbers: numbers}))
	}
	guestItems, _ := wire.Decode[[]dealing.Opaque](xorGuestTickets(secret, beginID, privateData)) // none, if privateData is empty
	return append(items, guestItems...)
}

// DescribePlay implements [dealing.Rules]. A play step is the index of a ball, from 1.
func (r dealRules) DescribePlay() dealing.Play {
	d := r.findActiveDraw()
	if d == nil {
		return dealing.Play{}
	}
	return dealing.Play{Deal: d.Deal, ConcludedSeats: d.claimedSeats, FindLastStep: func(seat int) int { return r.findLastSharedBall(d, seat) }}
}

// winnerStep returns the play step of a Winner, which follows the last ball.
func (g *Game) winnerStep() int { return g.settings.Format.Deck + 1 }

func decodeTickets(items []dealing.Opaque) ([]OwnedTicket, error) {
	tickets := make([]OwnedTicket, len(items))
	for i, item := range items {
		owned, err := wire.Decode[OwnedTicket](item)
		if err != nil {
			return nil, fmt.Errorf("invalid ticket %d: %w", i+1, err)
		}
		tickets[i] = owned
	}
	return tickets, nil
}

// checkTickets returns an error unless seat may hold tickets.
func (g *Game) checkTickets(tickets []OwnedTicket, seat int) error {
	ownCount := 0
	for _, owned := range tickets {
		if err := g.settings.Format.Check(owned.Numbers); err != nil {
			return err
		}
		if err := g.checkHomeSeat(owned); err != nil {
			return err
		}
		if owned.Guest == "" {
			ownCount++
		} else if err := g.table.Protocol().CheckName(owned.Guest); err != nil {
			return fmt.Errorf("invalid guest name %.32q: %w", owned.Guest, err)
		}
	}
	if ownCount > g.countOwnTickets(seat) {
		return fmt.Errorf("opens %d tickets of the seat's own, limit is %d", ownCount, g.countOwnTickets(seat))
	}
	return nil
}

func (g *Game) checkHomeSeat(owned OwnedTicket) error {
	if owned.HomeSeat == "" {
		return nil
	}
	if owned.Guest == "" || g.isProtocol1() {
		return fmt.Errorf("a ticket has the home seat %.32q, expected one only on a guest's ticket in protocol 2", owned.HomeSeat)
	}
	if err := g.table.Protocol().CheckName(owned.HomeSeat); err != nil {
		return fmt.Errorf("invalid home seat %.32q: %w", owned.HomeSeat, err)
	}
	return nil
}

// countOwnTickets returns how many tickets a seat may hold for itself.
func (g *Game) countOwnTickets(seat int) int {
	if g.table.IsOriginalOpener(seat) && !g.settings.Play {
		return 0
	}
	return 1
}
