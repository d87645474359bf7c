package p2p

import (
	"runtime"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/connmgr"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery"
)

// closingGate closes its swarm during a dial.
type closingGate struct {
	connmgr.ConnectionGater
	swarm *swarm.Swarm
}

func (g *closingGate) InterceptAddrDial(_ peer.ID, a multiaddr.Multiaddr) bool {
	go g.swarm.Close()
	for g.swarm.TransportForDialing(a) != nil {
		runtime.Gosched()
	}
	return true
}

func TestHostMayCloseDuringADial(t *testing.T) {
	t.Parallel()
	gate := &closingGate{ConnectionGater: discovery.NewGate(nil)}
	h, err := newHost([32]byte{}, nil, gate)
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	gate.swarm = h.Network().(*swarm.Swarm)
	if discovery.Connect(t.Context(), h, *host.InfoFromHost(startNode(t, Config{}).Host), time.Minute) == nil {
		t.Error("Connect succeeded on a closed host, expected an error")
	}
}
