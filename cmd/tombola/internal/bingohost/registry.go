package bingohost

import (
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

const registryVersion = 1

// A Registry holds a seat's guests, sold paper tickets and join policy. It is immutable
// once published.
type Registry struct {
	Seed               [32]byte             `cbor:"1,keyasint"` // generates the guests' tickets
	Guests             []Guest              `cbor:"2,keyasint"`
	Sold               []paperticket.Ticket `cbor:"3,keyasint"` // sorted by serial
	MaxTicketsPerGuest int                  `cbor:"4,keyasint"` // applies to new guests
	Locked             bool                 `cbor:"5,keyasint"` // no new guest may join
	CallInterval       time.Duration        `cbor:"6,keyasint"` // between automatic calls

	Revision         int           `cbor:"7,keyasint,omitempty"` // incremented by each update
	Amendments       []Amendment   `cbor:"8,keyasint,omitempty"` // to other seats' guests
	SuspendedSeatIDs []game.SeatID `cbor:"9,keyasint,omitempty"` // see [Controller.SuspendSeat]

	ExcludedGuests []ExcludedGuest `cbor:"10,keyasint,omitempty"`

	RevealsAtOnce bool `cbor:"11,keyasint,omitempty"` // no winner is held

	guestURLs []string
}

// CountTickets returns the number of guest and paper tickets that r adds to a deal in format.
func (r *Registry) CountTickets(format ticket.Format) int {
	count := len(r.ListSoldTickets(format))
	for _, guest := range r.Guests {
		count += guest.Tickets
	}
	return count
}

// CountFreeTickets returns how many more tickets settings allow in r. One ticket is
// always reserved for the seat itself.
func (r *Registry) CountFreeTickets(settings bingo.Settings) int {
	return settings.Tickets - 1 - r.CountTickets(settings.Format)
}

// ListGuestTickets implements [bingo.TicketSource]. A guest's tickets are new in each round.
func (r *Registry) ListGuestTickets(format ticket.Format, round int) (tickets []bingo.OwnedTicket) {
	for _, guest := range r.Guests {
		if round <= guest.JoinedAfterRound {
			continue
		}
		seed := wire.HashWithDomain("hall/tickets", r.Seed[:], []byte(guest.Name), wire.Encode(round))
		for _, numbers := range format.Generate(seed, guest.Tickets) {
			tickets = append(tickets, bingo.OwnedTicket{Guest: guest.Name, Numbers: numbers})
		}
	}
	for _, sold := range r.ListSoldTickets(format) {
		tickets = append(tickets, bingo.OwnedTicket{Guest: formatPaperHolder(sold.Serial), Numbers: sold.Numbers})
	}
	return tickets
}

// listSettings returns the commands that make a seat play by r.
func (r *Registry) listSettings(middleware Middleware) []game.Command {
	return []game.Command{
		bingo.SetGuestTickets{Source: middleware.RewriteTickets(r)}, bingo.SetCallInterval{Interval: r.CallInterval},
		bingo.SetHoldWinners{IsEnabled: !r.RevealsAtOnce},
	}
}
