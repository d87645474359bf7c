package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// promiseIfDue promises the current ballot. A seat that has accepted a value first
// waits one message timeout: if every honest seat accepted it too, withheld Accepts
// could make it final, and by then the seat has their certificate as its lock.
func (p *Player) promiseIfDue() {
	r := p.round
	b := r.currentBegin()
	if b == nil {
		return
	}
	own, timer := r.getOrAddAcceptor(p.context.Seat), game.Timer{Label: "lock", Step: r.newStepID(KindPromise, b.Number, 0)}
	if own.mayPromise(b.Number) && (own.lastAccept == nil || p.hasTimedOut(timer, r.table.Charter().MessageTimeout)) {
		p.context.SendOnce(p.builder.BuildPromise(b.id))
	}
}

// acceptIfSafe accepts the Start of the highest ballot, if the seat's Promises allow it.
func (p *Player) acceptIfSafe() {
	r := p.round
	b := r.highestBegin()
	if b == nil || b.start == nil {
		return
	}
	s, own := b.start, r.getOrAddAcceptor(p.context.Seat)
	ownPromise := own.findPromise(s.ballot)
	if ownPromise == nil || p.hasSent(KindAccept, s.ballot, 0) || !own.mayAccept(s.ballot) || !r.isEligible(s, ownPromise) {
		return
	}
	if s.deal == nil || p.receiveShares(s.deal.commits) != nil {
		p.context.SendOnce(r.buildVote(KindAccept, s))
	}
}

// startIfDue proposes a value. After an earlier Start it first waits for every
// honest seat's Promise, so that no lock forbids what it proposes.
func (p *Player) startIfDue(b *begin) {
	r := p.round
	timer := game.Timer{Label: "promises", Step: r.newStepID(KindStart, b.Number, 0)}
	isAwaiting := r.hasStartBefore(b.Number) && b.Seats&r.table.countedSeats()&^r.table.DepartedSeats()&^b.promisedSeats != 0
	if !isAwaiting || p.hasTimedOut(timer, 2*r.table.Charter().MessageTimeout) {
		v, _ := r.selectProposal(b)
		p.context.SendOnce(r.buildStart(b, v))
	}
}

// confirmCertifiedStarts confirms each Start that has been certified for one message
// timeout. In that time every honest seat has received the certificate, and any
// conflicting message that one of them received before it has arrived here.
func (p *Player) confirmCertifiedStarts() {
	r := p.round
	for _, s := range r.certifiedStarts {
		confirm := r.buildVote(KindConfirm, s)
		isFinal := (s.deal == nil && r.isEnded) || slices.Contains(r.finalDeals, s.deal)
		if isFinal || p.context.HasSent(confirm.StepID) || r.hasConflict(s) {
			continue
		}
		// A seat that abstains accepts no other value, so nobody waits for its Accept.
		isUnanimous := s.seats&^s.acceptedSeats&^r.table.FindAbstainingSeats(int(r.config.RoundNumber)) == 0
		if isUnanimous || p.hasTimedOut(game.Timer{Label: "confirm", Step: confirm.StepID}, r.table.Charter().MessageTimeout) {
			p.context.SendOnce(confirm)
		}
	}
}
