package web

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/http/cookiejar"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

// testTimeout bounds every wait. It is long, because only a failing test reaches it.
const testTimeout = 3 * time.Minute

var games = game.Catalog{bingo.Name: bingo.Open}

// A testServer is a real node on loopback, its server and an operator client.
type testServer struct {
	*Server
	*client
	stop func()
}

func newTestServer(t testing.TB, nick string, peers ...*testServer) *testServer {
	t.Helper()
	return startTestServer(t, nick, store.NewHome(t.TempDir()), peers...)
}

// restart stops the server and its node, and returns their next run at the same table.
func (server *testServer) restart(peers ...*testServer) *testServer {
	server.t.Helper()
	server.stop()
	next := startTestServer(server.t, server.cfg.SeatOptions.Nick, server.cfg.Node.Home(), peers...)
	if err := next.ResumeLastTable(server.t.Context()); err != nil {
		server.t.Fatal(err)
	}
	return next
}

func startTestServer(t testing.TB, nick string, home store.Home, peers ...*testServer) *testServer {
	t.Helper()
	network := p2p.Config{Listen: []multiaddr.Multiaddr{multiaddr.StringCast("/ip4/127.0.0.1/tcp/0")}}
	for _, p := range peers {
		network.Peers = append(network.Peers, multiaddr.StringCast(p.cfg.Node.Addrs()[0]))
	}
	n := must.Get(node.Start(context.Background(), node.Config{Home: home, Games: games, Net: network, Wait: testTimeout}))
	s := must.Get(Start(Config{
		Node: n, Games: games, Addr: "127.0.0.1:0",
		SeatOptions: node.SeatOptions{Nick: nick, OpenCard: func() (identity.Signer, error) { return sim.NewCard(nick), nil }},
		LoadTableOptions: func() (catalog.TableOptions, error) {
			options := catalog.DefaultTableOptions()
			options.HasPage = true
			options.TicketStyle.Set(string(ticket.Ball90))
			options.Pace.Set(0)
			options.RoundCount.Set(wire.MaxRounds)
			options.MessageTimeout.Set(testTimeout)
			options.CallerTimeout.Set(testTimeout)
			return options, nil
		},
	}))
	stop := sync.OnceFunc(func() { s.Close(); n.Close() })
	t.Cleanup(stop)
	base, query, _ := strings.Cut(s.URL(), "/?")
	server := &testServer{s, newClient(t, base), stop}
	server.get("/?" + query)
	return server
}

// newHostServer returns a server at a hosted table with the given number of seats.
func newHostServer(t testing.TB, seats int) *testServer {
	t.Helper()
	server := newTestServer(t, "alice")
	server.post("/api/open", openRequest{"friday", "alice", map[string]string{"players": strconv.Itoa(seats - 1)}})
	return server
}

// newClassicHostServer returns a server at a one-seat table of classic bingo.
func newClassicHostServer(t testing.TB, deck int) *testServer {
	t.Helper()
	server := newTestServer(t, "alice")
	server.post("/api/open", openRequest{"friday", "alice", map[string]string{"players": "0", "rules": "classic", "deck": strconv.Itoa(deck)}})
	return server
}

func (server *testServer) newGuestClient() *client {
	return newClient(server.t, strings.TrimSuffix(server.GuestURL(), "/"))
}

func (server *testServer) joinGuest(name string, tickets int) *client {
	server.t.Helper()
	c := server.newGuestClient()
	c.post("/guest/join", map[string]any{"name": name, "tickets": tickets})
	return c
}

// waitUntil waits until the operator's state satisfies ready.
func (server *testServer) waitUntil(ready func(bingoState) bool) {
	server.t.Helper()
	s := server.openStream("/api/state")
	defer s.Close()
	waitForEvent(s, "table", func(table struct{ State bingoState }) bool { return ready(table.State) })
}

func (server *testServer) startRound(round int) {
	server.t.Helper()
	server.waitUntil(func(s bingoState) bool { return s.Hosting && s.NextRound == round })
	server.post("/api/game/start", map[string]any{"round": round, "prizes": bingo.DefaultPrizes(server.controller().TakeSnapshot().State.Settings.Format.Style)})
	server.waitUntil(func(s bingoState) bool { return s.Round == round && s.Phase == "playing" })
}

func (server *testServer) callBall(round, ball int) {
	server.t.Helper()
	server.post("/api/game/call", map[string]int{"round": round, "ball": ball})
}

