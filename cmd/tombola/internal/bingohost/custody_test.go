package bingohost

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

var smallFormat = ticket.Format{Style: ticket.Classic, Deck: 8}

// A cluster is a hosted table of five simulated seats, each with a Controller. Seats 0 and 1 may call.
type cluster struct {
	*fixture // of the seat that hosts
	seats    []*Controller
	homes    []store.Home
}

func newCluster(t *testing.T, ticketLimit int) *cluster { return newClusterOf(t, ticketLimit, 5) }

// newClusterOf returns a cluster whose table has seatCount seats. With more than five, it has no roster yet.
func newClusterOf(t *testing.T, ticketLimit, seatCount int) *cluster {
	c := &cluster{fixture: &fixture{t: t}, seats: make([]*Controller, 5)}
	c.Simulation = sim.New(sim.Config{
		Seed: 1, Games: game.Catalog{bingo.Name: bingo.Open}, Callers: 2, FreeSeats: seatCount - 5, IsStartManual: true,
		Charter: game.Charter{
			Name: "friday", Game: bingo.Name, SeatCount: seatCount, RoundCount: 20, MessageTimeout: time.Second, CallerTimeout: wire.MaxCallerTimeout,
			Settings: wire.Encode(bingo.Settings{Format: smallFormat, Tickets: ticketLimit, Hosted: true}),
		},
	})
	for seat := range c.seats {
		c.homes = append(c.homes, store.NewHome(t.TempDir()))
		c.openSeat(seat)
	}
	c.Controller = c.seats[0]
	c.runPastExclusions()
	return c
}

func (c *cluster) openSeat(seat int) {
	session := simulatedSession{c.Nodes[seat]}
	controller, err := Open(c.homes[seat], c.Nodes[seat].Table().ID(), c.Nodes[seat].Table().Charter(), bingo.ManualHost)
	c.requireNoError(err)
	controller.Attach(session)
	for _, command := range append(controller.ListInitialCommands(), game.FollowAlways{}) {
		c.requireNoError(session.SubmitCommand(c.t.Context(), command))
	}
	c.seats[seat] = controller
}

func (c *cluster) restartSeat(seat int) {
	c.Nodes[seat].Kill()
	c.Nodes[seat].Start()
	c.openSeat(seat)
	c.runPastExclusions()
}

func (c *cluster) leave(seat int) {
	c.requireNoError(c.Nodes[seat].SubmitCommand(game.Leave{}))
	c.runPastExclusions()
	c.Nodes[seat].Kill()
}

// runPastExclusions steps every running node, and runs the simulation for longer than any exclusion takes.
func (c *cluster) runPastExclusions() {
	c.t.Helper()
	for _, n := range c.Nodes {
		if n.IsUp() {
			n.Step()
		}
	}
	c.requireNoError(c.Run(20*time.Second, nil))
}

func (c *cluster) addGuestAt(seat int, name string, ticketCount int) SessionToken {
	c.t.Helper()
	token, err := c.seats[seat].AddGuest(name, ticketCount)
	c.requireNoError(err)
	return token
}

func (c *cluster) requireGuest(seat int, token SessionToken) Guest {
	c.t.Helper()
	guest, found := c.seats[seat].TakeSnapshot().Directory.FindGuest(token)
	if !found {
		c.t.Fatalf("seat %d has no guest for the token", seat)
	}
	return guest
}

// playRound plays the next round, and requires the tickets held for others, as sorted "GUEST@SEAT*COUNT".
func (c *cluster) playRound(expected string) {
	c.t.Helper()
	round := c.TakeSnapshot().State.Host.NextRound
	c.requireNoError(c.StartRound(c.t.Context(), round, bingo.DefaultPrizes(ticket.Classic)))
	c.runPastExclusions()
	for range smallFormat.Deck + 1 { // each ball, and the close
		c.requireNoError(c.submit(buildNextCommand(c.TakeSnapshot())))
		c.runPastExclusions()
	}
	s, counts := c.TakeSnapshot(), map[string]int{}
	for _, t := range s.State.LatestRound.Tickets {
		if t.Guest != "" {
			counts[fmt.Sprintf("%s@%d", t.Guest, slices.IndexFunc(c.Nodes, func(n *sim.Node) bool { return n.Nick == t.Seat }))]++
		}
	}
	var actual []string
	for _, holder := range slices.Sorted(maps.Keys(counts)) {
		actual = append(actual, fmt.Sprintf("%s*%d", holder, counts[holder]))
	}
	if s.Round != round || s.Phase != bingo.PhaseOver || strings.Join(actual, ", ") != expected {
		c.t.Fatalf("round %d is %s with %q, expected round %d to be over with %q", s.Round, s.Phase, strings.Join(actual, ", "), round, expected)
	}
}

