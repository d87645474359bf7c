package game

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A table is a series of epochs, which share its ID, log and evidence. Users see
// one table with consecutive rounds. Rival Close messages make the epochs a tree,
// in which each node follows one path.

// An epoch is one roster, and the rules that it plays by.
type epoch struct {
	*TableView
	rules Rules // nil if the epoch only marks the end of the table

	parent   *epoch   // nil for the first
	closing  *Closing // of parent, which opened this epoch
	children []*epoch // in the order in which they were opened
	next     *epoch   // the child that this node follows, or nil

	activity    activity
	isRefuted   bool // see [Table.isForcedCloseRefuted]
	hasRevealed bool // some round of this epoch or a descendant; see [Progress.IsRevealed]
}

// isEnd reports whether the epoch has no round to play.
func (e *epoch) isEnd() bool { return e.rules == nil }

// isClosedAt reports whether the followed successor replaces the epoch in round.
func (e *epoch) isClosedAt(round int) bool { return e.next != nil && e.next.closing.Round <= round }

// lastRound returns the highest round that the epoch has reached on the followed path.
func (e *epoch) lastRound() int {
	if e.next != nil {
		return e.next.closing.Round
	}
	return e.rules.LastRound()
}

func (e *epoch) describeSeatPolicy() SeatPolicy {
	if rules, ok := e.rules.(Reconfigurable); ok && e.Protocol() != wire.Protocol1 {
		return rules.DescribeSeatPolicy()
	}
	return SeatPolicy{}
}

// computeProgress is [Rules.ComputeProgress], amended for a round in which the
// roster is closed or too many seats have departed.
func (e *epoch) computeProgress(round int) Progress {
	progress := e.rules.ComputeProgress(round)
	final := Progress{Events: progress.Events, Status: Unfinished, IsFinal: true, Revision: progress.Revision}
	switch {
	case progress.Status == Finished || progress.Status == Forked:
		return progress
	case e.isClosedAt(round) && e.next.closing.Mode == Forced:
		final.Status = Abandoned
		if progress.HasResult {
			final.Status = Finished
		}
		return final
	case progress.Status == Void:
		return progress
	case e.isClosedAt(round) || (!progress.IsCommitted && e.isDeserted(round)):
		final.IsUnplayed = true
		return final
	}
	return progress
}

// isDeserted reports whether the table ends instead of round because its seats
// have left. It takes a majority, so no one seat can cut a transcript short.
// Without a caller it takes every player, since witnesses may have left long before.
func (e *epoch) isDeserted(round int) bool {
	if e.Charter().NoCaller {
		return e.HasRoster() && e.AllSeats()&^e.WitnessSeats()&^e.FindAbstainingSeats(round) == 0
	}
	return !e.CanContinue() && e.FindForcedClosing() == nil && e.IsMajority(e.FindAbstainingSeats(round))
}

// newSuccessor returns the epoch that closing would open after parent. It changes no state.
func (t *Table) newSuccessor(parent *epoch, closing *Closing) (*epoch, error) {
	view := *parent.TableView
	view.Roster, view.previousRules = t.members.NewSuccessor(parent.Roster, closing), parent.rules
	successor := &epoch{TableView: &view, parent: parent, closing: closing}
	if closing.IsEnd || closing.FirstRound() > t.Charter().RoundCount {
		return successor, nil
	}
	var err error
	successor.rules, err = t.newRules(&view)
	return successor, err
}

// validateClose validates a Close by a seat of e, and returns the function that applies it.
func (t *Table) validateClose(e *epoch, m *Message, seat int) (apply func(), err error) {
	closing, err := t.members.ParseClose(e.Roster, m, seat)
	if err != nil {
		return nil, err
	}
	if closing.Mode != membership.Proposed && !e.describeSeatPolicy().CanAbandonRound {
		return nil, fmt.Errorf("mode is %d, expected %d: the game allows only a proposed Close", closing.Mode, membership.Proposed)
	}
	if _, err := t.newSuccessor(e, closing); err != nil {
		return nil, fmt.Errorf("invalid settings: %w", err)
	}
	return func() {
		t.members.AddClosing(e.Roster, closing)
		if t.epochs[m.ID] == nil {
			t.closedEpochs[m.ID] = e
			if closing.Mode == Forced {
				t.unfollowedCloseIDs[m.ID] = true
			}
		}
		if closing.Mode == membership.ByDepartures {
			t.openSuccessor(e, m.ID)
			t.checkDeniedVote(e, seat)
		}
	}, nil
}

