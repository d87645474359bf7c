package discovery

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-libp2p/core/transport"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery/internal/dialer"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// maintainStaticPeer keeps a connection to addr, an element of Config.Peers.
// Each attempt resolves addr again, because its IP address and peer ID may both
// change.
func (s *Service) maintainStaticPeer(addr multiaddr.Multiaddr) {
	markAttempted := sync.OnceFunc(func() { s.update(func() { s.pendingStaticPeerCount-- }) })
	for failureCount := 0; ; failureCount++ {
		id, err := s.dialStaticPeer(addr)
		markAttempted()
		if id == s.id {
			return // addr is this node; all nodes may share one peer list
		}
		if err != nil && failureCount == 0 && s.ctx.Err() == nil {
			s.cfg.Log.Info("peer not reached, still trying", "addr", addr, "err", err)
		}
		for err == nil && s.cfg.Host.Network().Connectedness(id) == network.Connected {
			if !s.sleep(stepInterval) {
				return
			}
			failureCount = 0
		}
		if !s.sleep(dialer.ComputeRedialDelay(failureCount)) {
			return
		}
	}
}

func (s *Service) dialStaticPeer(staticAddr multiaddr.Multiaddr) (peer.ID, error) {
	addr, id := peer.SplitAddr(staticAddr)
	addrs, err := ResolveAddr(s.ctx, addr)
	if err != nil {
		return "", err
	}
	if id == "" {
		id, err = IdentifyPeer(s.ctx, s.cfg.Host, addrs)
		if err != nil {
			return "", err
		}
	}
	if id == s.id {
		return id, nil
	}
	for _, a := range addrs {
		s.cfg.Gate.allowAddr(a)
	}
	s.mu.Lock()
	s.dialer.UpdateContact(id, nil, presence.SourceStatic, time.Now())
	s.mu.Unlock()
	return id, Connect(s.ctx, s.cfg.Host, peer.AddrInfo{ID: id, Addrs: addrs}, dialer.Timeout)
}

// ResolveAddr resolves the DNS name in addr, which ValidateAddr must accept. An
// IP address is returned unchanged.
func ResolveAddr(ctx context.Context, addr multiaddr.Multiaddr) ([]multiaddr.Multiaddr, error) {
	family, isName := map[int]string{multiaddr.P_DNS: "ip", multiaddr.P_DNS4: "ip4", multiaddr.P_DNS6: "ip6"}[addr[0].Code()]
	if !isName {
		return []multiaddr.Multiaddr{addr}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, dialer.Timeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, family, addr[0].Value())
	if err != nil {
		return nil, err
	}
	var addrs []multiaddr.Multiaddr
	for _, ip := range ips[:min(len(ips), maxResolvedAddrs)] {
		addrs = append(addrs, replaceIP(addr, ip.Unmap()))
	}
	return addrs, nil
}

// IdentifyPeer returns the peer ID of the first node to complete a handshake at
// one of addrs. libp2p dials only a known ID, so this dials a placeholder ID
// and reads the authenticated one from the mismatch error.
func IdentifyPeer(ctx context.Context, h host.Host, addrs []multiaddr.Multiaddr) (peer.ID, error) {
	swarm, ok := h.Network().(interface {
		TransportForDialing(multiaddr.Multiaddr) transport.Transport
	})
	if !ok {
		return "", fmt.Errorf("cannot dial without a peer ID: host network is %T, expected a swarm", h.Network())
	}
	ctx, cancel := context.WithTimeout(ctx, dialer.Timeout)
	defer cancel()
	dialErrors := make(chan error, len(addrs))
	for _, a := range addrs {
		go func() {
			t := swarm.TransportForDialing(a)
			if t == nil {
				dialErrors <- fmt.Errorf("no transport can dial %s", a)
				return
			}
			_, err := t.Dial(ctx, a, "nobody")
			dialErrors <- err
		}()
	}
	err := errors.New("no address to dial")
	for range addrs {
		err = <-dialErrors
		if mismatch, ok := errors.AsType[sec.ErrPeerIDMismatch](err); ok {
			return mismatch.Actual, nil
		}
	}
	return "", err
}
