package p2p

import (
	"context"
	"slices"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery"
)

// testTimeout far exceeds any wait in these tests, even on a loaded machine.
const testTimeout = 60 * time.Second

const tableTopic = "tombola/1/table/01"

var testListing = discovery.Listing{ID: discovery.TableID{1}, Name: "friday", Game: "bingo", Opener: "alice", FreeSeatCount: 4}

func parseAddrs(texts ...string) []multiaddr.Multiaddr {
	var all []multiaddr.Multiaddr
	for _, text := range texts {
		all = append(all, multiaddr.StringCast(text))
	}
	return all
}

// startNode runs a node on loopback until the test ends.
func startNode(t testing.TB, cfg Config) *Network {
	t.Helper()
	if cfg.Listen == nil {
		cfg.Listen = parseAddrs("/ip4/127.0.0.1/tcp/0")
	}
	n, err := Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close() })
	return n
}

// newConfigWithPeer returns a Config whose only static peer is n.
func newConfigWithPeer(n *Network) Config { return Config{Peers: parseAddrs(n.Addrs()[0])} }

func newPlayerInfo(nick string) discovery.Self {
	return discovery.Self{Nick: nick, Role: discovery.RolePlayer, Table: testListing, Topic: tableTopic}
}

// waitUntil polls condition, because most of libp2p's state has no change event.
func waitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	waitUntilWithTimeout(t, testTimeout, description, condition)
}

func waitUntilWithTimeout(t testing.TB, duration time.Duration, description string, condition func() bool) {
	t.Helper()
	deadline, poll := time.After(duration), time.Tick(10*time.Millisecond)
	for !condition() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatalf("timed out after %s waiting until %s", duration, description)
		}
	}
}

func isConnected(a, b *Network) bool {
	return a.Host.Network().Connectedness(b.Host.ID()) == network.Connected
}

func isSubscribed(a, b *Network, topic string) bool {
	return slices.Contains(a.PubSub.ListPeers(topic), b.Host.ID())
}

func listNicks(n *Network) []string {
	var all []string
	for _, node := range n.Discovery.Graph(discovery.TableID{}).Nodes {
		all = append(all, node.Nick)
	}
	return all
}

func subscribeToTable(t testing.TB, n *Network) (*pubsub.Topic, *pubsub.Subscription) {
	t.Helper()
	topic, err := n.PubSub.Join(tableTopic)
	if err != nil {
		t.Fatal(err)
	}
	sub, err := topic.Subscribe(pubsub.WithBufferSize(gossipQueueSize))
	if err != nil {
		t.Fatal(err)
	}
	return topic, sub
}

func publishMessage(t testing.TB, topic *pubsub.Topic, data []byte) {
	t.Helper()
	if err := topic.Publish(t.Context(), data); err != nil {
		t.Fatal(err)
	}
}

func receiveMessage(t testing.TB, sub *pubsub.Subscription) *pubsub.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	m, err := sub.Next(ctx)
	if err != nil {
		t.Fatalf("no message: %v", err)
	}
	return m
}
