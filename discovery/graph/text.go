package graph

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// maxDetailedEdges is the most links that are listed individually: a complete
// graph of six nodes.
const maxDetailedEdges = 15

// writeText writes the graph for a terminal: the nodes, then the links, then a
// warning for each cut node.
func (g Graph) writeText(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", g.formatHeading(), g.formatSummary())
	names := g.buildDisplayNames()

	rows := [][]string{{"NICK", "ROLE", "FOUND", "ADDRESSES"}}
	for _, n := range g.Nodes {
		rows = append(rows, []string{names[n.ID], n.Role, n.Found, cmp.Or(strings.Join(selectDisplayAddrs(n.Addrs), " "), "none (dials out only)")})
	}
	writeTable(&b, rows)
	if len(g.Edges) <= maxDetailedEdges {
		rows = [][]string{{"FROM", "TO", "ROUND TRIP", "MESH", "FOUND"}}
		for _, e := range g.Edges {
			rows = append(rows, []string{names[e.A], names[e.B], formatRTT(e.RTT), map[bool]string{true: "yes", false: "no"}[e.Mesh], e.Found})
		}
	} else {
		rows = g.summarizeLinksByNode(names)
	}
	writeTable(&b, rows)

	for i, n := range g.CutNodes() {
		if i == 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "Warning: if %s leaves, the others are split.\n", names[n.ID])
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// selectDisplayAddrs omits loopback addresses, unless addrs has no other.
func selectDisplayAddrs(addrs []string) []string {
	nonLoopback := slices.DeleteFunc(slices.Clone(addrs), func(a string) bool {
		return strings.HasPrefix(a, "/ip4/127.") || strings.HasPrefix(a, "/ip6/::1/")
	})
	if len(nonLoopback) == 0 {
		return addrs
	}
	return nonLoopback
}

// summarizeLinksByNode returns one table row of link statistics for each node.
func (g Graph) summarizeLinksByNode(names map[string]string) [][]string {
	rtts, mesh := map[string][]time.Duration{}, map[string][]string{}
	for _, e := range g.Edges {
		for _, end := range [][2]string{{e.A, e.B}, {e.B, e.A}} {
			rtts[end[0]] = append(rtts[end[0]], e.RTT)
			if e.Mesh {
				mesh[end[0]] = append(mesh[end[0]], names[end[1]])
			}
		}
	}
	rows := [][]string{{"NICK", "LINKS", "MEDIAN TRIP", "MESH LINKS TO"}}
	for _, n := range g.Nodes {
		linkCount := len(rtts[n.ID])
		var median time.Duration
		if measured := slices.DeleteFunc(rtts[n.ID], func(d time.Duration) bool { return d == 0 }); len(measured) > 0 {
			slices.Sort(measured)
			median = measured[len(measured)/2]
		}
		rows = append(rows, []string{names[n.ID], fmt.Sprint(linkCount), formatRTT(median), strings.Join(mesh[n.ID], ", ")})
	}
	return rows
}

// writeTable aligns rows by terminal cell width, which text/tabwriter miscounts
// for wide characters. It writes nothing if rows has only a header.
func writeTable(b *strings.Builder, rows [][]string) {
	if len(rows) == 1 {
		return
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = sanitizeText(row[i])
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	b.WriteString("\n")
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		b.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}
