package chess_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func setThreeGames(c *sim.Config) { c.Charter.RoundCount = 3 }

func (m *match) submitTableCommand(n *sim.Node, command game.Command) *match {
	m.t.Helper()
	if err := n.SubmitCommand(command); err != nil {
		m.t.Fatalf("%s: %s: %v", n.Nick, command.CommandName(), err)
	}
	return m
}

// requireGames requires that every running node is done without a timeout, and that
// its transcript is complete with games that ended for these reasons.
func (m *match) requireGames(reasons ...string) {
	m.t.Helper()
	m.runFor(messageTimeout / 2)
	for _, n := range m.Nodes {
		if !n.IsUp() {
			continue
		}
		result, err := game.Audit(strings.NewReader(string(n.Transcript())), games)
		var actual []string
		for _, report := range result.Reports {
			actual = append(actual, report.BaseVerdict().Reason)
		}
		if err != nil || !n.Machine.IsDone() || result.Status != game.AuditComplete || !slices.Equal(actual, reasons) {
			m.t.Fatalf("%s: done %t, audit %s (%v) with %q; expected done and complete with %q", n.Nick, n.Machine.IsDone(), result.Status, err, actual, reasons)
		}
	}
}

func TestLeaveResignsAndEndsTheMatch(t *testing.T) {
	for witnessCount := range 3 {
		for _, colour := range []board.Colour{board.White, board.Black} {
			m := newMatch(t, witnessCount, setThreeGames).play("e4 e5")
			leaver := m.player(colour)
			m.submitTableCommand(leaver, game.Leave{}).requireGames(chess.ByResignation)
			if _, v := expectSettlement(t, m.watcher().Table(), 1); leaver.IsUp() || v.Winner == leaver.Nick {
				t.Errorf("%s wins, and the leaver %s is up: %t", v.Winner, leaver.Nick, leaver.IsUp())
			}
			if _, err := chess.QueryPGN(2)(m.watcher().Table()); err == nil {
				t.Error("the unplayed game 2 has a PGN")
			}
		}
	}
}

func TestLeaveAtAnyStepOfAnOpening(t *testing.T) {
	for _, kind := range []game.Kind{chess.KindCommit, chess.KindReveal, chess.KindOpening} {
		for index := range 4 {
			m := newMatch(t, 1, setThreeGames).play("f3 e5 g4")
			leaver, sender := m.Nodes[index%2], m.Nodes[index/2]
			m.OnSend = func(n *sim.Node, message *game.Message) {
				if n == sender && message.Round == 2 && message.Kind == kind {
					m.ScheduleAfter(0, func() {
						if leaver.IsUp() {
							m.submitTableCommand(leaver, game.Leave{})
						}
					})
				}
			}
			reasons := []string{string(board.Checkmate)}
			if m.play("Qh4#").watcher().Table().ComputeProgress(2).IsCommitted {
				reasons = append(reasons, chess.ByResignation)
			}
			m.requireGames(reasons...)
		}
	}
}

func TestOpponentRedeemsALeaversConcessionAfterARestart(t *testing.T) {
	m := newMatch(t, 0, setThreeGames).play("e4")
	leaver, opponent := m.player(board.White), m.player(board.Black)
	opponent.Kill()
	m.submitTableCommand(leaver, game.Leave{}).runFor(3 * messageTimeout)
	if leaver.IsUp() {
		t.Fatal("the leaver waits for an opponent that is down")
	}
	opponent.Start()
	m.requireGames(chess.ByResignation)
}

func TestEndFinishesThePresentGame(t *testing.T) {
	m := newMatch(t, 1, setThreeGames).play("f3 e5")
	m.submitTableCommand(m.Nodes[0], game.EndSeries{}).play("g4 Qh4#").requireGames(string(board.Checkmate))
}

func TestDepartedWitnessIsNotAwaited(t *testing.T) {
	m := newMatch(t, 1).play("f3 e5")
	m.submitTableCommand(m.Nodes[2], game.Leave{}).play("g4")
	if snapshot := m.watcher().Machine.BuildSnapshot(); snapshot.State.(chess.State).IsTimed || !strings.Contains(snapshot.TrustModel, "have left") {
		t.Errorf("the trust model is %q, expected one without a clock", snapshot.TrustModel)
	}
	m.play("Qh4#").requireGames(string(board.Checkmate))
	expectSettlement(t, m.watcher().Table(), 1)
}

