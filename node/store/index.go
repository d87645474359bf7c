package store

import (
	"encoding/binary"
	"hash/maphash"
	"os"

	"github.com/tombola-p2p/tombola/game"
)

// A messageIndex locates a log's messages by log index and by ID, in constant
// memory. It is a hash table whose chains are stored in a temporary file. The
// file is rebuilt whenever the log is opened, and is not created until the rows
// reach maxBufferBytes.
type messageIndex struct {
	path            string
	file            *os.File
	seed            maphash.Seed    // random, so that a peer cannot craft collisions
	heads           [1 << 17]uint32 // 1-based number of the last row in each chain
	flushedRowCount int             // rows in the file
	buffer          []byte          // rows not yet written to the file
}

// An indexRow is the index entry for one message.
type indexRow struct {
	offset      int64  // of its record in the log
	size        uint32 // of that record
	previousRow uint32 // 1-based number of the previous row in its chain
	idHash      uint64 // hash of the message ID
}

const (
	rowSize        = 24
	maxBufferBytes = 2048 * rowSize
)

var littleEndian = binary.LittleEndian

func newMessageIndex(path string) *messageIndex {
	return &messageIndex{path: path, seed: maphash.MakeSeed()}
}

func (x *messageIndex) lookupChain(id game.Hash) (head *uint32, idHash uint64) {
	idHash = maphash.Comparable(x.seed, id)
	return &x.heads[idHash%uint64(len(x.heads))], idHash
}

// addMessage appends a row for message id, whose record has size bytes at offset in
// the log. After an error, it must not be called again.
func (x *messageIndex) addMessage(id game.Hash, offset int64, size int) (err error) {
	head, idHash := x.lookupChain(id)
	x.buffer = littleEndian.AppendUint64(x.buffer, uint64(offset))
	x.buffer = littleEndian.AppendUint32(x.buffer, uint32(size))
	x.buffer = littleEndian.AppendUint32(x.buffer, *head)
	x.buffer = littleEndian.AppendUint64(x.buffer, idHash)
	*head = uint32(x.flushedRowCount + len(x.buffer)/rowSize)
	if len(x.buffer) < maxBufferBytes {
		return nil
	}
	if x.file == nil {
		x.file, err = os.OpenFile(x.path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
	}
	if _, err := x.file.Write(x.buffer); err != nil {
		return err
	}
	x.flushedRowCount += len(x.buffer) / rowSize
	x.buffer = x.buffer[:0]
	return nil
}

func (x *messageIndex) readRow(logIndex int) (r indexRow, err error) {
	b := make([]byte, rowSize)
	if logIndex >= x.flushedRowCount {
		copy(b, x.buffer[(logIndex-x.flushedRowCount)*rowSize:])
	} else {
		_, err = x.file.ReadAt(b, int64(logIndex)*rowSize)
	}
	return indexRow{int64(littleEndian.Uint64(b)), littleEndian.Uint32(b[8:]), littleEndian.Uint32(b[12:]), littleEndian.Uint64(b[16:])}, err
}

func (x *messageIndex) findMessage(id game.Hash) (logIndex int, found bool, err error) {
	head, idHash := x.lookupChain(id)
	for next := *head; next != 0; {
		r, err := x.readRow(int(next) - 1)
		if err != nil || r.idHash == idHash {
			return int(next) - 1, err == nil, err
		}
		next = r.previousRow
	}
	return 0, false, nil
}

func (x *messageIndex) close() {
	if x.file != nil {
		x.file.Close()
	}
	os.Remove(x.path) // the file may not exist, or may remain from a crash
}
