package discovery

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
	"github.com/tombola-p2p/tombola/discovery/mdns"
	"github.com/tombola-p2p/tombola/discovery/notify"
)

// ListMDNSFamilies returns the address families in which mDNS can run on the interface.
func (ifi Interface) ListMDNSFamilies() []mdns.Family {
	if ifi.Flags&net.FlagMulticast == 0 || ifi.Flags&net.FlagLoopback != 0 {
		return nil
	}
	var families []mdns.Family
	for _, p := range ifi.Prefixes {
		family := mdns.IPv6
		if p.Addr().Is4() {
			family = mdns.IPv4
		}
		if !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	return families
}

// mdnsEndpoint is an mDNS socket, with this node's addresses on its interface.
type mdnsEndpoint struct {
	*mdns.Socket
	node peer.AddrInfo
}

// refreshAddrs updates s.addrs from the network interfaces, and returns those interfaces.
func (s *Service) refreshAddrs() []Interface {
	interfaces, err := ListInterfaces()
	if err != nil {
		s.cfg.Log.Debug("no interfaces", "err", err)
	}
	addrs := slices.Concat(s.cfg.Announce, expandWildcards(s.cfg.Host.Network().ListenAddresses(), interfaces))
	addrs = addrs[:min(len(addrs), presence.MaxAddrs)]
	if !slices.EqualFunc(addrs, s.Addrs(), multiaddr.Multiaddr.Equal) {
		s.update(func() { s.addrs = addrs })
	}
	return interfaces
}

// runInterfaceLoop keeps s.addrs and the mDNS sockets consistent with the
// network interfaces, and sends queries and announcements on those sockets.
//
// A node with no peers queries repeatedly. In a large network only a few nodes,
// chosen at random each time, announce or respond: one is enough to discover
// the rest, and every node must process every packet.
func (s *Service) runInterfaceLoop() {
	endpoints := map[string]mdnsEndpoint{}
	defer s.reconcileEndpoints(endpoints, nil, nil)
	queries := make(chan struct{}, 1)
	interval, timer := mdnsInitialInterval, time.NewTimer(0)
	for {
		opened, isPeriodic := false, false
		select {
		case <-s.ctx.Done():
			return
		case <-queries:
		case <-timer.C:
			isPeriodic = true
			opened = s.reconcileEndpoints(endpoints, s.refreshAddrs(), queries)
			if opened {
				interval = mdnsInitialInterval
			}
			timer.Reset(interval)
			interval = min(2*interval, mdnsInterval)
		}
		s.mu.Lock()
		hasNoPeers, networkSize := len(s.view.Others()) == 0, s.dialer.NetworkSize()
		s.mu.Unlock()
		if !opened && rand.N(networkSize) >= mdnsSenderCount {
			continue
		}
		shouldQuery := opened || isPeriodic && hasNoPeers
		for name, endpoint := range endpoints {
			if err := endpoint.sendAnnouncement(shouldQuery); err != nil {
				s.cfg.Log.Debug("mDNS not sent", "on", name, "err", err)
			}
		}
		s.sleep(mdnsMinSendInterval + computeUrgentDelay(networkSize)/4)
	}
}

func (endpoint mdnsEndpoint) sendAnnouncement(shouldQuery bool) error {
	if shouldQuery {
		if err := endpoint.Query(); err != nil {
			return err
		}
	}
	if len(endpoint.node.Addrs) == 0 {
		return nil
	}
	return endpoint.Announce(endpoint.node)
}

// reconcileEndpoints opens a socket on each of interfaces, closes all others,
// and reports whether it opened any. A failed open is retried on the next call.
func (s *Service) reconcileEndpoints(endpoints map[string]mdnsEndpoint, interfaces []Interface, queries chan<- struct{}) (opened bool) {
	if s.cfg.MDNSService == "" {
		return false
	}
	obsolete := maps.Clone(endpoints)
	listen := s.cfg.Host.Network().ListenAddresses()
	for _, ifi := range interfaces {
		for _, family := range ifi.ListMDNSFamilies() {
			name := fmt.Sprint(ifi.Name, " ", ifi.Index, " ", family, " ", ifi.Prefixes)
			delete(obsolete, name)
			if _, open := endpoints[name]; open {
				continue
			}
			socket, err := mdns.Open(&ifi.Interface, family, s.cfg.MDNSService)
			if err != nil {
				s.cfg.Log.Debug("no mDNS", "err", err)
				continue
			}
			interfaceAddrs := multiaddr.FilterAddrs(expandWildcards(listen, []Interface{ifi}), func(a multiaddr.Multiaddr) bool {
				return slices.ContainsFunc(ifi.Prefixes, func(p netip.Prefix) bool { return p.Addr() == extractIP(a) })
			})
			endpoints[name] = mdnsEndpoint{socket, peer.AddrInfo{ID: s.id, Addrs: interfaceAddrs}}
			opened = true
			s.tasks.Go(func() { _ = socket.Listen(func(p mdns.Packet) { s.handleMDNSPacket(p, queries) }) })
		}
	}
	for name, endpoint := range obsolete {
		_ = endpoint.Close()
		delete(endpoints, name)
	}
	return opened
}

// FilterMDNSAddrs returns the elements of addrs that mDNS may carry:
// non-loopback IP addresses with a TCP port.
func FilterMDNSAddrs(addrs []multiaddr.Multiaddr) []multiaddr.Multiaddr {
	return multiaddr.FilterAddrs(addrs, func(a multiaddr.Multiaddr) bool {
		return ValidateAddr(a) == nil && extractIP(a).IsValid() && isNonLoopback(a)
	})
}

// handleMDNSPacket signals queries if p is a query, and otherwise stores the
// announced addresses.
func (s *Service) handleMDNSPacket(p mdns.Packet, queries chan<- struct{}) {
	if p.IsQuery {
		notify.TrySend(queries)
		return
	}
	addrs := FilterMDNSAddrs(p.Node.Addrs)
	if p.Node.ID == s.id || len(addrs) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dialer.UpdateContact(p.Node.ID, addrs, presence.SourceMDNS, time.Now())
	if s.view.Get(p.Node.ID) == nil {
		s.requestStep()
	}
}
