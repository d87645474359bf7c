// Package discovery finds other nodes, maintains connections to them, and
// tracks their tables and links.
//
// Nodes are found by mDNS, from static peer addresses, and by peer exchange.
// Each signs a presence record with its nick, role, table, addresses and links.
// Records are gossiped on the presence topic, and two neighbours sync their
// records when they connect. One loop (Service.step) derives from the records
// and connections the dials to make, this node's next record, and the view
// behind Tables and Graph.
//
// The records, their store and the sync protocol are in internal/presence. The
// dial policy is in internal/dialer. Service connects both to libp2p.
package discovery

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	"golang.org/x/time/rate"

	"github.com/tombola-p2p/tombola/discovery/internal/dialer"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
	"github.com/tombola-p2p/tombola/discovery/notify"
)

// Topic is the gossipsub topic that every node joins.
const Topic = "tombola/1/presence"

// Config binds a Service to a host, which must have an Ed25519 identity.
type Config struct {
	Host        host.Host
	PubSub      *pubsub.PubSub
	Mesh        *Mesh // PubSub's tracer
	Gate        *Gate // Host's gater
	Announce    []multiaddr.Multiaddr
	Peers       []multiaddr.Multiaddr // static peers, each with or without /p2p/ID
	MDNSService string                // the service name; empty for no mDNS
	Log         *slog.Logger
}

// Service is a node's view of the network. It is safe for concurrent use.
type Service struct {
	cfg          Config
	id           peer.ID
	topic        *pubsub.Topic
	ctx          context.Context
	cancel       context.CancelFunc
	tasks        sync.WaitGroup
	stepRequests chan struct{}
	startTime    time.Time
	changes      notify.Notifier

	mu                     sync.Mutex
	self                   Self
	addrs                  []multiaddr.Multiaddr
	own                    publisher
	store                  *presence.Store
	view                   presence.View
	isViewStale            bool // the view lags behind the store or the links
	neighbours             map[peer.ID]*neighbour
	dialer                 *dialer.Dialer
	relayPeers             map[peer.ID]bool // neighbours to which every message is forwarded
	pendingStaticPeerCount int              // static peers whose first dial has not finished
	converged              bool
	lastSync               time.Time
	nextStepTime           time.Time // when step must next run
}

// Start begins discovery on a host that is already listening.
func Start(ctx context.Context, cfg Config) (*Service, error) {
	s := &Service{
		cfg: cfg, id: cfg.Host.ID(), startTime: time.Now(),
		stepRequests: make(chan struct{}, 1),
		store:        presence.NewStore(), neighbours: map[peer.ID]*neighbour{},
		pendingStaticPeerCount: len(cfg.Peers), isViewStale: true,
	}
	s.dialer = dialer.New(s.id, s.describePeer)
	s.own.seqBumpLimiter = rate.NewLimiter(1, 4)
	if cfg.Gate.loopbackOnly {
		s.cfg.MDNSService = ""
	}
	s.refreshAddrs()
	if err := s.signOwnRecord(s.buildPresence(), s.startTime); err != nil {
		return nil, err
	}
	if err := s.joinPresenceTopic(); err != nil {
		return nil, fmt.Errorf("cannot join topic %s: %w", Topic, err)
	}
	s.ctx, s.cancel = context.WithCancel(ctx)
	cfg.Host.SetStreamHandler(syncProtocol, s.serveSync)
	cfg.Host.Network().Notify(&network.NotifyBundle{
		ConnectedF: func(_ network.Network, c network.Conn) {
			s.closeStaleConns(c)
			s.requestStep()
		},
		DisconnectedF: func(network.Network, network.Conn) { s.requestStep() },
	})
	s.tasks.Go(s.runStepLoop)
	if !cfg.Gate.loopbackOnly {
		s.tasks.Go(s.runInterfaceLoop)
	}
	for _, addr := range cfg.Peers {
		s.tasks.Go(func() { s.maintainStaticPeer(addr) })
	}
	return s, nil
}

