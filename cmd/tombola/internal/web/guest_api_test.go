package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

func TestGuestReceivesOwnTicketsAndCalledBalls(t *testing.T) {
	server := newHostServer(t, 1)
	ann := server.joinGuest("Ann", 2)
	ann.post("/guest/join", map[string]any{"name": "Ann again", "tickets": 6}) // a client can join only once
	server.joinGuest("Benedict", 3)
	server.startRound(1)
	guestStream := ann.openStream("/guest/state")
	you := waitForEvent(guestStream, "you", func(you guestState) bool { return len(you.Tickets) > 0 })

	var before []int
	for ball := 1; ball <= 4; ball++ { // no prize is won with fewer than five
		server.callBall(1, ball)
		board := waitForEvent(guestStream, "board", func(b map[string]json.RawMessage) bool { return len(must.Get(decodeJSON[[]int](b["balls"]))) >= ball })
		balls := must.Get(decodeJSON[[]int](board["balls"]))
		if fields := strings.Join(slices.Sorted(maps.Keys(board)), " "); fields != "abandoned balls cancel_reason changes closable columns cut deck ended failure_reason fallbacks held last_ball_prizes leaving max_guest_tickets name open_prize others phase prizes round rules seat table" {
			t.Fatalf("the board has the fields %s", fields)
		}
		// The transcript is all that the node has published, and opens no further ball.
		audit := must.Get(game.Audit(strings.NewReader(server.get("/api/transcript/"+server.currentTable().ID().String())), games))
		v := audit.Reports[0].(*bingo.Verdict)
		if len(balls) != ball || !slices.Equal(balls[:ball-1], before) || !slices.Equal(v.Balls, balls) || strings.Contains(string(encodeJSON(board)), "Benedict") {
			t.Fatalf("after call %d the board is %s, and the transcript has %v", ball, encodeJSON(board), v.Balls)
		}
		before = balls
		if len(v.Tickets) != 5 || len(you.Tickets) != 2 || !slices.Equal(you.Tickets[0], v.Tickets[0].Numbers) || v.Tickets[0].Guest != "Ann" {
			t.Fatalf("Ann sees %v of %v", you.Tickets, v.Tickets)
		}
	}
	unauthenticated := server.newGuestClient()
	if you := string(unauthenticated.openStream("/guest/state").readEvent("you")); you != "null" || unauthenticated.sendRequest("POST", "/guest/bingo", nil).status != http.StatusUnauthorized {
		t.Errorf("a client that has not joined receives %s, or can claim bingo", you)
	}

	server.post("/api/leave", none{})
	for guestStream.readEvent("board") != nil {
		continue
	}
	if r := ann.sendRequest("GET", "/guest/state", nil); r.status != http.StatusServiceUnavailable {
		t.Errorf("in the lobby a guest gets %d", r.status)
	}
}

func TestReusedGuestNameInheritsNothingAfterResume(t *testing.T) {
	server := newClassicHostServer(t, 8)
	server.joinGuest("Ann", 1)
	server.playRounds(1, 2) // she holds the only ticket, and wins both
	code := must.Get(server.controller().CreateTransferCode("Ann"))
	server.post("/api/game/tickets", map[string]any{"name": "Ann", "tickets": 0})
	server.post("/api/leave", leaveRequest{KeepsSeat: true}) // so that the store alone knows what was dealt
	server.post("/api/resume", map[string]game.Hash{"id": must.Get(server.listStoredTables(nil))[0].ID})

	secondAnn := server.joinGuest("Ann", 2)
	guestStream := secondAnn.openStream("/guest/state")
	if you := waitForEvent(guestStream, "you", func(you guestState) bool { return you.Round == 2 }); len(you.Tickets)+len(you.Wins) > 0 {
		t.Errorf("another Ann inherits %+v", you)
	}
	if claim := secondAnn.requireOK(secondAnn.sendRequest("POST", "/guest/bingo", nil)); strings.Contains(claim, "true") {
		t.Errorf("her claim returns %s", claim)
	}
	if r := server.newGuestClient().sendRequest("POST", "/guest/transfer", encodeJSON(map[string]string{"code": code})); r.status == http.StatusOK {
		t.Error("the first Ann's code takes the second's tickets")
	}
	server.playRounds(3, 3)
	if you := waitForEvent(guestStream, "you", func(you guestState) bool { return len(you.Wins) > 0 }); len(you.Tickets) != 2 || len(you.Wins) != 1 || you.Wins[0].Round != 3 {
		t.Errorf("after her first round she has %+v", you)
	}
}

