package discovery

import (
	"fmt"
	"slices"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/discovery/graph"
	"github.com/tombola-p2p/tombola/discovery/internal/dialer"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
	"github.com/tombola-p2p/tombola/discovery/mdns"
)

func TestChainIsKnownBeforeAMeshForms(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		nodes := s.startChain(5)
		s.advanceClock(900 * time.Millisecond)
		for _, n := range nodes {
			s.expectNodeCount(n, 5)
			if !n.HasConverged() {
				s.Error("discovery has not converged")
			}
		}
		if cuts := nodes[0].Graph(testListing.ID).CutNodes(); len(cuts) != 3 {
			s.Errorf("cut nodes: %v", cuts)
		}
	})
}

func TestDeadNodeIsRemovedDespiteReplayedRecords(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		nodes := s.startChain(4)
		first, last := nodes[0], nodes[3]
		last.SetSelf(Self{Nick: "n3", Role: RoleCaller, Table: Listing{ID: TableID{2}, Name: "saturday"}})
		s.advanceClock(5 * time.Second)
		if tables := first.Tables(); len(tables) != 2 || len(first.Graph(TableID{2}).Nodes) != 1 {
			s.Fatalf("tables = %v", tables)
		}
		replay, changed := [][]byte{last.publishedRecord().Bytes(), nodes[2].publishedRecord().Bytes()}, first.Changed()
		last.stop()
		s.advanceClock(time.Second)
		select {
		case <-changed:
		default:
			s.Error("no change was signalled")
		}
		for range 20 { // continues past the expiry of the dead node's record
			for _, raw := range replay {
				first.receiveRecord(nodes[1].id, raw, true)
			}
			s.expectNodeCount(first, 3)
			if tables := first.Tables(); !slices.Equal(tables, []Listing{testListing}) {
				s.Fatalf("tables = %v", tables)
			}
			s.advanceClock(5 * time.Second)
		}
	})
}

func TestRestartedNodeSupersedesItsPreviousRecords(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		nodes := s.startChain(3)
		for i := range 20 {
			nodes[2].SetSelf(Self{Nick: fmt.Sprint("old", i), Role: RolePlayer, Table: testListing})
			s.advanceClock(time.Second)
		}
		nodes[2].stop()
		s.advanceClock(time.Second)
		s.addNode("n2", RoleWitness, nodes[1])
		s.advanceClock(time.Second)
		if actual := nodes[0].Graph(testListing.ID).Nodes; len(actual) != 3 || actual[2].Nick != "n2" {
			s.Errorf("nodes = %v", actual)
		}
	})
}

func TestLargeTableIsSparseAndSilentWhenIdle(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		const seats, watchers = 8, 24
		for i := range seats + watchers {
			s.addNode(fmt.Sprint("n", i), map[bool]Role{true: RolePlayer, false: RoleWatcher}[i < seats], s.nodes...)
			s.advanceClock(100 * time.Millisecond)
		}
		s.advanceClock(30 * time.Second)
		sumSeqs := func() (sum uint64) {
			for _, n := range s.nodes {
				sum += n.publishedRecord().Seq
			}
			return sum
		}
		before := sumSeqs()
		s.advanceClock(30 * time.Second)
		if publishedCount := sumSeqs() - before; publishedCount != 0 {
			s.Errorf("an idle network published %d records", publishedCount)
		}
		for i, n := range s.nodes {
			s.expectNodeCount(n, seats+watchers)
			for _, seat := range s.nodes[:seats] {
				if i < seats && seat != n && !n.publishedRecord().HasLinkTo(seat.id) {
					s.Errorf("seat %d is not linked to every seat", i)
				}
			}
		}
		// The first sixteen dialled each other; each later one only a few.
		if links := len(s.nodes[0].Graph(testListing.ID).Edges); links > 16*15/2+16*2*dialer.MinOutbound {
			s.Errorf("%d links", links)
		}
		s.nodes[0].stop()
		s.advanceClock(15*time.Second - 11*time.Second) // minus the keep-alive detection time
		for _, n := range s.nodes[1:] {
			s.expectNodeCount(n, seats+watchers-1)
		}
	})
}

