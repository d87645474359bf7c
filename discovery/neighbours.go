package discovery

import (
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-yamux/v5"
	"golang.org/x/time/rate"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// neighbour is a connected peer.
type neighbour struct {
	connectedAt        time.Time
	source             presence.Source
	outbound           bool
	knownBeforeConnect bool // it was live through other nodes before its first connection
	rtt                time.Duration

	isSubscribed      bool // it is subscribed to the presence topic
	wasEverSubscribed bool
	unsubscribedSince time.Time // when it was last subscribed, or else when it connected

	initialSyncDone bool // the first sync has ended, successfully or not
	isSyncing       bool
	needsSync       bool // it may lack a record that gossip will not deliver
	lastSync        time.Time

	recordLimiter, syncLimiter *rate.Limiter
}

// getOrAddNeighbour returns the state of peer id, creating it if necessary. It
// returns nil for an unknown peer that is not connected.
func (s *Service) getOrAddNeighbour(id peer.ID, now time.Time) *neighbour {
	if n := s.neighbours[id]; n != nil {
		return n
	}
	conns := s.cfg.Host.Network().ConnsToPeer(id)
	if len(conns) == 0 {
		return nil
	}
	n := &neighbour{
		connectedAt: now, unsubscribedSince: now, outbound: conns[0].Stat().Direction == network.DirOutbound,
		recordLimiter: rate.NewLimiter(recordRate, recordBurst), syncLimiter: rate.NewLimiter(syncRate, syncBurst),
	}
	// A former neighbour may have been across a partition, and hold records that
	// this node lacks.
	if s.dialer.IsNewContact(id) {
		n.knownBeforeConnect = s.view.Get(id) != nil
	}
	if n.outbound {
		n.source = s.dialer.LookupSource(id)
	}
	s.neighbours[id] = n
	s.cfg.Log.Debug("connected", "peer", id, "addr", conns[0].RemoteMultiaddr(), "found", n.source.String())
	return n
}

// trackNeighbours reconciles s.neighbours with the host's connections, and
// disconnects peers that stay absent from subscribers.
func (s *Service) trackNeighbours(subscribers []peer.ID, now time.Time) {
	net := s.cfg.Host.Network()
	connected := make(map[peer.ID]bool, len(s.neighbours))
	for _, id := range net.Peers() {
		connected[id] = s.getOrAddNeighbour(id, now) != nil
	}
	subscriberSet := make(map[peer.ID]bool, len(subscribers))
	for _, id := range subscribers {
		subscriberSet[id] = true
	}
	for id, n := range s.neighbours {
		if !connected[id] {
			delete(s.neighbours, id)
			s.cfg.Log.Debug("disconnected", "peer", id)
			continue
		}
		s.dialer.MarkConnected(id, s.store.Get(id) != nil, now)
		n.isSubscribed = subscriberSet[id]
		s.enforceSubscriptionTimeout(id, n, now)
	}
}

// enforceSubscriptionTimeout disconnects neighbour id if it has been
// unsubscribed from the presence topic for too long.
//
// When a peer's stale connection closes, gossipsub drops the subscriptions that
// it received over the new one, and never requests them again. Only
// reconnecting restores them.
func (s *Service) enforceSubscriptionTimeout(id peer.ID, n *neighbour, now time.Time) {
	if n.isSubscribed {
		n.unsubscribedSince = now
		n.wasEverSubscribed = true
		s.dialer.ResetSubscriptionTimeouts(id)
		return
	}
	// On a loaded machine the first subscription is merely slow, and repeatedly
	// redialling every peer would add to the load.
	timeout := subscriptionTimeout
	if !n.wasEverSubscribed {
		timeout += 5 * computeUrgentDelay(s.dialer.NetworkSize())
	}
	if s.checkDue(n.unsubscribedSince.Add(s.dialer.ScaleSubscriptionTimeout(id, timeout)), now) {
		s.cfg.Log.Debug("closing a connection with no presence subscription", "peer", id)
		n.unsubscribedSince = now
		s.dialer.CountSubscriptionTimeout(id)
		s.tasks.Go(func() { _ = s.cfg.Host.Network().ClosePeer(id) })
	}
}

// closeStaleConns closes the connections that newConn replaces. A peer redials
// only after it has lost the old connection, to which this node would otherwise
// keep writing.
func (s *Service) closeStaleConns(newConn network.Conn) {
	if newConn.Stat().Direction != network.DirInbound {
		return
	}
	for _, c := range s.cfg.Host.Network().ConnsToPeer(newConn.RemotePeer()) {
		if newConn.Stat().Opened.Sub(c.Stat().Opened) > staleConnThreshold {
			go func() {
				_ = c.Close()
				s.update(func() {
					if n := s.neighbours[newConn.RemotePeer()]; n != nil {
						n.needsSync = true
					}
				})
			}()
		}
	}
}

// measureRoundTrip returns the duration of one yamux ping on c, or zero on failure.
func measureRoundTrip(c network.Conn) time.Duration {
	var session *yamux.Session
	if !c.As(&session) {
		return 0
	}
	rtt, err := session.Ping()
	if err != nil {
		return 0
	}
	return max(rtt, time.Microsecond)
}
