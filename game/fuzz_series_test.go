package game_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// recordSeries plays a table with every kind of change, and returns it with the
// opener's whole log. Seats leave in a draw, are removed, vanish and return.
func recordSeries(t testing.TB) (*sim.Simulation, []*game.Message) {
	charter := newCharter(6)
	settings := must.Get(wire.Decode[bingo.Settings](charter.Settings))
	settings.Pace = 50 * time.Millisecond
	charter.RoundCount, charter.Settings = 8, wire.Encode(settings)
	s := sim.New(sim.Config{Charter: charter, Games: games, Callers: 2})
	opener := s.Nodes[0]
	runUntil := func(shouldStop func() bool) {
		if err := s.Run(time.Minute, shouldStop); err != nil || !shouldStop() {
			t.Fatalf("the series stopped in round %d: %v", opener.Machine.Round(), err)
		}
	}
	runUntilBall := func(round int) {
		runUntil(func() bool {
			return slices.ContainsFunc(opener.Events, func(event game.Event) bool { ball, _ := event.(bingo.Ball); return ball.Round == round })
		})
	}
	submit := func(n *sim.Node, command game.Command) {
		if err := n.SubmitCommand(command); err != nil {
			t.Fatal(err)
		}
	}
	runUntilBall(1)
	for _, n := range s.Nodes[3:] {
		submit(n, game.Leave{})
	}
	runUntilBall(2)
	s.Nodes[2].MayLoseSeat = true
	submit(opener, game.RemoveSeat{Nick: s.Nodes[2].Nick})
	runUntilBall(3)
	s.Nodes[1].Kill()
	submit(opener, game.Continue{})
	runUntilBall(4)
	s.Nodes[1].Start()
	runUntil(func() bool { return len(opener.Table().Seats()) == 2 })
	submit(opener, game.EndSeries{})
	runUntil(opener.Machine.IsDone)
	return s, auditTranscript(opener.Transcript()).Table.Messages()
}

// A memoryStore is a [game.MessageStore] of the messages that a machine has persisted.
type memoryStore []*game.Message

func (s *memoryStore) ReadMessage(index int) ([]byte, error) { return (*s)[index].Bytes(), nil }

func (s *memoryStore) FindMessage(id game.Hash) (int, bool, error) {
	index := slices.IndexFunc(*s, func(m *game.Message) bool { return m.ID == id })
	return index, index >= 0, nil
}

// FuzzSeries is FuzzSeat for a table with several rosters. A seat signs an arbitrary message in
// any scope, which arrives at any index of the log. The receiver evicts rounds as it goes.
func FuzzSeries(f *testing.F) {
	s, messages := recordSeries(f)
	findIndex := func(id game.Hash) uint16 {
		return uint16(slices.IndexFunc(messages, func(m *game.Message) bool { return m.ID == id }))
	}
	scopes := []game.Hash{messages[0].ID}
	isSeeded := map[game.StepID]bool{}
	for index, m := range messages[1:] {
		if m.Kind == wire.KindRoster || m.Kind == wire.KindClose {
			scopes = append(scopes, m.ID)
		}
		key := game.StepID{Kind: m.Kind}
		if m.Kind == wire.KindClose {
			key.Index = m.Index
		}
		if isSeeded[key] {
			continue
		}
		isSeeded[key] = true
		var refs []byte
		for _, ref := range m.Refs {
			refs = append(refs, byte(findIndex(ref)>>8), byte(findIndex(ref)))
		}
		author := slices.IndexFunc(s.Nodes, func(n *sim.Node) bool { return n.Secret.ID() == m.Author })
		scopeIndex := byte(slices.Index(scopes, m.Scope))
		f.Add(uint16(index), byte(author), scopeIndex, byte(m.Round), m.Ballot, byte(m.Kind), m.Index, refs, m.Body)
		if m.Kind == wire.KindClose { // also for the first roster, after its rounds are evicted
			f.Add(uint16(len(messages)-1), byte(author), byte(1), byte(1), m.Ballot, byte(m.Kind), m.Index, refs, m.Body)
		}
	}
	for _, kind := range []game.Kind{wire.KindReturn, wire.KindDepart, wire.KindRemove, wire.KindFollow, bingo.KindKeyHandover} {
		if !isSeeded[game.StepID{Kind: kind}] {
			f.Errorf("the series has no message of kind %d", kind)
		}
	}
	f.Fuzz(func(t *testing.T, arrivalIndex uint16, authorIndex, scopeIndex, round byte, ballot uint32, kind byte, index uint32, refs, body []byte) {
		content := game.UnsignedMessage{Round: uint32(round), Ballot: ballot, Kind: game.Kind(kind), Index: index, Body: body}
		for pair := range slices.Chunk(refs[:min(len(refs), 200)&^1], 2) {
			content.Refs = append(content.Refs, messages[(int(pair[0])<<8|int(pair[1]))%len(messages)].ID)
		}
		author := s.Nodes[int(authorIndex)%len(s.Nodes)]
		forged := author.Secret.Sign(scopes[int(scopeIndex)%len(scopes)], content)
		store := &memoryStore{messages[0]}
		machine := game.NewMachine(must.Get(game.NewTable(messages[0], games)), store)
		for _, m := range slices.Insert(slices.Clone(messages[1:]), int(arrivalIndex)%len(messages), forged) {
			machine.ReceiveMessage(m)
			*store = append(*store, machine.Step(time.Time{}, false).ToPersist...)
			machine.BuildSnapshot()
		}
		table := machine.Table()
		must.Get(table.DescribeMessages(0, table.MessageCount()))
		var file bytes.Buffer
		if err := table.Transcript().Write(&file, game.Secret{}); err != nil {
			t.Fatal(err)
		}
		result := auditTranscript(file.Bytes())
		if result.Status == game.AuditCorrupt {
			t.Fatalf("the receiver's transcript is damaged: %s", result.Reason)
		}
		if first := result.Reports[0].BaseVerdict(); first.Status != game.Finished {
			t.Errorf("round 1 is %s (%s), expected finished", first.Status, first.Reason)
		}
		for _, report := range result.Reports {
			for _, c := range report.BaseVerdict().Convicted {
				if c.Nick != author.Nick {
					t.Errorf("%s's message convicts %s: %s", author.Nick, c.Nick, c.Detail)
				}
			}
		}
	})
}