func (server *testServer) controller() *bingohost.Controller {
	return server.currentTable().page.(*bingoPage).controller
}

// callBallsUpTo calls balls until last have been called or the round ends. It closes a round that needs no further ball.
func (server *testServer) callBallsUpTo(last int) {
	server.t.Helper()
	server.waitForSnapshot(func(snapshot game.Snapshot[*bingo.State]) bool {
		round := snapshot.State.LatestRound
		if round.IsHeld {
			_ = server.currentTable().SubmitCommand(server.t.Context(), bingo.CloseRound{Round: round.Round}) // rejected if it is repeated
			return false
		}
		if round.Phase != bingo.PhasePlaying || len(round.Balls) >= last {
			return true
		}
		return !snapshot.State.Host.IsPending && server.currentTable().SubmitCommand(server.t.Context(), bingo.CallBall{Round: round.Round, Ball: len(round.Balls) + 1}) != nil
	})
}

// waitForSnapshot waits until a snapshot of the current table satisfies isReady.
func (server *testServer) waitForSnapshot(isReady func(game.Snapshot[*bingo.State]) bool) {
	server.t.Helper()
	ctx, cancel := context.WithTimeout(server.t.Context(), testTimeout)
	defer cancel()
	for snapshot := range server.currentTable().WatchState[*bingo.State](ctx) {
		if isReady(snapshot) {
			return
		}
	}
	server.t.Fatalf("no snapshot satisfied the condition: context error %v, session error %v", ctx.Err(), server.currentTable().Err())
}

// playRounds plays the rounds from first to last.
func (server *testServer) playRounds(first, last int) {
	server.t.Helper()
	for round := first; round <= last; round++ {
		server.startRound(round)
		server.callBallsUpTo(math.MaxInt)
	}
}

// A client is one browser.
type client struct {
	http.Client
	t    testing.TB
	base string
}

func newClient(t testing.TB, base string) *client {
	c := &client{http.Client{Jar: must.Get(cookiejar.New(nil)), Transport: &http.Transport{}}, t, base}
	t.Cleanup(c.CloseIdleConnections)
	return c
}

type testResponse struct {
	status int
	header http.Header
	body   string
}

// sendRequest sends a request. headers alternates names and values.
func (c *client) sendRequest(method, path string, body []byte, headers ...string) testResponse {
	r := must.Get(http.NewRequest(method, c.base+path, bytes.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	response, err := c.Do(r)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	return testResponse{response.StatusCode, response.Header, string(must.Get(io.ReadAll(response.Body)))}
}

func (c *client) requireOK(r testResponse) string {
	c.t.Helper()
	if r.status != http.StatusOK {
		c.t.Fatalf("status %d: %s", r.status, r.body)
	}
	return r.body
}

func (c *client) get(path string) string {
	c.t.Helper()
	return c.requireOK(c.sendRequest("GET", path, nil))
}

func (c *client) post(path string, body any) {
	c.t.Helper()
	c.requireOK(c.sendRequest("POST", path, encodeJSON(body)))
}

// An eventStream reads server-sent events.
type eventStream struct {
	io.Closer
	t     testing.TB
	lines *bufio.Scanner
}

func (c *client) openStream(path string) *eventStream {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*testTimeout)
	c.t.Cleanup(cancel)
	response, err := c.Do(must.Get(http.NewRequestWithContext(ctx, "GET", c.base+path, nil))) //nolint:bodyclose // cancel closes it
	if err != nil || response.StatusCode != http.StatusOK {
		c.t.Fatal(response, err)
	}
	s := &eventStream{response.Body, c.t, bufio.NewScanner(response.Body)}
	s.lines.Buffer(nil, 1<<20)
	return s
}

// readEvent returns the data of the next event with the given name, or nil when the stream
// ends.
func (s *eventStream) readEvent(name string) []byte {
	for s.lines.Scan() {
		if s.lines.Text() == "event: "+name && s.lines.Scan() {
			return bytes.TrimPrefix(s.lines.Bytes(), []byte("data: "))
		}
	}
	return nil
}

func waitForEvent[T any](s *eventStream, name string, ready func(T) bool) T {
	s.t.Helper()
	for {
		var value T
		if err := json.Unmarshal(s.readEvent(name), &value); err != nil {
			s.t.Fatalf("waiting for %s: %v, %v", name, err, s.lines.Err())
		}
		if ready(value) {
			return value
		}
	}
}
