package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/discovery/netlab"
	"github.com/tombola-p2p/tombola/node/store"
)

// shortMessageTimeout is the --deadline of tests that wait for it to expire. It is long enough
// that a slow node does not miss it.
const shortMessageTimeout = "8s"

// slowGameFlags makes a game last long enough to be interrupted.
var slowGameFlags = []string{"--deck", "24", "--pace", "200ms"}

func (l *testLAN) selectHosts(nicks ...string) (hosts []*netlab.Host) {
	for _, nick := range nicks {
		hosts = append(hosts, l.hosts[nick])
	}
	return hosts
}

// removeNodes kills the nodes of nicks and removes them from l.nodes.
func (l *testLAN) removeNodes(nicks ...string) {
	for _, nick := range nicks {
		l.nodes[nick].kill()
		delete(l.nodes, nick)
	}
}

// expectAbsent checks that v lists exactly the given sorted nicks as absent, and no conviction.
func (v bingoVerdict) expectAbsent(t *testing.T, absent ...string) {
	t.Helper()
	if slices.Sort(v.Absent); !slices.Equal(v.Absent, absent) || len(v.Convicted) > 0 {
		t.Errorf("absent = %v and convicted = %v, expected %v and none", v.Absent, v.Convicted, absent)
	}
}

func TestCrashedCallerIsReplaced(t *testing.T) {
	l := newParallelLAN(t)
	l.startGame(append(slowGameFlags, "--deadline", shortMessageTimeout, "--callers", l.writeCardList("alice", "bob"))...)
	l.nodes["erin"].waitForEvent("ball", 2)
	l.removeNodes("alice")
	l.requireSameVerdict(l.nodes).requireValidWin(t).expectAbsent(t, "alice")
	if elected := decodeEvent[struct{ Caller string }](t, l.nodes["erin"].waitForEvent("elected", 1)); elected.Caller != "bob" {
		t.Errorf("elected caller is %s, expected bob", elected.Caller)
	}
}

func TestFinalDealFinishesAfterCallerAndPlayerCrash(t *testing.T) {
	l := newParallelLAN(t)
	l.startGame(append(slowGameFlags, "--deadline", shortMessageTimeout)...)
	l.nodes["erin"].waitForEvent("ball", 2)
	l.removeNodes("alice", "bob")
	v := l.requireSameVerdict(l.nodes).requireValidWin(t)
	if v.expectAbsent(t, "alice", "bob"); len(v.Tickets) != 4 {
		t.Errorf("verdict has %d tickets, expected 4", len(v.Tickets))
	}
}

// Each node is killed at an arbitrary point shortly after it prints an event.
func TestCrashedNodesResumeTheirSeats(t *testing.T) {
	l := newParallelLAN(t)
	l.startGame(append(slowGameFlags, "--deadline", "2m", "--rounds", "2")...)
	for _, crash := range []struct {
		nick, event string
		ordinal     int
	}{{"alice", "seated", 2}, {"bob", "begin", 1}, {"alice", "begin", 1}, {"carol", "ball", 1}, {"alice", "ball", 3}} {
		l.nodes[crash.nick].waitForEvent(crash.event, crash.ordinal)
		l.nodes[crash.nick].kill()
		l.nodes[crash.nick] = l.nodes[crash.nick].restart()
	}
	l.nodes["dave"].waitForEvent("begin", 2)
	for _, p := range l.nodes {
		_ = p.cmd.Process.Kill()
	}
	for nick, p := range l.nodes {
		p.kill()
		l.nodes[nick] = p.restart()
	}
	v := l.requireSameVerdict(l.nodes).requireValidWin(t)
	if v.expectAbsent(t); v.Round != 2 || len(v.Tickets) != 4 {
		t.Errorf("last verdict has round %d and %d tickets, expected 2 and 4", v.Round, len(v.Tickets))
	}
}

// waitUntilBlockedOn waits for a waiting event that lists nick.
func (p *process) waitUntilBlockedOn(nick string) {
	p.t.Helper()
	p.waitUntil("a waiting event that lists "+nick, func() bool {
		return slices.ContainsFunc(filterEvents(p.events, "waiting"), func(e event) bool {
			var w struct{ From []string }
			return json.Unmarshal(e.raw, &w) == nil && slices.Contains(w.From, nick)
		})
	})
}

