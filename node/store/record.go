package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
)

// A log file is logMagic followed by records. A record is a checksum, the
// payload length and the payload. The first record is the Seat, the second is
// the charter, and the rest are messages and sync markers.
const (
	logMagic         = "tombola table log 2\n"
	logMagicFormat1  = "tombola table log 1\n" // its Seat and sync markers hold no time
	recordHeaderSize = 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendRecord(b, payload []byte) []byte {
	offset := len(b)
	b = append(b, 0, 0, 0, 0) // placeholder for the checksum
	b = binary.BigEndian.AppendUint32(b, uint32(len(payload)))
	b = append(b, payload...)
	binary.BigEndian.PutUint32(b[offset:], crc32.Checksum(b[offset+4:], castagnoli))
	return b
}

// peekRecord returns the record at the start of b, or nil if it is truncated or
// fails its checksum.
func peekRecord(b []byte) []byte {
	if len(b) < recordHeaderSize || int64(binary.BigEndian.Uint32(b[4:])) > int64(len(b)-recordHeaderSize) {
		return nil
	}
	size := recordHeaderSize + int(binary.BigEndian.Uint32(b[4:]))
	if crc32.Checksum(b[4:size], castagnoli) != binary.BigEndian.Uint32(b) {
		return nil
	}
	return b[:size:size]
}

// hasSingleBitError reports whether b starts with an invalid record that would
// be valid with one bit inverted. An interrupted write does not leave one.
func hasSingleBitError(b []byte) bool {
	if len(b) < recordHeaderSize {
		return false
	}
	checksum, length, rest := binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:]), b[recordHeaderSize:]
	computeSyndrome := func(length uint32) uint32 {
		lengthChecksum := crc32.Checksum(binary.BigEndian.AppendUint32(nil, length), castagnoli)
		return checksum ^ crc32.Update(lengthChecksum, castagnoli, rest[:length])
	}
	for bit := range 32 {
		if candidate := length ^ 1<<bit; int64(candidate) <= int64(len(rest)) && computeSyndrome(candidate) == 0 {
			return true
		}
	}
	if int64(length) > int64(len(rest)) {
		return false
	}
	// A CRC is linear, so the syndrome of an inverted payload bit depends only on
	// its distance from the end.
	syndrome, bitSyndrome := computeSyndrome(length), uint32(1)
	for range 8 * int64(length) {
		bitSyndrome = bitSyndrome>>1 ^ (bitSyndrome&1)*crc32.Castagnoli
		if bitSyndrome == syndrome {
			return true
		}
	}
	return bits.OnesCount32(syndrome) == 1 // the bit is in the checksum
}

type record struct {
	offset  int
	payload []byte
}

// parseRecords returns the records in data, excluding sync markers, and the end
// offset of the last complete record.
//
// A crash can leave arbitrary bytes after the last sync marker. They were never
// synced, so the seat either never sent them or can recreate them, and they are
// ignored. Corruption before a marker could hide a message that the seat has
// signed, and is an error. So is a single inverted bit after the last one.
func parseRecords(data []byte) (records []record, end int, err error) {
	if !bytes.HasPrefix(data, []byte(logMagic)) && !bytes.HasPrefix(data, []byte(logMagicFormat1)) {
		return nil, 0, fmt.Errorf("the file does not start with %q: it is damaged, or from a newer tombola", logMagic)
	}
	var marker syncMarker
	for end = len(logMagic); ; {
		encoded := peekRecord(data[end:])
		if encoded == nil {
			break
		}
		payload := encoded[recordHeaderSize:]
		if len(records) == 0 {
			marker = newSyncMarker(data, payload)
		}
		if !marker.matches(payload) {
			records = append(records, record{end, payload})
		}
		end += len(encoded)
	}
	if len(records) == 0 || marker.findLast(data[end:]) != nil || hasSingleBitError(data[end:]) {
		err = fmt.Errorf("the log is damaged at byte %d", end)
	}
	return records, end, err
}
