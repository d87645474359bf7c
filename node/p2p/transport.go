package p2p

import (
	"context"
	"errors"
	"sync"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/session"
)

// FormatTopic returns the name of a table's gossip topic.
func FormatTopic(tableID game.Hash) string { return "tombola/1/table/" + tableID.String() }

// A transport implements [session.Transport] with a gossipsub topic and sync streams.
type transport struct {
	server  *SyncServer
	network *Network
	tableID game.Hash

	ctx        context.Context
	cancel     context.CancelFunc
	cancelMu   sync.Mutex // orders cancel with the start of goroutines
	goroutines sync.WaitGroup

	topic      *pubsub.Topic
	peerEvents *pubsub.TopicEventHandler
	stopRelay  pubsub.RelayCancelFunc
}

// NewTransport returns the transport for one session at tableID. Its other
// methods may be called once Join has succeeded, and Leave only once.
func (s *SyncServer) NewTransport(tableID game.Hash) session.Transport {
	return &transport{server: s, network: s.network, tableID: tableID}
}

func (t *transport) LocalID() session.PeerID { return session.PeerID(t.network.Host.ID()) }

// Join ingests gossip in the topic's validator, so there is no subscription
// whose queue could drop messages.
func (t *transport) Join(handler session.Handler) error {
	validate := func(_ context.Context, from peer.ID, m *pubsub.Message) pubsub.ValidationResult {
		if from == t.network.Host.ID() || handler.HandleGossip(session.PeerID(from), m.Data) {
			return pubsub.ValidationAccept
		}
		return pubsub.ValidationIgnore
	}
	// The handler may publish or sync as soon as it has its first call.
	t.ctx, t.cancel = context.WithCancel(context.Background())
	if err := t.joinTopic(validate); err != nil {
		t.cancel()
		return err
	}
	t.server.setHandler(t.tableID, handler)
	t.goroutines.Go(func() { t.forwardPeerEvents(handler) })
	return nil
}

func (t *transport) joinTopic(validate pubsub.ValidatorEx) (err error) {
	name := FormatTopic(t.tableID)
	t.topic, err = t.network.PubSub.Join(name)
	if err != nil {
		return err
	}
	if err := t.network.PubSub.RegisterTopicValidator(name, validate, pubsub.WithValidatorInline(true)); err != nil {
		return errors.Join(err, t.topic.Close())
	}
	// These two fail only after gossipsub has shut down.
	t.peerEvents, err = t.topic.EventHandler()
	if err != nil {
		return err
	}
	t.stopRelay, err = t.topic.Relay()
	return err
}

func (t *transport) forwardPeerEvents(handler session.Handler) {
	for {
		event, err := t.peerEvents.NextPeerEvent(t.ctx)
		switch {
		case err != nil:
			return
		case event.Type == pubsub.PeerJoin:
			handler.AddPeer(session.PeerID(event.Peer))
		default:
			handler.RemovePeer(session.PeerID(event.Peer))
		}
	}
}

func (t *transport) Leave() {
	t.cancelMu.Lock()
	t.cancel()
	t.cancelMu.Unlock()
	t.goroutines.Wait()
	t.server.setHandler(t.tableID, nil)
	t.peerEvents.Cancel()
	t.stopRelay()
	if err := errors.Join(t.topic.Close(), t.network.PubSub.UnregisterTopicValidator(FormatTopic(t.tableID))); err != nil {
		t.server.logger.Debug("leaving the topic failed", "err", err)
	}
}

func (t *transport) Publish(data []byte) {
	if err := t.topic.Publish(t.ctx, data); err != nil {
		t.server.logger.Debug("publishing failed", "err", err)
	}
}

func (t *transport) StartSync(id session.PeerID, call *session.SyncCall) {
	t.cancelMu.Lock()
	defer t.cancelMu.Unlock()
	if t.ctx.Err() == nil {
		t.goroutines.Go(func() { t.network.RunSyncCall(t.ctx, peer.ID(id), call) })
	}
}