func TestMajorityFinishesDuringPartition(t *testing.T) {
	l := newParallelLAN(t)
	l.keepRunning = true // the majority must still be running when the partition ends
	l.startGame(append(slowGameFlags, "--deadline", shortMessageTimeout)...)
	l.nodes["erin"].waitForEvent("ball", 2)
	l.Partition(l.selectHosts("alice", "bob"), l.selectHosts("carol", "dave", "erin"))
	expected := decodeEvent[bingoVerdict](t, l.nodes["erin"].waitForEvent("verdict", 1)).requireValidWin(t)
	l.nodes["bob"].waitUntilBlockedOn("erin")
	if balls := len(l.nodes["bob"].listEvents("ball")); balls >= len(expected.Balls) {
		t.Fatalf("minority has %d balls, expected fewer than %d", balls, len(expected.Balls))
	}
	l.Heal()
	for _, p := range l.nodes {
		p.waitForEvent("verdict", 1)
	}
	for _, p := range l.nodes {
		if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
	}
	expected.expectAbsent(t, "alice", "bob")
	// The minority can confirm the winners before it receives the reports of its absence, so
	// Absent is not compared.
	for nick, p := range l.nodes {
		p.requireSuccess()
		if v := decodeEvent[bingoVerdict](t, l.auditTranscript(nick)[0]); !slices.Equal(v.Balls, expected.Balls) || !slices.Equal(v.Winners, expected.Winners) || len(v.Convicted) > 0 {
			t.Errorf("%s's verdict is %+v, expected the balls and winners of %+v", nick, v, expected)
		}
	}
}

func TestEvenPartitionBlocksUntilHealed(t *testing.T) {
	l := newParallelLAN(t)
	delete(l.hosts, "erin")
	l.startGame(append(slowGameFlags, "--players", "3", "--deadline", shortMessageTimeout, "--callers", l.writeCardList("alice", "carol"))...)
	l.nodes["dave"].waitForEvent("ball", 2)
	l.Partition(l.selectHosts("alice", "bob"), l.selectHosts("carol", "dave"))
	l.nodes["bob"].waitUntilBlockedOn("dave")
	l.nodes["dave"].waitForNotice("out of contact") // --deadline has expired
	if left, right := len(l.nodes["bob"].listEvents("ball")), len(l.nodes["dave"].listEvents("ball")); left > right+1 || right > left+1 {
		t.Fatalf("partitions have %d and %d balls, expected a difference of at most 1", left, right)
	}
	l.Heal()
	l.requireSameVerdict(l.nodes).requireValidWin(t).expectAbsent(t)
}

func TestGameFinishesUnderNetworkFaults(t *testing.T) {
	for name, injectFault := range map[string]func(*testLAN){
		"20% loss":              func(l *testLAN) { l.SetLoss(20) },
		"200 ms delay":          func(l *testLAN) { l.SetDelay(200 * time.Millisecond) },
		"50% multicast loss":    func(l *testLAN) { l.SetMulticastLoss(50) },
		"no inbound connection": func(l *testLAN) { l.hosts["alice"].BlockInbound(); l.hosts["bob"].BlockInbound() },
	} {
		t.Run(name, func(t *testing.T) {
			l := newParallelLAN(t)
			injectFault(l)
			l.startGame("--deck", "8", "--pace", "0", "--deadline", "2m")
			l.requireSameVerdict(l.nodes).requireValidWin(t).expectAbsent(t)
		})
	}
}

func TestInterfaceComesUpAfterStart(t *testing.T) {
	l := newParallelLAN(t)
	l.hosts["alice"].SetLinksDown()
	l.startGame("--deck", "8", "--pace", "0", "--deadline", "2m")
	l.nodes["alice"].waitForEvent("table", 1)
	l.hosts["alice"].SetLinksUp()
	l.requireSameVerdict(l.nodes).requireValidWin(t).expectAbsent(t)
}

func TestHostWithLoopbackOnly(t *testing.T) {
	t.Parallel()
	c, host := newTestCluster(t), netlab.New(t).AddHost()
	alice := c.buildCommand(host, "alice", "open", "friday", "--auto", "--players", "1", "--pace", "0", "--deadline", "2m").start(t)
	bob := c.buildCommand(host, "bob", "join", "friday", "--auto", "--peer", alice.waitForAddr()).start(t)
	c.requireSameVerdict(map[string]*process{"alice": alice, "bob": bob}).requireValidWin(t)
}

