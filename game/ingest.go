package game

import (
	"cmp"
	"slices"

	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// An IngestResult is what a table did with a message.
type IngestResult uint8

// The results of ingesting a message.
const (
	Rejected  IngestResult = iota // it can never be part of this table
	Duplicate                     // it was accepted before
	Redundant                     // it changes nothing, and is kept for a while in case another references it
	Pending                       // it waits for a dependency
	Queued                        // it is new, and will be validated in a batch; see [BatchVerifier]
	Accepted                      // it is in the set, as a valid message or as evidence
)

// IsNew reports whether the message has been accepted, or is about to be.
func (r IngestResult) IsNew() bool { return r == Accepted || r == Queued }

// IngestMessage adds a message from a peer, within the limits on what peers
// can make a table store.
func (t *Table) IngestMessage(m *Message) IngestResult { return t.ingestMessage(m, false) }

// RestoreMessage adds a message without those limits. It is for a seat's own
// messages, a store and a transcript.
func (t *Table) RestoreMessage(m *Message) IngestResult { return t.ingestMessage(m, true) }

// ListMissingIDs returns up to limit refs of pending messages that the table has not seen.
func (t *Table) ListMissingIDs(limit int) []Hash { return t.pool.ListMissingIDs(limit) }

func (t *Table) ingestMessage(m *Message, isTrusted bool) IngestResult {
	if t.messages.Contains(m) {
		return Duplicate
	}
	t.pool.Remove(m.ID)
	result := t.routeMessage(m, isTrusted)
	// Also if m is only pending, because a dependent may promote it from the pool.
	t.pool.MarkDependentsReady(msgset.Dependency{MessageID: m.ID})
	t.drainReadyQueue()
	if t.messages.Lookup(m.ID) != nil {
		return Accepted
	}
	return result
}

func (t *Table) drainReadyQueue() {
	for pending := t.pool.PopReady(); pending != nil; pending = t.pool.PopReady() {
		t.routeMessage(pending.Message, pending.IsTrusted)
	}
}

// routeMessage rejects m, adds it to the pool, or validates it.
func (t *Table) routeMessage(m *Message, isTrusted bool) IngestResult {
	if !t.isInScope(m) {
		return Rejected
	}
	if t.isConflictingRoster(m) {
		return t.validateAndInsert(m, isTrusted || !t.hasConflictingRoster())
	}
	if parent := t.closedEpochs[m.Scope]; isTrusted && t.epochs[m.Scope] == nil && parent != nil && parent.LookupClosing(m.Scope).Mode == Forced {
		t.followForcedClose(parent, m.Scope) // as the node that stored m did
		return t.routeMessage(m, isTrusted)
	}
	resolver := dependencyResolver{table: t, canPromote: t.canPromoteRefs(m)}
	missing, isReady := msgset.Dependency{ReloadQuota: true}, false
	if isTrusted || !t.isReloadRateLimited(m) {
		missing, isReady = resolver.resolve(m)
	}
	if !isReady {
		if t.addToPool(m, missing, isTrusted) {
			return Pending
		}
		return Redundant
	}
	for _, ref := range resolver.promoted {
		t.pool.Remove(ref.ID)
		if t.validateAndInsert(ref, true) != Accepted {
			return Rejected
		}
	}
	result := t.validateAndInsert(m, isTrusted || len(resolver.promoted) > 0)
	if result == Redundant {
		t.addToPool(m, msgset.Dependency{}, false)
	}
	return result
}

// addToPool makes m wait for dependency. It reports whether m should be
// relayed: its author is seated, unconvicted and within its quota.
func (t *Table) addToPool(m *Message, dependency msgset.Dependency, isTrusted bool) bool {
	var owner SeatID // keys without a seat share one quota
	if t.isSeatOrOpener(m) {
		owner = m.Author
	}
	isWithinQuota := t.pool.Add(m, owner, dependency, isTrusted)
	return isWithinQuota && owner == m.Author && !t.ledger.IsConvicted(m.Author)
}

func (t *Table) isSeatOrOpener(m *Message) bool {
	_, isSeated := cmp.Or(t.epochs[m.Scope], t.epoch).SeatOf(m.Author)
	return isSeated || m.Author == t.members.Opener()
}

// validateAndInsert validates m, and accepts it if it changes the state or mustAccept is set.
func (t *Table) validateAndInsert(m *Message, mustAccept bool) IngestResult {
	if m.Kind == wire.KindJoin {
		return t.validateAndInsertJoin(m, mustAccept)
	}
	if !mustAccept && t.isTooCostlyToValidate(m) {
		return Redundant
	}
	if t.messages.IsEvicted(m.Round) {
		t.reloadQuota.countByAuthor[m.Author]++
	}
	if t.reloadSlot(m) != nil {
		return Rejected
	}
	if t.messages.Lookup(m.ID) != nil {
		return Duplicate // the store failed to find it, and it must not count as an equivocation
	}
	apply, err := t.validateMessage(m)
	switch isFromAnyKey := m.Scope == t.tableID && (m.Kind == wire.KindReturn || m.Kind == wire.KindDepart || t.isSeatingMessage(m)); {
	case isFromAnyKey && err != nil:
		return Rejected // as for a Join
	case m.Kind == wire.KindReturn && !mustAccept && t.members.IsReturnExcessive(m):
		return Redundant
	}
	return t.insertEntry(&msgset.Entry{Message: m, ValidationErr: err}, apply, mustAccept)
}

func (t *Table) validateAndInsertJoin(m *Message, mustAccept bool) IngestResult {
	applicant, err := t.members.ParseJoin(m)
	if err != nil {
		return Rejected // anyone can generate a key, so there is nobody to convict
	}
	if !mustAccept && (len(t.members.Applicants()) >= maxApplicants || t.hasSigned(t.tableID, m.Author, m.StepID) || !t.mayGetSeat(applicant)) {
		return Redundant
	}
	return t.insertEntry(&msgset.Entry{Message: m}, func() { t.members.AddApplicant(applicant) }, mustAccept)
}

// mayGetSeat reports whether applicant's Join is worth storing. Once there is a
// roster, nodes fetch each message once, so a seat that is freed later must find it.
func (t *Table) mayGetSeat(applicant *Seat) bool {
	return (t.HasRoster() && t.acceptsLatecomers()) || t.checkAdmission(applicant) == nil
}

// isTooCostlyToValidate reports whether m is a large message from a convict that
// has sent many redundant ones. It matters only if another message references
// it, or if it is from before its author's conviction, which it may move back.
func (t *Table) isTooCostlyToValidate(m *Message) bool {
	violation, _ := t.ledger.Find(m.Author)
	return t.redundantCountByAuthor[m.Author] >= maxRedundantCount && int(m.Round) >= violation.Round && len(m.Body) > smallBodyBytes
}

// insertEntry accepts entry unless it is redundant, and calls apply if it is valid.
func (t *Table) insertEntry(entry *msgset.Entry, apply func(), mustAccept bool) IngestResult {
	violations := t.findViolations(entry)
	if !mustAccept && !t.changesState(entry, violations) {
		t.redundantCountByAuthor[entry.Author]++
		if entry.ValidationErr != nil && !t.pool.IsAwaited(entry.ID) {
			return Duplicate // its author is convicted already, and no evidence against another seat needs it
		}
		return Redundant
	}
	e := t.lookupEpoch(entry.Message)
	t.appendEntry(e, entry)
	for _, violation := range violations {
		t.recordViolation(entry.Author, violation)
	}
	if e.isEnd() {
		return Accepted
	}
	previousRound, previousTerm := e.rules.LastRound(), e.Term()
	if entry.ValidationErr == nil {
		apply()
		t.checkForcedClose(e, entry.Message)
	}
	t.updatePath(e)
	t.updateHasRevealed(e)
	t.pool.MarkDependentsReady(msgset.Dependency{MessageID: entry.ID})
	for round := previousRound + 1; round <= e.rules.LastRound(); round++ {
		t.pool.MarkDependentsReady(msgset.Dependency{Round: round})
	}
	if e.Term() != previousTerm {
		t.pool.MarkDependentsReady(msgset.Dependency{NextTerm: true})
	}
	return Accepted
}

func (t *Table) appendEntry(e *epoch, entry *msgset.Entry) {
	entry.IsEvictable = entry.Round == 0 && isEvictableOutsideRounds(entry.Kind)
	t.messages.Append(entry)
	t.dirtyRounds[entry.Round] = true
	t.messageCountByAuthor[entry.Author]++
	if entry.Kind < wire.FirstGameKind {
		t.tableMessageCount++
	}
	if entry.Scope == t.tableID {
		return
	}
	seat, _ := e.SeatOf(entry.Author)
	e.activity.addMessage(seat)
	if e != t.epoch && int(entry.Round) < t.FirstRound() {
		t.verdictRevision++
	}
	if epochs := t.epochsByRound[entry.Round]; entry.Round > 0 && !slices.Contains(epochs, e) {
		t.epochsByRound[entry.Round] = append(epochs, e)
	}
}

// changesState reports whether accepting entry could change what any node
// reports. Of the valid messages in one slot, only the first with each first
// ref does, so a seat cannot make others store more by signing more. The rest
// may differ from it, so they stay in the pool until a message references them.
func (t *Table) changesState(entry *msgset.Entry, violations []Violation) bool {
	if slices.ContainsFunc(violations, func(v Violation) bool { return t.ledger.Supersedes(entry.Author, v) }) {
		return true
	}
	if entry.ValidationErr != nil {
		return false
	}
	others := t.messages.ListSlot(entry.Scope, entry.Slot())
	if t.lookupKind(entry.Kind).NeedsReference {
		return len(others) == 0
	}
	sliceFirstRef := func(e *msgset.Entry) []Hash { return e.Refs[:min(1, len(e.Refs))] }
	return !slices.ContainsFunc(others, func(other *msgset.Entry) bool {
		return other.ValidationErr == nil && slices.Equal(sliceFirstRef(other), sliceFirstRef(entry))
	})
}
