package discovery

import (
	"time"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// Limits on the memory and work that peers can cause.
const (
	maxTables        = 256 // tables listed, nearest first
	maxResolvedAddrs = 8   // addresses tried for one DNS name

	recordRate  = 200 // signature checks per second for one neighbour
	recordBurst = 2 * presence.MaxRecords
	syncRate    = 20 // syncs per second served to one neighbour
	syncBurst   = 100
)

// Timing. Every duration is measured on the local clock.
const (
	stepInterval = time.Second // maximum time between steps

	subscriptionTimeout = 3 * time.Second // connected but not subscribed to the presence topic
	staleConnThreshold  = 2 * time.Second // a connection this much older than a new inbound one is closed
	meshDelay           = 3 * time.Second // gossip may not yet reach a neighbour that connected this recently

	syncTimeout     = 10 * time.Second
	syncInterval    = 10 * time.Second // between periodic syncs, with each neighbour in turn
	maxSyncsPerStep = 2

	mdnsInterval        = 2 * time.Second        // between announcements, and between interface scans
	mdnsInitialInterval = 125 * time.Millisecond // between the first queries; doubles
	mdnsMinSendInterval = 50 * time.Millisecond  // between responses
	mdnsResponseTimeout = 250 * time.Millisecond // for responses, before HasConverged can be true
	mdnsSenderCount     = 4                      // expected number of nodes that send in each interval
)

// computeUrgentDelay returns the minimum interval between a node's records in a
// network of n nodes. If all publish, n² records are delivered, so the delay is
// quadratic.
func computeUrgentDelay(n int) time.Duration {
	return min(time.Duration(n*n)*time.Millisecond, 3*time.Second)
}

// computeLazyDelay returns the maximum delay for publishing a change that
// affects only the peer graph, in a network of n nodes.
func computeLazyDelay(n int) time.Duration {
	return min(time.Duration(n*n)*8*time.Millisecond, 5*time.Minute)
}
