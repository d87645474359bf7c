package msgset

import (
	"iter"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A long-running table keeps only its last rounds in memory. An evicted round
// is reloaded and validated again if a late message arrives for it, so eviction
// changes nothing that the table reports.

// residentRoundCount is how many rounds before the current one stay in memory.
const residentRoundCount = 1

type evictionState struct {
	rangesByRound       map[uint32][]indexRange
	evictedThroughRound uint32   // rounds from 1 to this have been evicted
	reloadedRounds      []uint32 // those that are in memory again, the latest last
	// indexBySlot has the log index of each evicted entry outside any round, by its slot's hash.
	indexBySlot map[wire.Hash]int
}

// An indexRange is the log indexes from start up to, but not including, end.
type indexRange struct{ start, end int }

func (s *evictionState) recordIndex(round uint32, index int) {
	ranges := s.rangesByRound[round]
	if len(ranges) > 0 && ranges[len(ranges)-1].end == index {
		ranges[len(ranges)-1].end++
		return
	}
	s.rangesByRound[round] = append(ranges, indexRange{index, index + 1})
}

// Rounds yields the rounds, from 1, that have messages, in no fixed order.
func (s *Set) Rounds() iter.Seq[uint32] { return maps.Keys(s.eviction.rangesByRound) }

// IsEvicted reports whether a round's messages are only in the store.
func (s *Set) IsEvicted(round uint32) bool {
	return round >= 1 && round <= s.eviction.evictedThroughRound && !slices.Contains(s.eviction.reloadedRounds, round)
}

// EvictRounds evicts the rounds that are well before currentRound and lie
// wholly within the log's first persistedCount messages. It calls beforeEvict
// for each, while its entries can still be looked up. Entries with
// [Entry.IsEvictable] are evicted along with a round.
func (s *Set) EvictRounds(currentRound, persistedCount int, beforeEvict func(round uint32)) {
	if s.log.store == nil {
		return
	}
	state, hasEvicted := &s.eviction, false
	isPersisted := func(round uint32) bool {
		ranges := state.rangesByRound[round]
		return len(ranges) == 0 || ranges[len(ranges)-1].end <= persistedCount
	}
	for int(state.evictedThroughRound)+1 < currentRound-residentRoundCount && isPersisted(state.evictedThroughRound+1) {
		state.evictedThroughRound++
		beforeEvict(state.evictedThroughRound)
		hasEvicted = true
	}
	// The last reloaded round stays, because more messages may be arriving for it. So
	// does currentRound, which is an old one again after a successor roster is overridden.
	for index := 0; index < len(state.reloadedRounds)-1; {
		round := state.reloadedRounds[index]
		if int(round) == currentRound || !isPersisted(round) {
			index++
			continue
		}
		beforeEvict(round)
		hasEvicted = true
		state.reloadedRounds = slices.Delete(state.reloadedRounds, index, index+1)
	}
	if hasEvicted {
		s.deleteEvictedEntries(persistedCount)
	}
}

func (s *Set) deleteEvictedEntries(persistedCount int) {
	s.log.resident = slices.DeleteFunc(s.log.resident, func(entry *Entry) bool {
		key, isEvicted := scopedSlot{entry.Scope, entry.Slot()}, s.IsEvicted(entry.Round)
		// Evidence stays: an invalid message, and two messages in one slot.
		if entry.IsEvictable && entry.logIndex < persistedCount && entry.ValidationErr == nil && len(s.bySlot[key]) == 1 {
			s.eviction.indexBySlot[key.computeHash()], isEvicted = entry.logIndex, true
		}
		if isEvicted {
			delete(s.byID, entry.ID)
			delete(s.bySlot, key)
		}
		return isEvicted
	})
}

// ReloadRound reads an evicted round from the store. The caller must validate
// each entry in order, and pass it to [Set.Insert].
func (s *Set) ReloadRound(round uint32) ([]*Entry, error) {
	var entries []*Entry
	for _, r := range s.eviction.rangesByRound[round] {
		for index := r.start; index < r.end; index++ {
			m, err := s.log.Read(index)
			if err != nil {
				s.storeErr = err
				return nil, err
			}
			entries = append(entries, &Entry{Message: m, logIndex: index})
		}
	}
	s.eviction.reloadedRounds = append(s.eviction.reloadedRounds, round)
	return entries, nil
}

// computeHash returns a map key for a slot outside any round, of less than half its size.
func (key scopedSlot) computeHash() wire.Hash {
	return wire.HashWithDomain("slot", key.scope[:], key.Author[:], wire.Encode([]uint32{key.Ballot, uint32(key.Kind), key.Index}))
}

func (s *Set) isSlotEvicted(key scopedSlot) bool {
	if key.Round > 0 || len(s.eviction.indexBySlot) == 0 {
		return false
	}
	_, isEvicted := s.eviction.indexBySlot[key.computeHash()]
	return isEvicted
}

// ReloadSlot makes the evicted entry in a slot outside any round resident again.
// It does nothing if the slot has none.
func (s *Set) ReloadSlot(scope wire.Hash, slot wire.Slot) error {
	key := scopedSlot{scope, slot}.computeHash()
	index, isEvicted := s.eviction.indexBySlot[key]
	if !isEvicted {
		return nil
	}
	m, err := s.log.Read(index)
	if err != nil {
		s.storeErr = err
		return err
	}
	delete(s.eviction.indexBySlot, key)
	s.Insert(&Entry{Message: m, IsEvictable: true, logIndex: index})
	return nil
}
