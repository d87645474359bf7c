package bingo_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// TestAudienceSchedules is TestSchedules and TestCoalitionSchedules with an audience cut.
func TestAudienceSchedules(t *testing.T) {
	runSeeds(t, func(seed uint64) error {
		method := []dealing.CutMethod{dealing.CutByPhones, dealing.CutByPhones, dealing.CutByDice}[seed%3]
		if seed/3%2 == 1 {
			return runCoalitionSchedule(seed, method)
		}
		_, err := runCrashSchedule(seed, method)
		return err
	})
}

// playAndCheckCut plays to the end, and checks the last round's record and cut.
func (tb *testTable) playAndCheckCut(t *testing.T, expected bingo.CutSummary) *bingo.Verdict {
	t.Helper()
	v := tb.playToVerdict(t)
	requireVerdict(t, v, game.Finished, nil, []string{})
	if err := tb.room.checkRecord(tb.Nodes[0].Table(), v.Round); err != nil {
		t.Fatal(err)
	}
	expected.Code = bingo.FormatDrawCode(must.Get(bingo.QueryDrawRecord(v.Round)(tb.Nodes[0].Table())).Statement.ComputeDigest())
	if dealt := listEvents[bingo.Dealt](tb.Nodes[0]); v.Cut != expected || dealt[len(dealt)-1].Cut != expected {
		t.Fatalf("the verdict has the cut %+v and the event %+v, expected %+v", v.Cut, dealt[len(dealt)-1].Cut, expected)
	}
	return v
}

func listEvents[E game.Event](n *sim.Node) (events []E) {
	for _, event := range n.Events {
		if typed, isMatch := event.(E); isMatch {
			events = append(events, typed)
		}
	}
	return events
}

func TestEverySeatsPhonesCutTheDeck(t *testing.T) {
	for _, seatCount := range []int{1, 2, 5} {
		tb := newTable(tableSetup{seatCount: seatCount, cutMethod: dealing.CutByPhones})
		tb.playAndCheckCut(t, bingo.CutSummary{Method: "phones", PhoneCount: seatCount * phonesPerSeat})
	}
}

func TestSeatCommitsWithoutPhonesThatMissTheWindow(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 2, cutMethod: dealing.CutByPhones})
	tb.answerRequests = func(n *sim.Node) { tb.room.submit(n, bingo.SetAudience{IsPresent: true}) }
	tb.playAndCheckCut(t, bingo.CutSummary{Method: "phones"})
	if elapsed := tb.Elapsed(); elapsed < dealing.CommitWindow || elapsed > dealing.CommitWindow+messageTimeout {
		t.Errorf("the round took %v, expected little more than the window of %v", elapsed, dealing.CommitWindow)
	}
}

func TestMissingNonceDropsTheDealAndNamesTheGuest(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 3, cutMethod: dealing.CutByPhones})
	silentGuest := formatGuest("bob", 1)
	tb.room.isSilent = func(guest string, s *bingo.DrawStatement) bool { return guest == silentGuest && s.Ballot == 0 }
	v := tb.playAndCheckCut(t, bingo.CutSummary{Method: "phones", PhoneCount: 3 * phonesPerSeat, RedealCount: 1})
	if len(v.Dropped) != 1 || !slices.Equal(v.Dropped[0].SilentGuests, []string{silentGuest}) || len(v.Dropped[0].Unsealed) > 0 || len(v.LeftOut) > 0 {
		t.Errorf("the dropped deals are %+v, and %v are left out; expected one that names %s, and no seat", v.Dropped, v.LeftOut, silentGuest)
	}
}

func TestDiceAreCompulsoryAfterTwoDrops(t *testing.T) {
	for _, seatCount := range []int{1, 3} {
		tb := newTable(tableSetup{seatCount: seatCount, roundCount: 2, cutMethod: dealing.CutByPhones, callerTimeout: 3 * time.Second})
		tb.room.isSilent = func(guest string, s *bingo.DrawStatement) bool {
			return s.Round == 1 && guest == formatGuest("alice", 0)
		}
		tb.playAndCheckCut(t, bingo.CutSummary{Method: "phones", PhoneCount: seatCount * phonesPerSeat})
		first, due := listVerdicts(tb.Nodes[0])[0].Cut, listEvents[bingo.CutDue](tb.Nodes[seatCount-1])
		if expected := (bingo.CutSummary{Method: "dice", Code: first.Code, Digits: rolledDigits, RedealCount: 2}); first != expected || len(due) != 1 || due[0].Code != first.Code {
			t.Errorf("round 1 has the cut %+v after the events %+v, expected %+v", first, due, expected)
		}
	}
}

