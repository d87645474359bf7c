package node

import (
	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/p2p"
)

// buildPresence returns what the node advertises while s is its latest session.
func (s *Session) buildPresence(machine *game.Machine) discovery.Self {
	table, charter := machine.Table(), s.Charter()
	self := discovery.Self{
		Nick: s.presenceNick, Role: s.computeRole(machine), Topic: p2p.FormatTopic(s.ID()),
		Table: discovery.Listing{ID: discovery.TableID(s.ID()), Name: charter.Name, Game: charter.Game, FreeSeatCount: table.CountFreeSeats(), IsOver: machine.IsDone()},
	}
	if seats := table.Seats(); len(seats) > 0 {
		self.Table.Opener = seats[0].Nick
	}
	return self
}

func (s *Session) computeRole(machine *game.Machine) discovery.Role {
	if role, isSeated := machine.Role(); isSeated {
		return discovery.Role(role)
	}
	if s.seat.Nick != "" {
		return discovery.RolePlayer // so that it is connected to the other seats by the time it is admitted
	}
	return discovery.RoleWatcher
}

// setPresence records the presence of s, and publishes the node's if that changes.
func (n *Node) setPresence(s *Session, presence discovery.Self) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if presence != s.presence {
		s.presence = presence
		n.publishPresence(presence.Nick)
	}
}

// markPresenceOver advertises the table of s, which has stopped, as over.
func (n *Node) markPresenceOver(s *Session) {
	n.mu.Lock()
	defer n.mu.Unlock()
	s.presence.Table.IsOver, s.presence.Table.FreeSeatCount = true, 0
	n.publishPresence(s.presenceNick)
}

// publishPresence advertises the latest session that has stepped or, if there
// is none, a watcher named idleNick at no table. n.mu must be held.
func (n *Node) publishPresence(idleNick string) {
	if n.config.Observer {
		return
	}
	self, sequenceNumber := discovery.Self{Nick: idleNick, Role: discovery.RoleWatcher}, 0
	for _, s := range n.sessions {
		if s.presence != (discovery.Self{}) && s.sequenceNumber > sequenceNumber {
			self, sequenceNumber = s.presence, s.sequenceNumber
		}
	}
	n.Discovery.SetSelf(self)
}
