package game

import "time"

// A Timer identifies a wait. Label distinguishes the timers of one step.
type Timer struct {
	Label string
	Step  StepID
	Term  uint32 // set on a timer that restarts with each caller
}

// timers measure waits on this node's own clock. A timer starts at its first
// query, and is discarded after a step of the machine that does not query it.
type timers struct {
	now, nextStepTime time.Time
	// The start times of the timers that this step and the previous one queried.
	startTimes, previousStartTimes map[Timer]time.Time
	// resumeCount is how many steps have come so late that the node was presumably suspended.
	resumeCount uint32
}

// beginStep starts a step at now. One that is more than maxLateness overdue counts as a resume.
func (ts *timers) beginStep(now time.Time, maxLateness time.Duration) {
	if ts.isDue(now.Add(-maxLateness)) {
		ts.resumeCount++
	}
	ts.now, ts.nextStepTime = now, time.Time{}
	clear(ts.previousStartTimes)
	ts.previousStartTimes, ts.startTimes = ts.startTimes, ts.previousStartTimes
	if ts.startTimes == nil {
		ts.startTimes = map[Timer]time.Time{}
	}
}

// reset stops every timer.
func (ts *timers) reset() {
	clear(ts.startTimes)
	clear(ts.previousStartTimes)
}

// isDue reports whether a timer of the last step has expired by now.
func (ts *timers) isDue(now time.Time) bool {
	return !ts.nextStepTime.IsZero() && !now.Before(ts.nextStepTime)
}

// hasExpired reports whether timer has run for duration. If not, it schedules a step for then.
func (ts *timers) hasExpired(timer Timer, duration time.Duration) bool {
	start, isRunning := ts.startTimes[timer]
	if !isRunning {
		start, isRunning = ts.previousStartTimes[timer]
		if !isRunning {
			start = ts.now
		}
		ts.startTimes[timer] = start
	}
	return ts.hasReached(start.Add(duration))
}

// hasReached reports whether deadline has come. If not, it schedules a step for then.
func (ts *timers) hasReached(deadline time.Time) bool {
	if !deadline.After(ts.now) {
		return true
	}
	ts.scheduleStep(deadline)
	return false
}

func (ts *timers) scheduleStep(stepTime time.Time) {
	if ts.nextStepTime.IsZero() || stepTime.Before(ts.nextStepTime) {
		ts.nextStepTime = stepTime
	}
}

func maxTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
