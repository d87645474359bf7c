package bingo_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

var mutants = flag.Bool("mutants", false, "plant bugs in the game, and check that the random schedules find each")

// A plantedBug is a change to the source that some schedule must detect.
type plantedBug struct {
	name            string
	expectedFailure string       // part of the message with which a schedule fails
	likelySeed      int          // has detected it, and so is tried first
	edits           []sourceEdit // at most one for each file
}

// A sourceEdit replaces the only occurrence of original in file.
type sourceEdit struct{ file, original, mutant string }

// crashBugs show without a Byzantine seat.
var crashBugs = []plantedBug{
	{
		"Confirms are counted against the deal's seats", "G2", 8,
		[]sourceEdit{{"../dealing/finality.go", "r.table.IsMajority(s.confirmedSeats)", "s.confirmedSeats.Len() >= s.seats.Len()/2"}},
	},
	{
		"half of the seats are a majority", "G", 144,
		[]sourceEdit{{"../internal/membership/roster.go", "seats.Len() > len(r.seats)/2", "2*seats.Len() >= len(r.seats)"}},
	},
	{
		"an Accept follows a higher Promise", "G4", 41,
		[]sourceEdit{{"../dealing/player_agreement.go", "b := r.highestBegin()\n", "b := r.highestBegin()\n\tif len(r.sortedStarts) > 0 {\n\t\tp.context.SendOnce(r.buildVote(KindAccept, r.sortedStarts[0]))\n\t}\n\treturn\n"}},
	},
	{
		"a Promise omits its Accept", "G4", 41,
		[]sourceEdit{{"../dealing/promise.go", "builder.appendLastAccept([]game.Hash{beginID})", "[]game.Hash{beginID}"}},
	},
	{
		"a ball is shared before it is called", "G2", 4,
		[]sourceEdit{{"player_draw.go", "if p.isCalled(ball) {", "if true {"}},
	},
	{
		"seats wait indefinitely for a caller", "G3", 243,
		[]sourceEdit{{"player_draw.go", "return p.isSelfPaced && p.hasPaceElapsed", "return false && p.hasPaceElapsed"}},
	},
	{
		"a late seat is excluded permanently", "G", 43,
		[]sourceEdit{{"../dealing/exclusion.go", "if t.IsMajority(seats &^ game.NewSeatSet(seat)) {", "if true {"}},
	},
}

// byzantineBugs each restore a rule of protocol 1.
var byzantineBugs = []plantedBug{
	{
		"a convicted seat's unreferenced Lates count", "convergence", 77,
		[]sourceEdit{
			{"../dealing/table_view.go", "for author := range t.countedSeats().All() {", "for author := range t.AllSeats().All() {"},
			{"../dealing/absence.go", "isAbsent(r.table.countedSeats(),", "isAbsent(r.table.AllSeats(),"},
			{"../dealing/summary.go", "voterCount := s.table.countedSeats(),", "voterCount := s.table.AllSeats(),"},
		},
	},
	{
		"all of a convicted seat's unreferenced messages count", "convergence", 17,
		[]sourceEdit{{"../dealing/table_view.go", "return t.AllSeats() &^ t.ConvictedSeats()", "return t.AllSeats()"}},
	},
	{
		"a Begin needs no justification", "exclusion", 77,
		[]sourceEdit{{"../dealing/begin.go", "; unjustified != 0 {", "; unjustified != 0 && false {"}},
	},
	{
		"a majority's Leaves fork a final deal", "G5", 14,
		[]sourceEdit{{"round.go", "return openedCount > 1", "return openedCount > 1 || r.isProtocol1Forked()"}},
	},
	{
		"a majority's Accepts make a deal final", "G2", 2,
		[]sourceEdit{{"../dealing/finality.go", "s.seats&^s.acceptedSeats == 0 || r.table.isProtocol1()", "true"}},
	},
	{
		"a caller continues another caller's Begin", "terms", 2,
		[]sourceEdit{{"../dealing/player.go", "if b.Caller == p.context.Seat && ", "if "}},
	},
	{
		"a Commit references no Seal", "dropped before it", 23,
		[]sourceEdit{{"../dealing/commit.go", "return ids[max(0, len(ids)-maxSealRefs):]", "return ids[:0]"}},
	},
	{
		"the audit code omits dropped deals", "the same audit code", 103,
		[]sourceEdit{{"../dealing/dropped.go", "return list, sealedHash", "return list, game.Hash{}"}},
	},
	{
		"the threshold is a majority of the deal's seats", "open the deck", 153,
		[]sourceEdit{{"../dealing/begin.go", "holders, checkRefs := t.AllSeats(), r.checkJustification", "holders, checkRefs := body.Seats, r.checkJustification"}},
	},
	{
		"one signature ends the table", "G6", 36,
		[]sourceEdit{{"../dealing/begin.go", "r.begunBallots[b.Number] = true", "r.begunBallots[b.Number], r.isEnded = true, r.isEnded || b.IsEnd"}},
	},
}

