package chess_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node/sim"
)

func TestCommandForEarlierPositionIsRejected(t *testing.T) {
	m := newMatch(t, 0)
	machine := m.player(white).Machine
	start := buildState(machine)
	m.play("e4 e5")
	otherRound := buildState(machine).NewCommand(chess.Resign, "")
	otherRound.Round++
	for command, expected := range map[chess.Command]error{
		start.NewCommand(chess.Move, "d4"): chess.ErrStalePosition,
		otherRound:                         chess.ErrStalePosition,
		buildState(machine).NewCommand(chess.Offer, ""): chess.ErrOfferNeedsMove,
	} {
		if err := machine.SubmitCommand(command); !errors.Is(err, expected) {
			t.Errorf("%+v: got %v, expected %v", command, err, expected)
		}
	}
	if err := machine.SubmitCommand(start.NewCommand(chess.Resign, "")); err != nil {
		t.Fatalf("a resignation from an earlier ply: %v", err)
	}
	m.player(white).Step()
	m.expectResult("0-1 resignation")
}

func TestMoveDeadlineRestartsWithEachMove(t *testing.T) {
	m := newMatch(t, 0).play("e4")
	first := buildState(m.watcher().Machine)
	if later := buildState(m.runFor(5 * time.Second).watcher().Machine); first.MoveDeadline.IsZero() || !later.MoveDeadline.Equal(first.MoveDeadline) {
		t.Fatalf("the deadline went from %v to %v with no move", first.MoveDeadline, later.MoveDeadline)
	}
	second := buildState(m.play("e5").watcher().Machine)
	if gap := second.MoveDeadline.Sub(first.MoveDeadline); gap < 5*time.Second || gap > 6*time.Second {
		t.Errorf("the deadlines are %v apart, expected 5s to 6s", gap)
	}
	for offset, expected := range map[time.Duration]time.Duration{-time.Second: time.Second, time.Second: 0} {
		if got := second.ComputeTimeLeft(second.MoveDeadline.Add(offset)); got != expected {
			t.Errorf("at %v from the deadline, %v is left, expected %v", offset, got, expected)
		}
	}
}

func TestAutoPlayFinishesGame(t *testing.T) {
	m := newMatch(t, 0)
	for _, n := range m.Nodes[:2] {
		if err := n.Machine.SubmitCommand(chess.AutoPlay{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := m.Run(time.Hour, m.IsDone); err != nil {
		t.Fatal(err)
	}
	if v := buildState(m.watcher().Machine).Verdict; v == nil || v.Status != game.Finished || len(v.Convicted) > 0 {
		t.Errorf("the verdict is %+v, expected a finished game with no conviction", v)
	}
}

func TestPreviousSummaryFollowsALaterConviction(t *testing.T) {
	m := newMatch(t, 0, func(c *sim.Config) { c.Charter.RoundCount = 2 }).play("f3 e5 g4 Qh4").runFor(time.Second)
	m.MayFork = true
	requireSummary := func(expectedSuffix string) {
		t.Helper()
		if summary := buildState(m.watcher().Machine).PreviousSummary; !strings.HasSuffix(summary, expectedSuffix) {
			t.Fatalf("the previous summary is %q, expected the suffix %q", summary, expectedSuffix)
		}
	}
	requireSummary("by checkmate")
	opening := m.findTurn(0)
	firstWhite := m.Nodes[slices.IndexFunc(m.Nodes, func(n *sim.Node) bool { return n.Secret.ID() == m.findTurn(1).Author })]
	forged := m.forgeTurn(opening, chess.Turn{Action: chess.Move, Move: "e2e4"})
	m.inject(firstWhite.Secret.Sign(opening.Scope, game.UnsignedMessage{StepID: forged.StepID, Refs: forged.Refs, Body: forged.Body}))
	requireSummary("by forfeit, for signing both ways")
}
