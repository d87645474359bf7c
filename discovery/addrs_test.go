package discovery

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/multiformats/go-multiaddr"
)

func newInterface(name string, prefixes ...string) Interface {
	ifi := Interface{Name: name}
	for _, p := range prefixes {
		ifi.Prefixes = append(ifi.Prefixes, netip.MustParsePrefix(p))
	}
	return ifi
}

func TestRankAddrsSortsByReachability(t *testing.T) {
	actual := fmt.Sprint(RankAddrs([]Interface{
		newInterface("lo", "127.0.0.1/8"), newInterface("virbr0", "192.168.122.1/24"), newInterface("eth0", "198.51.100.2/24", "172.16.0.2/16"),
		newInterface("tun0", "10.8.0.2/24"), newInterface("wlan0", "fd00::2/64", "192.168.1.2/24"),
	}))
	if expected := "[192.168.1.2 10.8.0.2 172.16.0.2 198.51.100.2 fd00::2 192.168.122.1 127.0.0.1]"; actual != expected {
		t.Errorf("addresses are %s, expected %s", actual, expected)
	}
}

func TestExpandWildcardsSortsByReachability(t *testing.T) {
	listen := []multiaddr.Multiaddr{multiaddr.StringCast("/ip6/::/tcp/2"), multiaddr.StringCast("/ip4/0.0.0.0/tcp/1")}
	var actual []string
	for _, a := range expandWildcards(listen, []Interface{newInterface("lo", "127.0.0.1/8"), newInterface("docker0", "172.17.0.1/16"), newInterface("wlan0", "fd00::2/64", "192.168.1.2/24")}) {
		actual = append(actual, a.String())
	}
	if expected := []string{"/ip4/192.168.1.2/tcp/1", "/ip6/fd00::2/tcp/2", "/ip4/172.17.0.1/tcp/1", "/ip4/127.0.0.1/tcp/1"}; !slices.Equal(actual, expected) {
		t.Errorf("addresses are %v, expected %v", actual, expected)
	}
}

func TestGate(t *testing.T) {
	local, static, other := multiaddr.StringCast("/ip6/::1/tcp/1"), multiaddr.StringCast("/ip4/192.0.2.1/tcp/1"), multiaddr.StringCast("/ip4/192.0.2.1/tcp/2")
	loopbackGate := NewGate([]multiaddr.Multiaddr{local})
	loopbackGate.allowAddr(static)
	if !loopbackGate.InterceptAddrDial("", local) || !loopbackGate.InterceptAddrDial("", static) || loopbackGate.InterceptAddrDial("", other) {
		t.Error("expected a loopback-only node to dial only loopback and static peers")
	}
	if !NewGate(nil).InterceptAddrDial("", other) || !NewGate([]multiaddr.Multiaddr{local, static}).InterceptAddrDial("", other) {
		t.Error("expected any other node to dial every address")
	}
}
