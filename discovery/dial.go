package discovery

import (
	"context"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"

	"github.com/tombola-p2p/tombola/discovery/internal/dialer"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// describePeer returns what the dial policy needs to know about node id.
func (s *Service) describePeer(id peer.ID) dialer.Peer {
	r := s.view.Get(id)
	if r == nil {
		return dialer.Peer{}
	}
	return dialer.Peer{IsLive: true, IsObserver: r.IsObserver(), IsAtSameTable: s.isAtSameTable(r), IsSeated: r.Role.IsSeated()}
}

func (s *Service) isAtSameTable(r *presence.Record) bool {
	return r != nil && s.self.Table.ID != TableID{} && r.Table.ID == s.self.Table.ID
}

// dialContacts starts the dials that are due, and reports whether convergence
// waits for no dial.
func (s *Service) dialContacts(now time.Time) (dialsDone bool) {
	connections := make(map[peer.ID]dialer.Connection, len(s.neighbours))
	for id, n := range s.neighbours {
		connections[id] = dialer.Connection{IsOutbound: n.outbound, IsSynced: n.initialSyncDone}
	}
	dials, dialsDone := s.dialer.PlanDials(dialer.Step{
		Now: now, Connections: connections, IsSeated: s.self.Role.IsSeated(),
		PublishInterval: computeUrgentDelay(s.dialer.NetworkSize()), CheckDue: s.checkDue,
	})
	for _, dial := range dials {
		s.tasks.Go(func() { s.runDial(dial) })
	}
	return dialsDone
}

// runDial makes dial and reports its result to s.dialer.
func (s *Service) runDial(dial dialer.Dial) {
	target := peer.AddrInfo{ID: dial.Target.ID, Addrs: s.cfg.Gate.selectDialAddrs(dial.Target.Addrs)}
	err := Connect(s.ctx, s.cfg.Host, target, dial.Timeout)
	if err != nil {
		s.cfg.Log.Debug("dial failed", "peer", target.ID, "err", err)
	}
	s.update(func() { s.dialer.FinishDial(dial, err, time.Now()) })
}

// Connect clears the swarm's dial backoff, which grows to five minutes, and
// dials info. A forced direct dial also bypasses the backoff, but panics if the
// host closes during the dial.
func Connect(ctx context.Context, h host.Host, info peer.AddrInfo, timeout time.Duration) error {
	if s, ok := h.Network().(*swarm.Swarm); ok {
		s.Backoff().Clear(info.ID)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return h.Connect(ctx, info)
}
