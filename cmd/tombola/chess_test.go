package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node/store"
)

// chessVerdict is the documented part of the chess verdict event.
type chessVerdict struct {
	Status, Result, Reason, FEN, White, Black, Winner string
	Moves                                             []string
	Convicted                                         []struct{ Nick, Reason string }
}

// findChessProgram looks for name on the PATH and in /usr/games. If it is missing, the test is
// skipped, or fails in CI.
func findChessProgram(t *testing.T, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/games/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal(name, "is not installed")
	}
	t.Skip(name, "is not installed")
	return ""
}

func startChessDemo(t *testing.T, args ...string) *process {
	t.Helper()
	return startTombola(t, append([]string{"demo", "--game", "chess", "--json", "--deadline", "1m"}, args...)...)
}

var ratedGameStep = flag.Int("chess-step", 40, "play every nth of the rated games; 1 plays all 521")

func TestChessRatedGames(t *testing.T) {
	const dir = "../../../shared/testdata/chess/"
	file, err := os.ReadFile(dir + "lichess-rated.pgn")
	if err != nil {
		t.Skip("cannot read the sample games:", err)
	}
	expected, err := os.ReadFile(dir + "expected.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var sample string
	for i, record := range strings.Split(string(file), "[Event ")[1:] {
		if i%*ratedGameStep == 0 {
			sample += "[Event " + record
		}
	}
	verdicts := startChessDemo(t, "--pgn", newTestCluster(t).writeFile("sample.pgn", sample)).requireSuccess().listEvents("verdict")
	for i, line := range bytes.Split(bytes.TrimSpace(expected), []byte("\n")) {
		var expected struct {
			Result, UCI string
			FEN         string `json:"final_fen"`
		}
		if err := json.Unmarshal(line, &expected); err != nil {
			t.Fatal(err)
		}
		if i%*ratedGameStep == 0 {
			if v := decodeEvent[chessVerdict](t, verdicts[i / *ratedGameStep]); v.Result != expected.Result || v.FEN != expected.FEN || strings.Join(v.Moves, " ") != expected.UCI {
				t.Errorf("game %d has result %s and FEN %s, expected %+v", i+1, v.Result, v.FEN, expected)
			}
		}
	}
}

const samplePGN = "1. f3 e5 {oh} 2. g4 (2. e4) Qh4# 0-1\r\n1. e4 1-0 1. e4 0-1 1. e4 e5 1/2-1/2 1/2-1/2 0-1 1. d4"

func TestChessPGNAndSettlementRoundTrip(t *testing.T) {
	c := newTestCluster(t)
	transcript := c.transcriptPath("demo")
	var got []string
	for _, e := range startChessDemo(t, "--pgn", c.writeFile("in.pgn", samplePGN), "--witnesses", "1", "--out", transcript).requireSuccess().listEvents("verdict") {
		v := decodeEvent[chessVerdict](t, e)
		got = append(got, fmt.Sprint(len(v.Moves), " ", v.Result, " ", v.Reason))
	}
	if expected := "4 0-1 checkmate, 1 1-0 resignation, 1 0-1 resignation, 2 1/2-1/2 agreement, 0 1/2-1/2 agreement, 0 0-1 resignation, 1 1/2-1/2 agreement"; strings.Join(got, ", ") != expected {
		t.Errorf("results are %q, expected %q", got, expected)
	}
	settlement := c.writeFile("3.settlement", "\ufeff"+startTombola(t, "audit", transcript, "--settlement", "--round", "3").requireSuccess().stdoutText())
	for _, files := range [][]string{{settlement}, {settlement, transcript}} {
		p := startTombola(t, append([]string{"audit", "--json"}, files...)...).requireSuccess()
		if s := decodeEvent[struct{ Claims string }](t, p.waitForEvent("settlement", 1)); !strings.HasPrefix(s.Claims, "0-1") {
			t.Errorf("audit of %v claims %q, expected prefix 0-1", files, s.Claims)
		}
	}
	startTombola(t, "audit", c.writeFile("cut", "-----BEGIN TOMBOLA SETTLEMENT-----\nAAAA")).requireFailure("the settlement is damaged")
	startChessDemo(t, "--pgn", c.writeFile("bad.pgn", "1. e4 e5\n2. Ke3")).requireFailure("line 2, in game 1: Ke3 is not a legal move")
	for _, invalidArgs := range [][]string{{"--players", "3"}, {"--engine", "no-such-engine"}, {"--move-time", "0"}, {"--game", "bingo", "--pgn", transcript}} {
		if status := startChessDemo(t, invalidArgs...).waitForExit(); status != 2 {
			t.Errorf("%v exited with status %d, expected 2", invalidArgs, status)
		}
	}
}

func TestChessDemoPenalizesCheats(t *testing.T) {
	for _, kind := range []string{"illegal", "equivocate", "fen", "replay", "silent"} {
		args, expected := []string{"--cheat", kind}, kind
		if kind == "silent" {
			args, expected = append(args, "--witnesses", "1", "--deadline", "2s", "--longest-pause", "5m"), "late"
		}
		v := decodeEvent[chessVerdict](t, startChessDemo(t, args...).requireSuccess().waitForEvent("verdict", 1))
		if v.Winner != "alice" || v.Reason != expected || (v.Result == "1-0") != (v.White == "alice") {
			t.Errorf("--cheat %s: verdict is %+v, expected a win for alice with reason %s", kind, v, expected)
		}
	}
}

func TestChessReadsCommandsFromStdin(t *testing.T) {
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "match", "--game", "chess", "--auto")
	var output bytes.Buffer
	bob := exec.Command("tombola", c.buildCommand(nil, "bob", "join", "match", "--peer", alice.waitForAddr()).args...)
	bob.Stdin, bob.Stdout = strings.NewReader("Ke3\ndraw\nclaim\nNf3\ng8f6\nresign\n"), &output // exactly one knight move is legal for bob's colour
	if err := bob.Start(); err != nil {
		t.Fatal(err)
	}
	stop := sync.OnceFunc(func() { _, _ = bob.Process.Kill(), bob.Wait() })
	defer stop()
	v := decodeEvent[chessVerdict](t, alice.requireSuccess().waitForEvent("verdict", 1))
	if v.Winner != "alice" || v.Reason != "resignation" || len(v.Convicted) > 0 || (v.Moves[0] != "g1f3" && v.Moves[1] != "g8f6") {
		t.Errorf("verdict is %+v, expected bob's knight move and resignation", v)
	}
	stop()
	for _, expectedError := range []string{"Ke3 is not a legal move", "offered with a move", "can be claimed only"} {
		if !strings.Contains(output.String(), expectedError) {
			t.Errorf("bob's stdout lacks %q:\n%s", expectedError, &output)
		}
	}
}

