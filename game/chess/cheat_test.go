package chess_test

import (
	"crypto/sha512"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gtank/ristretto255"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func (m *match) playRandomly() *match {
	m.choose = func(n *sim.Node, s chess.State) {
		if s.CanMove {
			if err := submitCommand(n.Machine, chess.ChooseRandomMove(s, m.Rand)); err != nil {
				m.Failf("%s: %v", n.Nick, err)
			}
		}
	}
	return m
}

func withCheat(seat int, kind cheat.Kind) func(*sim.Config) {
	return func(c *sim.Config) {
		c.Cheats = map[int]game.OutboxMiddleware{seat: cheat.Wrap(kind, 1, game.Secret{})}
	}
}

func TestCheatsLose(t *testing.T) {
	for _, kind := range cheat.Kinds(chess.Name) {
		for seat := range 2 {
			t.Run(fmt.Sprint(kind, "/", seat), func(t *testing.T) {
				m := newMatch(t, 3, withCheat(seat, kind), func(c *sim.Config) { c.Charter.RoundCount = 3 })
				expected := map[bool]string{true: "0-1 ", false: "1-0 "}[m.player(white).Index == seat]
				m.playRandomly().player(white).Step()
				v := m.expectResult(expected + strings.Replace(string(kind), "silent", chess.ByLateness, 1))
				if silent := kind == cheat.Silent; v.Winner != sim.FormatNick(1-seat) || (len(v.Convicted) == 0) != silent || (len(v.Absent) == 1) != silent {
					t.Errorf("the verdict is %+v", v)
				}
				table := m.watcher().Table()
				absentNicks := table.Nicks(table.Rules().(game.AbsenceReporter).FindAbsentSeats())
				if expectedNicks := table.BuildReport(table.LastRound()).BaseVerdict().Absent; !slices.Equal(absentNicks, expectedNicks) {
					t.Errorf("the absent seats are %v, expected the last report's %v", absentNicks, expectedNicks)
				}
				reports := m.watcher().Table().BuildReports()
				if kind != cheat.Silent && len(reports) != 1 {
					t.Errorf("%d games were played with a convict", len(reports))
				}
				if file, _ := expectSettlement(t, m.watcher().Table(), len(reports)); len(decodeSettlement(t, file).Evidence) != 2 {
					t.Error("the evidence is not two messages")
				}
			})
		}
	}
}

type edit = func(*game.UnsignedMessage, *chess.Turn)

func TestInvalidTurnsConvict(t *testing.T) {
	move := chess.Turn{Action: chess.Move, Move: "d2d4"}
	for name, c := range map[string]struct {
		body     chess.Turn
		edit     edit
		expected game.ViolationKind
	}{
		"an impossible move":        {chess.Turn{Action: chess.Move, Move: "e1e3"}, nil, chess.Illegal},
		"the opponent's piece":      {chess.Turn{Action: chess.Move, Move: "d7d5"}, nil, chess.Illegal},
		"junk":                      {chess.Turn{Action: chess.Move, Move: "d2dT"}, nil, chess.Illegal},
		"a pass":                    {chess.Turn{Action: chess.Move}, nil, chess.Illegal},
		"no action":                 {chess.Turn{Action: 99}, nil, chess.Illegal},
		"a draw that has lapsed":    {chess.Turn{Action: chess.Accept}, nil, chess.Illegal},
		"a repetition too early":    {chess.Turn{Action: chess.Claim}, nil, chess.Illegal},
		"a guessed pre-image":       {chess.Turn{Action: chess.Redeem, Preimage: make([]byte, 32)}, nil, chess.Illegal},
		"an ending that never came": {chess.Turn{Action: chess.Acknowledge}, nil, chess.Illegal},
		"a skipped index":           {move, func(message *game.UnsignedMessage, _ *chess.Turn) { message.Index += 2 }, chess.Illegal},
		"a FEN that is not ASCII":   {move, func(_ *game.UnsignedMessage, b *chess.Turn) { b.FEN = "♔" + b.FEN }, chess.BadFEN},
		"a reset move counter":      {chess.Turn{Action: chess.Move, Move: "b1c3"}, func(_ *game.UnsignedMessage, b *chess.Turn) { b.FEN = strings.Replace(b.FEN, " 5 ", " 0 ", 1) }, chess.BadFEN},
		"a broken chain":            {move, func(_ *game.UnsignedMessage, b *chess.Turn) { b.Answers = b.Answers[1:] }, chess.Replay},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 1).play("e4").submit(black, chess.Offer, "e5").play(knightCycle)
			edits := slices.DeleteFunc([]edit{c.edit}, func(e edit) bool { return e == nil })
			v := m.inject(m.forgeTurn(m.findTurn(6), c.body, edits...)).expectResult("0-1 " + string(c.expected))
			if _, settled := expectSettlement(t, m.watcher().Table(), 1); len(v.Moves) != 6 || settled.Reason != v.Reason {
				t.Errorf("the moves are %v, and the settlement shows %s", v.Moves, settled.Reason)
			}
		})
	}
}

