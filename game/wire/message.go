package wire

import (
	"crypto/ed25519"
	"encoding/binary"
	"fmt"
)

const formatVersion = 1

// A SeatID is the Ed25519 public key that signs a seat's messages.
type SeatID [ed25519.PublicKeySize]byte

// A Kind is a message's type.
type Kind uint8

// The kinds that every table has. A game numbers its own from FirstGameKind.
const (
	KindCharter Kind = iota + 1
	KindJoin
	KindAdmit
	KindRoster
	KindVote
	KindManifest // only in a transcript

	// These kinds are not in protocol 1.
	KindReturn
	KindDepart
	KindRemove
	KindClose
	KindFollow

	FirstGameKind Kind = 16
)

// A StepID identifies a step of the protocol, at which a seat may sign one message.
type StepID struct {
	Round  uint32
	Ballot uint32
	Kind   Kind
	Index  uint32
}

// A Slot is one seat's step. Two messages in one slot and scope prove equivocation.
type Slot struct {
	Author SeatID
	StepID
}

// An UnsignedMessage is the content of a message.
type UnsignedMessage struct {
	StepID
	Refs []Hash // the IDs of the messages that it depends on
	Body []byte
}

// A Message is a signed message. It must not be modified.
type Message struct {
	UnsignedMessage
	// ID does not cover the signature, of which a signer can make many.
	ID Hash
	// Scope is the table's ID while seats are assigned, and a roster's ID
	// afterwards, so that no message is valid under two rosters.
	Scope  Hash
	Author SeatID

	encoded []byte
}

// Slot returns the slot that the message fills.
func (m *Message) Slot() Slot { return Slot{m.Author, m.StepID} }

// Bytes returns the message as it is sent and stored.
func (m *Message) Bytes() []byte { return m.encoded }

// headerBytes covers the version, scope, author, round, ballot, kind, index and ref count.
const headerBytes = 1 + 32 + 32 + 4 + 4 + 1 + 4 + 1

// Sign returns content as a message in scope.
func Sign(key ed25519.PrivateKey, scope Hash, content UnsignedMessage) *Message {
	m := &Message{UnsignedMessage: content, Scope: scope, Author: SeatID(key.Public().(ed25519.PublicKey))}
	b := make([]byte, 0, headerBytes+32*len(m.Refs)+len(m.Body)+ed25519.SignatureSize)
	b = append(b, formatVersion)
	b = append(b, scope[:]...)
	b = append(b, m.Author[:]...)
	b = binary.BigEndian.AppendUint32(b, m.Round)
	b = binary.BigEndian.AppendUint32(b, m.Ballot)
	b = append(b, byte(m.Kind))
	b = binary.BigEndian.AppendUint32(b, m.Index)
	b = append(b, byte(len(m.Refs)))
	for _, ref := range m.Refs {
		b = append(b, ref[:]...)
	}
	b = append(b, m.Body...)
	m.ID = HashWithDomain("message", b)
	m.encoded = append(b, ed25519.Sign(key, m.ID[:])...) //nolint:gocritic // b is not used again
	return m
}

// ComputeMessageID returns the ID that encoded has if it is a message, without
// parsing it. A node can then skip the signature check of a duplicate.
func ComputeMessageID(encoded []byte) Hash {
	return HashWithDomain("message", encoded[:max(0, len(encoded)-ed25519.SignatureSize)])
}

// ParseMessage decodes a message and verifies its signature. A failure is no
// evidence against any seat. The result shares encoded's memory.
func ParseMessage(encoded []byte) (*Message, error) {
	m, err := ParseTrustedMessage(encoded)
	if err == nil && !ed25519.Verify(m.Author[:], m.ID[:], encoded[len(encoded)-ed25519.SignatureSize:]) {
		return nil, fmt.Errorf("the signature of message %.8s is invalid", m.ID)
	}
	return m, err
}

// ParseTrustedMessage is [ParseMessage] without the signature check, for a
// message that this node has verified and stored.
func ParseTrustedMessage(encoded []byte) (*Message, error) {
	const minBytes = headerBytes + ed25519.SignatureSize
	switch {
	case len(encoded) > MaxMessageBytes:
		return nil, fmt.Errorf("the message has %d bytes; the limit is %d", len(encoded), MaxMessageBytes)
	case len(encoded) < minBytes:
		return nil, fmt.Errorf("the message is truncated: %d bytes, expected at least %d", len(encoded), minBytes)
	case encoded[0] != formatVersion:
		return nil, Unsupportedf("the message has format %d, which needs a newer tombola", encoded[0])
	}
	m := &Message{Scope: Hash(encoded[1:33]), Author: SeatID(encoded[33:65]), encoded: encoded}
	m.StepID = StepID{
		Round:  binary.BigEndian.Uint32(encoded[65:]),
		Ballot: binary.BigEndian.Uint32(encoded[69:]),
		Kind:   Kind(encoded[73]),
		Index:  binary.BigEndian.Uint32(encoded[74:]),
	}
	refCount, payload := int(encoded[78]), encoded[headerBytes:len(encoded)-ed25519.SignatureSize]
	if refCount > MaxRefs {
		return nil, fmt.Errorf("the message has %d refs; the limit is %d", refCount, MaxRefs)
	}
	if len(payload) < 32*refCount {
		return nil, fmt.Errorf("the message is truncated: %d bytes for %d refs", len(payload), refCount)
	}
	m.Refs = make([]Hash, refCount)
	for i := range m.Refs {
		m.Refs[i] = Hash(payload[32*i:])
	}
	m.Body = payload[32*refCount:]
	m.ID = ComputeMessageID(encoded)
	return m, nil
}
