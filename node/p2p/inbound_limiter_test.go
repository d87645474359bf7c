package p2p

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/peer"
)

// inspectMessages passes count messages to limiter, and returns those that it admits.
func inspectMessages(t *testing.T, limiter *inboundLimiter, from peer.ID, count int, data []byte) []*pb.Message {
	t.Helper()
	rpc := &pubsub.RPC{}
	for range count {
		rpc.Publish = append(rpc.Publish, &pb.Message{Data: data})
	}
	if err := limiter.inspectRPC(from, rpc); err != nil {
		t.Fatal(err)
	}
	return rpc.Publish
}

func TestQueuedBytesAreBounded(t *testing.T) {
	t.Parallel()
	limiter := newInboundLimiter(startNode(t, Config{}).Host.Network())
	large := make([]byte, maxMessageBytes)
	var queue []*pb.Message
	for i := range 10 {
		admitted := inspectMessages(t, limiter, peer.ID(fmt.Sprint(i)), 100, large)
		if len(admitted)*maxMessageBytes > maxQueuedBytesPerPeer || i < 2 && len(admitted) == 0 {
			t.Errorf("peer %d queued %d messages", i, len(admitted))
		}
		queue = append(queue, admitted...)
	}
	if len(queue)*maxMessageBytes > maxQueuedBytes {
		t.Errorf("%d messages are queued", len(queue))
	}
	if len(inspectMessages(t, limiter, "0", 1, make([]byte, 200))) != 1 {
		t.Error("a small message was dropped")
	}
	runtime.KeepAlive(queue)
	waitUntil(t, "a large message is admitted after the queue drains", func() bool { return len(inspectMessages(t, limiter, "0", 1, large)) == 1 })
}

func TestMessageRateIsBounded(t *testing.T) {
	t.Parallel()
	limiter := newInboundLimiter(startNode(t, Config{}).Host.Network())
	if admitted := len(inspectMessages(t, limiter, "flood", 10*gossipQueueSize, nil)); admitted < gossipQueueSize || admitted == 10*gossipQueueSize {
		t.Errorf("%d messages were admitted, expected the burst but not the whole flood", admitted)
	}
}

func TestTopicsAreBounded(t *testing.T) {
	t.Parallel()
	limiter := newInboundLimiter(startNode(t, Config{}).Host.Network())
	setSubscription := func(topic string, subscribe bool) error {
		return limiter.inspectRPC("peer", &pubsub.RPC{Subscriptions: []*pb.RPC_SubOpts{{Topicid: &topic, Subscribe: &subscribe}}})
	}
	if setSubscription(strings.Repeat("x", maxTopicNameBytes+1), true) == nil {
		t.Error("an oversized topic name was accepted")
	}
	for i := range 2 * maxTopicsPerPeer {
		if err := setSubscription(fmt.Sprint(i), true); (err == nil) != (i < maxTopicsPerPeer) {
			t.Errorf("topic %d: %v", i, err)
		}
	}
	if setSubscription("0", false) != nil || setSubscription("another", true) != nil {
		t.Error("unsubscribing did not free a topic slot")
	}
}