// The game finishes without a conviction after an engine failure and a node crash.
func TestChessEngineRestartAndHistory(t *testing.T) {
	stockfish, extract, c := findChessProgram(t, "stockfish"), findChessProgram(t, "pgn-extract"), newTestCluster(t)
	alice := c.startNode("alice", "open", `the "big" match`, "--game", "chess", "--auto", "--witnesses", "1", "--callers", c.writeCardList("carol"), "--deadline", "2m")
	join := []string{"join", `the "big" match`, "--auto", "--peer", alice.waitForAddr()}
	carol := c.startNode("carol", append(join, "--witness")...)
	faultyEngine := c.writeFile("my engine", "#!/bin/sh\nwhile read -r line; do printf 'uciok\\nreadyok\\nbestmove a1h8\\n'; done\n")
	c.startNode("bob", append(join, "--engine", faultyEngine)...).requireFailure("a1h8 is not a legal move")
	bob := c.startNode("bob", append(join, "--engine", stockfish, "--think", "50ms")...)
	alice.waitForEvent("move", 3)
	bob.kill()
	v := decodeEvent[chessVerdict](t, bob.restart().requireSuccess().waitForEvent("verdict", 1))
	for _, p := range []*process{alice, carol} {
		if other := decodeEvent[chessVerdict](t, p.requireSuccess().waitForEvent("verdict", 1)); v.Status != "finished" || len(v.Convicted) > 0 || other.FEN != v.FEN {
			t.Fatalf("verdicts are %+v (bob) and %+v, expected the same finished game with no conviction", v, other)
		}
	}
	pgnPath := filepath.Join(c.dir, "games.pgn")
	startTombola(t, "history", "--home", c.homeDir("alice"), "--pgn", "--out", pgnPath).requireSuccess()
	if status := startTombola(t, "history", "--home", c.homeDir("alice"), "--pgn", "--out", pgnPath).waitForExit(); status != 2 {
		t.Errorf("--out with an existing PGN file exited with status %d, expected 2", status)
	}
	moves, err := exec.Command(extract, "-s", "-Wuci", "--notags", pgnPath).CombinedOutput()
	if expected := slices.Concat(v.Moves, []string{v.Result}); err != nil || !slices.Equal(strings.Fields(strings.ToLower(string(moves))), expected) {
		t.Errorf("pgn-extract printed %s, expected %v: %v", moves, expected, err)
	}
	settlement := startTombola(t, "history", `the "big" match`, "--home", c.homeDir("carol"), "--settlement").requireSuccess().stdoutText()
	startTombola(t, "audit", c.writeFile("match.settlement", settlement)).requireSuccess()
}

