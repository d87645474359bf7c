// Package mdns sends and receives the multicast DNS packets by which nodes on
// one link discover each other. It has no cache and no timer: the caller
// decides when to send, and receives every response, including duplicates.
//
// libp2p's mDNS service reports each peer only once, caches every name that it
// receives, and hangs on a link without IPv6.
package mdns

import (
	"errors"
	"fmt"
	"net"

	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// Family is an IP address family.
type Family string

// The families.
const (
	IPv4 Family = "udp4"
	IPv6 Family = "udp6"
)

var multicastGroups = map[Family]*net.UDPAddr{
	IPv4: {IP: net.IPv4(224, 0, 0, 251), Port: 5353},
	IPv6: {IP: net.ParseIP("ff02::fb"), Port: 5353},
}

// Socket sends and receives packets for one service, interface and address family.
type Socket struct {
	conn    *net.UDPConn
	group   *net.UDPAddr
	service string
}

// Open joins the mDNS group on ifi. A service is named like "_tombola._udp".
func Open(ifi *net.Interface, family Family, service string) (*Socket, error) {
	conn, err := net.ListenMulticastUDP(string(family), ifi, multicastGroups[family])
	if err != nil {
		return nil, fmt.Errorf("cannot join the mDNS group on %s: %w", ifi.Name, err)
	}
	// Multicast loopback lets two nodes on one machine receive each other's packets.
	if family == IPv4 {
		p := ipv4.NewPacketConn(conn)
		err = errors.Join(p.SetMulticastLoopback(true), p.SetMulticastTTL(255))
	} else {
		p := ipv6.NewPacketConn(conn)
		err = errors.Join(p.SetMulticastLoopback(true), p.SetMulticastHopLimit(255))
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("cannot set up mDNS on %s: %w", ifi.Name, err)
	}
	return &Socket{conn, multicastGroups[family], service}, nil
}

// Query multicasts a query for the service.
func (s *Socket) Query() error { return s.send(encodeQuery(s.service)) }

// Announce multicasts a response that lists node as a provider of the service.
func (s *Socket) Announce(node peer.AddrInfo) error { return s.send(encodeResponse(s.service, node)) }

func (s *Socket) send(datagram []byte, err error) error {
	if err == nil {
		_, err = s.conn.WriteToUDP(datagram, s.group)
	}
	return err
}

// Listen calls handle with each packet for the service, including those that
// this socket sent, until the socket fails or is closed.
func (s *Socket) Listen(handle func(Packet)) error {
	buffer := make([]byte, maxDatagramBytes)
	for {
		n, _, err := s.conn.ReadFromUDPAddrPort(buffer)
		// Windows reports an oversized datagram as an error, with its first part.
		if err != nil && n == 0 {
			return err
		}
		if p, ok := decodePacket(s.service, buffer[:n]); ok {
			handle(p)
		}
	}
}

// Close leaves the group and ends Listen.
func (s *Socket) Close() error { return s.conn.Close() }
