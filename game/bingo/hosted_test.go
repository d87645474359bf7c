package bingo_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// fixedTickets is a ticket source that has the same tickets in every round.
type fixedTickets []bingo.OwnedTicket

func (tickets fixedTickets) ListGuestTickets(ticket.Format, int) []bingo.OwnedTicket { return tickets }

// A hostPlan is how far a scripted host takes the table. The zero value is a pause.
type hostPlan struct {
	round     int
	prizes    []bingo.Prize // nil for the default prizes
	ballCount int
	isEnd     bool
}

// A scriptedHost submits the commands of its plan as they become valid.
type scriptedHost struct {
	guests fixedTickets
	plan   hostPlan
}

// submitCommands must be called before each step of m.
func (h *scriptedHost) submitCommands(m *game.Machine) {
	submit := func(command game.Command) {
		if err := m.SubmitCommand(command); err != nil {
			panic(err)
		}
	}
	submit(bingo.SetHostMode{Mode: bingo.ManualHost})
	submit(bingo.SetGuestTickets{Source: h.guests})
	state := m.BuildSnapshot().State.(*bingo.State)
	switch latest := state.LatestRound; {
	case !state.Host.IsCaller:
	case h.plan.isEnd && state.Host.NextRound != 0:
		submit(bingo.EndTable{})
	case h.plan.round != 0 && h.plan.round == state.Host.NextRound:
		command := bingo.StartRound{Round: h.plan.round, Prizes: h.plan.prizes}
		if command.Prizes == nil {
			command.Prizes = bingo.DefaultPrizes(state.Settings.Format.Style)
		}
		submit(command)
	case latest.Phase == bingo.PhasePlaying && len(latest.Balls) < h.plan.ballCount:
		submit(bingo.CallBall{Round: h.plan.round, Ball: len(latest.Balls) + 1})
	}
}

// operateHosts returns the step hook by which hosts operate the first seats.
func operateHosts(hosts []scriptedHost) func(*sim.Node) {
	return func(n *sim.Node) {
		if n.Index < len(hosts) {
			hosts[n.Index].submitCommands(n.Machine)
		}
	}
}

// A hostedTable has three seats that may each hold four tickets, and a host at the first two.
type hostedTable struct {
	*sim.Simulation
	t     *testing.T
	hosts [2]scriptedHost
}

var format75 = ticket.Ball75.Format()

func newHostedTable(t *testing.T) *hostedTable {
	h := &hostedTable{t: t}
	h.Simulation = sim.New(sim.Config{
		Games: testCatalog, Callers: 1, Choose: operateHosts(h.hosts[:]),
		Charter: game.Charter{
			Name: "friday", Game: bingo.Name, SeatCount: 3, RoundCount: 9, MessageTimeout: messageTimeout, CallerTimeout: wire.MaxCallerTimeout,
			Settings: wire.Encode(bingo.Settings{Format: format75, Tickets: 4, Hosted: true}),
		},
	})
	return h
}

// runPlan sets the first host's plan, runs for d, and returns round 1 as the third seat has it.
func (h *hostedTable) runPlan(plan hostPlan, d time.Duration) *bingo.Verdict {
	h.t.Helper()
	h.hosts[0].plan = plan
	if h.Nodes[0].IsUp() {
		h.Nodes[0].Step()
	}
	if err := h.Run(d, nil); err != nil {
		h.t.Fatal(err)
	}
	v := h.Nodes[2].Table().BuildReport(1).(*bingo.Verdict)
	if len(v.Convicted) > 0 {
		h.t.Fatalf("convicted: %v", v.Convicted)
	}
	return v
}

func generateGuestTickets(names ...string) (tickets []bingo.OwnedTicket) {
	for i, numbers := range format75.Generate([32]byte{1}, len(names)) {
		tickets = append(tickets, bingo.OwnedTicket{Guest: names[i], Numbers: numbers})
	}
	return tickets
}

func TestHostSetsThePace(t *testing.T) {
	h := newHostedTable(t)
	if v := h.runPlan(hostPlan{}, 20*time.Minute); len(v.Tickets) > 0 || len(v.Absent) > 0 {
		t.Fatalf("before the host's command: %+v", v)
	}
	corners := []bingo.Prize{{Pattern: ticket.Ball75.Patterns()[1], Award: "a cake"}}
	for _, balls := range []int{0, 1, 3} {
		if v := h.runPlan(hostPlan{round: 1, prizes: corners, ballCount: balls}, 20*time.Minute); len(v.Tickets) != 2 || len(v.Balls) != balls || len(v.Absent) > 0 {
			t.Fatalf("after %d calls: %+v", balls, v)
		}
	}
	if v := h.runPlan(hostPlan{isEnd: true}, time.Minute); len(v.Balls) != 3 || h.IsDone() {
		t.Fatalf("an End touched a round that had begun: %+v", v)
	}
	if v := h.runPlan(hostPlan{round: 1, ballCount: 75}, time.Minute); v.Status != game.Finished || v.Prizes[0].Award != "a cake" || h.IsDone() {
		t.Fatalf("after all calls: %+v", v)
	}
	h.runPlan(hostPlan{isEnd: true}, time.Minute)
	if err := h.Nodes[2].CheckAudit(); err != nil || !h.IsDone() || len(h.Nodes[2].Table().BuildReports()) != 1 {
		t.Fatalf("after the End: %v, done: %v", err, h.IsDone())
	}
}

