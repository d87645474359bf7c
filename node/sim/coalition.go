package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A ForgeFunc drafts a message of some kind that a seat could sign in a round
// of t. It need not be valid. It returns false if there is nothing to draft.
type ForgeFunc func(t *game.Table, round int, member *Node, kind game.Kind, rng *rand.Rand) (game.UnsignedMessage, bool)

// CoalitionConfig describes Byzantine seats that act as one.
type CoalitionConfig struct {
	Seats []int
	// Kinds are what Forge drafts, in the order of the protocol's steps.
	Kinds []game.Kind
	Forge ForgeFunc
	// DecisiveKinds are the steps at which splitting the honest seats does most harm.
	DecisiveKinds []game.Kind
	// OnSign sees each message that a member signs, sent or not.
	OnSign func(*game.Message)
	// BeforeStep, if set, is called before each step of a member, to submit commands.
	BeforeStep func(*game.Machine)
}

// A Coalition replaces the nodes of some seats. It sees every message at once.
// Its members run the honest player, whose messages it delays, withholds or
// sends to some nodes only, and it signs forged messages besides. The simulation's
// seed fixes its strategy and each choice.
type Coalition struct {
	// Table holds every message of the run, including withheld ones.
	Table *game.Table

	config     CoalitionConfig
	strategy   strategy
	simulation *Simulation
	machines   []*game.Machine
	wakeTime   time.Time
	cursors    map[*game.Machine]int
	withheld   []*game.Message
	isSent     map[game.Hash]bool // for each of its own messages
	isStopped  bool
}

// NewCoalition takes over the nodes of config.Seats. Call it before the simulation
// runs, and call [Coalition.Observe] from [Simulation.OnSend].
func (s *Simulation) NewCoalition(config CoalitionConfig) *Coalition {
	opener := s.Nodes[0]
	c := &Coalition{
		Table: must.Get(game.NewTable(opener.log.messages[0], s.config.Games)), config: config, simulation: s,
		strategy: newStrategy(s.Rand, config, s.config.Charter),
		cursors:  map[*game.Machine]int{}, isSent: map[game.Hash]bool{},
	}
	for _, join := range opener.log.messages[1:] {
		c.Table.RestoreMessage(join)
		c.isSent[join.ID] = false
	}
	for _, seat := range config.Seats {
		n := s.Nodes[seat]
		n.Kill()
		n.IsHonest = false
		machine := game.NewMachine(c.Table, nil)
		machine.AttachSeat(n.Secret, nil)
		machine.StartRun(s.newNonce(), false)
		c.machines = append(c.machines, machine)
	}
	s.OnHeartbeat = c.observeHeartbeat
	s.ScheduleAfter(0, c.pollNodes)
	s.ScheduleAfter(c.strategy.moveInterval, c.makeMovesPeriodically)
	return c
}

// Silence stops the coalition permanently. What it has in flight is dropped.
func (c *Coalition) Silence() { c.isStopped = true }

// Observe passes the coalition a message as an honest node sends it.
func (c *Coalition) Observe(m *game.Message) {
	if c.isStopped {
		return
	}
	c.Table.RestoreMessage(m)
	c.simulation.ScheduleAfter(0, c.stepMembers)
	if c.simulation.Rand.Float64() < c.strategy.reactionChance {
		c.simulation.ScheduleAfter(0, c.makeMove)
	}
}

// observeHeartbeat lets the members answer, whatever the partitions. A seat that
// hears only the coalition can then believe that it is in contact with a majority.
func (c *Coalition) observeHeartbeat(_ *Node, h *game.Heartbeat) {
	if c.isStopped || !c.strategy.answersProbes || c.simulation.elapsed < c.simulation.outageEnd {
		return
	}
	for _, machine := range c.machines {
		machine.ReceiveHeartbeat(h, epoch.Add(c.simulation.elapsed))
	}
	c.simulation.ScheduleAfter(0, c.stepMembers)
	if c.strategy.forgesHeartbeats && h.Request != game.NoRequest {
		author := c.simulation.Nodes[c.config.Seats[0]].Secret.ID()
		c.sendHeartbeat(&game.Heartbeat{Author: author, Nonce: h.Nonce, Uptime: h.Uptime + time.Hour, Request: h.Request})
	}
}

