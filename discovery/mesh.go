package discovery

import (
	"maps"
	"sync"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
)

// Mesh tracks this node's gossipsub mesh links, which the router exposes only
// to a tracer. Pass it to pubsub.WithRawTracer and to Start.
type Mesh struct {
	noopTracer
	mu           sync.Mutex
	peersByTopic map[string]map[peer.ID]bool
}

// NewMesh returns an empty Mesh.
func NewMesh() *Mesh { return &Mesh{peersByTopic: map[string]map[peer.ID]bool{}} }

func (m *Mesh) copyPeers(topic string) map[peer.ID]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.peersByTopic[topic])
}

// Graft records a new mesh link.
func (m *Mesh) Graft(p peer.ID, topic string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.peersByTopic[topic] == nil {
		m.peersByTopic[topic] = map[peer.ID]bool{}
	}
	m.peersByTopic[topic][p] = true
}

// Prune removes a mesh link.
func (m *Mesh) Prune(p peer.ID, topic string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.peersByTopic[topic], p)
}

// Leave removes all mesh links of topic.
func (m *Mesh) Leave(topic string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.peersByTopic, topic)
}

// OnClosedOutboundStream removes the mesh links to p. The router calls no Prune
// on disconnection.
func (m *Mesh) OnClosedOutboundStream(p peer.ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, peers := range m.peersByTopic {
		delete(peers, p)
	}
}

// noopTracer implements the remaining methods of pubsub.RawTracer as no-ops.
type noopTracer struct{}

func (noopTracer) OnNewOutboundStream(peer.ID, protocol.ID)             {}
func (noopTracer) Join(string)                                          {}
func (noopTracer) ValidateMessage(*pubsub.Message)                      {}
func (noopTracer) DeliverMessage(*pubsub.Message)                       {}
func (noopTracer) RejectMessage(*pubsub.Message, string)                {}
func (noopTracer) DuplicateMessage(*pubsub.Message)                     {}
func (noopTracer) ThrottlePeer(peer.ID)                                 {}
func (noopTracer) RecvRPC(*pubsub.RPC)                                  {}
func (noopTracer) SendRPC(*pubsub.RPC, peer.ID)                         {}
func (noopTracer) SendRPCCompleted(*pubsub.RPC, peer.ID, time.Duration) {}
func (noopTracer) DropRPC(*pubsub.RPC, peer.ID)                         {}
func (noopTracer) UndeliverableMessage(*pubsub.Message)                 {}
