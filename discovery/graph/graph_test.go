package graph

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// newTwoClusterGraph returns n nodes in two clusters, joined by the node at
// index split. If split is 0, there is one cluster.
func newTwoClusterGraph(n, split int) Graph {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	nicks := []string{"alice", "bob", "carol", "dave", "erin", "a nick that goes on and on", "太郎", "inês"}
	var nodes []Node
	var edges []Edge
	for i := range n {
		node := Node{ID: fmt.Sprint("id", i), Nick: fmt.Sprint("player", i), Role: "player", Found: "mdns", Addrs: []string{fmt.Sprintf("/ip4/192.168.1.%d/tcp/40001", 100+i), "/ip4/127.0.0.1/tcp/40001"}}
		if i < len(nicks) {
			node.Nick = nicks[i]
		}
		if i == 0 {
			node.Role = "caller"
		} else if i%9 == 4 {
			node.Role = "watcher"
		}
		nodes = append(nodes, node)
		for j := range i {
			if i <= split || j >= split {
				edges = append(edges, Edge{A: nodes[j].ID, B: node.ID, Mesh: random.IntN(n) < 3, RTT: time.Duration(200+random.IntN(3000)) * time.Microsecond, Found: "mdns"})
			}
		}
	}
	return New("friday", nodes, edges)
}

func renderGraph(t testing.TB, g Graph, f Format) string {
	t.Helper()
	var b strings.Builder
	if err := g.Write(&b, f); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// countComponents counts the connected components of g without node excludedID,
// by brute force.
func countComponents(g Graph, excludedID string) int {
	componentByID := map[string]string{}
	for _, n := range g.Nodes {
		componentByID[n.ID] = n.ID
	}
	delete(componentByID, excludedID)
	for range g.Nodes {
		for _, e := range g.Edges {
			if e.A != excludedID && e.B != excludedID {
				low := min(componentByID[e.A], componentByID[e.B])
				componentByID[e.A], componentByID[e.B] = low, low
			}
		}
	}
	count := 0
	for id, p := range componentByID {
		if id == p {
			count++
		}
	}
	return count
}

func TestCutNodesAgainstBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		nodes := make([]Node, 1+random.IntN(9))
		for i := range nodes {
			nodes[i].ID = fmt.Sprint(i)
		}
		edges := make([]Edge, random.IntN(14))
		for i := range edges {
			edges[i] = Edge{A: fmt.Sprint(random.IntN(10)), B: fmt.Sprint(random.IntN(10))}
		}
		g := New("", nodes, edges)
		for _, n := range g.Nodes {
			if expected := countComponents(g, n.ID) > countComponents(g, ""); n.Cut != expected {
				t.Fatalf("node %s of %v: cut = %v", n.ID, g.Edges, n.Cut)
			}
		}
	}
}

func newChainGraph() Graph {
	return New("friday", []Node{
		{ID: "c", Nick: "太郎", Role: "watcher", Found: "exchange"},
		{ID: "b", Nick: "bob", Role: "player", Found: "peer", Addrs: []string{"/ip4/10.0.0.2/tcp/1", "/ip4/127.0.0.1/tcp/1"}},
		{ID: "a", Nick: "alice", Role: "caller", Found: "mdns", Addrs: []string{"/ip4/127.0.0.1/tcp/2"}},
	}, []Edge{
		{A: "a", B: "b", Mesh: true}, {A: "b", B: "a", RTT: 1250 * time.Microsecond, Found: "mdns"},
		{A: "c", B: "b", RTT: 40 * time.Millisecond, Found: "peer"}, {A: "c", B: "gone"},
	})
}

func TestText(t *testing.T) {
	const expected = `Table friday: 3 nodes, 2 links, 1 in the gossip mesh

NICK   ROLE     FOUND     ADDRESSES
alice  caller   mdns      /ip4/127.0.0.1/tcp/2
bob    player   peer      /ip4/10.0.0.2/tcp/1
太郎   watcher  exchange  none (dials out only)

FROM   TO    ROUND TRIP  MESH  FOUND
alice  bob   1.2 ms      yes   mdns
bob    太郎  40 ms       no    peer

Warning: if bob leaves, the others are split.
`
	if actual := renderGraph(t, newChainGraph(), Text); actual != expected {
		t.Errorf("text is:\n%s\nexpected:\n%s", actual, expected)
	}
	if lines := strings.Count(renderGraph(t, newTwoClusterGraph(64, 0), Text), "\n"); lines > 140 {
		t.Errorf("64 nodes take %d lines, limit is 140", lines)
	}
}

