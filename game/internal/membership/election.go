package membership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game/wire"
)

// MaxTerm limits the term of a Vote. It is part of the protocol.
const MaxTerm = 1 << 20

// An election determines the caller. Terms rotate through the whitelisted seats
// in the whitelist's order. Term 0 needs no Votes, and any other a majority's.
type election struct {
	callers []int
	term    uint32 // the highest that has a majority
	voters  map[uint32]SeatSet
	voteIDs map[uint32][]wire.Hash // one for each voter
}

func newElection(whitelist []identity.Fingerprint, seats []*Seat) election {
	var e election
	for index, seat := range seats {
		if seat.mayCall {
			e.callers = append(e.callers, index)
		}
	}
	findWhitelistIndex := func(seat int) int { return slices.Index(whitelist, seats[seat].Card.Fingerprint()) }
	slices.SortFunc(e.callers, func(a, b int) int { return findWhitelistIndex(a) - findWhitelistIndex(b) })
	return e
}

// Term returns the highest term that a majority has voted for.
func (r *Roster) Term() uint32 { return r.election.term }

// CallerOf returns the seat that calls in a term. The roster must be closed.
func (r *Roster) CallerOf(term uint32) int {
	callers := r.election.callers
	if len(callers) == 0 {
		return 0 // the game has no caller, and no Vote is valid
	}
	return callers[term%uint32(len(callers))]
}

// Caller returns the seat that calls in the current term. The roster must be closed.
func (r *Roster) Caller() int { return r.CallerOf(r.Term()) }

// A Role is a seat's function at its table.
type Role string

// The roles.
const (
	RoleCaller  Role = "caller"
	RolePlayer  Role = "player"
	RoleWitness Role = "witness"
)

// RoleOf returns a seat's role or, before the roster is closed, the one that it would have.
func (r *Roster) RoleOf(seat int) Role {
	e := r.election
	if !r.isClosed {
		e = newElection(r.charter.Callers, r.seats)
	}
	switch {
	case r.seats[seat].Witness:
		return RoleWitness
	case !r.charter.NoCaller && len(e.callers) > 0 && e.callers[int(e.term)%len(e.callers)] == seat:
		return RoleCaller
	default:
		return RolePlayer
	}
}

// ElectionCertificate returns the IDs of the Votes that elected the current caller.
func (r *Roster) ElectionCertificate() []wire.Hash { return slices.Clone(r.election.voteIDs[r.Term()]) }

// VerifyElectionCertificate returns an error unless refs are the Votes that elect term.
func (r *Roster) VerifyElectionCertificate(term uint32, refs []wire.Hash) error {
	if term == 0 && len(refs) == 0 {
		return nil
	}
	if !r.IsMajorityCertificate(refs, func(m *wire.Message) bool { return m.Kind == wire.KindVote && m.Ballot == term }) {
		return fmt.Errorf("the %d refs are not a majority's Votes for term %d", len(refs), term)
	}
	return nil
}

// BuildVote returns a Vote for the next caller that is not in ineligible, if there is one.
func (r *Roster) BuildVote(ineligible SeatSet) (wire.UnsignedMessage, bool) {
	for offset := 1; offset < len(r.election.callers); offset++ {
		term := r.Term() + uint32(offset)
		if term <= MaxTerm && !ineligible.Has(r.CallerOf(term)) {
			return wire.UnsignedMessage{Kind: wire.KindVote, Ballot: term}, true
		}
	}
	return wire.UnsignedMessage{}, false
}

// IsVoteEarly reports whether m is a Vote for a term that is a whole rotation
// or more ahead. Deferring it bounds the Votes that a seat can have stored. Refs
// would too, but they give a convict many Votes for one slot, of which one node
// could count one that no other accepts.
func (r *Roster) IsVoteEarly(m *wire.Message) bool {
	callerCount := uint32(len(r.election.callers))
	return m.Kind == wire.KindVote && r.Protocol() != wire.Protocol1 && callerCount > 1 && m.Ballot >= r.Term()+callerCount
}

// ValidateVote validates a Vote by a seat of r, and returns the function that applies it.
func (ms *Membership) ValidateVote(r *Roster, m *wire.Message, seat int) (apply func(), err error) {
	e, term := &r.election, m.Ballot
	if err := cmp.Or(m.CheckStep(wire.StepID{Kind: wire.KindVote, Ballot: term}), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	switch {
	case term == 0 || term > MaxTerm:
		return nil, fmt.Errorf("term is %d, expected 1 to %d", term, MaxTerm)
	case len(e.callers) < 2:
		return nil, fmt.Errorf("the table has %d callers, and an election needs 2", len(e.callers))
	}
	if err := r.checkVoteRefs(m); err != nil {
		return nil, err
	}
	return func() {
		if e.voters[term].Has(seat) {
			return
		}
		if e.voters == nil { // most rosters have no Vote
			e.voters, e.voteIDs = map[uint32]SeatSet{}, map[uint32][]wire.Hash{}
		}
		e.voters[term] |= NewSeatSet(seat)
		e.voteIDs[term] = append(e.voteIDs[term], m.ID)
		if r.IsMajority(e.voters[term]) {
			e.term = max(e.term, term)
		}
	}, nil
}

// checkVoteRefs validates a Vote's refs. Only protocol 1 has any: the Votes for
// a term less than one rotation earlier.
func (r *Roster) checkVoteRefs(m *wire.Message) error {
	if r.Protocol() != wire.Protocol1 {
		return m.CheckRefCount(0)
	}
	var previousTerm uint32
	if len(m.Refs) > 0 && r.lookup(m.Refs[0]) != nil {
		previousTerm = r.lookup(m.Refs[0]).Ballot
	}
	if m.Ballot <= previousTerm || int(m.Ballot-previousTerm) >= len(r.election.callers) {
		return fmt.Errorf("term %d is not within one rotation after term %d", m.Ballot, previousTerm)
	}
	return r.VerifyElectionCertificate(previousTerm, m.Refs)
}
