package discovery

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/discovery/internal/boolcmp"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// Tables returns the distinct tables of all live nodes, including this one, sorted by name.
func (s *Service) Tables() []Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refreshView(time.Now())
	recordsByTable := map[TableID][]*presence.Record{}
	for _, r := range s.view.ListNodesAt(TableID{}) {
		if id := r.Table.ID; id != (TableID{}) && (len(recordsByTable) < maxTables || recordsByTable[id] != nil) {
			recordsByTable[id] = append(recordsByTable[id], r)
		}
	}
	var tables []Listing
	for _, records := range recordsByTable {
		tables = append(tables, selectListing(records))
	}
	slices.SortFunc(tables, func(a, b Listing) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), bytes.Compare(a.ID[:], b.ID[:]))
	})
	return tables
}

// selectListing chooses among the listings of one table in records. It prefers
// the most common description, then the opener's listing, then the fewest free
// seats.
func selectListing(records []*presence.Record) Listing {
	description := func(r *presence.Record) [3]string { return [3]string{r.Table.Name, r.Table.Game, r.Table.Opener} }
	votes := map[[3]string]int{}
	for _, r := range records {
		votes[description(r)]++
	}
	return slices.MinFunc(records, func(a, b *presence.Record) int {
		return cmp.Or(
			boolcmp.TrueFirst(a.Table.Name != "", b.Table.Name != ""),
			cmp.Compare(votes[description(b)], votes[description(a)]),
			boolcmp.TrueFirst(a.IsOpener(), b.IsOpener()),
			cmp.Compare(a.Table.FreeSeatCount, b.Table.FreeSeatCount),
			cmp.Compare(a.ID, b.ID))
	}).Table
}
