package game_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

const (
	seriesSample   = "testdata/format2-series.tombola"
	seriesVerdicts = "testdata/format2-series.verdicts"
	seriesChanges  = "testdata/format2-series.changes"
)

// newSeriesSimulation returns a table of four seats and a free one, whose balls are called one at a time.
func newSeriesSimulation(roundCount int) *sim.Simulation {
	c := newCharter(5)
	c.RoundCount = roundCount
	c.Settings = wire.Encode(bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 8}, Play: true, Tickets: 1, Pace: 50 * time.Millisecond})
	return sim.New(sim.Config{Charter: c, Games: games, Callers: 1, FreeSeats: 1})
}

// runUntilEvent runs until the opener has emitted an event of type E that satisfies matches.
func runUntilEvent[E game.Event](t *testing.T, w *sim.Simulation, matches func(E) bool) {
	t.Helper()
	hasEvent := func() bool {
		return slices.ContainsFunc(w.Nodes[0].Events, func(event game.Event) bool {
			e, ok := event.(E)
			return ok && matches(e)
		})
	}
	if err := w.Run(time.Minute, hasEvent); err != nil || !hasEvent() {
		t.Fatalf("the opener emitted no matching %T: %v", *new(E), err)
	}
}

func runUntilFirstBall(t *testing.T, w *sim.Simulation, round int) {
	t.Helper()
	runUntilEvent(t, w, func(ball bingo.Ball) bool { return ball.Round == round })
}

func playSampleSeries(t *testing.T) []byte {
	w := newSeriesSimulation(4)
	runUntilFirstBall(t, w, 1)
	latecomer := w.AddLatecomer("zoe")
	runUntilFirstBall(t, w, 2)
	must.Succeed(w.Nodes[3].SubmitCommand(game.Leave{}))
	runUntilFirstBall(t, w, 3)
	w.Nodes[2].Kill()
	latecomer.Kill()
	runUntilEvent(t, w, func(game.Stalled) bool { return true })
	must.Succeed(w.Nodes[0].SubmitCommand(game.Continue{}))
	return runToCompletion(t, w).Nodes[1].Transcript()
}

// The sample has a join, a departure with a key handover, and a forced successor.
func TestSeriesTranscriptSample(t *testing.T) {
	if *rewrite {
		file := playSampleSeries(t)
		result := auditTranscript(file)
		must.Succeed(os.WriteFile(seriesSample, file, 0o644))
		must.Succeed(os.WriteFile(seriesVerdicts, []byte(formatVerdicts(result)+"\n"), 0o644))
		must.Succeed(os.WriteFile(seriesChanges, append(must.Get(json.Marshal(result.Changes)), '\n'), 0o644))
	}
	checkSample(t, seriesSample, seriesVerdicts)
	result := auditTranscript(must.Get(os.ReadFile(seriesSample)))
	if changes := string(must.Get(json.Marshal(result.Changes))); changes != strings.TrimSpace(string(must.Get(os.ReadFile(seriesChanges)))) {
		t.Errorf("changes are %s, expected the recorded ones", changes)
	}
	if !slices.ContainsFunc(result.Table.Messages(), func(m *game.Message) bool { return m.Kind == bingo.KindKeyHandover }) {
		t.Error("the sample has no key handover")
	}
	var players []string
	for _, p := range must.Get(game.QuerySeriesSummary(result.Table)).Players {
		players = append(players, fmt.Sprint(p.Seat, " ", p.Nick, " ", p.Status, " ", p.Rounds))
	}
	expected := []string{"1 alice seated [{1 4}]", "2 bob seated [{1 4}]", "0 carol removed [{1 3}]", "0 dave left [{1 2}]", "0 zoe removed [{2 3}]"}
	if !slices.Equal(players, expected) {
		t.Errorf("players are %q, expected %q", players, expected)
	}
}

func TestUnionOfOneSeriesHasItsAuditCode(t *testing.T) {
	w := newSeriesSimulation(2)
	beforeRoster := w.Nodes[0].Transcript()
	runUntilFirstBall(t, w, 1)
	beforeDeparture := w.Nodes[3].Transcript()
	must.Succeed(w.Nodes[3].SubmitCommand(game.Leave{}))
	whole := runToCompletion(t, w).Nodes[0].Transcript()
	truncated := whole[:len(whole)-len("end\n")]
	for name, c := range map[string]struct {
		files    [][]byte
		expected game.AuditStatus
	}{
		"earlier files first": {[][]byte{beforeRoster, beforeDeparture, whole}, game.AuditComplete},
		"one truncated":       {[][]byte{whole, truncated}, game.AuditComplete},
		"all truncated":       {[][]byte{truncated, truncated}, game.AuditIncomplete},
	} {
		if union := must.Get(auditUnion(c.files...)); union.Status != c.expected || union.Code != auditTranscript(whole).Code {
			t.Errorf("%s: the union is %s (%s) with code %s, expected %s with the whole file's code", name, union.Status, union.Reason, union.Code, c.expected)
		}
	}
	if _, err := auditUnion(whole, must.Get(os.ReadFile(seriesSample))); !errors.Is(err, game.ErrDifferentTables) {
		t.Errorf("error for two tables is %v, expected ErrDifferentTables", err)
	}
}

// The opener forces a successor for bob, while the majority decides another.
func TestUnionOfRivalSuccessorsIsForked(t *testing.T) {
	var files [][]byte
	for _, isForced := range []bool{true, false} {
		w := newSeriesSimulation(3) // both runs have the same table and keys
		runUntilFirstBall(t, w, 1)
		if isForced {
			w.Nodes[2].Kill()
			w.Nodes[3].Kill()
			runUntilEvent(t, w, func(game.Stalled) bool { return true })
			must.Succeed(w.Nodes[0].SubmitCommand(game.Continue{}))
		} else {
			must.Succeed(w.Nodes[1].SubmitCommand(game.Leave{}))
		}
		file := runToCompletion(t, w).Nodes[0].Transcript()
		if result := auditTranscript(file); result.Status != game.AuditComplete {
			t.Fatalf("one file alone is %s: %s", result.Status, result.Reason)
		}
		files = append(files, file)
	}
	for range 2 {
		if union := must.Get(auditUnion(files...)); union.Status != game.AuditForked || len(union.OtherRosters) == 0 {
			t.Errorf("the union is %s (%s) with other rosters %v, expected forked with one", union.Status, union.Reason, union.OtherRosters)
		}
		slices.Reverse(files)
	}
}

func auditUnion(files ...[]byte) (game.AuditResult, error) {
	var results []game.AuditResult
	for _, file := range files {
		results = append(results, auditTranscript(file))
	}
	return game.AuditUnion(results, games)
}
