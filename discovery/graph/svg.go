package graph

import (
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	maxDetailedNodes = 10 // up to this many nodes get large circles and horizontal labels
	maxLabelWidth    = 18 // a longer nick is truncated; its tooltip has the full text
	cutColour        = "#d92d20"
)

// lookupRoleColour returns the colour of role. The colours also differ in
// lightness, for colour-blind readers.
func lookupRoleColour(role string) string {
	return [...]string{"#c2700a", "#1f62c4", "#0b8a6f", "#7b8494", "#444444"}[rankRole(role)]
}

const styleSheet = `text{font-family:system-ui,"Segoe UI",Helvetica,Arial,sans-serif;fill:#1b2330}
.title{font-size:22px;font-weight:600}.note{font-size:13px;fill:#5b6575}.nick{font-weight:600}
.rtt{font-size:11px;fill:#475061}
.initial{fill:#fff;font-size:20px;font-weight:600}
.link{fill:none;stroke:#8d99ad}.mesh{fill:none;stroke:#5a3fc0;stroke-linecap:round}
.cut{fill:none;stroke:` + cutColour + `;stroke-width:2.5px}`

// svgBuilder accumulates an SVG document. The origin is the centre of the ring.
type svgBuilder struct {
	out strings.Builder
	Graph
	names                  map[string]string
	positions              []point
	isDetailed             bool
	ringRadius, nodeRadius float64
}

func (d *svgBuilder) writeLine(format string, args ...any) { fmt.Fprintf(&d.out, format+"\n", args...) }

func escapeXML(s string) string { return html.EscapeString(sanitizeText(s)) }

