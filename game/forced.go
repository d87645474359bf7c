package game

import (
	"cmp"
	"errors"
	"time"

	"github.com/tombola-p2p/tombola/game/wire"
)

// When a majority has vanished, no roster can be closed by agreement. The owner's
// user may then force a successor, which each other node follows only if the old
// roster cannot go on without the owner.

// stallState is what the owner knows of a majority's absence.
type stallState struct {
	isStalled    bool // a majority is unreachable
	missingSeats SeatSet
	emittedRound int // of the last Stalled event
}

// A forcedOffer is a forced Close that a seat follows only with its user's consent.
type forcedOffer struct {
	isOpen     bool
	closeID    Hash // of the last [ConsentNeeded]
	ownerNick  string
	acceptedID Hash
}

// submitContinue executes [Continue].
func (m *Machine) submitContinue() error {
	switch {
	case m.NeedsSync():
		m.SkipSync()
	case m.presence.needsConsent:
		m.presence.needsConsent = false
	case m.offer.isOpen:
		m.offer.acceptedID = m.offer.closeID
	case !m.isOwner():
		return ErrNotOpener
	case !m.canForceSuccessor():
		return errors.New("no round is waiting for unreachable seats")
	default:
		m.requests.isForce = true
	}
	return nil
}

func (m *Machine) canForceSuccessor() bool {
	t := m.table
	if !m.isOwner() || !t.HasRoster() || m.epoch() != t.epoch || !t.describeSeatPolicy().CanAbandonRound {
		return false
	}
	progress := t.computeProgress(m.Round())
	return progress.Status == Unfinished && !progress.IsUnplayed
}

// forceSuccessorIfDue probes the seats while the round is overdue or the user has
// asked to continue, and forces a successor if both hold and a majority is missing.
func (m *Machine) forceSuccessorIfDue(events []Event) []Event {
	t, timeout := m.table, m.table.Charter().MessageTimeout
	m.stall.isStalled = false
	if !m.canForceSuccessor() {
		m.requests.isForce = false
		return events
	}
	progress := t.computeProgress(m.Round())
	if !m.isOverdue(progress.Wait) && !m.requests.isForce {
		return events
	}
	reachable, isKnown := m.probeSeats(t.epoch, Timer{Label: "stall"}, timeout/2)
	reachable &^= m.selectSeatsByForcedCount(t.epoch, reachable, -1) // they are playing under another roster
	missing := t.AllSeats() &^ reachable &^ t.DepartedSeats()
	reachable |= m.findProxiedSeats(t.epoch)
	switch {
	case !isKnown:
	case t.IsMajority(reachable) && m.requests.isForce:
		m.requests.isForce = false
		events = append(events, ContinueRefused{})
	case t.IsMajority(reachable):
	case m.requests.isForce:
		m.requests.isForce = false
		m.forceSuccessor(missing)
	default:
		m.stall.isStalled, m.stall.missingSeats = true, missing
		if m.stall.emittedRound != m.Round() {
			m.stall.emittedRound = m.Round()
			events = append(events, Stalled{m.Round(), t.Nicks(missing)})
		}
	}
	return events
}

// isOverdue reports whether other seats have delayed wait for half a message timeout.
func (m *Machine) isOverdue(wait Wait) bool {
	delay := wait.ExpectedDuration
	if wait.IsUnbounded {
		delay = 0
	}
	isOwnWait := wait.PendingSeats == NewSeatSet(0)
	return !isOwnWait && m.timers.hasExpired(Timer{Label: "overdue", Step: wait.Step}, delay+m.table.Charter().MessageTimeout/2)
}

// probeSeats returns the seats of e that answer this seat's probes, including
// itself. The result is known once timer has run for duration.
func (m *Machine) probeSeats(e *epoch, timer Timer, duration time.Duration) (reachable SeatSet, isKnown bool) {
	m.contact.needsProbe = true
	reachable = e.selectSeatOf(m.selfID)
	timer.Term = m.timers.resumeCount // a suspend is not time without answers
	// A departed seat's node answers again once it has applied for the next roster.
	reachable |= m.contact.findReachableSeats(e.Seats(), m.timers.now) &^ e.DepartedSeats()
	return reachable, m.timers.hasExpired(timer, duration)
}

func (m *Machine) forceSuccessor(missing SeatSet) {
	t, round := m.table, m.Round()
	parent := t.epoch
	closing, isChange := m.planClosing(round, Forced, m.requests.isEnd, missing)
	if !isChange {
		closing, _ = m.planClosing(round, Forced, true, missing) // the remaining seats cannot play
	}
	m.signOnce(parent.Scope(), parent.BuildClose(closing))
	m.followForcedCloseOnSight()
}

// followForcedCloseOnSight follows a forced Close that needs no probe: the node's
// own, or any if it has no part in the decision.
func (m *Machine) followForcedCloseOnSight() {
	t := m.table
	parent := t.findForcedEpoch()
	if parent == nil {
		return
	}
	closeID := parent.FindForcedClosing().ID
	if (m.isProbingSeat() && m.selfID == parent.Owner()) || (!m.isProbingSeat() && t.pool.IsAwaitedScope(closeID)) {
		t.followForcedClose(parent, closeID)
		t.drainReadyQueue()
	}
}

