package bingohost

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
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

const testCallInterval = 5 * time.Second

// A fixture is a Controller at the first of three simulated seats.
type fixture struct {
	*Controller
	*sim.Simulation
	t    *testing.T
	home store.Home
	mode bingo.HostMode
}

func newFixture(t *testing.T, format ticket.Format, ticketLimit int, mode bingo.HostMode) *fixture {
	fx := &fixture{t: t, home: store.NewHome(t.TempDir()), mode: mode}
	fx.Simulation = sim.New(buildSimulationConfig(format, ticketLimit))
	fx.openController()
	fx.advanceTime(time.Second)
	return fx
}

func buildSimulationConfig(format ticket.Format, ticketLimit int) sim.Config {
	return sim.Config{
		Seed: 1, Games: game.Catalog{bingo.Name: bingo.Open}, Callers: 1,
		Charter: game.Charter{
			Name: "friday", Game: bingo.Name, SeatCount: 3, RoundCount: 3, MessageTimeout: time.Second, CallerTimeout: wire.MaxCallerTimeout,
			Settings: wire.Encode(bingo.Settings{Format: format, Pace: testCallInterval, Tickets: ticketLimit, Hosted: true}),
		},
	}
}

// A simulatedSession adapts a simulated node to [Session].
type simulatedSession struct{ node *sim.Node }

func (s simulatedSession) Nick() string { return s.node.Nick }

func (s simulatedSession) Snapshot() game.Snapshot[game.State] { return s.node.Machine.BuildSnapshot() }

func (s simulatedSession) SubmitCommand(_ context.Context, command game.Command) error {
	return s.node.Machine.SubmitCommand(command)
}

func (fx *fixture) submit(command game.Command) error {
	return fx.session.SubmitCommand(fx.t.Context(), command)
}

func (fx *fixture) format() ticket.Format { return fx.TakeSnapshot().State.Settings.Format }

func (fx *fixture) listGuestTickets(round int) []bingo.OwnedTicket {
	return fx.Registry().ListGuestTickets(fx.format(), round)
}

func (fx *fixture) requireNoError(err error) {
	fx.t.Helper()
	if err != nil {
		fx.t.Fatal(err)
	}
}

func (fx *fixture) expectError(err error, expectedText string) {
	fx.t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		fx.t.Errorf("got %v, expected %q", err, expectedText)
	}
}

func (fx *fixture) openController() {
	var err error
	session := simulatedSession{fx.Nodes[0]}
	table := session.Snapshot()
	fx.Controller, err = Open(fx.home, table.ID, table.Charter, fx.mode)
	fx.requireNoError(err)
	fx.Attach(session)
	for _, command := range fx.ListInitialCommands() {
		fx.requireNoError(fx.submit(command))
	}
}

func (fx *fixture) restartNode() {
	fx.Nodes[0].Kill()
	fx.Nodes[0].Start()
	fx.openController()
}

// advanceTime steps the host's node, and runs the simulation for duration.
func (fx *fixture) advanceTime(duration time.Duration) {
	fx.t.Helper()
	fx.Nodes[0].Step()
	fx.requireNoError(fx.Run(duration, nil))
}

func (fx *fixture) addGuest(name string, tickets int) SessionToken {
	fx.t.Helper()
	token, err := fx.AddGuest(name, tickets)
	fx.requireNoError(err)
	return token
}

func (fx *fixture) startRound(round int) {
	fx.t.Helper()
	fx.requireNoError(fx.StartRound(fx.t.Context(), round, bingo.DefaultPrizes(fx.format().Style)))
	fx.advanceTime(time.Second)
}

// buildNextCommand returns the host's next command in the round of s, which is being played.
func buildNextCommand(s *Snapshot) game.Command {
	if s.IsClosable {
		return bingo.CloseRound{Round: s.Round}
	}
	return bingo.CallBall{Round: s.Round, Ball: len(s.Balls) + 1}
}

func (fx *fixture) playToRoundEnd() {
	fx.t.Helper()
	for s := fx.TakeSnapshot(); s.Phase == bingo.PhasePlaying; s = fx.TakeSnapshot() {
		fx.requireNoError(fx.submit(buildNextCommand(s)))
		fx.advanceTime(time.Second)
	}
}

func (fx *fixture) expectBallCount(expected int) {
	fx.t.Helper()
	if got := len(fx.TakeSnapshot().Balls); got != expected {
		fx.t.Fatalf("%d balls were called, expected %d", got, expected)
	}
}

