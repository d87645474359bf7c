package presence

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/libp2p/go-msgio"
)

// A Replica is one end of a sync. Its methods may be called concurrently.
type Replica interface {
	// ListChecksums returns the checksums of the records that it already has.
	ListChecksums() []Checksum
	// ListOfferedRecords returns the signed records that the peer should have, most
	// important first.
	ListOfferedRecords() []*Record
	// AcceptRecord processes raw, an unverified record from the peer. It returns
	// false if raw is invalid, which ends the sync with an error.
	AcceptRecord(raw []byte) bool
}

// Sync runs either end of a sync on stream. Each end sends its checksums, then
// the offered records that the other lacks, then an empty frame. After an error
// the caller must close stream, to end a write that may be in progress.
func Sync(stream io.ReadWriter, local Replica) error {
	if err := writeFrames(stream, encodeChecksums(local.ListChecksums())); err != nil {
		return err
	}
	frames := msgio.NewVarintReaderSize(bufio.NewReader(stream), maxRecordBytes)
	peerChecksums, err := readChecksums(frames)
	if err != nil {
		return err
	}
	// Both ends write now, and would deadlock if neither read concurrently.
	writeResult := make(chan error, 1)
	go func() {
		writeResult <- writeFrames(stream, append(selectMissing(local.ListOfferedRecords(), peerChecksums), nil)...)
	}()
	if err := readRecords(frames, local.AcceptRecord); err != nil {
		return err
	}
	return <-writeResult
}

// selectMissing returns the encodings of the first MaxRecords elements of
// records whose checksums are not in peerChecksums.
func selectMissing(records []*Record, peerChecksums map[Checksum]bool) (rawRecords [][]byte) {
	for _, r := range records {
		if !peerChecksums[r.checksum] && len(rawRecords) < MaxRecords {
			rawRecords = append(rawRecords, r.raw)
		}
	}
	return rawRecords
}

func encodeChecksums(checksums []Checksum) (list []byte) {
	for _, checksum := range checksums {
		list = binary.BigEndian.AppendUint64(list, uint64(checksum))
	}
	return list
}

func writeFrames(w io.Writer, frames ...[]byte) error {
	buffer := bufio.NewWriter(w)
	out := msgio.NewVarintWriter(buffer)
	for _, frame := range frames {
		if err := out.WriteMsg(frame); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

func readChecksums(frames msgio.Reader) (map[Checksum]bool, error) {
	list, err := frames.ReadMsg()
	if err != nil {
		return nil, err
	}
	defer frames.ReleaseMsg(list)
	if len(list)%8 != 0 {
		return nil, fmt.Errorf("checksum list has %d bytes, expected a multiple of 8", len(list))
	}
	peerChecksums := make(map[Checksum]bool, len(list)/8)
	for i := 0; i < len(list); i += 8 {
		peerChecksums[Checksum(binary.BigEndian.Uint64(list[i:]))] = true
	}
	return peerChecksums, nil
}

// readRecords calls accept with each record up to the empty frame. It fails if
// accept returns false.
func readRecords(frames msgio.Reader, accept func(raw []byte) bool) error {
	for range MaxRecords + 1 {
		raw, err := frames.ReadMsg()
		if err != nil || len(raw) == 0 {
			return err
		}
		if !accept(raw) {
			return errInvalidRecord
		}
	}
	return fmt.Errorf("sync exceeds the limit of %d records", MaxRecords)
}
