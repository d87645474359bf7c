package session

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// A sync is one short stream. The client sends a SyncRequest and receives a
// SyncResponse. It then sends the IDList of the messages that it lacks, if any,
// and receives those in that order, followed by the end of the stream.

// A Cursor is a position in one peer's log.
type Cursor struct {
	Epoch     uint64 `cbor:"1,keyasint"` // changes when the peer restarts
	NextIndex int    `cbor:"2,keyasint"`
}

// A PeerStatus is what a node reports about itself in every sync.
type PeerStatus struct {
	IsDone bool `cbor:"1,keyasint"` // it has the last verdict
	// PeerSetHash covers the node and its peers on the topic, or is zero. If all
	// of a node's peers have its hash, each author reaches them directly, and
	// relaying would only send duplicates.
	PeerSetHash game.Hash `cbor:"2,keyasint"`
}

// A SyncRequest asks for the IDs that follow From in the server's log.
type SyncRequest struct {
	TableID      game.Hash  `cbor:"1,keyasint"`
	From         *Cursor    `cbor:"2,keyasint"` // nil requests no IDs
	ClientStatus PeerStatus `cbor:"3,keyasint"`
}

// A SyncResponse is one page of the server's log. Each message in IDs follows
// those that it references.
type SyncResponse struct {
	IDs          IDList     `cbor:"1,keyasint"`
	To           Cursor     `cbor:"2,keyasint"`
	HasMore      bool       `cbor:"3,keyasint"`
	ServerStatus PeerStatus `cbor:"4,keyasint"`
}

// An IDList is encoded as one byte string, which is several times faster than an array.
type IDList []game.Hash

const idBytes = len(game.Hash{})

// MarshalBinary concatenates the IDs.
func (ids IDList) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, len(ids)*idBytes)
	for _, id := range ids {
		data = append(data, id[:]...)
	}
	return data, nil
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (ids *IDList) UnmarshalBinary(data []byte) error {
	if len(data)%idBytes != 0 {
		return fmt.Errorf("ID list has %d bytes, expected a multiple of %d", len(data), idBytes)
	}
	*ids = make(IDList, len(data)/idBytes)
	for i := range *ids {
		(*ids)[i] = game.Hash(data[i*idBytes:])
	}
	return nil
}