// isProbingSeat reports whether the node has a seat in the last roster, and has signed no Depart.
func (m *Machine) isProbingSeat() bool {
	seat, isSeated := m.table.SeatOf(m.selfID)
	return isSeated && m.signingKey != nil && !m.table.Seats()[seat].HasDeparted()
}

// followForcedCloseIfDue follows a forced Close, if there is one and the current
// roster cannot go on. A seat that reaches a majority needs its user's consent,
// for which it appends a request to events.
func (m *Machine) followForcedCloseIfDue(events []Event) []Event {
	m.followForcedCloseOnSight()
	t, offer := m.table, &m.offer
	offer.isOpen = false
	parent := t.findForcedEpoch()
	if parent == nil || !m.isProbingSeat() {
		return events
	}
	closing := parent.FindForcedClosing()
	hasMajority, isKnown := m.probeMajority(parent.Owner())
	if !isKnown || (hasMajority && !m.isStranded(parent.Owner())) {
		return events
	}
	endsTable := closing.IsEnd || closing.FirstRound() > t.Charter().RoundCount // so does the last caller's Depart
	if !hasMajority || endsTable || m.presence.followsAlways || offer.acceptedID == closing.ID {
		t.followForcedClose(parent, closing.ID)
		t.drainReadyQueue()
		return events
	}
	offer.isOpen = true
	if offer.closeID != closing.ID {
		offer.closeID, offer.ownerNick = closing.ID, parent.Seats()[0].Nick
		events = append(events, ConsentNeeded{Joined: []string{}, ForcedBy: offer.ownerNick})
	}
	return events
}

// isStranded reports whether the last roster has no caller but author, the owner
// that has forced a successor, and no deal that it can still play.
func (m *Machine) isStranded(author SeatID) bool {
	t, round := m.table, m.table.rules.LastRound()
	hasCaller := t.WhitelistedSeats()&^t.DepartedSeats()&^t.selectSeatOf(author) != 0
	if hasCaller || t.ledger.IsConvicted(author) || m.NeedsSync() || t.rules.ComputeProgress(round).IsCommitted {
		return false
	}
	// A deal that a majority has accepted is final after one message timeout, without the caller.
	seat, _ := t.SeatOf(m.selfID)
	timer := Timer{Label: "stranded", Step: StepID{Round: uint32(round)}}
	return !t.activity.hasVoted(seat, round) || m.timers.hasExpired(timer, 2*t.Charter().MessageTimeout)
}

// findForcedEpoch returns the epoch with a forced Close that the node can still follow, or
// nil. It is an earlier one if its owner has not learnt that a proposed Close was final.
func (t *Table) findForcedEpoch() *epoch {
	if t.next != nil || len(t.unfollowedCloseIDs) == 0 {
		return nil
	}
	for e := t.epoch; ; e = e.parent {
		if closing := e.FindForcedClosing(); closing != nil && t.epochs[closing.ID] == nil && !e.hasPlayedAfter(closing.Round) {
			return e
		}
		if e.parent == nil || e.closing.Mode == Forced || e.hasRevealed || e.rules.ComputeProgress(e.FirstRound()).IsCommitted {
			return nil
		}
	}
}

// selectSeatOf returns the set of id's seat, which is empty if it has none.
func (e *epoch) selectSeatOf(id SeatID) SeatSet {
	if seat, isSeated := e.SeatOf(id); isSeated {
		return NewSeatSet(seat)
	}
	return 0
}

// probeMajority reports whether this seat reaches a majority of the current roster, less author.
func (m *Machine) probeMajority(author SeatID) (hasMajority, isKnown bool) {
	e := m.table.epoch
	reachable, isKnown := m.probeSeats(e, Timer{Label: "follow"}, e.Charter().MessageTimeout/2)
	reachable &^= m.selectSeatsByForcedCount(e, reachable, +1) // they have followed already
	return e.IsMajority(reachable&^e.selectSeatOf(author) | m.findProxiedSeats(e)), isKnown
}

// selectSeatsByForcedCount returns the other seats of e, among seats, that have followed
// fewer (order -1) or more (order +1) forced Close messages than this node.
func (m *Machine) selectSeatsByForcedCount(e *epoch, seats SeatSet, order int) (selected SeatSet) {
	for seat := range seats.All() {
		id := e.Seats()[seat].ID
		if id != m.selfID && cmp.Compare(m.contact.echoes[id].forcedCount, m.table.countForcedOnPath()) == order {
			selected |= NewSeatSet(seat)
		}
	}
	return selected
}

// findProxiedSeats returns the seats of e for which this seat can finish the current round.
func (m *Machine) findProxiedSeats(e *epoch) SeatSet {
	proxy, isProxy := m.Player().(Proxy)
	if !isProxy || m.epoch() != e {
		return 0
	}
	return proxy.FindProxiedSeats(m.Round())
}

// sendFollowIfDue makes sure that the scope of the owner's forced Close has a
// message. A log or transcript that holds one has followed that Close.
func (m *Machine) sendFollowIfDue() {
	for _, e := range []*epoch{m.table.epoch, m.table.next} {
		if e != nil && e.closing != nil && e.closing.Mode == Forced && e.parent.Owner() == m.selfID {
			m.signOnce(e.Scope(), UnsignedMessage{Kind: wire.KindFollow})
		}
	}
}
