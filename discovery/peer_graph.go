package discovery

import (
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/discovery/graph"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// Graph returns the live nodes at a table and the links between them, or all
// nodes for the zero id. Observers are left out.
func (s *Service) Graph(table TableID) graph.Graph {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refreshView(time.Now())
	records := s.view.ListNodesAt(table)
	idStrings := make(map[peer.ID]string, len(records))
	for _, r := range records {
		idStrings[r.ID] = r.ID.String()
	}
	var nodes []graph.Node
	var edges []graph.Edge
	for _, r := range records {
		node := graph.Node{ID: idStrings[r.ID], Nick: r.Nick, Role: string(r.Role), Found: "self"}
		if r.ID != s.id {
			source := s.dialer.LookupSource(r.ID)
			if n := s.neighbours[r.ID]; n != nil && !n.outbound && source == presence.SourceExchange {
				source = presence.SourceInbound
			}
			node.Found = source.String()
		}
		for _, a := range r.DialAddrs {
			node.Addrs = append(node.Addrs, a.String())
		}
		nodes = append(nodes, node)
		for _, l := range r.Links {
			edge := graph.Edge{A: node.ID, B: idStrings[l.ID()], Mesh: l.Mesh, RTT: l.RTT()}
			if l.Source != presence.SourceInbound {
				edge.Found = l.Source.String()
			}
			edges = append(edges, edge)
		}
	}
	title := ""
	if table != (TableID{}) && len(records) > 0 {
		title = selectListing(records).Name
	}
	return graph.New(title, nodes, edges)
}