// The witness has departed, so with the loser's Depart a majority abstains in game 1.
func TestBackDatedDepartCutsNoGame(t *testing.T) {
	m := newMatch(t, 1, setThreeGames)
	loser := m.player(board.White)
	m.submitTableCommand(m.Nodes[2], game.Leave{}).play(foolsMate)
	m.submitTableCommand(m.Nodes[1-loser.Index], game.Leave{}).runFor(time.Second)
	full := m.watcher().Table()
	depart := loser.Secret.Sign(full.Scope(), full.Seats()[loser.Index].BuildDepart(1))

	var messages []*game.Message
	for index := range full.MessageCount() {
		if message := must.Get(full.ReadMessage(index)); message.Kind != wire.KindDepart || message.Author != loser.Secret.ID() {
			messages = append(messages, message)
		}
	}
	cut, err := game.NewTable(messages[0], games)
	if err != nil {
		t.Fatal(err)
	}
	cut.RestoreMessages(slices.DeleteFunc(slices.Clone(messages), func(message *game.Message) bool { return message.Round > 0 }))
	if cut.RestoreMessage(depart); cut.DepartedSeats().Len() != 3 || cut.IsOver() {
		t.Errorf("the cut transcript has %d departed seats and is over: %t; expected 3 and false", cut.DepartedSeats().Len(), cut.IsOver())
	}
	if cut.RestoreMessages(messages); !cut.ConvictedSeats().Has(loser.Index) {
		t.Error("the false Depart does not convict its author")
	}
	expectSettlement(t, cut, 1)
}

func TestSettlementAfterSeatsChangedBeforeTheRoster(t *testing.T) {
	f := gametest.NewLobby(t, newLobbyCharter(), games)
	machines := make([]*game.Machine, 2)
	joinIDs := []game.Hash{f.SendJoin(0, f.NewApplicant(0)), f.SendJoin(1, f.NewApplicant(1)), f.SendJoin(2, game.Applicant{Card: gametest.NewCard(2), Nick: "removed"})}
	send := func(seat int, kind game.Kind, index uint32, body []byte, refs ...game.Hash) game.Hash {
		message := gametest.DeriveSecret(seat).Sign(f.Table.ID(), game.UnsignedMessage{Kind: kind, Index: index, Refs: refs, Body: body})
		if err := f.Ingest(message); err != nil {
			t.Fatal(err)
		}
		return message.ID
	}

	// Seat 2 is seated and removed. Seat 1 is seated, departs, and returns.
	departID := send(1, wire.KindDepart, 0, wire.Encode(membership.DepartBody{}), joinIDs[1])
	changeIDs := []game.Hash{joinIDs[2], send(0, wire.KindRemove, 0, nil, joinIDs[2]), joinIDs[1], departID, send(1, wire.KindReturn, 1, nil, joinIDs[1])}
	admitID := send(0, wire.KindAdmit, 0, nil, joinIDs[0])
	for index, changeID := range changeIDs {
		admitID = send(0, wire.KindAdmit, uint32(index+1), nil, admitID, changeID)
	}
	send(0, wire.KindRoster, 0, nil, admitID)

	for seat := range machines {
		machines[seat] = game.NewMachine(f.Table, nil)
		machines[seat].AttachSeat(gametest.DeriveSecret(seat), nil)
	}
	for range 4 {
		machines[0].Step(time.Time{}, true)
		machines[1].Step(time.Time{}, true)
	}
	white := machines[slices.IndexFunc(machines, func(m *game.Machine) bool { return buildState(m).CanMove })]
	if err := submitCommand(white, chess.Command{Action: chess.Resign}); err != nil {
		t.Fatal(err)
	}
	white.Step(time.Time{}, true)
	expectSettlement(t, f.Table, 1)
}

func newLobbyCharter() game.Charter {
	charter := gametest.NewCharter(chess.Name, wire.Encode(chess.Settings{MoveTimeout: moveTimeout}), 2, 0)
	charter.NoCaller = true
	return charter
}

// A mate that neither the witness nor the loser has confirmed does not open the next game.
func TestForgedCommitBeforeTheEndingIsFinal(t *testing.T) {
	m := newMatch(t, 1, setThreeGames).play("f3 e5 g4")
	m.Nodes[2].Kill()
	m.player(board.White).Kill()
	m.submit(board.Black, chess.Move, "Qh4#")
	table := m.watcher().Table()
	commit := m.player(board.Black).Secret.Sign(table.Scope(), game.UnsignedMessage{Round: 2, Kind: chess.KindCommit, Body: wire.Encode([3]game.Hash{})})
	if result := table.IngestMessage(commit); result != game.Pending {
		t.Fatalf("%s: the ingest result is %v, expected a pending message", gametest.AcceptedMessage, result)
	}
}
