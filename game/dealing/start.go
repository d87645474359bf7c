package dealing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// A value is what a round decides: a sealed deal or, if deal is nil, the end of the roster.
type value struct {
	deal    *Deal
	closeID game.Hash // the Close that ends the roster, or zero if the table just ends
}

func (v value) String() string {
	switch {
	case v.deal != nil:
		return "deal " + v.deal.id.Code()
	case v.closeID != (game.Hash{}):
		return "Close " + v.closeID.Code()
	}
	return "the end of the table"
}

// A start proposes a value in a ballot. A majority's Accepts are its certificate.
type start struct {
	value
	id             game.Hash
	ballot         uint32
	seats          game.SeatSet // those that its Begin does not exclude
	acceptedSeats  game.SeatSet
	acceptIDs      []game.Hash // one for each of acceptedSeats
	confirmedSeats game.SeatSet
}

func (s *start) compare(other *start) int {
	return cmp.Or(cmp.Compare(s.ballot, other.ballot), s.id.Compare(other.id))
}

// selectProposal returns the value that b's caller must propose: that of the
// highest certificate, else the highest that any Promise has accepted, else the
// first sealed deal with no convicted seat. So a caller cannot drop a deal whose
// cuts have been opened.
func (r *Round) selectProposal(b *begin) (v value, exists bool) {
	if s := r.findCertificateBefore(b.Number); s != nil {
		return s.value, true
	}
	var highest *accept
	for seat := range (b.promisedSeats & r.table.countedSeats()).All() {
		if last := b.promises[seat].lastAccept; last != nil && (highest == nil || last.ballot > highest.ballot) {
			highest = last
		}
	}
	if highest != nil {
		return highest.value, true
	}
	for _, d := range r.deals {
		if d.begin.Number <= b.Number && d.sealedSeats == d.begin.Seats && d.sealedSeats&r.table.ConvictedSeats() == 0 {
			return value{deal: d}, true
		}
	}
	return value{closeID: b.CloseID}, b.IsEnd
}

// findCertificateBefore returns the highest certified Start below ballot, or nil.
func (r *Round) findCertificateBefore(ballot uint32) *start {
	for _, s := range slices.Backward(r.certifiedStarts) {
		if s.ballot < ballot {
			return s
		}
	}
	return nil
}

// buildStart references b, the Seals of v's deal, the Promises for b and the
// certificate for v, if there is one. Its body is the ID of v's Close, if that has one.
func (r *Round) buildStart(b *begin, v value) game.UnsignedMessage {
	refs := []game.Hash{b.id}
	if v.deal != nil {
		for _, s := range v.deal.seals {
			refs = append(refs, s.id)
		}
	}
	for seat := range (b.promisedSeats & r.table.countedSeats()).All() {
		refs = append(refs, b.promises[seat].id)
	}
	if s := r.findCertificateBefore(b.Number); s != nil {
		refs = append(refs, s.acceptIDs...)
	}
	m := game.UnsignedMessage{StepID: r.newStepID(KindStart, b.Number, 0), Refs: refs}
	if v.closeID != (game.Hash{}) {
		m.Body = v.closeID[:]
	}
	return m
}

