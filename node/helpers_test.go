package node

import (
	"cmp"
	"context"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

var (
	games  = game.Catalog{bingo.Name: bingo.Open}
	friday = Query{Name: "friday"}
)

// newTestContext returns a context whose timeout no passing test reaches.
func newTestContext(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func newCharter(seats int) game.Charter {
	settings := bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 16}, Play: true, Tickets: 1}
	return game.Charter{
		Name: friday.Name, Game: bingo.Name, Settings: wire.Encode(settings),
		SeatCount: seats, RoundCount: 1, MessageTimeout: 5 * time.Minute, CallerTimeout: wire.MaxCallerTimeout,
	}
}

func newSeatOptions(nick string) SeatOptions {
	return SeatOptions{Nick: nick, OpenCard: func() (identity.Signer, error) { return sim.NewCard(nick), nil }}
}

func newLoopbackConfig(peers ...*p2p.Network) p2p.Config {
	cfg := p2p.Config{Listen: []multiaddr.Multiaddr{multiaddr.StringCast("/ip4/127.0.0.1/tcp/0")}}
	for _, peer := range peers {
		cfg.Peers = append(cfg.Peers, multiaddr.StringCast(peer.Addrs()[0]))
	}
	return cfg
}

func startNodeInHome(t testing.TB, home string, peers ...*p2p.Network) *Node {
	n := must.Get(Start(t.Context(), Config{Home: store.NewHome(home), Games: games, Net: newLoopbackConfig(peers...), Wait: time.Minute}))
	t.Cleanup(func() { n.Close() })
	return n
}

func startNode(t testing.TB, peers ...*p2p.Network) *Node {
	return startNodeInHome(t, t.TempDir(), peers...)
}

// waitUntil polls isReady until it is true.
func waitUntil(t testing.TB, description string, isReady func() bool) {
	t.Helper()
	ctx := newTestContext(t)
	for tick := time.Tick(2 * time.Millisecond); !isReady(); <-tick {
		if ctx.Err() != nil {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

// requireSameVerdict waits for the sessions' last verdicts, which must be equal
// and name no faulty seat.
func requireSameVerdict(t testing.TB, sessions ...*Session) {
	t.Helper()
	var first *game.Verdict
	for _, s := range sessions {
		for snapshot := range s.WatchState[game.State](newTestContext(t)) {
			if snapshot.IsDone {
				break
			}
		}
		stats := s.Stats()
		if !stats.IsDone {
			t.Fatalf("%s has no last verdict: %+v", s.Nick(), stats)
		}
		verdict := must.Get(s.RunQuery(func(table *game.Table) (*game.Verdict, error) {
			return table.BuildReport(stats.Round).BaseVerdict(), nil
		}))
		first = cmp.Or(first, verdict)
		if verdict.Status != game.Finished || verdict.ResultHash != first.ResultHash || len(verdict.Convicted)+len(verdict.Absent) > 0 {
			t.Fatalf("%s has verdict %+v", s.Nick(), verdict)
		}
	}
}

// A rawPeer is a host on a table's topic with no session.
type rawPeer struct {
	*p2p.Network
	topic *pubsub.Topic
}

func newRawPeer(t testing.TB, tableID game.Hash, peers ...*p2p.Network) rawPeer {
	network := must.Get(p2p.Start(t.Context(), newLoopbackConfig(peers...)))
	t.Cleanup(func() { network.Close() })
	p := rawPeer{network, must.Get(network.PubSub.Join(p2p.FormatTopic(tableID)))}
	must.Get(p.topic.Relay())
	return p
}

// waitForTopicPeer waits until p can send to some other node on the topic. That
// node's subscription arrives earlier, while gossipsub still drops what p publishes.
func (p rawPeer) waitForTopicPeer(t testing.TB) {
	waitUntil(t, "the topic has a peer", func() bool { return len(p.topic.ListPeers()) > 0 })
}