var soldTicket = paperticket.Ticket{Serial: "0001-AB", Numbers: ticket.Ticket{3, 5}}

func TestAbsentSeatsTicketsAreDealtOnce(t *testing.T) {
	for name, disconnect := range map[string]func(*cluster){
		"departed": func(c *cluster) { c.leave(2) },
		"vanished": func(c *cluster) { c.Nodes[2].Kill() },
		"removed": func(c *cluster) {
			c.Nodes[2].MayLoseSeat = true
			c.requireNoError(c.submit(game.RemoveSeat{Nick: c.Nodes[2].Nick}))
			c.runPastExclusions()
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 20)
			dora := c.addGuestAt(2, "Dora", 6)
			_, err := c.seats[2].SellTickets([]paperticket.Ticket{soldTicket})
			c.requireNoError(err)
			var wins []Win
			for len(wins) == 0 {
				c.playRound("Dora@2*6, paper 0001-AB@2*1")
				_, wins = c.seats[2].TakeSnapshot().SelectTicketsAndWins(c.requireGuest(2, dora))
			}
			disconnect(c)
			c.playRound("Dora@0*6, paper 0001-AB@0*1")
			c.restartSeat(0)
			c.Controller = c.seats[0]
			c.playRound("Dora@0*6, paper 0001-AB@0*1")
			if status := c.CheckTicket(soldTicket); !status.Sold || !status.Dealt {
				t.Errorf("the host's check of the paper ticket is %+v, expected sold and dealt", status)
			}

			c.restartSeat(2)
			if len(c.TakeSnapshot().Table.Applicants) > 0 {
				c.requireNoError(c.submit(game.AdmitApplicant{Nick: c.Nodes[2].Nick}))
				c.runPastExclusions()
			}
			c.playRound("Dora@2*6, paper 0001-AB@2*1")
			tickets, hostWins := c.TakeSnapshot().SelectTicketsAndWins(c.requireGuest(0, dora))
			_, homeWins := c.seats[2].TakeSnapshot().SelectTicketsAndWins(c.requireGuest(2, dora))
			if len(tickets) != 6 || !slices.Equal(hostWins, homeWins) || !slices.Contains(hostWins, wins[0]) {
				t.Errorf("Dora has %d tickets and wins %v at the host, and %v at her seat; expected 6 and %v at both", len(tickets), hostWins, homeWins, wins[0])
			}
		})
	}
}

func TestCallerRelaysListsToALaterHost(t *testing.T) {
	c := newCluster(t, 20)
	c.addGuestAt(0, "Ann", 1)
	c.Nodes[1].Kill()
	c.playRound("Ann@0*1")
	dora := c.addGuestAt(2, "Dora", 2) // seat 1 is out of the roster, and so is no recipient
	c.leave(2)
	c.restartSeat(1)
	c.leave(0)
	c.Controller = c.seats[1]
	c.playRound("Ann@1*1, Dora@1*2")
	c.requireGuest(1, dora)
}

func TestHostsAmendmentsOutlastTheHomeSeatsAbsence(t *testing.T) {
	c := newCluster(t, 20)
	dora, eve := c.addGuestAt(2, "Dora", 1), c.addGuestAt(2, "Eve", 1)
	c.leave(2)
	doraKey, oldCode := c.requireGuest(0, dora).Key(), c.requireGuest(0, dora).FormatPersonalCode()
	c.requireNoError(c.SetTickets(doraKey, 3))
	c.requireNoError(c.SetTickets(c.requireGuest(0, eve).Key(), 0))
	code, err := c.CreateTransferCode(doraKey)
	c.requireNoError(err)
	newToken, err := c.RedeemTransferCode(code)
	c.requireNoError(err)
	c.playRound("Dora@0*3")
	c.seats[3].TakeSnapshot()
	c.expectError(c.seats[3].SetTickets(doraKey, 0), "cannot change Dora")

	c.restartSeat(2)
	c.playRound("Dora@2*3")
	for _, seat := range []int{0, 2} {
		if _, err := c.seats[seat].RedeemPersonalCode("Dora", oldCode); err == nil {
			t.Errorf("seat %d accepts the personal code from before the transfer", seat)
		}
		if _, found := c.seats[seat].Directory().FindGuest(dora); found {
			t.Errorf("seat %d accepts the token from before the transfer", seat)
		}
	}
	c.requireNoError(c.seats[2].SetTickets("Dora", 2))
	c.addGuestAt(2, "Eve", 1)
	c.playRound("Dora@2*2, Eve@2*1")
	c.requireGuest(0, newToken)
}

