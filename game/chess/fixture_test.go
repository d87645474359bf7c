package chess_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

const (
	moveTimeout    = 20 * time.Second
	messageTimeout = 2 * time.Second

	foolsMate   = "f3 e5 g4 Qh4#"
	knightCycle = "Nf3 Nf6 Ng1 Ng8 "
)

var games = game.Catalog{chess.Name: chess.Open}

// A match is a simulated table: two players, its witnesses, and a watcher.
type match struct {
	*sim.Simulation
	t      testing.TB
	choose func(*sim.Node, chess.State) // what the players do; nothing if nil
}

func newMatch(t testing.TB, witnesses int, change ...func(*sim.Config)) *match {
	m := &match{t: t}
	c := sim.Config{Seed: 1, Games: games, Watchers: 1, Charter: game.Charter{
		Name: "match", Game: chess.Name, Settings: wire.Encode(chess.Settings{MoveTimeout: moveTimeout}), NoCaller: true,
		SeatCount: 2 + witnesses, WitnessCount: witnesses, RoundCount: 1, MessageTimeout: messageTimeout, CallerTimeout: time.Minute,
	}, Callers: 1, Choose: func(n *sim.Node) {
		if m.choose != nil {
			m.choose(n, buildState(n.Machine))
		}
	}}
	for _, apply := range change {
		apply(&c)
	}
	m.Simulation = sim.New(c)
	return m
}

func buildState(m *game.Machine) chess.State { return m.BuildSnapshot().State.(chess.State) }

// submitCommand submits c for m's current position. An offer with no move is irrevocable.
func submitCommand(m *game.Machine, c chess.Command) error {
	if c.Action == chess.Offer && c.Move == "" {
		return m.SubmitCommand(buildState(m).NewIrrevocableOffer())
	}
	return m.SubmitCommand(buildState(m).NewCommand(c.Action, c.Move))
}

func (m *match) watcher() *sim.Node { return m.Nodes[len(m.Nodes)-1] }

// runFor advances simulated time by d.
func (m *match) runFor(message time.Duration) *match {
	m.t.Helper()
	if err := m.Run(message, nil); err != nil {
		m.t.Fatal(err)
	}
	return m
}

// player returns the node that has a colour, once the game has begun.
func (m *match) player(c board.Colour) *sim.Node {
	m.t.Helper()
	if buildState(m.watcher().Machine).Position == nil {
		m.runFor(time.Second)
	}
	if buildState(m.watcher().Machine).Nicks[c] == m.Nodes[0].Nick {
		return m.Nodes[0]
	}
	return m.Nodes[1]
}

// submit has a player submit a command, and waits for its delivery.
func (m *match) submit(c board.Colour, action chess.Action, move string) *match {
	m.t.Helper()
	n := m.player(c)
	if err := submitCommand(n.Machine, chess.Command{Action: action, Move: move}); err != nil {
		m.t.Fatalf("%v's action %d %s: %v", c, action, move, err)
	}
	n.Step()
	return m.runFor(100 * time.Millisecond)
}

func (m *match) play(moves string) *match {
	m.t.Helper()
	m.player(board.White)
	for move := range strings.FieldsSeq(moves) {
		m.submit(buildState(m.watcher().Machine).Position.Turn(), chess.Move, move)
	}
	return m
}

// findTurn returns the first message that took a ply; 0 is Black's Opening.
func (m *match) findTurn(ply int) *game.Message {
	m.t.Helper()
	for _, msg := range m.watcher().Table().Messages() {
		if (msg.Kind == chess.KindTurn && int(msg.Index) == ply) || (ply == 0 && msg.Kind == chess.KindOpening && len(msg.Refs) == 1) {
			return msg
		}
	}
	m.t.Fatalf("nobody took ply %d", ply)
	return nil
}

// forgeTurn has White sign, unknown to its node, a turn that answers before. Unless edit
// changes that, it has the right game, signature and position.
func (m *match) forgeTurn(before *game.Message, body chess.Turn, edit ...func(*game.UnsignedMessage, *chess.Turn)) *game.Message {
	m.t.Helper()
	position, n := board.Start(), m.player(white)
	if earlier, err := wire.Decode[chess.Turn](before.Body); err == nil {
		position, _ = board.ParseFEN(earlier.FEN)
	}
	if next, err := position.Play(body.Move); err == nil {
		position = next
	}
	body.Game, body.FEN, body.Answers = m.verdict(m.watcher()).Game, position.FEN(), before.Bytes()[len(before.Bytes())-64:]
	message := game.UnsignedMessage{Round: 1, Kind: chess.KindTurn, Index: before.Index + 1, Refs: []game.Hash{before.ID}}
	for _, apply := range edit {
		apply(&message, &body)
	}
	message.Body = wire.Encode(body)
	return n.Secret.Sign(before.Scope, message)
}

// inject publishes a message as a cheat would, who runs no honest node any more.
func (m *match) inject(msg *game.Message) *match {
	for _, n := range m.Nodes {
		if n.Secret.ID() == msg.Author {
			n.IsHonest = false
			n.Kill()
			m.Publish(n, msg)
		}
	}
	return m.runFor(100 * time.Millisecond)
}

func (m *match) verdict(n *sim.Node) *chess.Verdict { return n.Table().BuildReport(1).(*chess.Verdict) }

// expectResult runs the table to its end. Each honest node's last verdict must be the one
// expected, as "result reason", and so must its transcript's.
func (m *match) expectResult(expected string) *chess.Verdict {
	m.t.Helper()
	if err := m.runFor(time.Second).Run(time.Hour, m.IsDone); err != nil {
		m.t.Fatal(err)
	}
	for _, n := range m.Nodes {
		if !n.IsHonest || !n.IsUp() {
			continue
		}
		emitted := &chess.Verdict{}
		for _, e := range n.Events {
			if v, is := e.(*chess.Verdict); is && v.Round == 1 {
				emitted = v
			}
		}
		if got := string(emitted.Result) + " " + emitted.Reason; got != expected {
			m.t.Fatalf("%s emitted %q, expected %q", n.Nick, got, expected)
		}
		if err := n.CheckAudit(); err != nil {
			m.t.Fatal(err)
		}
	}
	return m.verdict(m.watcher())
}

// expectSettlement checks that a game's settlement alone gives its result.
func expectSettlement(t testing.TB, table *game.Table, round int) (file []byte, v *chess.Verdict) {
	t.Helper()
	file, err := chess.QuerySettlement(round)(table)
	if err != nil {
		t.Fatal(err)
	}
	_, found := chess.AuditSettlement(file)
	if found.Status != game.AuditComplete {
		t.Fatalf("the settlement is %s: %s", found.Status, found.Reason)
	}
	v, expected := found.Reports[0].(*chess.Verdict), table.BuildReport(round).(*chess.Verdict)
	if v.Result != expected.Result || v.Winner != expected.Winner || v.Game != expected.Game || v.Round != round {
		t.Fatalf("the settlement gives %s, and the table %s", v.Summary(), expected.Summary())
	}
	return file, v
}