func (c *Coalition) sendHeartbeat(h *game.Heartbeat) {
	for _, echo := range h.Echoes {
		if c.strategy.forgesHeartbeats && echo.Summary != nil {
			echo.Summary.Count += 100
		}
	}
	for _, n := range c.simulation.Nodes {
		if c.strategy.answersProbes && c.simulation.elapsed >= c.simulation.outageEnd {
			c.simulation.ScheduleAfter(0, func() { n.DeliverHeartbeat(h) })
		}
	}
}

// pollNodes fetches what a node stored and was killed before publishing.
func (c *Coalition) pollNodes() {
	if c.isStopped {
		return
	}
	c.simulation.ScheduleAfter(c.simulation.config.Charter.MessageTimeout/2, c.pollNodes)
	for _, n := range c.simulation.Nodes {
		for ; n.IsUp() && c.cursors[n.Machine] < n.Table().MessageCount(); c.cursors[n.Machine]++ {
			c.Table.RestoreMessage(must.Get(n.Table().ReadMessage(c.cursors[n.Machine])))
		}
	}
	c.stepMembers()
}

// stepMembers runs the members' honest players until none has more to sign.
func (c *Coalition) stepMembers() {
	now := epoch.Add(c.simulation.elapsed)
	for size := 0; size != c.Table.MessageCount() && !c.isStopped; {
		size = c.Table.MessageCount()
		for index, machine := range c.machines {
			if c.config.BeforeStep != nil {
				c.config.BeforeStep(machine)
			}
			out := machine.Step(now, true)
			for _, m := range out.ToPublish {
				r := c.strategy.chooseRoute(c.simulation.Rand, m.Kind)
				if m.Kind == c.strategy.splitKind {
					r = route{recipients: game.SeatSet(c.simulation.Rand.Uint64())}
					c.sendInvalidMessage(c.config.Seats[index], r.complement())
				}
				c.routeMessage(r, m)
			}
			if out.Heartbeat != nil {
				c.sendHeartbeat(out.Heartbeat)
			}
			if !out.NextStepTime.IsZero() && (!c.wakeTime.After(now) || out.NextStepTime.Before(c.wakeTime)) {
				c.wakeTime = out.NextStepTime
				c.simulation.ScheduleAfter(out.NextStepTime.Sub(now), c.stepMembers)
			}
		}
	}
}

// sendInvalidMessage sends an invalid message, so that its recipients convict a member
// before the other nodes do.
func (c *Coalition) sendInvalidMessage(seat int, r route) {
	if _, isSeated := c.Table.SeatOf(c.simulation.Nodes[seat].Secret.ID()); !isSeated {
		return
	}
	m := c.simulation.Nodes[seat].Secret.Sign(c.Table.Scope(), game.UnsignedMessage{Kind: wire.KindVote})
	c.simulation.ScheduleAfter(0, func() { c.Table.RestoreMessage(m) })
	c.routeMessage(r, m)
}

func (c *Coalition) makeMovesPeriodically() {
	if !c.isStopped {
		c.makeMove()
		c.simulation.ScheduleAfter(c.strategy.moveInterval, c.makeMovesPeriodically)
	}
}

// makeMove releases a withheld message, or forges a run of consecutive steps in
// the current round or an earlier one.
func (c *Coalition) makeMove() {
	rng := c.simulation.Rand
	if c.isStopped || !c.Table.HasRoster() {
		return
	}
	if len(c.withheld) > 0 && rng.Float64() < c.strategy.releaseChance {
		index := rng.IntN(len(c.withheld))
		c.routeMessage(pickRoute(rng), c.withheld[index])
		c.withheld = slices.Delete(c.withheld, index, index+1)
		return
	}
	round := c.Table.LastRound()
	if rng.IntN(4) == 0 {
		round -= rng.IntN(round - c.Table.FirstRound() + 1)
	}
	r := pickRoute(rng)
	for _, kind := range c.strategy.chooseKinds(rng) {
		c.forgeAndRoute(round, kind, r)
		if rng.Float64() < c.strategy.equivocationChance {
			c.forgeAndRoute(round, kind, r.complement())
		}
	}
	c.stepMembers()
}

