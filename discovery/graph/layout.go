package graph

import (
	"math"
	"slices"
)

type point struct{ x, y float64 }

func (p point) scale(f float64) point { return point{p.x * f, p.y * f} }

// interpolate returns the point at fraction f of the segment from p to q.
func (p point) interpolate(q point, f float64) point {
	return point{p.x + (q.x-p.x)*f, p.y + (q.y-p.y)*f}
}

// computeRingLayout returns each node's position on the unit circle, starting
// at the top. A table is nearly a complete graph, which a force-directed layout
// would collapse; on a ring no labels overlap.
func (g Graph) computeRingLayout() []point {
	positions := make([]point, len(g.Nodes))
	for ringIndex, v := range g.computeRingOrder() {
		sin, cos := math.Sincos(2 * math.Pi * float64(ringIndex) / float64(len(g.Nodes)))
		positions[v] = point{sin, -cos}
	}
	return positions
}

// computeRingOrder keeps each cluster on one arc, by following every node with
// the one that shares the most neighbours with it. A complete graph stays
// sorted by role and nick.
func (g Graph) computeRingOrder() []int {
	adjacent := g.buildAdjacencyList()
	remaining := make([]int, len(g.Nodes))
	for v := range remaining {
		remaining[v] = v
	}
	var order []int
	for next := 0; len(remaining) > 0; {
		v := remaining[next]
		order = append(order, v)
		remaining = slices.Delete(remaining, next, next+1)
		isNeighbour := make([]bool, len(g.Nodes))
		for _, w := range append(adjacent[v], v) {
			isNeighbour[w] = true
		}
		best := -1.0
		for i, w := range remaining {
			sharedCount := 0
			for _, x := range append(adjacent[w], w) {
				if isNeighbour[x] {
					sharedCount++
				}
			}
			// The Jaccard index of the two neighbourhoods.
			if similarity := float64(sharedCount) / float64(len(adjacent[v])+len(adjacent[w])+2-sharedCount); similarity > best {
				best, next = similarity, i
			}
		}
	}
	return order
}
