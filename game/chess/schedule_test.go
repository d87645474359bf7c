package chess_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node/sim"
)

var schedules = flag.Int("schedules", 40, "how many random schedules to run")

// Each schedule is up to four games on a lossy network, with crashes, stale logs,
// suspends, outages, partitions, odd choices and perhaps a cheat. The simulator checks
// at every step that no honest seat is convicted and that no two results are emitted.
func TestRandomSchedules(t *testing.T) {
	for seed := range uint64(*schedules) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runSchedule(t, seed) })
	}
}

func runSchedule(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	witnesses, cheater := []int{0, 1, 3, 3}[rng.IntN(4)], -1
	m := newMatch(t, witnesses, func(c *sim.Config) {
		c.Seed, c.Charter.RoundCount = seed, 1+int(seed%4)
		if kinds := cheat.Kinds(chess.Name); rng.IntN(2) == 0 {
			cheater = rng.IntN(2 + witnesses/3)
			c.Cheats = map[int]game.OutboxMiddleware{cheater: cheat.Wrap(kinds[rng.IntN(len(kinds))], 0.6, game.Secret{byte(seed)})}
		}
	})
	m.MayFork = cheater == 0 || cheater == 1 // a second turn can come to light after the end
	m.Net = sim.Network{Delay: time.Duration(1+rng.IntN(400)) * time.Millisecond, Loss: rng.Float64() / 2, Duplicate: 0.1}
	m.choose = func(n *sim.Node, s chess.State) {
		c := chess.Command{Action: []chess.Action{chess.Resign, chess.Offer}[rng.IntN(2)]}
		switch odds := rng.IntN(400); {
		case !s.InProgress || !s.IsPlayer || (!s.CanMove && odds > 0):
			return
		case odds == 0:
		case s.HasOffered[s.Colour.Other()] && odds < 100:
			c.Action = chess.Accept
		default:
			c = chess.ChooseRandomMove(s, rng)
			if c.Action == chess.Move && odds > 340 {
				c.Action = chess.Offer
			}
		}
		if err := submitCommand(n.Machine, c); err != nil {
			m.Failf("%s cannot choose %+v: %v", n.Nick, c, err)
		}
	}
	// In a shortFaults run no fault lasts as long as a move may take, so only a cheat can be late.
	shortFaults := rng.IntN(2) == 0
	for range 6 {
		n, length := m.runFor(time.Duration(rng.IntN(2000)) * time.Millisecond).Nodes[rng.IntN(len(m.Nodes))], moveTimeout/10
		if !shortFaults {
			length = time.Duration(rng.Int64N(int64(2 * moveTimeout)))
		}
		switch rng.IntN(6) {
		case 0:
			n.Kill()
			m.runFor(length)
			n.Start()
		case 1:
			n.KillWithStaleLog(1 + rng.IntN(10))
			m.runFor(length)
			n.Start()
		case 2:
			n.Suspend(length)
			m.runFor(length)
		case 3:
			m.StartOutage(length)
			m.runFor(length)
		default:
			m.Partition(n.Index, rng.IntN(len(m.Nodes)))
			m.runFor(length).Partition()
		}
	}
	m.runFor(10 * time.Minute)
	checkAgreement(m, cheater, shortFaults)
}

func checkAgreement(m *match, cheater int, shortFaults bool) {
	t, table := m.t, m.watcher().Table()
	for _, n := range m.Nodes {
		if err := n.CheckAudit(); err != nil {
			t.Fatal(err)
		}
		reports := n.Table().BuildReports()
		if len(reports) != len(table.BuildReports()) {
			t.Fatalf("%s has %d games", n.Nick, len(reports))
		}
		for i, report := range reports {
			got, expected := report.(*chess.Verdict), table.BuildReport(i+1).(*chess.Verdict)
			if got.Summary() != expected.Summary() || got.FEN != expected.FEN {
				t.Fatalf("%s has %s at %s, and the watcher %s at %s", n.Nick, got.Summary(), got.FEN, expected.Summary(), expected.FEN)
			}
		}
	}
	audited, err := game.Audit(bytes.NewReader(m.watcher().Transcript()), games)
	if err != nil {
		t.Fatal(err)
	}
	for i, report := range table.BuildReports() {
		v := report.(*chess.Verdict)
		if len(v.Absent) > 0 && shortFaults && (cheater < 0 || v.Absent[0] != sim.FormatNick(cheater)) {
			t.Fatalf("honest %s was forfeited", v.Absent[0])
		}
		if v.Status == game.Finished && v.White != "" {
			expectSettlement(t, audited.Table, i+1)
		} else if cheater < 0 {
			t.Fatalf("game %d is %s", i+1, v.Summary())
		}
	}
}
