package discovery

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/discovery/internal/dialer"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// findBridgedPeers returns this node's neighbours at its table if they form
// several groups with no link between them, and nil otherwise.
//
// All three mesh peers of such a node may be in one group. Messages would then
// cross only through IHAVE gossip, one heartbeat late.
func (s *Service) findBridgedPeers(now time.Time) map[peer.ID]bool {
	networkSize := s.dialer.NetworkSize()
	var tablePeers []*presence.Record
	for id, n := range s.neighbours {
		r := s.view.Get(id)
		// Skip a new neighbour until it has had time to make and report its other links.
		if s.isAtSameTable(r) && (r.Role.IsSeated() || !s.dialer.IsNetworkLarge()) && s.checkDue(n.connectedAt.Add(computeLazyDelay(networkSize)+2*dialer.TieBreakDelay), now) {
			tablePeers = append(tablePeers, r)
		}
	}
	if len(tablePeers) == 0 {
		return nil
	}
	group, remaining := []*presence.Record{tablePeers[0]}, slices.Clone(tablePeers[1:])
	for i := 0; i < len(group) && len(remaining) > 0; i++ {
		remaining = slices.DeleteFunc(remaining, func(r *presence.Record) bool {
			linked := r.HasLinkTo(group[i].ID) || group[i].HasLinkTo(r.ID)
			if linked {
				group = append(group, r)
			}
			return linked
		})
	}
	if len(remaining) == 0 {
		return nil
	}
	all := map[peer.ID]bool{}
	for _, r := range tablePeers {
		all[r.ID] = true
	}
	return all
}

// setRelayPeers makes peers the set of gossipsub direct peers, to which every
// message is forwarded. The caller must not hold s.mu.
func (s *Service) setRelayPeers(peers map[peer.ID]bool) {
	s.mu.Lock()
	previous := s.relayPeers
	s.relayPeers = peers
	s.mu.Unlock()
	if maps.Equal(previous, peers) {
		return
	}
	var err error
	for id := range previous {
		if !peers[id] {
			err = errors.Join(err, s.cfg.PubSub.RemoveDirectPeer(id))
		}
	}
	for id := range peers {
		err = errors.Join(err, s.cfg.PubSub.AddDirectPeer(peer.AddrInfo{ID: id}))
	}
	s.cfg.Log.Debug("relaying between neighbours", "count", len(peers), "err", err)
}
