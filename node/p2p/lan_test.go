package p2p

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/discovery/graph"
	"github.com/tombola-p2p/tombola/discovery/netlab"
)

var mdnsConfig = Config{MDNS: true}

// newLAN marks t as parallel, and returns a new lab with one network.
func newLAN(t *testing.T) (*netlab.Lab, *netlab.Network) {
	t.Helper()
	t.Parallel()
	lab := netlab.New(t)
	return lab, lab.AddNetwork()
}

func TestMDNSAlone(t *testing.T) {
	lab, lan := newLAN(t)
	hosts, nodes := spawnNodes(t, lab, lan, 5, mdnsConfig)
	waitUntilConnected(t, nodes...)
	for i, p := range nodes {
		waitUntil(t, "ten measured links, some in the mesh", func() bool {
			s := p.getStatus()
			return s.Converged && s.Peers == 4 && len(s.Graph.Edges) == 10 &&
				!slices.ContainsFunc(s.Graph.Edges, func(e graph.Edge) bool { return e.RTT == 0 }) &&
				slices.ContainsFunc(s.Graph.Edges, func(e graph.Edge) bool { return e.Mesh }) &&
				slices.ContainsFunc(s.Graph.Edges, func(e graph.Edge) bool { return e.Found == "mdns" })
		})
		if s := p.getStatus(); !slices.Equal(s.Tables, []discovery.Listing{testListing}) || !strings.HasPrefix(s.Addrs[0], "/ip4/"+hosts[i].IP()+"/") {
			t.Errorf("tables %v, addresses %v", s.Tables, s.Addrs)
		}
	}
}

func TestMDNSOnDegradedLinks(t *testing.T) {
	t.Parallel()
	for name, degradeLink := range map[string]func(*netlab.Lab){
		"half of the multicast lost": func(lab *netlab.Lab) { lab.SetMulticastLoss(50) },
		"a fifth of everything lost": func(lab *netlab.Lab) { lab.SetLoss(20) },
		"200 ms of delay":            func(lab *netlab.Lab) { lab.SetDelay(200 * time.Millisecond) },
	} {
		t.Run(name, func(t *testing.T) {
			lab, lan := newLAN(t)
			degradeLink(lab)
			_, nodes := spawnNodes(t, lab, lan, 3, mdnsConfig)
			waitUntilConnected(t, nodes...)
		})
	}
}

func TestMDNSOverIPv6(t *testing.T) {
	lab, _ := newLAN(t)
	_, nodes := spawnNodes(t, lab, lab.AddIPv6Network(), 2, mdnsConfig)
	waitUntilConnected(t, nodes...)
}

func TestMDNSOnOneMachine(t *testing.T) {
	lab, lan := newLAN(t)
	h := lab.AddHost(lan)
	waitUntilConnected(t, spawnNode(t, h, "alice", mdnsConfig), spawnNode(t, h, "bob", mdnsConfig))
}

func TestSmallMTU(t *testing.T) {
	lab, lan := newLAN(t)
	a, b := lab.AddHost(lan), lab.AddHost(lan)
	a.SetMTU(1200)
	b.SetMTU(1200)
	alice, bob := spawnNode(t, a, "alice", mdnsConfig), spawnNode(t, b, "bob", mdnsConfig)
	waitUntilConnected(t, alice, bob)
	alice.stop(t)
	waitUntilConnected(t, bob)
}

func TestInterfaceComesUpLate(t *testing.T) {
	lab, lan := newLAN(t)
	late := lab.AddHost(lan)
	late.SetLinksDown()
	alice, bob := spawnNode(t, lab.AddHost(lan), "alice", mdnsConfig), spawnNode(t, late, "bob", mdnsConfig)
	waitUntil(t, "bob's discovery has converged", func() bool { return bob.getStatus().Converged })
	late.SetLinksUp()
	waitUntilConnected(t, alice, bob)
	waitUntil(t, "bob shows his new address", func() bool { return strings.Contains(bob.getStatus().Addrs[0], late.IP()) })
}

func TestHostWithLoopbackOnly(t *testing.T) {
	lab, _ := newLAN(t)
	h := lab.AddHost()
	alice := spawnNode(t, h, "alice", mdnsConfig)
	cfg := alice.waitForPeerConfig(t)
	cfg.MDNS = true
	waitUntilConnected(t, alice, spawnNode(t, h, "bob", cfg))
	alice.stop(t)
}

