package sim

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A codec implements [session.Codec] without the signature checks that would
// dominate a run. It returns the messages that the simulation has seen as they
// are, and represents a heartbeat by an index.
type codec struct {
	messages   map[string]*game.Message // by signature
	heartbeats []*game.Heartbeat
}

func newCodec() *codec { return &codec{messages: map[string]*game.Message{}} }

func extractSignature(encoded []byte) []byte {
	return encoded[max(0, len(encoded)-ed25519.SignatureSize):]
}

// encodeMessage returns m's encoding, for which ParseMessage then returns m.
func (c *codec) encodeMessage(m *game.Message) []byte {
	c.messages[string(extractSignature(m.Bytes()))] = m
	return m.Bytes()
}

// lookupMessage returns the known message that wire encodes, or nil.
func (c *codec) lookupMessage(encoded []byte) *game.Message {
	if m := c.messages[string(extractSignature(encoded))]; m != nil && bytes.Equal(m.Bytes(), encoded) {
		return m
	}
	return nil
}

func (c *codec) ParseMessage(encoded []byte) (*game.Message, error) {
	if m := c.lookupMessage(encoded); m != nil {
		return m, nil
	}
	return wire.ParseMessage(encoded)
}

func (c *codec) encodeHeartbeat(h *game.Heartbeat) []byte {
	c.heartbeats = append(c.heartbeats, h)
	return binary.BigEndian.AppendUint64(nil, uint64(len(c.heartbeats)-1))
}

func (c *codec) SignHeartbeat(h *game.Heartbeat, _ game.Secret, _ game.Hash) []byte {
	return c.encodeHeartbeat(h)
}

func (c *codec) ParseHeartbeat(encoded []byte, _ game.Hash) (*game.Heartbeat, error) {
	return c.heartbeats[binary.BigEndian.Uint64(encoded)], nil
}
