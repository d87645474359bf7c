package p2p

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/discovery/netlab"
)

// idleJob is a node that finds its table by mDNS, prints a line once it has
// discovered NodeCount nodes, and then idles.
type idleJob struct {
	Role      discovery.Role
	NodeCount int
}

func (j idleJob) run(nick string) error {
	n, err := Start(context.Background(), mdnsConfig)
	if err != nil {
		return err
	}
	n.Discovery.SetSelf(discovery.Self{Nick: nick, Role: j.Role, Table: testListing, Topic: tableTopic})
	topic, err := n.PubSub.Join(tableTopic)
	if err != nil {
		return err
	}
	if _, err := topic.Relay(); err != nil {
		return err
	}
	// Building a graph is expensive, so poll less often in a large network.
	for poll := time.Tick(time.Duration(j.NodeCount*j.NodeCount) * time.Millisecond / 4); len(listNicks(n)) < j.NodeCount; {
		<-poll
	}
	fmt.Println("ready")
	select {}
}

// BenchmarkIdleTable starts a table of processes, each on its own host. It
// reports the wall time and CPU time until each has discovered all others, and
// then their idle CPU and memory use.
func BenchmarkIdleTable(b *testing.B) {
	for _, size := range [][2]int{{5, 0}, {32, 0}, {64, 0}, {64, 200}} {
		b.Run(fmt.Sprintf("seats=%d/watchers=%d", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				measureIdleTable(b, size[0], size[0]+size[1])
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func measureIdleTable(b *testing.B, seatCount, nodeCount int) {
	lab := netlab.New(b)
	lan := lab.AddNetwork()
	var hosts []*netlab.Host
	for range nodeCount {
		hosts = append(hosts, lab.AddHost(lan))
	}
	startTime := time.Now()
	killCtx, killAll := context.WithCancel(context.Background())
	defer killAll()
	deadline := time.AfterFunc(3*time.Minute, killAll)
	var pids []int
	var outputs []*bufio.Reader
	for i, h := range hosts {
		role := discovery.RolePlayer
		if i >= seatCount {
			role = discovery.RoleWatcher
		}
		cmd := netlab.NewChildCommand(h, nodeJob{Nick: fmt.Sprint("n", i), Idle: &idleJob{role, nodeCount}})
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = cmd.Wait() })
		context.AfterFunc(killCtx, func() { _ = cmd.Process.Kill() })
		pids, outputs = append(pids, cmd.Process.Pid), append(outputs, bufio.NewReader(out))
	}
	for _, out := range outputs {
		if _, err := out.ReadString('\n'); err != nil {
			b.Fatalf("the nodes did not discover each other: %v", err)
		}
	}
	deadline.Stop()
	b.ReportMetric(time.Since(startTime).Seconds(), "s-to-meet")
	b.ReportMetric(sumCPUTime(pids).Seconds(), "cpu-s-to-meet")

	const warmUpDuration, sampleDuration = 40 * time.Second, 10 * time.Second
	<-time.After(warmUpDuration)
	before := sumCPUTime(pids)
	<-time.After(sampleDuration)
	b.ReportMetric(float64(sumCPUTime(pids)-before)/float64(sampleDuration), "idle-cores")
	b.ReportMetric(float64(readProcField(fmt.Sprint("/proc/", pids[0], "/statm"), 1)*int64(os.Getpagesize()))/1e6, "seat-MB")
}

func sumCPUTime(pids []int) (sum time.Duration) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprint("/proc/", pid, "/task/*/schedstat"))
		for _, thread := range threads {
			sum += time.Duration(readProcField(thread, 0))
		}
	}
	return sum
}

// readProcField returns field index (0 or 1) of the file at path, or 0 if it no
// longer exists.
func readProcField(path string, index int) int64 {
	var fields [2]int64
	text, _ := os.ReadFile(path)
	_, _ = fmt.Sscan(string(text), &fields[0], &fields[1])
	return fields[index]
}
