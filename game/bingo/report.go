package bingo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// A Ticket is a ticket of a final deal.
type Ticket struct {
	Holder  string        `json:"holder"` // a nick, or "GUEST (via NICK)"
	Numbers ticket.Ticket `json:"numbers"`
	Seat    string        `json:"seat"`
	Guest   string        `json:"guest,omitempty"`
	// HomeSeat is the nick of the guest's own seat, if Seat dealt the ticket in its absence.
	HomeSeat string `json:"home_seat,omitempty"`
}

// An AwardedPrize is a prize that the deck has decided. An [Award] says who gets it.
type AwardedPrize struct {
	Prize
	Ball    int      `json:"ball"`    // from 1
	Winners []string `json:"winners"` // holders, each once
	Tickets []int    `json:"tickets"` // indexes in the deal's tickets, from 0
}

// A Verdict is a round's result.
type Verdict struct {
	game.Verdict
	Balls   []int                 `json:"balls"`
	Tickets []Ticket              `json:"tickets"`
	Winners []string              `json:"winners"` // of the last prize
	Prizes  []AwardedPrize        `json:"prizes"`
	Dropped []dealing.DroppedDeal `json:"dropped"`
	LeftOut []string              `json:"left_out"` // the seats that the final deal excludes
	// Awards are parallel to Prizes, and Awarded holds the last prize's. They can change with Convicted.
	Awards       []Award    `json:"awards"`
	Awarded      []string   `json:"awarded"`
	FurtherBalls []int      `json:"further_balls,omitempty"` // those after Balls that a pass-over called for
	IsCancelled  bool       `json:"cancelled"`
	CancelReason string     `json:"cancel_reason,omitempty"`
	Cut          CutSummary `json:"cut,omitzero"` // zero without an audience cut or a final deal
}

// CountCommittedTickets returns, by nick, how many tickets each seat has committed
// to in a round's last deal. The counts are public before any ticket is opened.
// An evicted round has none.
func (g *Game) CountCommittedTickets(round int) map[string]int {
	r, counts := g.lookupRound(round), map[string]int{}
	if r.summary != nil {
		return counts
	}
	for seat, count := range r.dealing.CountCommittedItems() {
		counts[g.table.Seats()[seat].Nick] = count
	}
	return counts
}

// Summary implements [game.Report].
func (v *Verdict) Summary() string {
	switch {
	case v.Status != game.Finished:
		return string(v.Status) + ": " + v.Reason
	case len(v.Winners) == 0:
		return "nobody held a ticket"
	}
	win := v.formatHolders(v.Winners) + " on " + FormatCall(v.Prizes[len(v.Prizes)-1].Ball, v.Balls)
	switch award := v.Awards[len(v.Awards)-1]; {
	case v.IsCancelled:
		return fmt.Sprintf("cancelled (%s); it would have been won by %s", v.CancelReason, win)
	case len(award.PassedOver) == 0:
		return "won by " + win
	case award.Ball == 0:
		return "won by " + win + ", who is passed over; it is awarded to nobody"
	default:
		return fmt.Sprintf("won by %s; after a pass-over, awarded to %s on %s", win, v.formatHolders(award.Holders), FormatCall(award.Ball, v.ListCalledBalls()))
	}
}

// ListCalledBalls returns Balls and then FurtherBalls.
func (v *Verdict) ListCalledBalls() []int {
	if len(v.FurtherBalls) == 0 {
		return v.Balls
	}
	return slices.Concat(v.Balls, v.FurtherBalls)
}

// FormatCall returns a call, from 1, with the number on its ball.
func FormatCall(call int, balls []int) string {
	return fmt.Sprintf("call %d (ball %d)", call, balls[call-1])
}

// formatHolders lists ticket holders, each with the certified holder of its seat.
func (v *Verdict) formatHolders(holders []string) string {
	var names []string
	for _, winner := range holders {
		nick := winner
		if index := slices.IndexFunc(v.Tickets, func(t Ticket) bool { return t.Holder == winner }); index >= 0 {
			nick = v.Tickets[index].Seat
		}
		names = append(names, v.AppendHolder(winner, nick))
	}
	return strings.Join(names, ", ")
}

