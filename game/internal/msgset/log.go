package msgset

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A Store reads the messages that a node has persisted, by log index. It must
// be safe for concurrent use.
type Store interface {
	ReadMessage(index int) ([]byte, error)
	FindMessage(id wire.Hash) (index int, found bool, err error)
}

// A Log is a set's messages in the order of acceptance: the charter first, and
// each message after its refs. A message's index never changes.
type Log struct {
	length   int
	resident []*Entry // all that are not evicted, by index
	store    Store
}

// Len returns the number of messages, including evicted ones.
func (l *Log) Len() int { return l.length }

// Read returns the message at index, from memory or from the store.
func (l *Log) Read(index int) (*wire.Message, error) {
	if position, found := l.searchResident(index); found {
		return l.resident[position].Message, nil
	}
	encoded, err := l.store.ReadMessage(index)
	if err != nil {
		return nil, wrapStoreError(err)
	}
	return wire.ParseTrustedMessage(encoded)
}

// ListResident returns the messages in memory whose index is at least firstIndex.
func (l *Log) ListResident(firstIndex int) []*wire.Message {
	position, _ := l.searchResident(firstIndex)
	messages := make([]*wire.Message, len(l.resident)-position)
	for i, entry := range l.resident[position:] {
		messages[i] = entry.Message
	}
	return messages
}

// FindLastID returns the ID of author's last resident message, or the zero Hash.
func (l *Log) FindLastID(author wire.SeatID) wire.Hash {
	for _, entry := range slices.Backward(l.resident) {
		if entry.Author == author {
			return entry.ID
		}
	}
	return wire.Hash{}
}

// Clone returns a copy that later changes to the set do not affect.
func (l *Log) Clone() *Log { return &Log{l.length, slices.Clone(l.resident), l.store} }

func (l *Log) searchResident(index int) (position int, found bool) {
	return slices.BinarySearchFunc(l.resident, index, func(entry *Entry, index int) int { return entry.logIndex - index })
}

func (l *Log) insert(entry *Entry) {
	position, _ := l.searchResident(entry.logIndex)
	l.resident = slices.Insert(l.resident, position, entry)
}

func wrapStoreError(err error) error {
	return fmt.Errorf("an earlier round cannot be read back from the store: %w", err)
}
