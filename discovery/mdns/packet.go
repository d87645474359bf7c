package mdns

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
	"golang.org/x/net/dns/dnsmessage"
)

// txtAddrPrefix starts a TXT string that holds an address, as in libp2p's mDNS.
const txtAddrPrefix = "dnsaddr="

// Packet is the content of one datagram that concerns a service.
type Packet struct {
	IsQuery bool          // the datagram is a query for the service
	Node    peer.AddrInfo // the node that a response announces; zero for a query
}

func qualifyName(service string) string { return service + ".local." }

func encodeQuery(service string) ([]byte, error) {
	name, err := dnsmessage.NewName(qualifyName(service))
	if err != nil {
		return nil, err
	}
	m := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: name, Type: dnsmessage.TypePTR, Class: dnsmessage.ClassINET}}}
	return m.Pack()
}

// encodeResponse encodes an announcement of node, whose addresses must be IP
// addresses with TCP ports. This package reads only the TXT record; mDNS
// reflectors require the others.
func encodeResponse(service string, node peer.AddrInfo) ([]byte, error) {
	sum := sha256.Sum256([]byte(node.ID))
	label := hex.EncodeToString(sum[:10])
	var names [3]dnsmessage.Name
	for i, text := range []string{qualifyName(service), label + "." + qualifyName(service), qualifyName(label)} {
		var err error
		names[i], err = dnsmessage.NewName(text)
		if err != nil {
			return nil, err
		}
	}
	serviceType, instance, host := names[0], names[1], names[2]
	newResource := func(name dnsmessage.Name, body dnsmessage.ResourceBody) dnsmessage.Resource {
		return dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET, TTL: recordTTLSeconds}, Body: body}
	}
	m := dnsmessage.Message{
		Response: true, Authoritative: true,
		Answers: []dnsmessage.Resource{newResource(serviceType, &dnsmessage.PTRResource{PTR: instance})},
	}
	var texts []string
	port := 0
	for _, a := range node.Addrs[:min(len(node.Addrs), maxAddrs)] {
		ip, err := manet.ToIP(a)
		if err != nil {
			return nil, err
		}
		if v4 := ip.To4(); v4 != nil {
			m.Additionals = append(m.Additionals, newResource(host, &dnsmessage.AResource{A: [4]byte(v4)}))
		} else {
			m.Additionals = append(m.Additionals, newResource(host, &dnsmessage.AAAAResource{AAAA: [16]byte(ip)}))
		}
		port, _ = strconv.Atoi(a[len(a)-1].Value())
		texts = append(texts, txtAddrPrefix+a.String()+"/p2p/"+node.ID.String())
	}
	m.Additionals = append(m.Additionals,
		newResource(instance, &dnsmessage.SRVResource{Port: uint16(port), Target: host}),
		newResource(instance, &dnsmessage.TXTResource{TXT: texts}))
	return m.Pack()
}

// decodePacket parses datagram, and reports whether it concerns service.
func decodePacket(service string, datagram []byte) (p Packet, ok bool) {
	var m dnsmessage.Message
	if m.Unpack(datagram) != nil {
		return p, false
	}
	if !m.Response {
		for _, q := range m.Questions {
			p.IsQuery = p.IsQuery || q.Type == dnsmessage.TypePTR && strings.EqualFold(q.Name.String(), qualifyName(service))
		}
		return p, p.IsQuery
	}
	for _, r := range append(m.Answers, m.Additionals...) {
		txt, isText := r.Body.(*dnsmessage.TXTResource)
		if !isText || r.Header.TTL == 0 || !strings.HasSuffix(strings.ToLower(r.Header.Name.String()), "."+qualifyName(service)) {
			continue
		}
		for _, text := range txt.TXT {
			text, isAddr := strings.CutPrefix(text, txtAddrPrefix)
			full, err := multiaddr.NewMultiaddr(text)
			if !isAddr || err != nil {
				continue
			}
			addr, id := peer.SplitAddr(full)
			if len(addr) > 0 && id != "" && (p.Node.ID == "" || p.Node.ID == id) && len(p.Node.Addrs) < maxAddrs {
				p.Node.ID = id
				p.Node.Addrs = append(p.Node.Addrs, addr)
			}
		}
	}
	return p, p.Node.ID != ""
}
