package main

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/discovery/netlab"
)

var lanNicks = []string{"alice", "bob", "carol", "dave", "erin"}

// A bingoVerdict is the documented part of bingo's verdict event.
type bingoVerdict struct {
	Round     int
	Status    string
	Convicted []struct{ Nick, Reason string }
	Absent    []string
	Balls     []int
	Tickets   []struct {
		Holder  string
		Numbers []int
	}
	Winners []string
}

// requireSameVerdict waits for nodes to exit and returns their last verdict. It requires the
// same verdict from every node and from the audit of every transcript.
func (c testCluster) requireSameVerdict(nodes map[string]*process) bingoVerdict {
	c.t.Helper()
	var first *bingoVerdict
	for nick, p := range nodes {
		printed, audited := p.requireSuccess().listEvents("verdict"), c.auditTranscript(nick)
		for _, e := range []event{printed[len(printed)-1], audited[len(audited)-1]} {
			v := decodeEvent[bingoVerdict](c.t, e)
			if first == nil {
				first = &v
			}
			if !reflect.DeepEqual(v, *first) {
				c.t.Fatalf("%s's verdict is\n%+v\nexpected that of the other nodes:\n%+v", nick, v, *first)
			}
		}
	}
	return *first
}

// requireValidWin requires a finished round whose winners are the holders of the tickets that
// the last ball completes, with no ticket complete earlier. It returns v.
func (v bingoVerdict) requireValidWin(t testing.TB) bingoVerdict {
	t.Helper()
	findFullHouseHolders := func(balls []int) (holders []string) {
		for _, ticket := range v.Tickets {
			if !slices.ContainsFunc(ticket.Numbers, func(n int) bool { return n != 0 && !slices.Contains(balls, n) }) {
				holders = append(holders, ticket.Holder)
			}
		}
		return slices.Sorted(slices.Values(holders))
	}
	if v.Status != "finished" || len(v.Winners) == 0 || !slices.Equal(v.Winners, findFullHouseHolders(v.Balls)) || len(findFullHouseHolders(v.Balls[:len(v.Balls)-1])) > 0 {
		t.Fatalf("round is unfinished, or its winners do not match its balls: %+v", v)
	}
	return v
}

// A testLAN is five hosts on one bridge, each in its own network namespace.
type testLAN struct {
	testCluster
	*netlab.Lab
	network     *netlab.Network
	hosts       map[string]*netlab.Host
	nodes       map[string]*process
	keepRunning bool // the nodes do not exit after the last round
}

func newParallelLAN(t *testing.T) *testLAN {
	t.Parallel()
	return newLAN(t)
}

func newLAN(t testing.TB) *testLAN {
	l := &testLAN{testCluster: newTestCluster(t), Lab: netlab.New(t), hosts: map[string]*netlab.Host{}, nodes: map[string]*process{}}
	l.network = l.AddNetwork()
	for _, nick := range lanNicks {
		l.hosts[nick] = l.AddHost(l.network)
	}
	return l
}

// startGame starts a node on every host. alice opens a table with flags, and the others find
// it by mDNS and join.
func (l *testLAN) startGame(flags ...string) {
	for nick, host := range l.hosts {
		args := []string{"join", "friday"}
		if nick == "alice" {
			args = append([]string{"open", "friday"}, flags...)
		}
		l.nodes[nick] = l.buildCommand(host, nick, append(args, fmt.Sprint("--auto=", !l.keepRunning))...).start(l.t)
	}
}

func TestFiveHostsDiscoverByMDNSAndReachSameVerdict(t *testing.T) {
	l := newParallelLAN(t)
	l.startGame("--pace", "0", "--deadline", "1m")
	v := l.requireSameVerdict(l.nodes).requireValidWin(t)
	if len(v.Tickets) != 4 || len(v.Tickets[0].Numbers) != 15 || len(v.Convicted)+len(v.Absent) > 0 {
		t.Errorf("verdict is %+v, expected 4 tickets of 15 numbers and no convicted or absent seat", v)
	}
	for nick, p := range l.nodes {
		var balls []int
		for i, e := range p.listEvents("ball") {
			ball := decodeEvent[struct{ Round, Index, Number int }](t, e)
			if balls = append(balls, ball.Number); ball.Round != 1 || ball.Index != i+1 {
				t.Fatalf("%s's ball event is %+v, expected round 1 and index %d", nick, ball, i+1)
			}
		}
		if !slices.Equal(balls, v.Balls) || len(p.listEvents("seated")) != 5 || len(p.listEvents("begin")) != 1 {
			t.Errorf("%s's events do not match the verdict:\n%s", nick, p.stdoutText())
		}
	}
}
