package game

import (
	"crypto/ed25519"
	"errors"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game/wire"
)

// ErrDuplicateSigner means that this seat's key has signed a message that its
// log lacks. Signing more could contradict that message, and convict the seat.
var ErrDuplicateSigner = errors.New("this seat has signed messages that this home directory does not hold: " +
	"it is running elsewhere too, or the directory is an old copy; stop the other node, then start this one again")

// A Machine is one node at one table. It is not safe for concurrent use.
type Machine struct {
	table          *Table
	emitter        eventEmitter
	timers         timers
	exchange       heartbeatExchange
	contact        contact
	persistedCount int // messages of the table's log that a StepResult has listed

	// The remaining fields are unset for a watcher.
	signingKey         ed25519.PrivateKey
	selfID             SeatID
	secret             Secret
	middleware         OutboxMiddleware
	player             Player
	seatingPlayer      Player            // see [SeatingRules]
	drainingPlayers    map[*epoch]Player // see [Drainer]
	settings           []Setting
	unpublished        []*Message
	mustSync           bool
	hasDuplicateSigner bool
	presence           presence
	requests           ownerRequests
	stall              stallState
	offer              forcedOffer
	recovery           *recovery // nil unless the seat was restarted and has not synced
	connectivity       Connectivity
}

// A StepResult is what a node must do after a step, in this order: persist,
// sync the disk if MustSync is set, publish, and show the events.
type StepResult struct {
	ToPersist    []*Message
	MustSync     bool
	ToPublish    []*Message
	Heartbeat    *Heartbeat // nil if none is due
	Events       []Event
	NextStepTime time.Time // when to step again if nothing arrives; zero for never
	Err          error     // why the seat cannot continue
}

// NewMachine returns a watcher at t, whose present messages must be persisted
// already. With a store, which may be nil, old rounds are evicted from memory.
func NewMachine(t *Table, store MessageStore) *Machine {
	t.messages.SetStore(store)
	return &Machine{
		table: t, emitter: newEventEmitter(t), persistedCount: t.MessageCount(), connectivity: Connected,
		contact:  newContact(t.Charter().MessageTimeout),
		exchange: heartbeatExchange{runs: map[SeatID][]remoteRun{}},
		presence: presence{acknowledgedBy: map[SeatID]bool{}}, requests: ownerRequests{approvedIDs: map[Hash]bool{}},
	}
}

// An OutboxMiddleware wraps the outbox between a seat's player and its key.
type OutboxMiddleware func(t *Table, seat int, honest Outbox) Outbox

// AttachSeat makes the machine play the seat of secret. The table must hold every
// message that the seat has sent, from its Join on. middleware may be nil.
func (m *Machine) AttachSeat(secret Secret, middleware OutboxMiddleware) {
	m.signingKey, m.selfID, m.secret = secret.SigningKey(), secret.ID(), secret
	m.middleware = middleware
	m.table.SetViewer(m.selfID)
}

// Table returns the machine's table, for reading.
func (m *Machine) Table() *Table { return m.table }

// Round returns the round whose events the machine is emitting.
func (m *Machine) Round() int { return m.emitter.round }

// IsDone reports whether the machine has emitted the table's last verdict.
func (m *Machine) IsDone() bool { return m.emitter.isDone }

// epoch returns the epoch whose events the machine is emitting, and in which it plays.
func (m *Machine) epoch() *epoch { return m.emitter.epoch }

// Seat returns the index of the node's seat in the roster of [Machine.Round], if it has one.
func (m *Machine) Seat() (int, bool) {
	seat, isSeated := m.epoch().SeatOf(m.selfID)
	return seat, isSeated && m.signingKey != nil
}

// Role returns the role of the node's seat, if it has one.
func (m *Machine) Role() (Role, bool) {
	if seat, isSeated := m.Seat(); isSeated {
		return m.epoch().RoleOf(seat), true
	}
	return "", false
}

// hasActiveSeat reports whether the node has a seat from which it has not departed,
// by a Depart or by a forced Close.
func (m *Machine) hasActiveSeat() bool {
	seat, isSeated := m.Seat()
	return isSeated && !m.epoch().DepartedSeats().Has(seat)
}

// Player returns the seat's player under the roster of [Machine.Round], or nil if it has none.
func (m *Machine) Player() Player {
	e := m.epoch()
	if _, isSeated := m.Seat(); m.player != nil || !e.HasRoster() || !isSeated {
		return m.player
	}
	m.player = e.rules.NewPlayer(m.newPlayerContext(e))
	m.applySettings(m.player)
	return m.player
}

// newPlayerContext returns the context for the node's seat in the roster of e.
func (m *Machine) newPlayerContext(e *epoch) *PlayerContext {
	seat, _ := e.SeatOf(m.selfID)
	var outbox Outbox = signingOutbox{m, e.Scope()}
	if m.middleware != nil {
		outbox = m.middleware(m.table, seat, outbox)
	}
	return &PlayerContext{
		Seat: seat, Secret: m.secret, machine: m, epoch: e, outbox: outbox,
		suppressedSteps: map[StepID]bool{}, callerTimeouts: map[int]callerTimeout{},
	}
}

