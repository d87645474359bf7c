package chess

import (
	"errors"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// A Command is an action that a user or an engine requests in one position.
// [State.NewCommand] sets Round and Ply.
type Command struct {
	Action Action // Move, Offer, Accept, Claim or Resign
	Move   string // in any notation that [board.Position.ParseAndPlay] accepts
	// IsIrrevocable makes an Offer with no Move reveal the draw pre-image, which
	// the opponent can redeem for the rest of the game.
	IsIrrevocable bool

	Round int
	Ply   int // ignored for a resignation and an irrevocable offer
}

// CommandName implements [game.Command].
func (Command) CommandName() string { return "chess move" }

// AutoPlay makes a player claim a draw or mate if it can, and otherwise play a
// random legal move.
type AutoPlay struct{}

// CommandName implements [game.Command].
func (AutoPlay) CommandName() string { return "chess auto play" }

// IsSetting implements [game.Setting].
func (AutoPlay) IsSetting() {}

// The errors that reject a [Command], besides an illegal action.
var (
	ErrNotYourTurn    = errors.New("it is not your turn")
	ErrStalePosition  = errors.New("the game has moved on; look at the board again")
	ErrOfferNeedsMove = errors.New("a draw is offered with a move")
)

// SubmitCommand implements [game.Player].
func (p *player) SubmitCommand(number int, command game.Command) error {
	switch command := command.(type) {
	case Command:
		return p.queueCommand(p.getOrAddRound(number), command)
	case AutoPlay:
		p.isAuto = true
		return nil
	}
	return &game.UnknownCommandError{Command: command}
}

// queueCommand validates c, and queues the message that it asks for.
func (p *player) queueCommand(r *round, c Command) error {
	isBareOffer := c.Action == Offer && c.Move == ""
	_, isInProgress := r.findPendingTurn()
	switch {
	case isBareOffer && !c.IsIrrevocable:
		return ErrOfferNeedsMove
	case c.Round != r.number:
		return ErrStalePosition
	case !isInProgress:
		return fmt.Errorf("%w: no game is under way", ErrNotYourTurn)
	case isBareOffer:
		p.queuedPreimages = append(p.queuedPreimages, r.makePreimage(p.context, drawSecret))
	case c.Action == Resign && c.Move == "" && !p.canMove(r):
		p.queuedPreimages = append(p.queuedPreimages, r.makePreimage(p.context, concedeSecret))
	case c.Action != Resign && c.Ply != r.head.position.Ply():
		return ErrStalePosition
	case p.context.NeedsSync():
		return game.ErrNeedsSync
	case !p.canMove(r):
		return ErrNotYourTurn
	default:
		message, err := p.buildTurnMessage(r, c)
		if err != nil {
			return err
		}
		p.queuedTurn = &message
	}
	return nil
}

// buildTurnMessage returns the turn that performs c after the round's last turn.
func (p *player) buildTurnMessage(r *round, c Command) (game.UnsignedMessage, error) {
	body := Turn{Action: c.Action}
	if c.Move != "" || c.Action == Move {
		position, err := r.head.position.ParseAndPlay(c.Move)
		if err != nil {
			return game.UnsignedMessage{}, err
		}
		body.Move, r.head.preparedPosition = position.Last().UCI, position
	}
	switch drawPreimage := r.side(p.opponent(p.context.Seat)).preimages[drawSecret]; {
	case c.Action < Move || c.Action > Resign:
		return game.UnsignedMessage{}, fmt.Errorf("the command's action is %d, expected %d (move) to %d (resign)", c.Action, Move, Resign)
	case c.Action == Accept && r.head.Action != Offer && drawPreimage != nil:
		body.Action, body.Preimage = Redeem, drawPreimage
	}
	next, invalid := r.applyAction(r.head, p.id, body)
	if invalid != nil {
		return game.UnsignedMessage{}, invalid.error
	}
	if body.Action == Offer && next.position.ClaimableDraw() != "" {
		body.Action = Claim // a claimable draw needs no agreement
	}
	return r.head.newNextTurnMessage(body, next.position, nil), nil
}
