package node

import (
	"context"
	"time"

	"github.com/tombola-p2p/tombola/node/session"
)

// systemClock implements [session.Clock] with package time. A call with no delay
// goes to a worker goroutine if that is idle, because a new goroutine for each
// step would grow its stack again, which costs as much as a signature.
type systemClock struct{ immediateCalls chan func() }

func newSystemClock() systemClock { return systemClock{make(chan func())} }

func (systemClock) Now() time.Time { return time.Now() }

func (c systemClock) AfterFunc(delay time.Duration, f func()) session.Timer {
	if delay == 0 {
		select {
		case c.immediateCalls <- f:
			return firedTimer{}
		default:
		}
	}
	return time.AfterFunc(delay, f)
}

// runWorker runs immediate calls until ctx is done.
func (c systemClock) runWorker(ctx context.Context) {
	for {
		select {
		case f := <-c.immediateCalls:
			f()
		case <-ctx.Done():
			return
		}
	}
}

// A firedTimer is a call that has already started.
type firedTimer struct{}

func (firedTimer) Stop() bool { return false }
