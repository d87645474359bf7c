package session

import (
	"context"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// stepLoop is the state that schedules steps. At most one step runs at a time,
// and all requests that arrive before the next begins are served by that one.
type stepLoop struct {
	isStarted    bool
	isRequested  bool
	isRunning    bool
	couldSign    bool      // in the last step
	wakeTime     time.Time // of wakeTimer; zero if that is not pending
	wakeTimer    Timer
	catchUpTimer Timer
}

// Start begins to step the machine, whenever its input changes or one of its timers expires.
func (s *Session) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stepLoop.isStarted = true
	s.stepLoop.catchUpTimer = s.config.Clock.AfterFunc(CatchUpTimeout, s.handleCatchUpTimeout)
	s.requestStep()
}

// requestStep schedules a step. The mutex must be held.
func (s *Session) requestStep() {
	loop := &s.stepLoop
	if !loop.isStarted || loop.isRequested {
		return
	}
	loop.isRequested = true
	if !loop.isRunning {
		s.config.Clock.AfterFunc(0, s.runRequestedSteps)
	}
}

// Step steps the machine on the caller's goroutine. If a step is running,
// it returns at once, and another follows that one.
func (s *Session) Step() {
	s.mu.Lock()
	s.stepLoop.isRequested = s.stepLoop.isStarted
	s.mu.Unlock()
	s.runRequestedSteps()
}

func (s *Session) runRequestedSteps() {
	loop := &s.stepLoop
	s.mu.Lock()
	for !loop.isRunning && loop.isRequested && s.canStep() {
		loop.isRunning = true
		s.mu.Unlock()
		s.runStep()
		s.mu.Lock()
		loop.isRunning = false
	}
	s.mu.Unlock()
}

func (s *Session) canStep() bool { return s.err == nil && !s.isDisconnected }

func (s *Session) runStep() {
	config := &s.config
	if config.Hooks.BeforeStep != nil {
		config.Hooks.BeforeStep()
	}
	result := s.stepAndPersist()
	for _, m := range result.ToPublish {
		config.Transport.Publish(m.Bytes())
	}
	if result.Heartbeat != nil {
		config.Transport.Publish(addPrefix(heartbeatPrefix, config.Codec.SignHeartbeat(result.Heartbeat, s.secret, s.ID())))
	}
	if config.Hooks.AfterStep != nil {
		config.Hooks.AfterStep(result)
	}
}

// stepAndPersist holds the mutex until the log has what the seat signed, so
// that no peer can fetch it earlier. If the step fails, the result has only Err.
func (s *Session) stepAndPersist() game.StepResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.canStep() {
		return game.StepResult{Err: s.err}
	}
	s.stepLoop.isRequested, s.snapshot = false, nil
	machine := s.machine
	status, wasDone := machine.Status(), machine.IsDone()
	result := machine.Step(s.now(), s.isCaughtUp)
	if s.log != nil {
		if err := s.log.Append(result.ToPersist, result.MustSync); err != nil {
			s.stats.StoreFailed, result.Err = true, err
		}
	}
	if result.Err != nil {
		s.setError(result.Err)
		return game.StepResult{Err: result.Err}
	}
	s.events.append(s.now(), result.Events)
	s.stats.SentCount += len(result.ToPublish)
	if afterPersist := s.config.Hooks.AfterPersist; afterPersist != nil {
		afterPersist(machine, result)
	}
	// A restarted player's first step changes its state, even if it sends nothing.
	canSign := s.isCaughtUp && !machine.NeedsSync()
	if len(result.ToPersist) > 0 || len(result.Events) > 0 || status != machine.Status() || canSign != s.stepLoop.couldSign {
		s.changed.NotifyAll()
	}
	s.stepLoop.couldSign = canSign
	if machine.IsDone() && !wasDone {
		s.requestSyncPass()
	}
	s.setWakeTimer(result.NextStepTime)
	return result
}

// setWakeTimer schedules a step at wakeTime, or none if that is zero.
func (s *Session) setWakeTimer(wakeTime time.Time) {
	loop := &s.stepLoop
	if wakeTime.Equal(loop.wakeTime) {
		return
	}
	stopTimers(loop.wakeTimer)
	loop.wakeTime = wakeTime
	if wakeTime.IsZero() {
		return
	}
	loop.wakeTimer = s.config.Clock.AfterFunc(wakeTime.Sub(s.now()), func() {
		s.mu.Lock()
		if loop.wakeTime.Equal(wakeTime) {
			loop.wakeTime = time.Time{}
		}
		s.mu.Unlock()
		s.Step()
	})
}

// handleCatchUpTimeout lets a node that needs no sync with another seat go on without a peer.
func (s *Session) handleCatchUpTimeout() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.machine.NeedsSync() {
		s.markCaughtUp()
	}
}

func (s *Session) markCaughtUp() {
	if !s.isCaughtUp {
		s.isCaughtUp = true
		s.changed.NotifyAll()
		s.requestStep()
	}
}

// WaitUntilCaughtUp waits until some peer has had no more messages to list,
// or until timeout has passed. It returns only ctx's error.
func (s *Session) WaitUntilCaughtUp(ctx context.Context, timeout time.Duration) error {
	s.waitWithTimeout(ctx, timeout, &s.changed, func() bool { return s.isCaughtUp || s.err != nil })
	return ctx.Err()
}
