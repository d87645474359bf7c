package game

import (
	"slices"
	"time"
)

// An Outbox signs and sends a seat's messages.
type Outbox interface {
	Send(UnsignedMessage)
}

// A PlayerContext gives a [Player] its seat, its secret, its timers and an
// outbox that sends at most one message for each step.
type PlayerContext struct {
	Seat   int
	Secret Secret

	machine         *Machine
	epoch           *epoch
	outbox          Outbox
	suppressedSteps map[StepID]bool       // at which the outbox sent nothing
	callerTimeouts  map[int]callerTimeout // by seat
	timerSuffix     string                // distinguishes a draining player's timers from the current one's
}

// A callerTimeout records a caller that this seat has voted to replace.
type callerTimeout struct {
	term         uint32
	messageCount int // of that caller, at the time
}

// HasSent reports whether the seat has used its one message for step.
func (c *PlayerContext) HasSent(step StepID) bool {
	return c.suppressedSteps[step] || c.epoch.IsSlotFilled(Slot{Author: c.machine.selfID, StepID: step})
}

// SendOnce signs content and adds it to the table. It does nothing if the seat
// has already sent a message for content.StepID.
func (c *PlayerContext) SendOnce(content UnsignedMessage) {
	if c.HasSent(content.StepID) {
		return
	}
	c.outbox.Send(content)
	if !c.HasSent(content.StepID) {
		c.suppressedSteps[content.StepID] = true
	}
}

// BuildViewpoint returns the seat's present viewpoint, for validating a command against its [State].
func (c *PlayerContext) BuildViewpoint() Viewpoint { return c.machine.buildViewpoint() }

// ExpectsClose reports whether the opener has reason to close the roster in the
// present round, so that a caller should give it a moment to do so.
func (c *PlayerContext) ExpectsClose() bool { return c.machine.expectsClose() }

// HasWaitingPlayer reports whether an applicant that is no witness could get a seat in the next roster.
func (c *PlayerContext) HasWaitingPlayer() bool {
	return slices.ContainsFunc(c.machine.table.listAdmissibleApplicants(), func(seat *Seat) bool { return !seat.Witness && c.machine.isApproved(seat) })
}

// RequestSync has the disk synced before this step's messages are published.
func (c *PlayerContext) RequestSync() { c.machine.mustSync = true }

// NeedsSync is [Machine.NeedsSync]. While it is true, the table may lack the
// seat's own last messages, so a player must reject commands that it would sign.
func (c *PlayerContext) NeedsSync() bool { return c.machine.NeedsSync() }

// HasTimerExpired reports whether timer has run for duration. If not, the
// player is called again when it has.
func (c *PlayerContext) HasTimerExpired(timer Timer, duration time.Duration) bool {
	timer.Label += c.timerSuffix
	return c.machine.timers.hasExpired(timer, duration)
}

// HasTimedOut is HasTimerExpired for a timer that accuses a seat. It runs only
// while this seat is in contact with a majority of peers, which may include
// itself and departed seats, and restarts after an outage or a suspend. Once true, it stays so for
// as long as every step queries it.
func (c *PlayerContext) HasTimedOut(timer Timer, timeout time.Duration, peers SeatSet) bool {
	timer.Label += c.timerSuffix
	quorum := contactQuorum{seats: c.epoch.Seats(), peers: peers, assumedPresent: NewSeatSet(c.Seat) | c.epoch.DepartedSeats()}
	return c.machine.contact.hasTimedOut(&c.machine.timers, timer, timeout, quorum)
}

// VoteToReplaceCaller votes for the next caller. A caller that has been silent
// since its own replacement is no candidate, so that a table whose callers are
// all absent does not vote for ever.
func (c *PlayerContext) VoteToReplaceCaller() {
	t := c.epoch
	caller, unavailable := t.Caller(), t.ConvictedSeats()|t.DepartedSeats()
	if previous, exists := c.callerTimeouts[caller]; !exists || previous.term != t.Term() {
		c.callerTimeouts[caller] = callerTimeout{t.Term(), t.activity.countMessages(caller)}
	}
	shouldVote := unavailable.Has(caller)
	for other := range (t.WhitelistedSeats() &^ unavailable &^ NewSeatSet(caller)).All() {
		previous, exists := c.callerTimeouts[other]
		shouldVote = shouldVote || !exists || other == c.Seat || previous.messageCount != t.activity.countMessages(other)
	}
	if vote, exists := t.BuildVote(unavailable); exists && shouldVote {
		c.SendOnce(vote)
	}
}
