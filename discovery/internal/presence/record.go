package presence

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
)

// A record's wire format is the public key, the signature, and the presence in CBOR.
const (
	recordHeaderSize = ed25519.PublicKeySize + ed25519.SignatureSize
	recordDomain     = "tombola/1/presence\x00"
)

// A Record is a presence whose signature has been verified, or this node's own
// presence before it is signed. It is immutable.
type Record struct {
	Presence
	ID        peer.ID               // of the author
	DialAddrs []multiaddr.Multiaddr // Presence.Addrs, parsed

	raw      []byte
	checksum Checksum
}

// A Checksum identifies a record in a sync.
type Checksum uint64

// Bytes returns the wire format of r. The caller must not modify it.
func (r *Record) Bytes() []byte { return r.raw }

// Checksum returns the checksum of r.Bytes().
func (r *Record) Checksum() Checksum { return r.checksum }

var errInvalidRecord = errors.New("invalid presence record")

// Sign returns the record of p, signed with key. It fails if p exceeds a limit.
func Sign(key crypto.PrivKey, p Presence) (*Record, error) {
	body, err := cbor.Marshal(p)
	if err != nil {
		return nil, err
	}
	publicKey, err := key.GetPublic().Raw()
	if err != nil {
		return nil, err
	}
	signature, err := key.Sign(slices.Concat([]byte(recordDomain), body))
	if err != nil {
		return nil, err
	}
	return Parse(slices.Concat(publicKey, signature, body))
}

// Parse verifies the signature and limits of raw. The result retains raw.
func Parse(raw []byte) (*Record, error) {
	if len(raw) < recordHeaderSize || len(raw) > maxRecordBytes {
		return nil, fmt.Errorf("%w: size is %d bytes, expected %d to %d", errInvalidRecord, len(raw), recordHeaderSize, maxRecordBytes)
	}
	publicKey, signature, body := raw[:ed25519.PublicKeySize], raw[ed25519.PublicKeySize:recordHeaderSize], raw[recordHeaderSize:]
	if !ed25519.Verify(publicKey, slices.Concat([]byte(recordDomain), body), signature) {
		return nil, fmt.Errorf("%w: signature does not verify under key %x", errInvalidRecord, publicKey)
	}
	header := PeekHeader(raw)
	r := &Record{ID: header.author, raw: raw, checksum: header.Checksum}
	if err := r.decodePresence(body); err != nil {
		return nil, fmt.Errorf("%w: %w", errInvalidRecord, err)
	}
	return r, nil
}

// A Header identifies an unverified record, so that a duplicate or an outdated
// one can be dropped without a signature check.
type Header struct {
	Checksum Checksum
	author   peer.ID
	seq      uint64
}

// PeekHeader returns the header of raw. If raw is too short, only the checksum is set.
func PeekHeader(raw []byte) Header {
	sum := sha256.Sum256(raw)
	h := Header{Checksum: Checksum(binary.BigEndian.Uint64(sum[:]))}
	if len(raw) <= recordHeaderSize {
		return h
	}
	// Neither fails for a key of the right length.
	key, _ := crypto.UnmarshalEd25519PublicKey(raw[:ed25519.PublicKeySize])
	h.author, _ = peer.IDFromPublicKey(key)
	_, _ = cbor.UnmarshalFirst(raw[recordHeaderSize+1:], &h.seq) // skip the CBOR array header
	return h
}

func (r *Record) decodePresence(body []byte) error {
	if err := cbor.Unmarshal(body, &r.Presence); err != nil {
		return err
	}
	t := r.Table
	for _, field := range []struct{ name, value string }{{"nick", r.Nick}, {"table name", t.Name}, {"game", t.Game}, {"opener", t.Opener}} {
		if !isPrintable(field.value) {
			return fmt.Errorf("%s is %.32q (%d bytes), expected at most %d bytes of printable text", field.name, field.value, len(field.value), maxTextBytes)
		}
	}
	switch {
	case r.Role != "" && r.Role != RoleWatcher && !r.Role.IsSeated():
		return fmt.Errorf("role is %.32q, expected caller, player, witness, watcher or none", r.Role)
	case t.FreeSeatCount < 0 || t.FreeSeatCount > maxFreeSeats:
		return fmt.Errorf("free seat count is %d, expected 0 to %d", t.FreeSeatCount, maxFreeSeats)
	case len(r.Addrs) > MaxAddrs || len(r.Links) > MaxLinks:
		return fmt.Errorf("record has %d addresses and %d links, limits are %d and %d", len(r.Addrs), len(r.Links), MaxAddrs, MaxLinks)
	}
	for i, l := range r.Links {
		switch {
		case l.Source > SourceStatic:
			return fmt.Errorf("link %d has source %d, expected at most %d", i, l.Source, SourceStatic)
		case len(l.Peer) > maxIDBytes:
			return fmt.Errorf("link %d has a peer ID of %d bytes, limit is %d", i, len(l.Peer), maxIDBytes)
		case i > 0 && r.Links[i-1].Peer >= l.Peer:
			return fmt.Errorf("link %d has peer ID %x, expected one greater than %x", i, l.Peer, r.Links[i-1].Peer)
		}
	}
	for i, b := range r.Addrs {
		addr, err := multiaddr.NewMultiaddrBytes(b)
		if err != nil || ValidateAddr(addr) != nil {
			return fmt.Errorf("address %d is %.32x, expected an IP address or DNS name with a TCP port", i, b)
		}
		r.DialAddrs = append(r.DialAddrs, addr)
	}
	return nil
}

// Supersedes reports whether r replaces old. A restarted node can reuse a
// sequence number; the raw bytes then break the tie, so that all nodes keep the
// same record.
func (r *Record) Supersedes(old *Record) bool {
	return r.Seq > old.Seq || r.Seq == old.Seq && bytes.Compare(r.raw, old.raw) > 0
}

// ValidateAddr returns an error unless a is an IP address or DNS name with a TCP port.
func ValidateAddr(a multiaddr.Multiaddr) error {
	hostProtocols := []int{multiaddr.P_IP4, multiaddr.P_IP6, multiaddr.P_DNS, multiaddr.P_DNS4, multiaddr.P_DNS6}
	if len(a) != 2 || !slices.Contains(hostProtocols, a[0].Code()) || a[1].Code() != multiaddr.P_TCP ||
		len(a.Bytes()) > maxAddrBytes || strings.ContainsFunc(a[0].Value(), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("%q is not a TCP address: expected a form like /ip4/192.168.1.20/tcp/4001 or /dns4/NAME/tcp/4001", a.String())
	}
	return nil
}
