package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// findExcludableSeats returns the seats whose exclusion a Begin could justify now.
func (r *Round) findExcludableSeats() game.SeatSet {
	if r.table.isProtocol1() {
		return r.findProtocol1MissingSeats()
	}
	return r.table.findMajorityReported(r.table.collectReports(r.findReportedBy))
}

// selectNextSeats returns the seats of the caller's next deal: all except the
// convicted, the departed and those that delayed this round's deals. If the rest would be no
// majority, the seats that failed earliest are included again.
func (r *Round) selectNextSeats() game.SeatSet {
	t := r.table
	seats, excludable := t.AllSeats()&^t.ConvictedSeats(), r.findExcludableSeats()
	excludable |= t.DepartedSeats()
	excludeSeats := func(candidates game.SeatSet) {
		for seat := range (candidates & excludable &^ game.NewSeatSet(t.Caller())).All() {
			if t.IsMajority(seats &^ game.NewSeatSet(seat)) {
				seats &^= game.NewSeatSet(seat)
			}
		}
	}
	excludeSeats(t.DepartedSeats())
	for i, b := range slices.Backward(r.sortedBegins) {
		if b == r.highestBegin() {
			excludeSeats(r.findLateSeats(b.Number) & (r.computeBallotStage(b).pendingSeats | game.NewSeatSet(b.Caller)))
		} else {
			excludeSeats(r.findLateSeats(b.Number) &^ r.sortedBegins[i+1].Seats)
		}
	}
	for seat := range r.findLateSeats(noBallot).All() {
		if !r.getOrAddAcceptor(seat).hasVoted {
			excludeSeats(game.NewSeatSet(seat))
		}
	}
	excludeSeats(r.findVanishedSeats())
	return seats
}

// shouldRetryBallot reports whether a Drop or a majority has abandoned the ballot of s, and
// a new one would make more progress. A deal whose missing message has since
// arrived continues.
func (r *Round) shouldRetryBallot(s stage) bool {
	ballot := s.begin.Number
	if s.phase < phaseContested || s.phase > phaseSealing || extractAttempt(ballot) == lastAttempt {
		return false
	}
	if !r.table.IsMajority(r.findAbandoningSeats(ballot)) {
		return s.phase == phaseDropped
	}
	return s.phase <= phaseDropped || s.pendingSeats&r.findLateSeats(ballot)&^r.selectNextSeats() != 0
}
