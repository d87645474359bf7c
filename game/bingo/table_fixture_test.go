package bingo_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

const (
	messageTimeout = time.Second
	callerTimeout  = time.Minute
)

var testCatalog = game.Catalog{bingo.Name: bingo.Open}

// A tableSetup is a simulated table. Its zero fields take small defaults.
type tableSetup struct {
	seed          uint64
	seatCount     int
	callerCount   int
	freeSeatCount int // beyond seatCount
	watcherCount  int
	roundCount    int
	format        ticket.Format
	pace          time.Duration
	cheats        map[int]game.OutboxMiddleware
	isHosted      bool
	cutMethod     dealing.CutMethod
	beforeStep    func(*sim.Node)
	callerTimeout time.Duration
}

func newCheat(kind cheat.Kind) game.OutboxMiddleware { return cheat.Wrap(kind, 1, game.Secret{}) }

// A testTable is a simulation in which bingo's guarantees are checked from
// the messages on the wire, without asking the code under test.
type testTable struct {
	*sim.Simulation
	tableSetup
	onSend  func(*sim.Node, *game.Message)
	onEvent func(*sim.Node, game.Event)

	room           *room // used only with a cut method
	answerRequests func(*sim.Node)

	calledBallsByRound  map[uint32]int
	sharedIndexesByDeal map[game.Hash][]uint32 // by deal: the deck indexes that honest seats have shared, in order
	ballsByRound        map[int][]int
}

func newTable(s tableSetup) *testTable {
	s.callerCount, s.roundCount = max(1, s.callerCount), max(1, s.roundCount)
	s.callerTimeout = cmp.Or(s.callerTimeout, callerTimeout)
	if s.format.Deck == 0 {
		s.format = ticket.Format{Style: ticket.Classic, Deck: 8}
	}
	settings := bingo.Settings{Format: s.format, Pace: s.pace, Play: true, Tickets: 1, Hosted: s.isHosted, CutMethod: s.cutMethod}
	var tb *testTable
	beforeStep := s.beforeStep
	if s.cutMethod != dealing.NoCut {
		beforeStep = func(n *sim.Node) {
			if s.beforeStep != nil {
				s.beforeStep(n)
			}
			tb.answerRequests(n)
		}
	}
	tb = &testTable{
		tableSetup: s,
		Simulation: sim.New(sim.Config{
			Seed: s.seed, Games: testCatalog, Callers: s.callerCount, Watchers: s.watcherCount, FreeSeats: s.freeSeatCount, Cheats: s.cheats, Choose: beforeStep,
			Charter: game.Charter{
				Name: "friday", Game: bingo.Name, Settings: wire.Encode(settings),
				SeatCount: s.seatCount + s.freeSeatCount, RoundCount: s.roundCount, MessageTimeout: messageTimeout, CallerTimeout: s.callerTimeout,
			},
		}),
		onSend: func(*sim.Node, *game.Message) {}, onEvent: func(*sim.Node, game.Event) {},
		calledBallsByRound: map[uint32]int{}, sharedIndexesByDeal: map[game.Hash][]uint32{}, ballsByRound: map[int][]int{},
	}
	tb.room = newRoom(tb)
	tb.answerRequests = tb.room.answerRequests
	tb.OnSend = func(n *sim.Node, m *game.Message) { tb.checkSecrecy(n, m); tb.onSend(n, m) }
	tb.OnEvent = func(n *sim.Node, e game.Event) { tb.checkResult(n, e); tb.onEvent(n, e) }
	return tb
}

// checkSecrecy is G2: an honest seat helps to open a ball only in a final
// deal, one ball at a time, and when it is called or the caller has failed.
func (tb *testTable) checkSecrecy(n *sim.Node, m *game.Message) {
	if m.Kind == bingo.KindCall {
		tb.calledBallsByRound[m.Round] = max(tb.calledBallsByRound[m.Round], int(m.Index))
	}
	if m.Kind != bingo.KindShare || !n.IsHonest {
		return
	}
	if !isFinal(n.Table(), m.Refs[0]) {
		tb.Failf("G2: %s shares a ball of a deal that is not final", n.Nick)
	}
	for _, held := range n.Table().Messages() {
		if held.Kind == bingo.KindCall && held.Round == m.Round {
			tb.calledBallsByRound[m.Round] = max(tb.calledBallsByRound[m.Round], int(held.Index))
		}
	}
	deckIndex := m.Index % (1 << 16) // the upper bits name a departed holder
	if !slices.Contains(tb.sharedIndexesByDeal[m.Refs[0]], deckIndex) {
		tb.sharedIndexesByDeal[m.Refs[0]] = append(tb.sharedIndexesByDeal[m.Refs[0]], deckIndex)
	}
	ball, open := slices.Index(tb.sharedIndexesByDeal[m.Refs[0]], deckIndex)+1, len(n.Table().BuildReport(int(m.Round)).(*bingo.Verdict).ListCalledBalls())
	if ball > open+1 {
		tb.Failf("G2: %s shares ball %d while %d are open", n.Nick, ball, open)
	}
	callerFailed := tb.Elapsed() >= messageTimeout || n.Table().ConvictedSeats()&n.Table().WhitelistedSeats() != 0
	if ball > tb.calledBallsByRound[m.Round] && !callerFailed {
		tb.Failf("G2: %s shares ball %d, which nobody has called", n.Nick, ball)
	}
}

