// Package p2p starts a node's libp2p host and gossipsub router. It overrides
// the defaults that would drop game messages; docs/network.md lists each
// override and its reason.
package p2p

import (
	"context"

	"fmt"
	"log/slog"
	"sync"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/tombola-p2p/tombola/discovery"
)

// Config configures how a node joins the network.
type Config struct {
	// Identity is the Ed25519 seed of the peer ID. Zero selects an ephemeral identity.
	Identity [32]byte
	// Listen holds the listen addresses. If it is empty, the node listens on all
	// interfaces: on Port if that is free, and otherwise on any port.
	Listen []multiaddr.Multiaddr
	// Announce holds additional addresses to advertise, such as a published port.
	Announce []multiaddr.Multiaddr
	// Peers are nodes to stay connected to, each with or without /p2p/ID.
	Peers []multiaddr.Multiaddr
	// Port is the node's port in its previous run, or 0. If it is free, it also
	// replaces port 0 in Listen.
	Port int
	// NoListen makes a node that only dials out.
	NoListen bool
	// MDNS enables multicast discovery, unless every address in Listen is loopback.
	MDNS bool
	// Secret, if not empty, restricts connections to nodes with the same secret.
	Secret Secret
	// Log receives the node's log. Nil discards it.
	Log *slog.Logger
}

// Validate returns an error if Listen, Announce or Peers has an unusable address.
func (c Config) Validate() error {
	for _, a := range c.Listen {
		if discovery.ValidateAddr(a) != nil || !manet.IsThinWaist(a) {
			return fmt.Errorf("invalid listen address %q: expected an IP address and a TCP port, like /ip4/0.0.0.0/tcp/4001", a.String())
		}
	}
	for _, a := range c.Announce {
		if err := validateRemoteAddr(a); err != nil {
			return fmt.Errorf("invalid announce address: %w", err)
		}
	}
	for _, a := range c.Peers {
		if err := validateRemoteAddr(a); err != nil {
			return fmt.Errorf("invalid peer address: %w", err)
		}
	}
	return nil
}

func validateRemoteAddr(full multiaddr.Multiaddr) error {
	a, _ := peer.SplitAddr(full)
	if len(a) == 0 {
		a = full
	}
	if err := discovery.ValidateAddr(a); err != nil {
		return err
	}
	if manet.IsIPUnspecified(a) || manet.IsIP6LinkLocal(a) || discovery.ExtractPort(a) == 0 {
		return fmt.Errorf("%s is not dialable: expected an address and a port that the node prints when it starts", a)
	}
	return nil
}

// Network is a running host with its gossipsub and discovery.
type Network struct {
	Host      host.Host
	PubSub    *pubsub.PubSub
	Discovery *discovery.Service

	serviceName string
	closeOnce   func() error
}

// Start opens the listeners and starts discovery, without waiting for a peer.
// The network runs until Close, so that a seat can still depart after ctx is cancelled.
func Start(ctx context.Context, cfg Config) (_ *Network, err error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	if cfg.Log == nil {
		cfg.Log = slog.New(slog.DiscardHandler)
	}
	key, err := cfg.Secret.deriveNetworkKey()
	if err != nil {
		return nil, err
	}
	discoveryConfig := discovery.Config{Mesh: discovery.NewMesh(), Gate: discovery.NewGate(cfg.Listen), Peers: cfg.Peers, Log: cfg.Log}
	if cfg.MDNS {
		discoveryConfig.MDNSService = key.deriveServiceName()
	}
	for _, a := range cfg.Announce {
		a, _ = peer.SplitAddr(a)
		discoveryConfig.Announce = append(discoveryConfig.Announce, a)
	}

	n := &Network{serviceName: key.deriveServiceName()}
	n.Host, err = newHost(cfg.Identity, key, discoveryConfig.Gate)
	if err != nil {
		return nil, fmt.Errorf("cannot start the network: %w", err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	n.closeOnce = sync.OnceValue(func() error {
		cancel()
		return n.shutDown()
	})
	defer func() {
		if err != nil {
			_ = n.closeOnce()
		}
	}()
	// Start gossipsub before the listeners, so that the first peer can negotiate it.
	n.PubSub, err = newGossipSub(ctx, n.Host, discoveryConfig.Mesh)
	if err != nil {
		return nil, fmt.Errorf("cannot start gossipsub: %w", err)
	}
	if err := startListeners(n.Host.Network(), cfg); err != nil {
		return nil, err
	}
	discoveryConfig.Host, discoveryConfig.PubSub = n.Host, n.PubSub
	n.Discovery, err = discovery.Start(ctx, discoveryConfig)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// Addrs returns this node's addresses in the format of Config.Peers, most reachable first.
func (n *Network) Addrs() []string {
	var addrs []string
	for _, a := range n.Discovery.Addrs() {
		addrs = append(addrs, a.String()+"/p2p/"+n.Host.ID().String())
	}
	return addrs
}

// Port returns the TCP port that the node listens on, or 0 if it does not.
func (n *Network) Port() int { return findListenPort(n.Host.Network()) }

// ServiceName returns the mDNS service name of the node's network, public or private.
func (n *Network) ServiceName() string { return n.serviceName }

// Close stops the node. It returns within closeTimeout, and does not wait for
// queued messages to be sent.
func (n *Network) Close() error { return n.closeOnce() }

func (n *Network) shutDown() error {
	done := make(chan error, 1)
	go func() {
		if n.Discovery != nil {
			n.Discovery.Close()
		}
		done <- n.Host.Close()
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(closeTimeout):
		return fmt.Errorf("connections are still closing after %s", closeTimeout)
	}
}
