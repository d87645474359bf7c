package chess

import (
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A State is one game as one node sees it. It must not be modified.
type State struct {
	Round       int
	Position    *board.Position // nil until the game has begun
	Nicks       [2]string       // by colour
	MoveTimeout time.Duration
	// MoveDeadline is MoveTimeout after this node saw the position, or zero if
	// its timer has not started. It is for display: the witnesses' timers decide.
	MoveDeadline time.Time
	IsTimed      bool    // witnesses certify timeouts
	InProgress   bool    // a move is awaited
	HasOffered   [2]bool // by colour: that side's offer of a draw is open

	IsPlayer      bool         // this node is one of the players
	Colour        board.Colour // valid if IsPlayer
	CanMove       bool         // this node has the turn, and has queued no command for it
	CanAccept     bool         // CanMove, and the opponent's offer of a draw is open
	ClaimableDraw board.Ending // the draw that this node may claim now, if any
	HasConceded   bool         // this node has revealed its concession, which the opponent has yet to redeem

	Verdict         *Verdict // nil while the game is unfinished
	PreviousSummary string   // how the previous game ended; empty in round 1
}

// GameName implements [game.State].
func (State) GameName() string { return Name }

// BuildState implements [game.Rules].
func (g *Game) BuildState(viewpoint game.Viewpoint) game.State {
	s := State{Round: viewpoint.Round, MoveTimeout: g.settings.MoveTimeout, IsTimed: g.table.WitnessSeats() != 0 && g.isTimed()}
	if !g.table.HasRoster() {
		return s
	}
	r := g.getOrAddRound(s.Round)
	if r.status() != game.Unfinished {
		s.Verdict = viewpoint.BuildReport(s.Round).(*Verdict)
	}
	if s.Round > 1 {
		s.PreviousSummary = g.getOrAddRound(s.Round - 1).summarizeResult(viewpoint)
	}
	if r.head == nil {
		return s
	}
	last := r.head
	if r.flag != nil {
		last = r.flag
	}
	_, s.InProgress = r.findPendingTurn()
	s.Position = last.position
	if s.InProgress && viewpoint.WaitStep == last.stepFor(Move) {
		s.MoveDeadline = viewpoint.WaitStartTime.Add(s.MoveTimeout)
	}
	for colour, party := range last.terms.Players {
		hasOffered := (last.Action == Offer && last.Author == party.Seat) || r.side(g.seatOf(party.Seat)).preimages[drawSecret] != nil
		s.Nicks[colour], s.HasOffered[colour] = g.nick(party.Seat), s.InProgress && hasOffered
	}
	if p, ok := viewpoint.Player.(*player); ok {
		s.IsPlayer, s.Colour = true, last.terms.colourOf(p.id)
		s.CanMove, s.HasConceded = p.canMove(r), p.hasRevealed(r, concedeSecret)
		s.HasOffered[s.Colour] = s.HasOffered[s.Colour] || (s.InProgress && p.hasRevealed(r, drawSecret))
	}
	if s.CanMove {
		s.CanAccept, s.ClaimableDraw = s.HasOffered[s.Colour.Other()], s.Position.ClaimableDraw()
	}
	return s
}

// summarizeResult returns the summary of the round's report. Every snapshot of the next game
// has it, so it is cached in the final turn if that alone decides it.
func (r *round) summarizeResult(viewpoint game.Viewpoint) string {
	last := r.findFinalTurn()
	// In protocol 1, a second roster can fork a finished game.
	if last == nil || r.forfeitingSeats() != 0 || r.status() != game.Finished || r.table.Protocol() == wire.Protocol1 {
		return viewpoint.BuildReport(r.number).Summary()
	}
	if last.resultSummary == "" {
		last.resultSummary = viewpoint.BuildReport(r.number).Summary()
	}
	return last.resultSummary
}

// ListLegalMoves returns this node's legal moves in UCI notation. There are none
// unless CanMove is set.
func (s State) ListLegalMoves() []string {
	if !s.CanMove {
		return []string{}
	}
	return s.Position.Moves()
}

// ComputeTimeLeft returns the time that the side to move has left at now. It is
// 0 if no move is awaited, or after the deadline.
func (s State) ComputeTimeLeft(now time.Time) time.Duration {
	switch {
	case !s.InProgress:
		return 0
	case s.MoveDeadline.IsZero():
		return s.MoveTimeout
	}
	return max(0, s.MoveDeadline.Sub(now))
}

// ResolveDrawAction returns the action that a request for a draw means: Accept
// or Claim if that is possible, and otherwise Offer.
func (s State) ResolveDrawAction() Action {
	switch {
	case s.Position == nil:
	case s.HasOffered[s.Colour.Other()]:
		return Accept
	case s.Position.ClaimableDraw() != "":
		return Claim
	}
	return Offer
}

// NewCommand returns the command for action in this state's position. move may
// be empty.
func (s State) NewCommand(action Action, move string) Command {
	c := Command{Action: action, Move: move, Round: s.Round}
	if s.Position != nil {
		c.Ply = s.Position.Ply()
	}
	return c
}

// NewIrrevocableOffer returns the command that offers a draw for the rest of
// this state's game.
func (s State) NewIrrevocableOffer() Command {
	return Command{Action: Offer, IsIrrevocable: true, Round: s.Round}
}