// ForgeEveryKind signs two messages of each kind in the last round, whatever the
// strategy, and sends each to a different part of the network.
func (c *Coalition) ForgeEveryKind() {
	for _, kind := range c.config.Kinds {
		if c.Table.HasRoster() {
			r := route{recipients: game.SeatSet(c.simulation.Rand.Uint64())}
			c.forgeAndRoute(c.Table.LastRound(), kind, r)
			c.forgeAndRoute(c.Table.LastRound(), kind, r.complement())
		}
	}
}

func (c *Coalition) forgeAndRoute(round int, kind game.Kind, r route) {
	allowInvalid := c.simulation.Rand.Float64() < c.strategy.invalidChance
	for _, m := range c.Forge(c.Table, round, kind, allowInvalid) {
		c.routeMessage(r, m)
	}
}

// Forge has each member sign a message of one kind, under t's last roster, adds
// those to t, and returns them. The members draw the same choices, so they vote together.
func (c *Coalition) Forge(t *game.Table, round int, kind game.Kind, allowInvalid bool) (messages []*game.Message) {
	seed := c.simulation.Rand.Uint64()
	for _, index := range c.config.Seats {
		member := c.simulation.Nodes[index]
		seat, isSeated := t.SeatOf(member.Secret.ID())
		if !isSeated {
			continue
		}
		draft, exists := c.config.Forge(t, round, member, kind, rand.New(rand.NewPCG(seed, 0)))
		if !exists {
			continue
		}
		isUndecided := t.Rules().ComputeProgress(round).Status == game.Unfinished
		if c.strategy.isStealthy && isUndecided && (allowInvalid || t.IsSlotFilled(game.Slot{Author: t.Seats()[seat].ID, StepID: draft.StepID})) {
			continue
		}
		m := member.Secret.Sign(t.Scope(), draft)
		if kind >= wire.FirstGameKind && !allowInvalid {
			if _, err := t.Rules().ValidateMessage(m, seat); err != nil {
				continue
			}
		}
		t.RestoreMessage(m)
		messages, allowInvalid = append(messages, m), false
	}
	return messages
}

func (c *Coalition) routeMessage(r route, m *game.Message) {
	if _, isKnown := c.isSent[m.ID]; !isKnown {
		c.isSent[m.ID] = false
		c.config.OnSign(m)
	}
	if r.isWithheld {
		c.withheld = append(c.withheld, m)
		return
	}
	c.simulation.ScheduleAfter(c.strategy.delays[r.delayIndex], func() { c.deliverMessage(m, r.recipients) })
}

// deliverMessage gives m, after the unsent messages that it references, to some nodes.
// They relay it, so it reaches all in their partition within the relay delay.
func (c *Coalition) deliverMessage(m *game.Message, recipients game.SeatSet) {
	s := c.simulation
	if c.isStopped {
		return
	}
	if s.elapsed < s.outageEnd {
		s.ScheduleAfter(s.outageEnd-s.elapsed, func() { c.deliverMessage(m, recipients) })
		return
	}
	messages := c.appendUnsent(nil, m)
	for _, n := range s.Nodes {
		if !recipients.Has(n.Index) || !n.isRunning() {
			continue
		}
		n.Deliver(messages...)
		s.ScheduleAfter(c.strategy.relayDelay, func() {
			for _, relayed := range messages {
				s.Publish(n, relayed)
			}
		})
	}
}

func (c *Coalition) appendUnsent(messages []*game.Message, m *game.Message) []*game.Message {
	for _, ref := range m.Refs {
		if isSent, isOwn := c.isSent[ref]; isOwn && !isSent {
			messages = c.appendUnsent(messages, c.Table.LookupMessage(ref))
		}
	}
	c.isSent[m.ID] = true
	return append(messages, m)
}
