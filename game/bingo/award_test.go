package bingo_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// A heldTable is a hosted table whose first seat calls until a winner is held.
type heldTable struct {
	*testTable
	t         *testing.T
	host      *sim.Node
	ballLimit int
}

func newHeldTable(t *testing.T, s tableSetup, prizes ...bingo.Prize) *heldTable {
	h := &heldTable{t: t, ballLimit: ticket.MaxDeck}
	s.isHosted, s.format = true, ticket.Ball75.Format()
	s.beforeStep = func(n *sim.Node) {
		if n.Index == 0 {
			_ = n.Machine.SubmitCommand(bingo.SetHoldWinners{IsEnabled: true}) // a seat accepts any setting
			(&scriptedHost{plan: hostPlan{round: 1, prizes: prizes, ballCount: h.ballLimit}}).submitCommands(n.Machine)
		}
	}
	h.testTable = newTable(s)
	h.host = h.Nodes[0]
	h.OnEvent = func(*sim.Node, game.Event) {} // checkResult knows only full tickets
	return h
}

func readRound(n *sim.Node) *bingo.RoundState {
	return n.Machine.BuildSnapshot().State.(*bingo.State).LatestRound
}

// playUntilHeld returns the round once every seat shows it as held.
func (h *heldTable) playUntilHeld() *bingo.RoundState {
	h.t.Helper()
	h.runUntil(h.t, 20*messageTimeout, nil)
	for _, n := range h.Nodes {
		if s := readRound(n); !s.IsHeld || s.Phase != bingo.PhasePlaying || len(listVerdicts(n)) > 0 {
			h.t.Fatalf("%s is in phase %s with %d verdicts, expected a held round", n.Nick, s.Phase, len(listVerdicts(n)))
		}
	}
	return readRound(h.host)
}

func (h *heldTable) submit(command game.Command) {
	h.t.Helper()
	if err := h.host.SubmitCommand(command); err != nil {
		h.t.Fatalf("%+v: %v", command, err)
	}
}

// findFirstComplete returns the first call at which a ticket outside excluded shows a pattern, and its holders.
func findFirstComplete(v *bingo.Verdict, pattern ticket.Pattern, excluded []int) (call int, holders []string) {
	balls := v.ListCalledBalls()
	for call = 1; call <= len(balls); call++ {
		for index, t := range v.Tickets {
			if !slices.Contains(excluded, index) && t.Numbers.CountMissing(pattern, ticket.NewDraw(ticket.MaxDeck, balls[:call])) == 0 {
				holders = append(holders, t.Holder)
			}
		}
		if holders != nil {
			return call, holders
		}
	}
	return 0, nil
}

func TestHeldWinnerKeepsTheKeySecretUntilTheRoundIsClosed(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 3})
	held := h.playUntilHeld()
	if slices.ContainsFunc(h.host.Table().Messages(), func(m *game.Message) bool { return m.Kind == bingo.KindKeyShare }) {
		t.Error("a key share is published before the round is closed")
	}
	h.submit(bingo.CloseRound{Round: 1})
	if v := h.playToVerdict(t); !slices.Equal(v.Awarded, v.Winners) || !slices.Equal(v.Balls, held.Balls) || v.FurtherBalls != nil || v.IsCancelled {
		t.Errorf("the verdict awards %v after the further balls %v, expected the winners %v", v.Awarded, v.FurtherBalls, v.Winners)
	}
}

func TestPassOverGoesOnToTheNextTicketAndKeepsTheWinners(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 5, watcherCount: 1})
	first := h.playUntilHeld().Prizes[0]
	h.submit(bingo.PassOverTickets{Round: 1, TicketIndexes: first.Tickets})
	if err := h.host.SubmitCommand(bingo.CloseRound{Round: 1}); !errors.Is(err, bingo.ErrAwardsPending) {
		t.Errorf("closing during a pass-over gives %v, expected %v", err, bingo.ErrAwardsPending)
	}
	if second := h.playUntilHeld().Prizes[0]; second.Ball <= first.Ball || len(second.PassedOver) != len(first.Tickets) || second.DeckWin.Ball != first.Ball {
		t.Fatalf("after the pass-over the prize is %+v; before it was %+v", second, first)
	}
	h.submit(bingo.CloseRound{Round: 1})
	h.playToVerdict(t)
	for _, n := range h.Nodes {
		v := listVerdicts(n)[0]
		call, holders := findFirstComplete(v, first.Pattern, first.Tickets)
		if !slices.Equal(v.Winners, first.Winners) || len(v.Balls) != first.Ball || !slices.Equal(v.Awarded, holders) || len(v.ListCalledBalls()) != call {
			t.Errorf("%s reads %q, expected the winners %v and an award to %v on call %d", n.Nick, v.Summary(), first.Winners, holders, call)
		}
		if v.DroppedHash == (game.Hash{}) {
			t.Error("the audit code does not cover the pass-over")
		}
	}
}

