package presence

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/crypto/must"
)

func newSamplePresence() Presence {
	return Presence{
		Seq: 3, Nick: "inês \u200d太郎", Role: RolePlayer, Table: testListing,
		Addrs: [][]byte{multiaddr.StringCast("/dns4/opener/tcp/4001").Bytes()},
		Links: []Link{{Peer: "a", Source: SourceMDNS, RTTMicros: 250, Mesh: true}, {Peer: "b"}},
	}
}

func TestParseRejectsAnyChangedByte(t *testing.T) {
	key, id := deriveTestKey(t, "alice")
	r := must.Get(Sign(key, newSamplePresence()))
	if r.ID != id || r.Nick != newSamplePresence().Nick {
		t.Fatalf("unexpected decoded record %+v", r)
	}
	if seq := PeekHeader(r.raw).seq; seq != r.Seq {
		t.Errorf("peeked Seq is %d, expected %d", seq, r.Seq)
	}
	for i := range r.raw {
		changed := bytes.Clone(r.raw)
		changed[i] ^= 1
		for _, raw := range [][]byte{changed, r.raw[:i]} {
			if _, err := Parse(raw); err == nil {
				t.Fatalf("a record corrupted at byte %d was accepted", i)
			}
		}
	}
}

func TestSignedRecordWithInvalidFieldIsRejected(t *testing.T) {
	key, _ := deriveTestKey(t, "bob")
	for name, mutate := range map[string]func(*Presence){
		"escape":         func(p *Presence) { p.Nick = "\x1b[2J" },
		"line break":     func(p *Presence) { p.Table.Name = "a\nb" },
		"bidi override":  func(p *Presence) { p.Table.Opener = "\u202e" },
		"long text":      func(p *Presence) { p.Table.Game = strings.Repeat("x", maxTextBytes+1) },
		"role":           func(p *Presence) { p.Role = "unknown" },
		"free seats":     func(p *Presence) { p.Table.FreeSeatCount = -1 },
		"source":         func(p *Presence) { p.Links[0].Source = 99 },
		"repeated link":  func(p *Presence) { p.Links[1] = p.Links[0] },
		"empty address":  func(p *Presence) { p.Addrs[0] = nil },
		"unix socket":    func(p *Presence) { p.Addrs[0] = multiaddr.StringCast("/unix/tmp/socket").Bytes() },
		"escape in name": func(p *Presence) { p.Addrs[0] = multiaddr.StringCast("/dns4/a\x1bb/tcp/1").Bytes() },
		"many addresses": func(p *Presence) { p.Addrs = slices.Repeat(p.Addrs, MaxAddrs+1) },
	} {
		p := newSamplePresence()
		mutate(&p)
		if _, err := Sign(key, p); err == nil {
			t.Errorf("%s: record was accepted, expected an error", name)
		}
	}
}

func TestLargestRecordFitsSizeLimit(t *testing.T) {
	key, id := deriveTestKey(t, "alice")
	text := strings.Repeat("x", maxTextBytes)
	p := Presence{Seq: 1 << 63, Nick: text, Role: RoleWitness, Table: Listing{Name: text, Game: text, Opener: text, FreeSeatCount: maxFreeSeats}}
	p.Addrs = slices.Repeat([][]byte{multiaddr.StringCast("/dns4/" + text[:253] + "/tcp/1").Bytes()}, MaxAddrs)
	for i := range MaxLinks {
		p.Links = append(p.Links, Link{Peer: cbor.ByteString(append([]byte(id[2:]), byte(i>>8), byte(i))), RTTMicros: 1 << 31})
	}
	if _, err := Sign(key, p); err != nil {
		t.Error(err)
	}
}

// The fuzzer cannot produce valid signatures, so its input is also decoded as
// an unsigned body.
func FuzzRecord(f *testing.F) {
	key, _ := deriveTestKey(f, "alice")
	raw := must.Get(Sign(key, newSamplePresence())).raw
	f.Add(raw)
	f.Add(raw[recordHeaderSize:])
	f.Fuzz(func(t *testing.T, data []byte) {
		PeekHeader(data)
		_, _ = Parse(data)
		var r Record
		if r.decodePresence(data) != nil {
			return
		}
		displayed := []string{r.Nick, r.Table.Name, r.Table.Game, r.Table.Opener, string(r.Role)}
		for _, l := range r.Links {
			displayed = append(displayed, l.Source.String())
		}
		for _, a := range r.DialAddrs {
			displayed = append(displayed, a.String())
		}
		if strings.ContainsAny(strings.Join(displayed, ""), "\x00\x1b\n\u202e") {
			t.Errorf("unprintable text was accepted: %q", displayed)
		}
	})
}
