package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

const (
	minTranscriptWriteInterval = 500 * time.Millisecond
	// transcriptIdleFactor is the least ratio of idle time to write time, which
	// bounds the cost of rewriting a long transcript.
	transcriptIdleFactor = 50
)

// validateTranscriptPath rejects an --out that could not be written, or that would replace
// something other than a transcript.
func validateTranscriptPath(path string) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return fmt.Errorf("--out: %w", err)
	case !info.Mode().IsRegular():
		return usageErrorf("--out %s is not a plain file; name one", path)
	case info.Size() > 0:
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		defer file.Close()
		if !game.IsTranscript(file) {
			return usageErrorf("--out %s holds something other than a transcript; name another file", path)
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".tombola-*")
	if err != nil {
		return fmt.Errorf("--out %s cannot be written: %w", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// A transcriptFile is the --out file of one table. It replaces no file that holds
// a message which the new transcript lacks.
type transcriptFile struct {
	path   string
	notify func(text string) // tells the user of a changed file name

	lastWritten fs.FileInfo // nil before the first write
}

// write atomically replaces the file with t.
func (f *transcriptFile) write(t game.Transcript, exporter game.Secret) error {
	f.path = resolveSymlinks(f.path)
	var written fs.FileInfo
	// The old file is renamed only once the new one is whole.
	err := store.WriteFile(f.path, func(file *os.File) (err error) {
		if err := t.Write(file, exporter); err != nil {
			return err
		}
		written, err = file.Stat()
		if err != nil {
			return err
		}
		return f.keepExistingFile(t)
	})
	if err != nil {
		return fmt.Errorf("the transcript cannot be written (%w); `tombola history` can export it later", err)
	}
	f.lastWritten = written
	return nil
}

// isLastWritten reports whether info describes the file that f wrote last.
func (f *transcriptFile) isLastWritten(info fs.FileInfo) bool {
	return f.lastWritten != nil && os.SameFile(info, f.lastWritten) && info.Size() == f.lastWritten.Size()
}

// keepExistingFile renames the file at f.path, unless f wrote it or t has all its messages.
func (f *transcriptFile) keepExistingFile(t game.Transcript) error {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Size() == 0, f.isLastWritten(info):
		return nil
	}
	tableID, isSubset, err := compareTranscript(t, f.path)
	// If another process writes the same table to this path, each would otherwise
	// keep a copy at every write.
	if err != nil || isSubset || (f.lastWritten != nil && tableID == t.TableID()) {
		return err
	}
	description, suffix := "another table's transcript", tableID.Code()
	switch tableID {
	case game.Hash{}:
		description, suffix = "a file that is no readable transcript", "old"
	case t.TableID():
		description = "a transcript of this table with other messages"
	}
	keptPath, err := renameWithSuffix(f.path, suffix)
	if err == nil {
		f.notify(identity.Printable(fmt.Sprintf("%s held %s, which is kept as %s", f.path, description, keptPath)))
	}
	return err
}

// avoidConcurrentWriter switches to an unused path if another process has written
// another table to f.path since the last write. Otherwise each would rename the
// other's file at every write.
func (f *transcriptFile) avoidConcurrentWriter(t game.Transcript) {
	info, err := os.Stat(f.path)
	if err != nil || f.lastWritten == nil || f.isLastWritten(info) {
		return
	}
	if tableID, _, _ := compareTranscript(t, f.path); tableID != t.TableID() && tableID != (game.Hash{}) {
		path := formatSuffixedPath(f.path, t.TableID().Code())
		f.notify(identity.Printable(fmt.Sprintf("%s now holds another table's transcript; this one goes to %s", f.path, path)))
		f.path, f.lastWritten = path, nil
	}
}

// compareTranscript is [game.Transcript.CompareFile] for the file at path.
func compareTranscript(t game.Transcript, path string) (tableID game.Hash, isSubset bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return game.Hash{}, false, err
	}
	defer file.Close()
	tableID, isSubset = t.CompareFile(file)
	return tableID, isSubset, nil
}

// startTranscriptWriter rewrites a file as the table grows, so that it can be audited
// during the game. finish stops that, and writes the file a last time.
func startTranscriptWriter(ctx context.Context, s *node.Session, path string, printer tui.Printer) (finish func() error) {
	file := transcriptFile{path: path, notify: func(text string) {
		_ = printer.Print(time.Now(), tui.Notice{Text: text}) // printing the next event detects a failure
	}}
	write := func() error {
		t, exporter, err := s.Transcript()
		if err != nil {
			return err
		}
		file.avoidConcurrentWriter(t)
		return file.write(t, exporter)
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for range s.WatchState[game.State](ctx) {
			startTime := time.Now()
			_ = write() // finish reports a persistent error
			select {
			case <-time.After(max(minTranscriptWriteInterval, transcriptIdleFactor*time.Since(startTime))):
			case <-ctx.Done():
				return
			}
		}
	})
	return func() error {
		stop()
		running.Wait()
		if s.Stats().StoreFailed {
			return nil // the session's own error says why
		}
		return write()
	}
}
