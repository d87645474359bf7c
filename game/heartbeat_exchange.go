package game

import (
	"slices"
	"time"
)

const (
	// maxRunsPerSeat bounds the runs of one seat that a node tracks. With more
	// than one, a replayed run cannot displace the live one.
	maxRunsPerSeat = 8
	// heartbeatBurst is how many heartbeats of one run may arrive together.
	heartbeatBurst  = 8
	maxSyncInterval = 250 * time.Millisecond
)

// interval returns the time between two requests of this kind, and between two
// answers to them. A few lost heartbeats must not end a contact.
func (r HeartbeatRequest) interval(messageTimeout time.Duration) time.Duration {
	if r == SyncRequest {
		return min(messageTimeout/8, maxSyncInterval)
	}
	return messageTimeout / 8
}

// A heartbeatExchange is a node's side of the heartbeat protocol: which heartbeats it
// accepts, and when it sends one.
type heartbeatExchange struct {
	nonce         uint64
	started       time.Time
	uptime        time.Duration // in the last heartbeat
	lastSent      time.Time
	lastRequested time.Time
	runs          map[SeatID][]remoteRun
	// pendingRequest is the strongest request that is not answered yet.
	pendingRequest HeartbeatRequest
}

// A remoteRun is what a node has received from one run of a seat.
type remoteRun struct {
	nonce       uint64
	uptime      time.Duration    // the highest
	request     HeartbeatRequest // the last
	requestedAt time.Time        // when that arrived
	refillAt    time.Time        // when its token bucket is full again
}

// isIdle reports whether the run has missed two heartbeats at the rate of its last
// request. A run that is waiting for an echo is never idle, so it is never displaced.
func (r *remoteRun) isIdle(now time.Time, messageTimeout time.Duration) bool {
	return now.Sub(r.refillAt) > 2*r.request.interval(messageTimeout)
}

// accept returns h's run, or nil if h is a replay or exceeds the rate limit.
func (e *heartbeatExchange) accept(h *Heartbeat, now time.Time, messageTimeout time.Duration) *remoteRun {
	runs := e.runs[h.Author]
	index := slices.IndexFunc(runs, func(r remoteRun) bool { return r.nonce == h.Nonce })
	if index < 0 {
		if len(runs) == maxRunsPerSeat {
			idle := slices.IndexFunc(runs, func(r remoteRun) bool { return r.isIdle(now, messageTimeout) })
			if idle < 0 {
				return nil
			}
			runs = slices.Delete(runs, idle, idle+1)
		}
		index = len(runs)
		e.runs[h.Author] = append(runs, remoteRun{nonce: h.Nonce, uptime: -1, refillAt: now})
	}
	r, cost := &e.runs[h.Author][index], SyncRequest.interval(messageTimeout)/2 // a request and an answer in each interval
	if h.Uptime <= r.uptime || r.refillAt.Sub(now) >= heartbeatBurst*cost {
		return nil
	}
	r.uptime = h.Uptime
	r.refillAt = maxTime(r.refillAt, now).Add(cost)
	return r
}

// ReceiveHeartbeat takes a heartbeat from a peer. It reports whether the
// heartbeat is new and should be relayed, and whether Step must follow.
func (m *Machine) ReceiveHeartbeat(h *Heartbeat, now time.Time) (isNew, needsStep bool) {
	e, messageTimeout := &m.exchange, m.table.Charter().MessageTimeout
	isOwnKey := m.signingKey != nil && h.Author == m.selfID
	if m.table.members.FindApplicant(h.Author) == nil || (isOwnKey && h.Nonce == e.nonce) {
		return false, false
	}
	run := e.accept(h, now, messageTimeout)
	if run == nil || m.signingKey == nil {
		return run != nil, false
	}
	// Of two processes with one key, only the one that has just started must stop.
	if h.Request == SyncRequest || (h.Request == ProbeRequest && !isOwnKey) {
		needsStep = h.Request > e.pendingRequest
		run.request, run.requestedAt = h.Request, now
		e.pendingRequest = max(e.pendingRequest, h.Request)
	}
	index := slices.IndexFunc(h.Echoes, func(echo Echo) bool { return echo.Seat == m.selfID && echo.Nonce == e.nonce })
	if index < 0 || e.lastSent.IsZero() {
		return true, needsStep
	}
	if isOwnKey {
		m.hasDuplicateSigner = true
		return true, true
	}
	echo := h.Echoes[index]
	m.contact.recordEcho(h.Author, echoRecord{e.started.Add(echo.Uptime), now, h.ForcedCount})
	if echo.Summary == nil {
		return true, needsStep
	}
	if _, isSeated := m.table.SeatOf(h.Author); m.recovery != nil && isSeated {
		m.recovery.summaries[h.Author] = *echo.Summary
	}
	if m.isAwaitingAcknowledgement() && echo.Summary.Count >= m.table.messageCountByAuthor[m.selfID] {
		m.presence.acknowledgedBy[h.Author] = true
	}
	return true, true
}

// buildDueHeartbeat returns the heartbeat that is due, or nil, and schedules the next.
func (m *Machine) buildDueHeartbeat(now time.Time) *Heartbeat {
	e, messageTimeout := &m.exchange, m.table.Charter().MessageTimeout
	request := NoRequest
	if m.NeedsSync() || m.isAwaitingAcknowledgement() {
		request = SyncRequest
	} else if m.contact.needsProbe {
		request = ProbeRequest
	}
	if m.signingKey == nil || max(request, e.pendingRequest) == NoRequest {
		return nil
	}
	if e.lastSent.IsZero() {
		e.started = now
	}
	// An answer does not delay a request, or first contact could take half a message timeout.
	isDue := func(r HeartbeatRequest, last time.Time) bool {
		return r != NoRequest && (last.IsZero() || m.timers.hasReached(last.Add(r.interval(messageTimeout))))
	}
	switch {
	case isDue(request, e.lastRequested):
		e.lastRequested = now
		m.timers.scheduleStep(now.Add(request.interval(messageTimeout)))
	case isDue(e.pendingRequest, e.lastSent):
		request = NoRequest
	default:
		return nil
	}
	e.lastSent, e.pendingRequest = now, NoRequest
	e.uptime = max(e.uptime+1, now.Sub(e.started))
	return &Heartbeat{Author: m.selfID, Nonce: e.nonce, Uptime: e.uptime, Request: request, Echoes: m.buildEchoes(now), ForcedCount: m.table.countForcedOnPath()}
}

// buildEchoes answers every recent request, also one that was answered before,
// since that heartbeat may be lost or overtaken.
func (m *Machine) buildEchoes(now time.Time) (echoes []Echo) {
	for _, applicant := range m.table.members.Applicants() {
		for _, run := range m.exchange.runs[applicant.ID] {
			if run.request == NoRequest || now.Sub(run.requestedAt) > m.table.Charter().MessageTimeout/4 {
				continue
			}
			echo := Echo{Seat: applicant.ID, Nonce: run.nonce, Uptime: run.uptime}
			if run.request == SyncRequest {
				echo.Summary = new(m.table.summarizeLog(applicant.ID))
			}
			echoes = append(echoes, echo)
		}
	}
	return echoes[:min(len(echoes), maxEchoes)]
}
