package graph

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Format is an output format. It implements flag.Value and pflag.Value.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	DOT  Format = "dot"
	SVG  Format = "svg"
)

var writers = map[Format]func(Graph, io.Writer) error{
	Text: Graph.writeText, JSON: Graph.writeJSON, DOT: Graph.writeDOT, SVG: Graph.WriteSVG,
}

// Set parses a format's name.
func (f *Format) Set(name string) error {
	if writers[Format(name)] == nil {
		return fmt.Errorf("unknown format %q: use text, json, dot or svg", name)
	}
	*f = Format(name)
	return nil
}

func (f Format) String() string { return string(f) }

// Type names the value in a command's help.
func (Format) Type() string { return "text|json|dot|svg" }

// Write writes the graph to w in format f.
func (g Graph) Write(w io.Writer, f Format) error {
	if err := f.Set(string(f)); err != nil {
		return err
	}
	return writers[f](g, w)
}

// writeJSON writes the graph as one JSON object on one line.
func (g Graph) writeJSON(w io.Writer) error {
	type node struct {
		ID    string   `json:"id"`
		Nick  string   `json:"nick"`
		Role  string   `json:"role"`
		Addrs []string `json:"addrs"`
		Found string   `json:"found"`
		Cut   bool     `json:"cut"`
	}
	type edge struct {
		A     string  `json:"a"`
		B     string  `json:"b"`
		Mesh  bool    `json:"mesh"`
		RTT   float64 `json:"rtt_ms"`
		Found string  `json:"found"`
	}
	out := struct {
		Nodes []node `json:"nodes"`
		Edges []edge `json:"edges"`
	}{[]node{}, []edge{}}
	for _, n := range g.Nodes {
		n.Addrs = append([]string{}, n.Addrs...) // never null
		out.Nodes = append(out.Nodes, node(n))
	}
	for _, e := range g.Edges {
		out.Edges = append(out.Edges, edge{e.A, e.B, e.Mesh, toMilliseconds(e.RTT), e.Found})
	}
	return json.NewEncoder(w).Encode(out)
}

// writeDOT writes the graph for Graphviz.
func (g Graph) writeDOT(w io.Writer) error {
	// Graphviz interprets HTML entities and backslash escapes in a label.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	quote := func(lines ...string) string {
		for i := range lines {
			lines[i] = escape.Replace(sanitizeText(lines[i]))
		}
		return `"` + strings.Join(lines, `\n`) + `"`
	}
	var b strings.Builder
	fmt.Fprintf(&b, "graph peers {\n\tlabel=%s\n\tlayout=circo\n\tnode [shape=box, style=\"rounded,filled\", fontcolor=white]\n", quote(g.formatHeading()))
	names := g.buildDisplayNames()
	for _, n := range g.Nodes {
		fmt.Fprintf(&b, "\t%s [label=%s, tooltip=%s, fillcolor=%q", quote(n.ID), quote(names[n.ID], n.Role), quote(n.formatDetails()...), lookupRoleColour(n.Role))
		if n.Cut {
			fmt.Fprintf(&b, ", color=%q, penwidth=4", cutColour)
		}
		b.WriteString("]\n")
	}
	for _, e := range g.Edges {
		style := "dashed"
		if e.Mesh {
			style = "bold"
		}
		fmt.Fprintf(&b, "\t%s -- %s [label=%s, style=%s]\n", quote(e.A), quote(e.B), quote(formatRTT(e.RTT)), style)
	}
	b.WriteString("}\n")
	_, err := io.WriteString(w, b.String())
	return err
}

// sanitizeText replaces the characters that could move the cursor, reverse the
// text direction or make XML invalid.
func sanitizeText(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}

// buildDisplayNames maps node IDs to nicks. It appends an ID suffix to a nick
// that is empty or not unique.
func (g Graph) buildDisplayNames() map[string]string {
	count := map[string]int{}
	for _, n := range g.Nodes {
		count[n.Nick]++
	}
	names := map[string]string{}
	for _, n := range g.Nodes {
		name := n.Nick
		if name == "" || count[name] > 1 {
			name += "~" + n.ID[max(0, len(n.ID)-4):]
		}
		names[n.ID] = sanitizeText(name)
	}
	return names
}

func (n Node) formatDetails() []string {
	return slices.Concat([]string{n.ID, "found: " + n.Found}, n.Addrs)
}

func (g Graph) formatHeading() string {
	if g.Title == "" {
		return "All nodes"
	}
	return "Table " + sanitizeText(g.Title)
}

func (g Graph) formatSummary() string {
	meshCount := 0
	for _, e := range g.Edges {
		if e.Mesh {
			meshCount++
		}
	}
	return fmt.Sprintf("%s, %s, %d in the gossip mesh", formatCount(len(g.Nodes), "node"), formatCount(len(g.Edges), "link"), meshCount)
}

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func toMilliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func formatRTT(d time.Duration) string {
	switch {
	case d == 0:
		return "? ms"
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", max(toMilliseconds(d), 0.1))
	}
	return fmt.Sprintf("%.0f ms", toMilliseconds(d))
}
