package store

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tombola-p2p/tombola/game"
)

// A TableListCache lists a home's tables, and rereads only the logs that were
// modified since the previous call. It is safe for concurrent use.
type TableListCache struct {
	Home Home

	mu            sync.Mutex
	entriesByName map[string]Entry // keyed by the log's file name
}

// ListTables returns the same result as [Home.ListTables].
func (c *TableListCache) ListTables() (entries []Entry, unreadable []*UnreadableLogError, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	files, err := os.ReadDir(c.Home.tablesDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	entriesByName := make(map[string]Entry, len(c.entriesByName))
	for _, f := range files {
		id, isLog := parseLogName(f.Name())
		if !isLog {
			continue
		}
		path := filepath.Join(c.Home.tablesDir(), f.Name())
		e := c.entriesByName[f.Name()]
		if !e.isUpToDate(f) {
			e, err = c.Home.readEntry(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue // the running node has deleted it
			}
			if err != nil {
				unreadable = append(unreadable, &UnreadableLogError{Path: path, TableID: id, Err: err, tableName: recoverTableName(path, id)})
				continue
			}
		} else if !e.Left || !e.Ended() {
			e.Outcome, e.Left = c.Home.readEndState(e.ID)
		}
		entries = append(entries, e)
		entriesByName[f.Name()] = e
	}
	c.entriesByName = entriesByName
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.entryTime().Compare(a.entryTime()) })
	return entries, unreadable, nil
}

// parseLogName returns the table ID in fileName, and whether that names a log.
func parseLogName(fileName string) (id game.Hash, isLog bool) {
	digits, hasExtension := strings.CutSuffix(fileName, ".log")
	decoded, err := hex.DecodeString(digits)
	if !hasExtension || err != nil || len(decoded) != len(id) {
		return id, false
	}
	return game.Hash(decoded), true
}

// isUpToDate reports whether e.fileModTime equals the modification time of log.
func (e Entry) isUpToDate(log fs.DirEntry) bool {
	info, err := log.Info()
	return err == nil && !e.fileModTime.IsZero() && info.ModTime().Equal(e.fileModTime)
}
