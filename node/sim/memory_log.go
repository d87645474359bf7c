package sim

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// A memoryLog implements [session.Log]. It outlives its node's processes.
type memoryLog struct {
	messages    []*game.Message
	syncedCount int // of the messages that survive a power failure

	indexByID map[game.Hash]int // of a prefix of messages; FindMessage extends it
}

func (l *memoryLog) Append(messages []*game.Message, sync bool) error {
	l.messages = append(l.messages, messages...)
	if sync {
		l.sync()
	}
	return nil
}

func (l *memoryLog) sync() { l.syncedCount = len(l.messages) }

// truncate keeps the first count messages.
func (l *memoryLog) truncate(count int) {
	l.messages, l.indexByID = slices.Clip(l.messages[:count]), nil
}

func (l *memoryLog) ReadMessage(index int) ([]byte, error) { return l.messages[index].Bytes(), nil }

func (l *memoryLog) FindMessage(id game.Hash) (index int, isFound bool, err error) {
	if l.indexByID == nil {
		l.indexByID = map[game.Hash]int{}
	}
	for index := len(l.indexByID); index < len(l.messages); index++ {
		l.indexByID[l.messages[index].ID] = index
	}
	index, isFound = l.indexByID[id]
	return index, isFound, nil
}
