package p2p

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/libp2p/go-libp2p/core/peer"
	"go.uber.org/goleak"

	"github.com/tombola-p2p/tombola/discovery"
)

func TestOneStaticPeerDiscoversAllNodes(t *testing.T) {
	t.Parallel()
	opener := startNode(t, Config{})
	opener.Discovery.SetSelf(newPlayerInfo("alice"))
	bare, _ := peer.SplitAddr(parseAddrs(opener.Addrs()[0])[0])
	all := []*Network{opener}
	for nick, peerAddr := range map[string]string{"bob": opener.Addrs()[0], "carol": bare.String(), "dave": bare.String(), "erin": bare.String()} {
		n := startNode(t, Config{Peers: parseAddrs(peerAddr)})
		n.Discovery.SetSelf(newPlayerInfo(nick))
		all = append(all, n)
	}
	for _, n := range all {
		waitUntil(t, "all five are connected and converged", func() bool {
			return len(n.PubSub.ListPeers(discovery.Topic)) == 4 && len(listNicks(n)) == 5 && n.Discovery.HasConverged()
		})
		if actual := n.Discovery.Tables(); !slices.Equal(actual, []discovery.Listing{testListing}) {
			t.Errorf("tables = %v", actual)
		}
	}
	for _, n := range all {
		waitUntil(t, "the graph has all ten links", func() bool { return len(n.Discovery.Graph(testListing.ID).Edges) == 10 })
	}
}

func TestStartRejectsInvalidConfig(t *testing.T) {
	t.Parallel()
	usedAddrs := startNode(t, Config{}).Discovery.Addrs()
	id := "/p2p/" + startNode(t, Config{}).Host.ID().String()
	for _, c := range []struct {
		cfg      Config
		expected string
	}{
		{Config{Listen: usedAddrs}, "in use"},
		{Config{Listen: parseAddrs("/ip4/127.0.0.1/udp/1/quic-v1")}, "TCP port"},
		{Config{Listen: parseAddrs("/dns4/localhost/tcp/1")}, "IP address"},
		{Config{NoListen: true, Peers: parseAddrs("/ip4/127.0.0.1")}, "not a TCP address"},
		{Config{NoListen: true, Peers: parseAddrs(id)}, "not a TCP address"},
		{Config{NoListen: true, Peers: parseAddrs("/ip4/127.0.0.1/tcp/0" + id)}, "is not dialable"},
		{Config{NoListen: true, Announce: parseAddrs("/ip4/0.0.0.0/tcp/4001")}, "is not dialable"},
		{Config{NoListen: true, Secret: "hunter2"}, "8 words"},
	} {
		if _, err := Start(t.Context(), c.cfg); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%+v: error %v, expected %q", c.cfg, err, c.expected)
		}
	}
}

func TestStaticPeerIDMustMatch(t *testing.T) {
	t.Parallel()
	impostor, expectedPeer := startNode(t, Config{}), startNode(t, Config{})
	n := startNode(t, Config{Peers: parseAddrs(impostor.Discovery.Addrs()[0].String() + "/p2p/" + expectedPeer.Host.ID().String())})
	waitUntil(t, "the dial has ended", n.Discovery.HasConverged)
	if isConnected(n, impostor) {
		t.Error("connected to a node with another id")
	}
}

func TestObserverListsTablesAndIsOmittedFromGraph(t *testing.T) {
	t.Parallel()
	alice := startNode(t, Config{})
	alice.Discovery.SetSelf(newPlayerInfo("alice"))
	waitUntil(t, "alice has started", alice.Discovery.HasConverged)
	cfg := newConfigWithPeer(alice)
	cfg.NoListen = true
	observer := startNode(t, cfg)
	waitUntil(t, "the observer has synced with alice", func() bool { return observer.Discovery.HasConverged() && len(observer.Discovery.Tables()) == 1 })
	waitUntil(t, "alice has synced with the observer", func() bool { return isSubscribed(alice, observer, discovery.Topic) && alice.Discovery.HasConverged() })
	for _, n := range []*Network{alice, observer} {
		if g := n.Discovery.Graph(discovery.TableID{}); len(g.Nodes) != 1 || len(g.Edges) != 0 {
			t.Errorf("graph = %+v", g)
		}
	}
	if observer.Port() != 0 || len(observer.Addrs()) != 0 {
		t.Errorf("the observer listens on %v", observer.Addrs())
	}
}

// This test is not parallel, so that goleak sees only its goroutines.
func TestCloseLeaksNoGoroutines(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	a := startNode(t, Config{})
	b := startNode(t, newConfigWithPeer(a))
	waitUntil(t, "a and b are connected", func() bool { return isSubscribed(a, b, discovery.Topic) && b.Discovery.HasConverged() })
	if err := errors.Join(a.Close(), b.Close(), b.Close()); err != nil {
		t.Error(err)
	}
}

func TestPortZeroPrefersPreviousPort(t *testing.T) {
	first := startNode(t, Config{})
	port := first.Port()
	if second := startNode(t, Config{Port: port}); second.Port() == port {
		t.Fatal("two nodes have one port")
	}
	_ = first.Close()
	if startNode(t, Config{Port: port}).Port() != port {
		t.Error("the restarted node has another port")
	}
}