// A neighbour fabricates a tree of nodes, each with its own table.
func TestFloodOfFakeTablesIsBounded(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		nodes := s.startChain(2)
		receiver := nodes[0]
		s.advanceClock(time.Second)
		formatName := func(i int) string { return map[bool]string{true: "n1", false: fmt.Sprint("fake", i)}[i == 0] }
		nodes[1].Close() // its connection stays open
		for i := range presence.MaxRecords + 300 {
			key, _ := deriveTestKey(s, formatName(i))
			p := presence.Presence{Seq: 1000, Role: RoleCaller, Table: Listing{ID: TableID{9, byte(i), byte(i >> 8)}, Name: "fake"}}
			var links []presence.Link
			for _, child := range []int{2*i + 1, 2*i + 2} {
				_, id := deriveTestKey(s, formatName(child))
				links = append(links, presence.NewLink(id, presence.SourceInbound, 0, false))
			}
			p.SetLinks(links)
			receiver.receiveRecord(nodes[1].id, must.Get(presence.Sign(key, p)).Bytes(), true)
		}
		for i := range 2 * dialer.MaxContacts {
			addrs := []multiaddr.Multiaddr{multiaddr.StringCast(fmt.Sprint("/ip4/192.0.2.1/tcp/", i+1))}
			receiver.handleMDNSPacket(mdns.Packet{Node: peer.AddrInfo{ID: peer.ID(fmt.Sprint(i % (dialer.MaxContacts + 100))), Addrs: addrs}}, nil)
		}
		receiver.mu.Lock()
		receiver.dialer.PruneContacts(time.Now()) // no contact has expired, so this only counts them
		records, contacts := len(receiver.store.ListChecksums()), receiver.dialer.NetworkSize()-1
		receiver.mu.Unlock()
		if tables := receiver.Tables(); len(tables) != maxTables || !slices.Contains(tables, testListing) || records > presence.MaxRecords || contacts > dialer.MaxContacts {
			s.Errorf("%d tables, %d records, %d contacts", len(tables), records, contacts)
		}

		newNode := s.addNode("new", RolePlayer, receiver)
		s.advanceClock(5 * time.Second)
		s.expectTableSize(receiver, 2)
		s.expectTableSize(newNode, 2)
		nodes[1].stop()
		s.advanceClock(time.Minute)
		s.expectNodeCount(receiver, 2)
	})
}

func (s *simulation) expectTableSize(n *simNode, expected int) {
	s.Helper()
	if actual := n.Graph(testListing.ID).Nodes; len(actual) != expected {
		s.Errorf("nodes at the table are %v, expected %d", actual, expected)
	}
}

func TestSignatureChecksAreRateLimited(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		nodes := s.startChain(2)
		s.advanceClock(time.Second)
		checkedCount := 0
		for range 2 * recordBurst {
			if nodes[0].receiveRecord(nodes[1].id, []byte("invalid"), true) == pubsub.ValidationReject {
				checkedCount++
			}
		}
		if checkedCount == 0 || checkedCount > recordBurst {
			s.Errorf("%d records were checked, expected 1 to %d", checkedCount, recordBurst)
		}
	})
}

func TestSetSelfSanitizesText(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		nodes := s.startChain(2)
		nodes[1].SetSelf(Self{Nick: "bo\x1bb", Role: RolePlayer, Table: Listing{FreeSeatCount: -1}})
		s.advanceClock(time.Second)
		if actual := nodes[0].Graph(TableID{}).Nodes; len(actual) != 2 || actual[1].Nick != "bo\ufffdb" {
			s.Errorf("nodes = %v", actual)
		}
	})
}

func TestSelectListing(t *testing.T) {
	newRecord := func(nick, name string, free int) *presence.Record {
		return &presence.Record{ID: peer.ID(nick), Nick: nick, Role: RolePlayer, Table: Listing{Name: name, Opener: "alice", FreeSeatCount: free}}
	}
	for _, records := range [][]*presence.Record{ // the last record has the expected listing
		{newRecord("bob", "friday", 0), newRecord("alice", "friday", 2)},
		{newRecord("bob", "friday", 3), newRecord("carol", "friday", 2)},
		{newRecord("alice", "forged", 0), newRecord("bob", "friday", 3), newRecord("carol", "friday", 2)},
		{newRecord("bob", "", 0), newRecord("carol", "", 0), newRecord("dave", "friday", 2)},
	} {
		if actual, expected := selectListing(records), records[len(records)-1].Table; actual != expected {
			t.Errorf("listing is %v, expected %v", actual, expected)
		}
	}
}

// The nodes set no Topic, so only relaying marks a link as a mesh link.
func TestBridgeRelaysUntilAlternativePathExists(t *testing.T) {
	runSimulation(t, func(s *simulation) {
		nodes := s.startChain(3)
		expectEdges := func(links int, relayed bool) {
			s.Helper()
			s.advanceClock(5 * time.Second)
			edges := nodes[0].Graph(testListing.ID).Edges
			if len(edges) != links || slices.ContainsFunc(edges, func(e graph.Edge) bool { return e.Mesh != relayed }) {
				s.Errorf("edges = %v", edges)
			}
		}
		expectEdges(2, true)
		must.Get(s.net.LinkPeers(nodes[0].id, nodes[2].id))
		expectEdges(3, false)
	})
}
