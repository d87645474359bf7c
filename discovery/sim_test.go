package discovery

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	mocknet "github.com/libp2p/go-libp2p/p2p/net/mock"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// These tests run real services and real gossipsub over libp2p's in-memory
// network, on a fake clock. Tests with sockets are in node/p2p.

var testListing = Listing{ID: TableID{1}, Name: "friday", Game: "bingo", Opener: "n0", FreeSeatCount: 4}

func deriveTestKey(t testing.TB, name string) (crypto.PrivKey, peer.ID) {
	t.Helper()
	seed := sha256.Sum256([]byte(name))
	key := must.Get(crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(seed[:])))
	return key, must.Get(peer.IDFromPrivateKey(key))
}

type simulation struct {
	*testing.T
	net   mocknet.Mocknet
	nodes []*simNode
	port  int
}

type simNode struct {
	*Service
	cancel, stop func()
}

// streamResettingHost resets its streams when ctx ends. The in-memory network
// leaks a stream that is opened while its connection closes.
type streamResettingHost struct {
	host.Host
	ctx context.Context
}

func (h streamResettingHost) NewStream(ctx context.Context, p peer.ID, protocols ...protocol.ID) (network.Stream, error) {
	stream, err := h.Host.NewStream(ctx, p, protocols...)
	if err == nil {
		context.AfterFunc(h.ctx, func() { _ = stream.Reset() })
	}
	return stream, err
}

func runSimulation(t *testing.T, scenario func(*simulation)) {
	// With several threads, the race detector itself can crash in a synctest bubble this busy.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{T: t, net: mocknet.New()}
		defer func() {
			for _, n := range s.nodes {
				n.cancel()
			}
			synctest.Wait()
			for _, n := range s.nodes {
				n.stop()
			}
			_ = s.net.Close()
			s.advanceClock(time.Minute) // for gossipsub's last timers
		}()
		scenario(s)
	})
}

// advanceClock advances the fake clock by d.
func (*simulation) advanceClock(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

// addNode starts a node at testListing that can connect only to the nodes in
// reachable. The first of them is its static peer.
func (s *simulation) addNode(name string, role Role, reachable ...*simNode) *simNode {
	key, id := deriveTestKey(s, name)
	s.port++
	addr := multiaddr.StringCast(fmt.Sprint("/ip4/127.0.0.1/tcp/", s.port))
	h := must.Get(s.net.AddPeer(key, addr))
	cfg := Config{Host: streamResettingHost{h, s.Context()}, Mesh: NewMesh(), Gate: NewGate([]multiaddr.Multiaddr{addr}), Log: slog.New(slog.DiscardHandler)}
	for i, other := range reachable {
		must.Get(s.net.LinkPeers(id, other.id))
		if i == 0 {
			cfg.Peers = must.Get(peer.AddrInfoToP2pAddrs(&peer.AddrInfo{ID: other.id, Addrs: other.Addrs()}))
		}
	}
	ctx, cancel := context.WithCancel(s.Context())
	cfg.PubSub = must.Get(pubsub.NewGossipSub(ctx, streamResettingHost{h, s.Context()}, pubsub.WithFloodPublish(true), pubsub.WithRawTracer(cfg.Mesh),
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign), pubsub.WithNoAuthor(),
		pubsub.WithPeerOutboundQueueSize(4096), pubsub.WithValidateQueueSize(4096),
		pubsub.WithMessageIdFn(func(m *pb.Message) string { return fmt.Sprint(presence.PeekHeader(m.Data).Checksum) })))
	n := &simNode{Service: must.Get(Start(ctx, cfg)), cancel: cancel}
	n.stop = func() {
		cancel()
		for _, other := range s.nodes {
			_ = s.net.UnlinkPeers(id, other.id)
		}
		n.Close()
		_ = h.Close()
	}
	n.SetSelf(Self{Nick: name, Role: role, Table: testListing})
	s.nodes = append(s.nodes, n)
	return n
}

// startChain starts n nodes in a line topology.
func (s *simulation) startChain(n int) []*simNode {
	s.addNode("n0", RoleCaller)
	for i := 1; i < n; i++ {
		s.addNode(fmt.Sprint("n", i), RolePlayer, s.nodes[i-1])
	}
	return s.nodes
}

func (s *simulation) expectNodeCount(n *simNode, expected int) {
	s.Helper()
	if actual := len(n.Graph(TableID{}).Nodes); actual != expected {
		s.Fatalf("%s sees %d nodes, expected %d", n.publishedRecord().Nick, actual, expected)
	}
}

func (n *simNode) publishedRecord() *presence.Record {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.own.record
}
