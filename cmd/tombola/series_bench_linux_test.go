package main

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// startVisitor starts the node that leaves and returns.
func (c testCluster) startVisitor(opener *process) typingNode {
	return c.startTypingNode("visitor", "join", "friday", "--peer", opener.waitForAddr())
}

// BenchmarkSeatChange measures, at a table of 9 seats, the time from a verdict to the next
// round's first ball: with the same seats, and with a seat that leaves or joins.
func BenchmarkSeatChange(b *testing.B) {
	buildBinary(b)
	samples := metricSamples{}
	for b.Loop() {
		c := newTestCluster(b)
		nodes := c.openTable(9, 1, "--rounds", "1000", "--deck", "12", "--pace", "100ms")
		opener := nodes[0]
		visitor := c.startVisitor(opener)
		opener.waitForEvent("verdict", 2)
		for changeCount := 0; changeCount < 10; changeCount += 2 {
			opener.waitForEvent("ball", len(opener.listEvents("ball"))+1)
			visitor.typeLine("leave")
			visitor.requireSuccess()
			opener.waitForEvent("membership", changeCount+1)
			visitor = c.startVisitor(opener)
			change := decodeEvent[game.MembershipChange](b, opener.waitForEvent("membership", changeCount+2))
			opener.waitForEvent("verdict", change.Round+2)
		}
		killAll(append(nodes, visitor.process))
		changes := map[int]string{}
		for _, e := range opener.listEvents("membership") {
			change := decodeEvent[game.MembershipChange](b, e)
			changes[change.Round] = "leave"
			if len(change.Joined) > 0 {
				changes[change.Round] = "join"
			}
		}
		for round := 3; round <= len(opener.listEvents("verdict")); round++ {
			kind, isChanged := changes[round]
			if !isChanged {
				kind = "same"
			}
			samples.addSample("ms/"+kind, toMilliseconds(measureRoundStart(opener, round)))
		}
	}
	samples.reportMedians(b)
}

// measureRoundStart returns the time from the verdict before round to its first ball.
func measureRoundStart(p *process, round int) time.Duration {
	balls := p.listEvents("ball")
	first := slices.IndexFunc(balls, func(e event) bool { return decodeEvent[struct{ Round int }](p.t, e).Round == round })
	return balls[first].Time.Sub(p.waitForEvent("verdict", round-1).Time)
}

// BenchmarkSeatChangeMemory measures the opener's peak memory while one of 3 seats leaves
// and returns again and again, and at the same rounds of a table whose seats stay.
func BenchmarkSeatChangeMemory(b *testing.B) {
	buildBinary(b)
	samples := metricSamples{}
	openTable := func() (testCluster, []*process, typingNode) {
		c := newTestCluster(b)
		nodes := c.openTable(3, 1, "--rounds", "1000", "--deck", "8", "--pace", "100ms")
		visitor := c.startVisitor(nodes[0])
		nodes[0].waitForEvent("verdict", 1)
		return c, nodes, visitor
	}
	for b.Loop() {
		c, nodes, visitor := openTable()
		opener, roundsByChangeCount := nodes[0], map[int]int{}
		for changeCount := 2; changeCount <= 100; changeCount += 2 {
			visitor.typeLine("leave")
			visitor.requireSuccess()
			opener.waitForEvent("membership", changeCount-1)
			visitor = c.startVisitor(opener)
			opener.waitForEvent("membership", changeCount)
			if changeCount == 10 || changeCount%50 == 0 {
				samples.addSample(fmt.Sprintf("peak-MB@%03d", changeCount), opener.readMemoryMB("VmHWM"))
				roundsByChangeCount[changeCount] = len(opener.listEvents("verdict"))
			}
		}
		killAll(append(nodes, visitor.process))

		_, nodes, visitor = openTable()
		for _, changeCount := range slices.Sorted(maps.Keys(roundsByChangeCount)) {
			for round := range roundsByChangeCount[changeCount] { // each wait has a timeout
				nodes[0].waitForEvent("verdict", round+1)
			}
			samples.addSample(fmt.Sprintf("unchanged-peak-MB@%03d", changeCount), nodes[0].readMemoryMB("VmHWM"))
		}
		killAll(append(nodes, visitor.process))
	}
	samples.reportMedians(b)
}
