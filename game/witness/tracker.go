package witness

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// A ReceiptTracker records one round's turns and their attestations. Its results
// depend only on the table's message set.
type ReceiptTracker struct {
	table *game.TableView
	round uint32

	recordsByID   map[game.Hash]*turnRecord
	ordered       []*turnRecord
	recordsByTurn map[Turn][]*turnRecord // more than one if a player equivocated
	nextSignIndex int                    // the next index in ordered for SignReceipts
}

// A turnRecord is a message that took a turn, and the attestations that
// reference it: Seen is about its own turn, Demand and Late about the next.
type turnRecord struct {
	*game.Message
	turn         Turn
	answered     bool
	signers      [attestationKindCount]game.SeatSet
	attestations [attestationKindCount][]*game.Message
}

// NewReceiptTracker returns an empty tracker. The table need not have its roster yet.
func NewReceiptTracker(t *game.TableView, round uint32) *ReceiptTracker {
	return &ReceiptTracker{table: t, round: round, recordsByID: map[game.Hash]*turnRecord{}, recordsByTurn: map[Turn][]*turnRecord{}}
}

// Verifier returns a verifier with the round's witnesses, in roster order.
func (r *ReceiptTracker) Verifier() CertificateVerifier {
	p := CertificateVerifier{Scope: r.table.Scope(), Round: r.round}
	for seat := range r.table.WitnessSeats().All() {
		p.Witnesses = append(p.Witnesses, r.table.Seats()[seat].ID)
	}
	return p
}

// RecordTurn records that m takes turn t. A game calls it when it applies m, and
// t must be determined by m and its refs. If m references another seat's message
// for the previous turn, that message is marked as answered.
func (r *ReceiptTracker) RecordTurn(t Turn, m *game.Message) {
	e := &turnRecord{Message: m, turn: t}
	r.recordsByID[m.ID] = e
	r.ordered = append(r.ordered, e)
	r.recordsByTurn[t] = append(r.recordsByTurn[t], e)
	for _, ref := range m.Refs {
		if previous := r.recordsByID[ref]; previous != nil && previous.turn.next() == t && previous.Author != m.Author {
			previous.answered = true
		}
	}
}

// ValidateMessage is [game.Rules.ValidateMessage] for the kinds that [OwnsKind] accepts.
func (r *ReceiptTracker) ValidateMessage(m *game.Message, seat int) (func(), error) {
	if err := m.CheckRefCount(1); err != nil {
		return nil, err
	}
	kind, e := classifyAttestation(m), r.recordsByID[m.Refs[0]]
	if e == nil {
		return nil, fmt.Errorf("ref %.8s is not a turn of round %d", m.Refs[0], r.round)
	}
	subjectTurn := e.turn
	if kind != attestSeen {
		subjectTurn = subjectTurn.next()
	}
	if r.table.Seats()[seat].Witness == (kind == attestDemand) {
		return nil, fmt.Errorf("author is a %s; witnesses sign receipts, and players sign demands", r.table.RoleOf(seat))
	}
	if err := kind.checkMessage(m, r.round, subjectTurn, e.ID); err != nil {
		return nil, err
	}
	return func() {
		e.signers[kind] |= game.NewSeatSet(seat)
		e.attestations[kind] = append(e.attestations[kind], m)
	}, nil
}

// findCertificate returns a minimal majority's receipts, or nil.
func (r *ReceiptTracker) findCertificate(kind attestationKind, ref game.Hash) []*game.Message {
	e, requiredCount := r.recordsByID[ref], computeMajority(r.table.WitnessSeats().Len())
	if e == nil || len(e.attestations[kind]) < requiredCount {
		return nil
	}
	return e.attestations[kind][:requiredCount:requiredCount]
}

// SeenCertificate returns a majority's Seen receipts for a message, or nil.
func (r *ReceiptTracker) SeenCertificate(id game.Hash) []*game.Message {
	return r.findCertificate(attestSeen, id)
}

// LateCertificate returns a majority's Late receipts for the turn after a message, or nil.
func (r *ReceiptTracker) LateCertificate(previousID game.Hash) []*game.Message {
	return r.findCertificate(attestLate, previousID)
}

// SeenBy returns the witnesses that have signed Seen for a message.
func (r *ReceiptTracker) SeenBy(id game.Hash) game.SeatSet {
	if e := r.recordsByID[id]; e != nil {
		return e.signers[attestSeen]
	}
	return 0
}

// AwaitsSeenCertificate reports whether a message lacks a Seen certificate that
// the witnesses that have not departed can still complete.
func (r *ReceiptTracker) AwaitsSeenCertificate(id game.Hash) bool {
	witnesses := r.table.WitnessSeats()
	possibleSigners := r.SeenBy(id) | (witnesses &^ r.table.DepartedSeats())
	return r.SeenCertificate(id) == nil && possibleSigners.Len() >= computeMajority(witnesses.Len())
}

// HasDemand reports whether a seat has signed a Demand for the turn after a message.
func (r *ReceiptTracker) HasDemand(previousID game.Hash, seat int) bool {
	e := r.recordsByID[previousID]
	return e != nil && e.signers[attestDemand].Has(seat)
}

// IsTurnFinal reports whether a message's turn can no longer be claimed as late,
// short of equivocation: a majority has seen it, the other party has answered
// it, or there are no witnesses.
func (r *ReceiptTracker) IsTurnFinal(id game.Hash) bool {
	e := r.recordsByID[id]
	return e != nil && (e.answered || r.table.WitnessSeats() == 0 || r.SeenCertificate(id) != nil)
}

// IsContested reports whether majorities have signed both Seen and Late for
// the turn after previousID. Some witness has then signed both ways and is convicted,
// and a claim on that turn must not win: the round is [game.Forked].
func (r *ReceiptTracker) IsContested(previousID game.Hash) bool {
	if r.LateCertificate(previousID) == nil {
		return false
	}
	for _, e := range r.recordsByTurn[r.recordsByID[previousID].turn.next()] {
		if r.SeenCertificate(e.ID) != nil {
			return true
		}
	}
	return false
}

// VerifyLate returns an error unless a claim's refs prove that the turn after
// the message previousID timed out.
func (r *ReceiptTracker) VerifyLate(previousID game.Hash, refs []game.Hash) error {
	e := r.recordsByID[previousID]
	if e == nil {
		return fmt.Errorf("message %.8s is not a turn of round %d", previousID, r.round)
	}
	receipts := make([]*game.Message, len(refs))
	for i, ref := range refs {
		receipts[i] = r.table.LookupMessage(ref)
	}
	return r.Verifier().VerifyLate(e.turn.next(), previousID, receipts)
}
