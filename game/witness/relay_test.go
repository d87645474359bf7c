package witness_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
	"github.com/tombola-p2p/tombola/node/sim"
)

const (
	turnTimeout    = 10 * time.Second
	messageTimeout = time.Second
	channelCount   = 2
)

// relayRules is the smallest game with witnesses: on each channel, seats 0 and 1
// take empty turns. The test signs those turns.
type relayRules struct {
	table   *game.TableView
	tracker *witness.ReceiptTracker
	tips    [channelCount]*game.Message
	claims  [channelCount][]game.Hash // what RequestTimeoutCertificate has returned at this node
}

func openRelay(t *game.TableView) (game.Rules, error) {
	return &relayRules{table: t, tracker: witness.NewReceiptTracker(t, 1)}, nil
}

var kinds = witness.AddKinds(map[game.Kind]game.KindSpec{wire.FirstGameKind: {Name: "Turn", ViolationKind: game.ProtocolViolation}})

func (*relayRules) DescribeTrustModel() string             { return "" }
func (*relayRules) ListKinds() map[game.Kind]game.KindSpec { return kinds }
func (*relayRules) DescribeMessage(m *game.Message) string {
	return witness.DescribeMessage(m, "a turn")
}
func (*relayRules) LastRound() int              { return 1 }
func (*relayRules) BuildReport(int) game.Report { return &report{} }
func (r *relayRules) NewPlayer(context *game.PlayerContext) game.Player {
	return relayPlayer{r, context}
}

func (*relayRules) ComputeProgress(int) game.Progress {
	return game.Progress{Status: game.Unfinished, Wait: game.Wait{IsUnbounded: true}}
}

type report struct{ game.Verdict }

func (*report) Summary() string { return "" }

func (*relayRules) BuildState(game.Viewpoint) game.State { return nil }

func (r *relayRules) ValidateMessage(m *game.Message, seat int) (game.ApplyFunc, error) {
	apply, err := r.validateTurnOrReceipt(m, seat)
	return func() game.Effects {
		apply()
		return game.Effects{}
	}, err
}

func (r *relayRules) validateTurnOrReceipt(m *game.Message, seat int) (func(), error) {
	if witness.OwnsKind(m.Kind) {
		return r.tracker.ValidateMessage(m, seat)
	}
	if m.Ballot >= channelCount {
		return nil, fmt.Errorf("ballot is %d, expected less than %d", m.Ballot, channelCount)
	}
	return func() {
		r.tracker.RecordTurn(witness.TurnOf(m), m)
		r.tips[m.Ballot] = m
	}, nil
}

type relayPlayer struct {
	*relayRules
	context *game.PlayerContext
}

func (relayPlayer) SubmitCommand(int, game.Command) error { return nil }

func (r relayPlayer) SendDueMessages(int) {
	var pendingTurns []witness.PendingTurn
	for channel, tip := range r.tips {
		if tip == nil {
			continue
		}
		pending := witness.PendingTurn{PreviousID: tip.ID, WaitingSeat: int(tip.Index % 2), Timeout: turnTimeout}
		pendingTurns = append(pendingTurns, pending)
		if pending.WaitingSeat == r.context.Seat {
			r.claims[channel] = r.tracker.RequestTimeoutCertificate(r.context, pending)
		}
	}
	if r.table.WitnessSeats().Has(r.context.Seat) {
		r.tracker.SignReceipts(r.context, pendingTurns...)
	}
}

type witnessFixture struct {
	*sim.Simulation
	t         *testing.T
	lateCount int // that witnesses have sent
}

func newWitnessFixture(t *testing.T, witnesses int) *witnessFixture {
	c := &witnessFixture{t: t, Simulation: sim.New(sim.Config{Games: game.Catalog{"relay": openRelay}, Callers: 1, Charter: game.Charter{
		Name: "witness test", Game: "relay", SeatCount: 2 + witnesses, WitnessCount: witnesses, RoundCount: 1, MessageTimeout: messageTimeout, CallerTimeout: time.Minute,
	}})}
	c.OnSend = func(_ *sim.Node, m *game.Message) {
		if witness.DescribeMessage(m, "") == "certifies that time ran out for " {
			c.lateCount++
		}
	}
	return c.runFor(time.Second)
}

func (c *witnessFixture) runFor(message time.Duration) *witnessFixture {
	c.t.Helper()
	if err := c.Run(message, nil); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (c *witnessFixture) rulesAt(seat int) *relayRules {
	return c.Nodes[seat].Table().Rules().(*relayRules)
}

// sendAs signs d as seat, bypassing its player, and stores and publishes it.
func (c *witnessFixture) sendAs(seat int, message game.UnsignedMessage) *game.Message {
	n := c.Nodes[seat]
	m := n.Secret.Sign(n.Table().Scope(), message)
	n.Table().RestoreMessage(m)
	n.Step()
	c.Publish(n, m)
	return m
}

// takeTurn sends the turn after previous or, if that is nil, the channel's
// first.
func (c *witnessFixture) takeTurn(channel uint32, previous *game.Message, body ...byte) *game.Message {
	message := game.UnsignedMessage{Round: 1, Ballot: channel, Kind: wire.FirstGameKind, Body: body}
	if previous != nil {
		message.Index, message.Refs = previous.Index+1, []game.Hash{previous.ID}
	}
	return c.sendAs(int(message.Index%2), message)
}

func (c *witnessFixture) expectLateCount(expected int) {
	c.t.Helper()
	if c.lateCount != expected {
		c.t.Fatalf("witnesses sent %d Late receipts, expected %d", c.lateCount, expected)
	}
}
