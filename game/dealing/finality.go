package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// Two majorities may have only an equivocating seat in common, so a certificate
// alone makes nothing final. A value is final when every seat that is not
// excluded has accepted it, or when a majority has confirmed it: a Confirm states
// that its author has held the certificate for one message timeout, with no
// conflicting message. Either proof convinces every node, so if one honest seat
// plays the deal, all do.

// An accept is a valid Accept.
type accept struct {
	id   game.Hash
	seat int
	*start
}

// validateVote validates an Accept or a Confirm, and returns its Start.
func (r *Round) validateVote(m *game.Message) (*start, error) {
	s := lookupSingleRef(m.Refs, r.starts)
	if s == nil {
		return nil, newRefsError(m, "one Start")
	}
	return s, r.checkEmptyStep(m, m.Kind, s.ballot)
}

// buildVote returns an Accept or a Confirm of s.
func (r *Round) buildVote(kind game.Kind, s *start) game.UnsignedMessage {
	return game.UnsignedMessage{StepID: r.newStepID(kind, s.ballot, 0), Refs: []game.Hash{s.id}}
}

func (r *Round) validateAccept(m *game.Message, seat int) (applyFunc, error) {
	s, err := r.validateVote(m)
	if err != nil {
		return nil, err
	}
	return func(effects *Effects) {
		a := &accept{m.ID, seat, s}
		r.accepts[m.ID] = a
		s.acceptedSeats |= game.NewSeatSet(seat)
		s.acceptIDs = append(s.acceptIDs, m.ID)
		r.recordAccept(a, effects)
		// Counted by Start, not by value: a majority then includes an honest Accept,
		// which makes every node store that Start, however many a caller has signed.
		if !r.table.IsMajority(s.acceptedSeats) {
			return
		}
		if !slices.Contains(r.certifiedStarts, s) {
			r.certifiedStarts = insertSorted(r.certifiedStarts, s, (*start).compare)
		}
		if s.seats&^s.acceptedSeats == 0 || r.table.isProtocol1() {
			r.finalizeValue(s.value, effects)
		}
	}, nil
}

func (r *Round) validateConfirm(m *game.Message, seat int) (applyFunc, error) {
	s, err := r.validateVote(m)
	if err != nil {
		return nil, err
	}
	return func(effects *Effects) {
		s.confirmedSeats |= game.NewSeatSet(seat)
		if r.table.IsMajority(s.confirmedSeats) {
			r.finalizeValue(s.value, effects)
		}
	}, nil
}

// finalizeValue makes v final, unless it is already.
func (r *Round) finalizeValue(v value, effects *Effects) {
	switch {
	case v.deal == nil:
		r.isEnded = true
		if closing := r.table.LookupClosing(v.closeID); closing != nil {
			r.hasSuccessor = r.hasSuccessor || !closing.IsEnd
			effects.DecidedCloseIDs = append(effects.DecidedCloseIDs, v.closeID)
		}
	case !slices.Contains(r.finalDeals, v.deal):
		r.finalDeals = insertSorted(r.finalDeals, v.deal, (*Deal).compare)
		effects.FinalDeal = v.deal
	}
}

// isEligible reports whether the author of p may accept s, a Start of p's ballot.
// Its lock binds it, and so does a certificate of that ballot, unless s's value
// has one as high. An older certificate that it receives later does not, or a
// seat that withholds its Accepts could defeat every ballot by revealing one.
func (r *Round) isEligible(s *start, p *promise) bool {
	lock := p.lock
	if index := slices.IndexFunc(r.certifiedStarts, func(c *start) bool { return c.ballot == s.ballot }); index >= 0 {
		lock = r.certifiedStarts[index]
	}
	return lock == nil || slices.ContainsFunc(r.certifiedStarts, func(c *start) bool { return c.ballot >= lock.ballot && c.value == s.value })
}

// isContested reports whether some seat that promised b must reject its Start.
func (r *Round) isContested(b *begin) bool {
	for seat := range (b.promisedSeats & r.table.countedSeats()).All() {
		if !r.isEligible(b.start, b.promises[seat]) {
			return true
		}
	}
	return false
}

// hasConflict reports whether a ballot after s's has begun, or another value is
// proposed in s's ballot.
func (r *Round) hasConflict(s *start) bool {
	isConflicting := func(other *start) bool { return other.ballot == s.ballot && other.value != s.value }
	return r.highestBegin().Number > s.ballot || slices.ContainsFunc(r.sortedStarts, isConflicting)
}

// hasStartBefore reports whether a seat may have accepted a value before ballot.
func (r *Round) hasStartBefore(ballot uint32) bool {
	return len(r.sortedStarts) > 0 && r.sortedStarts[0].ballot < ballot
}

// isConfirming reports whether some value needs only Confirms to become final.
func (r *Round) isConfirming() bool {
	return slices.ContainsFunc(r.certifiedStarts, func(s *start) bool { return !r.hasConflict(s) })
}
