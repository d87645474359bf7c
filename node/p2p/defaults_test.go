package p2p

import (
	"bytes"
	"context"
	"encoding/binary"
	"strings"
	"testing"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/connmgr"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"golang.org/x/sync/errgroup"

	"github.com/tombola-p2p/tombola/discovery"
)

// Each test here fails with one of libp2p's defaults. The failures that do not
// occur on loopback are tested in lan_test.go.

func startConnectedPair(t *testing.T) (a, b *Network, topic *pubsub.Topic, sub *pubsub.Subscription) {
	t.Helper()
	a, b = startNode(t, Config{}), startNode(t, Config{})
	topic, _ = subscribeToTable(t, a)
	_, sub = subscribeToTable(t, b)
	if err := a.Host.Connect(t.Context(), *host.InfoFromHost(b.Host)); err != nil {
		t.Fatal(err)
	}
	waitUntil(t, "both are subscribed", func() bool { return isSubscribed(a, b, tableTopic) && isSubscribed(b, a, tableTopic) })
	return a, b, topic, sub
}

func TestBurstDropsNoMessages(t *testing.T) {
	t.Parallel()
	const burstSize = 5000
	_, b, topic, sub := startConnectedPair(t)
	sent := make(chan struct{})
	blockingValidator := func(context.Context, peer.ID, *pubsub.Message) bool { <-sent; return true }
	if err := b.PubSub.RegisterTopicValidator(tableTopic, blockingValidator, pubsub.WithValidatorInline(true)); err != nil {
		t.Fatal(err)
	}
	for i := range uint64(burstSize) {
		publishMessage(t, topic, binary.BigEndian.AppendUint64(make([]byte, 200), i))
	}
	close(sent)
	for range burstSize {
		receiveMessage(t, sub)
	}
}

func TestPublishBeforeMeshFormsIsDelivered(t *testing.T) {
	t.Parallel()
	for range 3 { // a gossipsub heartbeat could mask the failure in one run
		_, _, topic, sub := startConnectedPair(t)
		publishMessage(t, topic, []byte("early"))
		if m := receiveMessage(t, sub); m.Signature != nil || m.From != nil || m.Seqno != nil {
			t.Errorf("the message has an author: %v", m)
		}
	}
}

func TestLargestMessage(t *testing.T) {
	t.Parallel()
	_, _, topic, sub := startConnectedPair(t)
	data := bytes.Repeat([]byte{7}, maxMessageBytes+1)
	publishMessage(t, topic, data)
	publishMessage(t, topic, data[1:])
	if actual := len(receiveMessage(t, sub).Data); actual != maxMessageBytes {
		t.Errorf("received %d bytes, expected %d", actual, maxMessageBytes)
	}
}

func TestPeerWithLostSubscriptionsIsRedialled(t *testing.T) {
	t.Parallel()
	a, b, topic, sub := startConnectedPair(t)
	b.Discovery.SetSelf(newPlayerInfo("bob"))
	waitUntil(t, "a knows bob", func() bool { return len(listNicks(a)) == 1 })
	// Reset the outbound streams, as closing a stale connection does to its replacement.
	conn := a.Host.Network().ConnsToPeer(b.Host.ID())[0]
	waitUntil(t, "a has lost b's subscriptions", func() bool {
		for _, s := range conn.GetStreams() {
			if s.Stat().Direction == network.DirOutbound && strings.HasPrefix(string(s.Protocol()), "/meshsub/") {
				_ = s.Reset()
			}
		}
		return conn.IsClosed() || !isSubscribed(a, b, discovery.Topic)
	})
	waitUntil(t, "a has b's subscription again", func() bool { return isSubscribed(a, b, tableTopic) })
	publishMessage(t, topic, []byte("again"))
	receiveMessage(t, sub)
}

func TestLostPeerIsRedialledDespiteBackoff(t *testing.T) {
	t.Parallel()
	cfg := Config{Identity: [32]byte{1}}
	a := startNode(t, Config{})
	b := startNode(t, cfg)
	b.Discovery.SetSelf(newPlayerInfo("bob"))
	if err := b.Host.Connect(t.Context(), *host.InfoFromHost(a.Host)); err != nil {
		t.Fatal(err)
	}
	waitUntil(t, "a knows bob", func() bool {
		return len(listNicks(a)) == 1 && a.Discovery.HasConverged() && isSubscribed(a, b, discovery.Topic)
	})
	cfg.Listen = b.Discovery.Addrs()
	_ = b.Close()
	waitUntil(t, "bob is disconnected", func() bool { return !isConnected(a, b) })
	for range 30 { // as after a long partition
		a.Host.Network().(*swarm.Swarm).Backoff().AddBackoff(b.Host.ID(), cfg.Listen[0])
	}
	b = startNode(t, cfg)
	waitUntil(t, "a has dialled bob", func() bool { return isConnected(a, b) })
}

func TestSimultaneousDials(t *testing.T) {
	t.Parallel()
	for range 20 {
		a, b := startNode(t, Config{}), startNode(t, Config{})
		var dials errgroup.Group
		dials.Go(func() error { return a.Host.Connect(t.Context(), *host.InfoFromHost(b.Host)) })
		dials.Go(func() error { return b.Host.Connect(t.Context(), *host.InfoFromHost(a.Host)) })
		if err := dials.Wait(); err != nil {
			t.Fatal(err)
		}
		// A simultaneous open is rare, so check for its cause: port reuse.
		for _, c := range a.Host.Network().Conns() {
			if discovery.ExtractPort(c.LocalMultiaddr()) == a.Port() && discovery.ExtractPort(c.RemoteMultiaddr()) == b.Port() {
				t.Fatal("a dial came from a listening port")
			}
		}
		_, _ = a.Close(), b.Close()
	}
}

func TestConnectionsAreNeverTrimmed(t *testing.T) {
	t.Parallel()
	manager := startNode(t, Config{}).Host.ConnManager()
	if _, isNull := manager.(*connmgr.NullConnMgr); !isNull {
		t.Errorf("the connection manager is a %T, expected NullConnMgr", manager)
	}
}