func (r *Round) validateStart(m *game.Message, seat int) (applyFunc, error) {
	b := lookupFirstRef(m.Refs, r.begins)
	if b == nil {
		return nil, newRefsError(m, "a Begin first")
	}
	if err := m.CheckStep(r.newStepID(KindStart, b.Number, 0)); err != nil {
		return nil, err
	}
	if err := b.checkCaller(seat); err != nil {
		return nil, err
	}
	v, refs, err := r.parseValue(b, m.Refs[1:])
	if err != nil {
		return nil, err
	}
	if v.deal == nil && len(m.Body) == len(v.closeID) && !r.table.isProtocol1() {
		v.closeID = game.Hash(m.Body)
	} else if err := m.CheckBodySize(0); err != nil {
		return nil, err
	}
	certificate, promiseIDs := partitionRefs(refs, r.accepts)
	if !r.table.IsMajorityCertificate(promiseIDs, func(p *game.Message) bool { return p.Kind == KindPromise && p.Refs[0] == b.id }) {
		return nil, fmt.Errorf("the %d refs after the Seals are not a majority's Promises for ballot %d", len(promiseIDs), b.Number)
	}
	// A certificate can differ from the Promises only if a seat has equivocated.
	// It then takes precedence, since seats that are locked on it accept nothing else.
	switch {
	case len(certificate) == 0:
		err = r.checkProposal(b, v, promiseIDs)
	case certificate[0].value != v:
		err = fmt.Errorf("proposes %s with Accepts of %s, expected the same value", v, certificate[0].value)
	default:
		err = r.checkCertificate(certificate, b.Number)
	}
	if err != nil {
		return nil, err
	}
	return func(*Effects) {
		s := &start{value: v, id: m.ID, ballot: b.Number, seats: b.Seats}
		r.starts[m.ID] = s
		r.sortedStarts = insertSorted(r.sortedStarts, s, (*start).compare)
		if b.start == nil {
			b.start = s
		}
	}, nil
}

// parseValue returns the deal whose Seals start refs, or the end of the table
// if there are none, and the remaining refs.
func (r *Round) parseValue(b *begin, refs []game.Hash) (value, []game.Hash, error) {
	first := lookupFirstRef(refs, r.seals)
	if first == nil {
		return value{}, refs, nil
	}
	d := first.deal
	if d.begin.Number > b.Number {
		return value{}, nil, fmt.Errorf("the deal is from ballot %d, after ballot %d", d.begin.Number, b.Number)
	}
	for _, dealer := range d.begin.turnOrder {
		s := lookupFirstRef(refs, r.seals)
		if s == nil || s.deal != d || s.seat != dealer {
			return value{}, nil, fmt.Errorf("the refs lack the Seal of seat %d for %s", dealer+1, value{deal: d})
		}
		refs = refs[1:]
	}
	return value{deal: d}, refs, nil
}

// checkProposal validates v by the Paxos rule, from the Promises alone.
func (r *Round) checkProposal(b *begin, v value, promiseIDs []game.Hash) error {
	// A caller who equivocated can have two values accepted in one ballot; either is valid.
	var highest *accept
	for _, id := range promiseIDs {
		last := r.promises[id].lastAccept
		if last != nil && (highest == nil || last.ballot > highest.ballot || (last.ballot == highest.ballot && last.value == v)) {
			highest = last
		}
	}
	switch {
	case highest != nil && highest.value != v:
		return fmt.Errorf("proposes %s, expected %s, accepted in ballot %d", v, highest.value, highest.ballot)
	case highest == nil && v.deal == nil && (!b.IsEnd || v.closeID != b.CloseID):
		return fmt.Errorf("references no Seal, and ballot %d was not opened for %s", b.Number, v)
	}
	return nil
}

// checkCertificate returns an error unless certificate is a majority's Accepts
// of one Start from before ballot.
func (r *Round) checkCertificate(certificate []*accept, ballot uint32) error {
	if r.table.isProtocol1() {
		return fmt.Errorf("references a certificate of %d Accepts, expected none in protocol 1", len(certificate))
	}
	s := certificate[0].start
	var authors game.SeatSet
	for _, a := range certificate {
		if a.start != s {
			return fmt.Errorf("references Accepts of two Starts, in ballots %d and %d, expected one", s.ballot, a.ballot)
		}
		authors |= game.NewSeatSet(a.seat)
	}
	if !r.table.IsMajority(authors) || s.ballot >= ballot {
		return fmt.Errorf("references %d Accepts in ballot %d, expected a majority's from before ballot %d", authors.Len(), s.ballot, ballot)
	}
	return nil
}
