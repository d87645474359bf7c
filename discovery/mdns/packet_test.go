package mdns

import (
	"fmt"
	"slices"
	"testing"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/test"
	"github.com/multiformats/go-multiaddr"
)

const service = "_tombola._udp"

func encodeTestPackets(t testing.TB) (node peer.AddrInfo, query, response []byte) {
	t.Helper()
	node.ID = test.RandPeerIDFatal(t)
	node.Addrs = append(node.Addrs, multiaddr.StringCast("/ip4/192.0.2.1/tcp/65535"))
	for i := range 2 * maxAddrs {
		node.Addrs = append(node.Addrs, multiaddr.StringCast(fmt.Sprintf("/ip6/2001:db8:aaaa:bbbb:cccc:dddd:eeee:fff%d/tcp/65535", i)))
	}
	query, err := encodeQuery(service)
	if err == nil {
		response, err = encodeResponse(service, node)
	}
	if err != nil {
		t.Fatal(err)
	}
	return node, query, response
}

func TestPacketsRoundTrip(t *testing.T) {
	node, query, response := encodeTestPackets(t)
	if p, ok := decodePacket(service, query); !ok || !p.IsQuery {
		t.Errorf("the query decodes to %v", p)
	}
	if p, ok := decodePacket(service, response); !ok || p.IsQuery || p.Node.ID != node.ID || !slices.EqualFunc(p.Node.Addrs, node.Addrs[:maxAddrs], multiaddr.Multiaddr.Equal) {
		t.Errorf("the response decodes to %v", p)
	}
	if len(response) > 1100 {
		t.Errorf("a response of %d bytes does not fit an MTU of 1200", len(response))
	}
	for _, datagram := range [][]byte{query, response} {
		if p, ok := decodePacket("_other._udp", datagram); ok {
			t.Errorf("decoded %v for another service, expected no match", p)
		}
	}
}

func FuzzDecode(f *testing.F) {
	_, query, response := encodeTestPackets(f)
	f.Add(query)
	f.Add(response)
	f.Fuzz(func(t *testing.T, datagram []byte) {
		p, ok := decodePacket(service, datagram)
		if ok && !p.IsQuery && (len(p.Node.Addrs) == 0 || len(p.Node.Addrs) > maxAddrs) {
			t.Errorf("decoded %v, expected 1 to %d addresses", p, maxAddrs)
		}
	})
}
