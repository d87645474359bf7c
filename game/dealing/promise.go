package dealing

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// The deal to play is selected by single-decree Paxos over the whole roster.
// Begin prepares, Promise promises, Start proposes and Accept accepts. A Leave
// is a promise to accept nothing more.

// A promise is a valid Promise or Leave.
type promise struct {
	id         game.Hash
	ballot     uint32
	lastAccept *accept // the author's last before it, or nil
	lock       *start  // the highest that the author knew to be certified, or nil
}

// BuildPromise promises the ballot of a Begin. It references the certificate of
// the seat's lock, so the caller has that before it proposes.
func (builder Builder) BuildPromise(beginID game.Hash) game.UnsignedMessage {
	r := builder.round
	ballot := r.begins[beginID].Number
	refs := builder.appendLastAccept([]game.Hash{beginID})
	if lock := r.findCertificateBefore(ballot); lock != nil {
		refs = append(refs, lock.acceptIDs...)
	}
	return game.UnsignedMessage{StepID: r.newStepID(KindPromise, ballot, 0), Refs: refs}
}

// BuildLeave promises to accept nothing more in the round.
func (builder Builder) BuildLeave() game.UnsignedMessage {
	return game.UnsignedMessage{StepID: builder.round.newStepID(KindLeave, noBallot, 0), Refs: builder.appendLastAccept(nil)}
}

// appendLastAccept adds the seat's last Accept to refs, if it has one.
func (builder Builder) appendLastAccept(refs []game.Hash) []game.Hash {
	if last := builder.round.getOrAddAcceptor(builder.seat).lastAccept; last != nil {
		return append(refs, last.id)
	}
	return refs
}

// validatePromise validates a Promise or a Leave.
func (r *Round) validatePromise(m *game.Message, seat int) (applyFunc, error) {
	refs, kind, ballot := m.Refs, KindLeave, uint32(noBallot)
	b := lookupFirstRef(refs, r.begins)
	if b != nil {
		refs, kind, ballot = refs[1:], KindPromise, b.Number
	}
	if err := r.checkEmptyStep(m, kind, ballot); err != nil {
		return nil, err
	}
	p := &promise{id: m.ID, ballot: ballot}
	if a := lookupFirstRef(refs, r.accepts); a != nil && a.seat == seat {
		p.lastAccept, refs = a, refs[1:]
	}
	if p.lastAccept != nil && p.lastAccept.ballot >= ballot {
		return nil, fmt.Errorf("references an Accept of ballot %d, expected one from before ballot %d", p.lastAccept.ballot, ballot)
	}
	certificate, rest := partitionRefs(refs, r.accepts)
	if len(rest) > 0 || (len(certificate) > 0 && b == nil) {
		return nil, newRefsError(m, "a Begin, the author's last Accept and a certificate, or for a Leave that Accept alone")
	}
	if len(certificate) > 0 {
		if err := r.checkCertificate(certificate, ballot); err != nil {
			return nil, err
		}
		p.lock = certificate[0].start
	}
	return func(effects *Effects) {
		r.promises[m.ID] = p
		r.recordPromise(seat, p, effects)
		switch {
		case b == nil:
			r.leftSeats |= game.NewSeatSet(seat)
			if p.lastAccept == nil {
				r.abstainers |= game.NewSeatSet(seat)
			}
		case !b.promisedSeats.Has(seat):
			b.promises[seat] = p
			b.promisedSeats |= game.NewSeatSet(seat)
		}
	}, nil
}