// White misses a mate in one and loses. It then rolls back its log, plays the mate and exports
// a settlement of that fork.
func TestChessTranscriptOverridesStaleSettlement(t *testing.T) {
	c := newTestCluster(t)
	startScriptedPlayer := func(nick string, args ...string) *process {
		// The engine plays either side of one fixed game, indexed by the number of moves so far.
		engine := c.writeFile(nick+".engine", `#!/bin/sh
while read -r line; do set -- $line; case $1 in
uci) echo uciok;; isready) echo readyok;; position) count=$#;;
go) set -- - - e2e4 - e7e5 f1c4 b8c6 d1h5 g8f6 h5d1 f8c5 a2a3 f6e4 a3a4 d8h4 a4a5 h4f2; shift $count; echo bestmove $1;;
esac; done
`)
		return c.startNode(nick, append(args, "--auto", "--engine", engine)...)
	}
	alice := startScriptedPlayer("alice", "open", "match", "--game", "chess")
	startScriptedPlayer("bob", "join", "match", "--peer", alice.waitForAddr()).requireSuccess()
	v := decodeEvent[chessVerdict](t, alice.requireSuccess().waitForEvent("verdict", 1))

	home := store.NewHome(c.homeDir(v.White))
	_, entry, err := loadStoredTable(home, "match")
	if err != nil {
		t.Fatal(err)
	}
	table, err := home.LoadTable(entry, catalog.Games())
	if err != nil {
		t.Fatal(err)
	}
	stale, _ := game.NewTable(table.Messages()[0], catalog.Games())
	for _, m := range table.Messages() {
		if m.Kind != chess.KindTurn || m.Index <= 6 {
			stale.RestoreMessage(m)
		}
	}
	machine := game.NewMachine(stale, nil)
	machine.AttachSeat(entry.Secret, nil)
	if err := machine.SubmitCommand(chess.Command{Action: chess.Move, Move: "Qxf7#", Round: 1, Ply: 6}); err != nil {
		t.Fatal(err)
	}
	machine.Step(time.Now(), true)
	file, err := chess.QuerySettlement(1)(stale)
	if err != nil {
		t.Fatal(err)
	}
	settlement := c.writeFile("stale.settlement", string(file))
	if standaloneVerdict := decodeEvent[chessVerdict](t, startTombola(t, "audit", "--json", settlement).requireSuccess().waitForEvent("verdict", 1)); standaloneVerdict.Result != "1-0" {
		t.Fatalf("verdict of the settlement alone is %+v, expected result 1-0", standaloneVerdict)
	}
	crossCheck := startTombola(t, "audit", "--json", c.transcriptPath(v.Black), settlement)
	crossCheck.requireFailure("the transcript overrides the settlement")
	if got := decodeEvent[chessVerdict](t, crossCheck.waitForEvent("verdict", 1)); got.Result != "0-1" || len(got.Convicted) != 1 || got.Convicted[0].Nick != v.White {
		t.Errorf("verdict with the transcript is %+v, expected result 0-1 and White convicted", got)
	}
}

func TestChessLeaveResignsAndEndsTheMatch(t *testing.T) {
	for _, gameCount := range []string{"1", "3"} {
		c := newTestCluster(t)
		alice := c.startNode("alice", "open", "match", "--game", "chess", "--rounds", gameCount, "--deadline", "5m", "--auto")
		bob, typeAtBob := startWithInput(t, c.buildCommand(nil, "bob", "join", "match", "--peer", alice.waitForAddr()))
		bob.waitForEvent("begin", 1)
		typeAtBob("leave")
		for nick, p := range map[string]*process{"alice": alice, "bob": bob} {
			v := decodeEvent[chessVerdict](t, p.requireSuccess().waitForEvent("verdict", 1))
			if v.Winner != "alice" || v.Reason != chess.ByResignation || len(c.auditTranscript(nick)) != 1 {
				t.Errorf("%s games: %s's verdict is %+v, expected one game that alice wins by resignation", gameCount, nick, v)
			}
		}
	}
}
