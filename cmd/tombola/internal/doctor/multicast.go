package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/discovery/mdns"
	"github.com/tombola-p2p/tombola/node/p2p"
)

const peerFix = "Or skip multicast: pass --peer with the address that the opener prints."

// mdnsScan collects the packets that the mDNS sockets receive.
type mdnsScan struct {
	self    peer.ID
	sockets []*mdns.Socket

	mu            sync.Mutex
	receivedQuery bool // a query was looped back, so this machine can send and receive multicast
	nodes         map[peer.ID][]multiaddr.Multiaddr
}

// checkMulticast sends mDNS queries on each interface, dials the nodes that
// answer, and checks whether they can dial back.
func checkMulticast(ctx context.Context, node *p2p.Network, interfaces []discovery.Interface, cfg p2p.Config) []Finding {
	if !cfg.MDNS || discovery.IsLoopbackOnly(cfg.Listen) {
		if len(cfg.Peers) > 0 {
			return []Finding{{"multicast", OK, "not used: nodes are found through --peer", ""}}
		}
		return []Finding{{"multicast", Warn, "mDNS is off and no --peer is given, so this node discovers no peers", "Pass --peer, unless the other nodes have this one as their --peer."}}
	}
	s := &mdnsScan{self: node.Host.ID(), nodes: map[peer.ID][]multiaddr.Multiaddr{}}
	err := errors.New("no interface supports multicast")
	for _, ifi := range interfaces {
		for _, family := range ifi.ListMDNSFamilies() {
			var socket *mdns.Socket
			socket, err = mdns.Open(&ifi.Interface, family, node.ServiceName())
			if err == nil {
				defer socket.Close()
				go func() { _ = socket.Listen(s.handlePacket) }()
				s.sockets = append(s.sockets, socket)
			}
		}
	}
	// With a static peer, a game does not need multicast.
	failureStatus := Fail
	if len(cfg.Peers) > 0 {
		failureStatus = Warn
	}
	if len(s.sockets) == 0 {
		return []Finding{{"multicast", failureStatus, err.Error(), "Use Wi-Fi or Ethernet; a VPN has no multicast. " + peerFix}}
	}
	s.sendUntil(ctx, queryTimeout, (*mdns.Socket).Query, func() bool { return false })
	receivedQuery, nodes := s.copyResults()
	// Ignore nodes on this machine: they answer even if the network drops multicast.
	localAddrs := discovery.FilterMDNSAddrs(node.Discovery.Addrs())
	nodes = slices.DeleteFunc(nodes, func(n peer.AddrInfo) bool { return !isRemoteAddr(n.Addrs[0], localAddrs) })
	switch {
	case len(nodes) == 0 && !receivedQuery:
		return []Finding{{"multicast", failureStatus, "this machine does not receive its own mDNS queries", "Allow UDP port 5353 in this machine's firewall; on macOS, allow Local Network access. " + peerFix}}
	case len(nodes) == 0:
		return []Finding{{"multicast", Warn, "mDNS works on this machine, but no other machine answers",
			"Nothing, if none is running yet; a private one needs TOMBOLA_SECRET. Otherwise the network drops multicast. " + isolationFix + " " + peerFix}}
	}
	findings := []Finding{{"multicast", OK, fmt.Sprint("nodes that answer by mDNS: ", len(nodes)), ""}}
	probes := make([]Finding, len(nodes))
	var checks sync.WaitGroup
	for i, n := range nodes {
		checks.Go(func() { probes[i] = probePeer(ctx, node, "node "+n.Addrs[0].String(), n) })
	}
	inbound := s.checkInbound(ctx, node, localAddrs)
	checks.Wait()
	return slices.Concat(findings, probes, inbound)
}

func (s *mdnsScan) handlePacket(p mdns.Packet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.receivedQuery = s.receivedQuery || p.IsQuery
	if addrs := discovery.FilterMDNSAddrs(p.Node.Addrs); len(addrs) > 0 && p.Node.ID != s.self && len(s.nodes) < maxProbeCount {
		all := multiaddr.Unique(append(s.nodes[p.Node.ID], addrs...))
		s.nodes[p.Node.ID] = all[:min(len(all), maxProbeCount)]
	}
}

func (s *mdnsScan) copyResults() (receivedQuery bool, nodes []peer.AddrInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, addrs := range s.nodes {
		nodes = append(nodes, peer.AddrInfo{ID: id, Addrs: slices.Clone(addrs)})
	}
	slices.SortFunc(nodes, func(a, b peer.AddrInfo) int { return a.Addrs[0].Compare(b.Addrs[0]) })
	return s.receivedQuery, nodes
}

// sendUntil calls send on every socket each mdnsSendInterval, until done
// returns true or timeout elapses. It returns the final result of done.
func (s *mdnsScan) sendUntil(ctx context.Context, timeout time.Duration, send func(*mdns.Socket) error, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for !done() && ctx.Err() == nil {
		for _, socket := range s.sockets {
			_ = send(socket) // a failed send is reported as a missing response
		}
		select {
		case <-time.After(mdnsSendInterval):
		case <-ctx.Done():
		}
	}
	return done()
}

// isRemoteAddr reports whether the IP address of a is in none of localAddrs.
func isRemoteAddr(a multiaddr.Multiaddr, localAddrs []multiaddr.Multiaddr) bool {
	return !slices.ContainsFunc(localAddrs, func(local multiaddr.Multiaddr) bool { return local[0].Equal(&a[0]) })
}

// checkInbound announces node, so that receivers dial it. Only a connection
// from another machine proves that the local firewall allows inbound TCP.
func (s *mdnsScan) checkInbound(ctx context.Context, node *p2p.Network, localAddrs []multiaddr.Multiaddr) []Finding {
	if len(localAddrs) == 0 {
		return nil
	}
	announce := func(socket *mdns.Socket) error { return socket.Announce(peer.AddrInfo{ID: s.self, Addrs: localAddrs}) }
	hasInboundConn := func() bool {
		return slices.ContainsFunc(node.Host.Network().Conns(), func(c network.Conn) bool {
			return c.Stat().Direction == network.DirInbound && isRemoteAddr(c.RemoteMultiaddr(), localAddrs)
		})
	}
	if s.sendUntil(ctx, dialBackTimeout, announce, hasInboundConn) {
		return []Finding{{"inbound", OK, "another machine connected to this one", ""}}
	}
	return []Finding{{"inbound", Warn, "no other machine connected to this one; it can still play by dialling out",
		"Let this program accept TCP in this machine's firewall, or fix a port with --listen and open that."}}
}
