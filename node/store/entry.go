package store

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// An Entry describes a stored table. Reading one parses only the first two
// records of the log and its last sync marker.
type Entry struct {
	Seat
	ID      game.Hash
	Charter game.Charter
	// LastWriteTime is when the node last synced the log, as the log records it. In
	// format 1 it is the charter's time.
	LastWriteTime time.Time
	Outcome       string // one-line summary; empty until the table has ended
	Left          bool   // the node has left the table, and will not resume it automatically

	fileModTime time.Time // only invalidates a [TableListCache]
}

// Ended reports whether the table is over. The node may still be serving it.
func (e Entry) Ended() bool { return e.Outcome != "" }

// Opened returns Charter.Time. The opener chooses that value, so it is clamped
// to the range of years that JSON can encode.
func (e Entry) Opened() time.Time { return time.Unix(min(max(e.Charter.Time, 0), 1<<37), 0) }

// entryTime returns when this node entered the table or, in format 1, when the table was opened.
func (e Entry) entryTime() time.Time {
	if e.CreationTime == 0 {
		return e.Opened()
	}
	return time.Unix(0, e.CreationTime)
}

// FindTables returns the stored tables for which matches returns true, in the
// order of [Home.ListTables]. It returns an [UnreadableLogError] if one that can be
// resumed is damaged, or if an unreadable log may match. name is empty for a log
// whose charter is unreadable.
func (h Home) FindTables(matches func(name string, id game.Hash) bool) ([]Entry, error) {
	entries, unreadable, err := h.ListTables()
	if err != nil {
		return nil, err
	}
	for _, log := range unreadable {
		if matches(log.tableName, log.TableID) {
			return nil, log
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !matches(e.Charter.Name, e.ID) })
	for _, e := range entries {
		if e.Left {
			continue
		}
		if err := h.VerifyLog(e); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// ListTables returns the stored tables, the last that this node entered first.
// unreadable describes the logs whose first records are corrupt.
func (h Home) ListTables() (entries []Entry, unreadable []*UnreadableLogError, err error) {
	return (&TableListCache{Home: h}).ListTables()
}

func (h Home) readEntry(path string) (Entry, error) {
	f, err := os.Open(path)
	if err != nil {
		return Entry{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Entry{}, err
	}
	// Read a growing prefix: most charters are small, and reading whole logs would
	// make a long history slow to list.
	var records []record
	var head []byte
	for size := int64(4 << 10); len(records) < 2 && size <= 4*wire.MaxMessageBytes; size *= 4 {
		head, err = io.ReadAll(io.NewSectionReader(f, 0, size))
		if err != nil {
			return Entry{}, err
		}
		records, _, err = parseRecords(head)
		if err != nil && len(records) < 2 {
			return Entry{}, err
		}
	}
	if len(records) < 2 {
		return Entry{}, fmt.Errorf("the log is damaged: record count is %d, expected at least 2", len(records))
	}
	e := Entry{fileModTime: info.ModTime()}
	e.Seat, err = wire.Decode[Seat](records[0].payload)
	if err != nil {
		return Entry{}, err
	}
	charter, err := wire.ParseTrustedMessage(records[1].payload) // loading the table verifies it
	if err != nil {
		return Entry{}, err
	}
	e.ID = charter.ID
	e.Outcome, e.Left = h.readEndState(e.ID)
	e.Charter, err = wire.ParseCharter(charter)
	if err != nil {
		return Entry{}, err
	}
	e.LastWriteTime, err = newSyncMarker(head, records[0].payload).readLastTime(f, info.Size())
	if e.LastWriteTime.IsZero() {
		e.LastWriteTime = e.entryTime()
	}
	return e, err
}

// readEndState checks for the .left file before it reads the .ended file,
// because the outcome is final once .left exists.
func (h Home) readEndState(id game.Hash) (outcome string, left bool) {
	_, err := os.Stat(h.tablePath(id, ".left"))
	text, _ := os.ReadFile(h.tablePath(id, ".ended")) // the file does not exist until the table ends
	return strings.TrimSpace(string(text)), err == nil
}

// SetPeers stores addrs, the addresses of some nodes at table id.
func (h Home) SetPeers(id game.Hash, addrs []string) error {
	return os.WriteFile(h.tablePath(id, ".peers"), []byte(strings.Join(addrs, "\n")), 0o600)
}

// ReadPeers returns the addresses that SetPeers stored, if any. They may be stale.
func (h Home) ReadPeers(id game.Hash) []string {
	addrs, _ := os.ReadFile(h.tablePath(id, ".peers"))
	return strings.Fields(string(addrs))
}

// SetOutcome stores the outcome of table id. An empty outcome means that it is in progress.
func (h Home) SetOutcome(id game.Hash, outcome string) error {
	return os.WriteFile(h.tablePath(id, ".ended"), []byte(outcome+"\n"), 0o600)
}

// MarkLeft records that the node has left table id, or that the table is over
// or replaced, so that the same command opens a new table.
func (h Home) MarkLeft(id game.Hash) error {
	os.Remove(h.tablePath(id, ".peers")) // the file may not exist
	return os.WriteFile(h.tablePath(id, ".left"), nil, 0o600)
}

// UnmarkLeft reverts [Home.MarkLeft] for a table that has not ended.
func (h Home) UnmarkLeft(id game.Hash) error { return os.Remove(h.tablePath(id, ".left")) }

// DeleteTable deletes table id. It is for a table at which this node was refused a seat.
func (h Home) DeleteTable(id game.Hash) error {
	os.Remove(h.tablePath(id, ".peers"))
	return os.Remove(h.logPath(id))
}