// openSuccessor starts to accept messages in the scope of a valid Close of
// parent. It does nothing if the table accepts them already.
func (t *Table) openSuccessor(parent *epoch, closeID Hash) {
	if t.epochs[closeID] != nil {
		return
	}
	successor, _ := t.newSuccessor(parent, parent.LookupClosing(closeID)) // validateClose has checked it
	t.epochs[closeID] = successor
	delete(t.closedEpochs, closeID)
	delete(t.unfollowedCloseIDs, closeID)
	parent.children = append(parent.children, successor)
	t.members.MarkSeated(successor.Seats())
	t.pool.MarkAllReady()
}

// followForcedClose makes the node follow a forced Close of parent.
func (t *Table) followForcedClose(parent *epoch, closeID Hash) {
	t.openSuccessor(parent, closeID)
	t.updatePath(parent)
	t.forcedCount++
}

// ForcedCount returns the number of forced Close messages that the node has
// ever followed. After each, it must fetch again the messages that it may have discarded.
func (t *Table) ForcedCount() int { return t.forcedCount }

// updatePath selects e's successor again, after a change to e.
func (t *Table) updatePath(e *epoch) {
	for _, child := range e.children {
		child.isRefuted = t.isForcedCloseRefuted(child)
	}
	next := e.selectSuccessor()
	if next == e.next {
		return
	}
	for _, changed := range []*epoch{e.next, next} {
		if changed != nil {
			t.dirtyRounds[uint32(changed.closing.Round)] = true
		}
	}
	e.next = next
	t.verdictRevision++
	t.path = t.path[:1]
	for last := t.path[0]; last.next != nil && !last.next.isEnd(); last = last.next {
		t.path = append(t.path, last.next)
	}
	t.epoch = t.path[len(t.path)-1]
}

// updateHasRevealed sets hasRevealed for e and its ancestors, once e has revealed a round.
func (t *Table) updateHasRevealed(e *epoch) {
	if e.parent == nil || e.hasRevealed || !e.rules.ComputeProgress(e.FirstRound()).IsRevealed {
		return
	}
	for ; e.parent != nil && !e.hasRevealed; e = e.parent {
		e.hasRevealed = true
		t.updatePath(e.parent)
	}
}

// selectSuccessor returns the child to follow, or nil. A round that is committed
// overrides a Close of that round, so that no opener can undo it. A forced
// Close stands, since the node has chosen to follow it, unless it is refuted.
func (e *epoch) selectSuccessor() (best *epoch) {
	if e.next != nil && !e.isOverridden(e.next) {
		best = e.next
	}
	for _, child := range e.children {
		if child != best && !e.isOverridden(child) && (best == nil || child.hasPrecedenceOver(best)) {
			best = child
		}
	}
	return best
}

// isOverridden reports whether e plays the round that child's Close would replace.
// A vote that was withheld until the child revealed a round cannot undo that round.
func (e *epoch) isOverridden(child *epoch) bool {
	if child.closing.Mode == Forced {
		return child.isRefuted
	}
	if child == e.next && child.hasRevealed {
		return false
	}
	progress := e.rules.ComputeProgress(child.closing.Round)
	return progress.IsCommitted && (progress.IsRevealed || !child.hasRevealed)
}

// hasPrecedenceOver reports whether a node that follows rival changes to e. A
// forced Close comes first, then one under which a round is revealed, and then
// one that a majority decided.
func (e *epoch) hasPrecedenceOver(rival *epoch) bool {
	mode, rivalMode := e.closing.Mode, rival.closing.Mode
	switch {
	case mode == Forced || rivalMode == Forced:
		return rivalMode != Forced
	case e.hasRevealed || rival.hasRevealed:
		return !rival.hasRevealed
	}
	return mode == Proposed && rivalMode != Proposed
}

