package session

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/tombola-p2p/tombola/discovery/notify"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A peerSet is what a session knows of the other nodes on its topic. The
// session's mutex guards it.
type peerSet struct {
	localID          PeerID
	seatCount        int
	fullMeshInterval time.Duration // see pollInterval

	byID               map[PeerID]*peerState
	sorted             []*peerState // by ID, so that no choice depends on map order
	hash               game.Hash    // see [PeerStatus.PeerSetHash]
	isFullMesh         bool         // every peer has reported hash
	changed            notify.Notifier
	unknownPeerLimiter *rate.Limiter // shared by all that publish to the topic without subscribing
	lastNewGossipTime  time.Time
	periodicPollCount  int
}

type peerState struct {
	id               PeerID
	status           PeerStatus
	cursor           Cursor
	forcedCount      int       // the table's, when cursor last started from zero
	lastPollTime     time.Time // zero until the first poll
	backoffUntil     time.Time
	isPolling        bool
	hasMorePages     bool
	hasSentPending   bool // since its last poll began, a message whose references were missing
	hasDelivered     bool // a new message
	isNotifiedOfDone bool // that this node is
	limiter          *rate.Limiter
}

// advanceCursor moves the peer's cursor to response.To. acceptedCount is the
// number of messages accepted from response, and logLength the length of the
// local log. After a restart the first pages have no new message and must still
// be read, but a peer cannot list more known messages than logLength.
func (p *peerState) advanceCursor(response SyncResponse, acceptedCount, logLength int) {
	nextIndex := response.To.NextIndex
	p.hasMorePages = response.HasMore && (acceptedCount > 0 || (nextIndex >= p.cursor.NextIndex+maxIDsPerResponse && nextIndex <= logLength))
	p.cursor = response.To
}

func newGossipLimiter() *rate.Limiter {
	return rate.NewLimiter(redundantGossipRate, redundantGossipBurst)
}

func newPeerSet(localID PeerID, charter *game.Charter) *peerSet {
	scaledInterval := min(time.Duration(charter.SeatCount)*pollIntervalPerSeat, charter.MessageTimeout/(2*idlePollDivisor))
	return &peerSet{
		localID: localID, seatCount: charter.SeatCount, fullMeshInterval: max(basePollInterval, scaledInterval),
		byID: map[PeerID]*peerState{}, unknownPeerLimiter: newGossipLimiter(),
	}
}

// pollInterval returns the time between ticks. Gossip loses almost nothing in a
// full mesh, so the seats of a large table then poll less often, though still
// well within the message timeout.
func (ps *peerSet) pollInterval(isSeat bool) time.Duration {
	if ps.isFullMesh && isSeat {
		return ps.fullMeshInterval
	}
	return basePollInterval
}

// findIndex returns the index in sorted that id has or would have.
func (ps *peerSet) findIndex(id PeerID) (index int, isFound bool) {
	return slices.BinarySearchFunc(ps.sorted, id, func(p *peerState, id PeerID) int { return cmp.Compare(p.id, id) })
}

// add adds a peer, or resets its state.
func (ps *peerSet) add(id PeerID) {
	peer := &peerState{id: id, limiter: newGossipLimiter()}
	ps.byID[id] = peer
	if index, isFound := ps.findIndex(id); isFound {
		ps.sorted[index] = peer
	} else {
		ps.sorted = slices.Insert(ps.sorted, index, peer)
	}
	ps.updateHash()
}

func (ps *peerSet) remove(id PeerID) {
	if index, isFound := ps.findIndex(id); isFound {
		delete(ps.byID, id)
		ps.sorted = slices.Delete(ps.sorted, index, index+1)
		ps.updateHash()
	}
}

func (ps *peerSet) updateHash() {
	ps.hash = game.Hash{}
	// With a seat missing or with many watchers, a full mesh is unlikely.
	if peerCount := len(ps.sorted); peerCount >= ps.seatCount-1 && peerCount < ps.seatCount+smallTableSize {
		var ids [][]byte
		for _, peer := range ps.sorted {
			ids = append(ids, []byte(peer.id))
		}
		localIndex, _ := ps.findIndex(ps.localID)
		ps.hash = wire.HashWithDomain("circle", slices.Insert(ids, localIndex, []byte(ps.localID))...)
	}
	ps.handleChange()
}

func (ps *peerSet) handleChange() {
	ps.isFullMesh = ps.hash != game.Hash{} && !slices.ContainsFunc(ps.sorted, func(p *peerState) bool { return p.status.PeerSetHash != ps.hash })
	ps.changed.NotifyAll()
}

