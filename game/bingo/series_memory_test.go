package bingo_test

import (
	"bytes"
	"runtime"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// playChurn plays roundCount rounds at 3 seats. With hasChanges, one seat leaves
// or returns after each round.
func playChurn(t testing.TB, roundCount int, hasChanges bool) *testTable {
	tb := newSeries(tableSetup{seatCount: 3, roundCount: roundCount, pace: seriesPace})
	visitor, visitorTable := tb.Nodes[2], tb.Nodes[2].Table()
	changeSeat := func() {
		if !visitor.IsUp() {
			visitor.RestartWith(visitorTable, visitor) // Start would validate the whole log each time
		} else if err := visitor.SubmitCommand(game.Leave{}); err != nil {
			t.Fatal(err)
		}
	}
	tb.onEvent = func(n *sim.Node, event game.Event) {
		if ball, isBall := event.(bingo.Ball); hasChanges && n.Index == 0 && isBall && ball.Index == 1 && ball.Round < roundCount {
			tb.ScheduleAfter(0, changeSeat)
		}
	}
	if err := tb.Run(time.Hour, tb.IsDone); err != nil {
		t.Fatal(err)
	}
	if changeCount := len(tb.Nodes[0].Table().ListMembershipChanges()); hasChanges && changeCount != roundCount-1 {
		t.Fatalf("got %d changes, expected %d", changeCount, roundCount-1)
	}
	return tb
}

func readLiveHeapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only moves the content of each sync.Pool to its victim cache
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// measureBytesPerRound passes a copy of n's log to a new machine, and returns by how
// much each round after firstRound grows the live heap.
func measureBytesPerRound(n *sim.Node, firstRound int) int {
	copyMessage := func(index int) *game.Message {
		return must.Get(wire.ParseTrustedMessage(bytes.Clone(must.Get(n.ReadMessage(index)))))
	}
	machine := game.NewMachine(must.Get(game.NewTable(copyMessage(0), testCatalog)), n)
	machine.AttachSeat(n.Secret, nil)
	index := 1
	measureAtRound := func(round int) int {
		for ; machine.Round() < round; index++ {
			machine.Table().RestoreMessage(copyMessage(index))
			machine.Step(time.Time{}, false)
			machine.BuildSnapshot()
		}
		defer runtime.KeepAlive(machine)
		return readLiveHeapBytes()
	}
	lastRound := n.Table().LastRound()
	firstBytes := measureAtRound(firstRound)
	return (measureAtRound(lastRound) - firstBytes) / (lastRound - firstRound)
}

// measureRetainedBytes returns what a node keeps of each round, and of each change
// of seats, from firstRound to lastRound.
func measureRetainedBytes(t testing.TB, firstRound, lastRound int) (roundBytes, changeBytes int) {
	roundBytes = measureBytesPerRound(playChurn(t, lastRound, false).Nodes[0], firstRound)
	return roundBytes, measureBytesPerRound(playChurn(t, lastRound, true).Nodes[0], firstRound) - roundBytes
}

func TestChangeOfSeatsRetainsLessThanAnEvictedRound(t *testing.T) {
	const maxRoundBytes = 4 << 10
	roundBytes, changeBytes := measureRetainedBytes(t, 10, 40)
	if changeBytes > roundBytes || roundBytes > maxRoundBytes {
		t.Errorf("a change retains %d bytes and a round %d, expected no more than a round and %d", changeBytes, roundBytes, maxRoundBytes)
	}
}

// BenchmarkRetainedMemory measures a node's live heap between 100 and 500 rounds,
// with and without a change of seats after each.
func BenchmarkRetainedMemory(b *testing.B) {
	for b.Loop() {
		roundBytes, changeBytes := measureRetainedBytes(b, 100, 500)
		b.ReportMetric(float64(roundBytes), "B/round")
		b.ReportMetric(float64(changeBytes), "B/change")
	}
}

func TestEvictedReturnsAndDepartsStillCount(t *testing.T) {
	tb := playChurn(t, 8, true)
	opener, carol := tb.Nodes[0], tb.Nodes[2]
	table, depart := opener.Table(), (*game.Message)(nil)
	for index := 0; depart == nil; index++ {
		if m := must.Get(table.ReadMessage(index)); m.Kind == wire.KindDepart {
			depart = m
		}
	}
	if table.LookupMessage(depart.ID) != nil {
		t.Fatal("the first Depart is in memory, expected it to be evicted")
	}
	if result := table.IngestMessage(depart); result != game.Duplicate || table.LookupMessage(depart.ID) != nil {
		t.Errorf("the replayed message gives result %d, expected Duplicate and no reload", result)
	}

	carol.IsHonest = false
	rival := depart.UnsignedMessage
	rival.Body = table.Seats()[0].BuildDepart(9).Body
	opener.Deliver(carol.Secret.Sign(depart.Scope, rival))
	convictions := table.BuildReport(1).BaseVerdict().Convicted
	if len(convictions) != 1 || convictions[0].Kind != game.Equivocation || len(convictions[0].Evidence) != 2 {
		t.Errorf("got convictions %+v, expected carol for two Departs in one slot", convictions)
	}
	for _, description := range must.Get(table.DescribeMessages(0, table.MessageCount())) {
		if !description.Valid {
			t.Errorf("got %+v, expected only valid messages", description)
		}
	}
}