func TestClaimIsValidOnlyOnWinningBall(t *testing.T) {
	server := newHostServer(t, 1)
	ann := server.joinGuest("Ann", 1)
	server.startRound(1)
	guestStream := ann.openStream("/guest/state")
	for ball, isOver := 1, false; !isOver; ball++ {
		server.callBallsUpTo(ball)
		b := waitForEvent(guestStream, "board", func(b bingohost.Board) bool { return len(b.Balls) == ball })
		isOver = b.Phase == bingo.PhaseOver || b.IsClosable
		expected := bingohost.BingoClaim{Name: "Ann", Ball: ball}
		for _, p := range b.Prizes { // hers is the only ticket
			if p.Ball > 0 {
				expected.IsValid, expected.WonPattern = p.Ball == ball, p.Pattern.Name
			}
		}
		if got := server.controller().RecordClaim(server.controller().Registry().Guests[0]); got != expected {
			t.Errorf("on call %d a claim returns %+v, expected %+v", ball, got, expected)
		}
	}
}

func TestGuestReceivesNumbersToGo(t *testing.T) {
	server := newClassicHostServer(t, 40)
	ann := server.joinGuest("Ann", 1)
	server.startRound(1)
	guestStream := ann.openStream("/guest/state")
	numbers := waitForEvent(guestStream, "you", func(you guestState) bool { return len(you.Tickets) > 0 }).Tickets[0]
	countMissing := func(marks string) int {
		return must.Get(decodeJSON[int]([]byte(ann.requireOK(ann.sendRequest("POST", "/guest/count", encodeJSON(countRequest{0, marks}))))))
	}
	for ball, expected := 1, len(numbers); expected > 0; ball++ {
		server.callBallsUpTo(ball)
		progress := waitForEvent(guestStream, "progress", func(p guestProgress) bool { return p.BallCount == ball }).Tickets[0]
		if slices.Contains(numbers, server.controller().TakeSnapshot().Balls[ball-1]) {
			expected--
		}
		if progress.MissingCount != expected || progress.IsWinner != (expected == 0) || (len(progress.WinningCells) == len(numbers)) != progress.IsWinner {
			t.Fatalf("after ball %d the progress is %+v, expected %d to go", ball, progress, expected)
		}
		if allMarked, noneMarked := countMissing(strings.Repeat("1", len(numbers))), countMissing(""); allMarked != expected || noneMarked != len(numbers) {
			t.Fatalf("after ball %d: %d to go with all cells marked and %d with none, expected %d and %d", ball, allMarked, noneMarked, expected, len(numbers))
		}
	}
	for _, index := range []int{-1, 1} {
		if r := ann.sendRequest("POST", "/guest/count", encodeJSON(countRequest{TicketIndex: index})); r.status != http.StatusBadRequest {
			t.Errorf("ticket index %d gives status %d", index, r.status)
		}
	}
}

func TestWatcherRejectsGuestsAndCalls(t *testing.T) {
	host := newHostServer(t, 1)
	watcher := newTestServer(t, "bob", host)
	watcher.post("/api/join", joinRequest{Table: "friday", Nick: "bob", Watch: true})
	if r := watcher.newGuestClient().sendRequest("POST", "/guest/join", []byte(`{"name": "Ann", "tickets": 1}`)); r.status != http.StatusServiceUnavailable {
		t.Errorf("a guest gets %d", r.status)
	}
	host.joinGuest("Ann", 1)
	host.startRound(1)
	if r := watcher.sendRequest("POST", "/api/game/call", []byte(`{"round": 1, "ball": 1}`)); r.status != http.StatusBadRequest {
		t.Errorf("a call gets %d", r.status)
	}
	host.callBall(1, 1)
	watcher.waitUntil(func(s bingoState) bool { return len(s.Balls) == 1 })
}

