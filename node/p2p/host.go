package p2p

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/libp2p/go-libp2p/core/connmgr"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/sec"
	basichost "github.com/libp2p/go-libp2p/p2p/host/basic"
	"github.com/libp2p/go-libp2p/p2p/host/eventbus"
	"github.com/libp2p/go-libp2p/p2p/host/peerstore/pstoremem"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/muxer/yamux"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/libp2p/go-libp2p/p2p/net/upgrader"
	"github.com/libp2p/go-libp2p/p2p/security/noise"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/libp2p/go-libp2p/x/rate"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery"
)

// newHost returns a host that is not listening yet. A zero seed selects a
// random identity. The host is assembled from components because libp2p.New
// links in QUIC and WebRTC regardless of its options, and they are a quarter of
// the binary's size.
func newHost(seed [32]byte, key networkKey, gate connmgr.ConnectionGater) (host.Host, error) {
	if seed == [32]byte{} {
		rand.Read(seed[:])
	}
	identity, err := crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
	if err != nil {
		return nil, err
	}
	id, err := peer.IDFromPrivateKey(identity)
	if err != nil {
		return nil, err
	}
	peerStore, err := pstoremem.NewPeerstore()
	if err != nil {
		return nil, err
	}
	resources, err := newResourceManager()
	if err := cmp.Or(err, peerStore.AddPrivKey(id, identity), peerStore.AddPubKey(id, identity.GetPublic())); err != nil {
		return nil, err
	}
	bus := eventbus.NewBus()
	s, err := swarm.NewSwarm(id, peerStore, bus,
		swarm.WithConnectionGater(gate), swarm.WithResourceManager(resources), swarm.WithDialTimeoutLocal(swarmDialTimeout),
		// Redials during a partition would make the detector classify IPv6 as a black hole.
		swarm.WithIPv6BlackHoleSuccessCounter(nil))
	if err != nil {
		return nil, err
	}
	// Presence records are signed, so libp2p's peer records need not be.
	h, err := basichost.NewHost(s, &basichost.HostOpts{EventBus: bus, UserAgent: "tombola", DisableSignedPeerRecord: true})
	if err != nil {
		return nil, err
	}
	h.Start()
	if err := addTCPTransport(s, identity, key, gate); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// addTCPTransport adds the only transport to s: TCP with Noise and yamux.
func addTCPTransport(s *swarm.Swarm, identity crypto.PrivKey, key networkKey, gate connmgr.ConnectionGater) error {
	muxer := *yamux.DefaultTransport
	muxer.KeepAliveInterval = keepAliveInterval
	muxer.ConnectionWriteTimeout = pingTimeout
	muxer.MaxStreamWindowSize = maxStreamWindowBytes
	muxers := []upgrader.StreamMuxer{{ID: yamux.ID, Muxer: &muxer}}
	security, err := noise.New(noise.ID, identity, muxers)
	if err != nil {
		return err
	}
	upgrade, err := upgrader.New([]sec.SecureTransport{security}, muxers, key.derivePSK(), s.ResourceManager(), gate)
	if err != nil {
		return err
	}
	// With port reuse, simultaneous dials between two nodes form one TCP
	// connection, and both ends start the handshake as the client.
	transport, err := tcp.NewTCPTransport(upgrade, s.ResourceManager(), nil, tcp.DisableReuseport())
	if err != nil {
		return err
	}
	return s.AddTransport(transport)
}

// newResourceManager returns limits for a LAN. The defaults target the public
// internet, and allow only eight connections from one address.
func newResourceManager() (network.ResourceManager, error) {
	limits := rcmgr.PartialLimitConfig{
		System:      rcmgr.ResourceLimits{Conns: maxConns, Memory: maxStreamMemoryBytes},
		PeerDefault: rcmgr.ResourceLimits{Conns: maxConnsPerPeer, StreamsInbound: maxStreamsPerPeer},
	}
	return rcmgr.NewResourceManager(
		rcmgr.NewFixedLimiter(limits.Build(rcmgr.InfiniteLimits)),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: maxConnsPerSource}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 56, ConnCount: maxConnsPerSource}}),
		rcmgr.WithConnRateLimiters(&rate.Limiter{}),
		rcmgr.WithMetricsDisabled(),
	)
}

// startListeners opens the node's ports. Failure to listen on any address in
// cfg.Listen is an error.
func startListeners(n network.Network, cfg Config) error {
	if cfg.NoListen {
		return nil
	}
	for _, a := range cfg.Listen {
		// For port 0, try the previous port first, so that peers can find a restarted node.
		previousPort, err := multiaddr.NewComponent("tcp", strconv.Itoa(cfg.Port))
		if err == nil && discovery.ExtractPort(a) == 0 {
			if err := n.Listen(a[:1].Encapsulate(previousPort)); err == nil {
				continue
			}
		}
		if err := n.Listen(a); err != nil {
			return fmt.Errorf("cannot listen on %s (is the port in use, or the address not this machine's?): %w", a, err)
		}
	}
	if len(cfg.Listen) > 0 {
		return nil
	}
	listenOn := func(wildcard string, port int) error {
		a, err := multiaddr.NewMultiaddr(fmt.Sprintf("%s/tcp/%d", wildcard, port))
		if err != nil {
			return err
		}
		return n.Listen(a)
	}
	err := listenOn("/ip4/0.0.0.0", cfg.Port)
	if err != nil && cfg.Port != 0 {
		cfg.Log.Info("the previous port is in use, using another", "port", cfg.Port)
		err = listenOn("/ip4/0.0.0.0", 0)
	}
	err6 := listenOn("/ip6/::", findListenPort(n))
	if err != nil && err6 != nil {
		return fmt.Errorf("cannot listen on any port: %w", err)
	}
	return nil
}

// findListenPort returns the port of the first listener, IPv4 before IPv6.
func findListenPort(n network.Network) int {
	addrs := n.ListenAddresses()
	if len(addrs) == 0 {
		return 0
	}
	return discovery.ExtractPort(slices.MinFunc(addrs, multiaddr.Multiaddr.Compare))
}
