package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// An acceptor is all that one seat has promised and accepted in a round.
type acceptor struct {
	promises       []*promise
	accepts        []*accept
	lastAccept     *accept // that of the highest ballot, or nil
	promisedBallot uint32  // the highest that it has promised or accepted
	hasVoted       bool
}

func (r *Round) getOrAddAcceptor(seat int) *acceptor {
	if r.acceptors[seat] == nil {
		r.acceptors[seat] = &acceptor{}
	}
	return r.acceptors[seat]
}

func (a *acceptor) mayPromise(ballot uint32) bool { return !a.hasVoted || ballot > a.promisedBallot }

func (a *acceptor) mayAccept(ballot uint32) bool { return ballot >= a.promisedBallot }

// findPromise returns the seat's Promise for a ballot, or nil.
func (a *acceptor) findPromise(ballot uint32) *promise {
	for _, p := range slices.Backward(a.promises) {
		if p.ballot == ballot {
			return p
		}
	}
	return nil
}

func (a *acceptor) recordVote(ballot uint32) {
	a.promisedBallot = max(a.promisedBallot, ballot)
	a.hasVoted = true
}

// recordPromise adds p to its author's acceptor, and checks it against that seat's Accepts.
func (r *Round) recordPromise(seat int, p *promise, effects *Effects) {
	author := r.getOrAddAcceptor(seat)
	author.promises = append(author.promises, p)
	author.recordVote(p.ballot)
	for _, a := range author.accepts {
		r.checkPromiseOmitsAccept(p, a, effects)
	}
}

// recordAccept adds a to its author's acceptor, and checks it against that seat's Promises.
func (r *Round) recordAccept(a *accept, effects *Effects) {
	author := r.getOrAddAcceptor(a.seat)
	author.accepts = append(author.accepts, a)
	author.recordVote(a.ballot)
	if author.lastAccept == nil || a.ballot > author.lastAccept.ballot {
		author.lastAccept = a
	}
	for _, p := range author.promises {
		r.checkPromiseOmitsAccept(p, a, effects)
	}
}

// checkPromiseOmitsAccept convicts the author of p and a if p should have reported a.
func (r *Round) checkPromiseOmitsAccept(p *promise, a *accept, effects *Effects) {
	if a.ballot < p.ballot && (p.lastAccept == nil || p.lastAccept.ballot < a.ballot) {
		effects.Convict(a.seat, game.Violation{
			Round: int(r.config.RoundNumber), Kind: game.Equivocation, Evidence: []game.Hash{a.id, p.id},
			Detail: "accepted a deal and then denied it",
		})
	}
}