// WriteSVG draws the graph as a self-contained image, with no script, font or external file.
func (g Graph) WriteSVG(w io.Writer) error {
	d := &svgBuilder{Graph: g, names: g.buildDisplayNames(), positions: g.computeRingLayout(), isDetailed: len(g.Nodes) <= maxDetailedNodes}
	d.ringRadius, d.nodeRadius = max(220, float64(len(g.Nodes))*27/(2*math.Pi)), 7
	half := point{d.ringRadius + 170, d.ringRadius + 170}
	if d.isDetailed {
		d.nodeRadius = 24
		half = point{d.ringRadius + 230, d.ringRadius + 95}
	}
	const header, footer = 70, 56
	left, top, width, height := -half.x, -half.y-header, 2*half.x, 2*half.y+header+footer
	d.writeLine(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="%.0f %.0f %.0f %.0f" width="%.0[3]f" height="%.0[4]f" role="img">`, left, top, width, height)
	d.writeLine(`<title>%s: %s</title><style>%s</style>`, escapeXML(g.formatHeading()), g.formatSummary(), styleSheet)
	d.writeLine(`<rect x="%.0f" y="%.0f" width="%.0f" height="%.0f" fill="#fcfcfa"/>`, left, top, width, height)
	d.writeLine(`<text class="title" x="%.0f" y="%.0f">%s</text>`, left+28, top+40, escapeXML(ansi.Truncate(g.formatHeading(), 50, "…")))
	d.writeLine(`<text class="note" x="%.0f" y="%.0f">%s</text>`, left+28, top+62, g.formatSummary())
	d.drawEdges()
	for i, n := range g.Nodes {
		d.drawNode(n, d.positions[i])
	}
	d.drawLegend(point{left + 34, half.y + footer - 28})
	d.writeLine(`</svg>`)
	_, err := io.WriteString(w, d.out.String())
	return err
}

// drawEdges draws the non-mesh links, with an opacity that falls as their count
// grows, and then the mesh links.
func (d *svgBuilder) drawEdges() {
	index := d.buildIndexByID()
	findEndpoints := func(e Edge) (a, b point) {
		return d.positions[index[e.A]].scale(d.ringRadius), d.positions[index[e.B]].scale(d.ringRadius)
	}
	opacity := min(0.8, 4/math.Sqrt(float64(len(d.Edges))))
	meshWidth := 1.5
	if d.isDetailed {
		meshWidth = 3
	}
	for _, mesh := range []bool{false, true} {
		if mesh {
			d.writeLine(`<g class="mesh" stroke-width="%.1f" stroke-opacity="0.85">`, meshWidth)
		} else {
			d.writeLine(`<g class="link" stroke-opacity="%.2f">`, opacity)
		}
		for _, e := range d.Edges {
			if e.Mesh != mesh {
				continue
			}
			a, b := findEndpoints(e)
			controlPoint := a.interpolate(b, 0.5)
			if !d.isDetailed {
				// Curve inwards, or short chords would overlap the nodes on the ring.
				controlPoint = controlPoint.scale(0.55)
			}
			d.writeLine(`<path d="M%.0f %.0fQ%.0f %.0f %.0f %.0f"><title>%s – %s: %s</title></path>`,
				a.x, a.y, controlPoint.x, controlPoint.y, b.x, b.y, escapeXML(d.names[e.A]), escapeXML(d.names[e.B]), formatRTT(e.RTT))
		}
		d.writeLine(`</g>`)
	}
	if !d.isDetailed || len(d.Edges) > maxDetailedEdges {
		return
	}
	for _, e := range d.Edges {
		a, b := findEndpoints(e)
		position := a.interpolate(b, 0.5)
		if math.Hypot(position.x, position.y) < 1 { // diameters all cross in the centre
			position = a.interpolate(b, 0.4)
		}
		d.writeLine(`<rect x="%.0f" y="%.0f" width="50" height="16" rx="8" fill="#fcfcfa"/>`, position.x-25, position.y-8)
		d.writeLine(`<text class="rtt" x="%.0f" y="%.0f" text-anchor="middle">%s</text>`, position.x, position.y+4, formatRTT(e.RTT))
	}
}

// drawNode draws n on the ring, in the direction of the unit vector.
func (d *svgBuilder) drawNode(n Node, unit point) {
	position := unit.scale(d.ringRadius)
	tooltip := slices.Concat([]string{d.names[n.ID] + " (" + n.Role + ")"}, n.formatDetails())
	for i, line := range tooltip {
		tooltip[i] = escapeXML(line)
	}
	d.writeLine(`<g><title>%s</title>`, strings.Join(tooltip, "\n"))
	d.writeLine(`<circle cx="%.1f" cy="%.1f" r="%.0f" fill="%s" stroke="#fcfcfa" stroke-width="2"/>`, position.x, position.y, d.nodeRadius+1, lookupRoleColour(n.Role))
	if n.Cut {
		d.writeLine(`<circle class="cut" cx="%.1f" cy="%.1f" r="%.0f"/>`, position.x, position.y, d.nodeRadius+4)
	}
	nick := escapeXML(ansi.Truncate(d.names[n.ID], maxLabelWidth, "…"))
	if d.isDetailed {
		initial, _ := ansi.FirstGraphemeCluster(d.names[n.ID], ansi.GraphemeWidth)
		d.writeLine(`<text class="initial" x="%.0f" y="%.0f" text-anchor="middle">%s</text>`, position.x, position.y+7, escapeXML(strings.ToUpper(initial)))
		d.drawHorizontalLabel(n, nick, unit)
	} else {
		// Radial label, rotated by 180° on the left half so that it is upright.
		angle, x, anchor := math.Atan2(unit.y, unit.x)*180/math.Pi, d.ringRadius+18, "start"
		if unit.x < -1e-9 {
			angle, x, anchor = angle+180, -x, "end"
		}
		d.writeLine(`<text font-size="14" transform="rotate(%.1f)" x="%.0f" y="5" text-anchor="%s">%s</text>`, angle, x, anchor, nick)
	}
	d.writeLine(`</g>`)
}

// drawHorizontalLabel writes the nick, role and address of n outside the ring.
func (d *svgBuilder) drawHorizontalLabel(n Node, nick string, unit point) {
	position, anchor := unit.scale(d.ringRadius), "middle"
	switch {
	case unit.x > 0.1:
		position, anchor = point{position.x + d.nodeRadius + 12, position.y + 22*unit.y}, "start"
	case unit.x < -0.1:
		position, anchor = point{position.x - d.nodeRadius - 12, position.y + 22*unit.y}, "end"
	default:
		position.y += (d.nodeRadius + 36) * unit.y
	}
	address := "dials out only"
	if len(n.Addrs) > 0 {
		address = ansi.Truncate(sanitizeText(n.Addrs[0]), 30, "…")
	}
	d.writeLine(`<g text-anchor="%s" transform="translate(%.0f %.0f)"><text class="nick" font-size="16" y="-12">%s</text>`, anchor, position.x, position.y, nick)
	d.writeLine(`<text class="note" y="5">%s · %s</text><text class="rtt" y="20">%s</text></g>`, escapeXML(n.Role), escapeXML(n.Found), escapeXML(address))
}

func (d *svgBuilder) drawLegend(position point) {
	drawEntry := func(symbol, label string) {
		d.writeLine(`<g transform="translate(%.0f %.0f)">%s<text class="note" x="14" y="4.5">%s</text></g>`, position.x, position.y, symbol, label)
		position.x += 40 + 7.2*float64(len(label))
	}
	for _, role := range roles {
		if slices.ContainsFunc(d.Nodes, func(n Node) bool { return n.Role == role }) {
			drawEntry(fmt.Sprintf(`<circle r="7" fill="%s"/>`, lookupRoleColour(role)), role)
		}
	}
	drawEntry(`<path class="mesh" stroke-width="3" d="M-9 0H8"/>`, "gossip mesh")
	drawEntry(`<path class="link" d="M-9 0H8"/>`, "other link")
	if len(d.CutNodes()) > 0 {
		drawEntry(`<circle class="cut" r="7"/>`, "its loss splits the rest")
	}
}
