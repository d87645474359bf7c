package web

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// newCutServer returns a server at a one-seat table with a small deck and the given cut method.
func newCutServer(t *testing.T, method string, kind cheat.Kind) *testServer {
	t.Helper()
	server := newTestServer(t, "alice")
	if kind != "" {
		server.cfg.HostCheat = func(id game.Hash) bingohost.Middleware { return cheat.NewHost(kind, 1, game.Secret(id)) }
		server.cfg.SeatOptions.Cheat = func(seed game.Secret) game.OutboxMiddleware { return cheat.Wrap(kind, 1, seed) }
	}
	server.post("/api/open", openRequest{"friday", "alice", map[string]string{"players": "0", "rules": "classic", "deck": "16", "cut": method}})
	return server
}

// requestRound starts a round, and does not wait for its deal.
func (server *testServer) requestRound(round int) {
	server.t.Helper()
	server.waitUntil(func(s bingoState) bool { return s.Hosting && s.NextRound == round })
	server.post("/api/game/start", startRequest{Round: round, Prizes: bingo.DefaultPrizes(server.controller().TakeSnapshot().State.Settings.Format.Style)})
}

// requireCut waits for the deal of round, and checks how it was cut.
func (server *testServer) requireCut(round int, method string, phoneCount, redealCount int) {
	server.t.Helper()
	server.waitUntil(func(s bingoState) bool { return s.Round == round && s.Phase == bingo.PhasePlaying })
	if cut := server.controller().TakeSnapshot().Cut; cut.Method != method || cut.PhoneCount != phoneCount || cut.RedealCount != redealCount {
		server.t.Fatalf("round %d has the cut %+v, expected %s with %d phones and %d redeals", round, cut, method, phoneCount, redealCount)
	}
}

func (server *testServer) requireExcluded(expectedNames ...string) {
	server.t.Helper()
	var names []string
	for _, guest := range server.controller().Directory().ListExcludedGuests() {
		names = append(names, guest.Name)
	}
	if !slices.Equal(names, expectedNames) {
		server.t.Fatalf("the excluded guests are %q, expected %q", names, expectedNames)
	}
}

type recordResponse struct {
	Record      bingo.DrawRecord    `json:"record"`
	Attestation receipt.Attestation `json:"attestation"`
}

func (c *client) fetchRecord(round int) (response recordResponse) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.get(fmt.Sprint(recordPathPrefix, round))), &response); err != nil {
		c.t.Fatal(err)
	}
	return response
}

// readGuestState returns what a page shows once its board satisfies isReady.
func (c *client) readGuestState(isReady func(guestBoard) bool) (guestState, guestBoard) {
	c.t.Helper()
	s := c.openStream("/guest/state")
	board := waitForEvent(s, "board", isReady)
	s.Close()
	s = c.openStream("/guest/state")
	defer s.Close()
	return waitForEvent(s, "you", func(guestState) bool { return true }), board
}

func waitForStep(s *eventStream, step cutStep) cutMessage {
	s.t.Helper()
	return waitForEvent(s, "cut", func(message cutMessage) bool { return message.Step == step })
}

func (c *client) requireStatus(method, path string, body any, expectedStatus int, expectedText string) {
	c.t.Helper()
	if r := c.sendRequest(method, path, encodeJSON(body)); r.status != expectedStatus || !strings.Contains(r.body, expectedText) {
		c.t.Errorf("%s %s returns %d %.80q, expected %d with %q", method, path, r.status, r.body, expectedStatus, expectedText)
	}
}

func TestPhonesCutDeckAndFetchEveryRecord(t *testing.T) {
	const roundCount = 6 // enough for the first to be evicted
	server := newCutServer(t, "phones", "")
	ann, asleep := server.startPhone("Ann", 2), server.joinGuest("Bea", 1)
	for round := 1; round <= roundCount; round++ {
		server.requestRound(round)
		server.requireCut(round, "phones", 1, 0)
		if round == roundCount {
			server.callBallsUpTo(2)
			ann.readGuestState(func(b guestBoard) bool { return len(b.Balls) == 2 })
			if record := ann.fetchRecord(round).Record; record.SecretKey != nil || len(record.Balls) != 2 {
				t.Errorf("after 2 balls, the record has the balls %v and the key %v", record.Balls, record.SecretKey)
			}
		}
		server.callBallsUpTo(math.MaxInt)
	}
	you, board := ann.readGuestState(func(b guestBoard) bool { return b.Round == roundCount && b.Cut.HasSecretKey })
	last := ann.fetchRecord(roundCount)
	if code := bingo.FormatDrawCode(last.Record.Statement.ComputeDigest()); code != board.Cut.Code || !slices.Equal(last.Record.Balls, board.Balls) {
		t.Errorf("the record has code %s and balls %v, and the board has %s and %v", code, last.Record.Balls, board.Cut.Code, board.Balls)
	}
	if win, prize := last.Record.Wins[0], board.Prizes[0]; win.Ball != prize.Ball || !slices.Equal(win.Tickets, prize.TicketIndexes) {
		t.Errorf("the record has the win %+v, and the board has %+v", win, prize)
	}
	if !slices.EqualFunc(last.Attestation.Tickets, you.Tickets, slices.Equal) || !you.IsAskedToCut || you.FirstRound != 1 {
		t.Errorf("the attestation has the tickets %v, and the guest's state is %+v", last.Attestation.Tickets, you)
	}
	for round := 1; round <= roundCount; round++ {
		server.requireVerified(asleep.fetchRecord(round), "Bea", 1)
	}
	late := server.joinGuest("Cy", 1)
	server.requireVerified(late.fetchRecord(1), "Cy", 0)
	if you, _ := late.readGuestState(func(guestBoard) bool { return true }); you.FirstRound != roundCount+1 {
		t.Errorf("a late guest's first round is %d, expected %d", you.FirstRound, roundCount+1)
	}
}

