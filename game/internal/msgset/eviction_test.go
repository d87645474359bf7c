package msgset

import (
	"slices"
	"testing"
)

// emptyStore enables eviction in a set that has no message to read.
type emptyStore struct{ Store }

func TestReloadedCurrentRoundIsNotEvicted(t *testing.T) {
	s := New()
	s.SetStore(emptyStore{})
	s.EvictRounds(6, 0, func(uint32) {})
	for _, round := range []uint32{1, 2, 3} {
		if _, err := s.ReloadRound(round); err != nil {
			t.Fatal(err)
		}
	}
	var evictedRounds []uint32
	s.EvictRounds(1, 0, func(round uint32) { evictedRounds = append(evictedRounds, round) })
	if !slices.Equal(evictedRounds, []uint32{2}) || s.IsEvicted(1) {
		t.Errorf("evicted rounds %v, expected only round 2: round 1 is current, and round 3 was reloaded last", evictedRounds)
	}
}
