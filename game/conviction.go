package game

import (
	"slices"

	"github.com/tombola-p2p/tombola/game/internal/msgset"
)

// The kinds of violation that every table has.
const (
	Equivocation      ViolationKind = "equivocate" // two messages that contradict each other
	ProtocolViolation ViolationKind = "protocol"   // a message that the rules never allow
)

// A Conviction is a seat and its first violation.
type Conviction struct {
	Nick string `json:"nick"`
	Violation
}

// EventName implements [Event].
func (Conviction) EventName() string { return "convicted" }

// MergeMessage is [Table.RestoreMessage] for a message from another file of this
// table. If m is not accepted, as when its refs are in neither file, it still
// convicts its author of equivocation if another message has its slot.
func (t *Table) MergeMessage(m *Message) {
	t.RestoreMessage(m)
	if t.LookupMessage(m.ID) != nil || m.Scope != t.Scope() {
		return
	}
	if violation, isFound := t.findEquivocation(m); isFound {
		t.recordViolation(m.Author, violation)
	}
}

func (t *Table) recordViolation(author SeatID, violation Violation) {
	previous, wasConvicted := t.ledger.Find(author)
	if !wasConvicted {
		t.pool.MarkAllReady() // messages that reference author's may now promote them from the pool
	}
	if !wasConvicted || violation.Round < previous.Round {
		for round := range t.messages.Rounds() { // a conviction can change the verdicts of later rounds
			if int(round) > violation.Round {
				t.dirtyRounds[round] = true
			}
		}
	}
	t.ledger.Record(author, violation)
}

// findViolations returns what accepting entry would prove against its author.
func (t *Table) findViolations(entry *msgset.Entry) (violations []Violation) {
	spec, round := t.lookupKind(entry.Kind), int(entry.Round)
	if entry.ValidationErr != nil {
		detail := "sent a bad " + spec.Name + ": " + entry.ValidationErr.Error()
		violations = append(violations, Violation{Round: round, Kind: spec.ViolationKind, Detail: detail, Evidence: []Hash{entry.ID}})
	}
	if violation, isFound := t.findEquivocation(entry.Message); isFound {
		violations = append(violations, violation)
	}
	return violations
}

// findEquivocation returns what m, which is not accepted yet, proves together
// with an accepted message in the same slot.
func (t *Table) findEquivocation(m *Message) (violation Violation, isFound bool) {
	others := t.messages.ListSlot(m.Scope, m.Slot())
	if len(others) == 0 {
		return Violation{}, false
	}
	// The two lowest IDs are the evidence, whatever the order of arrival.
	pair := slices.SortedFunc(slices.Values([]Hash{others[0].ID, m.ID}), Hash.Compare)
	detail := "signed two different " + t.lookupKind(m.Kind).Name + " messages for one step"
	return Violation{Round: int(m.Round), Kind: Equivocation, Detail: detail, Evidence: pair}, true
}

// isHolderConvicted reports whether seat's key is convicted, or another that its holder has played with.
func (t *Table) isHolderConvicted(seat *Seat) bool {
	for author := range t.ledger.All() {
		convict := t.members.FindApplicant(author)
		if author == seat.ID || (convict != nil && (convict.WasSeated() || convict.HasPlayedBefore()) && convict.HasSameHolder(seat)) {
			return true
		}
	}
	return false
}

// checkDeniedVote convicts a seat of e if one of its Depart or Close messages denies one of its votes.
func (t *Table) checkDeniedVote(e *epoch, seat int) {
	if departID, round, found := e.FindDeniedVote(seat, e.activity.findLastVoteRound(seat)); found {
		detail := "took part in a round that its Depart denies"
		t.recordViolation(e.Seats()[seat].ID, Violation{Round: round, Kind: Equivocation, Detail: detail, Evidence: []Hash{departID}})
	}
	for _, closing := range e.Closings() {
		if closing.DeniesVote && closing.Author == seat && e.activity.hasVoted(seat, closing.Round) {
			detail := "took part in a round that its Close denies"
			t.recordViolation(e.Seats()[seat].ID, Violation{Round: closing.Round, Kind: Equivocation, Detail: detail, Evidence: []Hash{closing.ID}})
		}
	}
}

// checkForcedClose records the valid message m of e, and convicts e's owner if it has
// signed in a later round than one that its forced Close gives up. That covers
// forced Closes of two rounds, and one that names a finished round to hide the next.
func (t *Table) checkForcedClose(e *epoch, m *Message) {
	if m.Round == 0 || m.Author != e.Owner() {
		return
	}
	e.activity.ownerRound = max(e.activity.ownerRound, int(m.Round))
	for _, closing := range e.Closings() {
		if closing.Mode == Forced && closing.Round < e.activity.ownerRound {
			detail := "took part in a round after the one that its forced Close gives up"
			t.recordViolation(m.Author, Violation{Round: closing.Round, Kind: Equivocation, Detail: detail, Evidence: []Hash{closing.ID}})
		}
	}
}
