// Package node runs sessions on a real network, disk and clock.
//
// A [Node] is a process on the network. It finds tables, and opens, joins or
// watches any number of them, each with a [Session].
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/store"
)

// Config configures a node.
type Config struct {
	Home  store.Home
	Games game.Catalog
	Net   p2p.Config    // without Identity and Port, which come from Home
	Wait  time.Duration // the timeout of a table lookup
	// Observer makes a read-only node. It does not write to Home, so it can run
	// beside another, and no peer graph shows it.
	Observer bool
}

// A Node is one process on the network.
type Node struct {
	*p2p.Network
	config     Config
	logger     *slog.Logger
	unlockHome func() error
	syncServer *p2p.SyncServer

	// enterMu is held from the check that a table has no session until it has one.
	enterMu sync.Mutex

	mu           sync.Mutex // acquired after a session's mutex
	sessions     map[game.Hash]*Session
	enteredCount int
}

// Start locks the home directory and joins the network.
func Start(ctx context.Context, config Config) (_ *Node, err error) {
	n := &Node{config: config, logger: config.Net.Log, unlockHome: func() error { return nil }, sessions: map[game.Hash]*Session{}}
	if n.logger == nil {
		n.logger = slog.New(slog.DiscardHandler)
	}
	var id store.Identity
	if !config.Observer {
		n.unlockHome, err = config.Home.Lock()
		if err != nil {
			return nil, err
		}
		id, err = config.Home.LoadIdentity()
		if err != nil {
			return nil, errors.Join(err, n.unlockHome())
		}
		// Each private network gets a separate identity, which cannot be linked to another.
		config.Net.Identity, config.Net.Port = wire.HashWithDomain("identity", id.Seed, []byte(config.Net.Secret)), id.Port
	}
	n.Network, err = p2p.Start(ctx, config.Net)
	if err != nil {
		return nil, errors.Join(err, n.unlockHome())
	}
	n.syncServer = n.ServeSync(n.logger)
	if !config.Observer {
		if err := n.saveListenAddr(id); err != nil {
			return nil, errors.Join(fmt.Errorf("%w (%w)", ErrHomeNotWritable, err), n.Close())
		}
	}
	return n, nil
}

// saveListenAddr stores the node's port and address, for its next run and for
// commands that run beside it.
func (n *Node) saveListenAddr(id store.Identity) error {
	if id.Port == 0 || id.Port != n.Port() {
		id.Port = n.Port()
		if err := n.config.Home.SetIdentity(id); err != nil {
			return err
		}
	}
	addrs := n.Addrs()
	if len(addrs) == 0 {
		return nil
	}
	// A loopback address does not depend on which interfaces are up.
	loopbackIndex := slices.IndexFunc(addrs, func(addr string) bool { return strings.HasPrefix(addr, "/ip4/127.") })
	return n.config.Home.SetListenAddr(addrs[max(loopbackIndex, 0)])
}

// Log returns the node's logger.
func (n *Node) Log() *slog.Logger { return n.logger }

// Home returns the node's home directory.
func (n *Node) Home() store.Home { return n.config.Home }

// Sessions returns a copy of the node's sessions, by table ID.
func (n *Node) Sessions() map[game.Hash]*Session {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.sessions)
}

// LatestSession returns the session that was entered most recently, or nil if there is none.
func (n *Node) LatestSession() (latest *Session) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range n.sessions {
		if latest == nil || s.sequenceNumber > latest.sequenceNumber {
			latest = s
		}
	}
	return latest
}

func (n *Node) checkNotAtTable(tableID game.Hash) error {
	if s := n.Sessions()[tableID]; s != nil {
		return fmt.Errorf("%w %s#%s", ErrAlreadyAtTable, s.Charter().Name, tableID.Code())
	}
	return nil
}

func (n *Node) addSession(s *Session) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.enteredCount++
	s.sequenceNumber = n.enteredCount
	n.sessions[s.ID()] = s
}

func (n *Node) removeSession(s *Session) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.sessions, s.ID())
	n.publishPresence(s.presenceNick)
}

// Close leaves every table and the network, and unlocks the home directory.
func (n *Node) Close() error {
	var err error
	for _, s := range n.Sessions() {
		err = errors.Join(err, s.Close())
	}
	if err := n.Network.Close(); err != nil {
		n.logger.Debug("closing the network failed", "err", err) // no data is lost
	}
	return errors.Join(err, n.unlockHome())
}