func TestSeatsRefuseAThirdDealForPhones(t *testing.T) {
	keepPhones := rewriteOutbox(func(_ *game.Table, m game.UnsignedMessage) []game.UnsignedMessage {
		if m.Kind == dealing.KindBegin {
			m.Body = bingo.RemoveDice(m.Body)
		}
		return []game.UnsignedMessage{m}
	})
	tb := newTable(tableSetup{seatCount: 3, callerCount: 2, cutMethod: dealing.CutByPhones, cheats: map[int]game.OutboxMiddleware{0: keepPhones}})
	tb.room.isSilent = func(guest string, s *bingo.DrawStatement) bool {
		return guest == formatGuest("alice", 0) && s.Ballot < 2
	}
	tb.playAndCheckCut(t, bingo.CutSummary{Method: "dice", Digits: rolledDigits, RedealCount: 2})
}

func TestWithheldShuffleCostsPhonesNoThirdReveal(t *testing.T) {
	var withheld game.UnsignedMessage
	withholdShuffle := rewriteOutbox(func(_ *game.Table, m game.UnsignedMessage) []game.UnsignedMessage {
		if m.Kind == dealing.KindShuffle && m.Ballot == 0 {
			withheld = m
			return nil
		}
		return []game.UnsignedMessage{m}
	})
	tb := newTable(tableSetup{seatCount: 3, cutMethod: dealing.CutByPhones, cheats: map[int]game.OutboxMiddleware{2: withholdShuffle}})
	alice := tb.Nodes[0]
	tb.room.isSilent = func(guest string, _ *bingo.DrawStatement) bool { return guest == formatGuest("alice", 0) }
	tb.room.hasNoDice = true
	tb.runUntil(t, callerTimeout, func() bool { return len(listEvents[bingo.CutDue](alice)) > 0 })
	tb.Nodes[2].Kill()
	alice.Deliver(tb.Nodes[2].Secret.Sign(alice.Table().Scope(), withheld))
	tb.room.hasNoDice = false
	if v := tb.playToVerdict(t); v.Status != game.Finished || len(v.Dropped) != 3 || v.Dropped[0].SilentGuests != nil {
		t.Errorf("the round is %s after the dropped deals %+v, expected three, and no guest named for the first", v.Summary(), v.Dropped)
	}
}

func TestNoCutIsOpenedBeforeTheDiceAreEntered(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 3, cutMethod: dealing.CutByDice})
	alice, bob := tb.Nodes[0], tb.Nodes[1]
	tb.room.hasNoDice = true
	tb.runUntil(t, 20*messageTimeout, nil)
	if slices.ContainsFunc(bob.Table().Messages(), func(m *game.Message) bool { return m.Kind == dealing.KindSeal || m.Kind == dealing.KindLate }) {
		t.Fatal("a seat has sent a Seal or a Late while the room rolls the dice")
	}
	if err := bob.SubmitCommand(bingo.CutDeck{Digits: rolledDigits}); !errors.Is(err, bingo.ErrNotCaller) {
		t.Errorf("a player's cut gives %v, expected %v", err, bingo.ErrNotCaller)
	}
	for expected, command := range map[string]bingo.CutDeck{"has 7 digits": {Digits: "1234567"}, "roll again": {Digits: rolledDigits, Code: "other"}} {
		if err := alice.SubmitCommand(command); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%+v gives %v, expected %q", command, err, expected)
		}
	}
	if err := alice.SubmitCommand(bingo.CutDeck{Digits: "66666666"}); err != nil {
		t.Fatal(err)
	}
	if err := alice.SubmitCommand(bingo.CutDeck{Digits: rolledDigits}); !errors.Is(err, bingo.ErrCutNotDue) {
		t.Errorf("a second cut gives %v, expected %v", err, bingo.ErrCutNotDue)
	}
	tb.playAndCheckCut(t, bingo.CutSummary{Method: "dice", Digits: "66666666"})
}