func TestJSON(t *testing.T) {
	const expected = `{"nodes":[` +
		`{"id":"a","nick":"alice","role":"caller","addrs":["/ip4/127.0.0.1/tcp/2"],"found":"mdns","cut":false},` +
		`{"id":"b","nick":"bob","role":"player","addrs":["/ip4/10.0.0.2/tcp/1","/ip4/127.0.0.1/tcp/1"],"found":"peer","cut":true},` +
		`{"id":"c","nick":"太郎","role":"watcher","addrs":[],"found":"exchange","cut":false}],"edges":[` +
		`{"a":"a","b":"b","mesh":true,"rtt_ms":1.25,"found":"mdns"},{"a":"b","b":"c","mesh":false,"rtt_ms":40,"found":"peer"}]}` + "\n"
	if actual := renderGraph(t, newChainGraph(), JSON); actual != expected {
		t.Errorf("JSON is %s, expected %s", actual, expected)
	}
	if actual := renderGraph(t, Graph{}, JSON); actual != `{"nodes":[],"edges":[]}`+"\n" {
		t.Errorf("an empty graph is %s", actual)
	}
}

func TestUnknownFormat(t *testing.T) {
	if err := newChainGraph().Write(io.Discard, "png"); err == nil || !strings.Contains(err.Error(), "svg") {
		t.Errorf("error %v, expected a list of formats", err)
	}
}

// listElementNames lists the element names of a well-formed document.
func listElementNames(t *testing.T, document string) (names []string) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(document))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return names
		} else if err != nil {
			t.Fatal(err)
		}
		if start, ok := token.(xml.StartElement); ok {
			names = append(names, start.Name.Local)
		}
	}
}

// stripQuotedStrings returns dot without its quoted strings.
func stripQuotedStrings(dot string) string {
	var b bytes.Buffer
	for i, quoted := 0, false; i < len(dot); i++ {
		switch {
		case dot[i] == '"':
			quoted = !quoted
		case quoted && dot[i] == '\\':
			i++
		case !quoted:
			b.WriteByte(dot[i])
		}
	}
	return b.String()
}

func FuzzWritersEscapeText(f *testing.F) {
	for _, seed := range []string{"", `"]; evil [label="`, `\`, "</text><script>alert(1)</script>", "\x1b[2J\n\u202e", "\xff\uffff", "%s%d&"} {
		f.Add(seed)
	}
	newGraphWithText := func(text string) Graph {
		return New("t"+text, []Node{{ID: "a" + text, Nick: text, Role: "r" + text, Found: text, Addrs: []string{text}}, {ID: "b"}}, []Edge{{A: "a" + text, B: "b", Found: text}})
	}
	f.Fuzz(func(t *testing.T, text string) {
		g, plain := newGraphWithText(text), newGraphWithText("x")
		if !slices.Equal(listElementNames(t, renderGraph(t, g, SVG)), listElementNames(t, renderGraph(t, plain, SVG))) {
			t.Error("the text changed the SVG's elements")
		}
		if stripQuotedStrings(renderGraph(t, g, DOT)) != stripQuotedStrings(renderGraph(t, plain, DOT)) {
			t.Error("the text escaped from its DOT string")
		}
		if out := renderGraph(t, g, Text); strings.ContainsAny(out, "\x1b\r\u202e") || strings.Count(out, "\n") != strings.Count(renderGraph(t, plain, Text), "\n") {
			t.Errorf("the text controls the terminal: %q", out)
		}
		if !json.Valid([]byte(renderGraph(t, g, JSON))) {
			t.Error("not JSON")
		}
	})
}

// With -artifacts, go test keeps the SVG files for inspection.
func TestSVGShowsEveryNodeAndLink(t *testing.T) {
	for _, size := range [][2]int{{0, 0}, {1, 0}, {5, 0}, {6, 2}, {10, 0}, {24, 10}, {64, 0}} {
		g := newTwoClusterGraph(size[0], size[1])
		svg := renderGraph(t, g, SVG)
		titles := slices.DeleteFunc(listElementNames(t, svg), func(name string) bool { return name != "title" })
		if expected := 1 + len(g.Nodes) + len(g.Edges); len(titles) != expected || strings.Contains(svg, "NaN") || strings.Contains(svg, "%!") {
			t.Errorf("%v: %d titles, expected %d and no malformed number", size, len(titles), expected)
		}
		if marked := strings.Contains(svg, `class="cut"`); marked != (size[1] > 0) {
			t.Errorf("%v: cut node marked: %v", size, marked)
		}
		if err := os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprint(size[0], ".svg")), []byte(svg), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRingKeepsClustersContiguous(t *testing.T) {
	g := newTwoClusterGraph(24, 10)
	var sides []bool
	for _, v := range g.computeRingOrder() {
		var i int
		if _, err := fmt.Sscanf(g.Nodes[v].ID, "id%d", &i); err != nil {
			t.Fatal(err)
		}
		sides = append(sides, i < 10)
	}
	if arcCount := len(slices.Compact(sides)); arcCount != 2 {
		t.Errorf("two clusters lie on %d arcs, expected 2", arcCount)
	}
}
