package dice_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

const (
	messageTimeout = time.Second
	idleTimeout    = time.Minute

	alice, bob, carol = 0, 1, 2 // the house, and the first players
)

var games = game.Catalog{dice.Name: dice.OpenWithKeyCache}

// A tableConfig configures a simulated table. Its zero fields take small defaults.
type tableConfig struct {
	seed                         uint64
	players, witnesses, watchers int
	freeSeats                    int
	house                        int                         // its seat
	bets                         int                         // that each player makes by itself
	choose                       func(*sim.Node, *testTable) // replaces automatic play
	settings                     func(*dice.Settings)
	cheats                       map[int]game.OutboxMiddleware
}

// A testTable is a simulation that checks each verdict when it is emitted.
type testTable struct {
	*sim.Simulation
	tableConfig
	rulesSettings  dice.Settings
	latecomerCount int
	onSend         func(*sim.Node, *game.Message)
}

func newTable(s tableConfig) *testTable {
	s.players, s.bets = max(1, s.players), cmp.Or(s.bets, 6)
	tb := &testTable{tableConfig: s, rulesSettings: dice.DefaultSettings(s.players), onSend: func(*sim.Node, *game.Message) {}}
	if s.settings != nil {
		s.settings(&tb.rulesSettings)
	}
	// Two simulator seeds serve all schedules, so that few RSA keys are generated.
	tb.Simulation = sim.New(sim.Config{
		Seed: s.seed % 2, Games: games, Callers: 1, FirstCaller: s.house, Watchers: s.watchers, FreeSeats: s.freeSeats, Cheats: s.cheats,
		Charter: game.Charter{
			Name: "friday", Game: dice.Name, Settings: wire.Encode(tb.rulesSettings),
			SeatCount: 1 + s.players + s.witnesses + s.freeSeats, WitnessCount: s.witnesses, RoundCount: 1, MessageTimeout: messageTimeout, CallerTimeout: idleTimeout,
		},
		Choose: func(n *sim.Node) {
			if s.choose != nil {
				s.choose(n, tb)
			} else {
				submitIfAllowed(n, dice.AutoPlay{BetCount: s.bets})
			}
		},
	})
	tb.Rand = rand.New(rand.NewPCG(s.seed, 2))
	tb.OnSend = func(n *sim.Node, m *game.Message) { tb.onSend(n, m) }
	tb.OnEvent = func(n *sim.Node, e game.Event) {
		if v, ok := e.(*dice.Verdict); ok {
			if err := tb.checkBalances(v); err != nil {
				tb.Failf("%s: %v", n.Nick, err)
			}
		}
	}
	return tb
}

func buildState(n *sim.Node) dice.State { return n.Machine.BuildSnapshot().State.(dice.State) }

// submitIfAllowed submits command, which has no effect unless it is for n's role.
func submitIfAllowed(n *sim.Node, command game.Command) { _ = n.Machine.SubmitCommand(command) }

func placeBet(n *sim.Node, wagerName string, stake wager.Chips) error {
	return n.Machine.SubmitCommand(dice.PlaceBet{Wager: wagerName, Stake: stake})
}

func lookupWager(name string) wager.Wager {
	w, _ := wager.Lookup(name)
	return w
}

// checkBalances recomputes a verdict's balances from its bets. Chips must sum to zero, and no
// balance may go below zero, in whatever order the players' bets are taken.
func (tb *testTable) checkBalances(v *dice.Verdict) error {
	gains, peaks, betCounts := map[string]wager.Chips{}, map[string]wager.Chips{}, map[string]int{}
	for _, b := range v.Bets {
		expected := tb.rulesSettings.Pays.MaxPayout(lookupWager(b.Wager), b.Stake)
		if b.Forfeit == "" {
			expected = tb.rulesSettings.Pays.ComputeResult(lookupWager(b.Wager), b.Stake, b.Draws).Payout
		}
		betCounts[b.Player]++
		if b.Index != betCounts[b.Player] || b.Payout != expected || b.Stake > tb.rulesSettings.Chips+gains[b.Player] ||
			b.Balance != tb.rulesSettings.Chips+gains[b.Player]+b.Payout-b.Stake {
			return fmt.Errorf("%+v is out of order, wrongly paid, or beyond the balance", b)
		}
		gains[b.Player] += b.Payout - b.Stake
		gains[v.House] -= b.Payout - b.Stake
		peaks[b.Player] = max(peaks[b.Player], gains[b.Player])
	}
	var sum, worst wager.Chips
	for nick, gain := range v.Chips {
		sum += gain
		worst += peaks[nick]
		if gain != gains[nick] {
			return fmt.Errorf("%s gains %d, and by the bets %d", nick, gain, gains[nick])
		}
	}
	if sum != 0 || worst > tb.rulesSettings.Bankroll || len(v.Chips) < 1+tb.players || len(v.Chips) > 1+tb.players+tb.latecomerCount {
		return fmt.Errorf("chips %v sum to %d, and the house may have been %d down", v.Chips, sum, worst)
	}
	return nil
}

func newCheat(kind cheat.Kind) game.OutboxMiddleware { return cheat.Wrap(kind, 1, game.Secret{}) }

