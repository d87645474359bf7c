package node

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	manet "github.com/multiformats/go-multiaddr/net"
)

// A node without peers cannot tell an outage, which ends, from a table that went on
// without it. Two things speak for the latter: the peers' hosts answer and refuse
// the connection, or this node lost its peers while it was suspended.

const (
	isolationPollInterval = 500 * time.Millisecond
	// peerLossWindow is the time within which the connections fail after one cause.
	peerLossWindow = 2 * time.Minute
	// windowsConnectionRefused is WSAECONNREFUSED, which syscall.ECONNREFUSED does not match.
	windowsConnectionRefused = syscall.Errno(10061)
)

// A recentPeer is a peer that was connected at lastSeenTime.
type recentPeer struct {
	listenAddr   string
	lastSeenTime time.Time
}

// An isolationMonitor tracks for how long the peers of a session have seemed to be gone.
type isolationMonitor struct {
	suspendThreshold time.Duration // the least delay of a poll that counts as a suspend
	isRefusing       func(addr string) bool

	recentPeers              map[peer.ID]recentPeer
	lastPollTime, resumeTime time.Time
	goneSince                time.Time // zero unless the peers seem to be gone
}

// poll takes the listen addresses of the connected peers at now, and returns for how
// long all recent peers have seemed to be gone.
func (m *isolationMonitor) poll(now time.Time, addrByPeer map[peer.ID]string) time.Duration {
	isResume := !m.lastPollTime.IsZero() && now.Sub(m.lastPollTime) > m.suspendThreshold
	m.lastPollTime = now
	if isResume {
		m.resumeTime, m.goneSince = now, time.Time{}
	}
	if len(addrByPeer) > 0 {
		maps.DeleteFunc(m.recentPeers, func(_ peer.ID, p recentPeer) bool { return now.Sub(p.lastSeenTime) > peerLossWindow })
		for id, addr := range addrByPeer {
			m.recentPeers[id] = recentPeer{cmp.Or(addr, m.recentPeers[id].listenAddr), now}
		}
		if now.Sub(m.resumeTime) > peerLossWindow {
			m.resumeTime = time.Time{}
		}
	}
	if len(addrByPeer) > 0 || len(m.recentPeers) == 0 || (m.resumeTime.IsZero() && !m.areAllRefusing()) {
		m.goneSince = time.Time{}
		return 0
	}
	if m.goneSince.IsZero() {
		m.goneSince = now
	}
	return now.Sub(m.goneSince)
}

func (m *isolationMonitor) areAllRefusing() bool {
	var dials sync.WaitGroup
	var refusalCount atomic.Int64
	for _, p := range m.recentPeers {
		dials.Go(func() {
			if m.isRefusing(p.listenAddr) {
				refusalCount.Add(1)
			}
		})
	}
	dials.Wait()
	return int(refusalCount.Load()) == len(m.recentPeers)
}

// isRefusingConnections reports whether the host of addr answers, and has no listener on its port.
func isRefusingConnections(addr string) bool {
	conn, err := net.DialTimeout("tcp", addr, isolationPollInterval)
	if err == nil {
		_ = conn.Close() // nothing was written
	}
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsConnectionRefused)
}

// listPeerListenAddrs returns, for each peer on the table's topic, its listen address
// at the IP address of its connection, or "". Its other addresses may be this host's too.
func (s *Session) listPeerListenAddrs() map[peer.ID]string {
	peers, _ := s.ListPeers()
	addrByPeer := map[peer.ID]string{}
	for _, sessionID := range peers {
		id := peer.ID(sessionID)
		var remoteIPs []net.IP
		for _, conn := range s.node.Host.Network().ConnsToPeer(id) {
			if ip, err := manet.ToIP(conn.RemoteMultiaddr()); err == nil {
				remoteIPs = append(remoteIPs, ip)
			}
		}
		addrByPeer[id] = ""
		for _, addr := range s.node.Host.Peerstore().Addrs(id) {
			netAddr, _ := manet.ToNetAddr(addr)
			if tcpAddr, isTCP := netAddr.(*net.TCPAddr); isTCP && slices.ContainsFunc(remoteIPs, tcpAddr.IP.Equal) {
				addrByPeer[id] = tcpAddr.String()
			}
		}
	}
	return addrByPeer
}

// WaitUntilPeersAreGone returns once the session has had no peer for duration, and
// the cause is not an outage: each recent peer's process has exited, or this node
// lost them in a suspend. It returns only ctx's error.
func (s *Session) WaitUntilPeersAreGone(ctx context.Context, duration time.Duration) error {
	monitor := isolationMonitor{
		suspendThreshold: s.Charter().MessageTimeout + 4*isolationPollInterval,
		isRefusing:       isRefusingConnections, recentPeers: map[peer.ID]recentPeer{},
	}
	// The monotonic clock stops during a suspend, so Round strips it.
	for monitor.poll(time.Now().Round(0), s.listPeerListenAddrs()) < duration {
		select {
		case <-time.After(isolationPollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
