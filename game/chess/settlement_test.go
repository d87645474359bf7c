package chess_test

import (
	"bytes"
	"encoding/pem"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// settlementParts is the settlement format as docs/chess.md gives it.
type settlementParts struct {
	Version  int      `cbor:"1,keyasint"`
	Opening  [][]byte `cbor:"2,keyasint"`
	Evidence [][]byte `cbor:"3,keyasint,omitempty"`
	Late     [][]byte `cbor:"4,keyasint,omitempty"`
	Seen     [][]byte `cbor:"5,keyasint,omitempty"`
	Breach   [][]byte `cbor:"6,keyasint,omitempty"`
}

func decodeSettlement(t testing.TB, file []byte) settlementParts {
	block, _ := pem.Decode(file)
	p, err := wire.Decode[settlementParts](block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p settlementParts) encode() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "TOMBOLA SETTLEMENT", Bytes: wire.Encode(p)})
}

// replaceEvidence returns a finished game's settlement with other evidence.
func (m *match) replaceEvidence(evidence ...*game.Message) []byte {
	file, _ := expectSettlement(m.t, m.watcher().Table(), 1)
	p := decodeSettlement(m.t, file)
	p.Evidence = nil
	for _, msg := range evidence {
		p.Evidence = append(p.Evidence, msg.Bytes())
	}
	return p.encode()
}

func expectRejected(t *testing.T, file []byte, reason string) {
	t.Helper()
	if s, found := chess.AuditSettlement(file); s != nil || found.Status != game.AuditCorrupt || !strings.Contains(found.Reason, reason) {
		t.Errorf("the settlement is %s (%s), expected rejection for %q", found.Status, found.Reason, reason)
	}
}

// crossCheck returns the audit result on the watcher's transcript beside a settlement.
func (m *match) crossCheck(file []byte) (found game.AuditResult, overridden bool) {
	m.t.Helper()
	s, standaloneFinding := chess.AuditSettlement(file)
	found, err := game.Audit(bytes.NewReader(m.watcher().Transcript()), games)
	if s == nil || err != nil {
		m.t.Fatal(standaloneFinding.Reason, err)
	}
	overridden, err = s.CrossCheckTranscript(&found)
	if err != nil {
		m.t.Fatal(err)
	}
	return found, overridden
}

func TestStaleSettlement(t *testing.T) {
	for name, stale := range map[string]func(*match) []*game.Message{
		"an old offer": func(m *match) []*game.Message {
			return []*game.Message{m.findTurn(2), m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Accept})}
		},
		"a mate that was missed": func(m *match) []*game.Message {
			return []*game.Message{m.findTurn(6), m.forgeTurn(m.findTurn(6), chess.Turn{Action: chess.Move, Move: "h5f7"})}
		},
	} {
		t.Run(name, func(t *testing.T) {
			play := func(witnesses int) *match {
				m := newMatch(t, witnesses).play("e4").submit(black, chess.Offer, "e5").play("Bc4 Nc6 Qh5 Nf6 a3 Nxh5").submit(white, chess.Resign, "")
				m.expectResult("0-1 resignation")
				return m
			}
			m := play(0)
			found, overridden := m.crossCheck(m.replaceEvidence(stale(m)...))
			v := found.Reports[0].(*chess.Verdict)
			if !overridden || found.Status != game.AuditForked || v.Result != "0-1" || v.Convicted[0].Nick != v.White || v.Reason != "equivocate" {
				t.Errorf("the audit result is %s, with %+v", found.Status, v)
			}
			honest, _ := expectSettlement(t, m.watcher().Table(), 1)
			if found, overridden := m.crossCheck(honest); overridden || found.Status != game.AuditComplete || len(found.Reports[0].BaseVerdict().Convicted) > 0 {
				t.Errorf("beside the true settlement, the audit result is %s", found.Status)
			}
			// With witnesses it does not even stand alone.
			m = play(3)
			expectRejected(t, m.replaceEvidence(stale(m)...), "not countersigned")
		})
	}
}

