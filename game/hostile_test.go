package game_test

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func measureLiveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func findFirstMessage(t *game.Table, author game.SeatID, kind game.Kind) *game.Message {
	messages := t.Messages()
	if index := slices.IndexFunc(messages, func(m *game.Message) bool { return m.Kind == kind && m.Author == author }); index >= 0 {
		return messages[index]
	}
	return nil
}

func newTestHash(i int) (h game.Hash) {
	binary.BigEndian.PutUint32(h[:], uint32(i)+1)
	return h
}

// Each flood delivers 1,500 messages, most of 8 kB, to bob during the deal. His message count
// and heap must stay bounded, and the game must finish.
func TestMessageFloodsUseBoundedMemory(t *testing.T) {
	const messageCount, maxAcceptedCount, maxHeapGrowthBytes = 1500, 8, 6 << 20
	padding, zed := make([]byte, 8<<10), sim.NewCard("zed")
	for name, newFloodMessage := range map[string]func(t *game.Table, erin game.Secret, i int) *game.Message{
		"missing refs": func(t *game.Table, erin game.Secret, i int) *game.Message {
			return erin.Sign(t.Scope(), game.UnsignedMessage{Round: 1, Kind: bingo.KindShare, Refs: []game.Hash{newTestHash(i)}, Body: padding})
		},
		"invalid messages in every slot": func(t *game.Table, erin game.Secret, i int) *game.Message {
			step := game.StepID{Round: 1, Ballot: uint32(i / 7), Kind: game.Kind(i), Index: uint32(i / 3)}
			return erin.Sign(t.Scope(), game.UnsignedMessage{StepID: step, Body: padding})
		},
		"valid messages in one slot": func(t *game.Table, erin game.Secret, i int) *game.Message {
			d := findFirstMessage(t, erin.ID(), dealing.KindCommit).UnsignedMessage
			body := must.Get(wire.Decode[dealing.Commit](d.Body))
			body.Commitment, body.PrivateData = newTestHash(i), padding
			d.Body = wire.Encode(body)
			return erin.Sign(t.Scope(), d)
		},
		"later rounds": func(t *game.Table, erin game.Secret, i int) *game.Message {
			return erin.Sign(t.Scope(), game.UnsignedMessage{Round: uint32(2 + i), Kind: dealing.KindLate, Body: padding})
		},
		"votes for future terms": func(t *game.Table, erin game.Secret, i int) *game.Message {
			return erin.Sign(t.Scope(), game.UnsignedMessage{Kind: wire.KindVote, Ballot: uint32(i + 1)})
		},
		"unseated authors": func(t *game.Table, _ game.Secret, i int) *game.Message {
			return game.Secret(newTestHash(i)).Sign(t.Scope(), game.UnsignedMessage{Round: 1, Kind: bingo.KindShare, Body: padding})
		},
		"redundant Joins referenced by an invalid Join": func(t *game.Table, erin game.Secret, i int) *game.Message {
			redundantJoin := must.Get(t.SignJoin(game.Applicant{Card: zed, Nick: "zed"}, game.Secret(newTestHash(i))))
			invalidJoin := game.Secret{}.Sign(t.ID(), game.UnsignedMessage{Kind: wire.KindJoin, Refs: []game.Hash{redundantJoin.ID}})
			t.IngestMessage(redundantJoin)
			t.IngestMessage(invalidJoin)
			return erin.Sign(t.Scope(), game.UnsignedMessage{Round: 1, Kind: bingo.KindShare, Refs: []game.Hash{invalidJoin.ID}})
		},
		"replays": func(t *game.Table, _ game.Secret, i int) *game.Message { return t.Messages()[i%len(t.Messages())] },
	} {
		t.Run(name, func(t *testing.T) {
			w := newSimulation(5, nil)
			bob, erin := w.Nodes[1], w.Nodes[4]
			erin.IsHonest = false
			must.Succeed(w.Run(time.Second, func() bool { return findFirstMessage(bob.Table(), erin.Secret.ID(), dealing.KindCommit) != nil }))
			initialCount, initialHeapBytes := len(bob.Table().Messages()), measureLiveHeap()
			for i := range messageCount {
				bob.Machine.ReceiveMessage(newFloodMessage(bob.Table(), erin.Secret, i))
			}
			if acceptedCount, heapGrowthBytes := len(bob.Table().Messages())-initialCount, measureLiveHeap()-initialHeapBytes; acceptedCount > maxAcceptedCount || heapGrowthBytes > maxHeapGrowthBytes {
				t.Errorf("bob retains %d more messages and %d more bytes, limits are %d and %d", acceptedCount, heapGrowthBytes, maxAcceptedCount, maxHeapGrowthBytes)
			}
			if v := runToCompletion(t, w).Nodes[2].Table().BuildReport(1).BaseVerdict(); v.Status != game.Finished {
				t.Errorf("verdict is %+v, expected finished", v)
			}
		})
	}
}

// countingRules wraps Rules and counts the calls of ValidateMessage.
type countingRules struct {
	game.Rules
	validationCount *int
}

func (c countingRules) ValidateMessage(m *game.Message, seat int) (game.ApplyFunc, error) {
	*c.validationCount++
	return c.Rules.ValidateMessage(m, seat)
}

