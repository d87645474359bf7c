// Package doctor diagnoses why a node cannot reach others, and suggests fixes.
//
// It starts a separate node with an ephemeral identity, so it can run while
// another node is playing. It contacts only the static peers and the nodes that
// answer its mDNS query.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/node/p2p"
)

// Status is the severity of a finding.
type Status string

// The severities.
const (
	OK   Status = "ok"
	Warn Status = "warn" // a game may still work
	Fail Status = "fail"
)

// Finding is the result of one check. Fix is empty only if Status is OK.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Run checks the interfaces, the port, multicast and each peer of cfg. It
// takes a few seconds, and longer when packets go unanswered.
func Run(ctx context.Context, cfg p2p.Config) []Finding {
	if err := cfg.Validate(); err != nil {
		return []Finding{{"addresses", Fail, err.Error(), "Correct --listen, --announce or --peer."}}
	}
	interfaces, err := discovery.ListInterfaces()
	if err != nil {
		return []Finding{{"interfaces", Fail, err.Error(), "Let this program use the network."}}
	}
	interfaces = slices.DeleteFunc(interfaces, func(ifi discovery.Interface) bool { return ifi.Prefixes[0].Addr().IsLoopback() })
	findings := []Finding{checkInterfaces(interfaces, cfg)}

	probeConfig := p2p.Config{Listen: cfg.Listen, Port: cfg.Port, NoListen: cfg.NoListen, Secret: cfg.Secret, Log: cfg.Log}
	node, listenErr := p2p.Start(ctx, probeConfig)
	if listenErr != nil {
		probeConfig.NoListen = true
		node, err = p2p.Start(ctx, probeConfig)
		if err != nil {
			return append(findings, Finding{"start", Fail, err.Error(), "Correct that, and run this again."})
		}
	}
	defer node.Close()
	node.Discovery.Close() // a node that this one had dialled would not dial back
	findings = append(findings, checkPort(cfg, node.Port(), listenErr))

	var checks sync.WaitGroup
	peers := make([]Finding, len(cfg.Peers))
	for i, addr := range cfg.Peers {
		checks.Go(func() { peers[i] = checkPeer(ctx, node, addr) })
	}
	findings = append(findings, checkMulticast(ctx, node, interfaces, cfg)...)
	checks.Wait()
	return append(findings, peers...)
}

func checkInterfaces(interfaces []discovery.Interface, cfg p2p.Config) Finding {
	var descriptions []string
	hasLease := false
	for _, ifi := range interfaces {
		for _, p := range ifi.Prefixes {
			descriptions = append(descriptions, ifi.Name+" "+p.String())
			hasLease = hasLease || !p.Addr().IsLinkLocalUnicast()
		}
	}
	list := strings.Join(descriptions, ", ")
	switch {
	case discovery.IsLoopbackOnly(cfg.Listen):
		return Finding{"interfaces", Warn, "--listen names only loopback, so no other machine can connect", "Leave --listen out to play across the network."}
	case len(descriptions) == 0:
		return Finding{"interfaces", Fail, "only loopback is up, so no other machine is reachable", "Join the Wi-Fi or plug in a cable. Give a container a network."}
	case !hasLease:
		return Finding{"interfaces", Warn, list + ": a self-assigned address, so DHCP assigned none", "Join the network again. On a direct cable between two machines this is normal."}
	}
	return Finding{"interfaces", OK, list, ""}
}

func checkPort(cfg p2p.Config, port int, err error) Finding {
	switch {
	case err != nil:
		return Finding{"port", Fail, err.Error(), "Stop the program that uses the port (it may be your own node), or give --listen another port or address."}
	case cfg.NoListen:
		return Finding{"port", OK, "this node only dials out", ""}
	case len(cfg.Listen) == 0 && cfg.Port != 0 && cfg.Port != port:
		return Finding{"port", Warn, fmt.Sprintf("TCP port %d, which this node had last time, is in use", cfg.Port),
			"Nothing, if your own node is running. Otherwise it will take another port: give the others its new address."}
	}
	return Finding{"port", OK, fmt.Sprintf("can listen on TCP port %d", port), ""}
}
