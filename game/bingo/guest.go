package bingo

import (
	"crypto/aes"
	"crypto/cipher"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A TicketSource generates the tickets that a seat holds for its guests. It must
// be immutable and must not block, because the machine calls it during a step.
type TicketSource interface {
	// ListGuestTickets returns the tickets for a round, each with a Guest. The
	// seat omits those that are invalid or exceed [Settings.Tickets].
	ListGuestTickets(format ticket.Format, round int) []OwnedTicket
}

// A GuestRegistry is a TicketSource that is replicated to the other seats; see [GuestBackup].
type GuestRegistry interface {
	TicketSource
	// EncodeGuestList returns the Revision, Data and Credentials of the seat's
	// list. Data is empty if the other seats need nothing.
	EncodeGuestList() GuestList
	// ListTicketsInCustody replaces ListGuestTickets. At the custodian, the seat's
	// tickets are followed by those of the absent seats, each with its HomeSeat.
	ListTicketsInCustody(format ticket.Format, round int, custody Custody) []OwnedTicket
}

// ComputeTicketLimit returns the highest [Settings.Tickets] that a format allows.
func ComputeTicketLimit(f ticket.Format) int { return min(MaxTickets, maxCells/max(1, f.Cells())) }

// takeGuestTickets returns the guests' tickets for the seat's next Commit, and
// records that the round has used them.
func (p *player) takeGuestTickets() (tickets []OwnedTicket) {
	if p.host.guestTickets == nil {
		return nil
	}
	p.host.lastCommittedRound = max(p.host.lastCommittedRound, int(p.number))
	limit := p.settings.Tickets - p.countOwnTickets(p.Seat)
	for _, owned := range p.listGuestTickets() {
		if len(tickets) < limit && owned.Guest != "" && p.checkTickets([]OwnedTicket{owned}, p.Seat) == nil {
			tickets = append(tickets, owned)
		}
	}
	return tickets
}

func (p *player) listGuestTickets() []OwnedTicket {
	if registry, hasRegistry := p.host.guestTickets.(GuestRegistry); hasRegistry {
		return registry.ListTicketsInCustody(p.settings.Format, int(p.number), p.game.computeCustody(p.Secret, p.dealing.CurrentBallot().Seats))
	}
	return p.host.guestTickets.ListGuestTickets(p.settings.Format, int(p.number))
}

// BuildPrivateData implements [dealing.Strategy]. A Commit carries the guests'
// tickets, and is on disk before it is sent: a restarted seat opens what it
// committed to, whichever guests have joined or left since.
func (p *player) BuildPrivateData(beginID game.Hash) []byte {
	p.backups.sendIfChanged(p.number, maxGuestBackupCount-1) // the last is for a Depart
	tickets := p.takeGuestTickets()
	if len(tickets) == 0 {
		return nil
	}
	return xorGuestTickets(p.Secret, beginID, wire.Encode(tickets))
}

// xorGuestTickets encrypts or decrypts a seat's guest tickets with AES-CTR.
func xorGuestTickets(secret game.Secret, beginID game.Hash, data []byte) []byte {
	key := secret.DeriveKey("keepsake", beginID) // used once, so the counter can start at zero
	block, _ := aes.NewCipher(key[:])            // the key size is valid
	out := make([]byte, len(data))
	cipher.NewCTR(block, make([]byte, aes.BlockSize)).XORKeyStream(out, data)
	return out
}
