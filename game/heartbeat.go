package game

import (
	"crypto/ed25519"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A Heartbeat shows that a seat is reachable. It is never stored and is no
// evidence. It proves something only to a seat whose request it echoes, so a
// replayed one proves nothing.
type Heartbeat struct {
	Author SeatID `cbor:"1,keyasint"`
	// Nonce identifies one run of the author's node.
	Nonce uint64 `cbor:"2,keyasint"`
	// Uptime is the age of that run, and so also a sequence number.
	Uptime  time.Duration    `cbor:"3,keyasint"`
	Request HeartbeatRequest `cbor:"4,keyasint"`
	Echoes  []Echo           `cbor:"5,keyasint"`
	// ForcedCount is the number of forced Close messages on the author's path.
	ForcedCount int `cbor:"6,keyasint,omitempty"`
}

// A HeartbeatRequest says which answer a heartbeat asks for.
type HeartbeatRequest uint8

// The requests of a heartbeat.
const (
	NoRequest    HeartbeatRequest = iota
	ProbeRequest                  // an echo
	SyncRequest                   // an echo with a summary of the author's messages
)

// An Echo answers the request of Seat with this Nonce and Uptime. Nonces are
// public, so another seat can send a request with the same one.
type Echo struct {
	Nonce   uint64        `cbor:"1,keyasint"`
	Uptime  time.Duration `cbor:"2,keyasint"`
	Summary *LogSummary   `cbor:"3,keyasint,omitempty"` // for a SyncRequest
	Seat    SeatID        `cbor:"4,keyasint"`
}

// A LogSummary describes the messages of one seat that a node holds.
type LogSummary struct {
	Count  int  `cbor:"1,keyasint"`
	LastID Hash `cbor:"2,keyasint"`
}

const (
	maxEchoes        = wire.MaxSeats * maxRunsPerSeat
	maxHeartbeatSize = 256 + 112*maxEchoes // bytes
)

// Sign returns the heartbeat's encoding, signed with secret's key and bound to table.
func (h *Heartbeat) Sign(secret Secret, table Hash) []byte {
	body := wire.Encode(h)
	digest := wire.HashWithDomain("heartbeat", table[:], body)
	return append(body, ed25519.Sign(secret.SigningKey(), digest[:])...)
}

// ParseHeartbeat decodes a heartbeat and verifies that its author signed it for table.
func ParseHeartbeat(encoded []byte, table Hash) (*Heartbeat, error) {
	if len(encoded) < ed25519.SignatureSize || len(encoded) > maxHeartbeatSize {
		return nil, fmt.Errorf("heartbeat has %d bytes, expected %d to %d", len(encoded), ed25519.SignatureSize, maxHeartbeatSize)
	}
	bodySize := len(encoded) - ed25519.SignatureSize
	h, err := wire.Decode[Heartbeat](encoded[:bodySize])
	if err != nil {
		return nil, fmt.Errorf("decoding heartbeat: %w", err)
	}
	if h.Request > SyncRequest || h.Uptime < 0 {
		return nil, fmt.Errorf("heartbeat has request %d and uptime %v, expected at most %d and at least 0", h.Request, h.Uptime, SyncRequest)
	}
	digest := wire.HashWithDomain("heartbeat", table[:], encoded[:bodySize])
	if !ed25519.Verify(h.Author[:], digest[:], encoded[bodySize:]) {
		return nil, fmt.Errorf("heartbeat signature is invalid for key %.4x and table %.8s", h.Author, table)
	}
	return &h, nil
}
