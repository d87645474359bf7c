package cheat

import (
	"slices"
	"sync"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The ways in which a bingo seat cheats its guests. Every message stays valid, so only
// their phones can catch it.
const (
	Ball        Kind = "ball"
	GuestTicket Kind = "guest-ticket"
	Redeal      Kind = "redeal"
)

var hostKinds = []Kind{Ball, GuestTicket, Redeal}

// TargetsGuests reports whether kind k has an effect only at a seat that serves guests.
func TargetsGuests(k Kind) bool { return slices.Contains(hostKinds, k) }

// dropFirstCutDeal replaces the round's first Seal that opens any nonce with a Drop, which
// blames the first phone.
func dropFirstCutDeal(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if message.Kind == dealing.KindSeal && c.counts[message.Round] == 0 {
		if seal, err := wire.Decode[dealing.Seal](message.Body); err == nil && len(seal.Nonces) > 0 {
			c.counts[message.Round]++
			message.Body = wire.Encode(dealing.Drop{PhoneIndexes: []int{0}})
		}
	}
	return []game.UnsignedMessage{message}
}

// A Host makes what a seat shows its guests differ from what it deals. It implements [Ball]
// and [GuestTicket], and is safe for concurrent use.
type Host struct {
	kind Kind
	schedule

	mu             sync.Mutex
	omittedByRound map[int]bingo.OwnedTicket
}

// NewHost returns a host that cheats in each round with the given probability.
func NewHost(kind Kind, probability float64, seed game.Secret) *Host {
	return &Host{kind: kind, schedule: schedule{probability, seed}, omittedByRound: map[int]bingo.OwnedTicket{}}
}

func (h *Host) isActive(kind Kind, round int) bool {
	return h.kind == kind && h.isCheatingRound(uint32(round))
}

// RewriteTickets returns the tickets that the seat commits to.
func (h *Host) RewriteTickets(honest bingo.GuestRegistry) bingo.GuestRegistry {
	return omittingRegistry{honest, h}
}

// An omittingRegistry omits the first ticket of a deal.
type omittingRegistry struct {
	bingo.GuestRegistry
	host *Host
}

func (r omittingRegistry) ListTicketsInCustody(format ticket.Format, round int, custody bingo.Custody) []bingo.OwnedTicket {
	tickets := r.GuestRegistry.ListTicketsInCustody(format, round, custody)
	if !r.host.isActive(GuestTicket, round) || len(tickets) == 0 {
		return tickets
	}
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.host.omittedByRound[round] = tickets[0]
	return tickets[1:]
}

// RewriteState returns the state that the pages show.
func (h *Host) RewriteState(honest *bingo.State) *bingo.State {
	state, round := *honest, *honest.LatestRound
	state.LatestRound = &round
	if h.isActive(Ball, round.Round) {
		round.Balls = replaceFirstBall(round.Balls, round.Format.Deck)
		round.Draw = ticket.NewDraw(round.Format.Deck, round.Balls)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	isDealt := round.Phase == bingo.PhasePlaying || round.Status == game.Finished
	if omitted, exists := h.omittedByRound[round.Round]; exists && isDealt {
		round.Tickets = append(slices.Clip(round.Tickets), bingo.TicketState{
			Numbers: omitted.Numbers, Seat: state.SeatNick, Guest: omitted.Guest, HomeSeat: omitted.HomeSeat,
			MissingCount: omitted.Numbers.CountMissing(round.OpenPrize.Pattern, round.Draw),
		})
	}
	return &state
}

// RewriteRecord returns the record that the seat signs.
func (h *Host) RewriteRecord(honest *bingo.DrawRecord) *bingo.DrawRecord {
	record := *honest
	if h.isActive(Ball, int(record.Statement.Round)) {
		record.Balls = replaceFirstBall(record.Balls, record.Statement.Format.Deck)
	}
	return &record
}

// replaceFirstBall exchanges the first ball with the next higher number, so that no number
// is called twice.
func replaceFirstBall(balls []int, deckSize int) []int {
	if len(balls) == 0 {
		return balls
	}
	forged, replacement := slices.Clone(balls), balls[0]%deckSize+1
	if index := slices.Index(balls, replacement); index >= 0 {
		forged[index] = balls[0]
	}
	forged[0] = replacement
	return forged
}
