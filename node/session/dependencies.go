package session

import (
	"errors"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A PeerID identifies a node on a [Transport].
type PeerID string

// A Transport connects a session to the other nodes at its table. A session
// never calls it with its mutex held.
type Transport interface {
	LocalID() PeerID
	// Join subscribes to the table's topic. Until Leave, the transport passes
	// gossip, peer changes and sync requests to handler.
	Join(handler Handler) error
	// Leave unsubscribes, and aborts the sync calls in progress.
	Leave()
	// Publish gossips data. It may lose it, because peers sync what they lack.
	Publish(data []byte)
	// StartSync returns at once, and later runs call against peer.
	StartSync(peer PeerID, call *SyncCall)
}

// A Handler is a session's side of a [Transport]. It is safe for concurrent use.
type Handler interface {
	// AddPeer and RemovePeer report changes to the topic's other subscribers.
	AddPeer(peer PeerID)
	RemovePeer(peer PeerID)
	// HandleGossip ingests data, and reports whether to relay it.
	HandleGossip(from PeerID, data []byte) (shouldRelay bool)
	// HandleSyncRequest passes its response to send.
	HandleSyncRequest(from PeerID, request SyncRequest, send func(SyncResponse) error) error
	// HandleMessageRequest passes to send each message of ids that the table has.
	HandleMessageRequest(ids IDList, send func(encoded []byte) error) error
}

// ErrSyncTimeout is wrapped by a transport's error for a peer that is too slow.
var ErrSyncTimeout = errors.New("sync timed out")

// A Log stores a table's messages in the order of the table's own log.
type Log interface {
	game.MessageStore
	// Append writes messages. If sync is true, they and all earlier messages are
	// durable on return. A session stops after the first error.
	Append(messages []*game.Message, sync bool) error
}

// A Clock is a session's only source of time and of concurrency.
type Clock interface {
	Now() time.Time
	// AfterFunc calls f after delay, and never before it has returned itself
	// unless on another goroutine.
	AfterFunc(delay time.Duration, f func()) Timer
}

// A Timer is a pending call of [Clock.AfterFunc].
type Timer interface {
	Stop() bool
}

// A Codec does a session's signing and signature checks.
type Codec interface {
	ParseMessage(encoded []byte) (*game.Message, error)
	ParseHeartbeat(encoded []byte, tableID game.Hash) (*game.Heartbeat, error)
	SignHeartbeat(heartbeat *game.Heartbeat, secret game.Secret, tableID game.Hash) []byte
}

// verifyingCodec is the protocol's Codec.
type verifyingCodec struct{}

func (verifyingCodec) ParseMessage(encoded []byte) (*game.Message, error) {
	return wire.ParseMessage(encoded)
}

func (verifyingCodec) ParseHeartbeat(encoded []byte, tableID game.Hash) (*game.Heartbeat, error) {
	return game.ParseHeartbeat(encoded, tableID)
}

func (verifyingCodec) SignHeartbeat(heartbeat *game.Heartbeat, secret game.Secret, tableID game.Hash) []byte {
	return heartbeat.Sign(secret, tableID)
}