// BuildReport implements [game.Rules].
func (g *Game) BuildReport(number int) game.Report {
	s := g.lookupRound(number).getOrBuildSummary()
	v := newUnplayedVerdict()
	if s.verdict != nil {
		v = *s.verdict
	}
	// These depend on convictions, which a later round can add to.
	v.Absent = g.table.Nicks(s.dealing.FindAbsentSeats(v.Status) &^ g.table.ConvictedBy(number) &^ g.table.FindAbstainingSeats(number))
	v.Dropped, v.DroppedHash = s.dealing.ListDroppedDeals()
	g.addSupersededDeals(&v, number)
	if s.outcome != nil {
		g.lookupRound(number).addAwards(&v, s.outcome)
	}
	if v.Cut.Method != "" {
		v.Cut.RedealCount = countOpenedDeals(v.Dropped)
	}
	return &v
}

// newUnplayedVerdict returns a verdict whose lists are empty, and not null, in JSON.
func newUnplayedVerdict() Verdict {
	return Verdict{Status: game.Unfinished, Balls: []int{}, Tickets: []Ticket{}, Winners: []string{}, Prizes: []AwardedPrize{}, LeftOut: []string{}, Awards: []Award{}, Awarded: []string{}}
}

// buildVerdict returns the part of the verdict that no later round can change.
func (r *round) buildVerdict() Verdict {
	v := newUnplayedVerdict()
	v.Status, v.Reason = r.computeStatus(), r.dealing.DescribeFailure()
	if v.Status == game.Forked {
		v.Reason = "a seat signed both ways, and two outcomes have a majority"
	}
	d := r.findActiveDraw()
	if d == nil {
		return v
	}
	v.LeftOut = r.table.Nicks(r.table.AllSeats() &^ d.Ballot().Seats)
	v.Cut = r.describeCut(d.Deal)
	v.ResultHash, v.Balls, v.Tickets = d.ID(), append(v.Balls, d.balls...), d.tickets
	if d.isDecided { // nothing changes the winners, even if the round is never closed
		v.Status, v.Balls = game.Finished, v.Balls[:d.findLastWinningBall()]
	}
	for prizeIndex, win := range d.wins {
		if win.Ball != 0 {
			v.Prizes = append(v.Prizes, d.describeWin(prizeIndex))
		}
	}
	if d.isDecided && len(v.Prizes) > 0 {
		v.Winners = v.Prizes[len(v.Prizes)-1].Winners
	}
	return v
}

// listTickets returns the tickets of a final deal, by seat.
func (g *Game) listTickets(deal *dealing.Deal) []Ticket {
	tickets, custodian := []Ticket{}, g.findCustodian(deal.Ballot().Seats)
	for seat := range deal.Ballot().Seats.All() {
		nick := g.table.Seats()[seat].Nick
		ownedTickets, _ := decodeTickets(deal.Seal(seat).Items) // ValidateItems has accepted them
		for _, owned := range ownedTickets {
			t := NewTicket(owned, nick)
			if seat == custodian {
				t.HomeSeat = owned.HomeSeat
			}
			tickets = append(tickets, t)
		}
	}
	disambiguateHolders(tickets)
	return tickets
}

// NewTicket returns a ticket that the seat with that nick has dealt, without its HomeSeat.
func NewTicket(owned OwnedTicket, nick string) Ticket {
	t := Ticket{Holder: nick, Numbers: owned.Numbers, Seat: nick, Guest: owned.Guest}
	if owned.Guest != "" {
		t.Holder = formatGuestHolder(owned.Guest, nick)
	}
	return t
}

func formatGuestHolder(guest, via string) string { return guest + " (via " + via + ")" }

// disambiguateHolders adds the home seat to the Holder of guests of different
// seats who have one name and one dealing seat.
func disambiguateHolders(tickets []Ticket) {
	homeByHolder, isAmbiguous := map[string]string{}, map[string]bool{}
	for _, t := range tickets {
		if home, exists := homeByHolder[t.Holder]; exists && home != t.HomeSeat {
			isAmbiguous[t.Holder] = true
		}
		homeByHolder[t.Holder] = t.HomeSeat
	}
	for index, t := range tickets {
		if t.HomeSeat != "" && isAmbiguous[t.Holder] {
			tickets[index].Holder = formatGuestHolder(t.Guest, t.Seat+" for "+t.HomeSeat)
		}
	}
}

// describeWin returns a prize that the deck has decided, and its winners.
func (d *draw) describeWin(prizeIndex int) AwardedPrize {
	win := d.wins[prizeIndex]
	return AwardedPrize{Prize: d.prizes[prizeIndex], Ball: win.Ball, Winners: d.listHolders(win.Tickets), Tickets: win.Tickets}
}
