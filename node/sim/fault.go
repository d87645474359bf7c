package sim

import (
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// A link is a pair of node indexes, the lower first.
type link [2]int

func newLink(a, b int) link { return link{min(a, b), max(a, b)} }

func (s *Simulation) isLinked(a, b *Node) bool {
	return a != b && a.partitionIndex == b.partitionIndex && s.elapsed >= s.outageEnd && !s.cutLinks[newLink(a.Index, b.Index)]
}

// Partition disconnects the nodes at indexes from the rest. With none, it ends the partition.
func (s *Simulation) Partition(indexes ...int) {
	for _, n := range s.Nodes {
		n.partitionIndex = 0
	}
	for _, index := range indexes {
		s.Nodes[index].partitionIndex = 1
	}
	s.updateConnections()
}

// StartOutage takes every link down for duration.
func (s *Simulation) StartOutage(duration time.Duration) {
	s.outageEnd = max(s.outageEnd, s.elapsed+duration)
	s.updateConnectionsNowAndAfter(duration)
}

// CutLink takes down the link between nodes a and b. Other nodes may relay.
func (s *Simulation) CutLink(a, b int) {
	s.cutLinks[newLink(a, b)] = true
	s.updateConnections()
}

// RestoreLinks undoes every CutLink.
func (s *Simulation) RestoreLinks() {
	clear(s.cutLinks)
	s.updateConnections()
}

// Suspend freezes a node for duration: it neither steps, receives nor serves,
// and then finds that its clock has jumped.
func (n *Node) Suspend(duration time.Duration) {
	if n.IsUp() {
		n.suspendEnd = max(n.suspendEnd, n.simulation.elapsed+duration)
		n.simulation.updateConnectionsNowAndAfter(duration)
	}
}

func (n *Node) isRunning() bool { return n.IsUp() && n.simulation.elapsed >= n.suspendEnd }

// KillWithStaleLog is Kill that also loses up to maxLost synced messages from
// the log's tail, and returns how many. The loss stops where a sync with one
// seat could not repair it, so the node stays honest; Copy has no such bound.
func (n *Node) KillWithStaleLog(maxLost int) (lostCount int) {
	n.Kill()
	for lostCount < maxLost && n.isRecoverable(n.log.messages[len(n.log.messages)-1]) {
		n.log.truncate(len(n.log.messages) - 1)
		lostCount++
	}
	for _, other := range n.simulation.Nodes {
		other.log.sync() // or a later Kill could lose the only copies
	}
	return lostCount
}

// isRecoverable reports whether m's author can still learn of it from any seat
// once n has lost it.
func (n *Node) isRecoverable(m *game.Message) bool {
	if m == n.log.messages[0] || m.Scope == n.log.messages[0].ID {
		return false // without the roster, a seat may not know of the others
	}
	isOwn := m.Author == n.Secret.ID()
	holderCount := 0
	for _, other := range n.simulation.Nodes {
		if other == n || !other.isSeat || (!isOwn && other.Secret.ID() != m.Author) {
			continue
		}
		if _, isFound, _ := other.FindMessage(m.ID); !isFound {
			return false
		}
		holderCount++
	}
	return holderCount > 0
}
