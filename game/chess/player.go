package chess

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/witness"
)

// NewPlayer implements [game.Rules].
func (g *Game) NewPlayer(context *game.PlayerContext) game.Player {
	if !g.players().Has(context.Seat) {
		return witness.NewPlayer(context, g.listPendingTurns)
	}
	return &player{Game: g, context: context, id: g.table.Seats()[context.Seat].ID}
}

// listPendingTurns returns a round's receipt tracker and its timed turn, if any.
func (g *Game) listPendingTurns(number int) (*witness.ReceiptTracker, []witness.PendingTurn) {
	r := g.getOrAddRound(number)
	if due, awaited := r.findPendingTurn(); awaited {
		return r.tracker, []witness.PendingTurn{due}
	}
	return r.tracker, nil
}

// A player signs each game's opening, and each turn that involves no choice.
// Moves come from [player.SubmitCommand].
type player struct {
	*Game
	context         *game.PlayerContext
	id              game.SeatID
	queuedTurn      *game.UnsignedMessage  // validated, and sent by the next SendDueMessages
	queuedPreimages []game.UnsignedMessage // likewise
	isAuto          bool                   // see [AutoPlay]
}

func (p *player) SendDueMessages(number int) {
	r, context := p.getOrAddRound(number), p.context
	queuedTurn, queuedPreimages := p.queuedTurn, p.queuedPreimages
	p.queuedTurn, p.queuedPreimages = nil, nil
	if r.forfeitingSeats() != 0 || r.flag != nil {
		return
	}
	if r.head == nil {
		p.sendOpeningMessages(r)
		return
	}
	for _, message := range queuedPreimages {
		context.SendOnce(message)
	}
	sendEnding := func(body Turn, certificate ...game.Hash) {
		context.SendOnce(r.head.newNextTurnMessage(body, r.head.position, certificate))
	}
	conceded := r.side(p.opponent(context.Seat)).preimages[concedeSecret]
	switch due, awaited := r.findPendingTurn(); {
	case r.head.Author == p.id:
		if awaited {
			if certificate := r.tracker.RequestTimeoutCertificate(context, due); certificate != nil {
				sendEnding(Turn{Action: Flag}, certificate...)
			}
		}
	case r.head.isGameOver():
		if !r.tracker.IsTurnFinal(r.head.ID) {
			sendEnding(Turn{Action: Acknowledge})
		}
	case conceded != nil:
		sendEnding(Turn{Action: Redeem, Preimage: conceded})
	case r.side(context.Seat).preimages[concedeSecret] != nil:
		sendEnding(Turn{Action: Resign})
	case queuedTurn != nil:
		context.SendOnce(*queuedTurn)
	case p.isAuto && p.canMove(r):
		context.SendOnce(p.buildRandomTurn(r))
	}
}

func (p *player) sendOpeningMessages(r *round) {
	context := p.context
	own, other := r.side(context.Seat), r.side(p.opponent(context.Seat))
	if own.commit == nil {
		context.SendOnce(r.makeCommit(context))
	}
	if own.reveal == nil && own.commit != nil && other.commit != nil {
		context.SendOnce(r.makeReveal(context))
	}
	if message, due := r.makeOpening(context.Seat); due {
		context.SendOnce(message)
	}
}

// canMove reports whether the player has the turn, and has neither sent nor queued it.
func (p *player) canMove(r *round) bool {
	_, awaited := r.findPendingTurn()
	return awaited && r.head.toMove() == p.id && !p.context.HasSent(r.head.stepFor(Move)) && !p.context.NeedsSync() && p.queuedTurn == nil
}

// hasRevealed reports whether the player has sent or queued pre-image s.
func (p *player) hasRevealed(r *round, s secret) bool {
	step := r.step(KindPreimage, int(s))
	return p.context.HasSent(step) || slices.ContainsFunc(p.queuedPreimages, func(message game.UnsignedMessage) bool { return message.StepID == step })
}
