// Package presence implements the signed records in which nodes describe
// themselves: their wire format, their [Store], the [View] of live nodes that
// follows from their links, and the [Sync] protocol. It starts no timer and
// opens no connection.
package presence

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/libp2p/go-libp2p/core/peer"
)

// Presence is the signed part of a record. It has no timestamp: Seq orders one
// node's records, and a node that receives its own record from a previous run
// continues from that Seq.
type Presence struct {
	_     struct{} `cbor:",toarray"`
	Seq   uint64
	Nick  string
	Role  Role
	Table Listing
	Addrs [][]byte
	Links []Link // sorted by Peer
}

// SetLinks sorts links in place, and stores the first MaxLinks of them.
func (p *Presence) SetLinks(links []Link) {
	slices.SortFunc(links, compareLinks)
	p.Links = links[:min(len(links), MaxLinks)]
}

// HasLinkTo reports whether p has a link to id.
func (p *Presence) HasLinkTo(id peer.ID) bool {
	_, found := slices.BinarySearchFunc(p.Links, Link{Peer: cbor.ByteString(id)}, compareLinks)
	return found
}

// IsOpener reports whether p claims to have opened its table.
func (p *Presence) IsOpener() bool { return p.Role.IsSeated() && p.Nick == p.Table.Opener }

// IsObserver reports whether p has no role.
func (p *Presence) IsObserver() bool { return p.Role == "" }

// EqualIgnoringLinks compares all fields of p and other except Seq and Links.
func (p *Presence) EqualIgnoringLinks(other *Presence) bool {
	return p.Nick == other.Nick && p.Role == other.Role && p.Table == other.Table && slices.EqualFunc(p.Addrs, other.Addrs, bytes.Equal)
}

// A Link is a connection as reported by one end.
type Link struct {
	_         struct{} `cbor:",toarray"`
	Peer      cbor.ByteString
	Source    Source
	RTTMicros uint32 // round-trip time
	Mesh      bool
}

// NewLink returns the link to node id. isMesh is true if it carries gossip in full.
func NewLink(id peer.ID, source Source, rtt time.Duration, isMesh bool) Link {
	return Link{Peer: cbor.ByteString(id), Source: source, RTTMicros: uint32(rtt.Microseconds()), Mesh: isMesh}
}

// ID returns the peer ID of the other end.
func (l Link) ID() peer.ID { return peer.ID(l.Peer) }

// RTT returns the round-trip time, or zero if it has not been measured.
func (l Link) RTT() time.Duration { return time.Duration(l.RTTMicros) * time.Microsecond }

func compareLinks(a, b Link) int { return cmp.Compare(a.Peer, b.Peer) }

// Source is how one node discovered another. Its values are part of the wire format.
type Source uint8

// The sources. Of several for one node, the greatest is reported.
const (
	SourceInbound  Source = iota // it dialled this node
	SourceExchange               // another node forwarded its record
	SourceMDNS
	SourceStatic // its address is configured
)

func (s Source) String() string {
	return [...]string{"inbound", "exchange", "mdns", "peer"}[s]
}