func TestValidationCountIsBoundedForConvictedSeat(t *testing.T) {
	w, validationCount := runToCompletion(t, newSimulation(2, nil)), 0
	source, bob := w.Nodes[0].Table(), w.Nodes[1].Secret
	table := must.Get(game.NewTable(source.Messages()[0], game.Catalog{bingo.Name: func(t *game.TableView) (game.Rules, error) {
		return countingRules{must.Get(bingo.Open(t)), &validationCount}, nil
	}}))
	for _, m := range source.Messages() {
		table.IngestMessage(m)
	}
	validationCount = 0
	for i := range 200 {
		d := findFirstMessage(source, bob.ID(), dealing.KindShuffle).UnsignedMessage
		d.Body = slices.Clone(d.Body)
		d.Body[len(d.Body)-1-i] ^= 1
		table.IngestMessage(bob.Sign(source.Scope(), d))
	}
	if validationCount == 0 || validationCount > 10 {
		t.Errorf("%d of 200 invalid shuffles were validated, expected 1 to 10", validationCount)
	}
}

func TestAdmittedJoinIsAcceptedAfterJoinFlood(t *testing.T) {
	l := newLobbyFixture(newCharter(2), sim.NewCard("alice"))
	relay := must.Get(game.NewTable(l.charter, games))
	for _, m := range l.Messages() {
		relay.IngestMessage(m)
	}
	flooder := game.Applicant{Card: sim.NewCard("zed"), Nick: "zed"}
	for i := range 400 {
		relay.IngestMessage(must.Get(relay.SignJoin(flooder, game.Secret(newTestHash(i)))))
	}
	if storedCount := len(relay.Messages()); storedCount > 260 {
		t.Errorf("relay stores %d messages, limit is 260", storedCount)
	}
	must.Succeed(l.requestSeat(sim.NewCard("bob"), "bob"))
	for _, m := range l.Messages() {
		relay.IngestMessage(m)
	}
	if !relay.HasRoster() || relay.Seats()[1].Nick != "bob" {
		t.Error("relay has no Roster with bob, whose Join the opener admitted")
	}
}

// An equivocator sends two Commits to the watcher, and a third, which later messages
// reference, to the seats.
func TestReferencedMessageIsAcceptedWhenSlotIsFull(t *testing.T) {
	w := runToCompletion(t, newSimulation(3, nil))
	source, carol := w.Nodes[0].Table(), w.Nodes[2].Secret
	referencedCommit := findFirstMessage(source, carol.ID(), dealing.KindCommit)
	watcher := must.Get(game.NewTable(source.Messages()[0], games))
	for _, m := range source.Messages() {
		for i := 0; m == referencedCommit && i < 2; i++ {
			d, body := m.UnsignedMessage, must.Get(wire.Decode[dealing.Commit](m.Body))
			body.Commitment = newTestHash(i)
			d.Body = wire.Encode(body)
			watcher.IngestMessage(carol.Sign(m.Scope, d))
		}
		if result := watcher.IngestMessage(m); m == referencedCommit && result != game.Redundant {
			t.Fatalf("ingest result of the third Commit is %v, expected Redundant", result)
		}
	}
	if v := watcher.BuildReport(1).BaseVerdict(); v.Status != game.Finished || v.ResultHash != source.BuildReport(1).BaseVerdict().ResultHash || len(v.Convicted) != 1 {
		t.Errorf("verdict is %+v, expected finished with one conviction", v)
	}
}

func TestTableStateIsIndependentOfArrivalOrder(t *testing.T) {
	source := runToCompletion(t, newSimulation(3, nil)).Nodes[0].Table()
	for seed := range uint64(10) {
		messages := slices.Clone(source.Messages())
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
		table := must.Get(game.NewTable(source.Messages()[0], games))
		for _, m := range messages[1:] {
			table.IngestMessage(m)
		}
		if missing := table.ListMissingIDs(10); messages[0].Kind == dealing.KindShuffle && !slices.Equal(missing, []game.Hash{messages[0].ID}) {
			t.Errorf("seed %d: missing IDs are %v, expected %v", seed, missing, messages[0].ID)
		}
		table.IngestMessage(messages[0])
		if len(table.Messages()) != len(messages) || table.DescribeOutcome() != source.DescribeOutcome() || table.ConvictedSeats() != 0 {
			t.Errorf("seed %d: table has %d of %d messages and outcome %q, expected the source's state", seed, len(table.Messages()), len(messages), table.DescribeOutcome())
		}
	}
}

func TestParseMessageRejectsCorruptedEncoding(t *testing.T) {
	encoded := runToCompletion(t, newSimulation(1, nil)).Nodes[0].Table().Messages()[3].Bytes()
	for i := range encoded {
		changed := slices.Clone(encoded)
		changed[i] ^= 0x10
		if _, err := wire.ParseMessage(changed); err == nil {
			t.Errorf("ParseMessage accepted a bit flip in byte %d", i)
		}
		if _, err := wire.ParseMessage(encoded[:i]); err == nil {
			t.Errorf("ParseMessage accepted a message truncated to %d bytes", i)
		}
	}
	if _, err := wire.ParseMessage(game.Secret{}.Sign(game.Hash{}, game.UnsignedMessage{Body: make([]byte, wire.MaxMessageBytes)}).Bytes()); err == nil {
		t.Error("ParseMessage accepted an oversized message")
	}
}