func TestMoveFromAnotherGame(t *testing.T) {
	other := newMatch(t, 0, func(c *sim.Config) { c.Charter.Name = "other" }).play("e4 e5")
	m := newMatch(t, 0).play("e4")
	// Anyone can send it again as it is, so that must harm nobody.
	if result := m.player(white).Machine.ReceiveMessage(other.findTurn(2)); result != game.Rejected {
		t.Errorf("the ingest result is %d, expected rejection", result)
	}
	again := other.findTurn(2).UnsignedMessage
	again.Refs = []game.Hash{m.findTurn(1).ID}
	m.inject(m.player(black).Secret.Sign(m.findTurn(1).Scope, again)).expectResult("1-0 replay")
}

func TestLoserCannotReplaceEarlierTurn(t *testing.T) {
	m := newMatch(t, 0).play("f3").submit(black, chess.Offer, "e5").play("g4 Qh4#")
	m.MayFork = true // the reason changes, though the winner does not
	m.expectResult("0-1 checkmate")
	v := m.inject(m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Accept})).expectResult("0-1 equivocate")
	if len(v.Moves) != 4 {
		t.Errorf("the moves are %v", v.Moves)
	}
}

// A conviction in the first game must not annul the later ones that were lost, nor
// keep those that were won. By then the nodes have evicted them.
func TestConvictionForfeitsLaterGames(t *testing.T) {
	m := newMatch(t, 0, func(c *sim.Config) { c.Charter.RoundCount = 9 }).play("f3 e5")
	m.MayFork = true
	cheater, second := m.player(white), m.forgeTurn(m.findTurn(2), chess.Turn{Action: chess.Resign})
	m.play("g4 Qh4#")
	for range 4 {
		m.play(foolsMate)
	}
	if _, err := chess.QuerySettlement(2)(m.watcher().Table()); err == nil {
		t.Fatal("game 2 is not evicted")
	}
	if err := m.watcher().CheckAudit(); err != nil {
		t.Fatal(err)
	}
	m.inject(second).expectResult("0-1 equivocate")
	reports := m.watcher().Table().BuildReports()
	for _, report := range reports {
		if v := report.(*chess.Verdict); len(reports) != 6 || v.Winner == cheater.Nick || v.Reason != "equivocate" {
			t.Errorf("game %d of %d is %s", v.Round, len(reports), v.Summary())
		}
	}
}

func TestInvalidMessageAfterMatePreservesSettlement(t *testing.T) {
	m := newMatch(t, 0).play(foolsMate)
	m.MayFork = true
	m.inject(m.player(white).Secret.Sign(m.findTurn(1).Scope, game.UnsignedMessage{Round: 1, Kind: chess.KindPreimage})).expectResult("0-1 protocol")
	if _, v := expectSettlement(t, m.watcher().Table(), 1); v.Reason != "checkmate" {
		t.Errorf("the settlement shows %s", v.Reason)
	}
}

func TestTamperedOpeningConvicts(t *testing.T) {
	for _, kind := range []game.Kind{chess.KindCommit, chess.KindReveal, chess.KindOpening} {
		m := newMatch(t, 0, func(c *sim.Config) {
			c.Cheats = map[int]game.OutboxMiddleware{1: func(_ *game.Table, _ int, honest game.Outbox) game.Outbox {
				return outbox(func(message game.UnsignedMessage) {
					if message.Kind == kind {
						message.Body[5] ^= 1
					}
					honest.Send(message)
				})
			}}
		}).runFor(time.Second)
		if v := m.verdict(m.watcher()); v.Winner != "alice" || v.Reason != string(game.ProtocolViolation) {
			t.Errorf("with a changed message of kind %d: %s", kind, v.Summary())
		}
	}
}

type outbox func(game.UnsignedMessage)

func (o outbox) Send(message game.UnsignedMessage) { o(message) }

// signAgain returns a message with a second valid signature, from the nonce zero.
func signAgain(t *testing.T, m *game.Message, s game.Secret) *game.Message {
	seed := s.DeriveKey("signing key", game.Hash{})
	key, identity := sha512.Sum512(seed[:]), append([]byte{1}, make([]byte, 31)...)
	key[0], key[31] = key[0]&248, key[31]&127|64
	challenge := sha512.Sum512(slices.Concat(identity, m.Author[:], m.ID[:]))
	a, _ := ristretto255.NewScalar().SetUniformBytes(append(key[:32], make([]byte, 32)...))
	k, _ := ristretto255.NewScalar().SetUniformBytes(challenge[:])
	duplicate, err := wire.ParseMessage(slices.Concat(m.Bytes()[:len(m.Bytes())-64], identity, k.Multiply(k, a).Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	return duplicate
}

func TestSecondSignatureConvictsNobody(t *testing.T) {
	m := newMatch(t, 0)
	first := m.forgeTurn(m.runFor(time.Second).findTurn(0), chess.Turn{Action: chess.Move, Move: "e2e4"})
	m.watcher().Deliver(signAgain(t, first, m.player(white).Secret))
	m.Net.Block = func(msg *game.Message, to *sim.Node) bool { return msg.ID == first.ID && to != m.player(black) }
	m.inject(first).submit(black, chess.Resign, "").expectResult("1-0 resignation")
}
