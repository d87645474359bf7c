package web

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tombola-p2p/tombola/discovery/notify"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// An activeTable is the node's current session and its page.
type activeTable struct {
	*node.Session
	page    page
	stop    func()
	logTail logTail

	isReturningToLobby atomic.Bool // the page has requested to leave
}

// A SessionOpener opens a session, by calling the node's Open, Join, Watch or Resume.
type SessionOpener func(context.Context, node.SeatOptions) (*node.Session, error)

func (s *Server) currentTable() *activeTable {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.activeTable
}

// Enter opens a session with openSession, and makes it the current table.
func (s *Server) Enter(ctx context.Context, openSession SessionOpener) error {
	if !s.transitionMu.TryLock() {
		return errors.New("this node is already entering or leaving a table; wait a moment")
	}
	defer s.transitionMu.Unlock()
	if active := s.currentTable(); active != nil { // the node would refuse too, but only after opening the log
		return fmt.Errorf("this node is at table %s; leave that first", active.Charter().Name)
	}
	active, err := s.openActiveTable(ctx, openSession)
	if err != nil {
		return err
	}
	if err := s.recordCurrentTable(active.ID()); err != nil {
		return errors.Join(err, active.Close())
	}
	active.startWatching(&s.changed, s.guestListener)
	s.setCurrentTable(active)
	return nil
}

// openActiveTable opens a session and its page. A seat's page is created first, because
// its commands must precede the seat's first step.
func (s *Server) openActiveTable(ctx context.Context, openSession SessionOpener) (active *activeTable, err error) {
	active = &activeTable{}
	createPage := func(charter *game.Charter, id game.Hash, isSeated bool) (err error) {
		active.page, err = newPage(pageConfig{id, charter, s.cfg.Node.Home(), isSeated, s.cfg.Auto, s.changed.NotifyAll, s.cfg.HostCheat})
		return err
	}
	options := s.cfg.SeatOptions
	options.InitialCommands = func(charter *game.Charter, id game.Hash) (commands []game.Command, err error) {
		if listCommands := s.cfg.SeatOptions.InitialCommands; listCommands != nil {
			commands, err = listCommands(charter, id)
		}
		if err == nil {
			err = createPage(charter, id, true)
		}
		if err != nil {
			return nil, err
		}
		return append(commands, active.page.listInitialCommands()...), nil
	}
	active.Session, err = openSession(ctx, options)
	if err != nil {
		return nil, err
	}
	if active.Nick() == "" {
		if err := createPage(active.Charter(), active.ID(), false); err != nil {
			return nil, errors.Join(err, active.Close())
		}
	}
	active.page.attach(active.Session)
	return active, nil
}

// recordCurrentTable stores the table's id, and restores guest access if the previous run
// had it enabled at that table.
func (s *Server) recordCurrentTable(id game.Hash) error {
	hadGuestAccess := false
	err := s.updatePersistentState(func(state *persistentState) {
		hadGuestAccess = state.GuestAccessEnabled && state.Table == id
		state.Table, state.GuestAccessEnabled = id, hadGuestAccess
	})
	if err != nil || !hadGuestAccess {
		return err
	}
	return s.guestListener.setEnabled(true)
}

// startWatching passes each change of the session to the guests and to changed, until
// active.stop is called.
func (active *activeTable) startWatching(changed *notify.Notifier, listener *guestListener) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	guests, hasGuests := active.page.(guestPage)
	if hasGuests {
		running.Go(func() { listener.pollURLs(ctx, guests.setGuestURLs) })
		running.Go(func() { guests.relayAnswers(ctx) })
	}
	running.Go(func() {
		for snapshot := range active.WatchState[game.State](ctx) {
			if hasGuests {
				guests.publishToGuests(snapshot)
			}
			changed.NotifyAll()
		}
	})
	active.stop = func() {
		cancel()
		running.Wait()
		if hasGuests {
			guests.disconnectGuests()
		}
	}
}

func (s *Server) setCurrentTable(active *activeTable) {
	s.mu.Lock()
	s.activeTable = active
	s.mu.Unlock()
	s.changed.NotifyAll()
}

// closeTable closes active's session and returns to the lobby, unless another request has
// done so. It disables the guest access that the operator enabled.
func (s *Server) closeTable(active *activeTable) error {
	s.transitionMu.Lock()
	defer s.transitionMu.Unlock()
	if s.currentTable() != active {
		return nil
	}
	active.stop()
	defer s.setCurrentTable(nil)
	return errors.Join(active.Close(), s.guestListener.setEnabled(s.cfg.GuestAddr != ""))
}

// forgetCurrentTable makes the next run start in the lobby.
func (s *Server) forgetCurrentTable() error {
	return s.updatePersistentState(func(state *persistentState) { state.Table, state.GuestAccessEnabled = game.Hash{}, false })
}

// ResumeLastTable resumes the table at which the previous run stopped, unless its log is
// older than resumeTTL or the node left it after it ended.
func (s *Server) ResumeLastTable(ctx context.Context) error {
	s.mu.Lock()
	last := s.persistentState.Table
	s.mu.Unlock()
	entry, err := s.findStoredTable(last.String())
	if errors.Is(err, errNotStored) || (err == nil && (entry.Left || time.Since(entry.LastWriteTime) > resumeTTL)) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.resume(ctx, entry)
}

func (s *Server) resume(ctx context.Context, entry store.Entry) error {
	return s.Enter(ctx, func(ctx context.Context, options node.SeatOptions) (*node.Session, error) {
		return s.cfg.Node.Resume(ctx, entry, options)
	})
}

// WaitForNextSession waits until the current session differs from last, which may be nil.
// The caller must read the new session's events.
func (s *Server) WaitForNextSession(ctx context.Context, last *node.Session) (*node.Session, error) {
	for {
		changed := s.changed.Subscribe()
		if active := s.currentTable(); active != nil && active.Session != last {
			return active.Session, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