// seriesBugs show when seats come and go.
var seriesBugs = []plantedBug{
	{
		"a Close undoes a committed round", "G5", 448,
		[]sourceEdit{{"../epoch.go", "if child == e.next && child.hasRevealed {", "if true {"}},
	},
	{
		"a departing seat keeps its key share", "G8", 2,
		[]sourceEdit{{"key_handover.go", "if key == nil || p.hasSharedOtherDeal(d) {", "if true {"}},
	},
	{
		"a forced Close is followed after a later round", "G5", 16,
		[]sourceEdit{
			{"../forced.go", " && !e.hasPlayedAfter(closing.Round) {", " {"},
			{"../refutation.go", "return hasPlayedOn && ", "return false && hasPlayedOn && "},
		},
	},
}

func TestSchedulesFindPlantedBugs(t *testing.T) {
	if !*mutants {
		t.Skip("it compiles once for each bug; run it with -mutants")
	}
	for _, bug := range crashBugs {
		t.Run(bug.name, func(t *testing.T) { expectDetection(t, bug, "TestSchedules") })
	}
	for _, bug := range byzantineBugs {
		t.Run(bug.name, func(t *testing.T) { expectDetection(t, bug, "TestCoalitionSchedules") })
	}
	for _, bug := range seriesBugs {
		t.Run(bug.name, func(t *testing.T) { expectDetection(t, bug, "TestSeriesSchedules") })
	}
}

// expectDetection builds this package's tests with a bug, through an overlay
// that leaves the source as it is, and expects a schedule test to fail.
func expectDetection(t *testing.T, bug plantedBug, testName string) {
	replacements := map[string]string{}
	for _, edit := range bug.edits {
		source, err := os.ReadFile(edit.file)
		if err != nil || strings.Count(string(source), edit.original) != 1 {
			t.Fatalf("%s does not have %q once: %v", edit.file, edit.original, err)
		}
		originalPath, _ := filepath.Abs(edit.file)
		replacements[originalPath] = writeTempFile(t, "mutant.go", strings.Replace(string(source), edit.original, edit.mutant, 1))
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replacements})
	overlayPath := writeTempFile(t, "overlay.json", string(overlay))
	binaryPath := filepath.Join(t.TempDir(), "mutant.test")
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlayPath, "-o", binaryPath, ".").CombinedOutput(); err != nil {
		t.Fatalf("compiling the overlay: %v\n%s", err, out)
	}
	runSchedules := func(seed, count int) (out []byte, isDetected bool) {
		out, err := exec.CommandContext(t.Context(), binaryPath, "-test.run", "^"+testName+"$", "-test.timeout", "30m",
			"-seed", strconv.Itoa(seed), "-schedules", strconv.Itoa(count), "-failure", bug.expectedFailure).CombinedOutput()
		return out, err != nil && strings.Contains(string(out), "replay:")
	}
	out, isDetected := runSchedules(bug.likelySeed, 1)
	if !isDetected {
		t.Logf("likelySeed %d no longer detects it; replace that with the seed below", bug.likelySeed)
		out, isDetected = runSchedules(1, 1000)
	}
	if !isDetected {
		t.Fatalf("the schedules did not find it:\n%s", out)
	}
	t.Logf("%s", out)
}

// writeTempFile writes content to a file in a new temporary directory, and returns its path.
func writeTempFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
