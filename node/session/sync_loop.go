package session

import (
	"errors"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// syncLoop is the state that schedules polls. A pass runs at each tick, and
// whenever a peer changes or a poll ends.
type syncLoop struct {
	tickTimer       Timer
	tickCount       int
	isPassRequested bool
	activePollCount int
	hasFetched      bool      // since the last tick
	announcedHash   game.Hash // in the last peerSetAnnouncement
}

// A syncPlan is the transport calls of one pass, which run without the mutex.
type syncPlan struct {
	announcement []byte
	calls        []peerCall
}

type peerCall struct {
	peer PeerID
	call *SyncCall
}

// scheduleTick is the only reader of the poll interval, so a peer that keeps
// changing its status cannot postpone a tick.
func (s *Session) scheduleTick() {
	s.syncLoop.tickTimer = s.config.Clock.AfterFunc(s.peers.pollInterval(s.isSeat), func() { s.runSyncPass(true) })
}

func (s *Session) requestSyncPass() {
	if !s.syncLoop.isPassRequested {
		s.syncLoop.isPassRequested = true
		s.config.Clock.AfterFunc(0, func() { s.runSyncPass(false) })
	}
}

func (s *Session) runSyncPass(isTick bool) {
	plan := s.planSyncPass(isTick)
	if plan.announcement != nil {
		s.config.Transport.Publish(plan.announcement)
	}
	for _, c := range plan.calls {
		s.config.Transport.StartSync(c.peer, c.call)
	}
}

func (s *Session) planSyncPass(isTick bool) (plan syncPlan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isDisconnected {
		return plan
	}
	loop, status := &s.syncLoop, s.buildOwnStatus()
	if isTick {
		s.scheduleTick()
	} else {
		loop.isPassRequested = false
	}
	// At a large table the hash changes often while peers arrive, so it waits for a tick.
	if status.PeerSetHash != loop.announcedHash && (isTick || s.Charter().SeatCount <= smallTableSize) {
		loop.announcedHash = status.PeerSetHash
		plan.announcement = addPrefix(announcementPrefix, wire.Encode(peerSetAnnouncement{status.PeerSetHash, s.config.NewNonce()}))
	}
	if status.IsDone {
		for _, id := range s.peers.takeUnnotifiedPeers() {
			plan.calls = append(plan.calls, peerCall{id, s.newDoneCall(id, status)})
		}
	}
	if peer := s.selectPollPeer(isTick, status.IsDone); peer != nil {
		loop.activePollCount++
		plan.calls = append(plan.calls, peerCall{peer.id, s.newPollCall(peer, status)})
	}
	return plan
}

// selectPollPeer returns the peer to poll in this pass, or nil. While a poll is
// delivering messages no other starts, so that a late node does not fetch the
// same log from every peer. One that delivers nothing for a tick blocks no other.
func (s *Session) selectPollPeer(isTick, isDone bool) *peerState {
	loop, now := &s.syncLoop, s.now()
	isStalled := isTick && !loop.hasFetched
	if isTick {
		loop.tickCount++
		loop.hasFetched = false
	}
	if loop.activePollCount >= maxConcurrentPolls || (loop.activePollCount > 0 && !isStalled) {
		return nil
	}
	// While gossip is delivering new messages, a periodic poll would only race it.
	pollsAtEveryTick := s.isSeat && (!s.isCaughtUp || !s.peers.isGossipActive(now))
	isPeriodic := isTick && (pollsAtEveryTick || loop.tickCount%idlePollDivisor == 0)
	// Gossip never redelivers a lost message, however active it is.
	needsReferences := isTick && s.isSeat && !isPeriodic && len(s.table.ListMissingIDs(maxReferencedIDs)) > 0
	return s.peers.startPoll(pollConditions{now: now, isPeriodic: isPeriodic, needsReferences: needsReferences, isDone: isDone, isCaughtUp: s.isCaughtUp})
}

// newPollCall returns a call that fetches what peer has and the table lacks.
func (s *Session) newPollCall(peer *peerState, status PeerStatus) *SyncCall {
	if forcedCount := s.table.ForcedCount(); peer.forcedCount != forcedCount {
		peer.cursor, peer.forcedCount = Cursor{}, forcedCount
	}
	from := peer.cursor
	if !s.table.HasRoster() {
		from = Cursor{} // a Join that exceeded a quota before may be accepted now
	}
	acceptedCount := 0
	return &SyncCall{
		Request:   SyncRequest{TableID: s.ID(), From: &from, ClientStatus: status},
		selectIDs: s.selectMissingIDs,
		onMessage: func(encoded []byte) error {
			result, _ := s.ReceiveMessage(encoded)
			if result == game.Rejected {
				return fmt.Errorf("peer sent message %v, which the table rejects", wire.ComputeMessageID(encoded))
			}
			if result.IsNew() {
				acceptedCount++
				s.mu.Lock()
				defer s.mu.Unlock()
				s.syncLoop.hasFetched = true
			}
			return nil
		},
		onFinish: func(response SyncResponse, err error) {
			if err != nil {
				s.config.Logger.Debug("sync failed", "peer", peer.id, "err", err)
			}
			s.finishPoll(peer, response, acceptedCount, err)
		},
	}
}

// selectMissingIDs returns those of listedIDs that the table lacks, and then
// the IDs that its pending messages reference.
func (s *Session) selectMissingIDs(listedIDs IDList) (missingIDs IDList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range listedIDs {
		if s.table.IsMissing(id) {
			missingIDs = append(missingIDs, id)
		}
	}
	return append(missingIDs, s.table.ListMissingIDs(maxReferencedIDs)...)
}

func (s *Session) finishPoll(peer *peerState, response SyncResponse, acceptedCount int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.syncLoop.activePollCount--
	s.stats.FetchedCount += acceptedCount
	if acceptedCount > 0 && s.table.FlushBatch() {
		s.snapshot = nil
		s.requestStep()
	}
	peer.isPolling = false
	peer.hasDelivered = peer.hasDelivered || acceptedCount > 0
	s.requestSyncPass()
	if err != nil {
		peer.backoffUntil = s.now().Add(peerBackoff)
		return
	}
	peer.advanceCursor(response, acceptedCount, s.table.MessageCount())
	s.updatePeerStatus(peer.id, response.ServerStatus)
	if !response.HasMore {
		s.markCaughtUp()
	}
}

// newDoneCall returns a call that tells peer that this node is done. Gossip
// would not do, because the node may exit as soon as it has the response.
func (s *Session) newDoneCall(peer PeerID, status PeerStatus) *SyncCall {
	return &SyncCall{
		Request: SyncRequest{TableID: s.ID(), ClientStatus: status},
		onFinish: func(response SyncResponse, err error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			switch state := s.peers.byID[peer]; {
			case err == nil:
				s.updatePeerStatus(peer, response.ServerStatus)
			case state != nil && !errors.Is(err, ErrSyncTimeout):
				// A slow peer is worth waiting for, but one that refuses to respond is not.
				s.updatePeerStatus(peer, PeerStatus{IsDone: true, PeerSetHash: state.status.PeerSetHash})
			}
		},
	}
}
