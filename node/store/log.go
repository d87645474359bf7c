package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Seat is a node's private state for one table.
type Seat struct {
	Secret game.Secret `cbor:"1,keyasint"`
	// Nick is empty for a watcher.
	Nick string `cbor:"2,keyasint,omitempty"`
	// RequestHash, for the opener, is a hash of the requested charter. Repeating
	// the command finds the table by it.
	RequestHash game.Hash `cbor:"3,keyasint"`
	// NetworkSecret is the secret of a private table's network.
	NetworkSecret string `cbor:"4,keyasint,omitempty"`
	// CreationTime is the Unix time in nanoseconds that [Home.CreateLog] sets. It
	// is 0 in format 1.
	CreationTime int64 `cbor:"16,keyasint,omitempty"`
}

// A Log is a table's file, open for appending. An append-only file needs one
// fsync per commit where a B-tree needs two, and other processes can read it
// while it grows.
type Log struct {
	file       *os.File
	syncMarker syncMarker
	buf        []byte

	mu           sync.Mutex
	endOffset    int64
	lastSyncTime time.Time
	index        *messageIndex
}

func (h Home) tablePath(id game.Hash, extension string) string {
	return filepath.Join(h.tablesDir(), id.String()+extension)
}

func (h Home) logPath(id game.Hash) string { return h.tablePath(id, ".log") }

// CreateLog writes and syncs a new log with seat and messages. messages[0] must
// be the charter. The only log that it replaces is a watcher's undamaged one.
func (h Home) CreateLog(seat Seat, messages []*game.Message) (*Log, error) {
	id := messages[0].ID
	if err := h.checkReplaceable(id); err != nil {
		return nil, err
	}
	seat.CreationTime = time.Now().UnixNano()
	data := appendRecord([]byte(logMagic), wire.Encode(seat))
	for _, m := range messages {
		data = appendRecord(data, m.Bytes())
	}
	if err := WriteFile(h.logPath(id), newBytesWriter(data)); err != nil {
		return nil, wrapWriteError(err)
	}
	return h.openLog(id, data)
}

// checkReplaceable returns an error if table id has a log that may hold a seat's secret.
func (h Home) checkReplaceable(id game.Hash) error {
	e, err := h.readEntry(h.logPath(id))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return &UnreadableLogError{Path: h.logPath(id), Err: err}
	case e.Nick != "":
		return fmt.Errorf("%s holds the seat of %s at this table, and is not replaced; resume that seat, or use another home", h.logPath(id), e.Nick)
	}
	return h.VerifyLog(e)
}

// openLog opens the log of table id, whose content is data, and truncates any
// incomplete tail that a crash left.
func (h Home) openLog(id game.Hash, data []byte) (*Log, error) {
	records, endOffset, err := parseRecords(data)
	if err == nil {
		err = os.Truncate(h.logPath(id), int64(endOffset))
	}
	if err != nil {
		return nil, wrapWriteError(err)
	}
	file, err := os.OpenFile(h.logPath(id), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, wrapWriteError(err)
	}
	l := &Log{file: file, syncMarker: newSyncMarker(data, records[0].payload), endOffset: int64(endOffset), index: newMessageIndex(h.tablePath(id, ".index"))}
	for _, r := range records[1:] {
		if err := l.index.addMessage(wire.ComputeMessageID(r.payload), int64(r.offset), recordHeaderSize+len(r.payload)); err != nil {
			return nil, errors.Join(wrapWriteError(err), l.CloseWithoutSync())
		}
	}
	// The previous process may have exited between write and fsync, and this one
	// will serve those messages to peers.
	if err := l.Append(nil, true); err != nil {
		return nil, errors.Join(err, l.CloseWithoutSync())
	}
	return l, nil
}

// Append writes messages to the log. If sync is true, they and all earlier
// messages are durable on return. After an error, the log must not be used
// again.
func (l *Log) Append(messages []*game.Message, sync bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.buf = l.buf[:0]
	for _, m := range messages {
		if err := l.index.addMessage(m.ID, l.endOffset+int64(len(l.buf)), recordHeaderSize+len(m.Bytes())); err != nil {
			return wrapWriteError(err)
		}
		l.buf = appendRecord(l.buf, m.Bytes())
	}
	err := l.write(l.buf)
	if err == nil && (sync || time.Since(l.lastSyncTime) > maxSyncInterval) {
		err = l.file.Sync()
		if err == nil {
			l.lastSyncTime = time.Now()
			err = l.write(l.syncMarker.encodeRecord(l.lastSyncTime))
		}
	}
	if err != nil {
		return wrapWriteError(err)
	}
	return nil
}

func (l *Log) write(b []byte) (err error) {
	l.endOffset += int64(len(b))
	if len(b) > 0 {
		_, err = l.file.Write(b)
	}
	return err
}

// ReadMessage implements [game.MessageStore].
func (l *Log) ReadMessage(logIndex int) ([]byte, error) {
	l.mu.Lock()
	r, err := l.index.readRow(logIndex)
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	b := make([]byte, r.size)
	if _, err := l.file.ReadAt(b, r.offset); err != nil {
		return nil, err
	}
	record := peekRecord(b)
	if record == nil {
		return nil, &UnreadableLogError{Path: l.file.Name(), Err: fmt.Errorf("the log is damaged at byte %d", r.offset)}
	}
	return record[recordHeaderSize:], nil
}

// FindMessage implements [game.MessageStore].
func (l *Log) FindMessage(id game.Hash) (logIndex int, found bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.index.findMessage(id)
}

// Close syncs and closes the log.
func (l *Log) Close() error { return errors.Join(l.Append(nil, true), l.CloseWithoutSync()) }

// CloseWithoutSync closes the log after an error. It writes no sync marker,
// because the last record may be incomplete.
func (l *Log) CloseWithoutSync() error {
	l.index.close()
	return l.file.Close()
}

func wrapWriteError(err error) error {
	return fmt.Errorf("the table cannot be stored (%w); nothing was sent that is not on disk, so free some disk space and run the same command again", err)
}
