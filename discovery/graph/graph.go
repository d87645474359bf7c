// Package graph represents the peer connection graph, finds its cut nodes
// (articulation points), and writes it as text, JSON, DOT or SVG.
package graph

import (
	"cmp"
	"slices"
	"time"
)

// Graph is a set of nodes and the undirected links between them.
type Graph struct {
	Title string // the table's name; empty for the whole network
	Nodes []Node
	Edges []Edge
}

// Node is one running process. Its strings come from peers, so every writer escapes them.
type Node struct {
	ID    string
	Nick  string
	Role  string
	Addrs []string
	Found string // how the local node discovered this one
	Cut   bool   // removing it would disconnect the graph; set by New
}

// Edge is a connection between the nodes with the ids A and B.
type Edge struct {
	A, B  string
	Mesh  bool          // in the gossip mesh of the table's topic
	RTT   time.Duration // zero: not measured
	Found string        // how the dialling end discovered the other
}

// New returns a graph in a canonical order with its cut nodes marked. It
// merges the reports of an edge's two ends and drops edges to unknown nodes.
func New(title string, nodes []Node, edges []Edge) Graph {
	g := Graph{Title: title, Nodes: slices.Clone(nodes)}
	slices.SortFunc(g.Nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(rankRole(a.Role), rankRole(b.Role)), cmp.Compare(a.Nick, b.Nick), cmp.Compare(a.ID, b.ID))
	})
	index := g.buildIndexByID()
	merged := map[[2]string]Edge{}
	for _, e := range edges {
		a, okA := index[e.A]
		b, okB := index[e.B]
		if !okA || !okB || a == b {
			continue
		}
		if a > b {
			e.A, e.B = e.B, e.A
		}
		key := [2]string{e.A, e.B}
		other := merged[key]
		e.Mesh = e.Mesh || other.Mesh
		e.Found = cmp.Or(other.Found, e.Found)
		if e.RTT == 0 || other.RTT != 0 && other.RTT < e.RTT {
			e.RTT = other.RTT
		}
		merged[key] = e
	}
	for _, e := range merged {
		g.Edges = append(g.Edges, e)
	}
	slices.SortFunc(g.Edges, func(x, y Edge) int {
		return cmp.Or(cmp.Compare(index[x.A], index[y.A]), cmp.Compare(index[x.B], index[y.B]))
	})
	g.markCutNodes()
	return g
}

// CutNodes returns the nodes whose removal would disconnect the graph.
func (g Graph) CutNodes() []Node {
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(n Node) bool { return !n.Cut })
}

// markCutNodes finds articulation points by Hopcroft and Tarjan's depth-first search.
func (g Graph) markCutNodes() {
	adjacent := g.buildAdjacencyList()
	depth := make([]int, len(g.Nodes)) // zero: not visited
	var visit func(v, d int) (low int)
	visit = func(v, d int) int {
		depth[v] = d
		low, separatedCount := d, 0
		for _, w := range adjacent[v] {
			if depth[w] != 0 {
				low = min(low, depth[w])
				continue
			}
			childLow := visit(w, d+1)
			if childLow >= d {
				separatedCount++
			}
			low = min(low, childLow)
		}
		// The root is a cut node only if it has more than one subtree.
		g.Nodes[v].Cut = separatedCount > 1 || separatedCount == 1 && d > 1
		return low
	}
	for v := range g.Nodes {
		if depth[v] == 0 {
			visit(v, 1)
		}
	}
}

func (g Graph) buildIndexByID() map[string]int {
	index := make(map[string]int, len(g.Nodes))
	for i, n := range g.Nodes {
		index[n.ID] = i
	}
	return index
}

// buildAdjacencyList returns each node's neighbours, as indexes into Nodes.
func (g Graph) buildAdjacencyList() [][]int {
	index := g.buildIndexByID()
	adjacent := make([][]int, len(g.Nodes))
	for _, e := range g.Edges {
		a, b := index[e.A], index[e.B]
		adjacent[a] = append(adjacent[a], b)
		adjacent[b] = append(adjacent[b], a)
	}
	return adjacent
}

var roles = []string{"caller", "player", "witness", "watcher"}

// rankRole returns the sort key of role. Unknown roles sort last.
func rankRole(role string) int {
	if i := slices.Index(roles, role); i >= 0 {
		return i
	}
	return len(roles)
}
