package p2p

import "time"

// maxMessageBytes is the largest payload that a topic carries.
const maxMessageBytes = 1 << 20

// gossipQueueSize is the capacity of gossipsub's queues. A subscription has a
// separate queue: pass pubsub.WithBufferSize to Subscribe, or it holds 32
// messages and silently drops the rest.
const gossipQueueSize = 32768

// Limits on the resources that peers can consume.
const (
	maxConns              = 1024
	maxConnsPerSource     = 512 // one IPv4 address or IPv6 /56; a whole table may share a NAT
	maxConnsPerPeer       = 16
	maxStreamsPerPeer     = 128
	maxSyncStreamsPerPeer = 4
	maxSyncClients        = 256     // peers that are served at once
	maxStreamMemoryBytes  = 1 << 30 // receive windows are reserved from this, and filled only by a flood
	maxStreamWindowBytes  = 1 << 20

	maxEnvelopeBytes      = 1 << 10  // gossipsub's overhead per payload
	smallMessageBytes     = 1 << 10  // up to this size, gossipQueueSize alone bounds memory
	maxQueuedBytes        = 96 << 20 // total for larger messages across all queues
	maxQueuedBytesPerPeer = 32 << 20
	messageRate           = 5000 // messages per second from one peer, after a burst of gossipQueueSize
	maxTopicsPerPeer      = 32
	maxTopicNameBytes     = 128
	seenMessageTTL        = 10 * time.Second // lifetime of a message ID in the seen cache
)

// An idle connection is pinged after keepAliveInterval, and closed if there is
// no reply within pingTimeout. The interval sets the cost of an idle table; the
// timeout allows five TCP attempts on a lossy link. Discovery takes up to 3 s
// to propagate a disconnection, so a dead node disappears within 15 s.
const (
	keepAliveInterval = 5 * time.Second
	pingTimeout       = 6 * time.Second
)

// swarmDialTimeout exceeds every dial timeout that discovery uses.
const swarmDialTimeout = 20 * time.Second

// closeTimeout bounds Close, so that an unresponsive peer cannot block it.
const closeTimeout = 2 * time.Second
