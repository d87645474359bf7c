package game

import (
	"errors"
	"time"
)

// ErrRemoved stops a node whose seat the opener has freed.
var ErrRemoved = errors.New("the opener has removed this seat from the table")

// A RefusedError says why a Join got no seat.
type RefusedError struct{ error }

func (e *RefusedError) Unwrap() error { return e.error }

// presence is the state of a node's own application for a seat.
type presence struct {
	isChecked bool // this run has applied again if it had to
	isLeaving bool // the user has asked to leave
	hasLeft   bool
	refusal   error // returned once the application is withdrawn

	needsConsent  bool // see [ConsentNeeded]
	followsAlways bool

	hasSentLastMessage bool // in this run
	isUnsynced         bool // it departs without a sync, so its log may lack a vote
	acknowledgedBy     map[SeatID]bool
}

// HasLeft reports whether the node has executed [Leave], and may exit.
func (m *Machine) HasLeft() bool { return m.presence.hasLeft }

// submitLeave executes [Leave].
func (m *Machine) submitLeave() {
	m.presence.isLeaving = true
	m.presence.hasLeft = m.presence.hasLeft || m.signingKey == nil
}

// skipSyncIfLeaving lets a restarted seat depart when no other seat answers.
func (m *Machine) skipSyncIfLeaving() {
	if m.presence.isLeaving && m.NeedsSync() && m.timers.hasExpired(Timer{Label: "sync before leaving"}, maxAcknowledgementDelay/2) {
		m.SkipSync()
		m.presence.isUnsynced = true
	}
}

// sendPresenceMessages sends the Return or Depart that is due.
func (m *Machine) sendPresenceMessages() {
	t, p := m.table, &m.presence
	own := t.members.FindApplicant(m.selfID)
	if own == nil {
		return
	}
	isFirstCheck := !p.isChecked
	p.isChecked = true
	hasEnded := own.HasDeparted() || t.IsRemoved(own)
	seat, isSeated := t.SeatOf(m.selfID)
	isDropped := own.WasSeated() && (!isSeated || t.Seats()[seat] != own)
	switch {
	case t.IsOver():
	case p.isLeaving || p.refusal != nil:
		m.departIfReady(own)
	case hasEnded && !isFirstCheck:
	case (hasEnded || isDropped) && !p.needsConsent && t.checkAdmission(own) == nil:
		m.signOnce(t.tableID, own.BuildReturn())
	case hasEnded:
		p.refusal = t.checkAdmission(own)
	case !own.WasSeated() && !own.HasPlayedBefore():
		p.refusal = t.checkAdmission(own)
		if p.refusal != nil {
			m.departIfReady(own) // or the opener could later seat a node that has exited
		}
	case isSeated && t.HasRoster() && !t.CanContinue() && t.FindForcedClosing() == nil && m.isBetweenRounds():
		m.departIfReady(own) // see epoch.isDeserted
	}
}

// isBetweenRounds reports whether the node has shown every round that can still finish.
func (m *Machine) isBetweenRounds() bool {
	t := m.table
	return m.epoch() == t.epoch && m.Round() == t.rules.LastRound() && !t.computeProgress(m.Round()).IsCommitted
}

// departIfReady departs once the player has finished its part of the round.
func (m *Machine) departIfReady(own *Seat) {
	if own.HasDeparted() || !m.emitter.isCaughtUp() {
		return
	}
	leaver, hasPreparation := m.getOrAddCurrentPlayer().(Leaver)
	if hasPreparation && !m.presence.isUnsynced && !m.epoch().isClosedAt(m.Round()) && !leaver.PrepareDeparture(m.Round()) {
		return
	}
	m.sendDepart(own)
}

func (m *Machine) sendDepart(own *Seat) {
	scope, round := m.table.tableID, 0
	if e := m.table.findLastEpochOf(own); e != nil {
		seat, _ := e.SeatOf(m.selfID)
		scope, round = e.Scope(), max(e.FirstRound(), e.activity.findLastVoteRound(seat)+1)
		if e.hasVoteInDescendant(own) {
			round = m.table.Charter().RoundCount + 1 // any earlier round would deny that vote
		}
	}
	if t := m.table; round > 0 && !t.isReconfigurable() {
		// A game can be won without a vote, and this Depart must not help to deny it.
		round = max(round, t.rules.LastRound())
		if t.rules.ComputeProgress(t.rules.LastRound()).IsCommitted {
			round = t.rules.LastRound() + 1
		}
	}
	if m.presence.isUnsynced && round > 0 {
		round = m.table.Charter().RoundCount + 1
	}
	m.signOnce(scope, own.BuildDepart(round))
	m.presence.hasSentLastMessage = true
}

// isAwaitingAcknowledgement reports whether the node is asking the seats if they hold its last message.
func (m *Machine) isAwaitingAcknowledgement() bool {
	return m.presence.isLeaving && !m.presence.hasLeft && m.presence.hasSentLastMessage
}

// updateHasLeft completes a departure when every remaining seat has acknowledged
// it. A seat that does not answer delays that only briefly: the others relay.
func (m *Machine) updateHasLeft() {
	t, p := m.table, &m.presence
	own := t.members.FindApplicant(m.selfID)
	if !p.isLeaving || p.hasLeft || (own != nil && !own.HasDeparted() && !t.IsOver()) {
		return
	}
	if len(m.unpublished) > 0 {
		p.hasSentLastMessage = true // one that ends the table takes the place of a Depart
	}
	timeout, pendingCount := min(maxAcknowledgementDelay, t.Charter().MessageTimeout), 0
	for _, seat := range t.ListStayingSeats() {
		if seat.ID != m.selfID && !p.acknowledgedBy[seat.ID] {
			pendingCount++
		}
	}
	if len(p.acknowledgedBy) > 0 {
		timeout /= 4
	}
	p.hasLeft = !m.isAwaitingAcknowledgement() || pendingCount == 0 || m.timers.hasExpired(Timer{Label: "acknowledgement"}, timeout)
}

// checkPresenceError returns why the node has lost its seat or got none, or nil.
func (m *Machine) checkPresenceError() error {
	t, p := m.table, &m.presence
	own := t.members.FindApplicant(m.selfID)
	if own == nil || !p.isChecked || p.isLeaving {
		return nil
	}
	// The delay lets the node publish its Depart.
	if p.refusal != nil && m.timers.hasExpired(Timer{Label: "refusal"}, 50*time.Millisecond) {
		if own.WasSeated() || own.HasPlayedBefore() {
			return p.refusal
		}
		return &RefusedError{p.refusal}
	}
	if _, isSeated := m.Seat(); p.refusal == nil && t.IsRemoved(own) && !isSeated && m.emitter.isCaughtUp() && len(m.listDrainingEpochs()) == 0 {
		return ErrRemoved
	}
	return nil
}

// checkConsent asks the user before the node plays under a roster in which most seats are new to it.
func (m *Machine) checkConsent(events []Event) []Event {
	e := m.epoch()
	seat, isSeated := m.Seat()
	if !isSeated || e.parent == nil || e.next != nil || e.activity.countMessages(seat) > 0 || m.presence.followsAlways {
		return events
	}
	previousSeat, wasSeated := e.parent.SeatOf(m.selfID)
	joined := e.describeChange().Joined
	if !wasSeated || previousSeat == e.closing.Author || 2*len(joined) <= len(e.Seats()) {
		return events
	}
	m.presence.needsConsent = true
	return append(events, ConsentNeeded{Joined: joined})
}
