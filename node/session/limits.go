package session

import "time"

// Limits on sync. A [Transport] enforces the exported ones.
const (
	// MaxControlFrameBytes bounds an encoded SyncRequest, SyncResponse or IDList.
	MaxControlFrameBytes = 256 << 10
	// FrameTimeout bounds opening a sync stream, and each frame on it.
	FrameTimeout = 5 * time.Second
	// StreamTimeout bounds a whole sync stream.
	StreamTimeout = 30 * time.Second

	maxIDsPerResponse  = 4096
	maxReferencedIDs   = 256 // requested because a pending message references them
	maxConcurrentPolls = 32
	peerBackoff        = 3 * time.Second // after a poll has failed
)

// A peer's gossip is dropped unread while its rate of messages that change no
// state exceeds these limits. Honest peers stay far below them.
const (
	redundantGossipRate  = 200 // messages per second
	redundantGossipBurst = 4096
)

// Anyone can forge a refusal notice, so a node accepts only this many from all peers together.
const (
	refusalRate  = 0.2 // notices per second
	refusalBurst = 8
)

// logHeadLength is the number of messages at the start of a log among which its opener's Join is expected.
const logHeadLength = 16

// Tuning. None of it is part of the protocol.
const (
	// CatchUpTimeout is how long a restarted node that needs no sync with another
	// seat waits for a peer.
	CatchUpTimeout = 2 * time.Second

	basePollInterval    = 200 * time.Millisecond
	pollIntervalPerSeat = 25 * time.Millisecond // in a full mesh
	idlePollDivisor     = 5                     // a watcher polls at one tick in this many, as does any node while gossip is active
	smallTableSize      = 12                    // seats or peers, up to which a change is propagated at once
	retainedEventCount  = 4096                  // see [Session.WatchEvents]
)
