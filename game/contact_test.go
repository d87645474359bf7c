package game_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/node/sim"
)

const messageTimeout = time.Second

// A timerFixture simulates five seats whose players send nothing. Once isArmed is set, seat 0
// polls one accusing timer.
type timerFixture struct {
	*sim.Simulation
	t              *testing.T
	isArmed        bool
	armedAt        time.Duration
	expiredAt      time.Duration // 0 until the timer expires
	sendCallCounts [5]int        // by seat
	heartbeats     []*game.Heartbeat
}

type timerRules struct {
	game.Rules
	fixture *timerFixture
}

func (r timerRules) NewPlayer(h *game.PlayerContext) game.Player { return timerPlayer{h, r.fixture} }

type timerPlayer struct {
	context *game.PlayerContext
	fixture *timerFixture
}

func (timerPlayer) SubmitCommand(int, game.Command) error { return nil }

func (p timerPlayer) SendDueMessages(int) {
	w := p.fixture
	w.sendCallCounts[p.context.Seat]++
	if p.context.Seat == 0 && w.isArmed && p.context.HasTimedOut(game.Timer{Label: "test"}, messageTimeout, 0b11111) && w.expiredAt == 0 {
		w.expiredAt = w.Elapsed()
	}
}

func newTimerFixture(t *testing.T) *timerFixture {
	w := &timerFixture{t: t}
	open := func(table *game.TableView) (game.Rules, error) {
		rules, err := bingo.Open(table)
		return timerRules{rules, w}, err
	}
	w.Simulation = sim.New(sim.Config{Charter: newCharter(5), Games: game.Catalog{bingo.Name: open}, Callers: 1, Watchers: 1})
	w.OnHeartbeat = func(_ *sim.Node, h *game.Heartbeat) { w.heartbeats = append(w.heartbeats, h) }
	w.advanceClock(2 * messageTimeout)
	return w
}

func (w *timerFixture) advanceClock(duration time.Duration) {
	w.t.Helper()
	if err := w.Run(duration, nil); err != nil {
		w.t.Fatal(err)
	}
}

func (w *timerFixture) armTimer() {
	w.isArmed, w.armedAt = true, w.Elapsed()
	w.Nodes[0].Step()
}

// restartNode restarts a seat, and resets its count of SendDueMessages calls.
func (w *timerFixture) restartNode(seat int) *sim.Node {
	w.Nodes[seat].Kill()
	w.Nodes[seat].Start()
	w.sendCallCounts[seat] = 0
	return w.Nodes[seat]
}

// Times are simulated, in multiples of messageTimeout after the timer is armed.
func TestAccusingTimerRunsOnlyInContact(t *testing.T) {
	for name, c := range map[string]struct {
		injectFault      func(*timerFixture)
		earliest, latest float64 // 0 for never
	}{
		"crashed minority": {func(w *timerFixture) { w.Nodes[3].Kill(); w.Nodes[4].Kill() }, 1, 1},
		"partition":        {func(w *timerFixture) { w.Partition(0, 1, 5) }, 0, 0},
		"outage":           {func(w *timerFixture) { w.StartOutage(10 * messageTimeout) }, 11, 11.3},
		"outage after first contact": {func(w *timerFixture) {
			w.ScheduleAfter(messageTimeout*4/10, func() { w.StartOutage(10 * messageTimeout) })
		}, 11.4, 11.7},
		"suspend": {func(w *timerFixture) {
			w.ScheduleAfter(messageTimeout*9/10, func() { w.Nodes[0].Suspend(10 * messageTimeout) })
		}, 11.9, 12.2},
		"watcher as only relay": {func(w *timerFixture) {
			for seat := 1; seat < 5; seat++ {
				w.CutLink(0, seat)
			}
		}, 1, 1},
		"round trip just under the timeout": {func(w *timerFixture) { w.Net.MinDelay = messageTimeout * 48 / 100 }, 2, 2.5},
		"30% loss":                          {func(w *timerFixture) { w.Net.Loss = 0.3 }, 1, 3},
		"probes are dropped": {func(w *timerFixture) {
			w.Net.BlockHeartbeat = func(_ *game.Heartbeat, from, _ *sim.Node) bool { return from.Index == 0 }
		}, 0, 0},
		"round trip of three timeouts": {func(w *timerFixture) { w.Net.MinDelay = messageTimeout * 3 / 2 }, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTimerFixture(t)
			c.injectFault(w)
			w.armTimer()
			w.advanceClock(20 * messageTimeout)
			elapsed := float64(max(0, w.expiredAt-w.armedAt)) / float64(messageTimeout)
			if elapsed < c.earliest || elapsed > c.latest {
				t.Errorf("the timer expired after %v timeouts, expected %v to %v", elapsed, c.earliest, c.latest)
			}
			if state := w.Nodes[0].Machine.Connectivity(); (state == game.OutOfContact) != (c.latest == 0) {
				t.Errorf("connectivity is %s, expected out of contact = %v", state, c.latest == 0)
			}
		})
	}
}

func TestHeartbeatsAreSentOnlyOnDemand(t *testing.T) {
	charter := newCharter(5)
	charter.MessageTimeout = 10 * time.Second // much longer than a sync
	healthy := sim.New(sim.Config{Charter: charter, Games: games, Callers: 1})
	healthy.OnHeartbeat = func(n *sim.Node, _ *game.Heartbeat) { t.Errorf("%s sends a heartbeat in a healthy game", n.Nick) }
	runToCompletion(t, healthy)

	w := newTimerFixture(t)
	w.armTimer()
	w.advanceClock(2 * messageTimeout)
	count := len(w.heartbeats)
	w.advanceClock(10 * messageTimeout)
	if count == 0 || len(w.heartbeats) != count {
		t.Errorf("%d heartbeats before the timer expired and %d after, expected some and 0", count, len(w.heartbeats)-count)
	}
}

