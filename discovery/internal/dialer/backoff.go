package dialer

import (
	"math/rand/v2"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

// ComputeRedialDelay returns the delay, with jitter, after failureCount
// consecutive failed dials.
func ComputeRedialDelay(failureCount int) time.Duration {
	delay := min(MinRedialDelay<<min(failureCount, 8), maxRedialDelay)
	return delay/2 + rand.N(delay/2)
}

// FinishDial records that dial ended at now with err, and schedules the
// earliest next dial to the same node.
func (d *Dialer) FinishDial(dial Dial, err error, now time.Time) {
	c := dial.contact
	if err != nil {
		c.failureCount++
	} else {
		d.timeoutMargin = min(4*now.Sub(c.dialStartTime), 2*Timeout)
	}
	c.dialStartTime = time.Time{}
	delay := ComputeRedialDelay(c.failureCount)
	if now.Sub(c.lastSeen) > inactivityThreshold {
		delay = inactiveRedialDelay
	}
	c.nextDialTime = now.Add(delay)
}

// shortenBackoff moves a redial of c to at most MinRedialDelay after now.
func (c *contact) shortenBackoff(now time.Time) {
	if c.failureCount > 0 && c.nextDialTime.Sub(now) > MinRedialDelay {
		c.nextDialTime = now.Add(MinRedialDelay)
	}
}

// ScaleSubscriptionTimeout doubles timeout for each consecutive subscription
// timeout of node id, up to four times. The count outlives a connection.
func (d *Dialer) ScaleSubscriptionTimeout(id peer.ID, timeout time.Duration) time.Duration {
	if c := d.contacts[id]; c != nil {
		return timeout << min(c.subscriptionTimeoutCount, 4)
	}
	return timeout
}

// CountSubscriptionTimeout records that a connection to node id is being closed
// for a missing subscription.
func (d *Dialer) CountSubscriptionTimeout(id peer.ID) {
	if c := d.contacts[id]; c != nil {
		c.subscriptionTimeoutCount++
	}
}

// ResetSubscriptionTimeouts records that node id is subscribed.
func (d *Dialer) ResetSubscriptionTimeouts(id peer.ID) {
	if c := d.contacts[id]; c != nil {
		c.subscriptionTimeoutCount = 0
	}
}
