package node

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/session"
	"github.com/tombola-p2p/tombola/node/store"
)

// A Session is a [session.Session] on a node's network and store. It also
// advertises the table, and stores its outcome and its peers' addresses.
type Session struct {
	*session.Session
	node  *Node
	table *game.Table // only its charter may be read outside a query

	// These are set before the session starts.
	seat            store.Seat
	log             *store.Log // nil for an observer
	isResumed       bool
	isResumedByCode bool // the user chose this table by its code, not by its name alone
	replacedIDs     []game.Hash
	presenceNick    string
	clock           systemClock
	storedOutcome   string // guarded by the inner session's mutex

	// These are guarded by node.mu.
	sequenceNumber int // in the order in which the node entered its tables
	presence       discovery.Self

	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	closeOnce  sync.Once
}

// newSession returns a session that is not yet connected.
func (n *Node) newSession(table *game.Table, options SeatOptions) *Session {
	s := &Session{node: n, table: table, presenceNick: options.Nick, clock: newSystemClock()}
	s.Session = session.New(session.Config{
		Table: table, Transport: n.syncServer.NewTransport(table.ID()), Clock: s.clock, NewNonce: rand.Uint64,
		Logger: n.logger, IsObserver: n.config.Observer, Hooks: session.Hooks{AfterPersist: s.handleStep},
	})
	return s
}

// connectSession returns a session that syncs table, but stores, signs and
// emits nothing until startOrClose.
func (n *Node) connectSession(table *game.Table, options SeatOptions) (*Session, error) {
	n.enterMu.Lock()
	defer n.enterMu.Unlock()
	if err := n.checkNotAtTable(table.ID()); err != nil {
		return nil, err
	}
	s := n.newSession(table, options)
	if err := s.connect(); err != nil {
		return nil, err
	}
	return s, nil
}

// connect joins the topic and registers s with its node, whose enterMu must be held.
func (s *Session) connect() error {
	if err := s.Connect(); err != nil {
		return err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	go s.clock.runWorker(s.ctx)
	s.node.addSession(s)
	return nil
}

// createLog stores the table with seat, and with join unless that is nil.
func (s *Session) createLog(seat store.Seat, join *game.Message, options SeatOptions) error {
	config := &s.node.config
	seat.NetworkSecret = string(config.Net.Secret)
	return s.attachSeat(seat, join, options, func(table *game.Table) (_ session.Log, err error) {
		s.log, err = config.Home.CreateLog(seat, table.Messages())
		return s.log, err
	})
}

func (s *Session) attachSeat(seat store.Seat, join *game.Message, options SeatOptions, openLog func(*game.Table) (session.Log, error)) (err error) {
	s.seat = seat
	attachment := session.Attachment{OpenLog: openLog, Secret: seat.Secret, IsSeat: seat.Nick != "", IsRestart: s.isResumed, Join: join}
	if !attachment.IsSeat {
		return s.Attach(attachment)
	}
	s.presenceNick = seat.Nick
	if options.Cheat != nil {
		attachment.Middleware = options.Cheat(seat.Secret)
	}
	if options.InitialCommands != nil {
		attachment.Commands, err = options.InitialCommands(s.Charter(), s.ID())
		if err != nil {
			return err
		}
	}
	return s.Attach(attachment)
}

// startOrClose starts the session if err is nil, and otherwise closes it.
func (s *Session) startOrClose(err error) (*Session, error) {
	if err != nil {
		s.Stop(err)
		return nil, errors.Join(err, s.Close())
	}
	s.Start()
	if !s.node.config.Observer {
		s.goroutines.Go(s.savePeerAddrs)
		s.goroutines.Go(s.stopWhenReplaced)
	}
	return s, nil
}

// Nick returns the seat's nick, or "" for a watcher.
func (s *Session) Nick() string { return s.seat.Nick }

// Resumed reports whether the table was loaded from the store.
func (s *Session) Resumed() bool { return s.isResumed }

func (s *Session) handleStep(machine *game.Machine, result game.StepResult) {
	if s.log != nil && len(result.Events) > 0 {
		_ = s.saveOutcome(machine.Table(), machine.IsDone()) // Close tries again, and reports a failure
	}
	if s.log != nil && slices.ContainsFunc(result.Events, isEndedEvent) {
		_ = s.node.config.Home.MarkLeft(s.ID()) // no name resumes it after a crash; Close tries again
	}
	s.node.setPresence(s, s.buildPresence(machine))
}

func isEndedEvent(event game.Event) bool {
	_, isEnded := event.(game.Ended)
	return isEnded
}

// saveOutcome keeps the store's outcome current: a late message can change it,
// or make the game continue.
func (s *Session) saveOutcome(table *game.Table, isDone bool) error {
	var outcome string
	if isDone {
		outcome = table.DescribeOutcome()
	}
	if outcome == s.storedOutcome {
		return nil
	}
	err := s.node.config.Home.SetOutcome(s.ID(), outcome)
	if err == nil {
		s.storedOutcome = outcome
	}
	return err
}

// Close leaves the table. The seat can be resumed until the table has ended.
func (s *Session) Close() (err error) {
	s.closeOnce.Do(func() {
		s.cancel()
		s.goroutines.Wait()
		s.publishRefusalIfAny()
		s.Disconnect()
		stats := s.Stats()
		_, isReplaced := errors.AsType[*ReplacedError](stats.Err)
		hasLostSeat := s.Snapshot().IsLeaving || isReplaced || errors.Is(stats.Err, game.ErrRemoved)
		// As a query, so that no reader is using the log.
		_, err = s.RunQuery(func(table *game.Table) (struct{}, error) { return struct{}{}, s.closeLog(table, stats, hasLostSeat) })
		s.node.removeSession(s)
		s.Stop(session.ErrClosed)
	})
	return err
}

// publishRefusalIfAny tells the opener if an admission rule has stopped the session.
func (s *Session) publishRefusalIfAny() {
	if refused, isRefusal := game.NewRefused(s.presenceNick, s.Err()); isRefusal {
		s.PublishRefusal(refused)
		time.Sleep(refusalFlushDelay)
	}
}

func (s *Session) closeLog(table *game.Table, stats session.Stats, hasLostSeat bool) error {
	home := s.node.config.Home
	_, isRefused := errors.AsType[*game.RefusedError](stats.Err)
	switch {
	case s.log == nil:
		return nil
	case stats.StoreFailed:
		return s.log.CloseWithoutSync()
	case isRefused:
		return errors.Join(s.log.Close(), home.DeleteTable(s.ID()))
	case stats.IsDone && stats.Err == nil:
		return errors.Join(s.log.Close(), s.saveOutcome(table, true), home.MarkLeft(s.ID()))
	case hasLostSeat:
		return errors.Join(s.log.Close(), home.MarkLeft(s.ID()))
	}
	return s.log.Close()
}