// ReceiveMessage ingests a message from a peer. [Machine.Step] must follow,
// unless [Machine.CanSkipStep].
func (m *Machine) ReceiveMessage(message *Message) IngestResult {
	result := m.table.queueMessage(message, false)
	m.contact.hasNewInput = m.contact.hasNewInput || result.IsNew()
	m.followForcedCloseOnSight() // before the successor's messages overflow the pool
	isOwnKey := m.signingKey != nil && message.Author == m.selfID
	if !isOwnKey || result == Duplicate || result == Rejected || m.table.lookupKind(message.Kind).IsDerived {
		return result
	}
	if m.recovery == nil {
		m.hasDuplicateSigner = true
	} else if result != Redundant && !slices.Contains(m.recovery.adoptedIDs, message.ID) {
		m.recovery.adoptedIDs = append(m.recovery.adoptedIDs, message.ID)
	}
	return result
}

// Step does everything that is due at now. The seat signs nothing unless maySign
// is set, which a restarted node leaves unset until it has synced with a peer;
// see also [Machine.StartRun].
func (m *Machine) Step(now time.Time, maySign bool) StepResult {
	// No seat may time out while its message is queued, and a sync must count queued messages.
	if m.timers.isDue(now) || m.recovery != nil || m.exchange.pendingRequest == SyncRequest {
		m.table.FlushBatch()
	}
	m.timers.beginStep(now, m.table.Charter().MessageTimeout/4)
	m.contact.beginStep()
	m.skipSyncIfLeaving()
	if m.recovery != nil && maySign {
		m.advanceRecovery()
	}
	m.emitter.needsSync = m.NeedsSync()
	m.emitter.isCutOff = m.connectivity == OutOfContact && len(m.epoch().Seats()) > 2
	m.table.resetReloadQuotas(&m.timers)

	var result StepResult
	for previous := (stepPosition{}); previous != m.computeStepPosition(); {
		previous = m.computeStepPosition()
		m.flushBatchIfDue()
		result.Events = m.followForcedCloseIfDue(result.Events)
		result.Err = m.checkFatalError()
		if result.Err == nil && m.signingKey != nil && maySign && m.recovery == nil {
			result.Events = m.sendDueMessages(result.Events)
		}
		result.Events = m.emitter.appendEvents(result.Events, &m.timers)
		if m.epoch() != previous.epoch {
			result.Events = m.enterEpoch(result.Events)
		}
	}
	m.updateHasLeft()
	m.collectOutput(&result)
	if result.Err == nil {
		result.Heartbeat = m.buildDueHeartbeat(now)
	}
	m.connectivity, m.contact.hasNewInput = m.computeConnectivity(now), false
	result.NextStepTime = m.timers.nextStepTime
	return result
}

// A stepPosition changes with each pass of a step that makes progress.
type stepPosition struct {
	messageCount, round int
	epoch               *epoch
}

func (m *Machine) computeStepPosition() stepPosition {
	return stepPosition{m.table.MessageCount(), m.Round(), m.epoch()}
}

// enterEpoch discards what belongs to the previous roster, whose steps the new one numbers again.
func (m *Machine) enterEpoch(events []Event) []Event {
	m.player = nil
	m.timers.reset()
	clear(m.contact.timers)
	m.contact.hasNewInput = true
	return m.checkConsent(events)
}

// collectOutput moves the messages to persist and to publish into result.
func (m *Machine) collectOutput(result *StepResult) {
	result.ToPersist = m.table.messages.Log().ListResident(m.persistedCount)
	m.table.evictRounds(m.Round(), m.persistedCount)
	m.persistedCount = m.table.MessageCount()
	result.ToPublish = m.unpublished
	result.MustSync = m.mustSync || slices.ContainsFunc(m.unpublished, func(message *Message) bool {
		return !m.table.lookupKind(message.Kind).IsDerived
	})
	m.unpublished, m.mustSync = nil, false
}

// checkFatalError returns the reason why the node cannot continue, or nil.
func (m *Machine) checkFatalError() error {
	if m.hasDuplicateSigner {
		return ErrDuplicateSigner
	}
	if err := m.table.messages.Err(); err != nil {
		return err
	}
	return m.checkPresenceError()
}

// sendDueMessages signs what is due, and appends the events that result to events.
func (m *Machine) sendDueMessages(events []Event) []Event {
	m.sendPresenceMessages()
	m.sendFollowIfDue()
	if m.isOwner() && !m.table.IsOver() {
		m.sendOwnerMessages()
	}
	m.sendDrainingMessages()
	if player := m.getOrAddSeatingPlayer(); player != nil {
		player.SendDueMessages(0)
	}
	if !m.hasActiveSeat() || !m.table.HasRoster() || m.presence.needsConsent || m.presence.isUnsynced {
		return events
	}
	// After an override the emitter returns to an earlier round, which may be evicted.
	if !m.emitter.isOnPath() || m.table.reloadRound(uint32(m.Round())) != nil {
		return events
	}
	m.sendCloseIfDue()
	if !m.epoch().isClosedAt(m.Round()) {
		m.Player().SendDueMessages(m.Round())
	}
	return m.forceSuccessorIfDue(events)
}

// signOnce signs content in scope, unless the seat has filled that slot.
func (m *Machine) signOnce(scope Hash, content UnsignedMessage) {
	if !m.table.hasSigned(scope, m.selfID, content.StepID) {
		signingOutbox{m, scope}.Send(content)
	}
}

// A signingOutbox is the honest [Outbox] for one scope.
type signingOutbox struct {
	machine *Machine
	scope   Hash
}

func (o signingOutbox) Send(content UnsignedMessage) {
	m := o.machine
	message := wire.Sign(m.signingKey, o.scope, content)
	m.table.RestoreMessage(message)
	m.unpublished = append(m.unpublished, message)
}
