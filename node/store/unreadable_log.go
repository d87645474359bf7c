package store

import (
	"fmt"
	"io"
	"os"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// maxCharterOffset bounds the size of a log's magic and Seat record.
const maxCharterOffset = 4 << 10

// An UnreadableLogError reports a log that is damaged, or of an unknown format.
// The store never modifies such a file.
type UnreadableLogError struct {
	Path    string
	TableID game.Hash // set by [Home.ListTables]
	Err     error

	tableName string // empty if the charter is unreadable
}

func (e *UnreadableLogError) Error() string {
	return fmt.Sprintf("%s cannot be used: %v; restore it from a copy, or move it elsewhere to abandon the table", e.Path, e.Err)
}

func (e *UnreadableLogError) Unwrap() error { return e.Err }

// VerifyLog checks the checksum of each record in the log of e, without
// validating messages. A torn tail is no error.
func (h Home) VerifyLog(e Entry) error {
	_, err := h.readRecords(e.ID)
	return err
}

func (h Home) readRecords(id game.Hash) ([]record, error) {
	data, err := os.ReadFile(h.logPath(id))
	if err != nil {
		return nil, err
	}
	records, _, err := parseRecords(data)
	if err != nil {
		return nil, &UnreadableLogError{Path: h.logPath(id), Err: err}
	}
	return records, nil
}

// recoverTableName searches the damaged log at path for the charter of table id.
// It returns the charter's name, or "" if that record is damaged too.
func recoverTableName(path string, id game.Hash) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxCharterOffset+recordHeaderSize+wire.MaxMessageBytes)) // a prefix may suffice
	for offset := range min(len(head), maxCharterOffset) {
		encoded := peekRecord(head[offset:])
		if encoded == nil {
			continue
		}
		if m, err := wire.ParseMessage(encoded[recordHeaderSize:]); err == nil && m.ID == id {
			charter, _ := wire.ParseCharter(m)
			return charter.Name
		}
	}
	return ""
}