func TestSeatsFinishWithoutAnAbsentHost(t *testing.T) {
	h := newHostedTable(t)
	h.hosts[0].guests = generateGuestTickets("Ann")
	h.runPlan(hostPlan{round: 1, ballCount: 2}, time.Minute)
	h.Nodes[0].Kill()
	if v := h.runPlan(hostPlan{}, wire.MaxCallerTimeout-2*time.Minute); len(v.Balls) != 2 {
		t.Fatalf("the seats did not wait: %v", v.Balls)
	}
	if v := h.runPlan(hostPlan{}, 5*time.Minute); v.Status != game.Finished || !slices.Contains(listHolders(v), "Ann (via alice)") {
		t.Fatalf("after the caller timeout: %+v", v)
	}
}

func TestHostInputCannotGetItsSeatConvicted(t *testing.T) {
	h := newHostedTable(t)
	h.runPlan(hostPlan{}, time.Second)
	if err := h.Nodes[0].Machine.SubmitCommand(bingo.StartRound{Round: 1, Prizes: []bingo.Prize{{}}}); err == nil {
		t.Error("a prize without a pattern name was accepted")
	}
	h.hosts[0].guests = generateGuestTickets("", "bad\nname", "broken", "Ann", "Ann", "Ben", "Cy", "one too many")
	h.hosts[0].guests[2].Numbers[0] = 75
	h.hosts[1].guests = generateGuestTickets("Dora", "Ed", "Flo", "one too many")
	v := h.runPlan(hostPlan{round: 1, ballCount: 75}, time.Minute)
	expected := []string{"Ann (via alice)", "Ann (via alice)", "Ben (via alice)", "Cy (via alice)", "bob", "Dora (via bob)", "Ed (via bob)", "Flo (via bob)", "carol"}
	counts := h.Nodes[2].Table().Rules().(*bingo.Game).CountCommittedTickets(1)
	if !slices.Equal(listHolders(v), expected) || v.Status != game.Finished || counts["alice"] != 4 || counts["bob"] != 4 || counts["carol"] != 1 {
		t.Fatalf("%s, with %v and the counts %v", v.Status, listHolders(v), counts)
	}
}

func TestRestartOpensTheTicketsThatWereCommitted(t *testing.T) {
	h := newHostedTable(t)
	h.hosts[1].guests = generateGuestTickets("Ann", "Ben")
	h.OnSend = func(n *sim.Node, m *game.Message) {
		if n.Index == 1 && m.Kind == dealing.KindCommit {
			n.Kill()
			h.hosts[1].guests = generateGuestTickets("Latecomer")
			h.ScheduleAfter(messageTimeout/10, n.Start)
		}
	}
	v := h.runPlan(hostPlan{round: 1}, time.Minute)
	if expected := []string{"bob", "Ann (via bob)", "Ben (via bob)", "carol"}; !slices.Equal(listHolders(v), expected) || len(h.hosts[1].guests) != 1 {
		t.Fatalf("the deal has %v", listHolders(v))
	}
}

func TestStateCountsMissingNumbersForOpenPrize(t *testing.T) {
	h := newHostedTable(t)
	h.hosts[0].guests = generateGuestTickets("Ann", "Ben")
	prizes := []bingo.Prize{{Pattern: ticket.Ball75.Patterns()[0]}, {Pattern: ticket.Pattern{Name: "blackout"}}}
	for ballCount := 0; ballCount < 2*format75.Deck; ballCount += 1 + ballCount%3 {
		v := h.runPlan(hostPlan{round: 1, prizes: prizes, ballCount: ballCount}, time.Second)
		round, open := h.Nodes[2].Machine.BuildSnapshot().State.(*bingo.State).LatestRound, prizes[min(1, len(v.Prizes))]
		if len(round.Tickets) != 4 {
			t.Fatalf("after %d balls the state has %d tickets, expected 4", ballCount, len(round.Tickets))
		}
		for _, dealt := range round.Tickets {
			expected := dealt.Numbers.CountMissing(open.Pattern, ticket.NewDraw(format75.Deck, v.Balls))
			if dealt.MissingCount != expected || dealt.IsOwn != (dealt.Holder == "carol") {
				t.Fatalf("after %d balls got %+v, expected %d to go", ballCount, dealt, expected)
			}
		}
		expectedOpenIndex, expectedWonIndexes := len(v.Prizes), []int{}
		if expectedOpenIndex == len(prizes) {
			expectedOpenIndex = -1
		}
		for index, prize := range v.Prizes {
			if prize.Ball == len(v.Balls) {
				expectedWonIndexes = append(expectedWonIndexes, index)
			}
		}
		if index, wonIndexes := round.OpenPrizeIndex(), round.ListLastBallPrizeIndexes(); index != expectedOpenIndex || !slices.Equal(wonIndexes, expectedWonIndexes) {
			t.Fatalf("after %d balls prize %d is open and %v are just won, expected %d and %v", ballCount, index, wonIndexes, expectedOpenIndex, expectedWonIndexes)
		}
		if round.Phase == bingo.PhaseOver {
			return
		}
	}
	t.Error("the round did not finish")
}
