package p2p

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"
)

// inboundLimiter bounds the memory that peers can consume through gossipsub,
// whose queues are limited by message count and not by size.
//
// A message can be in several queues and caches, and none reports when it is
// released. A large message is therefore charged to its sender until it is
// garbage-collected.
type inboundLimiter struct {
	gcThrottle rate.Sometimes

	mu          sync.Mutex
	queuedBytes int
	usageByPeer map[peer.ID]*peerUsage
}

// peerUsage is one peer's consumption of the inbound limits.
type peerUsage struct {
	queuedBytes    int
	topics         map[string]bool
	messageLimiter *rate.Limiter
}

func newInboundLimiter(n network.Network) *inboundLimiter {
	l := &inboundLimiter{usageByPeer: map[peer.ID]*peerUsage{}, gcThrottle: rate.Sometimes{Interval: time.Second}}
	n.Notify(&network.NotifyBundle{DisconnectedF: func(n network.Network, _ network.Conn) {
		l.mu.Lock()
		defer l.mu.Unlock()
		// Check every peer: an RPC can be inspected after its sender has disconnected.
		for id := range l.usageByPeer {
			if n.Connectedness(id) != network.Connected {
				delete(l.usageByPeer, id)
			}
		}
	}})
	return l
}

// inspectRPC removes from rpc the messages that exceed a limit. Dropping is
// safe, because table sync fetches any message that gossip loses.
func (l *inboundLimiter) inspectRPC(from peer.ID, rpc *pubsub.RPC) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	usage := l.usageByPeer[from]
	if usage == nil {
		usage = &peerUsage{topics: map[string]bool{}, messageLimiter: rate.NewLimiter(messageRate, gossipQueueSize)}
		l.usageByPeer[from] = usage
	}
	if len(rpc.Subscriptions) > 0 {
		if err := usage.applySubscriptions(rpc.Subscriptions); err != nil {
			return err
		}
	}
	rpc.Publish = slices.DeleteFunc(rpc.Publish, func(m *pb.Message) bool { return !l.admitMessage(usage, m) })
	return nil
}

// applySubscriptions applies all of changes, or none if one exceeds a limit.
func (usage *peerUsage) applySubscriptions(changes []*pb.RPC_SubOpts) error {
	topics := maps.Clone(usage.topics)
	for _, change := range changes {
		name := change.GetTopicid()
		if change.GetSubscribe() {
			topics[name] = true
		} else {
			delete(topics, name)
		}
		if len(name) > maxTopicNameBytes {
			return fmt.Errorf("topic name has %d bytes, limit is %d", len(name), maxTopicNameBytes)
		}
		if len(topics) > maxTopicsPerPeer {
			return fmt.Errorf("peer subscribes to %d topics, limit is %d", len(topics), maxTopicsPerPeer)
		}
	}
	usage.topics = topics
	return nil
}

// admitMessage reports whether m is within the limits, and if so charges it to usage.
func (l *inboundLimiter) admitMessage(usage *peerUsage, m *pb.Message) bool {
	if len(m.GetData()) > maxMessageBytes || !usage.messageLimiter.Allow() {
		return false
	}
	size := proto.Size(m)
	if size <= smallMessageBytes {
		return true
	}
	if usage.queuedBytes+size > maxQueuedBytesPerPeer/2 || l.queuedBytes+size > maxQueuedBytes/2 {
		// Many charged messages may be unreachable already, but an idle process rarely
		// runs the collector.
		l.gcThrottle.Do(func() { go runtime.GC() })
	}
	if usage.queuedBytes+size > maxQueuedBytesPerPeer || l.queuedBytes+size > maxQueuedBytes {
		return false
	}
	usage.queuedBytes += size
	l.queuedBytes += size
	runtime.AddCleanup(m, func(size int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		usage.queuedBytes -= size
		l.queuedBytes -= size
	}, size)
	return true
}