func TestWatcherRelaysBetweenNetworks(t *testing.T) {
	l := newParallelLAN(t)
	secondNetwork := l.AddNetwork()
	l.hosts["dave"], l.hosts["erin"] = l.AddHost(secondNetwork), l.AddHost(secondNetwork)
	l.startGame("--deck", "16", "--pace", "0", "--deadline", "2m")
	l.nodes["bridge"] = l.buildCommand(l.AddHost(l.network, secondNetwork), "bridge", "watch", "friday", "--auto").start(t)
	l.requireSameVerdict(l.nodes).requireValidWin(t).expectAbsent(t)
}

func TestGameFinishesAfterBootstrapPeerCrash(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startNode("alice", append([]string{"open", "friday", "--auto", "--players", "2", "--deadline", "2m"}, slowGameFlags...)...)
	bootstrap := c.startNode("bootstrap", "watch", "friday", "--peer", alice.waitForAddr())
	nodes := map[string]*process{"alice": alice}
	for _, nick := range []string{"bob", "carol"} {
		nodes[nick] = c.startNode(nick, "join", "friday", "--auto", "--peer", bootstrap.waitForAddr())
	}
	nodes["bob"].waitForEvent("ball", 2)
	bootstrap.kill()
	c.requireSameVerdict(nodes).requireValidWin(t).expectAbsent(t)
}

func TestConcurrentJoinsFillLastSeatOnce(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--players", "1", "--pace", "1m", "--deadline", "2m")
	applicants := map[string]*process{}
	for _, nick := range lanNicks[1:] {
		applicants[nick] = c.startNode(nick, "join", "friday", "--peer", alice.waitForAddr())
	}
	admittedNick := decodeEvent[struct{ Nick string }](t, alice.waitForEvent("seated", 2)).Nick
	for nick, p := range applicants {
		if nick == admittedNick {
			p.waitForEvent("begin", 1)
			continue
		}
		p.requireFailure("table friday is full")
		if history := startTombola(t, "history", "--home", c.homeDir(nick)).requireSuccess().stdoutText(); !strings.Contains(history, "No table") {
			t.Errorf("%s's history lists a table, expected none:\n%s", nick, history)
		}
	}
}

func TestFullDiskStopsNodeBeforePublish(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	fill := mountSmallDisk(t, c.homeDir("bob"))
	alice := c.startNode("alice", "open", "friday", "--auto", "--players", "2", "--deck", "200", "--pace", "0", "--deadline", "2m")
	bob := c.startNode("bob", "join", "friday", "--auto", "--peer", alice.waitForAddr())
	bob.waitForEvent("seated", 2)
	filler := fill()
	carol := c.startNode("carol", "join", "friday", "--auto", "--peer", alice.waitForAddr())
	bob.requireFailure("no space left on device")
	if err := os.Remove(filler); err != nil {
		t.Fatal(err)
	}
	// If bob had published a message without storing it, the restarted node would receive that
	// message and exit.
	c.requireSameVerdict(map[string]*process{"alice": alice, "bob": bob.restart(), "carol": carol}).requireValidWin(t).expectAbsent(t)
}

