// Package msgset stores a table's messages: the accepted ones by ID, slot and
// log index, and the pending ones in a bounded pool. It evicts old rounds to a
// store. It does not know what any message means.
package msgset

import (
	"github.com/tombola-p2p/tombola/game/wire"
)

// An Entry is a message that has been validated and accepted, either as a valid
// message or as evidence.
type Entry struct {
	*wire.Message
	ValidationErr error
	IsSlotRepeat  bool // another message filled its slot first
	// IsEvictable marks a message outside any round that no validator looks up.
	IsEvictable bool

	logIndex int
}

type scopedSlot struct {
	scope wire.Hash
	wire.Slot
}

// A Set is the accepted messages of a table. It is not safe for concurrent use.
type Set struct {
	log      Log
	byID     map[wire.Hash]*Entry
	bySlot   map[scopedSlot][]*Entry // the lowest ID first
	eviction evictionState
	storeErr error
}

// New returns an empty set.
func New() *Set {
	return &Set{
		byID: map[wire.Hash]*Entry{}, bySlot: map[scopedSlot][]*Entry{},
		eviction: evictionState{rangesByRound: map[uint32][]indexRange{}, indexBySlot: map[wire.Hash]int{}},
	}
}

// Append adds entry at the end of the log.
func (s *Set) Append(entry *Entry) {
	entry.logIndex = s.log.length
	s.log.length++
	if entry.Round > 0 {
		s.eviction.recordIndex(entry.Round, entry.logIndex)
	}
	s.Insert(entry)
}

// Insert makes an entry from [Set.ReloadRound] resident again.
func (s *Set) Insert(entry *Entry) {
	s.log.insert(entry)
	s.byID[entry.ID] = entry
	key := scopedSlot{entry.Scope, entry.Slot()}
	s.bySlot[key] = append(s.bySlot[key], entry)
	slot := s.bySlot[key]
	entry.IsSlotRepeat = len(slot) > 1
	if entry.ID.Compare(slot[0].ID) < 0 {
		slot[0], slot[len(slot)-1] = entry, slot[0]
	}
}

// Lookup returns the resident entry with an ID, or nil.
func (s *Set) Lookup(id wire.Hash) *Entry { return s.byID[id] }

// LookupValid returns the resident, valid message with an ID, or nil.
func (s *Set) LookupValid(id wire.Hash) *wire.Message {
	if entry := s.byID[id]; entry != nil && entry.ValidationErr == nil {
		return entry.Message
	}
	return nil
}

// ListSlot returns the resident entries in a slot of scope, the lowest ID first.
func (s *Set) ListSlot(scope wire.Hash, slot wire.Slot) []*Entry {
	return s.bySlot[scopedSlot{scope, slot}]
}

// IsSlotFilled reports whether a slot of scope has a resident entry, or one that [Set.ReloadSlot] would read.
func (s *Set) IsSlotFilled(scope wire.Hash, slot wire.Slot) bool {
	key := scopedSlot{scope, slot}
	return len(s.bySlot[key]) > 0 || s.isSlotEvicted(key)
}

// FindIndex returns the log index of a message, resident or evicted.
func (s *Set) FindIndex(id wire.Hash) (index int, found bool) {
	if entry := s.byID[id]; entry != nil {
		return entry.logIndex, true
	}
	if s.eviction.evictedThroughRound == 0 {
		return 0, false
	}
	index, found, err := s.log.store.FindMessage(id)
	if err != nil {
		s.storeErr = wrapStoreError(err)
	}
	return index, found
}

// Contains reports whether m is in the set. It reads the store only if m's round or slot is evicted.
func (s *Set) Contains(m *wire.Message) bool {
	if !s.IsEvicted(m.Round) && !s.isSlotEvicted(scopedSlot{m.Scope, m.Slot()}) {
		return s.byID[m.ID] != nil
	}
	_, found := s.FindIndex(m.ID)
	return found
}

// Log returns the set in the order of acceptance.
func (s *Set) Log() *Log { return &s.log }

// SetStore sets where evicted messages are read from. With none, nothing is evicted.
func (s *Set) SetStore(store Store) { s.log.store = store }

// Err returns the last error from reading the store.
func (s *Set) Err() error { return s.storeErr }
