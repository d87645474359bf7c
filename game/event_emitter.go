package game

import (
	"maps"
	"slices"
	"time"
)

// An eventEmitter turns the growth of a table into events, each emitted once,
// one round at a time. It emits a verdict again only if the verdict is revised.
type eventEmitter struct {
	table *Table

	epoch        *epoch
	round        int
	emittedCount int // events of this round
	isDone       bool
	needsSync    bool // the seat itself delays the table, so no wait is reported
	isCutOff     bool // the other seats may be playing without this one, so none is blamed
	stoppedRound int  // see [StopWaiting]

	waitStep      StepID // see [Viewpoint]
	waitStartTime time.Time

	// What has been emitted.
	announced     map[announcement]bool
	seatsVersion  seatsVersion
	term          uint32
	convicted     map[SeatID]bool
	verdicts      []verdictVersion // by round
	wait          Wait
	hasRosterFork bool
}

// A verdictVersion changes whenever a round's verdict must be emitted again.
type verdictVersion struct {
	status   Status
	revision int
}

func newEventEmitter(t *Table) eventEmitter {
	return eventEmitter{table: t, epoch: t.path[0], round: 1, announced: map[announcement]bool{}, convicted: map[SeatID]bool{}}
}

// isCaughtUp reports whether the emitter has reached the last roster.
func (e *eventEmitter) isCaughtUp() bool { return e.epoch == e.table.epoch }

func (e *eventEmitter) isOnPath() bool {
	path := e.table.path
	return e.epoch.Depth() < len(path) && path[e.epoch.Depth()] == e.epoch
}

// appendEvents appends the events that are due, and advances by at most one round or roster.
func (e *eventEmitter) appendEvents(events []Event, clock *timers) []Event {
	t := e.table
	e.rewindToPath()
	events = e.appendSeatEvents(events)
	if t.IsCalledOff() {
		return e.appendEnded(events)
	}
	if !t.HasRoster() {
		return e.appendWaitingEvent(events, clock, t.computeSeatingWait())
	}
	events = e.appendElectionAndConvictions(events)
	progress := e.epoch.computeProgress(e.round)
	if progress.Wait.Step != e.waitStep {
		e.waitStep, e.waitStartTime = progress.Wait.Step, clock.now
	}
	events = append(events, progress.Events[min(e.emittedCount, len(progress.Events)):]...)
	e.emittedCount = len(progress.Events)
	events = e.appendRevisedVerdicts(events)
	hasSuccessor := e.epoch.isClosedAt(e.round) && !e.epoch.next.isEnd()
	switch {
	case hasSuccessor && e.epoch.next.FirstRound() == e.round:
		return e.enterSuccessor(events)
	case progress.IsUnplayed:
		return e.appendEnded(events)
	case len(e.verdicts) < e.round:
		e.isDone = false
		if !e.isVerdictDue(progress, clock) {
			return e.appendWaitingEvent(events, clock, progress.Wait)
		}
		report := t.BuildReport(e.round)
		if verdict := report.BaseVerdict(); (e.isCutOff || e.stoppedRound == e.round) && verdict.Status == Unfinished {
			verdict.Reason = "this node is cut off from most seats, which may have finished the round"
		}
		events = append(events, report)
		e.verdicts = append(e.verdicts, verdictVersion{report.BaseVerdict().Status, progress.Revision})
	}
	if hasSuccessor {
		return e.enterSuccessor(events)
	}
	e.isDone = e.round >= e.epoch.lastRound()
	if !e.isDone {
		e.enterRound(e.round + 1)
	}
	return events
}

// enterRound makes round the next whose events and verdict are emitted.
func (e *eventEmitter) enterRound(round int) {
	e.round, e.emittedCount, e.isDone, e.wait = round, 0, false, Wait{}
	e.verdicts = e.verdicts[:round-1]
}

func (e *eventEmitter) enterSuccessor(events []Event) []Event {
	e.epoch, e.term = e.epoch.next, 0
	maps.DeleteFunc(e.announced, func(a announcement, _ bool) bool {
		return a.seat.WasSeated() && !slices.Contains(e.epoch.Seats(), a.seat)
	})
	e.enterRound(e.epoch.FirstRound())
	return append(events, e.epoch.describeChange())
}

// rewindToPath returns to the last round that is still on the followed path,
// after a Close has been overridden.
func (e *eventEmitter) rewindToPath() {
	for !e.isOnPath() {
		round := e.epoch.closing.Round
		e.epoch = e.epoch.parent
		e.enterRound(round)
	}
	if e.round > e.epoch.lastRound() && e.epoch.next != nil {
		e.enterRound(e.epoch.lastRound())
	}
}

func (e *eventEmitter) appendEnded(events []Event) []Event {
	if !e.isDone {
		events = append(events, Ended{e.round - 1})
	}
	e.isDone = true
	return events
}

