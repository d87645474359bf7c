package doctor

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery/netlab"
	"github.com/tombola-p2p/tombola/node/p2p"
)

// childJob runs the doctor if Doctor is set, and otherwise a node that prints
// its address and idles.
type childJob struct {
	Cfg    p2p.Config
	Doctor bool
}

func TestMain(m *testing.M) {
	netlab.Main(m, func(j childJob) error {
		if j.Doctor {
			return json.NewEncoder(os.Stdout).Encode(Run(context.Background(), j.Cfg))
		}
		n, err := p2p.Start(context.Background(), j.Cfg)
		if err != nil {
			return err
		}
		fmt.Println(n.Addrs()[0])
		select {}
	})
}

// lanFixture is a LAN with the host under test and one remote host.
type lanFixture struct {
	*testing.T
	*netlab.Lab
	local, remote *netlab.Host
}

// startNode starts a node on port 4001 and returns its address.
func (c lanFixture) startNode(h *netlab.Host, cfg p2p.Config) string {
	c.Helper()
	cfg.Port = 4001
	cmd := netlab.NewChildCommand(h, childJob{Cfg: cfg})
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { _ = cmd.Wait() })
	addr, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		c.Fatal(err)
	}
	return strings.TrimSpace(addr)
}

func (c lanFixture) runIP(h *netlab.Host, command string) {
	c.Helper()
	if out, err := h.Command(c.Context(), "ip", strings.Fields(command)...).CombinedOutput(); err != nil {
		c.Fatalf("%s: %v", out, err)
	}
}

// expectFindings runs the doctor on h. Each element of expected is "CHECK
// STATUS TEXT" and must match a finding; every other finding must be OK.
func (c lanFixture) expectFindings(h *netlab.Host, cfg p2p.Config, expected ...string) {
	c.Helper()
	out, err := netlab.NewChildCommand(h, childJob{cfg, true}).Output()
	if err != nil {
		c.Fatal(err)
	}
	var findings []Finding
	if err := json.Unmarshal(out, &findings); err != nil {
		c.Fatal(err)
	}
	matched := map[int]bool{}
	for _, pattern := range expected {
		parts, found := strings.SplitN(pattern+" ", " ", 3), false
		for i, f := range findings {
			if strings.HasPrefix(f.Check, parts[0]) && string(f.Status) == parts[1] && strings.Contains(f.Detail+f.Fix, strings.TrimSpace(parts[2])) {
				matched[i] = true
				found = true
			}
		}
		if !found {
			c.Errorf("expected finding %q in %s", pattern, out)
		}
	}
	for i, f := range findings {
		if !matched[i] && f.Status != OK || (f.Fix == "") != (f.Status == OK) {
			c.Errorf("unexpected: %+v", f)
		}
	}
}

func parseAddrs(text string) []multiaddr.Multiaddr {
	return []multiaddr.Multiaddr{multiaddr.StringCast(text)}
}

