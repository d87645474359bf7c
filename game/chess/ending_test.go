package chess_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/node/sim"
)

const white, black = board.White, board.Black

// playQuietMoves makes moves that capture nothing, move no pawn and repeat no position.
func (m *match) playQuietMoves(plies int) *match {
	for range plies {
		p := buildState(m.watcher().Machine).Position
		moves := p.Moves()
		m.Rand.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
		for _, move := range moves {
			if next, _ := p.Play(move); next.HalfMoveClock() > 0 && next.PliesSinceRepetition(2) == 0 && !next.InCheck() {
				m.play(move)
				break
			}
		}
	}
	return m
}

func TestEndings(t *testing.T) {
	for name, c := range map[string]struct {
		play     func(*match)
		expected string
		evidence int // turns in the settlement
	}{
		"mate": {func(m *match) { m.play(foolsMate) }, "0-1 checkmate", 2},
		"stalemate": {func(m *match) {
			m.play("e3 a5 Qh5 Ra6 Qxa5 h5 h4 Rah6 Qxc7 f6 Qxd7+ Kf7 Qxb7 Qd3 Qxb8 Qh7 Qxc8 Kg6 Qe6")
		}, "1/2-1/2 stalemate", 2},
		"threefold":              {func(m *match) { m.play("e4 e5 d4 d5 "+knightCycle+knightCycle).submit(white, chess.Claim, "") }, "1/2-1/2 threefold-repetition", 10},
		"threefold with a move":  {func(m *match) { m.play(knightCycle+"Nf3 Nf6 Ng1").submit(black, chess.Claim, "Ng8") }, "1/2-1/2 threefold-repetition", 8},
		"fivefold":               {func(m *match) { m.play("e4 e5 " + strings.Repeat(knightCycle, 4)) }, "1/2-1/2 fivefold-repetition", 17},
		"50 moves":               {func(m *match) { m.play("e4 e5").playQuietMoves(100).submit(white, chess.Claim, "") }, "1/2-1/2 50-move-rule", 2},
		"75 moves":               {func(m *match) { m.play("e4 e5").playQuietMoves(150) }, "1/2-1/2 75-move-rule", 2},
		"resignation":            {func(m *match) { m.play("e4 e5").submit(white, chess.Resign, "") }, "0-1 resignation", 2},
		"resignation at once":    {func(m *match) { m.submit(white, chess.Resign, "") }, "0-1 resignation", 1},
		"concession out of turn": {func(m *match) { m.play("e4 e5").submit(black, chess.Resign, "") }, "1-0 resignation", 2},
		"agreed draw":            {func(m *match) { m.play("e4").submit(black, chess.Offer, "e5").submit(white, chess.Accept, "") }, "1/2-1/2 agreement", 2},
		"draw by pre-image":      {func(m *match) { m.submit(black, chess.Offer, "").play("e4 e5 d4 d5").submit(white, chess.Accept, "") }, "1/2-1/2 agreement", 2},
	} {
		for _, witnesses := range []int{0, 3} {
			t.Run(fmt.Sprint(name, "/", witnesses), func(t *testing.T) {
				m := newMatch(t, witnesses)
				c.play(m)
				expected := m.expectResult(c.expected)
				file, v := expectSettlement(t, m.watcher().Table(), 1)
				if s := decodeSettlement(t, file); v.Reason != expected.Reason || v.FEN != expected.FEN || len(s.Evidence) != c.evidence || len(s.Seen) != min(witnesses, 2) {
					t.Errorf("the settlement shows %s at %s by %d turns and %d receipts", v.Reason, v.FEN, len(s.Evidence), len(s.Seen))
				}
				for _, msg := range m.watcher().Table().Messages() {
					if a := m.watcher().Table().DescribeMessage(msg); !a.Valid || a.Text == "" {
						t.Errorf("the log has %+v", a)
					}
				}
			})
		}
	}
}

func TestRejectedCommandsHaveNoEffect(t *testing.T) {
	m := newMatch(t, 1).play("e4").submit(black, chess.Offer, "e5").play("Nf3 Nc6")
	signed := len(m.watcher().Table().Messages())
	for _, c := range []chess.Command{
		{Action: chess.Move, Move: "Ke3"}, {Action: chess.Move}, {Action: chess.Offer, Move: "e2eT"}, {Action: chess.Claim}, {Action: chess.Claim, Move: "Ng1"},
		{Action: chess.Accept}, {Action: chess.Resign, Move: "d4"}, {Action: chess.Flag}, {Action: chess.Redeem}, {Action: chess.Acknowledge}, {},
	} {
		if submitCommand(m.player(white).Machine, c) == nil {
			t.Errorf("%+v is accepted", c)
		}
	}
	if err := submitCommand(m.player(black).Machine, chess.Command{Action: chess.Move, Move: "d4"}); !errors.Is(err, chess.ErrNotYourTurn) {
		t.Errorf("a move out of turn: %v", err)
	}
	for _, n := range m.Nodes[2:] {
		if submitCommand(n.Machine, chess.Command{Action: chess.Resign}) == nil {
			t.Errorf("%s resigns", n.Nick)
		}
	}
	m.player(white).Step()
	if got := len(m.runFor(messageTimeout).watcher().Table().Messages()); got != signed {
		t.Errorf("%d messages were signed", got-signed)
	}
	m.play("Bb5").submit(black, chess.Resign, "").expectResult("1-0 resignation")
}

func TestConcessionConcurrentWithMove(t *testing.T) {
	m := newMatch(t, 0).play("e4")
	m.Partition(m.player(white).Index)
	m.submit(white, chess.Resign, "").submit(black, chess.Move, "e5")
	m.player(white).Kill()
	m.player(white).Start()
	m.Partition()
	if v := m.expectResult("0-1 resignation"); len(v.Moves) != 2 {
		t.Errorf("the moves are %v", v.Moves)
	}
}

func TestColoursAndIDsAreRandom(t *testing.T) {
	ids, opener := map[game.Hash]bool{}, 0
	for seed := range uint64(24) {
		m := newMatch(t, 0, func(c *sim.Config) { c.Seed = seed })
		opener += 1 - m.player(white).Index
		ids[m.verdict(m.watcher()).Game] = true
	}
	if len(ids) != 24 || opener < 6 || opener > 18 {
		t.Errorf("24 games have %d ids, and the opener is White in %d", len(ids), opener)
	}
}
