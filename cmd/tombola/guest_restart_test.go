package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game/bingo"
)

// tryPostJSON posts body to path at the origin of pageURL, with that URL's token. It
// returns an error unless the status is 200.
func tryPostJSON(pageURL, path string, body any) error {
	target, err := url.Parse(pageURL)
	if err != nil {
		return err
	}
	target.Path = path
	encoded, _ := json.Marshal(body)
	response, err := http.Post(target.String(), "application/json", bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("POST %s has status %d, expected 200: %s", path, response.StatusCode, text)
	}
	return nil
}

// postJSON is tryPostJSON that fails the test on an error.
func postJSON(t testing.TB, pageURL, path string, body any) {
	t.Helper()
	if err := tryPostJSON(pageURL, path, body); err != nil {
		t.Fatal(err)
	}
}

// sellPaper prints count classic tickets in nick's home directory, sells them at p, and returns their serials.
func (c testCluster) sellPaper(p *process, nick string, count int) []string {
	c.t.Helper()
	output := startTombola(c.t, "tickets", "--home", c.homeDir(nick), "--rules", "classic", "--count", fmt.Sprint(count)).requireSuccess().stdoutText()
	serials := slices.Compact(slices.Sorted(slices.Values(serialPattern.FindAllString(output, -1))))
	postJSON(c.t, p.waitForURLs().URL, "/api/game/sell", map[string]any{"serials": strings.Join(serials, " ")})
	return serials
}

// startHostedRound makes the host's node deal a round with one prize.
func startHostedRound(host *process, round int) {
	host.t.Helper()
	postJSON(host.t, host.waitForURLs().URL, "/api/game/start", map[string]any{"round": round, "prizes": bingo.DefaultPrizes("classic")})
}

// countGuestTickets returns how many of tickets seatNick holds for others.
func countGuestTickets(tickets []bingo.Ticket, seatNick string) (count int) {
	for _, t := range tickets {
		if t.Seat == seatNick && t.Guest != "" {
			count++
		}
	}
	return count
}

func (p *process) waitForOutput(text string) {
	p.t.Helper()
	p.waitUntil(text, func() bool { return strings.Contains(p.stdout.String(), text) })
}

func TestMemberRestartedWithoutPageKeepsItsTickets(t *testing.T) {
	c := newTestCluster(t)
	alice := c.startWebNode("alice", "open", "friday", "--rules", "classic", "--players", "1", "--pace", "0", "--deadline", "1m")
	bob := c.startWebNode("bob", "join", "friday", "--peer", alice.waitForAddr())
	bob.waitForEvent("seated", 2)
	c.sellPaper(bob, "bob", 7)
	postJSON(t, bob.waitForURLs().GuestURL, "/guest/join", map[string]any{"name": "Dora", "tickets": 2})
	bob.kill()

	bob = c.startNode("bob", "join", "friday", "--peer", alice.waitForAddr())
	bob.waitForOutput("7 on paper and 2 on phones")
	startHostedRound(alice, 1)
	if count := countGuestTickets(decodeEvent[bingo.Dealt](t, alice.waitForEvent("dealt", 1)).Tickets, "bob"); count != 9 {
		t.Errorf("bob holds %d tickets for others, expected 9", count)
	}
}

func TestHostRestartedWithoutPageCallsNoBall(t *testing.T) {
	c := newTestCluster(t)
	alice := c.startWebNode("alice", "open", "friday", "--rules", "classic", "--players", "1", "--rounds", "2", "--pace", "10ms", "--deadline", "1m")
	bob := c.startNode("bob", "join", "friday", "--peer", alice.waitForAddr(), "--auto")
	alice.waitForEvent("seated", 2)
	c.sellPaper(alice, "alice", 7)
	startHostedRound(alice, 1)
	bob.waitForEvent("dealt", 1)
	alice.kill()

	alice = c.startNode("alice", "join", "friday", "--peer", bob.waitForAddr())
	alice.waitForOutput("no ball is called without you. To go on, press Ctrl-C and run the same command with --web")
	time.Sleep(2 * time.Second) // 200 times the pace
	if balls := bob.listEvents("ball"); len(balls) != 0 {
		t.Fatalf("%d balls were called, expected none without the host", len(balls))
	}
	alice.kill()

	alice = c.startNode("alice", "join", "friday", "--peer", bob.waitForAddr(), "--auto")
	if count := countGuestTickets(decodeEvent[bingo.Verdict](t, bob.waitForEvent("verdict", 2)).Tickets, "alice"); count != 7 {
		t.Errorf("alice holds %d tickets for others in round 2, expected 7", count)
	}
	alice.requireSuccess()
}