func TestTicketsOutlastTheirSeatBeforeTheFirstRoster(t *testing.T) {
	for name, disconnect := range map[string]func(*cluster){
		"departed at once": func(c *cluster) { c.leave(2) },
		"vanished":         func(c *cluster) { c.runPastExclusions(); c.Nodes[2].Kill() },
		"removed": func(c *cluster) {
			c.Nodes[2].MayLoseSeat = true
			c.runPastExclusions()
			c.requireNoError(c.submit(game.RemoveSeat{Nick: c.Nodes[2].Nick}))
			c.runPastExclusions()
			c.Nodes[2].Kill()
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClusterOf(t, 20, 6)
			dora := c.addGuestAt(2, "Dora", 6)
			c.Nodes[2].Step() // the next backup is rate-limited
			_, err := c.seats[2].SellTickets([]paperticket.Ticket{soldTicket})
			c.requireNoError(err)
			disconnect(c)
			c.restartSeat(0)
			c.Controller = c.seats[0]
			if c.TakeSnapshot().Table.HasRoster {
				t.Fatal("the table has a roster, expected none before the first round")
			}
			c.requireGuest(0, dora)
			c.playRound("Dora@0*6, paper 0001-AB@0*1")
			c.requireNoError(c.Nodes[0].CheckAudit())
			_, err = c.Nodes[0].Table().DescribeMessages(0, c.Nodes[0].Table().MessageCount())
			c.requireNoError(err)
			c.restartSeat(2)
			if len(c.TakeSnapshot().Table.Applicants) > 0 {
				c.requireNoError(c.submit(game.AdmitApplicant{Nick: c.Nodes[2].Nick}))
				c.runPastExclusions()
			}
			c.playRound("Dora@2*6, paper 0001-AB@2*1")
		})
	}
}

func TestNodeWithoutASeatAddsNoTickets(t *testing.T) {
	c := newCluster(t, 20)
	c.Nodes[2].MayLoseSeat = true
	c.requireNoError(c.submit(game.RemoveSeat{Nick: c.Nodes[2].Nick}))
	c.runPastExclusions()
	c.restartSeat(2) // it waits for the host's approval
	c.requireNoError(c.Nodes[3].Machine.SubmitCommand(game.Leave{}))
	for _, seat := range []int{2, 3} {
		_, guestErr := c.seats[seat].AddGuest("Dora", 1)
		_, saleErr := c.seats[seat].SellTickets([]paperticket.Ticket{soldTicket})
		if !errors.Is(guestErr, errNoSeat) || !errors.Is(saleErr, errNoSeat) {
			t.Errorf("seat %d gives errors %v and %v, expected errNoSeat", seat, guestErr, saleErr)
		}
	}
}

func TestTicketLimitCoversAllSeats(t *testing.T) {
	for _, seatCount := range []int{5, 6} {
		c := newClusterOf(t, 6, seatCount)
		c.addGuestAt(0, "Ann", 3)
		c.runPastExclusions()
		_, err := c.seats[2].AddGuest("Dora", 3)
		c.expectError(err, "2 at most")
		c.addGuestAt(2, "Dora", 2)
		c.runPastExclusions()
		_, err = c.seats[3].SellTickets([]paperticket.Ticket{soldTicket})
		c.expectError(err, "on all laptops together")
		c.expectError(c.SetTickets("Ann", 4), "on all laptops together")
		c.leave(2)
		c.playRound("Ann@0*3, Dora@0*2")
	}
}

func TestConcurrentSalesPastTheLimitStopTheNextRound(t *testing.T) {
	c := newCluster(t, 6)
	c.addGuestAt(0, "Ann", 3)
	c.addGuestAt(2, "Dora", 5)
	c.playRound("Ann@0*3, Dora@2*5")
	c.leave(2)
	s := c.TakeSnapshot()
	if freeCount := s.Directory.CountFreeTickets(s.State.Settings); freeCount != -3 {
		t.Errorf("%d tickets are free, expected -3", freeCount)
	}
	c.expectError(c.StartRound(t.Context(), 2, bingo.DefaultPrizes(ticket.Classic)), "take 3 out")
	c.expectError(c.SuspendSeat("00", true), "no laptop")
	c.requireNoError(c.SuspendSeat(s.ListPeerSummaries()[0].ID, true))
	c.playRound("Ann@0*3")
	c.requireNoError(c.SuspendSeat(s.ListPeerSummaries()[0].ID, false))
	c.requireNoError(c.SetTickets(s.ListPeerSummaries()[0].Guests[0].Key, 2))
	c.playRound("Ann@0*3, Dora@0*2")
}

