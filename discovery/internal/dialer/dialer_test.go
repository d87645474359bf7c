package dialer

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

var errDial = errors.New("connection refused")

// fixture is the dialer of node "m", with a manual clock.
type fixture struct {
	*Dialer
	step  Step
	peers map[peer.ID]Peer
}

func newFixture() *fixture {
	f := &fixture{peers: map[peer.ID]Peer{}, step: Step{
		Now: time.Unix(1000, 0), Connections: map[peer.ID]Connection{}, PublishInterval: time.Millisecond,
		CheckDue: func(t, now time.Time) bool { return !t.After(now) },
	}}
	f.Dialer = New("m", func(id peer.ID) Peer { return f.peers[id] })
	return f
}

func (f *fixture) announce(id peer.ID) {
	f.UpdateContact(id, []multiaddr.Multiaddr{multiaddr.StringCast("/ip4/127.0.0.1/tcp/1")}, presence.SourceMDNS, f.step.Now)
}

// addPeers adds count contacts described by p, whose IDs are greater than the dialer's.
func (f *fixture) addPeers(count int, p Peer) {
	for range count {
		id := peer.ID(fmt.Sprint("n", len(f.peers)))
		f.peers[id] = p
		f.announce(id)
	}
}

// planAfter advances the clock by delay and returns the dials of one step.
func (f *fixture) planAfter(delay time.Duration) []Dial {
	f.step.Now = f.step.Now.Add(delay)
	f.PruneContacts(f.step.Now)
	dials, _ := f.PlanDials(f.step)
	return dials
}

// expectDials is planAfter, and fails unless it returns expectedCount dials.
func (f *fixture) expectDials(t *testing.T, delay time.Duration, expectedCount int) []Dial {
	t.Helper()
	dials := f.planAfter(delay)
	if len(dials) != expectedCount {
		t.Fatalf("got %d dials after %v, expected %d", len(dials), delay, expectedCount)
	}
	return dials
}

// connectAll lets every dial succeed, until a step returns none.
func (f *fixture) connectAll() {
	for dials := f.planAfter(0); len(dials) > 0; dials = f.planAfter(0) {
		for _, dial := range dials {
			f.FinishDial(dial, nil, f.step.Now)
			f.step.Connections[dial.Target.ID] = Connection{IsOutbound: true, IsSynced: true}
		}
	}
}

func TestLinkCountDependsOnNetworkSizeAndRole(t *testing.T) {
	seat, watcher := Peer{IsLive: true, IsAtSameTable: true, IsSeated: true}, Peer{IsLive: true, IsAtSameTable: true}
	for _, test := range []struct {
		name                    string
		isSeated                bool
		seatCount, watcherCount int
		expectedLinkCount       int
	}{
		{"full mesh in a small network", false, 5, maxFullMeshSize - 6, maxFullMeshSize - 1},
		{"seat links to every seat", true, 20, 0, 20},
		{"watcher links to a few seats", false, 20, 0, MinOutbound},
		{"watcher links to a few watchers", false, 0, 20, MinOutbound},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture()
			f.step.IsSeated = test.isSeated
			f.addPeers(test.seatCount, seat)
			f.addPeers(test.watcherCount, watcher)
			f.connectAll()
			if _, isDone := f.PlanDials(f.step); !isDone || len(f.step.Connections) != test.expectedLinkCount {
				t.Errorf("got %d links and isDone %v, expected %d and true", len(f.step.Connections), isDone, test.expectedLinkCount)
			}
		})
	}
}

func TestWatcherLinksToOneSeatInLargeNetwork(t *testing.T) {
	f := newFixture()
	f.addPeers(20, Peer{IsLive: true, IsAtSameTable: true})
	f.connectAll()
	f.addPeers(3, Peer{IsLive: true, IsAtSameTable: true, IsSeated: true})
	if target := f.expectDials(t, 0, 1)[0].Target.ID; !f.peers[target].IsSeated {
		t.Errorf("dialled %q, expected a seat", string(target))
	}
}

func TestSlowDialsLeaveTheWindow(t *testing.T) {
	f := newFixture()
	f.addPeers(smallNetworkDialWindow+3, Peer{IsLive: true})
	f.expectDials(t, 0, smallNetworkDialWindow)
	f.expectDials(t, slowDialThreshold-1, 0)
	f.expectDials(t, 1, 3)
}

func TestNodeWithHigherIDDialsAfterDelay(t *testing.T) {
	f := newFixture()
	f.announce("a")
	f.expectDials(t, 0, 0)
	f.expectDials(t, TieBreakDelay, 1)
}

func TestFailedDialBacksOffUntilAnnouncement(t *testing.T) {
	f := newFixture()
	f.announce("n")
	for range 4 {
		f.FinishDial(f.expectDials(t, maxRedialDelay, 1)[0], errDial, f.step.Now)
	}
	f.expectDials(t, MinRedialDelay, 0)
	f.announce("n")
	f.expectDials(t, MinRedialDelay, 1)
}

func TestOnlyFormerNeighbourOutlivesItsRecord(t *testing.T) {
	f := newFixture()
	f.peers["observer"] = Peer{IsLive: true, IsObserver: true}
	for _, id := range []peer.ID{"neighbour", "observer", "unconnected"} {
		f.announce(id)
		f.MarkConnected(id, id != "unconnected", f.step.Now)
	}
	clear(f.peers)
	dial := f.expectDials(t, inactivityThreshold+1, 1)[0]
	if dial.Target.ID != "neighbour" {
		t.Errorf("dialled %q, expected the former neighbour", string(dial.Target.ID))
	}
	f.FinishDial(dial, errDial, f.step.Now)
	f.expectDials(t, inactiveRedialDelay-1, 0)
	f.FinishDial(f.expectDials(t, 1, 1)[0], errDial, f.step.Now)
	f.expectDials(t, contactTTL, 0)
}

func TestEvictionKeepsFormerNeighbour(t *testing.T) {
	f := newFixture()
	f.announce("neighbour")
	f.MarkConnected("neighbour", true, f.step.Now)
	f.step.Now = f.step.Now.Add(time.Second)
	f.addPeers(MaxContacts+10, Peer{})
	if len(f.contacts) != MaxContacts || f.contacts["neighbour"] == nil {
		t.Errorf("got %d contacts, expected %d including the former neighbour", len(f.contacts), MaxContacts)
	}
}

func TestSubscriptionTimeoutDoublesUntilReset(t *testing.T) {
	f := newFixture()
	f.announce("n")
	for _, expected := range []time.Duration{1, 2, 4, 8, 16, 16} {
		if actual := f.ScaleSubscriptionTimeout("n", 1); actual != expected {
			t.Errorf("timeout is %v, expected %v", actual, expected)
		}
		f.CountSubscriptionTimeout("n")
	}
	f.ResetSubscriptionTimeouts("n")
	if actual := f.ScaleSubscriptionTimeout("n", 1); actual != 1 {
		t.Errorf("timeout after the reset is %v, expected 1ns", actual)
	}
}
