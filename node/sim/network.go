package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// A Network configures the faults of gossip. Sync has neither delay nor loss.
type Network struct {
	Delay     time.Duration // the maximum; each packet's is random
	Loss      float64
	Duplicate float64
	// Block, if set, keeps a message from a node, by gossip and by sync.
	Block func(m *game.Message, to *Node) bool
	// BlockHeartbeat, if set, drops a heartbeat on one link.
	BlockHeartbeat func(h *game.Heartbeat, from, to *Node) bool
	// MinDelay is added to the delay of all gossip.
	MinDelay time.Duration
}

func (net Network) drawDelay(rng *rand.Rand) time.Duration {
	return net.MinDelay + 1 + time.Duration(rng.Int64N(int64(net.Delay)))
}

// A packet is one publication on the topic. At most one of message and
// heartbeat is set, to what data encodes.
type packet struct {
	data      []byte
	message   *game.Message
	heartbeat *game.Heartbeat
	senders   []*Node // each node sends it once, as gossipsub does
}

// Publish gossips a message from a node to its neighbours.
func (s *Simulation) Publish(from *Node, m *game.Message) {
	s.broadcast(from, &packet{data: s.codec.encodeMessage(m), message: m})
}

func (s *Simulation) broadcast(from *Node, pkt *packet) {
	rng := s.Rand
	if pkt.message == nil {
		rng = s.controlRand
	}
	pkt.senders = append(pkt.senders, from)
	for _, to := range s.Nodes {
		if !s.isLinked(from, to) || rng.Float64() < s.Net.Loss {
			continue
		}
		for isSent := true; isSent; isSent = rng.Float64() < s.Net.Duplicate {
			s.ScheduleAfter(s.Net.drawDelay(rng), func() { s.deliverPacket(from, to, pkt) })
		}
	}
}

// deliverPacket relays only while some link is cut. Otherwise the sender has
// the same neighbours, and relaying would only mask [Network.Loss].
func (s *Simulation) deliverPacket(from, to *Node, pkt *packet) {
	if !s.isLinked(from, to) || !to.isRunning() || s.Net.isBlocked(pkt, from, to) {
		return
	}
	shouldRelay := to.process.handler.HandleGossip(from.peerID, pkt.data)
	if shouldRelay && len(s.cutLinks) > 0 && !slices.Contains(pkt.senders, to) {
		s.broadcast(to, pkt)
	}
}

func (net Network) isBlocked(pkt *packet, from, to *Node) bool {
	if pkt.heartbeat != nil {
		return net.BlockHeartbeat != nil && net.BlockHeartbeat(pkt.heartbeat, from, to)
	}
	return pkt.message != nil && net.Block != nil && net.Block(pkt.message, to)
}

// DeliverHeartbeat passes a heartbeat to a running node, and reports whether it
// is valid and new.
func (n *Node) DeliverHeartbeat(h *game.Heartbeat) bool {
	return n.isRunning() && n.process.session.ReceiveHeartbeat(n.simulation.codec.encodeHeartbeat(h))
}

// Deliver passes messages to a running node, and steps it.
func (n *Node) Deliver(messages ...*game.Message) {
	if !n.isRunning() {
		return
	}
	s := n.simulation
	for _, m := range messages {
		if s.Net.Block == nil || !s.Net.Block(m, n) {
			n.process.session.ReceiveMessage(s.codec.encodeMessage(m))
		}
	}
	n.Step()
}
