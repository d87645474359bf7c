package discovery

import (
	"cmp"
	"context"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/discovery/internal/dialer"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// A sync ([presence.Sync]) updates new neighbours and healed partitions, and
// recovers records that gossip lost.
const syncProtocol = "/tombola/1/presence"

// markNeighboursForSync sets needsSync on the neighbours that gossip may not deliver r to.
func (s *Service) markNeighboursForSync(r *presence.Record, now time.Time) {
	origin := s.store.LookupOrigin(r.ID)
	for id, n := range s.neighbours {
		if n.needsSync || id == origin.Sender || id == r.ID || origin.IsGossip && now.Sub(n.connectedAt) > meshDelay {
			continue
		}
		n.needsSync = !r.HasLinkTo(id)
	}
}

// syncNeighbours starts the syncs that are due, and reports whether every
// neighbour's initial sync is done.
func (s *Service) syncNeighbours(now time.Time) (allDone bool) {
	allDone = true
	previousSync, startedCount := s.lastSync, 0
	var oldest peer.ID
	for id, n := range s.neighbours {
		allDone = allDone && n.initialSyncDone
		switch {
		case n.isSyncing:
		case !n.initialSyncDone && s.dialer.IsNetworkLarge() && n.knownBeforeConnect:
			// It has received the same gossip, and syncing with every neighbour is
			// expensive in a large network.
			n.initialSyncDone = true
			n.lastSync = now
			if n.outbound {
				s.tasks.Go(func() { s.updateRTT(id, n) })
			}
		case !n.initialSyncDone:
			// The dialling end starts the sync.
			if n.outbound || s.checkDue(n.connectedAt.Add(stepInterval), now) {
				s.startSync(id, n, now)
			}
		case n.needsSync:
			if startedCount < maxSyncsPerStep && s.checkDue(previousSync.Add(computeUrgentDelay(s.dialer.NetworkSize())), now) {
				startedCount++
				s.startSync(id, n, now)
			}
		case oldest == "" || n.lastSync.Before(s.neighbours[oldest].lastSync):
			oldest = id
		}
	}
	if oldest != "" && now.Sub(s.lastSync) > syncInterval {
		s.startSync(oldest, s.neighbours[oldest], now)
	}
	return allDone
}

func (s *Service) startSync(id peer.ID, n *neighbour, now time.Time) {
	n.isSyncing = true
	n.needsSync = false
	n.lastSync = now
	s.lastSync = now
	s.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(network.WithNoDial(s.ctx, "sync"), syncTimeout)
		defer cancel()
		stream, err := s.cfg.Host.NewStream(ctx, id, syncProtocol)
		if err == nil {
			err = s.runSync(stream)
		}
		if err == nil {
			s.update(func() { n.initialSyncDone = true })
			s.updateRTT(id, n)
		}
		if err != nil {
			s.cfg.Log.Debug("sync failed", "peer", id, "err", err)
			s.sleep(dialer.MinRedialDelay) // the peer's stream handler may not be registered yet
		}
		s.update(func() {
			n.needsSync = n.needsSync || err != nil && !n.initialSyncDone
			n.isSyncing = false
			n.initialSyncDone = true
		})
	})
}

// updateRTT measures and stores the round-trip time to neighbour id, unless the
// service stops first.
func (s *Service) updateRTT(id peer.ID, n *neighbour) {
	conns := s.cfg.Host.Network().ConnsToPeer(id)
	if len(conns) == 0 {
		return
	}
	result := make(chan time.Duration, 1)
	go func() { result <- min(measureRoundTrip(conns[0]), measureRoundTrip(conns[0])) }()
	select {
	case rtt := <-result:
		s.update(func() { n.rtt = cmp.Or(rtt, n.rtt) })
	case <-s.ctx.Done():
	}
}

func (s *Service) serveSync(stream network.Stream) {
	s.mu.Lock()
	n := s.getOrAddNeighbour(stream.Conn().RemotePeer(), time.Now())
	s.mu.Unlock()
	if n == nil || !n.syncLimiter.Allow() {
		_ = stream.Reset()
		return
	}
	if err := s.runSync(stream); err == nil {
		s.update(func() { n.initialSyncDone = true })
	}
}

// runSync runs either end of a sync, and closes stream.
func (s *Service) runSync(stream network.Stream) (err error) {
	defer context.AfterFunc(s.ctx, func() { _ = stream.Reset() })()
	defer func() {
		if err != nil {
			_ = stream.Reset()
		}
		_ = stream.Close()
	}()
	if err := stream.SetDeadline(time.Now().Add(syncTimeout)); err != nil {
		return err
	}
	return presence.Sync(stream, syncReplica{s, stream.Conn().RemotePeer()})
}

// syncReplica is this node's end of a sync with peerID. It implements [presence.Replica].
type syncReplica struct {
	service *Service
	peerID  peer.ID
}

func (replica syncReplica) ListChecksums() []presence.Checksum {
	s := replica.service
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(s.store.ListChecksums(), s.own.record.Checksum())
}

// ListOfferedRecords returns the live records. The peer's own record is
// included even if it is not live, so that a restarted peer can continue from
// its Seq.
func (replica syncReplica) ListOfferedRecords() []*presence.Record {
	s := replica.service
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refreshView(time.Now())
	records := append([]*presence.Record{s.own.record}, s.view.Others()...)
	if r := s.store.Get(replica.peerID); r != nil && s.view.Get(replica.peerID) == nil {
		records = append(records, r)
	}
	return records
}

func (replica syncReplica) AcceptRecord(raw []byte) bool {
	return replica.service.receiveRecord(replica.peerID, raw, false) != pubsub.ValidationReject
}