func TestRecordRequestsAreValidated(t *testing.T) {
	server := newCutServer(t, "phones", "")
	ann := server.joinGuest("Ann", 1)
	server.playRounds(1, 1)
	ann.readGuestState(func(b guestBoard) bool { return b.Cut.HasSecretKey })
	server.newGuestClient().requireStatus("GET", "/guest/round/1", nil, http.StatusUnauthorized, "join first")
	for _, round := range []string{"0", "-1", "2", "4294967297"} {
		ann.requireStatus("GET", recordPathPrefix+round, nil, http.StatusNotFound, "has not begun")
	}
	ann.requireStatus("GET", "/guest/round/one", nil, http.StatusBadRequest, "expected a number")
	for accepted, expected := range map[string]string{"br, gzip;q=0.5": "gzip", "gzip;q=0": "", "identity": ""} {
		if actual := ann.sendRequest("GET", "/guest/round/1", nil, "Accept-Encoding", accepted).header.Get("Content-Encoding"); actual != expected {
			t.Errorf("for %q the encoding is %q, expected %q", accepted, actual, expected)
		}
	}
	uncut := newCutServer(t, "none", "")
	bea := uncut.joinGuest("Bea", 1)
	uncut.requestRound(1)
	uncut.requireCut(1, "none", 0, 0)
	bea.readGuestState(func(b guestBoard) bool { return b.Round == 1 })
	bea.requireStatus("GET", "/guest/round/1", nil, http.StatusNotFound, "do not cut")
}

func TestForgedAndLateAnswersChangeNothing(t *testing.T) {
	server := newCutServer(t, "phones", "")
	ann, bea, late := server.joinGuest("Ann", 1), server.joinGuest("Bea", 1), server.joinGuest("Cy", 1)
	annNonce, beaNonce, otherNonce := game.Hash{1}, game.Hash{2}, game.Hash{3}
	stream := ann.openStream("/guest/state")
	stream.readEvent("cut")
	bea.openStream("/guest/state").readEvent("cut")
	server.requestRound(1)
	begin := waitForStep(stream, commitStep).BeginID
	ann.post(commitPath, commitRequest{game.Hash{9}, bingo.HashNonce(otherNonce)})
	ann.post(commitPath, commitRequest{begin, bingo.HashNonce(annNonce)})
	ann.post(commitPath, commitRequest{begin, bingo.HashNonce(otherNonce)})
	bea.post(commitPath, commitRequest{begin, bingo.HashNonce(beaNonce)})

	statement := waitForStep(stream, revealStep).Statement
	expected := []dealing.Phone{{Guest: "Ann", Commitment: bingo.HashNonce(annNonce)}, {Guest: "Bea", Commitment: bingo.HashNonce(beaNonce)}}
	if phones := statement.Dealers[0].Phones; !slices.Equal(phones, expected) {
		t.Fatalf("the statement lists %v, expected %v", phones, expected)
	}
	if data := late.openStream("/guest/state").readEvent("cut"); string(data) != "null" {
		t.Errorf("a guest who is not listed is sent %.40s, expected null", data)
	}
	late.post(commitPath, commitRequest{begin, bingo.HashNonce(otherNonce)})
	late.post(revealPath, revealRequest{beaNonce}) // another guest's nonce does not count
	for _, path := range []string{commitPath, revealPath} {
		server.newGuestClient().requireStatus("POST", path, none{}, http.StatusUnauthorized, "join first")
		ann.requireRejection(path, map[string]string{"nonce": "12", "commitment": "12"}, "expected 64")
	}
	ann.requireRejection(commitPath, none{}, "commitment is missing")
	ann.requireRejection(revealPath, revealRequest{beaNonce}, "does not match")
	ann.post(revealPath, revealRequest{annNonce})
	ann.post(revealPath, revealRequest{annNonce})
	server.waitUntil(func(s bingoState) bool { return slices.Equal(s.AwaitedGuests, []string{"Bea"}) })
	bea.post(revealPath, revealRequest{beaNonce})
	server.requireCut(1, "phones", 2, 0)
	bea.post(revealPath, revealRequest{beaNonce})
	waitForStep(stream, "")
}

