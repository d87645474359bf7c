package discovery

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// ValidateAddr returns an error unless a is an IP address or DNS name with a
// TCP port, the only form that a presence record can carry.
func ValidateAddr(a multiaddr.Multiaddr) error { return presence.ValidateAddr(a) }

// IsLoopbackOnly reports whether listen is non-empty and has only loopback addresses.
func IsLoopbackOnly(listen []multiaddr.Multiaddr) bool {
	return len(listen) > 0 && !slices.ContainsFunc(listen, isNonLoopback)
}

func isNonLoopback(a multiaddr.Multiaddr) bool { return !manet.IsIPLoopback(a) }

// extractIP returns the IP address of a, or the zero Addr if a has a DNS name.
func extractIP(a multiaddr.Multiaddr) netip.Addr {
	ip, _ := netip.ParseAddr(a[0].Value())
	return ip
}

// ExtractPort returns the TCP port of an address that ValidateAddr accepts.
func ExtractPort(a multiaddr.Multiaddr) int {
	port, _ := strconv.Atoi(a[1].Value())
	return port
}

// replaceIP returns a with its host component replaced by ip.
func replaceIP(a multiaddr.Multiaddr, ip netip.Addr) multiaddr.Multiaddr {
	host, _ := manet.FromIP(ip.AsSlice()) // fails only for the zero address
	return host.Encapsulate(a[1:])
}

// Interface is a network interface that is up, with its usable addresses.
type Interface struct {
	net.Interface
	Prefixes []netip.Prefix
}

// ListInterfaces returns the interfaces that are up and have an address that
// libp2p can dial. It cannot dial IPv6 link-local addresses.
func ListInterfaces() ([]Interface, error) {
	all, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("cannot list the network interfaces: %w", err)
	}
	var usable []Interface
	for _, ifi := range all {
		if ifi.Flags&net.FlagUp == 0 || ifi.Flags&net.FlagRunning == 0 {
			continue
		}
		addrs, _ := ifi.Addrs() // fails only if the interface was just removed
		var prefixes []netip.Prefix
		for _, a := range addrs {
			p, err := netip.ParsePrefix(a.String())
			if err == nil && (p.Addr().Is4() || !p.Addr().IsLinkLocalUnicast()) {
				prefixes = append(prefixes, p)
			}
		}
		if len(prefixes) > 0 {
			usable = append(usable, Interface{ifi, prefixes})
		}
	}
	return usable, nil
}