// No choice of an honest game's own messages may convict a player, or give
// another result. A claim looks false without the moves behind it.
func TestHonestTurnsProveNothingElse(t *testing.T) {
	m := newMatch(t, 0).play("e4 e5 "+knightCycle+knightCycle).submit(white, chess.Claim, "")
	m.expectResult("1/2-1/2 threefold-repetition")
	var turns []*game.Message
	for ply := range 11 {
		turns = append(turns, m.findTurn(ply+1))
	}
	for from := range turns {
		for to := from; to < len(turns); to++ {
			for _, evidence := range [][]*game.Message{turns[from : to+1], {turns[from], turns[to]}, {turns[to], turns[from]}} {
				_, found := chess.AuditSettlement(m.replaceEvidence(evidence...))
				if whole := len(evidence) >= 10 && to == 10; (found.Status == game.AuditComplete) != whole || (whole && found.Reports[0].(*chess.Verdict).Winner != "") {
					t.Errorf("%d of turns %d to %d are %s: %s", len(evidence), from+1, to+1, found.Status, found.Reason)
				}
			}
		}
	}
}

func TestForgedSettlements(t *testing.T) {
	m := newMatch(t, 0).play(foolsMate)
	m.expectResult("0-1 checkmate")
	// White gives itself a mating position, but Black never signed that.
	position := m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Move}, func(_ *game.UnsignedMessage, b *chess.Turn) { b.FEN = "7k/8/6K1/8/8/8/8/1R6 w - - 0 3" })
	expectRejected(t, m.replaceEvidence(position), "not from the middle")
	expectRejected(t, m.replaceEvidence(m.findTurn(4)), "not from the middle")
	other := newMatch(t, 0, func(c *sim.Config) { c.Charter.Name = "other" }).play(foolsMate)
	expectRejected(t, m.replaceEvidence(other.findTurn(3), other.findTurn(4)), "")
	expectRejected(t, m.replaceEvidence(m.findTurn(1), other.findTurn(1)), "")

	m = newMatch(t, 3).play("e4")
	m.expectResult("1-0 late")
	file, _ := expectSettlement(t, m.watcher().Table(), 1)
	for reason, change := range map[string]func(*settlementParts){
		"has 1 receipts, expected at least 2": func(p *settlementParts) { p.Late = p.Late[:1] },
		"a witness twice":                     func(p *settlementParts) { p.Late[1] = p.Late[0] },
		"certificate is invalid":              func(p *settlementParts) { p.Late = p.Seen },
		"the signature of message":            func(p *settlementParts) { p.Evidence[0][100] ^= 1 },
		"both players":                        func(p *settlementParts) { p.Opening = p.Opening[:len(p.Opening)-3] },
		"does not follow":                     func(p *settlementParts) { p.Opening = slices.Delete(p.Opening, 1, 2) },
		"opening and evid":                    func(p *settlementParts) { p.Evidence = nil },
	} {
		p := decodeSettlement(t, file)
		change(&p)
		expectRejected(t, p.encode(), reason)
	}
	expectRejected(t, file[:len(file)/2], "PEM")
	expectRejected(t, append(file, file...), "PEM")
}

var update = flag.Bool("update", false, "rewrite the sample settlement")

const samplePath = "testdata/format1.settlement"