func TestOneGuestCannotUseUpAnothersAnswers(t *testing.T) {
	server := newCutServer(t, "phones", "")
	ann, bea := server.joinGuest("Ann", 1), server.startPhone("Bea", 1)
	for _, path := range []string{"/guest/count", revealPath} {
		for count := 0; ann.sendRequest("POST", path, []byte("{}")).status != http.StatusTooManyRequests; count++ {
			if count > 100*requestBurst {
				t.Fatalf("%d requests for %s were not limited", count, path)
			}
		}
	}
	for range cutAnswerBurst / 2 {
		bea.post(revealPath, revealRequest{})
	}
	server.requestRound(1)
	server.requireCut(1, "phones", 1, 0)
}

func TestTwoSilentPhonesForceDiceAndAreNotAskedAgain(t *testing.T) {
	t.Parallel()
	server := newCutServer(t, "phones", "")
	ann, bea, cy := server.startPhone("Ann", 1), server.startPhone("Bea", 1), server.startPhone("Cy", 1)
	bea.setMute(true)
	server.requestRound(1)
	cy.waitUntil(func() bool { return cy.revealCount == 1 })
	cy.setMute(true)
	statement := waitForStep(server.newGuestClient().openStream("/guest/state"), diceStep).Statement
	server.requireExcluded("Bea", "Cy")
	server.post("/api/game/cut", cutRequest{bingo.FormatDrawCode(statement.ComputeDigest()), "12345612"})
	server.requireCut(1, "dice", 0, 2)
	server.callBallsUpTo(math.MaxInt)

	server = server.restart()
	server.requireExcluded("Bea", "Cy")
	if you, _ := bea.readGuestState(func(guestBoard) bool { return true }); you.IsAskedToCut {
		t.Error("an excluded guest is told that it cuts")
	}
	server.post("/api/game/include", guestRequest{Name: "Cy"})
	for _, phone := range []*testPhone{ann, bea, cy} {
		phone.stop()
		startTestPhone(phone.client, phone.name)
	}
	server.requestRound(2)
	server.requireCut(2, "phones", 2, 0)
	server.requireExcluded("Bea")
}

func TestRestartBetweenCommitAndReveal(t *testing.T) {
	for _, doesAnswer := range []bool{true, false} {
		t.Run(fmt.Sprint("answers=", doesAnswer), func(t *testing.T) {
			t.Parallel()
			server := newCutServer(t, "phones", "")
			ann := server.startPhone("Ann", 1)
			ann.setMute(true)
			server.requestRound(1)
			ann.waitUntil(func() bool { return ann.revealCount == 1 })
			ann.setMute(!doesAnswer)
			server = server.restart()
			if doesAnswer {
				server.requireCut(1, "phones", 1, 0)
			} else {
				ann.waitUntil(func() bool { return ann.revealCount == 2 })
				ann.setMute(false)
				server.requireCut(1, "phones", 1, 1)
			}
			server.requireExcluded()
		})
	}
}

func TestTwoLaptopsCutAndServeDepartedSeatsGuest(t *testing.T) {
	host := newHostServer(t, 2)
	member := newTestServer(t, "bob", host)
	member.post("/api/join", joinRequest{Table: "friday", Nick: "bob"})
	host.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return len(s.Players) == 2 })
	ann, bea := host.startPhone("Ann", 1), member.startPhone("Bea", 3)
	host.requestRound(1)
	host.requireCut(1, "phones", 2, 0)
	host.callBallsUpTo(math.MaxInt)
	isKeyed := func(b guestBoard) bool { return b.Cut.HasSecretKey }
	_, annBoard := ann.readGuestState(isKeyed)
	you, beaBoard := bea.readGuestState(isKeyed)
	if annBoard.Cut != beaBoard.Cut {
		t.Errorf("the laptops show the cuts %+v and %+v", annBoard.Cut, beaBoard.Cut)
	}
	host.requireVerified(ann.fetchRecord(1), "Ann", 1)
	member.requireVerified(bea.fetchRecord(1), "Bea", 3)

	member.post("/api/leave", leaveRequest{})
	host.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return len(s.State.Custody.AbsentSeatIDs) == 1 })
	moved := host.newGuestClient()
	moved.post("/guest/recover", recoveryRequest{"Bea", you.Code})
	startTestPhone(moved, "Bea")
	host.requestRound(2)
	host.requireCut(2, "phones", 2, 0)
	host.callBallsUpTo(math.MaxInt)
	moved.readGuestState(func(b guestBoard) bool { return b.Round == 2 && isKeyed(b) })
	for round := 1; round <= 2; round++ {
		host.requireVerified(moved.fetchRecord(round), "Bea", 3)
	}
}

