package presence

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

var startTime = time.Unix(1000, 0)

func newStoreWith(records ...*Record) *Store {
	s := NewStore()
	for _, r := range records {
		s.Put(r, Origin{}, startTime)
	}
	return s
}

func TestStoreKeepsSameRecordInAnyArrivalOrder(t *testing.T) {
	old, first, second := signTestRecord(t, "alice", 1), signTestRecord(t, "alice", 2), signTestRecord(t, "alice", 2, "bob")
	forward, backward := newStoreWith(old, first, second), newStoreWith(second, first, old)
	stored := forward.Get(old.ID)
	if stored.Seq != 2 || stored != backward.Get(old.ID) {
		t.Fatalf("stored %+v and %+v, expected the same record with Seq 2", stored, backward.Get(old.ID))
	}
	if checksums := forward.ListChecksums(); !slices.Equal(checksums, []Checksum{stored.Checksum()}) {
		t.Errorf("checksums are %v, expected only %v", checksums, stored.Checksum())
	}
	if header := PeekHeader(old.Bytes()); forward.Contains(header) || !forward.HasNewer(header) {
		t.Error("expected the old record to be absent and outdated")
	}
	if header := PeekHeader(stored.Bytes()); !forward.Contains(header) || forward.HasNewer(header) {
		t.Error("expected the stored record to be present and current")
	}
}

func TestViewHasOnlyReachableNodesNearestFirst(t *testing.T) {
	// Dave reports a link to Bob, but no reachable node reports one to Dave.
	s := newStoreWith(signTestRecord(t, "carol", 1, "bob"), signTestRecord(t, "bob", 1, "alice", "carol"), signTestRecord(t, "dave", 1, "bob"))
	view := s.BuildView(signTestRecord(t, "alice", 1, "bob"))
	if actual, expected := listNicks(view.ListNodesAt(testListing.ID)), []string{"alice", "bob", "carol"}; !slices.Equal(actual, expected) {
		t.Errorf("nodes are %v, expected %v", actual, expected)
	}
	if actual := view.ListNodesAt(TableID{2}); len(actual) != 0 {
		t.Errorf("nodes at another table are %v, expected none", listNicks(actual))
	}
}

func TestPruneRemovesUnreachableNodeAfterTTL(t *testing.T) {
	live, unreachable := signTestRecord(t, "bob", 1), signTestRecord(t, "carol", 1)
	s := newStoreWith(live, unreachable)
	view := s.BuildView(signTestRecord(t, "alice", 1, "bob"))
	s.Prune(view, startTime.Add(UnreachableTTL))
	if s.Get(unreachable.ID) == nil {
		t.Error("the unreachable node was removed before its TTL had elapsed")
	}
	s.Prune(view, startTime.Add(UnreachableTTL+1))
	if s.Get(unreachable.ID) != nil || s.Get(live.ID) == nil {
		t.Error("expected only the live node to remain")
	}
}

func TestFullStoreAcceptsOnlyNeighboursAndPrunesFarthest(t *testing.T) {
	s := NewStore()
	for i := range MaxRecords {
		s.Put(signTestRecord(t, fmt.Sprint(i), 1, fmt.Sprint(i+1)), Origin{}, startTime)
	}
	r := signTestRecord(t, "bob", 1)
	if s.Put(r, Origin{Sender: "other"}, startTime) {
		t.Error("a full store accepted a forwarded record of a new node")
	}
	if origin := (Origin{Sender: r.ID, IsGossip: true}); !s.Put(r, origin, startTime) || s.LookupOrigin(r.ID) != origin {
		t.Error("a full store did not store a neighbour's own record with its origin")
	}
	self := signTestRecord(t, "alice", 1, "0")
	s.Prune(s.BuildView(self), startTime)
	if storedCount, liveCount := len(s.ListChecksums()), len(s.BuildView(self).Others()); storedCount != prunedRecordCount || liveCount != storedCount {
		t.Errorf("%d records remain and %d are live, expected %d of each", storedCount, liveCount, prunedRecordCount)
	}
}
