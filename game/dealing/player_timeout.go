package dealing

import (
	"math"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// hasTimedOut reports whether a timer has run for timeout while the seat was in
// contact with a majority of the roster.
func (p *Player) hasTimedOut(timer game.Timer, timeout time.Duration) bool {
	return p.context.HasTimedOut(timer, timeout, p.round.table.AllSeats())
}

// isOverdue reports whether w's expected duration and then one message timeout
// have elapsed. Both restart when term changes.
func (p *Player) isOverdue(w game.Wait, term uint32) bool {
	timer, timeout := game.Timer{Label: "deadline", Step: w.Step, Term: term}, p.round.table.Charter().MessageTimeout
	if kind := w.Step.Kind; kind == KindCommit || kind == KindSeal || kind == KindComplaint {
		// A seat waits for its phones from the arrival of a message, which an outage delays.
		return p.hasTimedOut(timer, w.ExpectedDuration+timeout)
	}
	return p.context.HasTimerExpired(game.Timer{Label: "grace", Step: w.Step, Term: term}, w.ExpectedDuration) && p.hasTimedOut(timer, timeout)
}

// reportFaults reports convicted and overdue seats, votes against a caller that
// makes no progress, and leaves a round that has exceeded its time limit.
func (p *Player) reportFaults(s stage, wait game.Wait) {
	r, t := p.round, p.round.table
	if r.findSeatsToReport(p.context.Seat)&^r.findReportedBy(p.context.Seat) != 0 {
		p.sendLate(nil, 0, 0)
	}
	if s.begin != nil && r.hasExcessAttempts(s.begin) {
		p.context.VoteToReplaceCaller()
	}
	if wait.IsUnbounded {
		// A host's pause is no absence, but another caller may take over.
		// The pause has its own timers, or a Close would find the caller overdue at once.
		wait.Step.Index = math.MaxUint32
		if t.Caller() != p.context.Seat && p.isOverdue(wait, t.Term()) {
			p.context.VoteToReplaceCaller()
		}
		return
	}
	p.reportOverdueSeats(wait, s.begin, 0)
	if p.hasRoundTimedOut(s, wait) {
		p.context.SendOnce(p.builder.BuildLeave())
	}
}

// hasExcessAttempts reports whether b's caller has used more attempts than an
// honest one needs, which is about one for each faulty seat and each Drop.
func (r *Round) hasExcessAttempts(b *begin) bool {
	const spareAttemptCount = 2
	excessCount := extractAttempt(b.Number) - spareAttemptCount - min(MaxPhoneDeals, r.countPhoneDeals(b.Number))
	return excessCount > 0 && excessCount > (r.table.ConvictedSeats()|r.findExcludableSeats()).Len()
}

// ReportOverdueSeats runs the timers of w, the wait for a play step. Once they
// expire it reports the pending seats, and votes against the caller if it is one.
func (p *Player) ReportOverdueSeats(w game.Wait, playStep int) {
	p.reportOverdueSeats(w, nil, playStep)
}

// reportOverdueSeats is ReportOverdueSeats for any step. b is the step's Begin, or nil.
func (p *Player) reportOverdueSeats(w game.Wait, b *begin, playStep int) {
	t := p.round.table
	caller := t.Caller()
	var term uint32
	if w.PendingSeats == game.NewSeatSet(caller) {
		term = t.Term() // each new caller gets a full timeout
	}
	late := w.PendingSeats &^ game.NewSeatSet(p.context.Seat) &^ t.ConvictedSeats() &^ t.DepartedSeats()
	if late == 0 || !p.isOverdue(w, term) {
		return
	}
	if p.isNewReport(late, b, playStep) {
		p.sendLate(b, late, playStep)
	}
	if late.Has(caller) {
		p.context.VoteToReplaceCaller()
	}
}

// isNewReport reports whether a Late for these seats would add to the seat's
// earlier ones.
func (p *Player) isNewReport(late game.SeatSet, b *begin, playStep int) bool {
	r, author := p.round, p.context.Seat
	ballot := uint32(noBallot)
	if b != nil {
		ballot = b.Number
	}
	if late&^r.lookupReports(ballot).missingByAuthor[author] != 0 {
		return true
	}
	// A seat that has returned since it was reported can be late for a later step.
	play := r.config.Rules.DescribePlay()
	for seat := range late.All() {
		hasReturned := !r.collectAbsenceEvidence(play, seat).reportedBy.Has(author)
		if hasReturned && r.reporters[author].expectedPositions[seat] < findExpectedPosition(ballot, playStep) {
			return true
		}
	}
	return false
}

// sendLate sends a Late in b's ballot, or in none if b is nil.
func (p *Player) sendLate(b *begin, late game.SeatSet, playStep int) {
	var beginID game.Hash
	if b != nil {
		beginID = b.id
	}
	if m := p.builder.BuildLate(beginID, late, playStep); m.Index <= maxLateIndex {
		p.context.SendOnce(m)
	}
}

// hasRoundTimedOut reports whether the seat should leave the round: one step has
// taken the caller timeout, or all ballots together have. A step adds a message
// timeout to that only if no ballot with as many exclusions has reached it. So
// repeated ballots extend nothing, and a slow minority cannot exhaust an honest
// caller's time.
func (p *Player) hasRoundTimedOut(s stage, w game.Wait) bool {
	config, charter := &p.round.config, p.round.table.Charter()
	if s.phase >= phaseCommitting {
		stepCount := 1 + int(s.phase-phaseCommitting)
		if s.begin.lastShuffle != nil {
			stepCount += s.begin.lastShuffle.turnCount
		}
		seatCount := s.begin.Seats.Len()
		p.stepCounts[seatCount] = max(p.stepCounts[seatCount], stepCount)
	}
	roundTimeout := config.BeginDelay + charter.CallerTimeout + charter.MessageTimeout
	roundTimeout += time.Duration(min(MaxPhoneDeals, p.round.countPhoneDeals(noBallot))) * (CommitWindow + RevealTimeout)
	for _, stepCount := range p.stepCounts {
		roundTimeout += time.Duration(stepCount) * charter.MessageTimeout
	}
	isRoundExpired := p.context.HasTimerExpired(game.Timer{Label: "round", Step: game.StepID{Round: config.RoundNumber}}, roundTimeout)
	isStepExpired := p.context.HasTimerExpired(game.Timer{Label: "leave", Step: w.Step}, w.ExpectedDuration+charter.CallerTimeout+charter.MessageTimeout)
	return isStepExpired || isRoundExpired
}
