package session

import (
	"bytes"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The first byte of gossip that is not a message. No message has such a format version.
const (
	announcementPrefix = "\x00"
	refusalPrefix      = "\xfe"
	heartbeatPrefix    = "\xff"
)

func addPrefix(prefix string, body []byte) []byte { return append([]byte(prefix), body...) }

// A peerSetAnnouncement tells every neighbour of a new [PeerStatus.PeerSetHash],
// for far less than a stream to each would cost. It is never relayed, so its
// sender is its author.
type peerSetAnnouncement struct {
	PeerSetHash game.Hash `cbor:"1,keyasint"`
	Nonce       uint64    `cbor:"2,keyasint"` // keeps gossip from deduplicating those of different peers
}

// handler implements [Handler], so that Session does not export its methods.
type handler struct{ *Session }

// HandleGossip never asks for a redelivery: the table holds early messages
// itself, and sync fetches the dropped ones.
func (h handler) HandleGossip(from PeerID, data []byte) (shouldRelay bool) {
	h.mu.Lock()
	isRateLimited := h.peers.isRateLimited(from, h.now())
	h.mu.Unlock()
	if isRateLimited {
		return false
	}
	result, isRelayable := game.Duplicate, false
	encoded, isHeartbeat := bytes.CutPrefix(data, []byte(heartbeatPrefix))
	if isHeartbeat {
		isRelayable = h.ReceiveHeartbeat(encoded)
	} else if body, isRefusal := bytes.CutPrefix(data, []byte(refusalPrefix)); isRefusal {
		isRelayable = h.receiveRefusal(body)
	} else if !h.receiveAnnouncement(from, data) {
		result, isRelayable = h.ReceiveMessage(data)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	// The machine limits the rate of new heartbeats for each seat.
	if !isHeartbeat || !isRelayable {
		h.peers.recordIngestResult(from, result, h.now())
	}
	return isRelayable && !h.peers.isFullMesh
}

// receiveAnnouncement applies data if it is a peerSetAnnouncement, and reports whether it is.
func (s *Session) receiveAnnouncement(from PeerID, data []byte) bool {
	body, hasPrefix := bytes.CutPrefix(data, []byte(announcementPrefix))
	if !hasPrefix {
		return false
	}
	announcement, err := wire.Decode[peerSetAnnouncement](body)
	if err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.updatePeerStatus(from, PeerStatus{PeerSetHash: announcement.PeerSetHash})
	return true
}

// ReceiveMessage passes an encoded message to the machine, with no rate limit.
// isRelayable says whether these exact bytes are worth relaying.
func (s *Session) ReceiveMessage(encoded []byte) (result game.IngestResult, isRelayable bool) {
	id := wire.ComputeMessageID(encoded)
	s.mu.Lock()
	known := s.table.LookupMessage(id)
	s.mu.Unlock()
	if known != nil {
		return game.Duplicate, bytes.Equal(known.Bytes(), encoded)
	}
	m, err := s.config.Codec.ParseMessage(encoded) // outside the mutex, so that signatures are checked in parallel

	s.mu.Lock()
	defer s.mu.Unlock()
	result = game.Rejected
	if err == nil && s.canStep() {
		result, s.snapshot = s.machine.ReceiveMessage(m), nil
		if !s.machine.CanSkipStep(result) {
			s.requestStep()
		}
	}
	if result == game.Rejected {
		s.stats.RejectedCount++
	}
	return result, result.IsNew() || result == game.Pending
}

// ReceiveHeartbeat passes an encoded heartbeat to the machine, and reports
// whether it is valid and new.
func (s *Session) ReceiveHeartbeat(encoded []byte) bool {
	heartbeat, err := s.config.Codec.ParseHeartbeat(encoded, s.ID())
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.stats.RejectedCount++
		return false
	}
	isNew, needsStep := s.machine.ReceiveHeartbeat(heartbeat, s.now())
	if needsStep {
		s.requestStep()
	}
	return isNew
}
