package netlab

import (
	"context"
	"fmt"
	"net/netip"
	"os/exec"
)

// Host is a network namespace with loopback and one link to each of its networks.
type Host struct {
	lab   *Lab
	name  string
	links []*link
}

// link is a veth pair: device is in the host's namespace, and port in the bridges'.
type link struct {
	network      *Network
	addr         netip.Prefix
	device, port string
	delayed      bool
}

// AddHost adds a host on the given networks. With none, it has loopback only.
func (l *Lab) AddHost(networks ...*Network) *Host {
	l.t.Helper()
	number := len(l.hosts) + 1
	h := &Host{lab: l, name: fmt.Sprint(l.name, "-", number)}
	l.requireNoError(l.addNamespace(h.name))
	l.hosts = append(l.hosts, h)
	l.runIP(h.name, "link set lo up")
	for i, n := range networks {
		n.lastAddr = netip.PrefixFrom(n.lastAddr.Addr().Next(), n.lastAddr.Bits())
		k := &link{network: n, addr: n.lastAddr, device: fmt.Sprint("eth", i), port: fmt.Sprint("h", number, "e", i)}
		h.links = append(h.links, k)
		l.runIP(l.name, fmt.Sprintf("link add %s up master %s type veth peer name %s netns %s", k.port, n.bridge, k.device, h.name))
	}
	h.SetLinksUp()
	l.insertDelayTaps()
	return h
}

// Command returns a command that runs in the host. ip execs the program, so
// signals sent to the process reach the program.
func (h *Host) Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "ip", append([]string{"netns", "exec", h.name, path}, args...)...)
	killOnParentExit(cmd)
	return cmd
}

// Run calls f in the host's namespace. Sockets that f opens stay in it;
// goroutines that f starts run outside it.
func (h *Host) Run(f func() error) error { return runInNamespace(h.name, f) }

// IP returns the host's address on its first network, or its loopback address
// if it has none.
func (h *Host) IP() string {
	if len(h.links) == 0 {
		return "127.0.0.1"
	}
	return h.findIPOn(h.links[0].network)
}

// findIPOn returns the host's address on n.
func (h *Host) findIPOn(n *Network) string {
	h.lab.t.Helper()
	for _, k := range h.links {
		if k.network == n {
			return k.addr.Addr().String()
		}
	}
	h.lab.t.Fatalf("%s is not on %s", h.name, n.bridge)
	return ""
}

// SetLinksUp brings the host's links up, which is their initial state.
func (h *Host) SetLinksUp() {
	h.lab.t.Helper()
	for _, k := range h.links {
		// An IPv6 address is removed when its link goes down, and is unusable during
		// duplicate address detection.
		address := fmt.Sprintf("address replace %s dev %s", k.addr, k.device)
		if k.addr.Addr().Is6() {
			address += " nodad"
		}
		h.lab.runIP(h.name, address, "link set "+k.device+" up")
	}
}

// SetLinksDown takes the host's links down, without notifying its peers.
func (h *Host) SetLinksDown() {
	h.lab.t.Helper()
	h.configureLinks("down")
}

// SetMTU sets the MTU of the host's links. Below 1280 bytes they lose IPv6.
func (h *Host) SetMTU(bytes int) {
	h.lab.t.Helper()
	h.configureLinks(fmt.Sprint("mtu ", bytes))
}

func (h *Host) configureLinks(setting string) {
	h.lab.t.Helper()
	for _, k := range h.links {
		h.lab.runIP(h.name, "link set "+k.device+" "+setting)
	}
}

// BlockInbound drops TCP connections to the host from outside it, as a
// firewall does. Multicast, and connections that the host makes, still pass.
func (h *Host) BlockInbound() {
	h.lab.t.Helper()
	h.AddFirewallRule("input", `iifname != "lo" tcp flags & (syn | ack) == syn drop`)
}

// AddFirewallRule adds an nftables rule to the host's "input" or "output" hook.
func (h *Host) AddFirewallRule(hook, rule string) {
	h.lab.t.Helper()
	h.lab.loadRules(h.name, fmt.Sprintf("table inet lab {\nchain %s {\ntype filter hook %[1]s priority 0\n%s\n}\n}\n", hook, rule))
}
