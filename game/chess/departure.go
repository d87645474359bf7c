package chess

import "github.com/tombola-p2p/tombola/game"

var _ game.Leaver = (*player)(nil)

// PrepareDeparture implements [game.Leaver]. The player resigns a game in progress,
// and departs once that is decided. An opponent that does not answer within a
// message timeout can redeem the concession when it returns.
func (p *player) PrepareDeparture(number int) bool {
	r, opponent := p.getOrAddRound(number), p.opponent(p.context.Seat)
	switch {
	case r.status() != game.Unfinished:
		return true
	case r.head == nil && (r.side(p.context.Seat).opening == nil || p.table.DepartedSeats().Has(opponent)):
		return true // the game cannot begin
	case r.head != nil && !r.head.isGameOver() && r.head.Author == p.id:
		p.context.SendOnce(r.makePreimage(p.context, concedeSecret))
	case p.canMove(r) && r.side(opponent).preimages[concedeSecret] == nil:
		p.context.SendOnce(r.head.newNextTurnMessage(Turn{Action: Resign}, r.head.position, nil))
	}
	return p.context.HasTimerExpired(game.Timer{Label: "departure"}, p.table.Charter().MessageTimeout)
}

// isTimed reports whether most witnesses remain, as a timeout certificate requires.
func (g *Game) isTimed() bool {
	return 2*(g.table.WitnessSeats()&g.table.DepartedSeats()).Len() < g.table.Charter().WitnessCount
}
