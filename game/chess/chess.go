// Package chess is the rules of chess between two seats at a [game.Table].
//
// A round is one game. The players jointly derive its ID and their colours, and
// both sign its opening (opening.go). Then they take turns, each of which signs
// the previous one (turn.go). Witnesses, if the table has any, certify timeouts.
// round.go computes a game's state from its messages, and player.go decides what
// a seat sends. A settlement (settlement.go, audit.go) is the few messages that
// prove a result to a third party. The laws of chess are in package board.
package chess

import (
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// Name is chess's name in a charter.
const Name = "chess"

// The messages of a round, beside those of package witness.
const (
	KindCommit = wire.FirstGameKind + iota
	KindReveal
	KindOpening
	KindTurn
	KindPreimage
)

// What a player can be convicted of at chess.
const (
	Illegal game.ViolationKind = "illegal" // a move or claim that the rules do not allow
	BadFEN  game.ViolationKind = "fen"     // a position that the moves do not give
	Replay  game.ViolationKind = "replay"  // a turn that belongs to another game, or another point of this one
)

var kinds = witness.AddKinds(map[game.Kind]game.KindSpec{
	KindCommit:   {Name: "Commit", ViolationKind: game.ProtocolViolation},
	KindReveal:   {Name: "Reveal", ViolationKind: game.ProtocolViolation},
	KindOpening:  {Name: "Opening", ViolationKind: game.ProtocolViolation},
	KindTurn:     {Name: "Turn", ViolationKind: Illegal, IsVote: true},
	KindPreimage: {Name: "Preimage", ViolationKind: game.ProtocolViolation},
})

// Settings are chess's part of a charter.
type Settings struct {
	MoveTimeout time.Duration `cbor:"1,keyasint"` // the time for each move
}

// A Game is chess at one table. It implements [game.Rules].
type Game struct {
	table        *game.TableView
	settings     Settings
	rounds       map[int]*round
	currentRound int          // the round after the last that was played to its end
	effects      game.Effects // of the message that is being applied
}

var _ game.RoundEvicter = (*Game)(nil)

// Open decodes and validates a table's settings, and returns its rules.
func Open(t *game.TableView) (game.Rules, error) {
	settings, err := wire.Decode[Settings](t.Charter().Settings)
	switch c := t.Charter(); {
	case err != nil:
		return nil, err
	case c.SeatCount-c.WitnessCount != 2 || !c.NoCaller || c.CanStartEarly:
		return nil, fmt.Errorf("chess has two players and no caller, and begins when every seat is taken; the charter has %d players, NoCaller %t and Early %t", c.SeatCount-c.WitnessCount, c.NoCaller, c.CanStartEarly)
	case settings.MoveTimeout < MinMoveTimeout || settings.MoveTimeout > MaxMoveTimeout:
		return nil, fmt.Errorf("the time for a move must be from %v to %v, not %v", MinMoveTimeout, MaxMoveTimeout, settings.MoveTimeout)
	}
	return &Game{table: t, settings: settings, rounds: map[int]*round{}, currentRound: 1}, nil
}

// DescribeTrustModel implements [game.Rules].
func (g *Game) DescribeTrustModel() string {
	switch n := g.table.Charter().WitnessCount; {
	case n > 0 && g.table.CanContinue() && !g.isTimed():
		return "Too many witnesses have left to keep the clock: nobody can forge or deny a move, but a player who stops answering leaves the game unfinished."
	case n == 0:
		return "No witness: nobody can forge or deny a move, but a player who stops answering leaves the game unfinished."
	case n == 1:
		return fmt.Sprintf("One witness, whom both players trust with the clock: taking more than %v over a move loses.", g.settings.MoveTimeout)
	default:
		return fmt.Sprintf("%d witnesses, most of whom must be honest, keep the clock: taking more than %v over a move loses.", n, g.settings.MoveTimeout)
	}
}

// ListKinds implements [game.Rules].
func (g *Game) ListKinds() map[game.Kind]game.KindSpec { return kinds }

// LastRound implements [game.Rules]. Nodes may keep different branches of a cheat's
// game, so once a player is convicted no message waits for its round.
func (g *Game) LastRound() int {
	if g.table.ConvictedSeats()&g.players() != 0 {
		return g.table.Charter().RoundCount
	}
	return min(g.currentRound, g.table.Charter().RoundCount)
}

func (g *Game) players() game.SeatSet { return g.table.AllSeats() &^ g.table.WitnessSeats() }

// opponent returns the other player's seat. The opener always plays.
func (g *Game) opponent(seat int) int {
	for other := range (g.players() &^ game.NewSeatSet(seat)).All() {
		return other
	}
	return seat
}

func (g *Game) seatOf(id game.SeatID) int {
	seat, _ := g.table.SeatOf(id)
	return seat
}

func (g *Game) nick(id game.SeatID) string { return g.table.Seats()[g.seatOf(id)].Nick }

var validatorsByKind = map[game.Kind]func(*round, *game.Message, int) (func(), error){
	KindCommit:   (*round).validateCommit,
	KindReveal:   (*round).validateReveal,
	KindOpening:  (*round).validateOpening,
	KindTurn:     (*round).validateTurn,
	KindPreimage: (*round).validatePreimage,
}

// ValidateMessage implements [game.Rules].
func (g *Game) ValidateMessage(m *game.Message, seat int) (game.ApplyFunc, error) {
	var apply func()
	var err error
	r := g.getOrAddRound(int(m.Round))
	switch {
	case witness.OwnsKind(m.Kind):
		apply, err = r.tracker.ValidateMessage(m, seat)
	case !g.players().Has(seat):
		err = fmt.Errorf("author, seat %d, is a witness, expected a player", seat)
	default:
		apply, err = validatorsByKind[m.Kind](r, m, seat)
	}
	if err != nil {
		return nil, err
	}
	return func() game.Effects {
		apply()
		if r.findFinalTurn() != nil {
			g.currentRound = max(g.currentRound, r.number+1)
		}
		return g.effects.Take()
	}, nil
}