func TestFindings(t *testing.T) {
	t.Parallel()
	defaultConfig := p2p.Config{MDNS: true}
	newConfigWithPeer := func(addr string) p2p.Config { return p2p.Config{Peers: parseAddrs(addr)} }
	const noMDNS, noResponse = "multicast warn discovers no peers", "multicast warn Guest Wi-Fi"
	for name, scenario := range map[string]func(lanFixture){
		"healthy network": func(c lanFixture) {
			cfg := newConfigWithPeer(c.startNode(c.remote, defaultConfig))
			cfg.MDNS = true
			c.startNode(c.local, defaultConfig)
			c.expectFindings(c.local, cfg, "interfaces ok "+c.local.IP(), "port ok", "multicast ok 1", "node ok", "inbound ok", "peer ok")
		},
		"private": func(c lanFixture) {
			cfg := p2p.Config{MDNS: true, Secret: p2p.NewSecret()}
			addr := c.startNode(c.remote, cfg)
			c.expectFindings(c.local, cfg, "node ok")
			c.expectFindings(c.local, p2p.Config{MDNS: true, Peers: parseAddrs(addr)}, noResponse, "peer fail TOMBOLA_SECRET")
		},
		"loopback only": func(c lanFixture) {
			c.expectFindings(c.AddHost(), defaultConfig, "interfaces fail only loopback", "multicast fail no interface")
			c.expectFindings(c.local, p2p.Config{MDNS: true, Listen: parseAddrs("/ip4/127.0.0.1/tcp/0")}, "interfaces warn --listen", noMDNS)
		},
		"no lease": func(c lanFixture) {
			c.runIP(c.local, "address flush dev eth0")
			c.runIP(c.local, "address add 169.254.7.7/16 dev eth0")
			c.expectFindings(c.local, p2p.Config{NoListen: true}, "interfaces warn self-assigned", "port ok dials out", noMDNS)
		},
		"a link without multicast": func(c lanFixture) {
			c.runIP(c.local, "link set eth0 multicast off")
			c.expectFindings(c.local, p2p.Config{MDNS: true, Peers: parseAddrs(c.startNode(c.remote, defaultConfig))}, "multicast warn VPN", "peer ok")
		},
		"multicast dropped by the network": func(c lanFixture) {
			c.SetMulticastLoss(100)
			c.startNode(c.local, defaultConfig) // a local node still answers
			c.startNode(c.remote, defaultConfig)
			c.expectFindings(c.local, defaultConfig, noResponse)
		},
		"multicast dropped by the firewall": func(c lanFixture) {
			c.local.AddFirewallRule("input", "udp dport 5353 drop")
			c.expectFindings(c.local, defaultConfig, "multicast fail UDP port 5353")
		},
		"local firewall": func(c lanFixture) {
			c.local.BlockInbound()
			c.startNode(c.remote, defaultConfig)
			c.expectFindings(c.local, defaultConfig, "node ok", "inbound warn firewall")
		},
		"remote firewall": func(c lanFixture) {
			c.remote.BlockInbound()
			c.startNode(c.remote, defaultConfig)
			c.expectFindings(c.local, defaultConfig, "node fail firewall", "inbound ok")
		},
		"isolated clients": func(c lanFixture) {
			c.Partition([]*netlab.Host{c.local}, []*netlab.Host{c.remote})
			c.expectFindings(c.local, newConfigWithPeer(c.startNode(c.remote, defaultConfig)), "peer fail Guest Wi-Fi")
		},
		"port in use": func(c lanFixture) {
			c.startNode(c.local, defaultConfig)
			c.expectFindings(c.local, p2p.Config{Port: 4001}, "port warn in use", noMDNS)
			c.expectFindings(c.local, p2p.Config{Listen: parseAddrs("/ip4/0.0.0.0/tcp/4001")}, "port fail in use", noMDNS)
		},
		"invalid peers": func(c lanFixture) {
			c.startNode(c.remote, defaultConfig)
			_, otherID, _ := strings.Cut(c.startNode(c.local, defaultConfig), "/p2p/")
			remoteAddr := "/ip4/" + c.remote.IP()
			c.expectFindings(c.local, newConfigWithPeer(remoteAddr+"/tcp/4001"), "peer ok")
			c.expectFindings(c.local, newConfigWithPeer(remoteAddr+"/tcp/4002"), "peer fail nothing listens")
			c.expectFindings(c.local, newConfigWithPeer(remoteAddr+"/tcp/4001/p2p/"+otherID), "peer fail another node")
			c.expectFindings(c.local, newConfigWithPeer("/ip4/"+c.AddHost(c.AddNetwork()).IP()+"/tcp/4001"), "peer fail no route")
			c.expectFindings(c.local, newConfigWithPeer("/dns4/opener.invalid/tcp/4001"), "peer fail does not resolve")
		},
		"invalid settings": func(c lanFixture) {
			c.expectFindings(c.local, newConfigWithPeer("/ip4/"+c.remote.IP()), "addresses fail not a TCP address")
			c.expectFindings(c.local, p2p.Config{Secret: "hunter2"}, "start fail 8 words")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := netlab.New(t)
			lan := lab.AddNetwork()
			scenario(lanFixture{t, lab, lab.AddHost(lan), lab.AddHost(lan)})
		})
	}
}