// isFinal reports whether a table has a Start for a deal with the Accepts of
// every seat of its Begin, or with a majority's Confirms.
func isFinal(t *game.Table, dealID game.Hash) bool {
	voters := map[game.Kind]map[game.Hash]game.SeatSet{dealing.KindAccept: {}, dealing.KindConfirm: {}}
	for _, m := range t.Messages() {
		if voters[m.Kind] == nil || !t.DescribeMessage(m).Valid {
			continue
		}
		roster := t.LookupRoster(m.Scope)
		seat, _ := roster.SeatOf(m.Author)
		start := t.LookupMessage(m.Refs[0])
		voters[m.Kind][start.ID] |= game.NewSeatSet(seat)
		seats, _, _ := bingo.DecodeBegin(t.LookupMessage(start.Refs[0]))
		isDecided := seats&^voters[dealing.KindAccept][start.ID] == 0 || voters[dealing.KindConfirm][start.ID].Len() > len(roster.Seats())/2
		if isDecided && t.LookupMessage(start.Refs[1]).Refs[0] == dealID {
			return true
		}
	}
	return false
}

// checkResult is G5 ball by ball, and computes the winners independently.
func (tb *testTable) checkResult(n *sim.Node, e game.Event) {
	switch e := e.(type) {
	case bingo.Ball:
		seen := tb.ballsByRound[e.Round]
		if e.Index > len(seen) {
			tb.ballsByRound[e.Round] = append(seen, e.Number)
		} else if seen[e.Index-1] != e.Number && !tb.MayFork {
			tb.Failf("G5: ball %d is %d to %s, and %d to another", e.Index, e.Number, n.Nick, seen[e.Index-1])
		}
	case *bingo.Verdict:
		if e.Status != game.Finished {
			return
		}
		if expected, earlierHolders := listCompletedHolders(e.Tickets, e.Balls), listCompletedHolders(e.Tickets, e.Balls[:len(e.Balls)-1]); len(expected) == 0 || len(earlierHolders) > 0 || !slices.Equal(e.Winners, expected) {
			tb.Failf("%s reports the winners %v; balls %v complete %v, and %v before the last", n.Nick, e.Winners, e.Balls, expected, earlierHolders)
		}
	}
}

// listCompletedHolders returns the holders of the tickets that balls complete.
func listCompletedHolders(tickets []bingo.Ticket, balls []int) (holders []string) {
	for _, t := range tickets {
		if !slices.ContainsFunc(t.Numbers, func(n int) bool { return n != 0 && !slices.Contains(balls, n) }) {
			holders = append(holders, t.Holder)
		}
	}
	slices.Sort(holders)
	return holders
}

// onFirstMessage calls action once, as the first message of a kind is about to be sent.
func (tb *testTable) onFirstMessage(kind game.Kind, action func(*sim.Node)) {
	before, done := tb.onSend, false
	tb.onSend = func(n *sim.Node, m *game.Message) {
		before(n, m)
		if m.Kind == kind && !done {
			done = true
			action(n)
		}
	}
}

func (tb *testTable) runUntil(t *testing.T, limit time.Duration, stop func() bool) {
	t.Helper()
	if err := tb.Run(limit, stop); err != nil {
		t.Fatal(err)
	}
}

// listVerdicts returns the verdicts that a node has emitted.
func listVerdicts(n *sim.Node) (list []*bingo.Verdict) {
	for _, e := range n.Events {
		if v, ok := e.(*bingo.Verdict); ok {
			list = append(list, v)
		}
	}
	return list
}

// playToVerdict plays to the end. It returns the last verdict, after checking that
// every honest node that runs has shown the same, and audits to its own state.
func (tb *testTable) playToVerdict(t *testing.T) *bingo.Verdict {
	t.Helper()
	tb.runUntil(t, 5*callerTimeout, tb.IsDone)
	var first *bingo.Verdict
	for _, n := range tb.Nodes {
		if !n.IsHonest || !n.IsUp() {
			continue
		}
		shown := listVerdicts(n)
		if len(shown) == 0 {
			t.Fatalf("%s has no verdict: %v", n.Nick, n.Table().DescribeWait(n.Machine.Round()))
		}
		v := shown[len(shown)-1]
		if first == nil {
			first = v
			if err := n.CheckAudit(); err != nil {
				t.Fatal(err)
			}
		}
		if v.Status != first.Status || v.ResultHash != first.ResultHash || !slices.Equal(listConvictions(v), listConvictions(first)) {
			t.Fatalf("%s shows %+v, and another %+v", n.Nick, v.Verdict, first.Verdict)
		}
	}
	return first
}

// listConvictions lists a verdict's convictions as "nick reason".
func listConvictions(v *bingo.Verdict) (list []string) {
	for _, c := range v.Convicted {
		list = append(list, c.Nick+" "+string(c.Kind))
	}
	return list
}

func requireVerdict(t *testing.T, v *bingo.Verdict, status game.Status, convicted, absent []string) {
	t.Helper()
	if v.Status != status || !slices.Equal(listConvictions(v), convicted) || !slices.Equal(v.Absent, absent) {
		t.Fatalf("got %s (%s), convicted %v, absent %v; expected %s, %v, %v", v.Status, v.Reason, listConvictions(v), v.Absent, status, convicted, absent)
	}
}
