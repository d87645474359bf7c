package bingo

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// ComputeProgress implements [game.Rules].
func (g *Game) ComputeProgress(number int) game.Progress {
	r := g.lookupRound(number)
	if r.summary != nil {
		return r.summary.progress
	}
	p := game.Progress{Status: r.computeStatus()}
	switch d := r.findActiveDraw(); {
	case r.isProtocol1Ended():
		p.IsUnplayed = true
	case p.Status == game.Forked:
		p.IsFinal = true
	case d == nil:
		p = r.dealing.ComputeProgress()
	default:
		r.addDrawProgress(&p, d)
	}
	p.Events, p.HasBegun, p.IsCommitted = r.events, g.HasBegun(number), len(r.finalDraws) > 0
	p.IsRevealed = slices.ContainsFunc(r.finalDraws, (*draw).isOpened)
	return p
}

// addDrawProgress sets what the draw of a final deal is waiting for.
func (r *round) addDrawProgress(p *game.Progress, d *draw) {
	awards := r.computeAwards(d)
	p.HasResult = d.isDecided
	switch isPending := hasPendingAward(awards); {
	case r.isOver(d):
		p.Wait, p.IsAwaitingConfirmations, p.Revision = r.buildClaimWait(d), true, computeAwardRevision(awards)
		if p.Wait.PendingSeats == 0 && isPending {
			p.Wait = r.buildKeyWait(d)
		}
		if p.Wait.PendingSeats == 0 {
			p.Wait, p.IsFinal = game.Wait{}, true
		}
	case !isPending && r.findAnnotation(d).isClosing():
		p.Wait = r.buildKeyWait(d)
	case !isPending:
		p.Wait = r.buildClosingWait(d)
	case r.isCalled(d.nextBall()) || r.findShareAuthors(d, d.nextBall()) != 0:
		p.Wait = r.buildShareWait(d)
	default:
		p.Wait = r.buildCallWait(d.nextBall())
	}
}

// HasBegun reports whether a round's deal is in progress or final. A Begin of a
// superseded term does not count.
func (g *Game) HasBegun(number int) bool {
	r := g.lookupRound(number)
	if r.summary != nil {
		return r.summary.progress.HasBegun
	}
	if len(r.finalDraws) > 0 {
		return true
	}
	ballot := r.dealing.CurrentBallot()
	return ballot != nil && !ballot.IsEnd
}

// isEnding reports whether the caller has proposed the end of the table, and no
// deal is being played instead.
func (g *Game) isEnding() bool {
	r := g.lookupRound(g.LastRound())
	if r.summary != nil || g.HasBegun(g.LastRound()) || r.dealing.CurrentBallot() == nil {
		return false
	}
	closing := g.table.LookupClosing(r.dealing.CurrentBallot().CloseID)
	return closing == nil || closing.IsEnd
}

func (r *round) buildCallWait(ball int) game.Wait {
	w := game.Wait{
		Step: r.newStepID(KindCall, 0, ball), Description: fmt.Sprintf("the call of ball %d", ball),
		PendingSeats: game.NewSeatSet(r.table.Caller()), ExpectedDuration: r.settings.Pace,
	}
	if r.table.DepartedSeats().Has(r.table.Caller()) {
		w.Description, w.PendingSeats = fmt.Sprintf("ball %d, without a caller", ball), 0
	} else if r.settings.Hosted {
		w.ExpectedDuration, w.IsUnbounded = r.table.Charter().CallerTimeout, true
	}
	return w
}

func (r *round) buildShareWait(d *draw) game.Wait {
	ball := d.nextBall()
	return game.Wait{
		Step: r.newStepID(KindShare, 0, ball), Description: fmt.Sprintf("a majority's shares of ball %d", ball),
		PendingSeats: d.Holders() &^ r.findShareAuthors(d, ball) &^ r.table.DepartedSeats(),
	}
}

// buildClaimWait returns the wait for Winners. No seat waits for a missing, convicted or departed one.
func (r *round) buildClaimWait(d *draw) game.Wait {
	pending := d.Holders() & r.findAvailableSeats() &^ d.claimedSeats
	for seat := range pending.All() {
		if r.dealing.IsMissing(seat) {
			pending &^= game.NewSeatSet(seat)
		}
	}
	return game.Wait{Step: r.newStepID(KindWinner, 0, 0), Description: "their word on the winners", PendingSeats: pending}
}
