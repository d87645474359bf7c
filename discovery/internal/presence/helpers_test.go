package presence

import (
	"crypto/ed25519"
	"crypto/sha256"
	"testing"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/crypto/must"
)

var testListing = Listing{ID: TableID{1}, Name: "friday", Game: "bingo", Opener: "n0", FreeSeatCount: 4}

func deriveTestKey(t testing.TB, name string) (crypto.PrivKey, peer.ID) {
	t.Helper()
	seed := sha256.Sum256([]byte(name))
	key := must.Get(crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(seed[:])))
	return key, must.Get(peer.IDFromPrivateKey(key))
}

// signTestRecord returns record seq of node nick, with links to the nodes in linkedNicks.
func signTestRecord(t testing.TB, nick string, seq uint64, linkedNicks ...string) *Record {
	t.Helper()
	var links []Link
	for _, linkedNick := range linkedNicks {
		_, id := deriveTestKey(t, linkedNick)
		links = append(links, NewLink(id, SourceInbound, 0, false))
	}
	p := Presence{Seq: seq, Nick: nick, Role: RolePlayer, Table: testListing}
	p.SetLinks(links)
	key, _ := deriveTestKey(t, nick)
	return must.Get(Sign(key, p))
}

func listNicks(records []*Record) (nicks []string) {
	for _, r := range records {
		nicks = append(nicks, r.Nick)
	}
	return nicks
}
