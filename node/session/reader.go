package session

import (
	"context"
	"crypto/ed25519"
	"errors"
	"iter"
	"time"

	"github.com/tombola-p2p/tombola/discovery/notify"
	"github.com/tombola-p2p/tombola/game"
)

// Snapshot returns the table's current state. Callers share it until the next
// change or step.
func (s *Session) Snapshot() game.Snapshot[game.State] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.snapshot == nil {
		s.snapshot = new(s.machine.BuildSnapshot())
	}
	return *s.snapshot
}

// WatchState yields the current snapshot, and then the latest after each
// change, until ctx is done or the session stops. A slow reader skips
// snapshots. It yields nothing unless the game's state has type S.
func (s *Session) WatchState[S game.State](ctx context.Context) iter.Seq[game.Snapshot[S]] {
	return func(yield func(game.Snapshot[S]) bool) {
		for {
			changed, hasStopped := s.changed.Subscribe(), s.Err() != nil
			snapshot, ok := s.Snapshot().As[S]()
			if !ok || !yield(snapshot) || hasStopped {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}

// SubmitCommand validates command, and has the seat act on it.
func (s *Session) SubmitCommand(ctx context.Context, command game.Command) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	if err := s.machine.SubmitCommand(command); err != nil {
		return err
	}
	if command == (game.Continue{}) || command == (game.Leave{}) {
		s.isCaughtUp = true
	}
	s.snapshot = nil
	s.changed.NotifyAll()
	s.requestStep()
	return nil
}

// NeedsSync is [game.TableState.NeedsSync] without the cost of a snapshot.
func (s *Session) NeedsSync() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.machine.NeedsSync()
}

// RunQuery returns the result of query, during which the table does not change.
func (s *Session) RunQuery[R any](query game.Query[R]) (R, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return query(s.table)
}

// Transcript returns the table's current messages, and the secret to sign them with.
func (s *Session) Transcript() (game.Transcript, game.Secret, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stats.StoreFailed {
		return game.Transcript{}, game.Secret{}, errors.New("no transcript was written, since the table could not be stored")
	}
	return s.table.Transcript(), s.secret, nil
}

// SigningKey returns the seat's key, for signatures outside the table's messages.
func (s *Session) SigningKey() ed25519.PrivateKey {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secret.SigningKey()
}

// Stats are a session's counts, for monitoring.
type Stats struct {
	PeerCount      int // on the table's topic
	SeatCount      int
	Round          int
	MessageCount   int // in the table's set
	SentCount      int // by this seat, in this run
	FetchedCount   int // by sync, because gossip had not delivered them
	RejectedCount  int // malformed, badly signed or not of this table
	ConvictedCount int
	IsFullMesh     bool // every peer is connected to every other, so gossip is not relayed
	IsDone         bool
	StoreFailed    bool  // the table has a message that the log lacks
	Err            error // why the session has stopped, if it has
}

// Stats returns the session's current counts.
func (s *Session) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats, table := s.stats, s.table
	stats.PeerCount, stats.SeatCount, stats.MessageCount = len(s.peers.sorted), len(table.Seats()), table.MessageCount()
	stats.ConvictedCount, stats.Round, stats.IsDone, stats.Err = table.ConvictedSeats().Len(), s.machine.Round(), s.machine.IsDone(), s.err
	stats.IsFullMesh = s.peers.isFullMesh
	return stats
}

// waitUntil calls isReady with the mutex held, at once and after each signal of
// notifier, until it is true or ctx is done.
func (s *Session) waitUntil(ctx context.Context, notifier *notify.Notifier, isReady func() bool) error {
	for {
		s.mu.Lock()
		changed, ok := notifier.Subscribe(), isReady()
		s.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// waitWithTimeout is waitUntil for at most timeout on the session's clock.
func (s *Session) waitWithTimeout(ctx context.Context, timeout time.Duration, notifier *notify.Notifier, isReady func() bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.config.Clock.AfterFunc(timeout, cancel).Stop()
	_ = s.waitUntil(ctx, notifier, isReady) // a timeout is no error here
}
