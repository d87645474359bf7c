package msgset

import (
	"cmp"
	"container/list"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game/wire"
)

// The quota of one owner in a [Pool]. A message that it displaces is fetched
// again when it is needed.
const (
	maxPendingCount = 2048
	MaxPendingBytes = 2 << 20
)

// A Dependency is what a pending message waits for. A redundant message has the
// zero Dependency, and waits to be referenced.
type Dependency struct {
	MessageID   wire.Hash
	Scope       wire.Hash // of a Close that is accepted and has not taken effect
	Round       int
	NextTerm    bool
	ReloadQuota bool // its author's next quota of reloaded rounds
}

// A Pool holds the messages that cannot be validated yet. Each owner has a
// quota, within which new messages displace the oldest.
type Pool struct {
	byID         map[wire.Hash]*PendingMessage
	waiters      map[Dependency]*list.List
	quotas       map[wire.SeatID]*quota
	readyQueue   list.List
	arrivalCount uint64
}

// A PendingMessage is a message in a [Pool].
type PendingMessage struct {
	*wire.Message
	IsTrusted bool // it counts against no quota

	arrivalIndex uint64
	dependency   Dependency
	queue        *list.List // its dependency's waiters, or the ready queue
	queueElement *list.Element
	quota        *quota
	quotaElement *list.Element
}

type quota struct {
	messages  list.List
	byteCount int
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	return &Pool{byID: map[wire.Hash]*PendingMessage{}, waiters: map[Dependency]*list.List{}, quotas: map[wire.SeatID]*quota{}}
}

// Add makes m wait for dependency, and reports whether it fitted in owner's
// quota without displacing another message.
func (p *Pool) Add(m *wire.Message, owner wire.SeatID, dependency Dependency, isTrusted bool) (isWithinQuota bool) {
	if p.waiters[dependency] == nil {
		p.waiters[dependency] = list.New()
	}
	p.arrivalCount++
	pending := &PendingMessage{Message: m, IsTrusted: isTrusted, arrivalIndex: p.arrivalCount, dependency: dependency, queue: p.waiters[dependency]}
	pending.queueElement = pending.queue.PushBack(pending)
	p.byID[m.ID] = pending
	if isTrusted {
		return true
	}
	if p.quotas[owner] == nil {
		p.quotas[owner] = &quota{}
	}
	q := p.quotas[owner]
	pending.quota = q
	pending.quotaElement = q.messages.PushBack(pending)
	q.byteCount += len(m.Bytes())
	isWithinQuota = true
	for q.messages.Len() > maxPendingCount || q.byteCount > MaxPendingBytes {
		p.Remove(q.messages.Front().Value.(*PendingMessage).ID)
		isWithinQuota = false
	}
	return isWithinQuota
}

// Lookup returns the pending message with an ID, or nil.
func (p *Pool) Lookup(id wire.Hash) *PendingMessage { return p.byID[id] }

// IsAwaited reports whether some pending message waits for the message with an ID.
func (p *Pool) IsAwaited(id wire.Hash) bool { return p.waiters[Dependency{MessageID: id}] != nil }

// IsAwaitedScope reports whether some pending message waits for a Close to take effect.
func (p *Pool) IsAwaitedScope(closeID wire.Hash) bool {
	return p.waiters[Dependency{Scope: closeID}] != nil
}

// Remove deletes the message with an ID, if it is pending.
func (p *Pool) Remove(id wire.Hash) {
	pending := p.byID[id]
	if pending == nil {
		return
	}
	delete(p.byID, id)
	p.removeFromQueue(pending)
	if pending.quota != nil {
		pending.quota.messages.Remove(pending.quotaElement)
		pending.quota.byteCount -= len(pending.Bytes())
	}
}

func (p *Pool) removeFromQueue(pending *PendingMessage) {
	pending.queue.Remove(pending.queueElement)
	if pending.queue != &p.readyQueue && pending.queue.Len() == 0 {
		delete(p.waiters, pending.dependency)
	}
}

func (p *Pool) moveToReadyQueue(pending *PendingMessage) {
	p.removeFromQueue(pending)
	pending.queue = &p.readyQueue
	pending.queueElement = p.readyQueue.PushBack(pending)
}

// MarkDependentsReady queues the messages that wait for dependency for a retry.
func (p *Pool) MarkDependentsReady(dependency Dependency) {
	for waiters := p.waiters[dependency]; waiters != nil && waiters.Len() > 0; {
		p.moveToReadyQueue(waiters.Front().Value.(*PendingMessage))
	}
}

// MarkAllReady queues every message that has a dependency for a retry.
func (p *Pool) MarkAllReady() {
	for _, pending := range p.listByArrival() {
		if pending.dependency != (Dependency{}) {
			p.moveToReadyQueue(pending)
		}
	}
}

// PopReady removes and returns the first message of the ready queue, or nil.
func (p *Pool) PopReady() *PendingMessage {
	if p.readyQueue.Len() == 0 {
		return nil
	}
	pending := p.readyQueue.Front().Value.(*PendingMessage)
	p.Remove(pending.ID)
	return pending
}

// ListMissingIDs returns up to limit IDs that pending messages wait for. Each
// owner gets an equal part, so that one flood cannot fill the list.
func (p *Pool) ListMissingIDs(limit int) []wire.Hash {
	var ids []wire.Hash
	countByQuota, limitPerQuota := map[*quota]int{}, limit/max(1, len(p.quotas))
	for _, pending := range p.listByArrival() {
		id := pending.dependency.MessageID
		if id == (wire.Hash{}) || p.byID[id] != nil || countByQuota[pending.quota] >= limitPerQuota || slices.Contains(ids, id) {
			continue
		}
		countByQuota[pending.quota]++
		ids = append(ids, id)
	}
	return ids
}

// listByArrival returns the pending messages in a deterministic order.
func (p *Pool) listByArrival() []*PendingMessage {
	return slices.SortedFunc(maps.Values(p.byID), func(a, b *PendingMessage) int { return cmp.Compare(a.arrivalIndex, b.arrivalIndex) })
}
