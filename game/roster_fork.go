package game

import (
	"slices"

	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// isConflictingRoster reports whether m is a Roster other than the one that
// this table follows. It is evidence whatever its refs are.
func (t *Table) isConflictingRoster(m *Message) bool {
	return m.Kind == wire.KindRoster && (t.HasRoster() || (t.auditedRosterID != nil && *t.auditedRosterID != m.ID))
}

func (t *Table) listRosters() []*msgset.Entry {
	return t.messages.ListSlot(t.tableID, Slot{Author: t.members.Opener(), Kind: wire.KindRoster})
}

func (t *Table) hasConflictingRoster() bool { return t.HasRoster() && len(t.listRosters()) > 1 }

// hasRosterFork reports whether a seat may be playing under another roster: the
// opener has signed a second one, and that seat has signed nothing under this
// one. A witness plays no game, so it does not count.
//
// Only protocol 1 has this rule. With one silent accomplice, an opener could
// use it to annul a finished round.
func (t *Table) hasRosterFork() bool {
	if t.Protocol() != wire.Protocol1 || !t.hasConflictingRoster() {
		return false
	}
	for seat := range (t.AllSeats() &^ t.ConvictedSeats() &^ t.WitnessSeats()).All() {
		if t.activity.countMessages(seat) == 0 {
			return true
		}
	}
	return false
}

// OtherRosters returns the sorted IDs of the Roster and Close messages that
// this table does not follow, and another node may. Each may have seated another game under the table's ID.
func (t *Table) OtherRosters() []Hash {
	rosters, ids := t.listRosters(), t.listUnfollowedCloseIDs()
	for _, entry := range rosters {
		if len(rosters) > 1 && entry.ID != t.path[0].Scope() {
			ids = append(ids, entry.ID)
		}
	}
	slices.SortFunc(ids, Hash.Compare)
	return ids
}