func FuzzRequests(f *testing.F) {
	server := newHostServer(f, 1)
	actions := slices.Sorted(maps.Keys(server.currentTable().page.listActions()))
	for index := range len(actions) + 2 {
		f.Add(uint(index), `{"name": "Ann", "tickets": 1, "round": 1, "ball": 1, "max_guest_tickets": 2, "serials": "1ab", "code": "123456", "seconds": 1e300}`)
		f.Add(uint(index), `{"round": 1, "tickets": -1, "prizes": [{"pattern": {"name": "x", "masks": [4294967295]}}]}`)
	}
	f.Fuzz(func(t *testing.T, index uint, body string) {
		handler, path := server.newGuestMux(), []string{"/guest/join", "/guest/transfer"}[index%2]
		index %= uint(len(actions) + 2)
		if int(index) < len(actions) {
			handler, path = server.newOperatorMux(), "/api/game/"+actions[index]
		}
		if status := postFromIP(handler, "127.0.0.1", path, body); status >= 500 {
			t.Errorf("%s gives %d", path, status)
		}
		server.buildStateEvents()
	})
}

// A loadFixture is three nodes, the first with 250 connected guests who hold a strip each.
type loadFixture struct {
	*testServer
	receivedBoards chan bingohost.Board // each board that a guest receives
	round, ball    int
}

const loadGuestCount = 250

func newLoadFixture(t testing.TB) *loadFixture {
	fixture := &loadFixture{testServer: newHostServer(t, 3), receivedBoards: make(chan bingohost.Board, 4*loadGuestCount)}
	for _, nick := range []string{"bob", "carol"} {
		newTestServer(t, nick, fixture.testServer).post("/api/join", joinRequest{Table: "friday", Nick: nick})
	}
	fixture.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return s.HasRoster })
	for index := range loadGuestCount {
		guestStream := fixture.joinGuest(fmt.Sprint("guest ", index), bingohost.MaxTicketsPerGuest).openStream("/guest/state")
		go func() {
			for data := guestStream.readEvent("board"); data != nil; data = guestStream.readEvent("board") {
				select {
				case fixture.receivedBoards <- must.Get(decodeJSON[bingohost.Board](data)):
				case <-t.Context().Done():
				}
			}
		}()
	}
	fixture.newGuestClient().openStream("/guest/state") // one that never reads
	page := fixture.openStream("/api/state")
	go page.readEvent("")
	return fixture
}

// timeNextBall calls a ball, and returns how long it takes to reach the last guest.
func (fixture *loadFixture) timeNextBall() time.Duration {
	if fixture.ball == 0 {
		fixture.round++
		fixture.startRound(fixture.round)
	}
	fixture.ball++
	startTime, timeout, isOver := time.Now(), time.After(testTimeout), false
	fixture.callBall(fixture.round, fixture.ball)
	for receivedCount := 0; receivedCount < loadGuestCount; {
		select {
		case b := <-fixture.receivedBoards:
			if b.Round == fixture.round && len(b.Balls) == fixture.ball {
				receivedCount, isOver = receivedCount+1, b.Phase == bingo.PhaseOver
			}
		case <-timeout:
			fixture.t.Fatalf("%d guests received ball %d", receivedCount, fixture.ball)
		}
	}
	if isOver {
		fixture.ball = 0
	}
	return time.Since(startTime)
}

func TestAllGuestsReceiveEveryBallUnderLoad(t *testing.T) {
	fixture := newLoadFixture(t)
	for range 10 {
		fixture.timeNextBall()
	}
	fixture.waitUntil(func(s bingoState) bool { return s.Holdings["alice"] == 1500 && len(s.Balls) == 10 })
}

// BenchmarkBallToPhones times each ball from the host's key press, through the
// three nodes' shares, to the last guest client. All run in this process.
func BenchmarkBallToPhones(b *testing.B) {
	fixture := newLoadFixture(b)
	var latencies []time.Duration
	for b.Loop() {
		latencies = append(latencies, fixture.timeNextBall())
	}
	slices.Sort(latencies)
	b.ReportMetric(0, "ns/op") // it would count the deals
	for unit, percentile := range map[string]int{"median-ms": 50, "p99-ms": 99, "worst-ms": 100} {
		b.ReportMetric(latencies[(len(latencies)-1)*percentile/100].Seconds()*1000, unit)
	}
}