// Files that have been exported must always pass the audit.
func TestSampleSettlement(t *testing.T) {
	if *update {
		m := newMatch(t, 1).play(foolsMate)
		file, _ := expectSettlement(t, m.watcher().Table(), 1)
		if err := os.WriteFile(samplePath, file, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.ReadFile(samplePath)
	if err != nil {
		t.Fatal(err)
	}
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		_, found := chess.AuditSettlement(bytes.ReplaceAll(file, []byte("\n"), []byte(lineEnd)))
		if found.Status != game.AuditComplete || found.Reports[0].(*chess.Verdict).FEN != "rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq - 1 3" {
			t.Errorf("with %q, the sample is %s: %s", lineEnd, found.Status, found.Reason)
		}
	}
}

func FuzzSettlement(f *testing.F) {
	file, err := os.ReadFile(samplePath)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(wire.Encode(decodeSettlement(f, file)))
	f.Fuzz(func(t *testing.T, body []byte) {
		_, found := chess.AuditSettlement(pem.EncodeToMemory(&pem.Block{Type: "TOMBOLA SETTLEMENT", Bytes: body}))
		if found.Status == game.AuditComplete && found.Reports[0].(*chess.Verdict).Result != "0-1" {
			t.Fatal(found.Reports[0].Summary())
		}
	})
}

// Whatever White signs, at a table or into a settlement, it gains nothing that
// the position does not give, and Black is never convicted.
func FuzzSignedMessage(f *testing.F) {
	m := newMatch(f, 0).play("e4 e5").submit(white, chess.Resign, "")
	m.expectResult("0-1 resignation")
	file, _ := expectSettlement(f, m.watcher().Table(), 1)
	log := m.watcher().Table().Messages()
	log = log[:len(log)-1]
	for _, msg := range slices.Concat(log[6:], []*game.Message{m.findTurn(3)}) {
		var refs []byte
		for _, ref := range msg.Refs {
			refs = append(refs, byte(slices.IndexFunc(log, func(other *game.Message) bool { return other.ID == ref })))
		}
		f.Add(uint8(msg.Kind), msg.Index, refs, msg.Body)
	}
	forger, honest, second := m.player(white).Secret, m.player(black).Nick, m.findTurn(2)
	f.Fuzz(func(t *testing.T, kind uint8, index uint32, refs, body []byte) {
		message := game.UnsignedMessage{Round: 1, Kind: game.Kind(kind), Index: index, Body: body}
		for _, at := range refs[:min(len(refs), 4)] {
			message.Refs = append(message.Refs, log[int(at)%len(log)].ID)
		}
		msg := forger.Sign(second.Scope, message)
		table, _ := game.NewTable(log[0], games)
		for _, earlier := range log {
			table.RestoreMessage(earlier)
		}
		if table.IngestMessage(msg) == game.Accepted {
			table.DescribeMessage(msg)
		}
		reports := table.BuildReports()
		if _, err := chess.QuerySettlement(1)(table); err == nil {
			expectSettlement(t, table, 1)
		}
		p := decodeSettlement(t, file)
		for _, p.Evidence = range [][][]byte{{msg.Bytes()}, {second.Bytes(), msg.Bytes()}, {msg.Bytes(), second.Bytes()}} {
			_, found := chess.AuditSettlement(p.encode())
			reports = append(reports, found.Reports...)
		}
		for _, report := range reports {
			if v := report.(*chess.Verdict); v.Status == game.Finished && v.Winner != honest {
				t.Fatal(v.Summary())
			}
		}
	})
}

// The settlement's first turn references one that neither file has, so the table
// convicts on a message that it does not keep.
func TestQuerySettlementFailsAfterCrossCheck(t *testing.T) {
	for stray := range byte(8) { // either of the two messages may have the lower id
		m := newMatch(t, 0).play(foolsMate)
		m.expectResult("0-1 checkmate")
		second := m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Move, Move: "g2g4"}, func(message *game.UnsignedMessage, _ *chess.Turn) { message.Refs[0] = game.Hash{stray} })
		found, _ := m.crossCheck(m.replaceEvidence(second, m.findTurn(3)))
		if _, err := chess.QuerySettlement(1)(found.Table); err == nil || !strings.Contains(err.Error(), "no longer in memory") {
			t.Errorf("settling gives %v", err)
		}
	}
}

// The transcript ends with a conviction in game 1, of which the players had not
// heard when they played on.
func TestSettlementOfAGameThatTheTranscriptForfeits(t *testing.T) {
	m := newMatch(t, 0, func(c *sim.Config) { c.Charter.RoundCount = 3 }).play("f3 e5")
	found, err := game.Audit(bytes.NewReader(m.watcher().Transcript()), games)
	if err != nil {
		t.Fatal(err)
	}
	m.play("g4 Qh4#").play(foolsMate).play(foolsMate).expectResult("0-1 checkmate")
	file, _ := expectSettlement(t, m.watcher().Table(), 3)
	s, _ := chess.AuditSettlement(file)
	found.Table.RestoreMessage(m.player(black).Secret.Sign(found.Table.Scope(), game.UnsignedMessage{Round: 1, Kind: chess.KindPreimage}))
	if overridden, err := s.CrossCheckTranscript(&found); err != nil || !overridden {
		t.Errorf("the settlement stands, and game 3 is %s: %v", found.Table.BuildReport(3).Summary(), err)
	}
}
