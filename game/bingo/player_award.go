package bingo

import (
	"github.com/tombola-p2p/tombola/game"
)

// advanceHostedDraw plays a round that has awards: it calls and shares balls while some
// award is pending, and publishes the deck's key once the caller has closed the round.
func (p *player) advanceHostedDraw(d *draw) {
	if p.table.Caller() == p.Seat {
		p.sendAnnotationIfDue(d)
	}
	if hasPendingAward(p.computeAwards(d)) {
		p.drawBall(d)
		return
	}
	if !p.findAvailableSeats().Has(p.table.Caller()) {
		p.VoteToReplaceCaller()
	}
	ball := min(d.nextBall(), d.Deck().Len())
	if p.findAnnotation(d).isClosing() || p.isDueWithoutCaller(ball, p.buildClosingWait(d)) {
		p.sendKeyShares(d)
	}
}

// sendAnnotationIfDue sends what the host has requested, and closes the round unless the host holds its winners.
func (p *player) sendAnnotationIfDue(d *draw) {
	request := p.request
	p.request = annotationRequest{}
	isHeld := p.host.holdsWinners && p.host.mode == ManualHost && len(d.tickets) > 0
	if !isHeld && len(request.PassOvers) == 0 && !hasPendingAward(p.computeAwards(d)) {
		request.isClosing = true
	}
	index := closingIndex
	switch own := d.annotationsBySeat[p.Seat]; {
	case p.findAnnotation(d).isClosing() || own.isClosing():
		return
	case request.isClosing:
	case len(request.PassOvers) == 0:
		return
	case own == nil:
		index = 1
	default:
		index = own.index + 1 // each adds a pass-over, so it is within maxAnnotationIndex
	}
	p.SendOnce(p.buildAnnotation(d.Deal, index, p.mergeAnnotation(d, request.Annotation)))
}

// buildClosingWait returns the wait for the caller to close a round in which no award is pending.
func (r *round) buildClosingWait(d *draw) game.Wait {
	w := r.buildCallWait(min(d.nextBall(), d.Deck().Len()))
	w.Step.Kind, w.Description = KindAnnotation, "the close of the round"
	return w
}
