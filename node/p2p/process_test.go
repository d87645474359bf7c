package p2p

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/discovery/graph"
	"github.com/tombola-p2p/tombola/discovery/netlab"
)

func TestMain(m *testing.M) { netlab.Main(m, nodeJob.run) }

// nodeJob is a node in a child process. It joins testListing, publishes its
// nick on the table's topic five times a second, and prints its status.
type nodeJob struct {
	Nick        string
	Cfg         Config
	Idle        *idleJob // if set, publish nothing
	DialerCount int      // if set, only dial the peer, once from each of this many hosts
}

type nodeStatus struct {
	Addrs          []string
	Peers          int
	Converged      bool
	Tables         []discovery.Listing
	Graph          graph.Graph
	ReceivedCounts map[string]int // message count by nick
}

func (j nodeJob) run() error {
	if j.DialerCount > 0 {
		return j.dialFromManyHosts()
	}
	if j.Idle != nil {
		return j.Idle.run(j.Nick)
	}
	ctx := context.Background()
	n, err := Start(ctx, j.Cfg)
	if err != nil {
		return err
	}
	n.Discovery.SetSelf(newPlayerInfo(j.Nick))
	topic, err := n.PubSub.Join(tableTopic)
	if err != nil {
		return err
	}
	sub, err := topic.Subscribe()
	if err != nil {
		return err
	}
	nicks, stop := make(chan string), make(chan struct{})
	go func() {
		for m, err := sub.Next(ctx); err == nil; m, err = sub.Next(ctx) {
			nicks <- strings.Fields(string(m.Data))[0]
		}
	}()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(stop)
	}()
	receivedCounts, publishTicks := map[string]int{}, time.Tick(200*time.Millisecond)
	for err == nil {
		d := n.Discovery
		changed := d.Changed()
		if err := json.NewEncoder(os.Stdout).Encode(nodeStatus{n.Addrs(), len(n.Host.Network().Peers()), d.HasConverged(), d.Tables(), d.Graph(testListing.ID), receivedCounts}); err != nil {
			return err
		}
		select {
		case <-changed:
		case nick := <-nicks:
			receivedCounts[nick]++
		case now := <-publishTicks:
			err = topic.Publish(ctx, fmt.Append(nil, j.Nick, " ", now.UnixNano()))
		case <-stop:
			return n.Close()
		}
	}
	return err
}

func (j nodeJob) dialFromManyHosts() error {
	target, err := peer.AddrInfoFromP2pAddr(j.Cfg.Peers[0])
	if err != nil {
		return err
	}
	for i := range j.DialerCount {
		h, err := newHost([32]byte{}, nil, discovery.NewGate(nil))
		if err != nil {
			return err
		}
		defer h.Close()
		if err := h.Connect(context.Background(), *target); err != nil {
			return fmt.Errorf("connection %d: %w", i+1, err)
		}
	}
	return nil
}

// process is a running nodeJob.
type process struct {
	nodeJob
	cmd   *exec.Cmd
	stdin io.Closer

	mu         sync.Mutex
	lastStatus nodeStatus
}

func spawnNode(t *testing.T, h *netlab.Host, nick string, cfg Config, wrapper ...string) *process {
	t.Helper()
	p := &process{Nick: nick, Cfg: cfg}
	p.cmd = netlab.NewChildCommand(h, p.nodeJob, wrapper...)
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	p.stdin, err = p.cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("%s: %+v", nick, p.getStatus())
		}
	})
	go func() {
		for lines := json.NewDecoder(out); ; {
			var s nodeStatus
			if lines.Decode(&s) != nil {
				return
			}
			p.mu.Lock()
			p.lastStatus = s
			p.mu.Unlock()
		}
	}()
	return p
}

func (p *process) getStatus() nodeStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lastStatus
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// stop makes the process close its network, and fails the test if it exits with an error.
func (p *process) stop(t *testing.T) {
	t.Helper()
	_ = p.stdin.Close()
	if err := p.cmd.Wait(); err != nil {
		t.Errorf("%s: %v", p.Nick, err)
	}
}

// waitForPeerConfig waits until p listens, and returns a Config whose only static peer is p.
func (p *process) waitForPeerConfig(t *testing.T) Config {
	t.Helper()
	waitUntil(t, p.Nick+" listens", func() bool { return len(p.getStatus().Addrs) > 0 })
	return Config{Peers: parseAddrs(p.getStatus().Addrs[0])}
}

// hasExactNodes reports whether p's graph has exactly the nodes of group.
func (p *process) hasExactNodes(group ...*process) bool {
	expected := map[string]bool{}
	for _, q := range group {
		expected[q.Nick] = true
	}
	actual, nodes := map[string]bool{}, p.getStatus().Graph.Nodes
	for _, n := range nodes {
		actual[n.Nick] = true
	}
	return len(nodes) == len(group) && maps.Equal(actual, expected)
}

// waitUntilConnected waits until the graph of each process in group has exactly
// the nodes of group, and each has received a new message from every member.
func waitUntilConnected(t *testing.T, group ...*process) {
	t.Helper()
	startTime := time.Now()
	waitUntil(t, "every graph has exactly the group's nodes", func() bool {
		return !slices.ContainsFunc(group, func(p *process) bool { return !p.hasExactNodes(group...) })
	})
	discoveryDuration := time.Since(startTime)
	var before []nodeStatus
	for _, p := range group {
		before = append(before, p.getStatus())
	}
	for i, p := range group {
		for _, q := range group {
			waitUntil(t, p.Nick+" receives a message from "+q.Nick, func() bool { return p.getStatus().ReceivedCounts[q.Nick] > before[i].ReceivedCounts[q.Nick] })
		}
	}
	t.Logf("%d nodes: discovered after %s, messages received after %s", len(group), discoveryDuration.Round(time.Millisecond), time.Since(startTime).Round(time.Millisecond))
}

var sampleNicks = []string{"alice", "bob", "carol", "dave", "erin"}

// spawnNodes starts n nodes, each on a new host of lan.
func spawnNodes(t *testing.T, lab *netlab.Lab, lan *netlab.Network, n int, cfg Config) (hosts []*netlab.Host, nodes []*process) {
	t.Helper()
	for range n {
		hosts = append(hosts, lab.AddHost(lan))
	}
	for i, h := range hosts {
		nodes = append(nodes, spawnNode(t, h, sampleNicks[i], cfg))
	}
	return hosts, nodes
}
