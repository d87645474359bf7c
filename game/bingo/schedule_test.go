package bingo_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

var (
	schedules     = flag.Int("schedules", 100, "how many random schedules each schedule test runs")
	firstSeed     = flag.Uint64("seed", 1, "the seed of the first")
	failureFilter = flag.String("failure", "", "ignore the failures whose message lacks this text")
)

// TestSchedules plays tables under seeded reordering, loss, duplication,
// partitions, power cuts and cheats.
func TestSchedules(t *testing.T) {
	runSeeds(t, func(seed uint64) error { _, err := runCrashSchedule(seed, dealing.NoCut); return err })
}

// TestCoalitionSchedules plays tables against a Byzantine minority, with
// outages, suspends and stale logs.
func TestCoalitionSchedules(t *testing.T) {
	runSeeds(t, func(seed uint64) error { return runCoalitionSchedule(seed, dealing.NoCut) })
}

// runSeeds runs the seeds that the flags select, up to the first failure.
func runSeeds(t *testing.T, runSchedule func(seed uint64) error) {
	const workers = 2
	var failed atomic.Bool
	name := t.Name()
	for worker := range workers {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			for i := worker; i < *schedules && !failed.Load(); i += workers {
				seed := *firstSeed + uint64(i)
				if err := runSchedule(seed); err != nil && strings.Contains(err.Error(), *failureFilter) {
					failed.Store(true)
					t.Fatalf("%v\nreplay: go test ./game/bingo -run %s -schedules 1 -seed %d", err, name, seed)
				}
			}
		})
	}
}

func TestScheduleIsDeterministic(t *testing.T) {
	history := func(seed uint64) (ids []game.Hash) {
		tb, err := runCrashSchedule(seed, dealing.NoCut)
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range tb.Nodes {
			if n.IsUp() {
				for _, m := range n.Table().Messages() {
					ids = append(ids, m.ID)
				}
			}
		}
		return ids
	}
	for seed := range uint64(5) {
		if first := history(seed); !slices.Equal(first, history(seed)) || slices.Equal(first, history(seed+100)) {
			t.Errorf("seed %d does not fix the run", seed)
		}
	}
}

func runCrashSchedule(seed uint64, cutMethod dealing.CutMethod) (*testTable, error) {
	rng := rand.New(rand.NewPCG(seed, 1))
	s := tableSetup{
		seed: seed, seatCount: sim.Pick(rng, 1, 2, 3, 3, 3, 4, 4, 5, 5, 5, 5, 6), watcherCount: sim.Pick(rng, 0, 0, 0, 1),
		roundCount: sim.Pick(rng, 1, 1, 1, 1, 2, 4), pace: sim.Pick(rng, 0, 0, 300*time.Millisecond), cheats: map[int]game.OutboxMiddleware{},
	}
	s.cutMethod = cutMethod
	s.callerCount = min(s.seatCount, sim.Pick(rng, 1, 2, 2, 3, 6))
	// A minority may cheat, or crash permanently.
	var crashedSeats []int
	for _, seat := range rng.Perm(s.seatCount)[:rng.IntN((s.seatCount-1)/2+1)] {
		if rng.IntN(3) == 0 {
			crashedSeats = append(crashedSeats, seat)
		} else {
			s.cheats[seat] = cheat.Wrap(sim.Pick(rng, cheat.Kinds(bingo.Name)...), sim.Pick(rng, 1, 1, 0.5), game.Secret{byte(seed)})
		}
	}
	tb := newTable(s)
	tb.room.silenceAtRandom(0.15)
	tb.Net = sim.Network{
		Delay: sim.Pick(rng, time.Millisecond, 20*time.Millisecond, 200*time.Millisecond, 2*messageTimeout),
		Loss:  sim.Pick(rng, 0, 0, 0.2, 0.6), Duplicate: sim.Pick(rng, 0, 0.2),
	}
	const faultDuration = 20 * messageTimeout
	injectRandomFaults(tb, rng, faultDuration)
	for _, seat := range crashedSeats {
		tb.onFirstMessage(sim.Pick(rng, stepKinds...), func(*sim.Node) { tb.Nodes[seat].Kill() })
	}
	if err := tb.Run(faultDuration, tb.IsDone); err != nil {
		return tb, err
	}
	// Then the faults stop, and the table must finish.
	tb.Partition()
	tb.Net, tb.onSend = sim.Network{Delay: 20 * time.Millisecond}, func(*sim.Node, *game.Message) {}
	for _, n := range tb.Nodes {
		if !slices.Contains(crashedSeats, n.Index) {
			n.Start()
		}
	}
	if err := tb.Run(5*callerTimeout, tb.IsDone); err != nil {
		return tb, err
	}
	if err := tb.Run(5*messageTimeout, nil); err != nil {
		return tb, err
	}
	return tb, tb.checkEnd()
}

