package bingohost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

const paperHolderPrefix = "paper"

// formatPaperHolder returns the guest name under which the paper ticket with serial s is
// dealt.
func formatPaperHolder(s paperticket.Serial) string { return paperHolderPrefix + " " + string(s) }

// ParsePaperHolder is the inverse of formatPaperHolder.
func ParsePaperHolder(guest string) (_ paperticket.Serial, isPaper bool) {
	text, hasPrefix := strings.CutPrefix(guest, paperHolderPrefix+" ")
	return paperticket.Serial(text), hasPrefix && paperticket.Serial(text).IsWellFormed()
}

// compareSerials also compares the numbers, because two formats can share a serial.
func compareSerials(a, b paperticket.Ticket) int {
	return cmp.Or(cmp.Compare(a.Serial.Number(), b.Serial.Number()), cmp.Compare(a.Serial, b.Serial), slices.Compare(a.Numbers, b.Numbers))
}

// ListSoldTickets returns the sold tickets of format, sorted by serial.
func (r *Registry) ListSoldTickets(format ticket.Format) []paperticket.Ticket {
	return slices.DeleteFunc(slices.Clone(r.Sold), func(t paperticket.Ticket) bool { return format.Check(t.Numbers) != nil })
}

// ListSoldTickets is [Registry.ListSoldTickets] for this seat, and also returns how many it
// has sold in other formats. sold must not be modified.
func (d *Directory) ListSoldTickets(format ticket.Format) (sold []paperticket.Ticket, otherCount int) {
	sold = loadOrCompute(&d.soldTicketsByFormat, format, func() []paperticket.Ticket { return d.registry.ListSoldTickets(format) })
	return sold, len(d.registry.Sold) - len(sold)
}

func (r *Registry) isSold(t paperticket.Ticket) bool {
	_, found := slices.BinarySearchFunc(r.Sold, t, compareSerials)
	return found
}

// FindPaperTickets returns the paper tickets of the next round's format that serialList
// specifies.
func (c *Controller) FindPaperTickets(serialList string) ([]paperticket.Ticket, error) {
	return c.findPaperTicketsIn(c.FindNextFormat(c.TakeSnapshot()), serialList)
}

// FindTicketsToCheck is [Controller.FindPaperTickets], but it prefers the displayed round's
// format, so that a winner can be checked after a change of format. It also finds a ticket
// that another seat has sold.
func (c *Controller) FindTicketsToCheck(serialList string) ([]paperticket.Ticket, ticket.Format, error) {
	s := c.TakeSnapshot()
	if tickets, err := c.findPaperTicketsIn(s.Format, serialList); err == nil {
		return tickets, s.Format, nil
	}
	format := c.FindNextFormat(s)
	tickets, err := c.findPaperTicketsIn(format, serialList)
	if serial, isSerial := paperticket.ParseSerial(serialList); err != nil && isSerial {
		for _, format := range []ticket.Format{s.Format, format} {
			if t, found := s.Directory.findPeerTicket(format, serial); found {
				return []paperticket.Ticket{t}, format, nil
			}
		}
	}
	return tickets, format, err
}

// findPeerTicket returns the ticket in format that another seat has sold under serial.
func (d *Directory) findPeerTicket(format ticket.Format, serial paperticket.Serial) (paperticket.Ticket, bool) {
	for _, peer := range d.peers {
		if index := slices.IndexFunc(peer.Sold, func(t paperticket.Ticket) bool { return t.Serial == serial && format.Check(t.Numbers) == nil }); index >= 0 {
			return peer.Sold[index], true
		}
	}
	return paperticket.Ticket{}, false
}

// findSeller returns whether t is sold, and by which seat: nil for this one.
func (d *Directory) findSeller(t paperticket.Ticket) (seller *peerList, isSold bool) {
	if d.registry.isSold(t) {
		return nil, true
	}
	for _, peer := range d.peers {
		if slices.ContainsFunc(peer.Sold, func(sold paperticket.Ticket) bool { return compareSerials(sold, t) == 0 }) {
			return peer, true
		}
	}
	return nil, false
}