func TestManualAndAutomaticCalls(t *testing.T) {
	fx := newFixture(t, ticket.Ball90.Format(), 100, bingo.ManualHost)
	fx.addGuest("Ann", 6)
	fx.expectError(fx.StartRound(fx.t.Context(), 2, nil), "cannot be started")
	fx.startRound(1)
	fx.expectError(fx.EndTable(fx.t.Context()), "between rounds")
	fx.advanceTime(time.Minute)
	fx.expectBallCount(0)
	for _, ball := range []int{1, 1, 3, 0, 90} { // a repeated key press, and out-of-sequence requests
		fx.requireNoError(fx.submit(bingo.CallBall{Round: 1, Ball: ball}))
		fx.advanceTime(time.Second)
	}
	fx.advanceTime(testCallInterval)
	fx.expectBallCount(1)

	fx.requireNoError(fx.submit(bingo.SetAutoCall{IsEnabled: true}))
	fx.advanceTime(2*testCallInterval - time.Second) // one call immediately, and one after the interval
	fx.expectBallCount(3)
	fx.requireNoError(fx.submit(bingo.SetAutoCall{IsEnabled: false}))
	fx.advanceTime(time.Minute)
	fx.expectBallCount(3)

	fx.requireNoError(fx.submit(bingo.SetAutoCall{IsEnabled: true}))
	fx.restartNode()
	fx.advanceTime(time.Minute)
	fx.expectBallCount(3)

	fx.requireNoError(fx.submit(bingo.SetAutoCall{IsEnabled: true}))
	fx.advanceTime(100 * testCallInterval)
	if s := fx.TakeSnapshot(); s.Prizes[0].Ball != len(s.Balls) || fx.BuildControls(s).AutoCallEnabled {
		t.Errorf("the first prize did not stop the timer: %+v", s.Board)
	}
}

func TestAutomaticModePlaysAllRounds(t *testing.T) {
	fx := newFixture(t, ticket.Format{Style: ticket.Classic, Deck: 8}, 10, bingo.AutomaticHost)
	fx.expectError(fx.submit(bingo.CallBall{Round: 1, Ball: 1}), bingo.ErrNotHost.Error())
	fx.advanceTime(30 * testCallInterval)
	if s := fx.TakeSnapshot(); !s.Ended || len(s.Results) != 3 {
		t.Errorf("got %+v", s)
	}
}

// With two numbers of eight on each of 280 tickets, every round is a tie.
func TestWinsMatchVerdicts(t *testing.T) {
	fx := newFixture(t, ticket.Format{Style: ticket.Classic, Deck: 8}, 300, bingo.ManualHost)
	holders := []string{"Ann", "Ben"}
	fx.addGuest("Ann", 6)
	fx.addGuest("Ben", 6)
	paperRegistry, batch, err := paperticket.IssueBatch(fx.home, fx.format(), 280)
	fx.requireNoError(err)
	sold := paperRegistry.GenerateTickets(batch)
	_, err = fx.SellTickets(sold)
	fx.requireNoError(err)
	for _, p := range sold {
		holders = append(holders, formatPaperHolder(p.Serial))
	}
	for round := 1; round <= 3; round++ {
		fx.startRound(round)
		if fx.RecordClaim(fx.Registry().Guests[0]).IsValid {
			t.Error("a claim before the first ball is valid")
		}
		fx.playToRoundEnd()
	}
	fx.restartNode()
	fx.advanceTime(5 * time.Second)
	s, tie := fx.TakeSnapshot(), false
	for _, holder := range holders {
		expected := []Win{}
		for round := 1; round <= 3; round++ {
			if v := fx.Nodes[1].Table().BuildReport(round).(*bingo.Verdict); slices.Contains(v.Winners, holder+" (via alice)") {
				expected = append(expected, Win{round, "full ticket", "", len(v.Balls), v.Balls[len(v.Balls)-1], len(v.Winners) - 1})
				tie = tie || len(v.Winners) > 1
			}
		}
		if got := s.listWins(s.identifyGuest(nil, holder)); !slices.Equal(got, expected) {
			t.Errorf("wins of %s are %v, expected %v", holder, got, expected)
		}
	}
	for _, p := range sold {
		c := fx.CheckTicket(p)
		if won := slices.ContainsFunc(c.Wins, func(w Win) bool { return w.Round == 3 }); !c.Sold || !c.Dealt || won != (c.CompletionBalls[0] == len(s.Balls)) {
			t.Errorf("got %+v after %v", c, s.Balls)
		}
	}
	if !tie || !s.Ended {
		t.Errorf("tie: %v, ended: %v", tie, s.Ended)
	}
}