// hasRivalSuccessor reports whether some roster on the path has two continuations
// that seats may both be playing.
func (t *Table) hasRivalSuccessor() bool {
	return slices.ContainsFunc(t.path, func(e *epoch) bool {
		if slices.ContainsFunc(e.children, func(child *epoch) bool { return child != e.next && child.hasRevealed }) {
			return true
		}
		if e.next == nil {
			return false
		}
		followed := e.next.closing
		isRival := func(child *epoch) bool {
			if child == e.next || e.isOverridden(child) {
				return false
			}
			return child.closing.Mode == followed.Mode || (followed.Mode == Forced && !child.isIdleWithout(e.Owner()))
		}
		hasPlayedOn := e.rules.ComputeProgress(followed.Round).IsRevealed
		if followed.Mode == Forced {
			hasPlayedOn = e.hasPlayedAfter(followed.Round)
		}
		return hasPlayedOn || slices.ContainsFunc(e.children, isRival)
	})
}

// isIdleWithout reports whether the epoch has begun nothing, and has no caller but owner. That is
// so if its Close became final just as an honest owner, unaware of that, forced another.
func (e *epoch) isIdleWithout(owner SeatID) bool {
	return !e.isEnd() && e.WhitelistedSeats()&^e.selectSeatOf(owner) == 0 && len(e.children) == 0 && !e.rules.ComputeProgress(e.FirstRound()).HasBegun
}

// IsEndUnproven reports whether the owner alone has ended the table before its last
// round, and abandoned none. Any prefix of a transcript can be made to look like that.
func (t *Table) IsEndUnproven() bool {
	if t.next == nil || t.next.closing.Mode != Forced {
		return false
	}
	round := t.next.closing.Round
	return round < t.Charter().RoundCount && t.computeProgress(round).Status != Abandoned
}

// hasPlayedAfter reports whether the epoch's own roster has committed to a round after round.
func (e *epoch) hasPlayedAfter(round int) bool {
	return e.rules.LastRound() > round && e.rules.ComputeProgress(round+1).IsCommitted
}

// listUnfollowedCloseIDs returns the Close messages that some node may follow, and this one does not.
func (t *Table) listUnfollowedCloseIDs() (ids []Hash) {
	for _, e := range t.path {
		for _, closing := range e.Closings() {
			if (closing.Mode == Forced || t.epochs[closing.ID] != nil) && (e.next == nil || e.next.closing != closing) {
				ids = append(ids, closing.ID)
			}
		}
	}
	return ids
}

// findEpoch returns the epoch of the followed path that plays round.
func (t *Table) findEpoch(round int) *epoch {
	count, _ := slices.BinarySearchFunc(t.path, round+1, func(e *epoch, round int) int { return cmp.Compare(e.FirstRound(), round) })
	return t.path[max(0, count-1)]
}

// findLastEpochOf returns the last epoch of the path that seats application, or
// else an unfollowed one in which it has voted, or nil.
func (t *Table) findLastEpochOf(application *Seat) *epoch {
	for _, e := range slices.Backward(t.path) {
		if e.HasRoster() && slices.Contains(e.Seats(), application) {
			return e
		}
	}
	for _, scope := range slices.SortedFunc(maps.Keys(t.epochs), Hash.Compare) {
		e := t.epochs[scope]
		if e.activity.findLastVoteRound(slices.Index(e.Seats(), application)) > 0 {
			return e
		}
	}
	return nil
}

// hasVoteInDescendant reports whether application has voted under a later roster than e, followed or not.
func (e *epoch) hasVoteInDescendant(application *Seat) bool {
	return slices.ContainsFunc(e.children, func(child *epoch) bool {
		return child.activity.findLastVoteRound(slices.Index(child.Seats(), application)) > 0 || child.hasVoteInDescendant(application)
	})
}

// lookupEpoch returns the epoch in whose scope m is, or nil if that is not open.
// The table's own scope belongs to the first.
func (t *Table) lookupEpoch(m *Message) *epoch {
	if m.Scope == t.tableID {
		return t.path[0]
	}
	return t.epochs[m.Scope]
}

// LookupRoster returns the view of the roster with a scope, or nil if the table accepts no message in it.
func (t *Table) LookupRoster(scope Hash) *TableView {
	if e := t.epochs[scope]; e != nil {
		return e.TableView
	}
	return nil
}
