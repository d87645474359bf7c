package session

import (
	"errors"

	"github.com/tombola-p2p/tombola/game"
)

var errNotServing = errors.New("the session is disconnected, or its log has failed")

// canServe reports whether each message that the seat has signed is in an open log.
func (s *Session) canServe() bool { return !s.stats.StoreFailed && !s.isDisconnected }

func (h handler) HandleSyncRequest(from PeerID, request SyncRequest, send func(SyncResponse) error) error {
	response, err := h.buildResponse(request.From)
	if err == nil {
		err = send(response)
	}
	// Only after sending, because a node may exit as soon as all its peers are done.
	h.mu.Lock()
	defer h.mu.Unlock()
	h.updatePeerStatus(from, request.ClientStatus)
	if peer := h.peers.byID[from]; peer != nil && err == nil && response.ServerStatus.IsDone {
		peer.isNotifiedOfDone = true
	}
	return err
}

func (s *Session) buildResponse(from *Cursor) (SyncResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.canServe() {
		return SyncResponse{}, errNotServing
	}
	response := SyncResponse{To: Cursor{Epoch: s.epoch}, ServerStatus: s.buildOwnStatus()}
	if from == nil {
		return response, nil
	}
	index, logLength := 0, s.table.MessageCount()
	if from.Epoch == s.epoch && from.NextIndex >= 0 && from.NextIndex <= logLength {
		index = from.NextIndex
	}
	for ; index < logLength && len(response.IDs) < maxIDsPerResponse; index++ {
		m, err := s.table.ReadMessage(index)
		if err != nil {
			return SyncResponse{}, err
		}
		response.IDs = append(response.IDs, m.ID)
	}
	response.To.NextIndex, response.HasMore = index, index < logLength
	return response, nil
}

func (h handler) HandleMessageRequest(ids IDList, send func(wire []byte) error) error {
	isSent := map[game.Hash]bool{}
	for _, id := range ids {
		if isSent[id] {
			continue
		}
		m, err := h.findServableMessage(id)
		if m != nil {
			isSent[id] = true
			err = send(m.Bytes())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findServableMessage returns the message with id, or nil.
func (s *Session) findServableMessage(id game.Hash) (*game.Message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.canServe() {
		return nil, nil
	}
	if index, isFound := s.table.FindIndex(id); isFound {
		return s.table.ReadMessage(index)
	}
	return nil, nil
}
