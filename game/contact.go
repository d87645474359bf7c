package game

import (
	"maps"
	"slices"
	"time"
)

// contact runs the timers that accuse a seat. A node is in contact with another
// for half a message timeout after each new echo from it. A suspend needs no
// detection here: the clock jumps past that time.
type contact struct {
	messageTimeout time.Duration
	echoes         map[SeatID]echoRecord // the last from each key
	timers         map[Timer]*contactTimer
	// hasNewInput says that an echo, a message or a new roster has arrived since the
	// last step. Without one, a lost contact stays lost although its timer is replaced.
	hasNewInput bool
	needsProbe  bool // in this step
}

type echoRecord struct {
	requestTime, receiveTime time.Time
	forcedCount              int // see [Heartbeat]
}

// A contactQuorum is the seats with most of which a timer needs contact.
type contactQuorum struct {
	seats          []*Seat // the roster
	peers          SeatSet
	assumedPresent SeatSet // count as in contact without an echo
}

type contactTimer struct {
	quorum                contactQuorum
	createTime, startTime time.Time
	contactEndTime        time.Time     // unless more echoes arrive
	expiredTimeout        time.Duration // the longest that it has reached, or -1
	isQueried             bool          // in this step
}

func newContact(messageTimeout time.Duration) contact {
	return contact{messageTimeout: messageTimeout, echoes: map[SeatID]echoRecord{}, timers: map[Timer]*contactTimer{}}
}

// beginStep discards the timers that the last step did not query.
func (c *contact) beginStep() {
	c.needsProbe = false
	maps.DeleteFunc(c.timers, func(_ Timer, t *contactTimer) bool { return !t.isQueried })
	for _, t := range c.timers {
		t.isQueried = false
	}
}

// recordEcho records that author has answered a request. The bound on the round
// trip limits what a relay gains by delaying echoes.
func (c *contact) recordEcho(author SeatID, echo echoRecord) {
	roundTrip := echo.receiveTime.Sub(echo.requestTime)
	if !echo.requestTime.After(c.echoes[author].requestTime) || roundTrip < 0 || roundTrip > 2*c.messageTimeout {
		return
	}
	c.echoes[author], c.hasNewInput = echo, true
	for _, t := range c.timers {
		c.updateTimer(t, echo.receiveTime)
	}
}

// findReachableSeats returns those of seats that are in contact at now.
func (c *contact) findReachableSeats(seats []*Seat, now time.Time) (reachable SeatSet) {
	for index, seat := range seats {
		if c.echoes[seat.ID].receiveTime.Add(c.messageTimeout / 2).After(now) {
			reachable |= NewSeatSet(index)
		}
	}
	return reachable
}

// updateTimer restarts t if contact with a majority of its peers begins at now.
// The first half of a message timeout needs none, since probes are sent only on demand.
func (c *contact) updateTimer(t *contactTimer, now time.Time) {
	hadContact := t.contactEndTime.After(now)
	receiveTimes := make([]time.Time, 0, len(t.quorum.seats))
	for seat := range t.quorum.peers.All() {
		if t.quorum.assumedPresent.Has(seat) {
			receiveTimes = append(receiveTimes, now)
		} else {
			receiveTimes = append(receiveTimes, c.echoes[t.quorum.seats[seat].ID].receiveTime)
		}
	}
	if len(receiveTimes) == 0 {
		receiveTimes = append(receiveTimes, now)
	}
	slices.SortFunc(receiveTimes, time.Time.Compare)
	t.contactEndTime = receiveTimes[(len(receiveTimes)-1)/2].Add(c.messageTimeout / 2)
	if !hadContact && t.contactEndTime.After(now) && now.Sub(t.createTime) > c.messageTimeout/2 {
		t.startTime = now
	}
}

// hasTimedOut implements [PlayerContext.HasTimedOut].
func (c *contact) hasTimedOut(clock *timers, key Timer, timeout time.Duration, quorum contactQuorum) bool {
	now, t := clock.now, c.timers[key]
	if t == nil {
		t = &contactTimer{createTime: now, startTime: now, expiredTimeout: -1}
		c.timers[key] = t
	}
	t.isQueried, t.quorum = true, quorum
	if timeout <= t.expiredTimeout {
		return true
	}
	c.updateTimer(t, now)
	if t.contactEndTime.After(now) && clock.hasReached(t.startTime.Add(timeout)) {
		t.expiredTimeout = timeout
		return true
	}
	if clock.hasReached(t.createTime.Add(min(timeout, c.messageTimeout) / 4)) {
		c.needsProbe = true
	}
	return false
}

// isLost reports whether some timer's probes have had no majority's echo for a message timeout.
func (c *contact) isLost(now time.Time) bool {
	for _, t := range c.timers {
		if t.isQueried && t.expiredTimeout < 0 && now.Sub(t.createTime) >= c.messageTimeout && now.Sub(t.contactEndTime) >= c.messageTimeout/2 {
			return true
		}
	}
	return false
}
