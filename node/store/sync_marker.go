package store

import (
	"bytes"
	"encoding/binary"
	"io"
	"time"

	"github.com/tombola-p2p/tombola/game/wire"
)

const (
	markerTagSize  = 12
	markerTimeSize = 8
	// maxSyncInterval bounds the age of the last sync marker of a growing log.
	maxSyncInterval = time.Minute
)

// A syncMarker encodes and finds the sync markers of one log. A marker is written
// after each fsync, so every byte before one is durable. Its payload is a tag and
// the Unix time in nanoseconds, which survives a copy of the file.
type syncMarker struct {
	tag         []byte // a hash of the Seat, which no peer can know and embed in a message
	payloadSize int    // excludes the time in format 1
}

// newSyncMarker returns the marker of the log that starts with head, and whose
// first record has the payload seat.
func newSyncMarker(head, seat []byte) syncMarker {
	hash := wire.HashWithDomain("store/mark", seat)
	m := syncMarker{hash[:markerTagSize], markerTagSize + markerTimeSize}
	if bytes.HasPrefix(head, []byte(logMagicFormat1)) {
		m.payloadSize = markerTagSize
	}
	return m
}

func (m syncMarker) encodeRecord(now time.Time) []byte {
	return appendRecord(nil, binary.BigEndian.AppendUint64(bytes.Clone(m.tag), uint64(now.UnixNano()))[:m.payloadSize])
}

func (m syncMarker) matches(payload []byte) bool {
	return len(payload) == m.payloadSize && bytes.HasPrefix(payload, m.tag)
}

// findLast returns the payload of the last valid marker in data, which may start
// at any offset of the log, or nil.
func (m syncMarker) findLast(data []byte) []byte {
	for offset := bytes.LastIndex(data, m.tag); offset >= recordHeaderSize; offset = bytes.LastIndex(data[:offset], m.tag) {
		if encoded := peekRecord(data[offset-recordHeaderSize:]); encoded != nil && m.matches(encoded[recordHeaderSize:]) {
			return encoded[recordHeaderSize:]
		}
	}
	return nil
}

// readLastTime returns the time of the last marker in a log of logSize bytes, or
// the zero time if it records none.
func (m syncMarker) readLastTime(log io.ReaderAt, logSize int64) (time.Time, error) {
	if m.payloadSize == markerTagSize {
		return time.Time{}, nil
	}
	for tailSize := int64(4 << 10); ; tailSize *= 4 {
		tail, err := io.ReadAll(io.NewSectionReader(log, max(0, logSize-tailSize), tailSize))
		if payload := m.findLast(tail); payload != nil {
			return time.Unix(0, int64(binary.BigEndian.Uint64(payload[markerTagSize:]))), nil
		}
		if err != nil || tailSize >= logSize {
			return time.Time{}, err
		}
	}
}
