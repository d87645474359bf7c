package bingo

import (
	"time"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
)

// drawBall sends the seat's Call and Share for the next ball, when they are due.
func (p *player) drawBall(d *draw) {
	t, ball := p.table, d.nextBall()
	if !p.findAvailableSeats().Has(t.Caller()) {
		p.VoteToReplaceCaller()
	} else if t.Caller() == p.Seat && p.isCallDue(d, ball) {
		p.SendOnce(p.buildCall(ball))
	}
	if !p.isShareDue(ball) {
		return
	}
	p.dealer.ReportOverdueSeats(p.buildShareWait(d), ball)
	backupTimer := game.Timer{Label: "reserve", Step: p.newStepID(KindShare, 0, ball)}
	backupDelay := min(max(minBackupDelay, backupDelayPerSeat*time.Duration(d.Holders().Len())), t.Charter().MessageTimeout/4)
	// A seat that was reported late shares immediately, which shows that it has returned.
	if p.selectPrimarySeats(d, ball).Has(p.Seat) || p.dealing.IsMissing(p.Seat) || p.HasTimerExpired(backupTimer, backupDelay) {
		p.sendShare(d, ball)
	}
	if len(d.keyHandovers) == 0 {
		return
	}
	// One seat stands in for the departed at once if the rest are too few. Otherwise all are backups.
	available := p.findAvailableSeats()
	isPrimaryProxy := available.Len() < d.Key().Threshold() && available.Rank(p.Seat) == 0
	if isPrimaryProxy || p.HasTimerExpired(backupTimer, 2*backupDelay) {
		p.sendProxyShares(d, ball)
	}
}

// hasPaceElapsed reports whether ball has been the next for the charter's pace.
func (p *player) hasPaceElapsed(ball int) bool {
	return p.HasTimerExpired(game.Timer{Label: "ball", Step: p.newStepID(KindCall, 0, ball)}, p.settings.Pace)
}

// isCallDue reports whether the seat, as the caller, should call a ball now.
func (p *player) isCallDue(d *draw, ball int) bool {
	if !p.isHosting() {
		return p.hasPaceElapsed(ball)
	}
	return p.pollBallRequest(d, ball)
}

// isShareDue reports whether a ball may be opened: it is called, or the caller
// has timed out and the seats continue at the charter's pace.
func (p *player) isShareDue(ball int) bool {
	if p.isCalled(ball) {
		p.isSelfPaced = false
		return true
	}
	return p.isDueWithoutCaller(ball, p.buildCallWait(ball))
}

// isDueWithoutCaller reports whether the seat should take the step for which the caller
// has not asked. ball numbers that step, and wait is the wait for the caller.
func (p *player) isDueWithoutCaller(ball int, wait game.Wait) bool {
	switch t := p.table; {
	case p.isHosting() && t.Caller() == p.Seat && !t.ConvictedSeats().Has(p.Seat):
		return false // only other seats end a host's pause
	case !p.isSelfPaced:
		p.dealer.ReportOverdueSeats(wait, ball)
		p.isSelfPaced = p.isCallerSilent(wait.ExpectedDuration)
	}
	return p.isSelfPaced && p.hasPaceElapsed(ball)
}

// isCallerSilent reports whether the seat should continue without a caller. Its
// timers run from the last Call, not the last ball: other seats may open balls
// without a Call first, and this one must then follow, not restart its wait.
func (p *player) isCallerSilent(expectedDelay time.Duration) bool {
	t := p.table
	if !t.ConvictedSeats().Has(t.Caller()) {
		p.lastCalledBall = max(p.lastCalledBall, p.calledBallCounts[t.Caller()])
	}
	timer := game.Timer{Label: "silence", Step: p.newStepID(KindCall, 0, p.lastCalledBall)}
	// Each remaining caller gets one message timeout in which to take over.
	available := p.findAvailableSeats()
	takeoverTimeout := time.Duration((t.WhitelistedSeats() & available).Len()) * t.Charter().MessageTimeout
	if t.DepartedSeats().Has(t.Caller()) {
		expectedDelay = 0
		if !t.IsMajority(available) {
			takeoverTimeout = 0 // no election is possible
		}
	}
	return p.HasTimerExpired(timer, t.Charter().CallerTimeout) ||
		(p.HasTimerExpired(timer, expectedDelay) && (takeoverTimeout == 0 || p.HasTimedOut(timer, takeoverTimeout, t.AllSeats())))
}

// sendShare sends the seat's Share of a ball. It shares for one deal in a round,
// and syncs its first Share so that a restart cannot make it choose another.
func (p *player) sendShare(d *draw, ball int) {
	if p.HasSent(p.newShareStepID(d, ball)) || p.hasSharedOtherDeal(d) {
		return
	}
	if key := p.dealer.ReceiveKeyShare(d.Deal); key != nil {
		p.sendShareWithKey(d, ball, p.Seat, key)
	}
}

// sendShareWithKey sends a Share of a ball with the key of holder, which may be this seat.
func (p *player) sendShareWithKey(d *draw, ball, holder int, key *deck.KeyShare) {
	step := p.newShareStepID(d, ball)
	if holder != p.Seat {
		step.Index += uint32(holder+1) << proxyShift
	}
	if d.shareCountBySeat[holder] == 0 {
		p.RequestSync()
	}
	m, partial := p.buildShare(d.Deal, step, p.Seat, key)
	p.shareProofs.StoreOwn(p.Seat, m, partial)
	p.SendOnce(m)
}

func (p *player) hasSharedOtherDeal(d *draw) bool {
	for _, other := range p.drawsByDeal {
		if other != d && (other.shareCountBySeat[p.Seat] > 0 || other.keyShareAuthors.Has(p.Seat)) {
			return true
		}
	}
	return false
}
