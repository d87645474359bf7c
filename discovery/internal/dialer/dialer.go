// Package dialer decides which nodes to dial, and when.
//
// A [Dialer] is a state machine with no goroutine, socket or clock. Its caller
// reports addresses and connections, makes the dials that [Dialer.PlanDials]
// returns, and reports each result to [Dialer.FinishDial].
package dialer

import (
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

// A Peer is what the dial policy needs from a node's presence record. It is
// zero for a node that is not live.
type Peer struct {
	IsLive        bool
	IsObserver    bool
	IsAtSameTable bool // as this node
	IsSeated      bool
}

// A Dialer holds the addresses and the backoff state of other nodes. It is not
// safe for concurrent use.
type Dialer struct {
	selfID        peer.ID
	describePeer  func(peer.ID) Peer
	contacts      map[peer.ID]*contact
	networkSize   int
	timeoutMargin time.Duration // a multiple of the last successful dial's duration
}

// New returns the dialer of node selfID. Its methods call describePeer for the
// current state of another node.
func New(selfID peer.ID, describePeer func(peer.ID) Peer) *Dialer {
	return &Dialer{selfID: selfID, describePeer: describePeer, contacts: map[peer.ID]*contact{}, networkSize: 1}
}

// NetworkSize returns the number of recently seen nodes, reachable or not, as
// of the last PruneContacts. It includes this node.
func (d *Dialer) NetworkSize() int { return d.networkSize }

// IsNetworkLarge reports whether there are too many nodes for a full mesh.
func (d *Dialer) IsNetworkLarge() bool { return d.networkSize > maxFullMeshSize }
