package discovery

import (
	"context"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// validateGossip is the validator of the presence topic. It stores valid records.
func (s *Service) validateGossip(_ context.Context, from peer.ID, m *pubsub.Message) pubsub.ValidationResult {
	if from == s.id {
		return pubsub.ValidationAccept
	}
	return s.receiveRecord(from, m.Data, true)
}

// receiveRecord validates and stores raw, a record sent by neighbour from. It
// returns ValidationAccept if the record should be forwarded.
func (s *Service) receiveRecord(from peer.ID, raw []byte, isGossip bool) pubsub.ValidationResult {
	header := presence.PeekHeader(raw)
	s.mu.Lock()
	isOutdated := s.store.HasNewer(header)
	isDuplicate := s.store.Contains(header) || s.own.record.Checksum() == header.Checksum
	n := s.getOrAddNeighbour(from, time.Now())
	s.mu.Unlock()
	if isDuplicate {
		return pubsub.ValidationAccept
	}
	if n == nil || isOutdated || !n.recordLimiter.Allow() {
		return pubsub.ValidationIgnore
	}
	r, err := presence.Parse(raw)
	if err != nil {
		s.cfg.Log.Debug("record rejected", "from", from, "err", err)
		return pubsub.ValidationReject
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.requestStep()
	if r.ID == s.id {
		if r.Seq >= s.own.record.Seq && (s.own.conflictingOwnRecord == nil || r.Supersedes(s.own.conflictingOwnRecord)) {
			s.own.conflictingOwnRecord = r
		}
		return pubsub.ValidationIgnore
	}
	if !s.store.Put(r, presence.Origin{Sender: from, IsGossip: isGossip}, time.Now()) {
		return pubsub.ValidationIgnore
	}
	s.isViewStale = true
	if isGossip && r.ID == from && s.isLinkedToAllNeighbours(r) {
		return pubsub.ValidationIgnore
	}
	return pubsub.ValidationAccept
}

// isLinkedToAllNeighbours reports whether the author of r is linked to all this
// node's neighbours, and so has sent r to them directly.
func (s *Service) isLinkedToAllNeighbours(r *presence.Record) bool {
	linkedCount := 0
	for _, l := range r.Links {
		if s.neighbours[l.ID()] != nil && l.ID() != r.ID {
			linkedCount++
		}
	}
	return linkedCount >= len(s.neighbours)-1
}