func (c *Controller) findPaperTicketsIn(format ticket.Format, serialList string) ([]paperticket.Ticket, error) {
	paperRegistry, err := paperticket.LoadRegistry(c.home)
	if err != nil {
		return nil, err
	}
	return paperRegistry.FindTickets(format, serialList)
}

// SellTickets adds tickets to every deal from the next on, or adds none and returns an
// error. It returns the number that were not already sold.
func (c *Controller) SellTickets(tickets []paperticket.Ticket) (added int, err error) {
	err = c.updateRegistry(func(r *Registry) error {
		unsold := slices.DeleteFunc(slices.Clone(tickets), r.isSold)
		added = len(unsold)
		s := c.TakeSnapshot()
		if err := s.checkHasSeat(); err != nil {
			return err
		}
		if added > max(0, s.Directory.CountFreeTickets(s.State.Settings)) {
			return newTicketLimitError(s.State.Settings)
		}
		r.Sold = append(r.Sold, unsold...)
		slices.SortFunc(r.Sold, compareSerials)
		return nil
	})
	return added, err
}

// WithdrawTickets removes tickets, which must be sorted by serial, from the next deal on.
// It returns the number removed.
func (c *Controller) WithdrawTickets(tickets []paperticket.Ticket) (removed int, err error) {
	err = c.updateRegistry(func(r *Registry) error {
		before := len(r.Sold)
		r.Sold = slices.DeleteFunc(r.Sold, (&Registry{Sold: tickets}).isSold)
		removed = before - len(r.Sold)
		return nil
	})
	return removed, err
}

// A TicketStatus is the sale and win status of a paper ticket.
type TicketStatus struct {
	paperticket.Ticket
	Sold  bool  `json:"sold"`
	Dealt bool  `json:"dealt"` // in the round that is shown
	Wins  []Win `json:"wins"`  // in any round
	// CompletionBalls has, for each prize of that round, the 1-based index of the ball that
	// completed the pattern on this ticket, or 0. That may be after another ticket won.
	CompletionBalls []int  `json:"completion_balls"`
	MissingCounts   []int  `json:"to_go"`                   // for each prize of that round
	HasWon          []bool `json:"won"`                     // for each prize of that round
	WinningCells    []int  `json:"winning_cells,omitempty"` // for the last of those that it won
}

// CheckTicket returns the status of t. It reveals the winners of the last ball if t is one.
func (c *Controller) CheckTicket(t paperticket.Ticket) TicketStatus {
	snapshot := c.TakeSnapshot()
	seller, isSold := snapshot.Directory.findSeller(t)
	holder := snapshot.identifyGuest(seller, formatPaperHolder(t.Serial))
	status := TicketStatus{Ticket: t, Sold: isSold, Dealt: len(snapshot.listTickets(holder)) > 0, Wins: snapshot.listWins(holder), CompletionBalls: []int{}, MissingCounts: []int{}, HasWon: []bool{}}
	if snapshot.Format.Check(t.Numbers) != nil {
		status.Dealt = false // the displayed round has another format
		return status
	}
	draw := snapshot.State.LatestRound.Draw
	for _, prize := range snapshot.State.LatestRound.Prizes {
		completionBall := t.Numbers.WinsOn(prize.Pattern, draw)
		status.CompletionBalls = append(status.CompletionBalls, completionBall)
		status.MissingCounts = append(status.MissingCounts, t.Numbers.CountMissing(prize.Pattern, draw))
		hasWon := status.Dealt && slices.ContainsFunc(prize.Holders, func(w bingo.Winner) bool { return identifyHolder(w.Ticket) == holder })
		status.HasWon = append(status.HasWon, hasWon)
		if hasWon {
			status.WinningCells = t.Numbers.FindWinningCells(prize.Pattern, draw)
			c.RevealWinners(snapshot.Round, prize.Ball)
		}
	}
	return status
}
