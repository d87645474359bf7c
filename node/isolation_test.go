package node

import (
	"net"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

func TestPeersAreGoneOnlyAfterRefusalsOrASuspend(t *testing.T) {
	const isolatedSeconds = 600
	for name, c := range map[string]struct {
		refusingAddrs    map[string]bool
		suspendDuration  time.Duration
		connectedSeconds int // after the suspend
		isGone           bool
	}{
		"outage":                        {},
		"one peer has exited":           {refusingAddrs: map[string]bool{"a": true}},
		"all have exited":               {refusingAddrs: map[string]bool{"a": true, "b": true}, isGone: true},
		"suspend":                       {suspendDuration: time.Hour, isGone: true},
		"suspend and stale connections": {suspendDuration: time.Hour, connectedSeconds: 40, isGone: true},
		"outage long after a suspend":   {suspendDuration: time.Hour, connectedSeconds: 300},
	} {
		t.Run(name, func(t *testing.T) {
			monitor := isolationMonitor{
				suspendThreshold: 10 * time.Second, recentPeers: map[peer.ID]recentPeer{},
				isRefusing: func(addr string) bool { return c.refusingAddrs[addr] },
			}
			now, peers := time.Unix(1e9, 0), map[peer.ID]string{"alice": "a", "bob": "b"}
			pollFor := func(seconds int, addrByPeer map[peer.ID]string) (goneDuration time.Duration) {
				for range seconds {
					now = now.Add(time.Second)
					goneDuration = monitor.poll(now, addrByPeer)
				}
				return goneDuration
			}
			pollFor(1, peers)
			now = now.Add(c.suspendDuration)
			pollFor(c.connectedSeconds, peers)
			var expected time.Duration
			if c.isGone {
				expected = isolatedSeconds * time.Second
			}
			if actual := pollFor(isolatedSeconds+1, nil); actual != expected {
				t.Errorf("the peers have been gone for %v, expected %v", actual, expected)
			}
			if actual := pollFor(1, peers); actual != 0 {
				t.Errorf("connected peers have been gone for %v, expected 0", actual)
			}
		})
	}
}

func TestOnlyAClosedPortRefusesConnections(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr := listener.Addr().String()
	isOpenRefusing := isRefusingConnections(addr)
	listener.Close()
	if isClosedRefusing := isRefusingConnections(addr); isOpenRefusing || !isClosedRefusing || isRefusingConnections("") {
		t.Errorf("an open port refuses: %t, and a closed one: %t; expected only the closed one", isOpenRefusing, isClosedRefusing)
	}
}
