package session

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A SyncCall is the client side of one sync. A [Transport] sends Request, passes
// the response to HandleResponse, sends the IDs that this returns, if any, and
// passes each message to HandleMessage while IsAwaitingMessages and the stream
// is open. It then calls Finish, also after an error. The calls must not overlap.
type SyncCall struct {
	Request SyncRequest

	selectIDs func(listedIDs IDList) IDList // nil requests nothing
	onMessage func(encoded []byte) error
	onFinish  func(SyncResponse, error) // may be nil

	response   SyncResponse
	pendingIDs map[game.Hash]bool
}

// NewCharterCall returns a call that needs no session. It passes the charter of
// tableID to onCharter, if the peer has it.
func NewCharterCall(tableID game.Hash, onCharter func(*game.Message)) *SyncCall {
	return &SyncCall{
		Request:   SyncRequest{TableID: tableID},
		selectIDs: func(IDList) IDList { return IDList{tableID} },
		onMessage: func(encoded []byte) error {
			charter, err := wire.ParseMessage(encoded)
			if err == nil {
				onCharter(charter)
			}
			return err
		},
	}
}

// NewLogHeadCall returns a call that needs no session. When it finishes, also
// after an error, it passes to onFinish the first messages of the peer's log of tableID.
func NewLogHeadCall(tableID game.Hash, onFinish func([]*game.Message)) *SyncCall {
	var messages []*game.Message
	return &SyncCall{
		Request:   SyncRequest{TableID: tableID, From: &Cursor{}},
		selectIDs: func(listedIDs IDList) IDList { return listedIDs[:min(len(listedIDs), logHeadLength)] },
		onMessage: func(encoded []byte) error {
			m, err := wire.ParseMessage(encoded)
			if err == nil {
				messages = append(messages, m)
			}
			return err
		},
		onFinish: func(SyncResponse, error) { onFinish(messages) },
	}
}

// HandleResponse returns the IDs of the messages to request.
func (c *SyncCall) HandleResponse(response SyncResponse) (requestedIDs IDList, err error) {
	if len(response.IDs) > maxIDsPerResponse {
		return nil, fmt.Errorf("sync response has %d IDs, limit is %d", len(response.IDs), maxIDsPerResponse)
	}
	c.response = response
	if c.selectIDs != nil {
		requestedIDs = c.selectIDs(response.IDs)
	}
	if len(requestedIDs) > 0 {
		c.pendingIDs = make(map[game.Hash]bool, len(requestedIDs))
	}
	for _, id := range requestedIDs {
		c.pendingIDs[id] = true
	}
	return requestedIDs, nil
}

// IsAwaitingMessages reports whether a requested message has not arrived.
func (c *SyncCall) IsAwaitingMessages() bool { return len(c.pendingIDs) > 0 }

// HandleMessage ingests one message, which must have been requested.
func (c *SyncCall) HandleMessage(encoded []byte) error {
	id := wire.ComputeMessageID(encoded)
	if !c.pendingIDs[id] {
		return fmt.Errorf("peer sent message %v, which was not requested", id)
	}
	delete(c.pendingIDs, id)
	return c.onMessage(encoded)
}

// Finish ends the call. err is nil if the stream ended normally.
func (c *SyncCall) Finish(err error) {
	for _, id := range c.response.IDs {
		if err == nil && c.pendingIDs[id] {
			err = fmt.Errorf("peer listed message %v and did not send it", id)
		}
	}
	if c.onFinish != nil {
		c.onFinish(c.response, err)
	}
}