func TestGuestAdmissionAndTransfer(t *testing.T) {
	fx := newFixture(t, ticket.Ball75.Format(), 10, bingo.ManualHost)
	ann := fx.addGuest("  Ann  Lee ", 6)
	for _, c := range []struct {
		name    string
		tickets int
		cause   string
	}{
		{"ANN LEE", 1, "is taken"}, {"", 1, "empty"}, {"a\x1b[2J", 1, "may not contain"}, {strings.Repeat("x", 33), 1, "limit is 32"},
		{"Paper 0001-AB", 1, "kept for paper"}, {"Ben", 0, "from 1 to 6"}, {"Ben", 7, "from 1 to 6"}, {"Ben", 4, "3 at most"},
	} {
		_, err := fx.AddGuest(c.name, c.tickets)
		fx.expectError(err, c.cause)
	}
	fx.requireNoError(fx.SetJoinPolicy(2, true))
	_, err := fx.AddGuest("Ben", 1)
	fx.expectError(err, "no new players")
	fx.requireNoError(fx.SetJoinPolicy(3, false))
	fx.addGuest("Ben", 3)
	_, err = fx.AddGuest("Cy", 1)
	fx.expectError(err, "no room")
	fx.expectError(fx.SetTickets("Ben", 4), "too many")
	_, err = fx.SellTickets([]paperticket.Ticket{{Serial: "0001-AA"}})
	fx.expectError(err, "too many")

	code, err := fx.CreateTransferCode("Ann Lee")
	fx.requireNoError(err)
	newToken, err := fx.RedeemTransferCode(code[:3] + " " + code[3:])
	fx.requireNoError(err)
	_, err = fx.RedeemTransferCode(code)
	fx.expectError(err, "wrong or too old")
	_, err = fx.RedeemTransferCode("")
	fx.expectError(err, "wrong or too old")
	code, err = fx.CreateTransferCode("Ben")
	fx.requireNoError(err)
	fx.transfersByCode[code] = transfer{"Ben", time.Now().Add(-time.Second), maxFailedRedeems}
	_, err = fx.RedeemTransferCode(code)
	fx.expectError(err, "wrong or too old")

	fx.restartNode()
	isValidToken := func(k SessionToken) bool { _, found := fx.Directory().FindGuest(k); return found }
	if isValidToken(ann) || isValidToken("") || !isValidToken(newToken) {
		t.Error("after a transfer and a restart, expected only the new session token to be valid")
	}
	fx.requireNoError(fx.SetTickets("Ann Lee", 0))
	if isValidToken(newToken) {
		t.Error("the session token of a removed guest is still valid")
	}
	fx.addGuest("Ann Lee", 1)
}

func TestAddGuestFailsWhenWriteFails(t *testing.T) {
	fx := newFixture(t, ticket.Ball75.Format(), 10, bingo.ManualHost)
	fx.requireNoError(os.WriteFile(filepath.Dir(fx.registryFile.Path()), nil, 0o600))
	var disk *DiskError
	if _, err := fx.AddGuest("Ann", 1); !errors.As(err, &disk) || len(fx.listGuestTickets(1)) > 0 {
		t.Errorf("got %v, and tickets %v", err, fx.listGuestTickets(1))
	}
}

func TestReadGoldenRegistry(t *testing.T) {
	expected := Registry{
		Seed: [32]byte{1}, Guests: []Guest{
			{Name: "Ann", Tickets: 2, TokenHash: SessionToken("key").computeHash()},
			{Name: "Ben", Tickets: 1, TokenHash: SessionToken("other").computeHash(), JoinedAfterRound: 3},
		},
		Sold: []paperticket.Ticket{{Serial: "0001-AB", Numbers: ticket.Ticket{3, 5}}}, MaxTicketsPerGuest: 3, Locked: true, CallInterval: testCallInterval,
	}
	file := store.VersionedFile[Registry]{Home: store.NewHome("testdata"), Name: "roll1.cbor", Version: registryVersion}
	if got, err := file.Read(); err != nil || !reflect.DeepEqual(got, expected) {
		t.Error(got, err)
	}
}