func (e *eventEmitter) appendElectionAndConvictions(events []Event) []Event {
	roster := e.epoch
	if e.term != roster.Term() {
		e.term = roster.Term()
		events = append(events, Elected{roster.Seats()[roster.Caller()].Nick})
	}
	for seat := range roster.ConvictedBy(e.round).All() {
		if id := roster.Seats()[seat].ID; !e.convicted[id] {
			e.convicted[id] = true
			events = append(events, roster.ListConvictions(NewSeatSet(seat))[0])
		}
	}
	return events
}

// An announcement is one event about one application.
type announcement struct {
	seat      *Seat
	eventName string
}

// appendSeatEvents emits each application's arrival and end once. An earlier
// roster's are not emitted, since its [MembershipChange] has them.
func (e *eventEmitter) appendSeatEvents(events []Event) []Event {
	t, roster := e.table, e.epoch
	version := seatsVersion{roster, t.tableMessageCount}
	if version == e.seatsVersion {
		return events
	}
	e.seatsVersion = version
	announce := func(seat *Seat, event Event) {
		if key := (announcement{seat, event.EventName()}); !e.announced[key] {
			e.announced[key] = true
			events = append(events, event)
		}
	}
	for index, seat := range roster.Seats() {
		announce(seat, Seated{seat.Nick, seat.Card.Fingerprint(), index + 1, t.Charter().SeatCount})
	}
	if !e.isCaughtUp() {
		return events
	}
	for _, seat := range t.members.Applicants() {
		isCurrent := slices.Contains(roster.Seats(), seat) || (!t.HasRoster() && e.announced[announcement{seat, Seated{}.EventName()}])
		switch {
		case isCurrent && seat.HasDeparted():
			announce(seat, Departed{seat.Nick})
		case isCurrent && roster.IsRemoved(seat):
			announce(seat, Removed{seat.Nick})
		}
	}
	for _, seat := range t.listAdmissibleApplicants() {
		if t.HasRoster() || t.needsApproval(seat) {
			announce(seat, t.describeApplication(seat))
		}
	}
	return events
}

// A seatsVersion changes whenever appendSeatEvents may have something to emit.
type seatsVersion struct {
	epoch             *epoch
	tableMessageCount int
}

// isVerdictDue reports whether the round's verdict should be emitted now. The
// seats' confirmations are worth a short wait, since a false one convicts its author.
func (e *eventEmitter) isVerdictDue(progress Progress, clock *timers) bool {
	charter, wait := e.table.Charter(), progress.Wait
	switch {
	case progress.IsFinal || e.stoppedRound == e.round || (progress.Status == Finished && e.epoch.next != nil):
		return true
	case progress.IsAwaitingConfirmations:
		return clock.hasExpired(Timer{Label: "confirmations", Step: StepID{Round: uint32(e.round)}}, 2*charter.MessageTimeout)
	default:
		timeout := wait.ExpectedDuration + charter.CallerTimeout + 2*charter.MessageTimeout
		return !wait.IsUnbounded && clock.hasExpired(Timer{Label: "round timeout", Step: wait.Step}, timeout)
	}
}

// appendRevisedVerdicts emits again each verdict whose version has changed: a
// round that timed out has ended after all, or evidence of a fork has arrived.
func (e *eventEmitter) appendRevisedVerdicts(events []Event) []Event {
	t := e.table
	if hasRosterFork := t.hasRosterFork(); hasRosterFork != e.hasRosterFork {
		e.hasRosterFork = hasRosterFork
		for index := range e.verdicts {
			t.dirtyRounds[uint32(index+1)] = true
		}
	}
	if len(t.dirtyRounds) == 0 {
		return events
	}
	dirtyRounds := slices.Sorted(maps.Keys(t.dirtyRounds))
	clear(t.dirtyRounds)
	for _, round := range dirtyRounds {
		index := int(round) - 1
		if index < 0 || index >= len(e.verdicts) {
			continue
		}
		progress := t.findEpoch(index + 1).computeProgress(index + 1)
		version := verdictVersion{progress.Status, progress.Revision}
		if e.hasRosterFork {
			version.status = Forked
		}
		if version.status == Unfinished && e.verdicts[index].status == Void {
			// A void round is the last. It is being played after all, so its verdict is pending again.
			e.verdicts = e.verdicts[:index]
		} else if version != e.verdicts[index] {
			e.verdicts[index] = version
			events = append(events, t.BuildReport(index+1))
		}
	}
	return events
}

// appendWaitingEvent reports wait once, when it has lasted longer than expected.
func (e *eventEmitter) appendWaitingEvent(events []Event, clock *timers, wait Wait) []Event {
	if wait.Description == "" || e.needsSync || e.isCutOff {
		return events
	}
	delay := wait.ExpectedDuration + min(waitingEventDelay, e.table.Charter().MessageTimeout/2)
	if !clock.hasExpired(Timer{Label: "waiting event", Step: wait.Step}, delay) || wait == e.wait {
		return events
	}
	e.wait = wait
	return append(events, Waiting{wait.Description, e.epoch.Nicks(wait.PendingSeats)})
}