var stepKinds = []game.Kind{
	dealing.KindBegin, dealing.KindPromise, dealing.KindCommit, dealing.KindShuffle, dealing.KindSeal,
	dealing.KindStart, dealing.KindAccept, bingo.KindCall, bingo.KindShare, bingo.KindWinner,
}

// injectRandomFaults injects faults as messages are sent, most often during the
// agreement, where they have the most effect.
func injectRandomFaults(tb *testTable, rng *rand.Rand, until time.Duration) {
	faultCount, baseProbability := rng.IntN(8), sim.Pick(rng, 0.02, 0.05, 0.1)
	tb.onSend = func(sender *sim.Node, m *game.Message) {
		probability := baseProbability
		if m.Kind == dealing.KindStart || m.Kind == dealing.KindAccept {
			probability *= 5
		}
		if faultCount == 0 || m.Round == 0 || rng.Float64() > probability {
			return
		}
		faultCount--
		duration := min(time.Duration(rng.Int64N(int64(6*messageTimeout))), until-tb.Elapsed())
		restart := func(n *sim.Node) {
			if n.IsUp() {
				n.Kill()
				tb.ScheduleAfter(duration, n.Start)
			}
		}
		switch rng.IntN(7) {
		case 0:
			restart(sender)
		case 1:
			restart(sim.Pick(rng, tb.Nodes...))
		case 2:
			for _, n := range tb.Nodes {
				restart(n)
			}
		default:
			tb.Partition(append(rng.Perm(len(tb.Nodes))[:rng.IntN(len(tb.Nodes)+1)/2], sender.Index)...)
			tb.ScheduleAfter(duration, func() { tb.Partition() })
		}
	}
}

// checkEnd is G3, G4 and G6 once the network has had no fault for a while.
func (tb *testTable) checkEnd() error {
	var honestNodes []*sim.Node
	for _, n := range tb.Nodes {
		if n.IsHonest && n.IsUp() {
			honestNodes = append(honestNodes, n)
		}
	}
	reports := honestNodes[0].Table().BuildReports()
	if len(reports) == 0 {
		if tb.Nodes[0].IsUp() {
			return errors.New("the table never got its roster")
		}
		return nil // the opener crashed before it published the roster
	}
	last := reports[len(reports)-1].(*bingo.Verdict)
	if !tb.mayStayUnfinished(honestNodes, last) && (last.Status != game.Finished || last.Round != tb.roundCount) {
		return fmt.Errorf("G3: round %d is %s: %s", last.Round, last.Status, last.Reason)
	}
	for _, n := range honestNodes {
		v := n.Table().BuildReport(n.Table().LastRound()).(*bingo.Verdict)
		if !n.Machine.IsDone() || v.Round != last.Round || v.Status != last.Status || !slices.Equal(v.Balls, last.Balls) ||
			!slices.Equal(listConvictions(v), listConvictions(last)) || !slices.Equal(v.Absent, last.Absent) {
			return fmt.Errorf("G5: %s ends on %+v, and %s on %+v", n.Nick, v.Verdict, honestNodes[0].Nick, last.Verdict)
		}
	}
	if tb.cutMethod != dealing.NoCut && last.Status == game.Finished {
		if err := tb.room.checkRecord(honestNodes[0].Table(), last.Round); err != nil {
			return err
		}
	}
	return honestNodes[int(tb.seed)%len(honestNodes)].CheckAudit()
}

// mayStayUnfinished reports whether the guarantees allow a round not to finish: its deal
// has lost its majority or, with no deal, no honest caller is left. A roster from which an
// honest seat was dropped as vanished may also have no honest majority.
func (tb *testTable) mayStayUnfinished(honestNodes []*sim.Node, v *bingo.Verdict) bool {
	t, honestSeats := honestNodes[0].Table(), game.SeatSet(0)
	for _, n := range honestNodes {
		if seat, isSeated := t.SeatOf(n.Secret.ID()); isSeated {
			honestSeats |= game.NewSeatSet(seat)
		}
	}
	if honestSeats.Len() < len(honestNodes) && !t.IsMajority(honestSeats) {
		return true
	}
	if len(v.Tickets) == 0 {
		return honestNodes[0].Index >= tb.callerCount
	}
	cooperating := 0
	for _, t := range v.Tickets {
		if slices.ContainsFunc(honestNodes, func(n *sim.Node) bool { return n.Nick == t.Seat }) {
			cooperating++
		}
	}
	return cooperating <= len(v.Tickets)/2
}