func TestRestartedSeatActsOnlyAfterSyncOrSkip(t *testing.T) {
	for name, unblock := range map[string]func(*timerFixture){
		"one seat returns": func(w *timerFixture) { w.Partition(1, 2) },
		"SkipSync":         func(w *timerFixture) { _ = w.Nodes[1].SubmitCommand(game.Continue{}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newTimerFixture(t)
			w.Partition(1, 5) // a sync with a watcher does not count
			n := w.restartNode(1)
			w.advanceClock(30 * messageTimeout)
			if w.sendCallCounts[1] != 0 || n.Machine.Connectivity() != game.AwaitingSync {
				t.Fatalf("%d SendDueMessages calls with connectivity %s, expected 0 while awaiting a sync", w.sendCallCounts[1], n.Machine.Connectivity())
			}
			unblock(w)
			w.advanceClock(3 * messageTimeout)
			if w.sendCallCounts[1] == 0 || n.Machine.Connectivity() != game.Connected {
				t.Errorf("%d SendDueMessages calls with connectivity %s, expected some while connected", w.sendCallCounts[1], n.Machine.Connectivity())
			}
		})
	}
}

func TestRepeatedRestartsDoNotDelayTheSync(t *testing.T) {
	charter := newCharter(3)
	charter.MessageTimeout = 30 * time.Second
	w := runToCompletion(t, sim.New(sim.Config{Charter: charter, Games: games, Callers: 1}))
	for restartCount := 1; restartCount <= 20; restartCount++ {
		n := w.Nodes[1]
		n.Kill()
		n.Start()
		if must.Succeed(w.Run(time.Second, func() bool { return !n.Machine.NeedsSync() })); n.Machine.NeedsSync() {
			t.Fatalf("restart %d has not synced after 1 s", restartCount)
		}
	}
}

func TestAllSeatsResumeAfterSimultaneousRestart(t *testing.T) {
	w := newTimerFixture(t)
	for seat := range w.sendCallCounts {
		w.restartNode(seat)
	}
	w.advanceClock(messageTimeout)
	for seat, actCount := range w.sendCallCounts {
		if actCount == 0 {
			t.Errorf("SendDueMessages was not called for seat %d", seat)
		}
	}
}

func TestDuplicateSignerStopsAndOriginalContinues(t *testing.T) {
	w := newTimerFixture(t)
	duplicate := w.Nodes[1].Copy()
	duplicate.Start()
	w.advanceClock(messageTimeout)
	if !errors.Is(duplicate.Err, game.ErrDuplicateSigner) || w.Nodes[1].Err != nil {
		t.Errorf("errors are %v for the copy and %v for the original, expected ErrDuplicateSigner and nil", duplicate.Err, w.Nodes[1].Err)
	}
}

func TestReplayedHeartbeatsNeitherUnblockNorStopSeat(t *testing.T) {
	w := newTimerFixture(t)
	w.restartNode(0)
	w.armTimer()
	w.advanceClock(3 * messageTimeout)
	recorded := w.heartbeats
	w.Partition(0)
	n := w.restartNode(0)
	replay := func() {
		for _, h := range recorded {
			n.DeliverHeartbeat(h)
			w.advanceClock(messageTimeout / 20)
		}
	}
	replay()
	if w.sendCallCounts[0] != 0 {
		t.Fatal("replayed heartbeats ended the wait for a sync")
	}
	n = w.restartNode(0)
	w.expiredAt = 0
	_ = n.SubmitCommand(game.Continue{})
	replay()
	if w.expiredAt != 0 || n.Err != nil {
		t.Errorf("after replayed heartbeats, the timer expired at %v and the error is %v", w.expiredAt, n.Err)
	}
}

func TestFalseSummaryDelaysSyncButDoesNotBlockIt(t *testing.T) {
	w := newTimerFixture(t)
	w.OnHeartbeat = func(n *sim.Node, h *game.Heartbeat) {
		for _, echo := range h.Echoes {
			if n.Index == 4 {
				echo.Summary.LastID = game.Hash{1}
			}
		}
	}
	w.restartNode(1)
	w.advanceClock(messageTimeout * 4 / 10)
	earlyCount := w.sendCallCounts[1]
	w.advanceClock(messageTimeout * 4 / 10)
	if earlyCount != 0 || w.sendCallCounts[1] == 0 {
		t.Errorf("%d SendDueMessages calls within half a timeout and %d in total, expected 0 and some", earlyCount, w.sendCallCounts[1])
	}
}

func TestHeartbeatsAreRateLimitedForEachSeat(t *testing.T) {
	w := newTimerFixture(t)
	watcher := w.Nodes[5]
	countAccepted := func(author game.SeatID, nonceCount int) (acceptedCount int) {
		for i := range 1000 {
			if watcher.DeliverHeartbeat(&game.Heartbeat{Author: author, Nonce: uint64(i % nonceCount), Uptime: time.Duration(i)}) {
				acceptedCount++
			}
		}
		return acceptedCount
	}
	for name, c := range map[string]struct{ actual, expected int }{
		"one run":   {countAccepted(w.Nodes[1].Secret.ID(), 1), 8},
		"many runs": {countAccepted(w.Nodes[2].Secret.ID(), 100), 64},
		"no seat":   {countAccepted(watcher.Secret.ID(), 1), 0},
	} {
		if c.actual != c.expected {
			t.Errorf("%s: %d heartbeats accepted, expected %d", name, c.actual, c.expected)
		}
	}
}