func TestTransferCodeIsInvalidAfterFailureLimit(t *testing.T) {
	fx := newFixture(t, ticket.Ball75.Format(), 10, bingo.ManualHost)
	fx.addGuest("Ann", 1)
	code, err := fx.CreateTransferCode("Ann")
	fx.requireNoError(err)
	for range maxFailedRedeems {
		_, err = fx.RedeemTransferCode("1")
		fx.expectError(err, "wrong or too old")
	}
	_, err = fx.RedeemTransferCode(code)
	fx.expectError(err, "wrong or too old")
}

func TestRemovingGuestCancelsTransferCode(t *testing.T) {
	fx := newFixture(t, ticket.Ball75.Format(), 10, bingo.ManualHost)
	fx.addGuest("Ann", 1)
	code, err := fx.CreateTransferCode("Ann")
	fx.requireNoError(err)
	fx.requireNoError(fx.SetTickets("Ann", 0))
	fx.addGuest("Ann", 1)
	_, err = fx.RedeemTransferCode(code)
	fx.expectError(err, "wrong or too old")
}

// A home whose paper registry was reset has new check letters for the same numbers.
func TestSellTicketsIgnoresDuplicateSerials(t *testing.T) {
	fx := newFixture(t, ticket.Ball75.Format(), 10, bingo.ManualHost)
	for i, serial := range []paperticket.Serial{"0001-AA", "0001-BB", "0001-AA", "0001-BB"} {
		if added, err := fx.SellTickets([]paperticket.Ticket{{Serial: serial}}); err != nil || added != 1-i/2 {
			t.Errorf("sale %d adds %d: %v", i+1, added, err)
		}
	}
}

func TestReusedGuestNameInheritsNoTickets(t *testing.T) {
	fx := newFixture(t, ticket.Ball90.Format(), 10, bingo.ManualHost)
	fx.addGuest("Ann", 1)
	fx.startRound(1)
	fx.requireNoError(fx.SetTickets("Ann", 0))
	ann, _ := fx.Directory().FindGuest(fx.addGuest("Ann", 2))
	if held, _ := fx.TakeSnapshot().SelectTicketsAndWins(ann); len(held)+len(fx.listGuestTickets(1)) > 0 || len(fx.listGuestTickets(2)) != 2 {
		t.Errorf("the new guest sees tickets %v, and would be dealt %v in round 1 and %v in round 2", held, fx.listGuestTickets(1), fx.listGuestTickets(2))
	}
}

// Evidence of a fork can come after later rounds have been played.
func TestForkedRoundHasNoWinners(t *testing.T) {
	fx := newFixture(t, ticket.Format{Style: ticket.Classic, Deck: 8}, 10, bingo.AutomaticHost)
	fx.advanceTime(30 * testCallInterval)
	before := fx.TakeSnapshot()
	source := slices.Clone(before.State.PastResults)
	forked, seatNick := *source[0], source[0].Prizes[0].Holders[0].Seat
	past := new(history).update(source)
	forked.Status, forked.FailureReason = game.Forked, "forked"
	past = past.update([]*bingo.Result{&forked, source[1]})
	hasWin := slices.ContainsFunc(past.winsByHolder[holderID{homeNick: seatNick}], func(w Win) bool { return w.Round == 1 })
	if r := past.results[0]; hasWin || len(r.Prizes) > 0 || r.FailureReason == "" || !reflect.DeepEqual(past.results[1], before.Results[1]) {
		t.Errorf("the results are %+v, and the wins %v", past.results, past.winsByHolder)
	}
}

func TestSnapshotEndsWhenMajorityIsOffline(t *testing.T) {
	fx := newFixture(t, ticket.Ball75.Format(), 6, bingo.ManualHost)
	fx.startRound(1)
	fx.playToRoundEnd()
	fx.Nodes[1].Kill()
	fx.Nodes[2].Kill()
	fx.requireNoError(fx.EndTable(fx.t.Context()))
	fx.advanceTime(3 * time.Second)
	if s := fx.TakeSnapshot(); !s.Ended || len(s.Results) != 1 || fx.Nodes[0].Table().IsOver() {
		t.Errorf("ended: %t, with %d results; the table is over: %t", s.Ended, len(s.Results), fx.Nodes[0].Table().IsOver())
	}
}
