package discovery

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// publisher is the state of this node's own record.
type publisher struct {
	record            *presence.Record // the last one signed
	signedAt          time.Time
	priority          publishPriority
	dueTime           time.Time
	isPriorityCurrent bool // priority is up to date with the view

	conflictingOwnRecord *presence.Record // a record from a previous run that supersedes the current one
	seqBumpLimiter       *rate.Limiter    // two running nodes with one identity would otherwise bump Seq forever
}

// publishPriority is how soon other nodes need a new record.
type publishPriority int

const (
	priorityNone      publishPriority = iota
	priorityLow                       // only the peer graph would differ
	priorityTopology                  // other nodes would misjudge which nodes are live
	priorityImmediate                 // this node itself has changed
)

// computePublishPriority compares this node's current presence with its last
// published record.
func (s *Service) computePublishPriority() publishPriority {
	current, published := &s.view.Self().Presence, s.own.record.Presence
	freeSeatsChanged := published.Table.FreeSeatCount != current.Table.FreeSeatCount
	if !current.IsOpener() {
		published.Table.FreeSeatCount = current.Table.FreeSeatCount // only the opener publishes a new seat count immediately
	}
	if !current.EqualIgnoringLinks(&published) {
		return priorityImmediate
	}
	if slices.ContainsFunc(published.Links, func(l presence.Link) bool { return s.neighbours[l.ID()] == nil }) {
		return priorityTopology
	}
	// If each node's published links reach all its neighbours, they reach every
	// node. A new link can therefore wait while an alternative path exists.
	publishedView := s.store.BuildView(s.own.record)
	if slices.ContainsFunc(current.Links, func(l presence.Link) bool { return publishedView.Get(l.ID()) == nil }) {
		return priorityTopology
	}
	if freeSeatsChanged || !slices.EqualFunc(current.Links, published.Links, areLinksEquivalent) {
		return priorityLow
	}
	return priorityNone
}

// areLinksEquivalent reports whether a and b are equal apart from RTT jitter.
func areLinksEquivalent(a, b presence.Link) bool {
	low, high := min(a.RTT(), b.RTT()), max(a.RTT(), b.RTT())
	return a.Peer == b.Peer && a.Mesh == b.Mesh && (high == 0 || low > 0 && high < 2*low+20*time.Millisecond)
}

// signRecordIfDue signs and returns a new record if one is due, and otherwise returns nil.
func (s *Service) signRecordIfDue(now time.Time) *presence.Record {
	own, networkSize := &s.own, s.dialer.NetworkSize()
	if !own.isPriorityCurrent {
		own.isPriorityCurrent = true
		if priority := s.computePublishPriority(); priority != own.priority {
			own.priority = priority
			own.dueTime = now
			// Add jitter, so that once one node has reported a new peer, the others need not.
			switch priority {
			case priorityTopology:
				own.dueTime = now.Add(rand.N(computeUrgentDelay(networkSize)))
			case priorityLow:
				own.dueTime = now.Add(computeLazyDelay(networkSize)/2 + rand.N(computeLazyDelay(networkSize)/2))
			}
		}
	}
	next := s.view.Self().Presence
	next.Seq = own.record.Seq + 1
	if own.conflictingOwnRecord != nil && own.seqBumpLimiter.AllowN(now, 1) {
		next.Seq = max(next.Seq, own.conflictingOwnRecord.Seq+1)
		own.conflictingOwnRecord = nil
	} else {
		// Joining nodes wait for the first record with a table, so it skips the minimum interval.
		intervalElapsed := own.record.Table.ID != next.Table.ID || s.checkDue(own.signedAt.Add(computeUrgentDelay(networkSize)), now)
		if own.priority == priorityNone || !s.checkDue(own.dueTime, now) || !intervalElapsed {
			return nil
		}
	}
	if err := s.signOwnRecord(next, now); err != nil {
		s.cfg.Log.Error("presence not published", "err", err)
		return nil
	}
	for _, n := range s.neighbours {
		n.needsSync = n.needsSync || !n.isSubscribed
	}
	return own.record
}

func (s *Service) signOwnRecord(p presence.Presence, now time.Time) error {
	s.own.priority = priorityNone
	s.own.signedAt = now
	r, err := presence.Sign(s.cfg.Host.Peerstore().PrivKey(s.id), p)
	if err != nil {
		return fmt.Errorf("cannot sign this node's presence: %w", err)
	}
	s.own.record = r
	return nil
}
