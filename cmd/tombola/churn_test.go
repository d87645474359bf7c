package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/node/sim"
)

var churnSeed = flag.Uint64("churn-seed", 1, "the seed of TestHostedBingoUnderChurn")

const (
	churnRoundCount, churnGuestCount, churnPaperCount = 30, 20, 100
	churnMessageTimeout                               = 3 * time.Second
)

// A churnRun is a hosted table whose nodes join, leave and are killed at random.
type churnRun struct {
	testCluster
	rng          *rand.Rand
	host         *process
	hostAddr     string
	members      map[string]typingNode // the running ones, by nick
	allProcesses []*process
	actionCounts map[string]int
}

func TestHostedBingoUnderChurn(t *testing.T) {
	run := &churnRun{testCluster: newTestCluster(t), rng: rand.New(rand.NewPCG(*churnSeed, 0)), members: map[string]typingNode{}, actionCounts: map[string]int{}}
	run.startHost()
	run.hostAddr = run.host.waitForAddr()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the host's output:\n%s", run.describeHostOutput())
		}
	})
	run.host.waitForEvent("seated", 1)
	run.sellPaper(run.host, "alice", churnPaperCount)
	for i := range churnGuestCount {
		postJSON(t, run.host.waitForURLs().GuestURL, "/guest/join", map[string]any{"name": fmt.Sprint("Guest ", i), "tickets": 1})
	}
	for round := 1; round <= churnRoundCount; round++ {
		run.changeNodes()
		run.operateHostUntil(round, "ball")
		run.changeNodes()
		run.operateHostUntil(round, "verdict")
	}
	run.host.sendSignal(syscall.SIGTERM)
	run.host.requireSuccess()
	run.checkResults()
}

// startHost starts the host's node, which keeps its port across restarts.
func (run *churnRun) startHost() {
	args := []string{"open", "friday", "--rules", "classic", "--players", "4", "--rounds", fmt.Sprint(churnRoundCount), "--pace", "15ms", "--deadline", churnMessageTimeout.String()}
	if listenAddr, _, isKnown := strings.Cut(run.hostAddr, "/p2p/"); isKnown {
		args = append(args, "--listen", listenAddr)
	}
	run.host = run.startWebNode("alice", args...)
	run.allProcesses = append(run.allProcesses, run.host)
}

// changeNodes starts, stops or kills one random node, or does nothing.
func (run *churnRun) changeNodes() {
	nick := sim.Pick(run.rng, "bob", "carol", "dave", "erin")
	member, isRunning := run.members[nick]
	action := sim.Pick(run.rng, "leave", "leave", "kill", "none", "none")
	switch {
	case run.rng.IntN(30) == 0:
		action = "restart the host"
		run.host.kill()
		run.startHost()
	case !isRunning:
		action = "join"
		member = run.startTypingNode(nick, "join", "friday", "--auto", "--peer", run.hostAddr)
		member.waitForEvent("table", 1)
		run.members[nick], run.allProcesses = member, append(run.allProcesses, member.process)
	case action == "leave":
		member.typeLine("leave")
		member.requireSuccess()
		delete(run.members, nick)
	case action == "kill":
		member.kill()
		delete(run.members, nick)
	}
	run.actionCounts[action]++
}

// operateHostUntil presses the host's buttons, whether or not they apply, until
// the host has printed the named event or the verdict for round.
func (run *churnRun) operateHostUntil(round int, eventName string) {
	pageURL, startTime := run.host.waitForURLs().URL, time.Now()
	isOfRound := func(e event) bool { return decodeEvent[struct{ Round int }](run.t, e).Round == round }
	for !slices.ContainsFunc(run.host.listEvents(eventName), isOfRound) && !slices.ContainsFunc(run.host.listEvents("verdict"), isOfRound) {
		for nick := range run.members {
			_ = tryPostJSON(pageURL, "/api/admit", map[string]any{"nick": nick})
		}
		_ = tryPostJSON(pageURL, "/api/begin", struct{}{})
		_ = tryPostJSON(pageURL, "/api/game/start", map[string]any{"round": round, "prizes": bingo.DefaultPrizes("classic")})
		_ = tryPostJSON(pageURL, "/api/game/close", map[string]any{"round": round})
		_ = tryPostJSON(pageURL, "/api/game/timer", map[string]any{"on": true})
		if time.Since(startTime) > 2*churnMessageTimeout {
			_ = tryPostJSON(pageURL, "/api/continue", struct{}{})
		}
		if time.Since(startTime) > testTimeout {
			run.t.Fatalf("round %d has no %s event", round, eventName)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// describeHostOutput returns the host's events, shortened and without the balls.
func (run *churnRun) describeHostOutput() (text string) {
	for line := range strings.Lines(run.host.stdoutText()) {
		if !strings.Contains(line, `"event":"ball"`) {
			text += fmt.Sprintf("%.200s\n", strings.TrimSpace(line))
		}
	}
	return text + run.host.stderrText()
}

// checkResults compares the audit of the host's transcript with the tickets that were sold,
// and with every finished round that any process has announced.
func (run *churnRun) checkResults() {
	t := run.t
	audit := startTombola(t, "audit", "--json", run.transcriptPath("alice")).requireSuccess()
	audited, finishedCount := map[int]bingo.Verdict{}, 0
	for _, e := range audit.listEvents("verdict") {
		v := decodeEvent[bingo.Verdict](t, e)
		audited[v.Round] = v
		if v.Status == game.Abandoned {
			continue
		}
		finishedCount++
		if count, expected := countGuestTickets(v.Tickets, "alice"), churnGuestCount+churnPaperCount; v.Status != game.Finished || count != expected || len(v.Convicted) > 0 {
			t.Errorf("round %d is %s with %d guest and paper tickets and convictions %v, expected finished with %d and none", v.Round, v.Status, count, v.Convicted, expected)
		}
	}
	for _, p := range run.allProcesses {
		for _, e := range p.listEvents("verdict") {
			live := decodeEvent[bingo.Verdict](t, e)
			if v := audited[live.Round]; live.Status == game.Finished && !reflect.DeepEqual([]any{live.Balls, live.Tickets, live.Winners}, []any{v.Balls, v.Tickets, v.Winners}) {
				t.Errorf("%v announced %s, and the audit has winners %v after balls %v", p.args, e.raw, v.Winners, v.Balls)
			}
		}
	}
	changeCount := len(audit.listEvents("membership"))
	t.Logf("%d finished rounds and %d changes of roster, after %v", finishedCount, changeCount, run.actionCounts)
	// Only a killed process can cost a round.
	if minCount := churnRoundCount - run.actionCounts["kill"] - run.actionCounts["restart the host"]; len(audited) != churnRoundCount || finishedCount < minCount || changeCount < 10 {
		t.Errorf("the audit has rounds %v, expected %d with at least %d finished, and 10 changes", slices.Sorted(maps.Keys(audited)), churnRoundCount, minCount)
	}
}
