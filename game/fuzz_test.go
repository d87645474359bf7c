package game_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func FuzzParse(f *testing.F) {
	for _, m := range runToCompletion(f, newSimulation(1, nil)).Nodes[0].Table().Messages() {
		f.Add(m.Bytes())
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if m, err := wire.ParseMessage(encoded); err == nil && (m.ID != wire.ComputeMessageID(encoded) || !bytes.Equal(m.Bytes(), encoded)) {
			t.Errorf("parsed message differs from its encoding %x", encoded)
		}
	})
}

func FuzzAudit(f *testing.F) {
	file := runToCompletion(f, newSimulation(1, nil)).Nodes[0].Transcript()
	expected := formatVerdicts(auditTranscript(file))
	f.Add(file)
	f.Add(file[:len(file)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		// The fuzzer cannot sign, so it cannot produce a complete transcript with different verdicts.
		if result := auditTranscript(data); result.Status == game.AuditComplete && formatVerdicts(result) != expected {
			t.Errorf("audit is complete with different verdicts: %s", formatVerdicts(result))
		}
	})
}

func FuzzCharter(f *testing.F) {
	c := newCharter(3)
	c.Callers = listFingerprints("alice")
	f.Add(wire.Encode(c))
	c.Roots, c.Admit = [][]byte{sim.NewCard("alice").Certificate().DER()}, c.Callers
	f.Add(wire.Encode(c))
	f.Fuzz(func(t *testing.T, body []byte) {
		table, err := game.NewTable(openerSecret.Sign(game.Hash{}, game.UnsignedMessage{Kind: wire.KindCharter, Body: body}), games)
		if err == nil && (table.Charter().Check() != nil || table.DescribeTrustModel() == "" || table.DescribeWait(0).For == "") {
			t.Errorf("NewTable accepted a charter that is invalid or has no description: %+v", table.Charter())
		}
	})
}

func FuzzName(f *testing.F) {
	f.Add(" Cafe\u0301  friday ")
	f.Fuzz(func(t *testing.T, input string) {
		if name, err := wire.CleanName(input); err == nil && (wire.CurrentProtocol.CheckName(name) != nil || !wire.SameName(name, input)) {
			t.Errorf("CleanName(%q) = %q, expected a valid, equivalent name", input, name)
		}
	})
}

// FuzzSeat fuzzes validation behind the signature check: a seat signs an arbitrary variant of
// one of its messages from a real game. No node may panic or convict another seat.
func FuzzSeat(f *testing.F) {
	c := newCharter(3)
	w := runToCompletion(f, sim.New(sim.Config{Charter: c, Games: games, Callers: 2, Cheats: map[int]game.OutboxMiddleware{0: cheat.Wrap(cheat.Key, 1, game.Secret{})}}))
	messages := w.Nodes[1].Table().Messages()
	nodesBySeatID, indexByID := map[game.SeatID]*sim.Node{}, map[game.Hash]byte{}
	for _, n := range w.Nodes {
		nodesBySeatID[n.Secret.ID()] = n
	}
	seen := map[game.Kind]bool{}
	for i, m := range messages {
		var refs []byte
		for _, ref := range m.Refs {
			refs = append(refs, indexByID[ref])
		}
		if indexByID[m.ID] = byte(i); i > 0 && !seen[m.Kind] {
			seen[m.Kind] = true
			f.Add(byte(i), m.Round, m.Ballot, byte(m.Kind), m.Index, refs, m.Body)
		}
	}
	f.Fuzz(func(t *testing.T, messageIndex byte, round, ballot uint32, kind byte, index uint32, refs, body []byte) {
		original := messages[max(1, int(messageIndex)%len(messages))]
		d := game.UnsignedMessage{Round: round, Ballot: ballot, Kind: game.Kind(kind), Index: index, Body: body}
		for _, ref := range refs[:min(len(refs), 100)] {
			d.Refs = append(d.Refs, messages[int(ref)%len(messages)].ID)
		}
		author := nodesBySeatID[original.Author]
		receiver := w.Nodes[1+int(messageIndex)%2]
		machine := game.NewMachine(must.Get(game.NewTable(messages[0], games)), nil)
		if receiver != author {
			machine.AttachSeat(receiver.Secret, nil)
		}
		for _, m := range messages {
			if m == original {
				machine.ReceiveMessage(author.Secret.Sign(m.Scope, d))
			}
			machine.Table().RestoreMessage(m)
		}
		machine.Step(time.Time{}, false)
		table := machine.Table()
		for _, m := range table.Messages() {
			table.DescribeMessage(m)
		}
		for _, report := range table.BuildReports() {
			for _, c := range report.BaseVerdict().Convicted {
				if c.Nick != author.Nick && c.Nick != "alice" {
					t.Errorf("%s's message convicts %s: %s", author.Nick, c.Nick, c.Detail)
				}
			}
		}
		table.DescribePlayers()
	})
}
