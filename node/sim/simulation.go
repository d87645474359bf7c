// Package sim runs real sessions, with their step loop and sync protocol, on a
// simulated transport, log and clock. A run is determined by its seed, so any
// failure can be replayed.
//
// At every step the simulation checks the guarantees that hold for any game. A
// test adds its game's own through [Simulation.OnSend] and [Simulation.OnEvent].
package sim

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Config describes a table and its nodes.
type Config struct {
	Seed    uint64
	Charter game.Charter // without Callers
	Games   game.Catalog
	Callers int // the first seats, in order; the charter's witnesses are the last
	// FirstCaller is the seat at which the Callers begin, for an opener that may not call.
	FirstCaller int
	Watchers    int
	// FreeSeats of the charter have no node at first, so the opener starts early.
	// See [Simulation.AddLatecomer].
	FreeSeats int
	// IsStartManual leaves [game.StartEarly] to the test.
	IsStartManual bool
	// Cheats wraps the outboxes of some nodes, which then do not count as honest.
	Cheats map[int]game.OutboxMiddleware
	// Choose, if set, is called before each step of a node, as its user would act.
	Choose func(*Node)
}

// A Simulation is a table's nodes, the network between them, and the time.
type Simulation struct {
	Nodes []*Node // seats in roster order, then watchers
	Rand  *rand.Rand
	Net   Network
	// MayFork is for a run in which some seat equivocates on purpose.
	MayFork bool

	// OnSend sees each message as its author publishes it, and OnEvent each
	// event as a node emits it. They may inject faults.
	OnSend  func(*Node, *game.Message)
	OnEvent func(*Node, game.Event)
	// OnHeartbeat sees each heartbeat as its author publishes it.
	OnHeartbeat func(*Node, *game.Heartbeat)

	config     Config
	elapsed    time.Duration
	queue      eventQueue
	eventCount int
	codec      *codec
	signedIDs  map[scopedSlot]game.Hash
	results    map[int]game.Hash // by round
	err        error

	controlRand *rand.Rand // for gossip other than messages, so that it does not reorder a seed's messages
	nonceCount  uint64
	outageEnd   time.Duration
	cutLinks    map[link]bool
}

// FormatNick returns the nick of a seat.
func FormatNick(seat int) string {
	if names := []string{"alice", "bob", "carol", "dave", "erin", "frank", "grace"}; seat < len(names) {
		return names[seat]
	}
	return fmt.Sprint("player", seat+1)
}

// New returns a simulation in which every node has the charter, and the opener has
// every Join. No event has run yet.
func New(c Config) *Simulation {
	s := &Simulation{
		config: c, Rand: rand.New(rand.NewPCG(c.Seed, 0)), Net: Network{Delay: 10 * time.Millisecond},
		codec: newCodec(), signedIDs: map[scopedSlot]game.Hash{}, results: map[int]game.Hash{},
		OnSend: func(*Node, *game.Message) {}, OnEvent: func(*Node, game.Event) {},
		OnHeartbeat: func(*Node, *game.Heartbeat) {}, cutLinks: map[link]bool{},
		controlRand: rand.New(rand.NewPCG(c.Seed, 1)),
	}
	playerCount := c.Charter.SeatCount - c.Charter.WitnessCount
	for seat := range c.Charter.SeatCount {
		if (seat >= c.FirstCaller && seat < c.FirstCaller+c.Callers) || seat >= playerCount {
			c.Charter.Callers = append(c.Charter.Callers, NewCard(FormatNick(seat)).Certificate().Fingerprint())
		}
	}
	charter := must.Get(c.Charter.Sign(s.deriveSecret(0)))
	table := must.Get(game.NewTable(charter, c.Games))
	seatCount := c.Charter.SeatCount - c.FreeSeats
	for index := range seatCount + c.Watchers {
		n := s.addNode(&Node{Nick: "watcher", Secret: s.deriveSecret(index), middleware: c.Cheats[index], log: memoryLog{messages: []*game.Message{charter}}})
		n.isSeat = index < seatCount
		if n.isSeat {
			n.Nick = FormatNick(index)
			join := must.Get(table.SignJoin(game.Applicant{Card: NewCard(n.Nick), Nick: n.Nick, Witness: index >= playerCount}, n.Secret))
			n.log.messages = append(n.log.messages, join)
			if index > 0 {
				s.Nodes[0].log.messages = append(s.Nodes[0].log.messages, join)
			}
		}
	}
	for _, n := range s.Nodes {
		n.log.sync()
		n.Start()
	}
	return s
}

func (s *Simulation) deriveSecret(index int) game.Secret {
	return game.Secret(wire.HashWithDomain("sim", wire.Encode(s.config.Seed), wire.Encode(index)))
}

// AddLatecomer starts a node that has only the charter and its own Join. Unlike
// a real one, it has not checked that a seat is free.
func (s *Simulation) AddLatecomer(nick string) *Node {
	charter, secret := s.Nodes[0].log.messages[0], s.deriveSecret(len(s.Nodes))
	join := must.Get(must.Get(game.NewTable(charter, s.config.Games)).SignJoin(game.Applicant{Card: NewCard(nick), Nick: nick}, secret))
	n := s.addNode(&Node{Nick: nick, Secret: secret, isSeat: true, log: memoryLog{messages: []*game.Message{charter, join}, syncedCount: 2}})
	n.Start()
	return n
}

func (s *Simulation) addNode(n *Node) *Node {
	n.simulation, n.Index, n.IsHonest = s, len(s.Nodes), n.middleware == nil
	n.peerID = session.PeerID(fmt.Sprintf("%04d", n.Index))
	n.clockSkew = time.Duration(s.Rand.Int64N(int64(24 * time.Hour)))
	s.Nodes = append(s.Nodes, n)
	return n
}

// Elapsed returns the simulated time since New.
func (s *Simulation) Elapsed() time.Duration { return s.elapsed }

// ScheduleAfter calls f after delay.
func (s *Simulation) ScheduleAfter(delay time.Duration, f func()) {
	s.eventCount++
	heap.Push(&s.queue, &event{s.elapsed + max(delay, 0), s.eventCount, f})
}

func (s *Simulation) newNonce() uint64 {
	s.nonceCount++
	return s.nonceCount
}

// Failf records a violated guarantee, and stops the run.
func (s *Simulation) Failf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("at %v: %s", s.elapsed, fmt.Sprintf(format, args...))
	}
}

// Run runs events until shouldStop is true or timeout has passed, and returns the first
// guarantee that was violated.
func (s *Simulation) Run(timeout time.Duration, shouldStop func() bool) error {
	end := s.elapsed + timeout
	for s.err == nil && (shouldStop == nil || !shouldStop()) {
		if len(s.queue) == 0 || s.queue[0].time > end {
			s.elapsed = end
			break
		}
		next := heap.Pop(&s.queue).(*event)
		s.elapsed = next.time
		next.run()
	}
	return s.err
}

// IsDone reports whether every honest node that is up has emitted its last verdict.
func (s *Simulation) IsDone() bool {
	for _, n := range s.Nodes {
		if n.IsHonest && n.IsUp() && !n.Machine.IsDone() {
			return false
		}
	}
	return true
}
