package main

import (
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/discovery/netlab"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/store"
)

const outageDuration = 30 * time.Second

// runOutage drops every frame between the hosts for outageDuration. It fails
// the test if every node has a verdict by then, because the outage interrupted nothing.
func (l *testLAN) runOutage() {
	l.t.Helper()
	var groups [][]*netlab.Host
	for _, host := range l.hosts {
		groups = append(groups, []*netlab.Host{host})
	}
	l.Partition(groups...)
	time.Sleep(outageDuration)
	hasWaitingNode := false
	for _, p := range l.nodes {
		hasWaitingNode = hasWaitingNode || len(p.listEvents("verdict")) == 0
	}
	if !hasWaitingNode {
		l.t.Fatal("every node had its verdict before the outage ended")
	}
	l.Heal()
}

// The scenarios mostly sleep, so they run concurrently regardless of -parallel.
func TestOutageOfAllLinks(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	defer running.Wait()
	for _, phase := range []struct {
		name, event string
		eventCount  int
	}{
		{"bingo after begin", "begin", 1},
		{"bingo after dealt", "dealt", 1},
		{"bingo between balls", "ball", 1}, // a ticket has 3 numbers, so ball 3 could end the round
	} {
		running.Go(func() {
			t.Run(phase.name, func(t *testing.T) {
				playBingoThroughOutage(t, func(l *testLAN) { l.nodes["erin"].waitForEvent(phase.event, phase.eventCount) })
			})
		})
	}
	running.Go(func() {
		t.Run("bingo during shuffles", func(t *testing.T) { playBingoThroughOutage(t, waitForShuffle) })
	})
	running.Go(func() {
		t.Run("bingo one number from a win", func(t *testing.T) { playBingoThroughOutage(t, waitForNearWin) })
	})
	running.Go(func() { t.Run("dice", playDiceThroughOutage) })
}

func playBingoThroughOutage(t *testing.T, waitForPhase func(*testLAN)) {
	l := newLAN(t)
	l.SetDelay(100 * time.Millisecond) // so that dealing lasts long enough to be interrupted
	l.startGame("--deck", "12", "--pace", "500ms")
	waitForPhase(l)
	l.runOutage()
	v := l.requireSameVerdict(l.nodes).requireValidWin(t)
	v.expectAbsent(t)
	if len(v.Tickets) != len(lanNicks)-1 {
		t.Errorf("%d tickets were dealt, expected %d", len(v.Tickets), len(lanNicks)-1)
	}
}

// waitForShuffle returns once erin's log has a Shuffle message. Shuffles have no event, so it
// polls the log. Each of the remaining shuffles takes at least one link delay.
func waitForShuffle(l *testLAN) {
	l.nodes["erin"].waitForEvent("begin", 1)
	home, deadline := store.NewHome(l.homeDir("erin")), time.Now().Add(testTimeout)
	isShuffle := func(m game.MessageDescription) bool { return m.Kind == "Shuffle" }
	for time.Now().Before(deadline) {
		archive, _, err := loadStoredTable(home, "friday")
		if err != nil {
			l.t.Fatal(err)
		}
		page, err := archive.RunQuery(game.QueryMessages(0, math.MaxInt))
		if err != nil {
			l.t.Fatal(err)
		}
		if slices.ContainsFunc(page.Descriptions, isShuffle) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	l.t.Fatalf("erin's log has no Shuffle message after %v", testTimeout)
}

// waitForNearWin returns once a ticket lacks one number.
func waitForNearWin(l *testLAN) {
	erin := l.nodes["erin"]
	tickets := decodeEvent[bingoVerdict](l.t, erin.waitForEvent("dealt", 1)).Tickets
	var balls []int
	isOneNumberFromWin := func(numbers []int) bool {
		return len(slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return n == 0 || slices.Contains(balls, n) })) <= 1
	}
	for {
		balls = append(balls, decodeEvent[struct{ Number int }](l.t, erin.waitForEvent("ball", len(balls)+1)).Number)
		for _, ticket := range tickets {
			if isOneNumberFromWin(ticket.Numbers) {
				return
			}
		}
	}
}

func playDiceThroughOutage(t *testing.T) {
	const betCount = 10
	l := newLAN(t)
	l.SetDelay(100 * time.Millisecond)
	l.nodes["alice"] = l.buildCommand(l.hosts["alice"], "alice", "open", "friday", "--game", "dice", "--players", "1", "--auto").start(t)
	l.nodes["bob"] = l.buildCommand(l.hosts["bob"], "bob", "join", "friday", "--auto", "--bets", "10").start(t)
	l.nodes["bob"].waitForEvent("bet", 2)
	l.runOutage()
	for nick, p := range l.nodes {
		v := decodeDiceVerdict(t, p.requireSuccess().waitForEvent("verdict", 1))
		if v.Status != "finished" || len(v.Bets) != betCount || len(v.Absent) > 0 {
			t.Errorf("%s's verdict is %+v, expected %d bets and no absent seat", nick, v, betCount)
		}
	}
	l.nodes["bob"].waitForNotice("out of contact")
}