func TestDiceCutNeedsPresentCodeAndEnoughDigits(t *testing.T) {
	server := newCutServer(t, "dice", "")
	ann := server.startPhone("Ann", 1)
	server.requireRejection("/api/game/cut", cutRequest{"", "12345612"}, "")
	server.requestRound(1)
	statement := waitForStep(ann.openStream("/guest/state"), diceStep).Statement
	code := bingo.FormatDrawCode(statement.ComputeDigest())
	if _, board := ann.readGuestState(func(b guestBoard) bool { return b.Cut.IsRollDue }); board.Cut.Code != code {
		t.Errorf("the board has code %s, expected %s", board.Cut.Code, code)
	}
	ann.requireStatus("GET", "/guest/round/1", nil, http.StatusNotFound, "no deal of it is final")
	server.requireRejection("/api/game/cut", cutRequest{"0000", "12345612"}, "roll again")
	server.requireRejection("/api/game/cut", cutRequest{code, "1234 561"}, "8")
	server.requireRejection("/api/game/cut", cutRequest{code, "1234561x"}, "digit")
	server.post("/api/game/cut", cutRequest{code, " 1, 2, 3, 4 5 6\t1 2 "})
	server.requireCut(1, "dice", 0, 0)
	server.callBallsUpTo(math.MaxInt)
	_, board := ann.readGuestState(func(b guestBoard) bool { return b.Cut.HasSecretKey })
	response := ann.fetchRecord(1)
	server.requireVerified(response, "Ann", 1)
	if board.Cut.Digits != "12345612" || response.Record.Digits != board.Cut.Digits || board.Cut.Code != code {
		t.Errorf("the board has the cut %+v and the record the digits %q, expected %s and 12345612", board.Cut, response.Record.Digits, code)
	}
}

// check returns what a phone that has shown seen finds in a response.
func (r recordResponse) check(seen receipt.Seen) receipt.Result {
	statement := r.Record.Statement
	return receipt.CheckRound(&receipt.Round{SeriesID: statement.SeriesID, Number: statement.Round, Record: &r.Record, Attestation: &r.Attestation, Seen: seen})
}

// requireVerified checks a response, and that the server's seat attests ticketCount tickets of guest.
func (server *testServer) requireVerified(response recordResponse, guest string, ticketCount int) {
	server.t.Helper()
	if result := response.check(receipt.Seen{}); result.Status != receipt.Verified {
		server.t.Errorf("round %d is %s, expected verified: %+v", response.Record.Statement.Round, result.Status, result.Findings)
	}
	seatID := game.Hash(server.currentTable().SigningKey()[32:])
	if a := response.Attestation; a.SeatID != seatID || a.Guest != guest || len(a.Tickets) != ticketCount {
		server.t.Errorf("the attestation is %+v, expected %d tickets of %s from seat %s", a, ticketCount, guest, seatID)
	}
}

func TestHostCheatsAreCaught(t *testing.T) {
	for _, test := range []struct {
		kind        cheat.Kind
		redealCount int
		expected    []receipt.Finding
	}{
		{cheat.Ball, 0, []receipt.Finding{{Kind: receipt.WrongBall, IsSigned: true}}},
		{cheat.GuestTicket, 0, []receipt.Finding{{Kind: receipt.TicketMissing}}},
		{cheat.Redeal, 1, nil},
	} {
		t.Run(string(test.kind), func(t *testing.T) {
			server := newCutServer(t, "phones", test.kind)
			ann := server.startPhone("Ann", 2)
			server.requestRound(1)
			server.requireCut(1, "phones", 1, test.redealCount)
			server.callBallsUpTo(math.MaxInt)
			you, board := ann.readGuestState(func(b guestBoard) bool { return b.Cut.HasSecretKey })
			findings := ann.fetchRecord(1).check(receipt.Seen{Tickets: you.Tickets, Balls: board.Balls}).Findings
			if len(you.Tickets) != 2 || !slices.EqualFunc(findings, test.expected, func(a, b receipt.Finding) bool { return a.Kind == b.Kind && a.IsSigned == b.IsSigned }) {
				t.Errorf("%d tickets are shown with the findings %+v, expected 2 with %+v", len(you.Tickets), findings, test.expected)
			}
			ann.waitUntil(func() bool { return ann.revealCount == 1+test.redealCount })
		})
	}
}
