package discovery

import (
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// buildPresence returns this node's current presence, without Seq. A neighbour
// counts as a link once its record is stored.
func (s *Service) buildPresence() presence.Presence {
	p := presence.Presence{Nick: s.self.Nick, Role: s.self.Role, Table: s.self.Table}
	for _, a := range s.addrs {
		p.Addrs = append(p.Addrs, a.Bytes())
	}
	mesh := s.cfg.Mesh.copyPeers(s.self.Topic)
	var links []presence.Link
	for id, n := range s.neighbours {
		if s.store.Get(id) != nil {
			links = append(links, presence.NewLink(id, n.source, n.rtt, mesh[id] || s.relayPeers[id]))
		}
	}
	p.SetLinks(links)
	return p
}

// refreshView recomputes s.view, and processes the records that are new in it.
func (s *Service) refreshView(now time.Time) {
	old, self := s.view, s.buildPresence()
	unchanged := old.Self() != nil && self.EqualIgnoringLinks(&old.Self().Presence) && slices.Equal(self.Links, old.Self().Links)
	if unchanged && !s.isViewStale {
		return
	}
	s.isViewStale = false
	s.own.isPriorityCurrent = false
	s.view = s.store.BuildView(&presence.Record{Presence: self, ID: s.id, DialAddrs: s.addrs})
	for _, r := range s.view.Others() {
		if old.Get(r.ID) != r {
			unchanged = false
			s.dialer.UpdateContact(r.ID, r.DialAddrs, presence.SourceExchange, now)
			s.markNeighboursForSync(r, now)
		}
	}
	if !unchanged || len(old.Others()) != len(s.view.Others()) {
		s.changes.NotifyAll()
	}
}
