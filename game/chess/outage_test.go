package chess_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node/sim"
)

// restartWithoutFirstMove has White play f3, lose it from its log, and restart
// during an outage of 5 s.
func restartWithoutFirstMove(t *testing.T) (*match, *sim.Node) {
	m := newMatch(t, 0).play("f3")
	n := m.player(white)
	if lostCount := n.KillWithStaleLog(1); lostCount != 1 {
		t.Fatalf("the log lost %d messages, expected 1", lostCount)
	}
	m.StartOutage(5 * time.Second)
	n.Start()
	return m.runFor(4 * time.Second), n
}

func TestMoveLostFromLogIsRecovered(t *testing.T) {
	m, n := restartWithoutFirstMove(t)
	err := submitCommand(n.Machine, chess.Command{Action: chess.Move, Move: "e4"})
	if !errors.Is(err, game.ErrNeedsSync) || buildState(n.Machine).CanMove {
		t.Fatalf("before the sync, a move gives %v and Due is %v", err, buildState(n.Machine).CanMove)
	}
	m.runFor(3 * time.Second).play("e5 g4 Qh4#").expectResult("0-1 checkmate")
}

func TestSkippingSyncWithStaleLogConvictsSeat(t *testing.T) {
	m, n := restartWithoutFirstMove(t)
	n.IsHonest = false
	_ = n.SubmitCommand(game.Continue{})
	m.submit(white, chess.Move, "e4").runFor(3 * time.Second).expectResult("0-1 equivocate")
}

// Black moves in time, but the witness has only White's Demand when the fault begins.
func TestOutageAndSuspendDoNotUseUpGrace(t *testing.T) {
	for name, injectFault := range map[string]func(*match){
		"outage":  func(m *match) { m.StartOutage(moveTimeout) },
		"suspend": func(m *match) { m.Nodes[2].Suspend(moveTimeout) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 1).play("f3").runFor(moveTimeout + messageTimeout/10)
			injectFault(m)
			m.submit(black, chess.Move, "e5").runFor(moveTimeout + 2*messageTimeout)
			if lateID := m.signLate(2, 2).ID; !m.Nodes[2].Table().IsMissing(lateID) {
				t.Fatal("the witness signed Late")
			}
			m.play("g4 Qh4#").expectResult("0-1 checkmate")
		})
	}
}
