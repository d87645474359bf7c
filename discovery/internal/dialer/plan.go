package dialer

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/discovery/internal/boolcmp"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// A Step is the input of [Dialer.PlanDials].
type Step struct {
	Now             time.Time
	Connections     map[peer.ID]Connection
	IsSeated        bool          // this node has a seat at its table
	PublishInterval time.Duration // minimum interval between the records of one node; positive

	// CheckDue reports whether t is at or before now. Otherwise it schedules the
	// next step no later than t.
	CheckDue func(t, now time.Time) bool
}

// A Connection is the state of the link to a neighbour.
type Connection struct {
	IsOutbound bool
	IsSynced   bool // the initial sync has ended
}

// A Dial is a connection attempt that the caller must make, and then pass to
// [Dialer.FinishDial].
type Dial struct {
	Target  peer.AddrInfo
	Timeout time.Duration
	contact *contact
}

// A candidate is a contact that has an address and no connection.
type candidate struct {
	*contact
	Peer
}

// linkCounts counts the links that a node has or is dialling, for the limits of
// a large network.
type linkCounts struct{ outboundCount, tableOutboundCount, seatCount, unknownPeerCount int }

func (counts *linkCounts) addLink(p Peer, isOutbound bool) {
	if p.IsAtSameTable && p.IsSeated {
		counts.seatCount++
	}
	if isOutbound {
		counts.outboundCount++
	}
	if isOutbound && p.IsAtSameTable {
		counts.tableOutboundCount++
	}
}

// PlanDials returns the dials that are due, and marks them as in progress.
// isDone is true if every selected contact has connected, has failed, or is
// live but slow to dial.
func (d *Dialer) PlanDials(step Step) (dials []Dial, isDone bool) {
	var counts linkCounts
	for id, conn := range step.Connections {
		counts.addLink(d.describePeer(id), conn.IsOutbound)
		if c := d.contacts[id]; c != nil {
			c.nextDialTime = time.Time{}
		}
	}
	dialLimit := d.computeDialLimit(step)
	isDone = true
	for _, c := range d.listCandidates(step.Connections) {
		if !d.selectCandidate(c, step.IsSeated, &counts) {
			c.nextDialTime = time.Time{}
			continue
		}
		if c.nextDialTime.IsZero() {
			c.nextDialTime = step.Now.Add(d.computeInitialDelay(c, counts, step.PublishInterval))
		}
		// A live node's record is already stored, so a slow dial to it does not delay convergence.
		isSlow := c.isDialling() && step.Now.Sub(c.dialStartTime) >= slowDialThreshold && c.IsLive
		isDone = isDone && (c.failureCount > 0 || isSlow)
		if !c.isDialling() && step.CheckDue(c.nextDialTime, step.Now) && len(dials) < dialLimit {
			dials = append(dials, d.startDial(c.contact, step))
		}
	}
	return dials, isDone
}

// computeDialLimit returns how many dials may start in step. It can be negative.
//
// On an overloaded machine, handshakes time out and are retried indefinitely.
// A window therefore limits concurrent dials, and a dial occupies it until it
// is much slower than the last successful one.
func (d *Dialer) computeDialLimit(step Step) int {
	activeDialCount, window := 0, smallNetworkDialWindow
	if d.IsNetworkLarge() {
		window = largeNetworkDialWindow
	}
	for _, conn := range step.Connections {
		if conn.IsOutbound && !conn.IsSynced {
			window--
		}
	}
	for _, c := range d.contacts {
		if !c.isDialling() {
			continue
		}
		activeDialCount++
		if !step.CheckDue(d.computeWindowExitTime(c), step.Now) {
			window--
		}
	}
	return min(window, maxDials-activeDialCount)
}

// computeWindowExitTime returns when the dial to c stops occupying the window.
func (d *Dialer) computeWindowExitTime(c *contact) time.Time {
	return c.dialStartTime.Add(slowDialThreshold + d.timeoutMargin)
}

// listCandidates returns the candidates in order of priority.
func (d *Dialer) listCandidates(connections map[peer.ID]Connection) []candidate {
	var candidates []candidate
	for id, c := range d.contacts {
		if _, isConnected := connections[id]; !isConnected && len(c.addrs) > 0 {
			candidates = append(candidates, candidate{c, d.describePeer(id)})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			boolcmp.TrueFirst(a.isDialling(), b.isDialling()),
			cmp.Compare(a.failureCount, b.failureCount),
			boolcmp.TrueFirst(a.IsAtSameTable, b.IsAtSameTable),
			boolcmp.TrueFirst(a.IsLive, b.IsLive),
			cmp.Compare(a.randomRank, b.randomRank))
	})
	return candidates
}

// selectCandidate reports whether to dial c, and if so adds the dial to counts.
// Seats dial every seat at their table, so that game messages take one hop.
// Beyond that, a node makes MinOutbound links at its table, one of them to a
// seat, and at least MinOutbound in total.
func (d *Dialer) selectCandidate(c candidate, isSelfSeated bool, counts *linkCounts) bool {
	switch {
	case !c.IsLive && c.wasObserver:
		return false
	case !c.IsLive && c.wasNeighbour: // disconnected, or across a partition
	case !d.IsNetworkLarge():
	case c.IsAtSameTable && c.IsSeated && (isSelfSeated || counts.seatCount == 0):
	case c.IsAtSameTable && counts.tableOutboundCount < MinOutbound:
	case counts.outboundCount < MinOutbound:
	case !c.IsLive && c.source >= presence.SourceMDNS && (c.isDialling() || counts.unknownPeerCount == 0):
		// It may belong to a separate network. One such dial at a time is enough to merge them.
		counts.unknownPeerCount++
	default:
		return false
	}
	// An unresponsive node must not count towards the limits.
	if c.failureCount == 0 {
		counts.addLink(c.Peer, true)
	}
	return true
}

// computeInitialDelay returns the delay before the first dial to c. With it,
// two nodes that discover each other simultaneously make one connection, and
// the nodes of a large network do not all dial a new node that is about to dial
// some of them.
func (d *Dialer) computeInitialDelay(c candidate, counts linkCounts, publishInterval time.Duration) time.Duration {
	switch {
	case counts.unknownPeerCount > 0 && !c.IsLive && !c.wasNeighbour:
		return publishInterval + rand.N(publishInterval)
	case d.selfID < c.id:
		return 0
	case !c.IsLive:
		return TieBreakDelay
	}
	return TieBreakDelay + publishInterval/2
}

func (d *Dialer) startDial(c *contact, step Step) Dial {
	c.dialStartTime = step.Now
	step.CheckDue(d.computeWindowExitTime(c), step.Now) // schedules a step for then
	return Dial{Target: peer.AddrInfo{ID: c.id, Addrs: slices.Clone(c.addrs)}, Timeout: Timeout + d.timeoutMargin, contact: c}
}