func TestLoopbackListenerDialsOnlyStaticPeers(t *testing.T) {
	lab, lan := newLAN(t)
	_, nodes := spawnNodes(t, lab, lan, 2, mdnsConfig)
	cfg := nodes[0].waitForPeerConfig(t)
	cfg.Listen, cfg.MDNS = parseAddrs("/ip4/127.0.0.1/tcp/0"), true
	h := lab.AddHost(lan)
	carol := spawnNode(t, h, "carol", cfg)
	waitUntilConnected(t, nodes[0], nodes[1], carol)
	waitUntil(t, "carol's discovery has converged", func() bool { return carol.getStatus().Converged })
	if peers := carol.getStatus().Peers; peers != 1 {
		t.Errorf("carol has %d peers, expected 1", peers)
	}
	// 14E9 is the mDNS port, 5353, in hexadecimal.
	if sockets, err := h.Command(t.Context(), "cat", "/proc/net/udp").Output(); err != nil || strings.Contains(string(sockets), ":14E9") {
		t.Errorf("carol runs mDNS: %s %v", sockets, err)
	}
}

func TestTwoNetworksJoinedByOneHost(t *testing.T) {
	lab, east := newLAN(t)
	west := lab.AddNetwork()
	_, nodes := spawnNodes(t, lab, east, 2, mdnsConfig)
	nodes = append(nodes, spawnNode(t, lab.AddHost(east, west), "carol", mdnsConfig),
		spawnNode(t, lab.AddHost(west), "dave", mdnsConfig), spawnNode(t, lab.AddHost(west), "erin", mdnsConfig))
	waitUntilConnected(t, nodes...)
	for _, p := range nodes {
		waitUntil(t, "carol alone is a cut node, with all her links in the mesh", func() bool {
			g := p.getStatus().Graph
			cuts := g.CutNodes()
			return len(cuts) == 1 && cuts[0].Nick == "carol" && !slices.ContainsFunc(g.Edges, func(e graph.Edge) bool {
				return !e.Mesh && (e.A == cuts[0].ID || e.B == cuts[0].ID)
			})
		})
	}
}

func TestPeersBehindInboundFirewalls(t *testing.T) {
	lab, lan := newLAN(t)
	nodes := []*process{spawnNode(t, lab.AddHost(lan), "alice", mdnsConfig)}
	for _, nick := range []string{"bob", "carol"} {
		h := lab.AddHost(lan)
		h.BlockInbound()
		nodes = append(nodes, spawnNode(t, h, nick, mdnsConfig))
	}
	waitUntilConnected(t, nodes...)
	if peers := nodes[1].getStatus().Peers; peers != 1 {
		t.Errorf("bob has %d peers, so the firewall was not tested", peers)
	}
}

func TestNodesStayConnectedAfterStaticPeerExits(t *testing.T) {
	lab, lan := newLAN(t)
	opener := spawnNode(t, lab.AddHost(lan), "opener", Config{})
	_, nodes := spawnNodes(t, lab, lan, 3, opener.waitForPeerConfig(t))
	waitUntilConnected(t, append(nodes, opener)...)
	opener.kill()
	waitUntilConnected(t, nodes...)
}

func TestManyConnectionsFromOneAddress(t *testing.T) {
	t.Parallel()
	lab := netlab.New(t)
	for _, lan := range []*netlab.Network{lab.AddNetwork(), lab.AddIPv6Network()} {
		alice := spawnNode(t, lab.AddHost(lan), "alice", Config{})
		if err := netlab.NewChildCommand(lab.AddHost(lan), nodeJob{Cfg: alice.waitForPeerConfig(t), DialerCount: 40}).Run(); err != nil {
			t.Error(err)
		}
	}
}

func TestPartitionAndHealing(t *testing.T) {
	lab, lan := newLAN(t)
	hosts, nodes := spawnNodes(t, lab, lan, 5, mdnsConfig)
	waitUntilConnected(t, nodes...)
	lab.Partition(hosts[:3], hosts[3:])
	// Detection takes 11 s, or at least 35 s with libp2p's default keep-alive.
	waitUntilWithTimeout(t, 25*time.Second, "the partition is detected", func() bool { return nodes[0].hasExactNodes(nodes[:3]...) })
	waitUntilConnected(t, nodes[:3]...)
	waitUntilConnected(t, nodes[3:]...)
	lab.SetMulticastLoss(100) // stored contacts alone must be enough to reconnect
	lab.Heal()
	waitUntilConnected(t, nodes...)
}

