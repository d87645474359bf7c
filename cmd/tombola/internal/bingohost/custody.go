package bingohost

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

var _ bingo.GuestRegistry = (*Registry)(nil)

// ListTicketsInCustody implements [bingo.GuestRegistry].
func (r *Registry) ListTicketsInCustody(format ticket.Format, round int, custody bingo.Custody) []bingo.OwnedTicket {
	d := newDirectory(r, custody.Lists)
	tickets := d.buildRegistryOf(nil).ListGuestTickets(format, round)
	for _, peer := range d.listAdoptedPeers(custody) {
		for _, owned := range d.buildRegistryOf(peer).ListGuestTickets(format, round) {
			owned.HomeSeat = peer.nick
			tickets = append(tickets, owned)
		}
	}
	return tickets
}

// listAdoptedPeers returns the absent seats whose tickets this seat deals.
func (d *Directory) listAdoptedPeers(custody bingo.Custody) []*peerList {
	return slices.DeleteFunc(slices.Clone(d.peers), func(peer *peerList) bool {
		return !custody.IsCustodian || !slices.Contains(custody.AbsentSeatIDs, peer.seatID) || slices.Contains(d.registry.SuspendedSeatIDs, peer.seatID)
	})
}

type ticketCountKey struct {
	home   *peerList
	format ticket.Format
}

// countTicketsOf returns how many tickets in format home has, or this seat if that is nil.
func (d *Directory) countTicketsOf(home *peerList, format ticket.Format) int {
	return loadOrCompute(&d.ticketCounts, ticketCountKey{home, format}, func() int { return d.buildRegistryOf(home).CountTickets(format) })
}

// countTickets returns how many tickets in format the seat deals for others.
func (d *Directory) countTickets(format ticket.Format, custody bingo.Custody) int {
	count := d.countTicketsOf(nil, format)
	for _, peer := range d.listAdoptedPeers(custody) {
		count += d.countTicketsOf(peer, format)
	}
	return count
}

// CountFreeTickets returns how many more tickets settings allow for guests and on paper. The
// limit covers all seats together, since any one may come to deal them all. The count is
// negative if seats have added tickets concurrently, before their lists were replicated.
func (d *Directory) CountFreeTickets(settings bingo.Settings) int {
	count := d.buildRegistryOf(nil).CountFreeTickets(settings)
	for _, peer := range d.peers {
		if !slices.Contains(d.registry.SuspendedSeatIDs, peer.seatID) {
			count -= d.buildRegistryOf(peer).CountTickets(settings.Format)
		}
	}
	return count
}

// checkCanDealAll returns an error if the seat's limit would omit a ticket from a deal in format.
func (s *Snapshot) checkCanDealAll(format ticket.Format) error {
	limit := s.State.Settings.Tickets - 1
	if count := s.Directory.countTickets(format, s.State.Custody); count > limit {
		return fmt.Errorf("this laptop would deal %d tickets for guests and on paper, limit is %d; take %d out first", count, limit, count-limit)
	}
	return nil
}

// errNoSeat rejects new tickets at a node that can neither deal nor replicate them.
var errNoSeat = errors.New("this laptop has no seat at the table now, so it cannot add tickets; use the host's laptop")

func (s *Snapshot) checkHasSeat() error {
	if s.Table.IsLeaving || (s.Table.IsApplicant && !s.Table.IsOwner) {
		return errNoSeat
	}
	return nil
}

// A PeerSummary is another seat's guests and paper tickets, for the host's page.
type PeerSummary struct {
	ID          string      `json:"id"`
	Nick        string      `json:"nick"`
	Guests      []PeerGuest `json:"guests"`
	SoldCount   int         `json:"sold"`
	IsAbsent    bool        `json:"absent"`
	IsCustodian bool        `json:"custodian"` // this seat deals for absent ones
	IsSuspended bool        `json:"suspended"` // see [Controller.SuspendSeat]
}

// A PeerGuest is a guest of another seat, and the key that identifies it in a change.
type PeerGuest struct {
	Guest
	Key string `json:"key"`
}

// ListPeerSummaries describes the other seats that have guests or sold tickets. It lists
// none unless this seat may call, since no other can change them.
func (s *Snapshot) ListPeerSummaries() []PeerSummary {
	d, custody, summaries := s.Directory, s.State.Custody, []PeerSummary{}
	for _, peer := range d.peers {
		summary := PeerSummary{
			ID: formatSeatID(peer.seatID), Nick: peer.nick, Guests: []PeerGuest{}, SoldCount: len(peer.Sold), IsCustodian: custody.IsCustodian,
			IsAbsent: slices.Contains(custody.AbsentSeatIDs, peer.seatID), IsSuspended: slices.Contains(d.registry.SuspendedSeatIDs, peer.seatID),
		}
		for _, guest := range d.listGuestsOf(peer) {
			summary.Guests = append(summary.Guests, PeerGuest{guest, guest.Key()})
		}
		if s.mayCall() && len(summary.Guests)+summary.SoldCount > 0 {
			summaries = append(summaries, summary)
		}
	}
	return summaries
}

func formatSeatID(id game.SeatID) string { return hex.EncodeToString(id[:]) }

// SuspendSeat sets whether this seat omits the tickets of the seat with a [PeerSummary.ID]
// while that is absent. A host needs it after removing a seat that invented its guests.
func (c *Controller) SuspendSeat(id string, isSuspended bool) error {
	return c.updateRegistry(func(r *Registry) error {
		peers := c.TakeSnapshot().Directory.peers
		index := slices.IndexFunc(peers, func(peer *peerList) bool { return formatSeatID(peer.seatID) == id })
		if index < 0 {
			return fmt.Errorf("no laptop with guests has the ID %.16q; reload the page", id)
		}
		r.SuspendedSeatIDs = slices.DeleteFunc(r.SuspendedSeatIDs, func(other game.SeatID) bool { return other == peers[index].seatID })
		if isSuspended {
			r.SuspendedSeatIDs = append(r.SuspendedSeatIDs, peers[index].seatID)
		}
		return nil
	})
}

// A Fallback is another seat at which a guest's phone can continue.
type Fallback struct {
	Nick string   `json:"nick"`
	URLs []string `json:"urls"`
}

// ListFallbacks returns the present seats that serve guests and may call. Only those can
// authenticate every guest, and a phone must send its code to no other.
func (s *Snapshot) ListFallbacks() []Fallback {
	fallbacks := []Fallback{}
	for _, peer := range s.Directory.peers {
		if peer.mayCall && len(peer.URLs) > 0 && !slices.Contains(s.State.Custody.AbsentSeatIDs, peer.seatID) {
			fallbacks = append(fallbacks, Fallback{peer.nick, peer.URLs})
		}
	}
	return fallbacks
}
