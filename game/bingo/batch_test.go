package bingo_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// largeSeatCount is enough seats for a full batch of shuffles.
const largeSeatCount = 12

func TestBatchesFormAndDelayNoSeat(t *testing.T) {
	tb := newTable(tableSetup{seatCount: largeSeatCount, watcherCount: 1})
	tb.Net.Delay = time.Millisecond
	var sent []*game.Message
	longest := map[game.Kind]int{}
	tb.onSend = func(_ *sim.Node, m *game.Message) {
		queued, watcher := map[game.Kind]int{}, tb.Nodes[largeSeatCount].Table()
		for _, m := range sent {
			if watcher.LookupMessage(m.ID) == nil && !watcher.IsMissing(m.ID) {
				queued[m.Kind]++
				longest[m.Kind] = max(longest[m.Kind], queued[m.Kind])
			}
		}
		sent = append(sent, m)
	}
	var began time.Duration
	tb.onFirstMessage(dealing.KindShuffle, func(*sim.Node) { began = tb.Elapsed() })
	requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, nil)
	if took := tb.Elapsed() - began; longest[dealing.KindShuffle] < 2 || longest[bingo.KindShare] < 2 || took >= messageTimeout/4 {
		t.Errorf("the longest queues were %v, and the game took %v", longest, took)
	}
}

func TestCheatIsFoundInABatch(t *testing.T) {
	for _, kind := range []cheat.Kind{cheat.Shuffle, cheat.Share} {
		for _, seat := range []int{1, 6, largeSeatCount - 2} {
			t.Run(fmt.Sprint(kind, seat), func(t *testing.T) {
				t.Parallel()
				tb := newTable(tableSetup{seatCount: largeSeatCount, watcherCount: 1, cheats: map[int]game.OutboxMiddleware{seat: newCheat(kind)}})
				requireVerdict(t, tb.playToVerdict(t), game.Finished, []string{sim.FormatNick(seat) + " " + string(kind)}, nil)
			})
		}
	}
}

// The first shuffle comes just in time, and no other follows it until later.
func TestQueuedMessageIsNeverLate(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 6})
	tb.onSend = func(n *sim.Node, m *game.Message) {
		switch {
		case m.Kind == dealing.KindLate:
			t.Errorf("%s reports a late seat after %v", n.Nick, tb.Elapsed())
		case m.Kind == dealing.KindShuffle && m.Index == 0:
			tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return m.Kind == dealing.KindShuffle }
			tb.ScheduleAfter(messageTimeout*9/10, func() {
				tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
					return m.Kind == dealing.KindShuffle && m.Index > 0 && to != n
				}
				tb.Publish(n, m)
			})
			tb.ScheduleAfter(messageTimeout*13/10, func() { tb.Net.Block = nil })
		}
	}
	requireVerdict(t, tb.playToVerdict(t), game.Finished, nil, nil)
}
