package discovery

import (
	"sync"

	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
)

// Gate is the host's connection gater. A node that listens only on loopback may
// dial only loopback addresses and static peers.
type Gate struct {
	loopbackOnly bool
	staticAddrs  sync.Map // set of static peer addresses, as strings
}

// NewGate returns the gater for a host that will listen on listen.
func NewGate(listen []multiaddr.Multiaddr) *Gate { return &Gate{loopbackOnly: IsLoopbackOnly(listen)} }

func (g *Gate) allowAddr(a multiaddr.Multiaddr) { g.staticAddrs.Store(a.String(), true) }

// selectDialAddrs returns the elements of addrs to dial. A loopback-only node
// must not even resolve a name. Any other node uses a peer's loopback address
// only if the peer has no other.
func (g *Gate) selectDialAddrs(addrs []multiaddr.Multiaddr) []multiaddr.Multiaddr {
	if g.loopbackOnly {
		return multiaddr.FilterAddrs(addrs, manet.IsIPLoopback)
	}
	if nonLoopback := multiaddr.FilterAddrs(addrs, isNonLoopback); len(nonLoopback) > 0 {
		return nonLoopback
	}
	return addrs
}

// InterceptAddrDial reports whether the node may dial a.
func (g *Gate) InterceptAddrDial(_ peer.ID, a multiaddr.Multiaddr) bool {
	if !g.loopbackOnly || manet.IsIPLoopback(a) {
		return true
	}
	_, isStatic := g.staticAddrs.Load(a.String())
	return isStatic
}

// InterceptPeerDial allows every peer.
func (*Gate) InterceptPeerDial(peer.ID) bool { return true }

// InterceptAccept allows every inbound connection.
func (*Gate) InterceptAccept(network.ConnMultiaddrs) bool { return true }

// InterceptSecured allows every authenticated peer.
func (*Gate) InterceptSecured(network.Direction, peer.ID, network.ConnMultiaddrs) bool { return true }

// InterceptUpgraded allows every upgraded connection.
func (*Gate) InterceptUpgraded(network.Conn) (bool, control.DisconnectReason) { return true, 0 }
