package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

// In this sample zoe joins at round 2, dave leaves in it, and alice abandons round 3.
const seriesSamplePath = "../../game/testdata/format2-series.tombola"

func TestSeriesEventsAreInOrder(t *testing.T) {
	t.Parallel()
	const joined, left, forced = "2 +[zoe] -[] x[] false", "3 +[] -[dave] x[] false", "4 +[] -[] x[carol zoe] true"
	for name, expected := range map[string][]string{
		"audit":   {"1 finished", joined, "2 finished", left, "3 abandoned", forced, "4 finished"},
		"players": {joined, left, "3 abandoned", forced},
		"log":     {joined, left, "3 abandoned", forced},
	} {
		var actual []string
		for _, e := range startTombola(t, name, seriesSamplePath, "--json").requireSuccess().events {
			switch e.Event {
			case "membership":
				c := decodeEvent[game.MembershipChange](t, e)
				actual = append(actual, fmt.Sprintf("%d +%v -%v x%v %t", c.Round, c.Joined, c.Left, c.Removed, c.Forced))
			case "verdict":
				v := decodeEvent[struct {
					Round  int
					Status string
					Balls  []int
				}](t, e)
				actual = append(actual, fmt.Sprint(v.Round, " ", v.Status))
				if len(v.Balls) == 0 {
					t.Errorf("%s: round %d has no balls", name, v.Round)
				}
			}
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("%s prints %q, expected %q", name, actual, expected)
		}
	}
}

func TestSeriesInWords(t *testing.T) {
	t.Parallel()
	const abandoned = `Balls: \d.*\nRound 3: abandoned: alice went on without carol, zoe\.\n(  Balls.*\n)?`
	for name, patterns := range map[string][]string{
		"audit":   {`Over 4 rosters.*round 4.* Two seats`, `(?m)^Round 1: won.*\nFrom round 2 .*\n  Joined: zoe`, `(?m)^Round 2: won.*\nFrom round 3 .*\n  Left: dave`, abandoned + `From round 4 .*\n  Removed: carol, zoe.\n.*forced`},
		"players": {`Two seats`, `(?m)^2 +bob +player +seated .* 1-4$`, `(?m)^- +dave +player +left .* 1-2$`, `(?m)^- +zoe +player +removed .* 2-3$`, abandoned},
		"log":     {`alice forces a roster of alice, bob from round 4`, abandoned},
	} {
		output := startTombola(t, name, seriesSamplePath).requireSuccess().stdoutText()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(output) {
				t.Errorf("%s does not match %q:\n%s", name, pattern, output)
			}
		}
	}
}

// newSimulatedSeries returns a table of three rounds and four seats.
// Each call gives the same table ID and keys.
func newSimulatedSeries() *sim.Simulation {
	settings := bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 8}, Play: true, Tickets: 1, Pace: 50 * time.Millisecond}
	charter := game.Charter{Name: "friday", Game: bingo.Name, Settings: wire.Encode(settings), SeatCount: 4, RoundCount: 3, MessageTimeout: time.Second, CallerTimeout: time.Minute}
	return sim.New(sim.Config{Charter: charter, Games: catalog.Games(), Callers: 1})
}

func runSimulationToFirstBall(w *sim.Simulation) {
	must.Succeed(w.Run(time.Minute, func() bool {
		return slices.ContainsFunc(w.Nodes[0].Events, func(e game.Event) bool { return e.EventName() == "ball" })
	}))
}

func TestAuditOfSeveralFiles(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	var earlyPath string
	var rivalPaths []string
	for _, leaver := range []int{1, 2} {
		w := newSimulatedSeries()
		runSimulationToFirstBall(w)
		earlyPath = c.writeFile("early", string(w.Nodes[0].Transcript()))
		must.Succeed(w.Nodes[leaver].SubmitCommand(game.Leave{}))
		must.Succeed(w.Run(time.Minute, w.IsDone))
		rivalPaths = append(rivalPaths, c.writeFile(fmt.Sprint("rival", leaver), string(w.Nodes[0].Transcript())))
	}
	startTombola(t, "audit", earlyPath, rivalPaths[0]).requireSuccess()
	startTombola(t, "audit", earlyPath, rivalPaths[0], rivalPaths[1]).requireFailure("is forked")
	damagedPath := c.writeFile("damaged", "tombola transcript 1\n!\n")
	startTombola(t, "audit", earlyPath, damagedPath).requireFailure(damagedPath)
	if p := startTombola(t, "audit", earlyPath, seriesSamplePath); p.waitForExit() != 2 || !strings.Contains(p.stderrText(), "different tables, friday#") {
		t.Errorf("audit of two tables exited with status %d, expected 2 and both names: %s", p.waitForExit(), p.stderrText())
	}

	// A transcript of a rival roster is evidence, so --out keeps it too.
	w := newSimulatedSeries()
	runSimulationToFirstBall(w)
	storeSimulatedNode(c, w.Nodes[0], w.Nodes[0])
	rival := must.Get(os.ReadFile(rivalPaths[0]))
	keptPath := rivalPaths[0] + "-" + w.Nodes[0].Table().ID().Code()
	requireContains(t, startTombola(t, "history", "friday", "--home", c.homeDir("alice"), "--out", rivalPaths[0]).requireSuccess().stderrText(), keptPath)
	if !bytes.Equal(must.Get(os.ReadFile(keptPath)), rival) {
		t.Errorf("%s differs from the rival transcript", keptPath)
	}
}

// storeSimulatedNode writes the messages of source as the log of n, in the home directory for its nick.
func storeSimulatedNode(c testCluster, source, n *sim.Node) {
	home := store.NewHome(c.homeDir(n.Nick))
	must.Succeed(home.CreateDir())
	messages := must.Get(game.Audit(bytes.NewReader(source.Transcript()), catalog.Games())).Table.Messages()
	must.Succeed(must.Get(home.CreateLog(store.Seat{Secret: n.Secret, Nick: n.Nick}, messages)).Close())
}

func TestHistorySaysHowASeatEnded(t *testing.T) {
	t.Parallel()
	c, w := newTestCluster(t), newSimulatedSeries()
	runSimulationToFirstBall(w)
	must.Succeed(w.Nodes[0].SubmitCommand(game.RemoveSeat{Nick: "carol"}))
	must.Succeed(w.Nodes[1].SubmitCommand(game.Leave{}))
	must.Succeed(w.Run(40*time.Millisecond, nil))
	for index, expected := range map[int]string{1: "left before the end", 2: "removed by the opener", 3: "not ended"} {
		n := w.Nodes[index]
		storeSimulatedNode(c, w.Nodes[0], n)
		output := startTombola(t, "history", "--home", c.homeDir(n.Nick)).requireSuccess().stdoutText()
		if strings.Count(output, "\n") != 2 || !strings.HasSuffix(output, expected+"\n") {
			t.Errorf("history of %s is %q, expected one row that ends in %q", n.Nick, output, expected)
		}
	}
}

func TestHistorySaysThatATableWasCalledOff(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	opener := c.startNode("alice", "open", "friday")
	joiner := c.startNode("bob", "join", "friday", "--auto", "--peer", opener.waitForAddr())
	joiner.waitForEvent("seated", 2)
	must.Succeed(opener.cmd.Process.Signal(os.Interrupt))
	for nick, p := range map[string]*process{"alice": opener, "bob": joiner} {
		p.waitForExit()
		if output := startTombola(t, "history", "--home", c.homeDir(nick)).requireSuccess().stdoutText(); !strings.HasSuffix(output, "called off\n") {
			t.Errorf("history of %s is %q, expected a table that was called off", nick, output)
		}
	}
}
