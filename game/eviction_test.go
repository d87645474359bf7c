package game_test

import (
	"encoding/json"
	"errors"
	"math"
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

func playRounds(t *testing.T, roundCount int) *sim.Simulation {
	c := newCharter(3)
	c.RoundCount = roundCount
	return runToCompletion(t, sim.New(sim.Config{Charter: c, Games: games, Callers: 1, Watchers: 1}))
}

func TestEvictionFreesMemoryAndPreservesState(t *testing.T) {
	n := playRounds(t, 12).Nodes[3]
	table, audited := n.Table(), auditTranscript(n.Transcript()).Table
	if residentCount := len(table.Messages()); residentCount > table.MessageCount()/4 || audited.MessageCount() != table.MessageCount() {
		t.Fatalf("%d of %d messages are in memory, and the transcript has %d", residentCount, table.MessageCount(), audited.MessageCount())
	}
	if got, expected := must.Get(json.Marshal(table.BuildReports())), must.Get(json.Marshal(audited.BuildReports())); string(got) != string(expected) {
		t.Errorf("node's reports are\n%s\nexpected those of its transcript:\n%s", got, expected)
	}
	for _, m := range audited.Messages() {
		if n.Machine.ReceiveMessage(m) != game.Duplicate || len(table.Messages()) > table.MessageCount()/4 {
			t.Fatalf("replay of %+v is not a Duplicate, or reloaded a round", m.StepID)
		}
	}
	if !slices.Equal(must.Get(table.DescribeMessages(0, table.MessageCount())), must.Get(audited.DescribeMessages(0, audited.MessageCount()))) {
		t.Error("message descriptions differ between the node and its transcript")
	}
	if n.Step(); len(table.Messages()) > table.MessageCount()/3 {
		t.Error("reloaded rounds were not evicted after DescribeMessages")
	}
}

func TestViolationInEvictedRoundIsConvicted(t *testing.T) {
	w := playRounds(t, 5)
	carol := w.Nodes[2]
	carol.IsHonest = false
	d := findFirstMessage(auditTranscript(carol.Transcript()).Table, carol.Secret.ID(), bingo.KindWinner).UnsignedMessage
	d.Body = make([]byte, len(d.Body))
	w.Nodes[0].Deliver(carol.Secret.Sign(carol.Table().Scope(), d))
	must.Succeed(w.Run(5*time.Second, nil))
	watcher := w.Nodes[3]
	if v := watcher.Table().BuildReport(1).BaseVerdict(); v.Status != game.Finished || len(v.Convicted) != 1 || v.Convicted[0].Round != 1 {
		t.Errorf("verdict is %+v, expected finished with one conviction", v)
	}
	if err := watcher.CheckAudit(); err != nil {
		t.Error(err)
	}
}

// A faultyStore is a MessageStore that counts reads. FindMessage returns findErr if it is set.
type faultyStore struct {
	*sim.Node
	readCount int
	findErr   error
}

func (s *faultyStore) ReadMessage(index int) ([]byte, error) {
	s.readCount++
	return s.Node.ReadMessage(index)
}

func (s *faultyStore) FindMessage(id game.Hash) (int, bool, error) {
	if s.findErr != nil {
		return 0, false, s.findErr
	}
	return s.Node.FindMessage(id)
}

// restartWatcherWithFaultyStore replaces the watcher's machine with one that uses a
// faultyStore.
func restartWatcherWithFaultyStore(w *sim.Simulation) (*sim.Node, *faultyStore) {
	n := w.Nodes[3]
	must.Succeed(w.Run(time.Minute, nil)) // drains the timers of the old machine
	s := &faultyStore{Node: n}
	n.RestartWith(auditTranscript(n.Transcript()).Table, s)
	n.Step()
	return n, s
}

func TestStoreLookupErrorConvictsNoSeat(t *testing.T) {
	w := playRounds(t, 5)
	old := findFirstMessage(auditTranscript(w.Nodes[1].Transcript()).Table, w.Nodes[1].Secret.ID(), bingo.KindWinner)
	n, s := restartWatcherWithFaultyStore(w)
	s.findErr = errors.New("input/output error")
	n.Machine.ReceiveMessage(old)
	if out := n.Machine.Step(time.Time{}, false); n.Table().ConvictedSeats() != 0 || len(out.ToPersist) > 0 || !errors.Is(out.Err, s.findErr) {
		t.Errorf("convicted = %v, %d messages to persist, error = %v; expected none, 0 and the store's error", n.Table().ConvictedSeats(), len(out.ToPersist), out.Err)
	}
}

// Carol's messages are valid but change no state, and consecutive ones are for different
// rounds.
func TestRoundReloadsAreRateLimited(t *testing.T) {
	const roundCount, messagesPerRound = 12, 5
	w := playRounds(t, roundCount)
	n, s := restartWatcherWithFaultyStore(w)
	table, initialCount := n.Table(), n.Table().MessageCount()
	w.Nodes[2].IsHonest = false
	for i := range roundCount * messagesPerRound {
		step := game.StepID{Round: uint32(i%roundCount + 1), Ballot: math.MaxUint32, Kind: dealing.KindLate, Index: uint32(i / roundCount)}
		n.Deliver(w.Nodes[2].Secret.Sign(table.Scope(), game.UnsignedMessage{StepID: step, Body: wire.Encode(dealing.Late{})}))
	}
	if s.readCount > initialCount/2 {
		t.Errorf("%d of %d messages were reloaded, expected at most half", s.readCount, initialCount)
	}
	must.Succeed(w.Run(5*time.Minute, func() bool { return table.MessageCount() == initialCount+roundCount*messagesPerRound }))
	if n.Step(); table.ConvictedSeats() != 0 || table.MessageCount() != initialCount+roundCount*messagesPerRound || len(table.Messages()) > initialCount/2 {
		t.Errorf("log has %d messages, %d in memory, convicted = %v; expected all accepted, old rounds evicted and no conviction", table.MessageCount(), len(table.Messages()), table.ConvictedSeats())
	}
}