// The surviving node still holds a connection to the peer's previous process.
func TestReconnectAfterPowerFailure(t *testing.T) {
	lab, lan := newLAN(t)
	h := lab.AddHost(lan)
	alice := spawnNode(t, lab.AddHost(lan), "alice", Config{})
	cfg := alice.waitForPeerConfig(t)
	cfg.Identity = [32]byte{1}
	bob := spawnNode(t, h, "bob", cfg)
	waitUntilConnected(t, alice, bob)
	waitUntil(t, "the connection is a few seconds old", func() bool { return alice.getStatus().ReceivedCounts["bob"] > 12 })
	lab.SetLoss(100)
	bob.kill()
	lab.SetLoss(0)
	waitUntilConnected(t, alice, spawnNode(t, h, "robert", cfg))
}

func TestStaticPeerIsResolvedOnEachDial(t *testing.T) {
	lab, lan := newLAN(t)
	hostsFile := filepath.Join(t.TempDir(), "hosts")
	writeHostsFile := func(line string) {
		if err := os.WriteFile(hostsFile, []byte(line+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writeHostsFile("127.0.0.1 localhost")
	// Each host command has its own mount namespace, so only bob sees this file.
	bob := spawnNode(t, lab.AddHost(lan), "bob", Config{Peers: parseAddrs("/dns4/opener/tcp/4001")},
		"sh", "-c", `mount --bind "$0" /etc/hosts && exec "$@"`, hostsFile)
	waitUntil(t, "bob's first look-up has failed", func() bool { return bob.getStatus().Converged })
	for _, nick := range []string{"alice", "carol"} {
		h := lab.AddHost(lan)
		writeHostsFile(h.IP() + " opener")
		opener := spawnNode(t, h, nick, Config{Port: 4001, Peers: parseAddrs("/ip4/127.0.0.1/tcp/4001")})
		waitUntilConnected(t, bob, opener)
		opener.kill()
	}
}

func TestAnnounceCoversAPublishedPort(t *testing.T) {
	lab, lan := newLAN(t)
	opener := spawnNode(t, lab.AddHost(lan), "alice", Config{})
	inside := lab.AddHost(lan)
	natRules := "table ip nat { chain in { type nat hook prerouting priority -100; tcp dport 5000 redirect to :4001; tcp dport 4001 drop; }; }"
	if out, err := inside.Command(t.Context(), "nft", natRules).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v", out, err)
	}
	cfg := opener.waitForPeerConfig(t)
	cfg.Port, cfg.Announce = 4001, parseAddrs("/ip4/"+inside.IP()+"/tcp/5000")
	bob := spawnNode(t, inside, "bob", cfg)
	cfg = opener.waitForPeerConfig(t)
	cfg.NoListen = true
	carol := spawnNode(t, lab.AddHost(lan), "carol", cfg)
	waitUntil(t, "carol has dialled bob", func() bool { return carol.getStatus().Peers == 2 })
	if first := bob.waitForPeerConfig(t).Peers[0].String(); !strings.Contains(first, "/tcp/5000/") {
		t.Errorf("bob's first address is %s", first)
	}
}

func TestFallsBackWhenPreviousPortIsInUse(t *testing.T) {
	lab, lan := newLAN(t)
	h := lab.AddHost(lan)
	for i, nick := range []string{"alice", "bob"} {
		addr := spawnNode(t, h, nick, Config{Port: 4001}).waitForPeerConfig(t).Peers[0].String()
		if usesPreviousPort := strings.Contains(addr, "/tcp/4001/"); usesPreviousPort != (i == 0) {
			t.Errorf("%s listens on %s", nick, addr)
		}
	}
}

func TestPrivateNetworksAreIsolated(t *testing.T) {
	lab, lan := newLAN(t)
	_, private := spawnNodes(t, lab, lan, 2, Config{MDNS: true, Secret: NewSecret()})
	cfg := private[0].waitForPeerConfig(t)
	cfg.MDNS = true
	public := spawnNode(t, lab.AddHost(lan), "public", cfg)
	cfg.Secret = NewSecret()
	other := spawnNode(t, lab.AddHost(lan), "other", cfg)
	for _, p := range []*process{public, other} {
		waitUntil(t, p.Nick+"'s discovery has converged", func() bool { return p.getStatus().Converged })
		waitUntilConnected(t, p)
	}
	waitUntilConnected(t, private...)
}
