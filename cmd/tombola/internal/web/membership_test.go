package web

import (
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// newTwoSeatServers returns the host and a member of a 90-ball table that has no roster yet.
func newTwoSeatServers(t *testing.T) (host, member *testServer) {
	t.Helper()
	host = newHostServer(t, 3)
	member = newTestServer(t, "bob", host)
	member.post("/api/join", joinRequest{Table: "friday", Nick: "bob"})
	host.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return len(s.Players) == 2 })
	host.joinGuest("Ann", 1)
	return host, member
}

func (c *client) requireRejection(path string, body any, expectedText string) {
	c.t.Helper()
	if r := c.sendRequest("POST", path, encodeJSON(body)); r.status != http.StatusBadRequest || !strings.Contains(r.body, expectedText) {
		c.t.Errorf("%s returns %d %q, expected 400 with %q", path, r.status, r.body, expectedText)
	}
}

// requireDeal waits for the deal of round, and checks its format and its only prize.
func (server *testServer) requireDeal(round int, style ticket.Style, award string) {
	server.t.Helper()
	server.waitUntil(func(s bingoState) bool { return s.Round == round && s.Phase == bingo.PhasePlaying })
	if s := server.controller().TakeSnapshot(); s.Format.Style != style || len(s.Prizes) != 1 || s.Prizes[0].Award != award {
		server.t.Errorf("round %d has style %s and prizes %+v, expected %s and %q", round, s.Format.Style, s.Prizes, style, award)
	}
}

func buildStartRequest(round int, style ticket.Style, award string) startRequest {
	return startRequest{round, []bingo.Prize{{Pattern: style.Patterns()[0], Award: award}}, style}
}

func TestStartDirectlyAfterChangeOfFormatUsesNewFormat(t *testing.T) {
	host, _ := newTwoSeatServers(t)
	for index, style := range []ticket.Style{ticket.Ball75, ticket.Classic, ticket.Ball90} {
		host.post("/api/game/format", formatRequest{style})
		host.post("/api/game/start", buildStartRequest(index+1, style, "cake "+string(style)))
		host.requireDeal(index+1, style, "cake "+string(style))
		if limit := host.controller().TakeSnapshot().State.Settings.Tickets; limit != bingo.ComputeTicketLimit(style.Format()) {
			t.Errorf("the ticket limit at %s is %d, expected %d", style, limit, bingo.ComputeTicketLimit(style.Format()))
		}
		host.callBallsUpTo(math.MaxInt)
	}
}

func TestChangeOfFormatIsRejectedAfterStart(t *testing.T) {
	host, member := newTwoSeatServers(t)
	host.requireRejection("/api/game/format", formatRequest{"80"}, "classic, 75 or 90")
	member.requireRejection("/api/game/format", formatRequest{ticket.Ball75}, "not the one that calls")
	host.requireRejection("/api/game/start", buildStartRequest(1, ticket.Ball75, "cake"), "check the prizes")
	host.post("/api/game/start", buildStartRequest(1, ticket.Ball90, "cake"))
	host.requireRejection("/api/game/format", formatRequest{ticket.Ball75}, "only between rounds")
	host.requireDeal(1, ticket.Ball90, "cake")
}

func TestStartSurvivesChangeOfSeats(t *testing.T) {
	host, _ := newTwoSeatServers(t)
	host.playRounds(1, 1)
	host.post("/api/remove", nickRequest{"bob"})
	host.post("/api/game/start", buildStartRequest(2, ticket.Ball90, "cake"))
	host.requireDeal(2, ticket.Ball90, "cake")
}

func TestOwnerRoutesRejectMemberAndUnknownNick(t *testing.T) {
	host, member := newTwoSeatServers(t)
	for _, path := range []string{"/api/begin", "/api/end", "/api/admit", "/api/remove", "/api/continue"} {
		member.requireRejection(path, nickRequest{"alice"}, game.ErrNotOpener.Error())
	}
	host.requireRejection("/api/remove", nickRequest{"zoe"}, "expected one of bob")
}

func TestLeaveBeforeRosterFreesSeat(t *testing.T) {
	host, member := newTwoSeatServers(t)
	member.post("/api/leave", none{})
	host.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool {
		return s.FreeSeatCount == 2 && s.State.CheckingSeatCount == 1
	})
	if err := member.ResumeLastTable(t.Context()); err != nil || member.currentTable() != nil {
		t.Errorf("ResumeLastTable returns %v with table %v, expected the lobby", err, member.currentTable())
	}
}

func TestMemberSeesEndAfterHostLeaves(t *testing.T) {
	host, member := newTwoSeatServers(t)
	host.playRounds(1, 1)
	host.post("/api/leave", none{})
	member.waitUntil(func(s bingoState) bool { return s.Ended && len(s.Results) == 1 })
	member.post("/api/leave", none{})
	if member.currentTable() != nil {
		t.Error("the member is still at the table, expected the lobby")
	}
}

func TestMemberJoinsAgainAfterLeaving(t *testing.T) {
	host, member := newTwoSeatServers(t)
	host.playRounds(1, 1)
	for memberCount, path := range []string{"/api/leave", "/api/join"} {
		member.post(path, joinRequest{Table: "friday", Nick: "bob"})
		host.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return len(s.Players) == 1+memberCount })
	}
	host.startRound(2)
	member.waitUntil(func(s bingoState) bool { return s.Round == 2 && len(s.Own) == 1 })
}
