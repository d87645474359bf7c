package dealing

import "github.com/tombola-p2p/tombola/game"

// A phase is what a round needs next in order to reach a final deal. Phases are
// compared by their order.
type phase int

const (
	phaseAborting             phase = iota // no caller remains, or too few seats: the seats leave
	phaseAwaitingSuccessor                 // too many seats have departed: only a Close can follow
	phaseElecting                          // the caller is convicted or has departed: the seats vote
	phaseReporting                         // a majority must report the convicted seats before a Begin can exclude them
	phaseBeginning                         // the caller's Begin is due
	phaseUnjustifiedExclusion              // protocol 1: the Begin excludes a seat that no majority reported
	phaseContested                         // a seat's lock forbids the Start: the seats abandon it after a timeout
	phaseFaultyDealer                      // the deal includes a convicted or departed seat: the seats abandon it
	phaseExcessPhoneDeal                   // phones have been asked too often in this round: the seats abandon the deal
	phaseDropped                           // a seat has dropped the deal: the caller begins another
	phaseCutting                           // the caller's Cut is due; this takes no message timeout, so it precedes the phases that do
	phaseAwaitingEarlierSeal               // a seat of this deal has not sealed an earlier one
	phaseCommitting
	phaseShuffling
	phaseSealing
	phasePromising // there is a value to propose
	phaseStarting
	phaseAccepting
	phaseConfirming // a majority has accepted, but not every seat
)

// A stage is a phase and the seats whose messages are due. It depends on the
// message set alone.
type stage struct {
	phase        phase
	begin        *begin // nil if the term has no ballot yet
	pendingSeats game.SeatSet
	index        int // counts progress within the phase, such as shuffles; each value has its own timeout
}

func (r *Round) computeStage() stage {
	t, b := r.table, r.currentBegin()
	convicted, departed := t.ConvictedSeats(), t.DepartedSeats()
	switch {
	case r.findAbortReason() != "":
		return stage{phase: phaseAborting}
	case departed != 0 && (t.WhitelistedSeats()&^convicted&^departed == 0 || !t.IsMajority(t.AllSeats()&^convicted&^departed)):
		s := stage{phase: phaseAwaitingSuccessor}
		if senior, exists := t.FindSeniorSeat(departed); exists {
			s.pendingSeats = game.NewSeatSet(senior)
		}
		return s
	case (convicted | departed).Has(t.Caller()):
		return stage{phase: phaseElecting}
	}
	if b != nil {
		if s := r.computeBallotStage(b); !r.shouldRetryBallot(s) {
			return s
		}
	}
	if !t.isProtocol1() && convicted&^r.findExcludableSeats() != 0 {
		return stage{phase: phaseReporting, begin: b}
	}
	return stage{phaseBeginning, b, game.NewSeatSet(t.Caller()), convicted.Len()}
}

// computeBallotStage returns the stage of one ballot.
func (r *Round) computeBallotStage(b *begin) stage {
	t := r.table
	newStage := func(p phase, pending game.SeatSet) stage { return stage{phase: p, begin: b, pendingSeats: pending} }
	switch s := b.start; {
	case s == nil:
	case t.IsMajority(s.acceptedSeats):
		return newStage(phaseConfirming, b.Seats&^s.acceptedSeats)
	case r.isContested(b):
		return newStage(phaseContested, 0)
	default:
		return newStage(phaseAccepting, t.AllSeats()&^s.acceptedSeats)
	}
	if _, exists := r.selectProposal(b); exists {
		if !t.IsMajority(b.promisedSeats & t.countedSeats()) {
			return newStage(phasePromising, t.AllSeats()&^b.promisedSeats)
		}
		return newStage(phaseStarting, game.NewSeatSet(b.Caller))
	}
	unsealed, openedCount := r.findUnsealedSeats(b)
	switch last := b.lastShuffle; {
	case b.Seats&t.ConvictedSeats() != 0 || b.findUnsealedDealers()&t.DepartedSeats() != 0:
		return newStage(phaseFaultyDealer, 0)
	case b.findDrop() != nil:
		return newStage(phaseDropped, 0)
	case b.CutMethod == CutByPhones && r.needsDice(b.Number):
		return newStage(phaseExcessPhoneDeal, 0)
	case r.hasUnjustifiedProtocol1Exclusion(b):
		return newStage(phaseUnjustifiedExclusion, game.NewSeatSet(b.Caller))
	case unsealed != 0:
		return stage{phaseAwaitingEarlierSeal, b, unsealed, openedCount}
	case b.committedSeats != b.Seats:
		return newStage(phaseCommitting, b.Seats&^b.committedSeats)
	case last == nil:
		return newStage(phaseShuffling, game.NewSeatSet(b.turnOrder[0]))
	case last.isAwaitingCut():
		return newStage(phaseCutting, game.NewSeatSet(b.Caller))
	case last.deal == nil:
		return stage{phaseShuffling, b, game.NewSeatSet(b.turnOrder[last.turnCount]), last.turnCount}
	default:
		return newStage(phaseSealing, b.Seats&^last.deal.sealedSeats)
	}
}

// findUnsealedDealers returns the ballot's seats that its deal still needs a message from.
func (b *begin) findUnsealedDealers() game.SeatSet {
	if b.lastShuffle == nil || b.lastShuffle.deal == nil {
		return b.Seats
	}
	return b.Seats &^ b.lastShuffle.deal.sealedSeats
}

// findUnsealedSeats returns the seats of b whose Seal is missing from an earlier
// deal with an opened cut, and the number of earlier deals with one. A seat that
// could predict such a deal and withheld its Seal gets no other deal. If it seals
// later, the earlier deal is played. A deal with a Drop holds up no other.
func (r *Round) findUnsealedSeats(b *begin) (unsealed game.SeatSet, openedCount int) {
	for _, d := range r.deals {
		if d.begin.Number >= b.Number || d.sealedSeats == 0 {
			continue
		}
		openedCount++
		if d.begin.Seats&r.table.ConvictedSeats() == 0 && len(d.drops) == 0 {
			unsealed |= d.begin.Seats &^ d.sealedSeats
		}
	}
	return unsealed & b.Seats, openedCount
}
