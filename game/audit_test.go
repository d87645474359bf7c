package game_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the samples in testdata; not allowed for a released format")

func formatVerdicts(f game.AuditResult) string {
	return string(must.Get(json.Marshal(f.Reports))) + f.Code
}

func splitLines(file []byte) [][]byte {
	return bytes.SplitAfter(bytes.TrimSuffix(file, []byte("\n")), []byte("\n"))
}

func TestAuditMatchesLiveVerdict(t *testing.T) {
	w := runToCompletion(t, newSimulation(3, nil))
	var codes []string
	for _, n := range w.Nodes {
		result := auditTranscript(n.Transcript())
		liveVerdict := n.Events[len(n.Events)-1].(*bingo.Verdict)
		if result.Status != game.AuditComplete || !bytes.Equal(must.Get(json.Marshal(result.Reports[0])), must.Get(json.Marshal(liveVerdict))) {
			t.Errorf("audit of %s's transcript is %s with verdicts %s, expected complete with the live verdict", n.Nick, result.Status, formatVerdicts(result))
		}
		if expected := strings.TrimSuffix(n.Nick, "watcher"); result.Exporter != expected {
			t.Errorf("exporter of %s's transcript is %q, expected %q", n.Nick, result.Exporter, expected)
		}
		codes = append(codes, result.Code)
	}
	if len(slices.Compact(codes)) != 1 || !regexp.MustCompile(`^\d{4}( \d{4}){4}$`).MatchString(codes[0]) {
		t.Errorf("audit codes are %q, expected one code of five 4-digit groups", codes)
	}
}

// A transcript that omits evidence has a different audit code from an honest node's.
func TestAuditCodeDiffersWhenEvidenceIsOmitted(t *testing.T) {
	w := runToCompletion(t, newSimulation(3, map[int]game.OutboxMiddleware{2: cheat.Wrap(cheat.Winner, 1, game.Secret{})}))
	honest := w.Nodes[0].Table()
	partial := must.Get(game.NewTable(honest.Messages()[0], games))
	for _, m := range honest.Messages() {
		if m != findFirstMessage(honest, w.Nodes[2].Secret.ID(), bingo.KindWinner) {
			partial.RestoreMessage(m)
		}
	}
	var file bytes.Buffer
	must.Succeed(partial.Transcript().Write(&file, w.Nodes[2].Secret))
	if cheaterResult := auditTranscript(file.Bytes()); cheaterResult.Status != game.AuditComplete || cheaterResult.Code == auditTranscript(w.Nodes[0].Transcript()).Code {
		t.Errorf("audit of the cheater's transcript is %s, expected complete with a different code", cheaterResult.Status)
	}
}

func TestTruncatedTranscriptIsIncomplete(t *testing.T) {
	file := runToCompletion(t, newSimulation(2, nil)).Nodes[0].Transcript()
	completeLength := len(file) - 1 // the final newline is optional
	lengths := []int{0, 1, 8, completeLength - 1, completeLength - 2, completeLength - 3, completeLength - 4}
	for offset, b := range file[:completeLength] {
		if b == '\n' {
			lengths = append(lengths, offset-1, offset, offset+1, offset+2)
		}
	}
	for _, offset := range lengths {
		if result := auditTranscript(file[:offset]); result.Status != game.AuditIncomplete {
			t.Fatalf("truncated to %d of %d bytes: status is %s (%s), expected incomplete", offset, len(file), result.Status, result.Reason)
		}
	}
	for i := range splitLines(file)[1:] {
		if result := auditTranscript(bytes.Join(slices.Delete(splitLines(file), i+1, i+2), nil)); result.Status != game.AuditIncomplete {
			t.Fatalf("without line %d: status is %s (%s), expected incomplete", i+2, result.Status, result.Reason)
		}
	}
}

func TestTranscriptOfUnfinishedGameIsIncomplete(t *testing.T) {
	w := newSimulation(3, nil)
	for size := 0; !w.Nodes[0].Table().IsOver(); size = len(w.Nodes[0].Table().Messages()) {
		if result := auditTranscript(w.Nodes[0].Transcript()); result.Status != game.AuditIncomplete || !strings.Contains(result.Reason, "not ended") {
			t.Fatalf("with %d messages: status is %s (%s), expected incomplete", size, result.Status, result.Reason)
		}
		must.Succeed(w.Run(time.Second, func() bool { return len(w.Nodes[0].Table().Messages()) > size+3 || w.Nodes[0].Table().IsOver() }))
	}
}

