package discovery

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/multiformats/go-multiaddr"
)

// virtualInterfacePrefixes match the names of container and virtual machine bridges.
var virtualInterfacePrefixes = []string{"docker", "br-", "virbr", "vboxnet", "vmnet", "vEthernet"}

// A rankedAddr is an IP address and the name of its interface, if known.
type rankedAddr struct {
	ip            netip.Addr
	interfaceName string
}

// computeRank returns a sort key that is lower for addresses that other hosts
// on the LAN are more likely to reach.
func (a rankedAddr) computeRank() int {
	rank := 0
	hasNamePrefix := func(prefix string) bool { return strings.HasPrefix(a.interfaceName, prefix) }
	switch {
	case a.ip.IsLoopback():
		rank = 4
	case a.ip.IsLinkLocalUnicast() || slices.ContainsFunc(virtualInterfacePrefixes, hasNamePrefix):
		rank = 2
	}
	if a.ip.Is6() {
		rank++
	}
	return rank
}

// computeRangePreference breaks a tie in rank; higher is better. Wi-Fi networks
// mostly use 192.168/16 or 10/8, and container bridges mostly use 172.16/12.
func (a rankedAddr) computeRangePreference() int {
	if !a.ip.Is4() {
		return -1
	}
	return slices.Index([]byte{172, 10, 192}, a.ip.As4()[0])
}

// compareReachability orders the more reachable address first.
func compareReachability(a, b rankedAddr) int {
	return cmp.Or(cmp.Compare(a.computeRank(), b.computeRank()), cmp.Compare(b.computeRangePreference(), a.computeRangePreference()), a.ip.Compare(b.ip))
}

func listInterfaceAddrs(interfaces []Interface) (addrs []rankedAddr) {
	for _, ifi := range interfaces {
		for _, p := range ifi.Prefixes {
			addrs = append(addrs, rankedAddr{p.Addr(), ifi.Name})
		}
	}
	return addrs
}

// RankAddrs returns the IP addresses of interfaces, starting with the one that
// other hosts on the LAN are most likely to reach.
func RankAddrs(interfaces []Interface) []netip.Addr {
	addrs := listInterfaceAddrs(interfaces)
	slices.SortFunc(addrs, compareReachability)
	ips := make([]netip.Addr, len(addrs))
	for i, a := range addrs {
		ips[i] = a.ip
	}
	return ips
}

// expandWildcards replaces each wildcard in listen with the addresses of
// interfaces, and sorts the result like [RankAddrs]. libp2p's own list can be a
// minute stale.
func expandWildcards(listen []multiaddr.Multiaddr, interfaces []Interface) []multiaddr.Multiaddr {
	type endpoint struct {
		rankedAddr
		addr multiaddr.Multiaddr
	}
	var endpoints []endpoint
	for _, a := range listen {
		bound := extractIP(a)
		if !bound.IsUnspecified() {
			endpoints = append(endpoints, endpoint{rankedAddr{ip: bound}, a})
			continue
		}
		for _, local := range listInterfaceAddrs(interfaces) {
			if local.ip.Is4() == bound.Is4() {
				endpoints = append(endpoints, endpoint{local, replaceIP(a, local.ip)})
			}
		}
	}
	slices.SortFunc(endpoints, func(a, b endpoint) int {
		return cmp.Or(compareReachability(a.rankedAddr, b.rankedAddr), a.addr.Compare(b.addr))
	})
	addrs := make([]multiaddr.Multiaddr, len(endpoints))
	for i, e := range endpoints {
		addrs[i] = e.addr
	}
	return addrs
}
