package game

import (
	"cmp"
	"slices"
)

// A node without a seat cannot probe, and one that is catching up may see the
// owner's messages first. So a node that has only watched a forced successor
// leaves it again when it learns that a majority of the closed roster played on.

// SetViewer sets the key whose view the table gives: its node's, or a transcript's
// exporter's. That decides only whether the table stays in a forced successor.
func (t *Table) SetViewer(id SeatID) {
	t.viewerID = id
	for _, e := range t.epochs {
		if e.closing != nil && e.closing.Mode == Forced {
			t.updatePath(e.parent)
		}
	}
}

// isForcedCloseRefuted reports whether a forced Close opened e, a majority has
// played on without it, and the viewer has neither signed it nor voted under it.
func (t *Table) isForcedCloseRefuted(e *epoch) bool {
	if e.closing.Mode != Forced || e.parent.Owner() == t.viewerID {
		return false
	}
	hasPlayedOn := e.parent.hasPlayedAfter(e.closing.Round) || slices.ContainsFunc(e.parent.children, func(sibling *epoch) bool {
		isOwnersAlone := sibling.closing.Mode != Proposed && sibling.closing.Author == 0
		return sibling.hasRevealed && !isOwnersAlone
	})
	return hasPlayedOn && !e.hasVoteInSubtree(t.viewerID)
}

// hasVoteInSubtree reports whether a key has voted under e's roster or a later one.
func (e *epoch) hasVoteInSubtree(id SeatID) bool {
	seat, _ := e.SeatOf(id)
	return e.activity.findLastVoteRound(seat) > 0 || slices.ContainsFunc(e.children, func(child *epoch) bool { return child.hasVoteInSubtree(id) })
}

// countForcedOnPath returns the number of forced Close messages that the node follows now.
func (t *Table) countForcedOnPath() int { return cmp.Or(t.next, t.epoch).ForcedDepth() }
