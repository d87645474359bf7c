package store

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// LoadTable reads the table that e describes, and validates every message again.
func (h Home) LoadTable(e Entry, games game.Catalog) (*game.Table, error) {
	t, _, err := h.readTable(e, games)
	return t, err
}

// LoadArchive is [Home.LoadTable] for a reader that does not run the table.
func (h Home) LoadArchive(e Entry, games game.Catalog) (*game.Archive, error) {
	t, err := h.LoadTable(e, games)
	if err != nil {
		return nil, err
	}
	return t.Archive(), nil
}

// HasRoster reports whether the log of e contains a Roster message. It does not
// validate messages, so it is fast even for a long log.
func (h Home) HasRoster(e Entry) bool {
	data, _ := os.ReadFile(h.logPath(e.ID)) // ResumeTable reports any read error
	records, _, _ := parseRecords(data)
	return slices.ContainsFunc(records, func(r record) bool {
		m, err := wire.ParseMessage(r.payload)
		return err == nil && m.Kind == wire.KindRoster
	})
}

// ResumeTable loads the table that e describes and opens its log for appending.
// The caller must hold the home's lock.
func (h Home) ResumeTable(e Entry, games game.Catalog) (*game.Table, *Log, error) {
	t, data, err := h.readTable(e, games)
	if err != nil {
		return nil, nil, err
	}
	l, err := h.openLog(e.ID, data)
	return t, l, err
}

func (h Home) readTable(e Entry, games game.Catalog) (*game.Table, []byte, error) {
	data, err := os.ReadFile(h.logPath(e.ID))
	if err != nil {
		return nil, nil, err
	}
	t, err := replayLog(data, games)
	if err != nil {
		return nil, nil, &UnreadableLogError{Path: h.logPath(e.ID), Err: err}
	}
	t.SetViewer(e.Secret.ID())
	return t, data, nil
}

func replayLog(data []byte, games game.Catalog) (*game.Table, error) {
	records, _, err := parseRecords(data)
	if err != nil {
		return nil, err
	}
	if len(records) < 2 {
		return nil, fmt.Errorf("the log has no charter: record count is %d, expected at least 2", len(records))
	}
	messages := make([]*game.Message, len(records)-1)
	for logIndex, r := range records[1:] {
		// Without the copy, one message would keep the whole file in memory.
		messages[logIndex], err = wire.ParseMessage(bytes.Clone(r.payload))
		if err != nil {
			return nil, err
		}
	}
	t, err := game.NewTable(messages[0], games)
	if err != nil {
		return nil, err
	}
	t.RestoreMessages(messages[1:])
	for logIndex, m := range messages {
		if actualIndex, found := t.FindIndex(m.ID); !found || actualIndex != logIndex {
			return nil, fmt.Errorf("message %.8s at log index %d is invalid after the preceding messages", m.ID, logIndex)
		}
	}
	return t, nil
}
