package game

import (
	"slices"

	"github.com/tombola-p2p/tombola/game/internal/msgset"
)

// Proofs cost half as much when they are verified together. So messages of some
// kinds wait in a short queue before they are validated, as if the network had
// been a little slower. That changes nothing that the table reports.

// A BatchVerifier is [Rules] that has kinds with [KindSpec.IsBatched].
type BatchVerifier interface {
	// VerifyBatch verifies the proofs of messages that will be validated next,
	// in this order. Only the speed of ValidateMessage may depend on it.
	VerifyBatch(batch []*Message)
	// CanDeferBatch reports whether a seat, or a watcher (-1), would have nothing
	// to send or show yet if the batch were validated now.
	CanDeferBatch(batch []*Message, seat int) bool
}

type batch struct {
	messages  []*Message
	byteCount int
	isTrusted bool
}

func (b *batch) contains(id Hash) bool {
	return slices.ContainsFunc(b.messages, func(m *Message) bool { return m.ID == id })
}

// queueMessage is ingestMessage for a message that may wait in the batch.
func (t *Table) queueMessage(m *Message, isTrusted bool) IngestResult {
	b := &t.batch
	if b.contains(m.ID) {
		return Duplicate
	}
	if len(b.messages) > 0 && b.messages[0].Scope != m.Scope {
		t.FlushBatch()
	}
	if !t.canQueue(m) {
		t.FlushBatch()
		return t.ingestMessage(m, isTrusted)
	}
	b.messages = append(b.messages, m)
	b.byteCount += len(m.Bytes())
	b.isTrusted = isTrusted
	if len(b.messages) >= maxBatchCount || b.byteCount >= msgset.MaxPendingBytes || t.pool.IsAwaited(m.ID) {
		t.FlushBatch()
	}
	return Queued
}

// IsMissing reports whether the message with an ID is neither accepted nor queued.
func (t *Table) IsMissing(id Hash) bool {
	_, isAccepted := t.FindIndex(id)
	return !isAccepted && !t.batch.contains(id)
}

// canQueue reports whether m is of a batched kind and certain to be accepted: it
// is the first in its slot, from an unconvicted seat, and lacks no dependency.
func (t *Table) canQueue(m *Message) bool {
	e := t.epochs[m.Scope]
	return e != nil && t.lookupKind(m.Kind).IsBatched && t.isInScope(m) && !t.ledger.IsConvicted(m.Author) &&
		m.Round >= 1 && int(m.Round) <= e.rules.LastRound() && !t.messages.IsEvicted(m.Round) && !e.IsSlotFilled(m.Slot()) &&
		!slices.ContainsFunc(t.batch.messages, func(other *Message) bool { return other.Slot() == m.Slot() }) &&
		!slices.ContainsFunc(m.Refs, func(ref Hash) bool { return t.messages.Lookup(ref) == nil && !t.batch.contains(ref) })
}

// FlushBatch validates the queued messages, and reports whether there were any.
func (t *Table) FlushBatch() bool {
	b := t.batch
	if len(b.messages) == 0 {
		return false
	}
	t.batch = batch{}
	t.epochs[b.messages[0].Scope].rules.(BatchVerifier).VerifyBatch(b.messages)
	for _, m := range b.messages {
		t.ingestMessage(m, b.isTrusted)
	}
	return true
}

// RestoreMessages is [Table.RestoreMessage] for each message in turn, with batched verification.
func (t *Table) RestoreMessages(messages []*Message) {
	for _, m := range messages {
		t.queueMessage(m, true)
	}
	t.FlushBatch()
}

// canDeferBatch reports whether this node has no use yet for the queued messages.
func (m *Machine) canDeferBatch() bool {
	seat, isSeated := m.Seat()
	if !isSeated {
		seat = -1
	}
	e, batch := m.epoch(), m.table.batch.messages
	return batch[0].Scope == e.Scope() && e.rules.(BatchVerifier).CanDeferBatch(batch, seat)
}

// flushBatchIfDue validates the batch unless it can be deferred, and then sets a timer for it.
func (m *Machine) flushBatchIfDue() {
	t := m.table
	if len(t.batch.messages) == 0 {
		return
	}
	timer := Timer{Label: "batch", Step: t.batch.messages[0].StepID}
	if !m.canDeferBatch() || m.timers.hasExpired(timer, min(maxBatchDelay, t.Charter().MessageTimeout/4)) {
		t.FlushBatch()
	}
}

// CanSkipStep reports whether the message that gave result only extended a
// batch that can be deferred, so that no [Machine.Step] need follow it.
func (m *Machine) CanSkipStep(result IngestResult) bool {
	return result == Queued && len(m.table.batch.messages) > 1 && m.canDeferBatch()
}
