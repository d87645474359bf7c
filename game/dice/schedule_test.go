package dice_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/node/sim"
)

var schedules = flag.Uint64("schedules", 100, "how many random schedules TestSchedules runs")

// TestSchedules plays tables under seeded reordering, loss, duplication,
// partitions, outages, suspends, crashes, stale logs and cheats. A subtest's name replays it.
func TestSchedules(t *testing.T) {
	for seed := range *schedules {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			if err := runSchedule(seed); err != nil {
				t.Error(err)
			}
		})
	}
}

func pickRandom[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func runSchedule(seed uint64) error {
	rng := rand.New(rand.NewPCG(seed, 1))
	s := tableConfig{seed: seed, players: pickRandom(rng, 1, 2, 3), witnesses: pickRandom(rng, 0, 0, 1, 3), watchers: 1, bets: 4, cheats: map[int]game.OutboxMiddleware{}}
	if rng.IntN(2) == 0 {
		kind, seat := pickRandom(rng, cheat.Kinds(dice.Name)...), rng.IntN(1+s.players+s.witnesses)
		if cheat.RequiresCaller(kind) {
			seat = alice
		}
		s.cheats[seat] = newCheat(kind)
	}
	tb := newTable(s)
	tb.Net = sim.Network{
		Delay: pickRandom(rng, time.Millisecond, 20*time.Millisecond, 200*time.Millisecond, 2*messageTimeout),
		Loss:  pickRandom(rng, 0, 0, 0.2, 0.6), Duplicate: pickRandom(rng, 0, 0.2),
	}
	const faultPeriod = 20 * messageTimeout
	faults := rng.IntN(6)
	tb.onSend = func(sender *sim.Node, m *game.Message) {
		if faults == 0 || m.Round == 0 || rng.IntN(8) > 0 {
			return
		}
		faults--
		faultDuration := min(time.Duration(rng.Int64N(int64(6*messageTimeout))), faultPeriod-tb.Elapsed())
		switch victim, fault := pickRandom(rng, sender, pickRandom(rng, tb.Nodes...)), rng.IntN(6); {
		case fault == 0 && victim.IsUp():
			victim.Kill()
			tb.ScheduleAfter(faultDuration, victim.Start)
		case fault == 1 && victim.IsUp():
			victim.KillWithStaleLog(1 + rng.IntN(10))
			tb.ScheduleAfter(faultDuration, victim.Start)
		case fault == 2:
			victim.Suspend(faultDuration)
		case fault == 3:
			tb.StartOutage(faultDuration)
		default:
			tb.Partition(append(rng.Perm(len(tb.Nodes))[:rng.IntN(len(tb.Nodes)+1)/2], victim.Index)...)
			tb.ScheduleAfter(faultDuration, func() { tb.Partition() })
		}
	}
	if err := tb.Run(faultPeriod, nil); err != nil {
		return err
	}
	// Then the faults stop, and the table must finish.
	tb.Partition()
	tb.Net, faults = sim.Network{Delay: 20 * time.Millisecond}, 0
	if err := tb.Run(idleTimeout+10*messageTimeout, tb.Nodes[len(tb.Nodes)-1].Table().IsOver); err != nil {
		return err
	}
	v, err := tb.runToVerdict()
	if err != nil {
		return err
	}
	return tb.checkFinalVerdict(v)
}

// checkFinalVerdict checks what an honest house guarantees to honest players under any faults.
func (tb *testTable) checkFinalVerdict(v *dice.Verdict) error {
	if !tb.Nodes[alice].IsHonest {
		return nil
	}
	silenced := tb.witnesses == 1 && !tb.Nodes[tb.players+1].IsHonest // and so nothing can be certified
	if v.Status != game.Finished && !silenced {
		return fmt.Errorf("the table is %s: %s", v.Status, v.Reason)
	}
	for _, n := range tb.Nodes[1 : 1+tb.players] {
		bets := betsOf(v, n.Nick)
		if forfeit := len(bets) > 0 && bets[len(bets)-1].Forfeit == dice.Withheld; n.IsHonest && len(bets) != tb.bets && !forfeit {
			return fmt.Errorf("%s has %d of its %d bets", n.Nick, len(bets), tb.bets)
		}
	}
	return nil
}