// tamperAll sends what change returns in place of each message.
func tamperAll(change func(*game.Table, game.UnsignedMessage) []game.UnsignedMessage) game.OutboxMiddleware {
	return func(t *game.Table, _ int, honest game.Outbox) game.Outbox {
		return outbox(func(d game.UnsignedMessage) {
			for _, d := range change(t, d) {
				honest.Send(d)
			}
		})
	}
}

type outbox func(game.UnsignedMessage)

func (o outbox) Send(d game.UnsignedMessage) { o(d) }

// tamperAtStep tampers with one step of bob's channel.
func tamperAtStep(kind game.Kind, n uint32, change func(*game.Table, game.UnsignedMessage) []game.UnsignedMessage) game.OutboxMiddleware {
	return tamperAll(func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if d.StepID == step(kind, n) {
			return change(t, d)
		}
		return []game.UnsignedMessage{d}
	})
}

func step(kind game.Kind, n uint32) game.StepID {
	return game.StepID{Round: 1, Ballot: bob, Kind: kind, Index: n}
}

// findMessage returns the first message at a step of bob's channel.
func findMessage(t *game.Table, kind game.Kind, n uint32) *game.Message {
	return t.Messages()[slices.IndexFunc(t.Messages(), func(m *game.Message) bool { return m.StepID == step(kind, n) })]
}

// onceAtStep calls do once, when a step of bob's channel is about to be sent.
func (tb *testTable) onceAtStep(kind game.Kind, n uint32, do func(*sim.Node, *game.Message)) {
	before, done := tb.onSend, false
	tb.onSend = func(from *sim.Node, m *game.Message) {
		before(from, m)
		if m.StepID == step(kind, n) && !done {
			done = true
			do(from, m)
		}
	}
}

// sendAs signs a message with a seat's key, bypassing its player, and sends it.
func (tb *testTable) sendAs(seat int, d game.UnsignedMessage) {
	n := tb.Nodes[seat]
	m := n.Secret.Sign(n.Table().Scope(), d)
	n.IsHonest = false
	n.Table().RestoreMessage(m)
	tb.Publish(n, m)
}

func (tb *testTable) run(t testing.TB, limit time.Duration, stop func() bool) {
	t.Helper()
	if err := tb.Run(limit, stop); err != nil {
		t.Fatal(err)
	}
}

// runToVerdict runs until the table is done, and 10 timeouts longer. It returns
// the verdict, after checking that every running honest node has it, and that an
// audit gives it too.
func (tb *testTable) runToVerdict() (*dice.Verdict, error) {
	if err := cmp.Or(tb.Run(5*idleTimeout, tb.IsDone), tb.Run(10*messageTimeout, nil)); err != nil {
		return nil, err
	}
	var first *dice.Verdict
	for _, n := range tb.Nodes {
		if !n.IsHonest || !n.IsUp() {
			continue
		}
		if !n.Machine.IsDone() {
			return nil, fmt.Errorf("%s has no verdict: %v", n.Nick, n.Table().DescribeWait(1))
		}
		v := n.Table().BuildReport(1).(*dice.Verdict)
		if first == nil {
			first = v
			for _, m := range n.Table().Messages() {
				if n.Table().DescribeMessage(m).Text == "" {
					return nil, fmt.Errorf("%+v has no description", m.StepID)
				}
			}
			if err := cmp.Or(n.CheckAudit(), tb.checkBalances(v)); err != nil {
				return nil, err
			}
		}
		if v.Status != first.Status || v.ResultHash != first.ResultHash || !reflect.DeepEqual(v.Bets, first.Bets) ||
			!slices.Equal(listConvictions(v), listConvictions(first)) || !slices.Equal(v.Absent, first.Absent) {
			return nil, fmt.Errorf("%s has %+v, and another %+v", n.Nick, v, first)
		}
	}
	return first, nil
}

// expectVerdict calls runToVerdict, and checks the status and the convicted and
// absent seats.
func (tb *testTable) expectVerdict(t testing.TB, status game.Status, convicted, absent []string) *dice.Verdict {
	t.Helper()
	v, err := tb.runToVerdict()
	if err != nil {
		t.Fatal(err)
	}
	if v.Status != status || !slices.Equal(listConvictions(v), convicted) || !slices.Equal(v.Absent, absent) {
		t.Fatalf("got %s (%s), convicted %v, absent %v; expected %s, %v, %v", v.Status, v.Reason, v.Convicted, v.Absent, status, convicted, absent)
	}
	return v
}

func listConvictions(v *dice.Verdict) (list []string) {
	for _, c := range v.Convicted {
		list = append(list, c.Nick+" "+string(c.Kind))
	}
	return list
}

func betsOf(v *dice.Verdict, nick string) []dice.Record {
	return slices.DeleteFunc(slices.Clone(v.Bets), func(r dice.Record) bool { return r.Player != nick })
}

// playHonestBets returns bob's bets at the same table with nobody cheating.
func playHonestBets(t testing.TB, s tableConfig) []dice.Record {
	t.Helper()
	s.cheats = nil
	return betsOf(newTable(s).expectVerdict(t, game.Finished, nil, nil), "bob")
}

func expectBets(t testing.TB, v *dice.Verdict, expected []dice.Record) {
	t.Helper()
	if got := betsOf(v, "bob"); len(got) != len(expected) || (len(expected) > 0 && !reflect.DeepEqual(got, expected)) {
		t.Fatalf("bob's bets are %+v, expected %+v", got, expected)
	}
}