// updateStatus records a peer's status, and reports whether that changed it.
// Statuses can arrive out of order, so IsDone is never cleared.
func (ps *peerSet) updateStatus(id PeerID, status PeerStatus) bool {
	peer := ps.byID[id]
	if peer == nil {
		return false
	}
	status.IsDone = status.IsDone || peer.status.IsDone
	if status == peer.status {
		return false
	}
	peer.status = status
	ps.handleChange()
	return true
}

// isRateLimited reports whether a peer's gossip is to be dropped unread.
func (ps *peerSet) isRateLimited(id PeerID, now time.Time) bool {
	limiter := ps.unknownPeerLimiter
	if peer := ps.byID[id]; peer != nil {
		limiter = peer.limiter
	}
	return limiter.TokensAt(now) < 1
}

func (ps *peerSet) recordIngestResult(id PeerID, result game.IngestResult, now time.Time) {
	switch peer := ps.byID[id]; {
	case peer == nil:
		ps.unknownPeerLimiter.AllowN(now, 1)
	case result.IsNew():
		peer.hasDelivered, ps.lastNewGossipTime = true, now
	default:
		peer.hasSentPending = peer.hasSentPending || result == game.Pending
		peer.limiter.AllowN(now, 1)
	}
}

func (ps *peerSet) isGossipActive(now time.Time) bool {
	return now.Before(ps.lastNewGossipTime.Add(2 * basePollInterval))
}

// pollConditions is the local state on which the choice of a peer depends.
type pollConditions struct {
	now             time.Time
	isPeriodic      bool // a poll is due even if no peer needs one
	needsReferences bool // a poll is due if some peer is likely to have missing references
	isDone          bool
	isCaughtUp      bool
}

// A pollPriority is a reason to poll a peer. The highest applies.
type pollPriority int

const (
	priorityNone          pollPriority = iota
	priorityHasReferences              // below priorityPeriodic, so that no peer can claim every poll
	priorityPeriodic                   // any peer
	priorityPeerIsDone                 // it has the last verdict, and this node does not
	priorityNewPeer                    // at a large table, only in place of a periodic poll
	priorityHasDelivered               // every second periodic poll, so that idle peers cannot starve this node
	priorityMorePages
)

func (ps *peerSet) computePriority(peer *peerState, c pollConditions) pollPriority {
	switch {
	case peer.isPolling || c.now.Before(peer.backoffUntil):
		return priorityNone
	case peer.hasMorePages:
		return priorityMorePages
	case c.isPeriodic && peer.hasDelivered && ps.periodicPollCount%2 == 0:
		return priorityHasDelivered
	case peer.lastPollTime.IsZero() && (c.isPeriodic || !c.isCaughtUp || len(ps.sorted) < smallTableSize):
		return priorityNewPeer
	case peer.status.IsDone && !c.isDone && c.now.Sub(peer.lastPollTime) > basePollInterval:
		return priorityPeerIsDone
	case c.isPeriodic:
		return priorityPeriodic
	case c.needsReferences && peer.hasSentPending:
		return priorityHasReferences
	}
	return priorityNone
}

// startPoll marks the peer of the highest priority as being polled and returns
// it, or nil. Among equals it takes the least recently polled, and then the
// next after the local ID, so that different nodes start with different peers.
func (ps *peerSet) startPoll(c pollConditions) *peerState {
	if c.isPeriodic {
		ps.periodicPollCount++
	}
	var best *peerState
	bestPriority := priorityNone
	firstIndex, _ := ps.findIndex(ps.localID)
	for offset := range ps.sorted {
		peer := ps.sorted[(firstIndex+offset)%len(ps.sorted)]
		priority := ps.computePriority(peer, c)
		if priority > bestPriority || (best != nil && priority == bestPriority && peer.lastPollTime.Before(best.lastPollTime)) {
			best, bestPriority = peer, priority
		}
	}
	if best != nil {
		best.isPolling, best.lastPollTime = true, c.now
		best.hasMorePages, best.hasSentPending = false, false
	}
	return best
}

// takeUnnotifiedPeers returns the peers that have not been told that this node
// is done, and marks them as notified.
func (ps *peerSet) takeUnnotifiedPeers() (ids []PeerID) {
	for _, peer := range ps.sorted {
		if !peer.isNotifiedOfDone {
			peer.isNotifiedOfDone = true
			ids = append(ids, peer.id)
		}
	}
	return ids
}

func (ps *peerSet) areAllDone() bool {
	return !slices.ContainsFunc(ps.sorted, func(p *peerState) bool { return !p.status.IsDone })
}
