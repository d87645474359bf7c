package presence

import (
	"maps"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

// A Store holds the newest record of each other node. It is not safe for
// concurrent use.
//
// A stored record does not make its node live. A node is live while a path of
// reported links leads to it from this node, as in link-state routing. An idle
// network therefore sends no heartbeats, and replaying a record cannot make a
// dead node live, because its neighbours no longer list it.
type Store struct {
	byID      map[peer.ID]*storeEntry
	checksums map[Checksum]bool
}

type storeEntry struct {
	record   *Record
	origin   Origin
	lastLive time.Time // when it arrived or was last live
}

// Origin is how a record reached this node.
type Origin struct {
	Sender   peer.ID // the neighbour that sent it
	IsGossip bool    // received on the presence topic, not in a sync
}

// NewStore returns an empty Store.
func NewStore() *Store {
	return &Store{byID: map[peer.ID]*storeEntry{}, checksums: map[Checksum]bool{}}
}

// Get returns the stored record of node id, or nil.
func (s *Store) Get(id peer.ID) *Record {
	if entry := s.byID[id]; entry != nil {
		return entry.record
	}
	return nil
}

// LookupOrigin returns the origin of the stored record of node id, or the zero
// Origin if there is none.
func (s *Store) LookupOrigin(id peer.ID) Origin {
	if entry := s.byID[id]; entry != nil {
		return entry.origin
	}
	return Origin{}
}

// Contains reports whether the record with header h is stored.
func (s *Store) Contains(h Header) bool { return s.checksums[h.Checksum] }

// HasNewer reports whether a record of h's author with a greater Seq is stored.
func (s *Store) HasNewer(h Header) bool {
	stored := s.Get(h.author)
	return stored != nil && stored.Seq > h.seq
}

// ListChecksums returns the checksums of all stored records, in any order.
func (s *Store) ListChecksums() []Checksum { return slices.Collect(maps.Keys(s.checksums)) }

// Put stores r and reports true if r supersedes the stored record. A full store
// accepts a new node only from that node itself, so that a flood cannot exclude
// neighbours.
func (s *Store) Put(r *Record, origin Origin, now time.Time) bool {
	old := s.Get(r.ID)
	if old == nil && len(s.byID) >= MaxRecords && origin.Sender != r.ID || old != nil && !r.Supersedes(old) {
		return false
	}
	s.remove(r.ID)
	s.byID[r.ID] = &storeEntry{r, origin, now}
	s.checksums[r.checksum] = true
	return true
}

func (s *Store) remove(id peer.ID) {
	if r := s.Get(id); r != nil {
		delete(s.checksums, r.checksum)
		delete(s.byID, id)
	}
}

// BuildView returns the stored records that are reachable from the links of self.
func (s *Store) BuildView(self *Record) View {
	v := View{self: self, byID: make(map[peer.ID]*Record, len(s.byID))}
	visit := func(links []Link) {
		for _, l := range links {
			if v.byID[l.ID()] != nil {
				continue
			}
			if r := s.Get(l.ID()); r != nil {
				v.byID[r.ID] = r
				v.others = append(v.others, r)
			}
		}
	}
	visit(self.Links)
	for i := 0; i < len(v.others) && len(v.others) < len(s.byID); i++ { // visit appends to v.others
		visit(v.others[i].Links)
	}
	return v
}

// Prune removes the records of nodes that have been outside the view for
// UnreachableTTL. A full store keeps only the prunedRecordCount nearest nodes
// of v.
func (s *Store) Prune(v View, now time.Time) {
	live, isFull := v.others, len(s.byID) >= MaxRecords
	if isFull {
		live = live[:min(len(live), prunedRecordCount)]
	}
	keep := make(map[peer.ID]bool, len(live))
	for _, r := range live {
		keep[r.ID] = true
	}
	for id, entry := range s.byID {
		switch {
		case keep[id]:
			entry.lastLive = now
		case isFull || now.Sub(entry.lastLive) > UnreachableTTL:
			s.remove(id)
		}
	}
}
