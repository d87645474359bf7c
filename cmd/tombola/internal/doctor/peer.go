package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/node/p2p"
)

const isolationFix = "Guest Wi-Fi often isolates its clients: use another network, or a phone's hotspot."

func checkPeer(ctx context.Context, node *p2p.Network, peerAddr multiaddr.Multiaddr) Finding {
	checkName := "peer " + peerAddr.String()
	addr, id := peer.SplitAddr(peerAddr)
	addrs, err := discovery.ResolveAddr(ctx, addr)
	if err != nil {
		return Finding{checkName, Fail, "the name does not resolve: " + err.Error(), "Check its spelling, or use the IP address. A container's name resolves only while it runs."}
	}
	return probePeer(ctx, node, checkName, peer.AddrInfo{ID: id, Addrs: addrs})
}

// probePeer opens a plain TCP connection to target before it tries a handshake,
// to distinguish a network failure from a node failure. It closes both
// connections.
func probePeer(ctx context.Context, node *p2p.Network, checkName string, target peer.AddrInfo) Finding {
	addr, err := findReachableAddr(ctx, target.Addrs)
	switch {
	case isErrno(err, syscall.ECONNREFUSED, wsaConnRefused):
		return Finding{checkName, Fail, "the machine answers, but nothing listens on that port", "Start the node there, and use the address that it prints. Publish a container's port."}
	case isErrno(err, syscall.ENETUNREACH, wsaNetUnreach):
		return Finding{checkName, Fail, "this machine has no route to that address", "Join the same network as that node, or use another of its addresses."}
	case err != nil:
		return Finding{checkName, Fail, "no response: " + err.Error(), "Check that the machine is on and that its firewall allows inbound TCP on that port. " + isolationFix}
	}
	id, err := discovery.IdentifyPeer(ctx, node.Host, []multiaddr.Multiaddr{addr})
	switch {
	case err != nil:
		return Finding{checkName, Fail, "the port is open, but the handshake failed", "For a private table, both sides need the same TOMBOLA_SECRET; for a public one, neither may set it. Or another program has that port."}
	case target.ID != "" && id != target.ID:
		return Finding{checkName, Fail, fmt.Sprintf("another node answers there: %s", id), "Use the address that the node prints now, or leave /p2p/ID out."}
	}
	return Finding{checkName, OK, fmt.Sprintf("node %s answers at %s", id, addr), ""}
}

// Winsock error codes, which errors.Is does not match with syscall's constants.
const (
	wsaNetUnreach  syscall.Errno = 10051
	wsaConnRefused syscall.Errno = 10061
)

func isErrno(err error, codes ...syscall.Errno) bool {
	code, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(codes, code)
}

// findReachableAddr returns the first of addrs to accept a TCP connection.
func findReachableAddr(ctx context.Context, addrs []multiaddr.Multiaddr) (multiaddr.Multiaddr, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	type result struct {
		addr multiaddr.Multiaddr
		err  error
	}
	results := make(chan result, len(addrs))
	for _, addr := range addrs {
		go func() {
			conn, err := new(manet.Dialer).DialContext(ctx, addr)
			if err == nil {
				_ = conn.Close()
			}
			results <- result{addr, err}
		}()
	}
	var last result
	for range addrs {
		last = <-results
		if last.err == nil {
			break
		}
	}
	return last.addr, last.err
}