// joinPresenceTopic joins Topic as a relay. The validator stores the records,
// so there is no subscription queue to overflow.
func (s *Service) joinPresenceTopic() (err error) {
	if err := s.cfg.PubSub.RegisterTopicValidator(Topic, s.validateGossip, pubsub.WithValidatorInline(true)); err != nil {
		return err
	}
	s.topic, err = s.cfg.PubSub.Join(Topic)
	if err != nil {
		return err
	}
	_, err = s.topic.Relay()
	return err
}

// Close stops the service and waits for its goroutines to exit.
func (s *Service) Close() {
	s.cancel()
	s.tasks.Wait()
}

// SetSelf sets this node's nick, role and table. A node that never calls it is
// an observer, and is omitted from every graph.
func (s *Service) SetSelf(self Self) {
	self.Nick = presence.SanitizeText(self.Nick)
	self.Table = self.Table.Sanitize()
	s.update(func() { s.self = self })
}

// Addrs returns the addresses at which others can dial this node, most reachable first.
func (s *Service) Addrs() []multiaddr.Multiaddr {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.addrs)
}

// Changed returns a channel that is closed at the next change of Tables, Graph
// or HasConverged. Call it before reading those.
func (s *Service) Changed() <-chan struct{} { return s.changes.Subscribe() }

// HasConverged reports whether every discovered or static peer has completed
// its first sync or failed its dial. With mDNS it is false for the first 250
// ms, while responses may be in flight.
func (s *Service) HasConverged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.converged
}

// update calls change with s.mu held, and requests a step.
func (s *Service) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.requestStep()
}

func (s *Service) requestStep() { notify.TrySend(s.stepRequests) }

// checkDue reports whether t is at or before now. Otherwise it schedules a step
// no later than t.
func (s *Service) checkDue(t, now time.Time) bool {
	if t.After(now) && t.Before(s.nextStepTime) {
		s.nextStepTime = t
	}
	return !t.After(now)
}

// sleep waits for d, and reports whether the service is still running.
func (s *Service) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.ctx.Done():
		return false
	}
}

func (s *Service) runStepLoop() {
	for {
		// The router calls validateGossip, which locks s.mu, so never call the router
		// with s.mu held.
		subscribers := s.topic.ListPeers()
		s.mu.Lock()
		newRecord := s.step(subscribers, time.Now())
		bridgedPeers := s.findBridgedPeers(time.Now())
		nextStepTime, delay := s.nextStepTime, s.computeDebounceDelay()
		s.mu.Unlock()
		s.setRelayPeers(bridgedPeers)
		if newRecord != nil {
			if err := s.topic.Publish(s.ctx, newRecord.Bytes()); err != nil {
				s.cfg.Log.Debug("presence not published", "err", err)
			}
		}
		if !s.sleep(delay) {
			return
		}
		select {
		case <-s.stepRequests:
		case <-time.After(time.Until(nextStepTime)):
		case <-s.ctx.Done():
			return
		}
	}
}

// computeDebounceDelay returns how long to batch events between steps, which
// cost more in a larger network. The delay is shorter until discovery has
// converged.
func (s *Service) computeDebounceDelay() time.Duration {
	delay := time.Duration(s.dialer.NetworkSize()) * time.Millisecond
	if s.converged {
		delay = max(delay, computeUrgentDelay(s.dialer.NetworkSize())/4)
	}
	return min(delay, stepInterval/4)
}

// step performs all work that is due at now. subscribers lists the peers on the
// presence topic. It returns this node's new record, or nil if there is none to
// publish.
func (s *Service) step(subscribers []peer.ID, now time.Time) *presence.Record {
	s.nextStepTime = now.Add(stepInterval)
	s.trackNeighbours(subscribers, now)
	s.refreshView(now)
	s.store.Prune(s.view, now)
	s.dialer.PruneContacts(now)
	newRecord := s.signRecordIfDue(now)
	syncsDone := s.syncNeighbours(now)
	dialsDone := s.dialContacts(now)
	mdnsDone := s.cfg.MDNSService == "" || s.checkDue(s.startTime.Add(mdnsResponseTimeout), now)
	if converged := syncsDone && dialsDone && mdnsDone && s.pendingStaticPeerCount == 0; converged != s.converged {
		s.converged = converged
		s.changes.NotifyAll()
	}
	return newRecord
}
