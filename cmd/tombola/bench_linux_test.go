package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

// These benchmarks time the real binary, as separate processes. Each reports
// the medians of its runs; docs/performance.md defines the metrics.

// buildBinary builds tombola and prepends it to the PATH, because the test binary is much
// larger.
func buildBinary(b *testing.B) {
	dir := b.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	b.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

type metricSamples map[string][]float64

func (f metricSamples) addSample(unit string, value float64) { f[unit] = append(f[unit], value) }

func (f metricSamples) reportMedians(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, values := range f {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
}

func toMilliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// readMemoryMB returns field (VmRSS, or its peak VmHWM) of the running process in megabytes.
func (p *process) readMemoryMB(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		p.t.Fatal(err)
	}
	kB, _ := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kB * 1024 / 1e6
}

// measureRound returns the time from a round's first begin to its last verdict.
func measureRound(nodes []*process, round int) time.Duration {
	waitForVerdictTime := func(p *process) time.Time { return p.waitForEvent("verdict", round).Time }
	last := slices.MaxFunc(nodes, func(a, b *process) int { return waitForVerdictTime(a).Compare(waitForVerdictTime(b)) })
	return waitForVerdictTime(last).Sub(nodes[0].waitForEvent("begin", round).Time)
}

func killAll(nodes []*process) {
	for _, p := range nodes {
		_ = p.cmd.Process.Kill() // signal all first, so that none spends CPU time on disconnections
	}
	for _, p := range nodes {
		p.kill()
	}
}

// startBenchNode starts nick's node on the loopback interface, without --out.
func (c testCluster) startBenchNode(nick string, args ...string) *process {
	return startTombola(c.t, slices.Concat(args, []string{"--home", c.homeDir(nick), "--nick", nick, "--json", "--wait", "2m"}, loopbackFlags)...)
}

// openTable opens a table with seatCount seats and fills all but freeSeatCount of them.
func (c testCluster) openTable(seatCount, freeSeatCount int, flags ...string) []*process {
	nodes := []*process{c.startBenchNode("opener", append([]string{"open", "friday", "--players", fmt.Sprint(seatCount - 1), "--deadline", "2m"}, flags...)...)}
	return c.addPlayers(nodes, seatCount-freeSeatCount)
}

func (c testCluster) addPlayers(nodes []*process, seatCount int) []*process {
	for len(nodes) < seatCount {
		nodes = append(nodes, c.startBenchNode(fmt.Sprint("player", len(nodes)), "join", "friday", "--peer", nodes[0].waitForAddr()))
	}
	for _, p := range nodes {
		p.waitForEvent("seated", seatCount)
	}
	return nodes
}

func BenchmarkGame(b *testing.B) {
	buildBinary(b)
	for _, seatCount := range []int{5, 9, 32, 64} {
		b.Run(fmt.Sprint("seats=", seatCount), func(b *testing.B) {
			samples := metricSamples{}
			for b.Loop() {
				c := newTestCluster(b)
				nodes := c.openTable(seatCount, 0, "--pace", "0", "--rounds", "2")
				// Round 1 competes for CPU time with peer discovery.
				gameDuration := measureRound(nodes, 1)
				samples.addSample("ms/second-game", toMilliseconds(measureRound(nodes, 2)))
				peak := slices.MaxFunc(nodes, func(a, b *process) int { return cmp.Compare(a.readMemoryMB("VmHWM"), b.readMemoryMB("VmHWM")) }).readMemoryMB("VmHWM")
				killAll(nodes)
				var cpu time.Duration
				for _, p := range nodes {
					cpu += p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
				}
				samples.addSample("ms/game", toMilliseconds(gameDuration))
				samples.addSample("peak-MB/node", peak)
				samples.addSample("CPU-ms/node/seat", toMilliseconds(cpu)/float64(2*seatCount*seatCount))
				if seatCount <= 9 {
					log := startTombola(b, "log", "friday", "--home", c.homeDir("opener"), "--json", "--no-mdns").requireSuccess().stdoutText()
					for _, kind := range []string{"bare", "signed"} {
						baselineDuration := measureBaselineGame(b, seatCount, strings.Count(log, `"round":1,`), kind == "signed")
						samples.addSample(kind+"-ms", toMilliseconds(baselineDuration))
						samples.addSample("×"+kind, float64(gameDuration)/float64(baselineDuration))
					}
				}
			}
			samples.reportMedians(b)
		})
	}
}

func measureBaselineGame(b *testing.B, seatCount, messageCount int, signed bool) time.Duration {
	var nodes []*process
	for seat := range seatCount {
		c := command{program: "baseline", args: []string{"-seat", fmt.Sprint(seat), "-seats", fmt.Sprint(seatCount), "-calls", fmt.Sprint(messageCount / (seatCount/2 + 2)), fmt.Sprint("-signed=", signed)}}
		if seat > 0 {
			c.args = append(c.args, "-peer", nodes[0].waitForAddr())
		}
		nodes = append(nodes, c.start(b))
	}
	defer killAll(nodes)
	return measureRound(nodes, 1)
}

func BenchmarkMDNSToBegin(b *testing.B) {
	buildBinary(b)
	samples := metricSamples{}
	for b.Loop() {
		l := newLAN(b)
		started := time.Now()
		l.startGame("--pace", "0")
		var last time.Duration
		for _, p := range l.nodes {
			last = max(last, p.waitForEvent("begin", 1).Time.Sub(started))
			defer p.kill()
		}
		l.requireSameVerdict(l.nodes)
		samples.addSample("ms", toMilliseconds(last))
	}
	samples.reportMedians(b)
}

// BenchmarkHeal measures the time from the end of a partition until the minority has the
// majority's verdict. The partition lasts long enough for connections to time out.
func BenchmarkHeal(b *testing.B) {
	buildBinary(b)
	samples := metricSamples{}
	for b.Loop() {
		l := newLAN(b)
		l.keepRunning = true
		l.startGame("--deck", "16", "--pace", "200ms", "--deadline", shortMessageTimeout)
		l.nodes["erin"].waitForEvent("ball", 2)
		l.Partition(l.selectHosts("alice", "bob"), l.selectHosts("carol", "dave", "erin"))
		l.nodes["erin"].waitForEvent("verdict", 1)
		l.Heal()
		healed := time.Now()
		samples.addSample("ms", toMilliseconds(max(l.nodes["alice"].waitForEvent("verdict", 1).Time.Sub(healed), l.nodes["bob"].waitForEvent("verdict", 1).Time.Sub(healed))))
		killAll(slices.Collect(maps.Values(l.nodes)))
	}
	samples.reportMedians(b)
}

func BenchmarkWatchers(b *testing.B) {
	buildBinary(b)
	samples := metricSamples{}
	for b.Loop() {
		c := newTestCluster(b)
		nodes := c.openTable(5, 1, "--pace", "200ms")
		var watchers []*process
		for i := range 200 {
			watchers = append(watchers, c.startBenchNode(fmt.Sprint("watcher", i), "watch", "friday", "--peer", nodes[0].waitForAddr()))
			watchers[max(0, i-4)].waitForEvent("table", 1) // limits concurrent startups, which share the CPU
		}
		for _, p := range watchers {
			p.waitForEvent("seated", 4)
		}
		nodes = c.addPlayers(nodes, 5)
		balls, completeWatcherCount := decodeEvent[bingoVerdict](b, nodes[0].waitForEvent("verdict", 1)).requireValidWin(b).Balls, 0
		var lags []float64
		firstBallTimes := make([]time.Time, len(balls)) // earliest time of each ball at any seat
		for i := range firstBallTimes {
			waitForBallTime := func(p *process) time.Time { return p.waitForEvent("ball", i+1).Time }
			firstBallTimes[i] = waitForBallTime(slices.MinFunc(nodes, func(a, b *process) int { return waitForBallTime(a).Compare(waitForBallTime(b)) }))
		}
		for _, p := range watchers {
			p.waitForEvent("verdict", 1)
			var seen []int
			for i, e := range p.listEvents("ball") {
				seen, lags = append(seen, decodeEvent[struct{ Number int }](b, e).Number), append(lags, toMilliseconds(e.Time.Sub(firstBallTimes[i])))
			}
			if slices.Equal(seen, balls) {
				completeWatcherCount++
			}
		}
		killAll(append(nodes, watchers...))
		slices.Sort(lags)
		samples.addSample("with-every-ball", float64(completeWatcherCount))
		samples.addSample("median-lag-ms", lags[len(lags)/2])
		samples.addSample("worst-lag-ms", lags[len(lags)-1])
	}
	samples.reportMedians(b)
}

func BenchmarkMemory(b *testing.B) {
	buildBinary(b)
	samples := metricSamples{}
	for b.Loop() {
		c := newTestCluster(b)
		nodes := c.openTable(5, 1, "--pace", "0", "--rounds", "1000")
		nodes[0].waitForEvent("waiting", 1)
		samples.addSample("idle-MB", nodes[0].readMemoryMB("VmRSS"))
		nodes = c.addPlayers(nodes, 5)
		for round := 50; round <= 1000; round += 50 {
			if nodes[0].waitForEvent("verdict", round); round == 100 || round%250 == 0 {
				samples.addSample(fmt.Sprintf("peak-MB@%04d", round), nodes[0].readMemoryMB("VmHWM"))
			}
		}
		killAll(nodes)
	}
	samples.reportMedians(b)
}

// storeFinishedGames stores count finished one-seat games in the home directory dir.
func storeFinishedGames(b *testing.B, dir string, count int) {
	home := store.NewHome(dir)
	settings := wire.Encode(bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 8}, Play: true, Tickets: 1})
	err := home.CreateDir()
	for i := 0; i < count && err == nil; i++ {
		charter := game.Charter{Name: fmt.Sprint("night ", i), Game: bingo.Name, Settings: settings, SeatCount: 1, RoundCount: 1, MessageTimeout: time.Second, CallerTimeout: time.Minute}
		simulation := sim.New(sim.Config{Charter: charter, Games: catalog.Games(), Callers: 1})
		var log *store.Log
		if err = simulation.Run(time.Minute, simulation.IsDone); err == nil {
			log, err = home.CreateLog(store.Seat{Secret: simulation.Nodes[0].Secret, Nick: "alice"}, simulation.Nodes[0].Table().Messages())
		}
		if err == nil {
			t := simulation.Nodes[0].Table()
			err = cmp.Or(log.Close(), home.SetOutcome(t.ID(), t.DescribeOutcome()), home.MarkLeft(t.ID()))
		}
	}
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkCommands times whole processes, on small and large inputs.
func BenchmarkCommands(b *testing.B) {
	buildBinary(b)
	dir := b.TempDir()
	writeTranscript := func(name string, flags ...string) string {
		path := filepath.Join(dir, name)
		startTombola(b, append([]string{"demo", "--pace", "0", "--deadline", "2m", "--out", path}, flags...)...).requireSuccess()
		return path
	}
	one, ten, large := writeTranscript("one"), writeTranscript("ten", "--rounds", "10"), writeTranscript("large", "--deck", "1000")
	storeFinishedGames(b, filepath.Join(dir, "home"), 1000)
	home := []string{"--home", filepath.Join(dir, "home")}
	for _, c := range []struct {
		name string
		args []string
	}{
		{"version", []string{"--version"}},
		{"card-show", append([]string{"card", "show"}, home...)},
		{"demo", []string{"demo", "--pace", "0"}},
		{"demo/deck=1000", []string{"demo", "--pace", "0", "--deck", "1000"}},
		{"audit/rounds=1", []string{"audit", one}},
		{"audit/rounds=10", []string{"audit", ten}},
		{"audit/deck=1000", []string{"audit", large}},
		{"players/rounds=1", []string{"players", one}},
		{"log/rounds=1", []string{"log", one}},
		{"log/deck=1000", []string{"log", large}},
		{"history/games=1000", append([]string{"history"}, home...)},
		{"history-export/games=1000", append([]string{"history", "night 7"}, home...)},
	} {
		b.Run(c.name, func(b *testing.B) {
			samples := metricSamples{}
			for b.Loop() {
				started := time.Now()
				startTombola(b, c.args...).requireSuccess()
				samples.addSample("ms", toMilliseconds(time.Since(started)))
			}
			samples.reportMedians(b)
		})
	}
}
