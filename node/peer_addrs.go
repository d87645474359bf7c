package node

import (
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/discovery"
)

// savePeerAddrs periodically stores the addresses of some of the table's peers,
// so that a restarted node finds them although its only static peer is gone.
func (s *Session) savePeerAddrs() {
	var savedAddrs []string
	for interval := minRetryInterval; ; interval = min(2*interval, maxSaveInterval) {
		peers, changed := s.ListPeers()
		var addrs []string
		for _, id := range peers[:min(len(peers), maxSavedPeers)] {
			for _, addr := range s.node.Host.Peerstore().Addrs(peer.ID(id)) {
				addrs = append(addrs, addr.String()+"/p2p/"+peer.ID(id).String())
			}
		}
		slices.Sort(addrs)
		if len(addrs) > 0 && !slices.Equal(addrs, savedAddrs) {
			savedAddrs = addrs
			if err := s.node.config.Home.SetPeers(s.ID(), addrs); err != nil {
				s.node.logger.Debug("saving peer addresses failed", "err", err)
			}
		}
		select {
		case <-time.After(interval):
		case <-changed:
			// A new peer reports its addresses a moment later. With enough saved,
			// a burst of arrivals must not cause a write for each.
			interval = minRetryInterval
			if len(savedAddrs) >= maxSavedPeers && !s.sleep(maxRetryInterval) {
				return
			}
		case <-s.ctx.Done():
			return
		}
	}
}

// dialSavedPeers dials addrs until some peer is on the table's topic. Discovery
// learns the others from that one.
func (s *Session) dialSavedPeers(addrs []string) {
	for s.Stats().PeerCount == 0 {
		for _, addr := range addrs {
			if info, err := peer.AddrInfoFromString(addr); err == nil {
				s.goroutines.Go(func() {
					_ = discovery.Connect(s.ctx, s.node.Host, *info, maxRetryInterval) // most may be gone
				})
			}
		}
		if !s.sleep(maxRetryInterval) {
			return
		}
	}
}

// sleep waits for duration, and returns false if the session is closed first.
func (s *Session) sleep(duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-s.ctx.Done():
		return false
	}
}