func TestCallerWhoWithholdsTheCutIsReplaced(t *testing.T) {
	withholdCut := rewriteOutbox(func(_ *game.Table, m game.UnsignedMessage) []game.UnsignedMessage {
		return slices.DeleteFunc([]game.UnsignedMessage{m}, func(m game.UnsignedMessage) bool { return m.Kind == dealing.KindCut })
	})
	tb := newTable(tableSetup{seatCount: 3, callerCount: 2, cutMethod: dealing.CutByDice, cheats: map[int]game.OutboxMiddleware{0: withholdCut}})
	if v := tb.playToVerdict(t); v.Status != game.Finished || v.Cut.Digits != rolledDigits {
		t.Errorf("the round is %s with the cut %+v, expected it to finish under the next caller", v.Summary(), v.Cut)
	}
}

func TestEachNonceAndDigitChangesTheOrder(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 2, cutMethod: dealing.CutByPhones, format: ticket.Format{Style: ticket.Classic, Deck: 24}})
	tb.playToVerdict(t)
	for name, edit := range map[string]func(*bingo.DrawRecord){
		"a nonce":      func(r *bingo.DrawRecord) { r.Openings[1].Nonces = []game.Hash{r.Openings[1].Nonces[0], {}} },
		"a seat's cut": func(r *bingo.DrawRecord) { r.Openings[0].Cut[31] ^= 1 },
		"the digits":   func(r *bingo.DrawRecord) { r.Digits = "0" },
		"a prize": func(r *bingo.DrawRecord) {
			r.Statement.Prizes = []bingo.Prize{{Pattern: r.Statement.Prizes[0].Pattern, Award: "ham"}}
		},
	} {
		record := must.Get(bingo.QueryDrawRecord(1)(tb.Nodes[0].Table()))
		order := record.ComputeDrawOrder()
		edit(record)
		if slices.Equal(order, record.ComputeDrawOrder()) {
			t.Errorf("%s does not change the order", name)
		}
	}
}

func TestDeckKeyIsPublishedOnlyAfterTheLastPrize(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 3, cutMethod: dealing.CutByPhones, pace: messageTimeout / 10})
	tb.onSend = func(n *sim.Node, m *game.Message) {
		if m.Kind == bingo.KindKeyShare && n.Table().ComputeProgress(1).Status != game.Finished {
			t.Errorf("%s publishes a key share during the draw", n.Nick)
		}
	}
	tb.playAndCheckCut(t, bingo.CutSummary{Method: "phones", PhoneCount: 3 * phonesPerSeat})
}

func TestDeckKeyIsPublishedAfterAMajorityHasLeft(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 3, cutMethod: dealing.CutByPhones, pace: messageTimeout / 2, format: ticket.Format{Style: ticket.Classic, Deck: 24}})
	tb.runUntil(t, callerTimeout, func() bool { return len(tb.ballsByRound[1]) > 1 })
	for _, n := range tb.Nodes[1:] {
		if err := n.SubmitCommand(game.Leave{}); err != nil {
			t.Fatal(err)
		}
	}
	tb.playAndCheckCut(t, bingo.CutSummary{Method: "phones", PhoneCount: 3 * phonesPerSeat})
}

func TestRestartedSeatAsksForTheSameNoncesAgain(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 2, cutMethod: dealing.CutByPhones})
	bob, hasRestarted := tb.Nodes[1], false
	tb.room.isSilent = func(guest string, _ *bingo.DrawStatement) bool {
		return guest == formatGuest("bob", 1) && !hasRestarted
	}
	tb.runUntil(t, 2*messageTimeout, nil)
	bob.Kill()
	hasRestarted = true
	bob.Start()
	tb.playAndCheckCut(t, bingo.CutSummary{Method: "phones", PhoneCount: 2 * phonesPerSeat})
}

func TestEvictedRoundHasItsRecord(t *testing.T) {
	tb := newTable(tableSetup{seatCount: 2, roundCount: 8, cutMethod: dealing.CutByPhones})
	tb.playToVerdict(t)
	table := tb.Nodes[1].Table()
	if slices.ContainsFunc(table.Messages(), func(m *game.Message) bool { return m.Round == 1 }) {
		t.Fatal("round 1 is not evicted")
	}
	if err := tb.room.checkRecord(table, 1); err != nil {
		t.Error(err)
	}
	for _, round := range []int{-1, 0, 9} {
		if _, err := bingo.QueryDrawRecord(round)(table); err == nil {
			t.Errorf("round %d has a record", round)
		}
	}
}