func TestPassingOverEveryTicketAwardsNothing(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 1})
	h.playUntilHeld()
	h.submit(bingo.PassOverTickets{Round: 1, TicketIndexes: []int{0}})
	h.playUntilHeld()
	h.submit(bingo.CloseRound{Round: 1})
	if v := h.playToVerdict(t); len(v.Awarded) > 0 || !strings.Contains(v.Summary(), "awarded to nobody") {
		t.Errorf("the verdict is %q, expected no award", v.Summary())
	}
}

func TestCancelledRoundRecordsItsWinnersAndAwardsNothing(t *testing.T) {
	uncancelled := newHeldTable(t, tableSetup{seatCount: 3}).playUntilHeld()
	h := newHeldTable(t, tableSetup{seatCount: 3})
	h.ballLimit = 3
	h.runUntil(t, 10*messageTimeout, nil)
	if err := h.host.SubmitCommand(bingo.CancelRound{Round: 1}); !errors.Is(err, bingo.ErrNoCancelReason) {
		t.Errorf("a cancellation without a reason gives %v", err)
	}
	h.submit(bingo.CancelRound{Round: 1, Reason: "wrong prize"})
	v := h.playToVerdict(t)
	if !v.IsCancelled || v.CancelReason != "wrong prize" || len(v.Awarded) > 0 || !slices.Equal(v.Winners, uncancelled.Prizes[0].Winners) || !slices.Equal(v.Balls, uncancelled.Balls) {
		t.Errorf("the verdict is %q with the award %v, expected the would-be winners %v", v.Summary(), v.Awarded, uncancelled.Prizes[0].Winners)
	}
}

func TestSeatsShareNoBallBeyondTheLastAward(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 3})
	ballCount := len(h.playUntilHeld().Balls)
	h.Nodes[1].Deliver(h.host.Secret.Sign(h.host.Table().Scope(), game.UnsignedMessage{Round: 1, Kind: bingo.KindCall, Index: uint32(ballCount + 1)}))
	h.onSend = func(n *sim.Node, m *game.Message) {
		if m.Kind == bingo.KindShare || m.Kind == bingo.KindKeyShare {
			t.Errorf("%s lets the caller see the next ball before it decides on a pass-over", n.Nick)
		}
	}
	h.playUntilHeld()
}

func TestAnnotationAfterTheKeyChangesNoAward(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 3, callerCount: 2})
	h.playUntilHeld()
	h.submit(bingo.CloseRound{Round: 1})
	v, table := h.playToVerdict(t), h.Nodes[2].Table()
	for _, forger := range h.Nodes[:2] {
		h.Nodes[2].IsHonest, forger.IsHonest = false, false
		h.Nodes[2].Deliver(forger.Secret.Sign(table.Scope(), game.UnsignedMessage{
			Round: 1, Kind: bingo.KindAnnotation, Refs: []game.Hash{v.ResultHash}, Body: wire.Encode(bingo.Annotation{CancelReason: "too late"}),
		}))
		if after := table.BuildReport(1).(*bingo.Verdict); after.IsCancelled || !slices.Equal(after.Awarded, v.Awarded) {
			t.Errorf("%s cancels a closed round: %s", forger.Nick, after.Summary())
		}
	}
}

func TestOnlyThePresentCallerAnnotates(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 3, callerCount: 2})
	h.playUntilHeld()
	table, bob := h.host.Table(), h.Nodes[1]
	bob.Kill()
	h.host.Deliver(bob.Secret.Sign(table.Scope(), game.UnsignedMessage{
		Round: 1, Kind: bingo.KindAnnotation, Refs: []game.Hash{table.BuildReport(1).BaseVerdict().ResultHash}, Body: wire.Encode(bingo.Annotation{CancelReason: "not mine"}),
	}))
	h.runUntil(t, 5*messageTimeout, nil)
	h.submit(bingo.CloseRound{Round: 1})
	if v := h.playToVerdict(t); v.IsCancelled {
		t.Errorf("a seat that is not the caller cancels the round: %s", v.Summary())
	}
}

