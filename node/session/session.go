// Package session runs a [game.Machine] at one table: the step loop, gossip
// intake, and the sync protocol that fetches whatever gossip lost.
//
// A session starts no goroutine and does no I/O of its own. It runs in the
// callbacks of its [Transport] and [Clock], so it is deterministic if they are.
package session

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tombola-p2p/tombola/discovery/notify"
	"github.com/tombola-p2p/tombola/game"
)

// Config holds a session's table and dependencies.
type Config struct {
	Table     *game.Table
	Transport Transport
	Clock     Clock
	// NewNonce returns a number that peers cannot predict.
	NewNonce func() uint64
	// Codec may be nil. The simulator sets it to skip signature checks.
	Codec Codec
	// Logger may be nil.
	Logger *slog.Logger
	// IsObserver makes the session tell its peers that it is done, so that none waits for it.
	IsObserver bool
	Hooks      Hooks
}

// Hooks let a session's owner follow its steps. Each may be nil.
type Hooks struct {
	// OnAttach receives the machine that [Session.Attach] creates, with the mutex held.
	OnAttach func(*game.Machine)
	// BeforeStep runs before each step, without the mutex.
	BeforeStep func()
	// AfterPersist runs in each successful step with the mutex held, before a
	// reader can see the result.
	AfterPersist func(*game.Machine, game.StepResult)
	// AfterStep runs after each step's messages are published, without the mutex.
	AfterStep func(game.StepResult)
}

// A Session is one node's participation in one table. It is safe for concurrent use.
type Session struct {
	config  Config
	table   *game.Table
	epoch   uint64 // invalidates the cursors that peers hold from an earlier run
	changed notify.Notifier

	mu             sync.Mutex
	machine        *game.Machine
	log            Log // nil before Attach
	secret         game.Secret
	isSeat         bool
	isCaughtUp     bool
	isDisconnected bool
	err            error
	stats          Stats // the counters and StoreFailed
	snapshot       *game.Snapshot[game.State]
	events         eventLog
	peers          *peerSet
	refusals       []game.Refused // the latest, up to refusalBurst
	refusalLimiter *rate.Limiter
	stepLoop       stepLoop
	syncLoop       syncLoop
}

// New returns a session that does nothing until Connect or Start.
func New(config Config) *Session {
	config.Codec = cmp.Or[Codec](config.Codec, verifyingCodec{})
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	return &Session{
		config: config, table: config.Table, epoch: config.NewNonce(),
		machine:        game.NewMachine(config.Table, nil),
		peers:          newPeerSet(config.Transport.LocalID(), config.Table.Charter()),
		refusalLimiter: rate.NewLimiter(refusalRate, refusalBurst),
	}
}

// An Attachment is a session's log, and its seat if it has one.
type Attachment struct {
	// OpenLog returns a log that holds all of the table's messages. No message
	// arrives while it runs.
	OpenLog func(*game.Table) (Log, error)
	// Secret signs the transcript and, if IsSeat, the seat's messages.
	Secret game.Secret
	IsSeat bool
	// IsRestart says that the log is from an earlier run, and may be stale.
	IsRestart bool

	// Join, if set, is the seat's new Join, to be stored and published.
	Join *game.Message
	// Middleware, if set, wraps the seat's outbox.
	Middleware game.OutboxMiddleware
	// Commands are submitted before the seat's first step.
	Commands []game.Command
}

// Attach gives the session its log and seat. It must precede Start and, for a
// restart, Connect too. Without it, the session stores and signs nothing.
func (s *Session) Attach(attachment Attachment) error {
	if err := s.attach(attachment); err != nil {
		return err
	}
	if attachment.Join != nil {
		s.config.Transport.Publish(attachment.Join.Bytes())
	}
	return nil
}

func (s *Session) attach(a Attachment) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Join != nil {
		s.table.RestoreMessage(a.Join)
	}
	log, err := a.OpenLog(s.table)
	if err != nil {
		s.stats.StoreFailed = true
		return err
	}
	s.machine, s.snapshot = game.NewMachine(s.table, log), nil
	s.log, s.secret, s.isSeat = log, a.Secret, a.IsSeat
	s.isCaughtUp = !a.IsRestart // a new seat has signed nothing that it could contradict
	if a.IsSeat {
		s.machine.AttachSeat(a.Secret, a.Middleware)
		s.machine.StartRun(s.config.NewNonce(), a.IsRestart)
	}
	if onAttach := s.config.Hooks.OnAttach; onAttach != nil {
		onAttach(s.machine)
	}
	for _, command := range a.Commands {
		if err := s.machine.SubmitCommand(command); err != nil {
			return err
		}
	}
	return nil
}

// Connect joins the table's topic and starts to sync.
func (s *Session) Connect() error {
	if err := s.config.Transport.Join(handler{s}); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scheduleTick()
	return nil
}

// Disconnect leaves the topic. After it, the session neither steps nor writes
// to its log. Readers still wait for changes until [Session.Stop].
func (s *Session) Disconnect() {
	s.mu.Lock()
	s.isDisconnected = true
	stopTimers(s.stepLoop.wakeTimer, s.stepLoop.catchUpTimer, s.syncLoop.tickTimer)
	s.mu.Unlock()
	s.config.Transport.Leave()
}

func stopTimers(timers ...Timer) {
	for _, timer := range timers {
		if timer != nil {
			timer.Stop()
		}
	}
}

// ErrClosed is the error of a session whose node has left the table.
var ErrClosed = errors.New("the node has left the table")

// Stop ends the seat's play with err, unless the session has an error already.
// The session still serves its peers.
func (s *Session) Stop(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setError(err)
}

func (s *Session) setError(err error) {
	if s.err == nil {
		s.err = err
		s.changed.NotifyAll()
	}
}

// Err returns why the session has stopped, or nil while it runs.
func (s *Session) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// ID returns the table's ID.
func (s *Session) ID() game.Hash { return s.table.ID() }

// Charter returns the table's charter.
func (s *Session) Charter() *game.Charter { return s.table.Charter() }

func (s *Session) now() time.Time { return s.config.Clock.Now() }