func TestCorruptedByteNeverChangesVerdict(t *testing.T) {
	file := runToCompletion(t, newSimulation(2, map[int]game.OutboxMiddleware{1: cheat.Wrap(cheat.Winner, 1, game.Secret{})})).Nodes[0].Transcript()
	expected, rng := formatVerdicts(auditTranscript(file)), rand.New(rand.NewPCG(1, 1))
	offsets := []int{0, 19, len(file) - 2, len(file) - 3, len(file) - 4}
	for offset, b := range file {
		if b == '\n' { // also the padding before it and the first byte after it
			offsets = append(offsets, offset-2, offset-1, offset, min(offset+1, len(file)-1))
		} else if rng.IntN(100) == 0 {
			offsets = append(offsets, offset)
		}
	}
	for _, offset := range offsets {
		for _, b := range []byte{file[offset] ^ 1, byte(rng.Uint32()), " \n\r=\x00"[rng.IntN(5)]} {
			changed := slices.Clone(file)
			changed[offset] = b
			result := auditTranscript(changed)
			isTitleVersion := offset == len("tombola transcript ") && result.Status == game.AuditUnsupported
			if result.Status != game.AuditCorrupt && !isTitleVersion && formatVerdicts(result) != expected {
				t.Fatalf("%q instead of %q at offset %d of %d: status is %s with different verdicts", b, file[offset], offset, len(file), result.Status)
			}
			if result.Status == game.AuditCorrupt && (len(result.Reports) > 0 || result.Reason == "") {
				t.Fatalf("corrupted at offset %d: result is %+v, expected a reason and no report", offset, result)
			}
			if result.Status == game.AuditComplete && !slices.Equal(strings.Fields(string(changed)), strings.Fields(string(file))) {
				t.Fatalf("%q instead of %q at offset %d: status is complete", b, file[offset], offset)
			}
		}
	}
}

func TestAuditAcceptsReencodedTranscript(t *testing.T) {
	file := runToCompletion(t, newSimulation(2, nil)).Nodes[0].Transcript()
	expected := formatVerdicts(auditTranscript(file))
	allLines := splitLines(slices.Concat(file, []byte("\n")))
	reversed := slices.Clone(allLines)
	slices.Reverse(reversed[1:])
	for name, saved := range map[string][]byte{
		"reversed":    bytes.Join(reversed, nil),
		"repeated":    bytes.Join(slices.Concat(allLines, allLines[1:]), nil),
		"CRLF":        bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")),
		"CR":          bytes.ReplaceAll(file, []byte("\n"), []byte("\r")),
		"blank lines": bytes.ReplaceAll(slices.Concat([]byte("\n"), file), []byte("\n"), []byte(" \n\n")),
		"BOM":         slices.Concat([]byte("\ufeff"), file),
		"UTF-16":      must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(file)),
	} {
		if result := auditTranscript(saved); result.Status != game.AuditComplete || formatVerdicts(result) != expected {
			t.Errorf("%s: status is %s (%s), expected complete with the same verdicts", name, result.Status, result.Reason)
		}
	}
}

func TestAuditRejectsMalformedTranscript(t *testing.T) {
	w := runToCompletion(t, newSimulation(2, nil))
	file, table := w.Nodes[0].Transcript(), w.Nodes[0].Table()
	other := runToCompletion(t, sim.New(sim.Config{Seed: 1, Charter: newCharter(2), Games: games, Callers: 1})).Nodes[0].Transcript()
	added := w.Nodes[1].Secret.Sign(table.Scope(), game.UnsignedMessage{Round: 1, Kind: bingo.KindShare})
	for reason, data := range map[string][]byte{
		"not a transcript":         []byte("Dear diary,\n"),
		"second manifest":          slices.Concat(file, bytes.Join(splitLines(other)[1:], nil)),
		"manifest lists":           slices.Concat(file, []byte(base64.StdEncoding.EncodeToString(added.Bytes())+"\n")),
		"length exceeds the limit": slices.Concat(splitLines(file)[0], make([]byte, 2*wire.MaxMessageBytes+1)),
	} {
		if result := auditTranscript(data); result.Status != game.AuditCorrupt || !strings.Contains(result.Reason, reason) {
			t.Errorf("expected corruption reason %q, got %s: %s", reason, result.Status, result.Reason)
		}
	}
}

// Each sample has a conviction, an election, a timeout, an aborted deal and two rounds.
func TestTranscriptSamples(t *testing.T) {
	const sample, verdicts = "testdata/format2.tombola", "testdata/format2.verdicts"
	if *rewrite {
		c := newCharter(5)
		c.RoundCount = 2
		cheats := map[int]game.OutboxMiddleware{0: cheat.Wrap(cheat.Key, 1, game.Secret{}), 4: cheat.Wrap(cheat.Quit, 1, game.Secret{})}
		file := runToCompletion(t, sim.New(sim.Config{Charter: c, Games: games, Callers: 2, Cheats: cheats})).Nodes[1].Transcript()
		must.Succeed(os.WriteFile(sample, file, 0o644))
		must.Succeed(os.WriteFile(verdicts, []byte(formatVerdicts(auditTranscript(file))+"\n"), 0o644))
	}
	checkSample(t, "testdata/format1.tombola", "testdata/format1.verdicts")
	checkSample(t, sample, verdicts)
}

func checkSample(t *testing.T, sample, verdicts string) {
	t.Helper()
	result := auditTranscript(must.Get(os.ReadFile(sample)))
	if got := formatVerdicts(result); result.Status != game.AuditComplete || got != strings.TrimSpace(string(must.Get(os.ReadFile(verdicts)))) {
		t.Errorf("audit of %s is %s (%s) with verdicts %s, expected complete with the recorded verdicts", sample, result.Status, result.Reason, got)
	}
	for _, m := range result.Table.Messages() {
		if a := result.Table.DescribeMessage(m); a.Text == "" || a.Kind == "unknown" || a.Nick == "the opener" {
			t.Errorf("message description is incomplete: %+v", a)
		}
	}
}
