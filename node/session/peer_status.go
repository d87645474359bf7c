package session

import "context"

func (h handler) AddPeer(peer PeerID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.peers.add(peer)
	h.requestSyncPass()
}

func (h handler) RemovePeer(peer PeerID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.peers.remove(peer)
	h.requestSyncPass()
}

func (s *Session) updatePeerStatus(peer PeerID, status PeerStatus) {
	if s.peers.updateStatus(peer, status) {
		s.requestSyncPass()
	}
}

func (s *Session) buildOwnStatus() PeerStatus {
	return PeerStatus{IsDone: s.machine.IsDone() || s.config.IsObserver, PeerSetHash: s.peers.hash}
}

// ListPeers returns the other nodes on the table's topic in ascending order,
// and a channel that is closed when one joins, leaves or changes its status.
func (s *Session) ListPeers() (peers []PeerID, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, peer := range s.peers.sorted {
		peers = append(peers, peer.id)
	}
	return peers, s.peers.changed.Subscribe()
}

// WaitForPeersDone waits until every peer has the last verdict too. A peer that
// never says so delays it by two message timeouts and a [FrameTimeout] at most.
func (s *Session) WaitForPeersDone(ctx context.Context) {
	s.waitWithTimeout(ctx, 2*s.Charter().MessageTimeout+FrameTimeout, &s.peers.changed, s.peers.areAllDone)
}