func TestNeitherOfTwoSeatsUndoesTheCloseByItsVote(t *testing.T) {
	voteForNone := rewriteOutbox(func(_ *game.Table, m game.UnsignedMessage) []game.UnsignedMessage {
		if m.Kind == bingo.KindKeyShare {
			m.Refs = m.Refs[:1]
		}
		return []game.UnsignedMessage{m}
	})
	for seat := range 2 {
		h := newHeldTable(t, tableSetup{seatCount: 2, cheats: map[int]game.OutboxMiddleware{seat: voteForNone}})
		h.playUntilHeld()
		h.submit(bingo.CancelRound{Round: 1, Reason: "rain"})
		if v := h.playToVerdict(t); !v.IsCancelled {
			t.Errorf("seat %d undoes the cancellation once it has the key: %s", seat+1, v.Summary())
		}
	}
}

func TestSeatsCloseARoundWhoseHostHasGone(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 3})
	held := h.playUntilHeld()
	h.host.Kill()
	if v := h.playToVerdict(t); v.Status != game.Finished || !slices.Equal(v.Awarded, held.Prizes[0].Winners) {
		t.Errorf("the round is %q, expected an award to %v", v.Summary(), held.Prizes[0].Winners)
	}
}

func TestForcedCloseDoesNotAbandonAHeldWinner(t *testing.T) {
	h := newHeldTable(t, tableSetup{seatCount: 2, roundCount: 2})
	held := h.playUntilHeld()
	h.Nodes[1].Kill()
	h.submit(bingo.CloseRound{Round: 1})
	h.runUntil(t, callerTimeout, func() bool { return h.host.Machine.BuildSnapshot().MissingNicks != nil })
	h.submit(game.Continue{})
	h.runUntil(t, 10*messageTimeout, nil)
	if verdicts := listVerdicts(h.host); len(verdicts) != 1 || verdicts[0].Status != game.Finished || !slices.Equal(verdicts[0].Awarded, held.Prizes[0].Winners) {
		t.Fatalf("the verdicts are %+v, expected one that is finished", verdicts)
	}
	if next := h.host.Machine.BuildSnapshot().State.(*bingo.State).Host.NextRound; next != 2 {
		t.Errorf("the host can start round %d, expected 2", next)
	}
}

func TestPrizeComesIntoPlayWhenTheOneBeforeIsWon(t *testing.T) {
	patterns := ticket.Ball75.Patterns()
	blackout, line := bingo.Prize{Pattern: ticket.Pattern{Name: "blackout"}}, bingo.Prize{Pattern: patterns[0]}
	prizes := newHeldTable(t, tableSetup{seatCount: 3}, blackout, line).playUntilHeld().Prizes
	if prizes[1].Ball != prizes[0].Ball || len(prizes[1].Tickets) != 3 {
		t.Errorf("the line is won on call %d by %v, expected all three tickets on call %d, with the blackout", prizes[1].Ball, prizes[1].Winners, prizes[0].Ball)
	}
}

func TestJackpotIsWonOnlyWithinItsCalls(t *testing.T) {
	prize := bingo.Prize{Pattern: ticket.Pattern{Name: "blackout"}, Jackpot: "100"}
	for calls, expected := range map[int]bool{24: false, 75: true} {
		prize.JackpotCalls = calls
		if won := newHeldTable(t, tableSetup{seatCount: 1}, prize).playUntilHeld().Prizes[0]; won.HasJackpot != expected {
			t.Errorf("a win on call %d has the jackpot for %d calls: %t", won.Ball, calls, won.HasJackpot)
		}
	}
}

func TestConvictedWinnerIsPassedOverWithoutAHost(t *testing.T) {
	passOverCount := 0
	for seed := range uint64(12) {
		s := tableSetup{seed: seed, seatCount: 3, format: ticket.Format{Style: ticket.Classic, Deck: 24}, cheats: map[int]game.OutboxMiddleware{1: newCheat(cheat.Winner)}}
		if seed%2 == 1 {
			s.pace = messageTimeout / 10
		}
		v := newTable(s).playToVerdict(t)
		if _, holders := findFirstComplete(v, v.Prizes[0].Pattern, []int{1}); len(holders) == 0 || !slices.Equal(v.Awarded, holders) {
			t.Errorf("seed %d: %s; expected an award to %v", seed, v.Summary(), holders)
		}
		if slices.Equal(v.Winners, []string{"bob"}) {
			passOverCount++
		}
	}
	if passOverCount < 2 {
		t.Errorf("the cheat won alone %d times, too few to test a pass-over", passOverCount)
	}
}