func TestMetricsAndHealth(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--players", "1", "--deck", "8", "--pace", "0", "--deadline", "2m", "--metrics", "127.0.0.1:0", "--log-level", "info")
	var url string
	alice.waitUntil("the metrics URL", func() bool {
		url = regexp.MustCompile(`http://\S+/metrics`).FindString(alice.stderr.String())
		return url != ""
	})
	c.startNode("bob", "join", "friday", "--peer", alice.waitForAddr())
	alice.waitForEvent("verdict", 1)
	for path, expected := range map[string][]string{
		"/metrics": {"\ntombola_seats 2\n", "\ntombola_peers 1\n", "\ntombola_convicted_seats 0\n", "\ngo_goroutines "},
		"/healthz": {"ok\n"},
	} {
		response, err := http.Get(strings.TrimSuffix(url, "/metrics") + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		for _, line := range expected {
			if response.StatusCode != http.StatusOK || !strings.Contains(string(body), line) {
				t.Errorf("GET %s returned %s, expected 200 with %q in the body", path, response.Status, line)
			}
		}
	}
	c.startNode("carol", "watch", "friday", "--metrics", strings.Split(url, "/")[2]).requireFailure("--metrics cannot listen")
}

func TestPeersAndDoctorCommandsOnLAN(t *testing.T) {
	l := newParallelLAN(t)
	secondNetwork := l.AddNetwork()
	l.hosts["bob"], l.hosts["erin"] = l.AddHost(l.network, secondNetwork), l.AddHost(secondNetwork)
	l.startGame("--pace", "5m", "--deadline", "2m")
	l.nodes["erin"].waitForEvent("dealt", 1)
	type graph struct {
		Nodes []struct {
			Nick, Role string
			Cut        bool
		}
		Edges []struct{ A, B string }
	}
	waitForGraph := func(condition func(graph) bool) (g graph) {
		t.Helper()
		for deadline := time.Now().Add(testTimeout); !condition(g); {
			p := command{host: l.hosts["alice"], args: []string{"peers", "friday", "--home", l.homeDir("alice"), "--format", "json"}}.start(t)
			if g = decodeEvent[graph](t, event{raw: []byte(p.requireSuccess().stdoutText())}); time.Now().After(deadline) {
				t.Fatalf("timed out waiting for the graph; last value: %+v", g)
			}
		}
		return g
	}
	// The four nodes on the first network have six edges, and bob to erin is the seventh.
	for _, n := range waitForGraph(func(g graph) bool { return len(g.Nodes) == 5 && len(g.Edges) == 7 }).Nodes {
		if n.Cut != (n.Nick == "bob") || (n.Role == "caller") != (n.Nick == "alice") {
			t.Errorf("graph node is %+v, expected only bob as cut vertex and only alice as caller", n)
		}
	}
	l.removeNodes("dave")
	waitForGraph(func(g graph) bool { return len(g.Nodes) == 4 })

	doctor := command{host: l.AddHost(l.network), args: []string{"doctor", "--home", l.homeDir("alice")}}
	if report := doctor.start(t).requireSuccess().stdoutText(); strings.Count(report, "\n") != strings.Count("\n"+report, "\nok ") || !strings.Contains(report, "card: alice") {
		t.Errorf("doctor output on a working network, expected only ok lines and alice's card:\n%s", report)
	}
	doctor.args = append(doctor.args, "--peer", "/ip4/"+l.hosts["dave"].IP()+"/tcp/9")
	failingDoctor := doctor.start(t)
	if failingDoctor.requireFailure("1 of"); !strings.Contains(failingDoctor.stdoutText(), "Fix: ") {
		t.Errorf("doctor output for an unreachable peer lacks a fix:\n%s", failingDoctor.stdoutText())
	}
}

func TestSIGHUPMarksFinishedTableAsLeft(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // otherwise the child inherits SIG_IGN
	}
	t.Parallel()
	c := newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--players", "0", "--play", "--deck", "8", "--pace", "0")
	alice.waitForEvent("verdict", 1)
	if err := alice.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	alice.requireSuccess()
	if stored, _, err := store.NewHome(c.homeDir("alice")).ListTables(); err != nil || len(stored) != 1 || !stored[0].Left {
		t.Errorf("ListTables() = %+v, %v, expected one table with Left set", stored, err)
	}
}

func TestHistoryListsOutcomeBeforeNodeExits(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	open := []string{"open", "friday", "--players", "0", "--play", "--deck", "8", "--pace", "0"}
	checkHistory := func(stage string) {
		t.Helper()
		history := startTombola(t, "history", "--home", c.homeDir("alice")).requireSuccess().stdoutText()
		if strings.Count(history, "friday#") != 1 || !strings.Contains(history, "won by alice") {
			t.Errorf("%s: expected one table won by alice in the history:\n%s", stage, history)
		}
	}
	alice := c.startNode("alice", open...)
	alice.waitForEvent("verdict", 1)
	checkHistory("while the node runs")
	alice.kill()
	checkHistory("after a crash")
	c.startNode("alice", open...).waitForEvent("verdict", 1)
	checkHistory("after resuming the table")
}