func TestPersonalCodeAuthenticatesOnlyItsGuest(t *testing.T) {
	c := newCluster(t, 20)
	token := c.addGuestAt(2, "Dora Winterbottom", 1)
	c.addGuestAt(2, "Eve", 1)
	c.runPastExclusions()
	dora := c.requireGuest(2, token)
	code := dora.FormatPersonalCode()
	if _, err := c.AddGuest("dora  winterbottom", 1); !errors.As(err, new(*NameTakenError)) {
		t.Errorf("got %v for another seat's guest's name, expected a NameTakenError", err)
	}
	for _, input := range [][2]string{{"Eve", code}, {dora.Name, ""}, {dora.Name, code[:8]}, {"Nobody", code}, {dora.Name, Guest{}.FormatPersonalCode()}} {
		if _, err := c.RedeemPersonalCode(input[0], input[1]); !errors.Is(err, ErrWrongPersonalCode) {
			t.Errorf("got %v for %q, expected ErrWrongPersonalCode", err, input)
		}
	}
	for _, input := range []string{code, Guest{}.FormatPersonalCode()} { // seat 3 may not call, and so has no hash
		_, err := c.seats[3].RedeemPersonalCode(dora.Name, input)
		c.expectError(err, "cannot check the code")
	}
	local, err := c.RedeemPersonalCode(" DORA winterbottom", strings.NewReplacer("0", "o", "1", "l", "-", " ").Replace(strings.ToLower(code)))
	c.requireNoError(err)
	if _, isValidElsewhere := c.seats[2].Directory().FindGuest(local); c.requireGuest(0, local).Name != dora.Name || isValidElsewhere {
		t.Error("expected the new token to authenticate Dora, and only at the seat that issued it")
	}
	for _, m := range c.Nodes[0].Table().Messages() {
		if bytes.Contains(m.Body, dora.TokenHash[:]) || bytes.Contains(m.Body, []byte(dora.Name)) {
			t.Errorf("a message of kind %d discloses the guest before any deal", m.Kind)
		}
	}
}

func TestBackupsAreRateLimitedAndPrecedeADeparture(t *testing.T) {
	c := newCluster(t, 300)
	countBackups := func() int {
		return len(slices.DeleteFunc(c.Nodes[0].Table().Messages(), func(m *game.Message) bool { return m.Kind != bingo.KindGuestBackup }))
	}
	if count := countBackups(); count != 0 {
		t.Errorf("seats without guests sent %d backups, expected none", count)
	}
	const guestCount = 100
	for index := range guestCount {
		c.addGuestAt(2, fmt.Sprint("Guest ", index), 1)
		c.Nodes[2].Step()
		c.requireNoError(c.Run(50*time.Millisecond, nil))
	}
	c.leave(2)
	count := countBackups()
	c.restartSeat(0)
	if received := len(c.seats[0].TakeSnapshot().Directory.guests); received != guestCount || count > 20 || countBackups() != count {
		t.Errorf("the host has %d guests after %d backups, and %d after its restart; expected %d after at most 20, and no more", received, count, countBackups(), guestCount)
	}
}

func TestDecodePeerListRejectsInvalidLists(t *testing.T) {
	for expected, list := range map[string]guestList{
		"501 guests":       {Guests: make([]Guest, MaxGuests+1)},
		"not 1000000000":   {Guests: []Guest{{Name: "Ann", Tickets: 1e9}}},
		"not -1":           {Amendments: []Amendment{{Guest: Guest{Name: "Ann", Tickets: -1}}}},
		"revision is":      {Guests: []Guest{{Name: "Ann", Tickets: 1, TokenRevision: maxRevision + 1}}},
		"may not contain":  {Guests: []Guest{{Name: "\x1b", Tickets: 1}}},
		"serial is":        {Sold: []paperticket.Ticket{{Serial: "Ann"}}},
		"an http or https": {URLs: []string{"javascript://host/%0Aalert(1)"}},
	} {
		if _, err := decodePeerList(bingo.GuestList{Data: wire.Encode(list)}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
