package game

import (
	"cmp"
	"fmt"

	"github.com/tombola-p2p/tombola/game/wire"
)

var tableKinds = map[Kind]KindSpec{
	wire.KindCharter: {Name: "Charter", ViolationKind: ProtocolViolation},
	wire.KindJoin:    {Name: "Join", ViolationKind: ProtocolViolation},
	wire.KindAdmit:   {Name: "Admit", ViolationKind: ProtocolViolation},
	wire.KindRoster:  {Name: "Roster", ViolationKind: ProtocolViolation},
	wire.KindVote:    {Name: "Vote", ViolationKind: ProtocolViolation},
	wire.KindReturn:  {Name: "Return", ViolationKind: ProtocolViolation},
	wire.KindDepart:  {Name: "Depart", ViolationKind: ProtocolViolation},
	wire.KindRemove:  {Name: "Remove", ViolationKind: ProtocolViolation, NeedsReference: true},
	wire.KindClose:   {Name: "Close", ViolationKind: ProtocolViolation, NeedsReference: true},
	wire.KindFollow:  {Name: "Follow", ViolationKind: ProtocolViolation, NeedsReference: true},
}

func (t *Table) lookupKind(kind Kind) KindSpec {
	if spec, found := tableKinds[kind]; found {
		return spec
	}
	if spec, found := t.path[0].rules.ListKinds()[kind]; found {
		return spec
	}
	return KindSpec{Name: "unknown", ViolationKind: ProtocolViolation}
}

// isInScope reports whether m can be a message of this table at all.
func (t *Table) isInScope(m *Message) bool {
	if m.Scope == t.tableID {
		return t.isInTableScope(m)
	}
	if !t.isRosterKind(m.Kind) || int64(m.Round) > int64(t.charter.RoundCount) {
		return false
	}
	e := t.epochs[m.Scope]
	if e == nil {
		return t.canScopeOpen(m.Scope)
	}
	_, isSeated := e.SeatOf(m.Author)
	if e.isEnd() {
		return isSeated && m.Kind == wire.KindFollow && m.Round == 0
	}
	return isSeated && (m.Round == 0 || int(m.Round) >= e.FirstRound())
}

func (t *Table) isInTableScope(m *Message) bool {
	isOpener, isProtocol1 := m.Author == t.members.Opener(), t.charter.Protocol == wire.Protocol1
	switch m.StepID {
	case StepID{Kind: wire.KindJoin}:
		return len(m.Refs) == 0 // so that it is validated at once, and only a valid one is ever pending
	case StepID{Kind: wire.KindAdmit, Index: m.Index}, StepID{Kind: wire.KindRoster}:
		return isOpener
	case StepID{Kind: wire.KindRemove, Index: m.Index}:
		return isOpener && !isProtocol1
	case StepID{Kind: wire.KindReturn, Index: m.Index}, StepID{Kind: wire.KindDepart, Index: m.Index}:
		return !isProtocol1
	}
	return m.Round == 0 && t.isSeatingMessage(m)
}

// isRosterKind reports whether a seat may sign a kind in a roster's scope.
func (t *Table) isRosterKind(kind Kind) bool {
	switch kind {
	case wire.KindDepart:
		return t.charter.Protocol != wire.Protocol1
	case wire.KindRemove, wire.KindClose, wire.KindFollow:
		return t.isReconfigurable()
	}
	return kind == wire.KindVote || kind >= wire.FirstGameKind
}

// canScopeOpen reports whether scope may yet become that of a roster.
func (t *Table) canScopeOpen(scope Hash) bool {
	if !t.path[0].HasRoster() || t.closedEpochs[scope] != nil {
		return true
	}
	return t.isReconfigurable() && t.messages.Lookup(scope) == nil
}

// validateMessage validates a message other than a Join, whose scope is open and
// whose refs are all accepted. It returns the function that applies the message.
func (t *Table) validateMessage(m *Message) (apply func(), err error) {
	e := t.lookupEpoch(m)
	seat, _ := e.SeatOf(m.Author)
	switch m.Kind {
	case wire.KindAdmit:
		return t.members.ValidateAdmit(m)
	case wire.KindRoster:
		return t.validateRoster(m)
	case wire.KindVote:
		return t.members.ValidateVote(e.Roster, m, seat)
	case wire.KindReturn:
		return t.members.ValidateReturn(m)
	case wire.KindDepart:
		return t.validateDepart(m)
	case wire.KindRemove:
		return t.members.ValidateRemove(e.Roster, m)
	case wire.KindClose:
		return t.validateClose(e, m, seat)
	case wire.KindFollow:
		return func() {}, cmp.Or(m.CheckStep(StepID{Kind: wire.KindFollow}), m.CheckRefCount(0), m.CheckBodySize(0))
	}
	if t.isSeatingMessage(m) {
		return t.validateSeatingMessage(m)
	}
	spec, isKnown := e.rules.ListKinds()[m.Kind]
	if !isKnown || m.Round == 0 {
		return nil, fmt.Errorf("step has kind %d and round %d, expected one of the game's kinds and a round from 1", m.Kind, m.Round)
	}
	applyToRules, err := e.rules.ValidateMessage(m, seat)
	return func() {
		t.applyEffects(e, applyToRules())
		if spec.IsVote {
			e.activity.addVote(seat, int(m.Round))
			t.checkDeniedVote(e, seat)
		}
	}, err
}

func (t *Table) applyEffects(e *epoch, effects Effects) {
	for _, v := range effects.Violations {
		t.recordViolation(e.Seats()[v.Seat].ID, v.Violation)
	}
	for _, closeID := range effects.DecidedCloseIDs {
		t.openSuccessor(e, closeID)
	}
}

func (t *Table) validateDepart(m *Message) (apply func(), err error) {
	addDeparture, err := t.members.ValidateDepart(m)
	return func() {
		addDeparture()
		for _, e := range t.epochs {
			if seat, isSeated := e.SeatOf(m.Author); isSeated {
				t.checkDeniedVote(e, seat)
			}
		}
	}, err
}

func (t *Table) validateRoster(m *Message) (apply func(), err error) {
	if t.isConflictingRoster(m) {
		return nil, fmt.Errorf("roster %.8s conflicts with the table's first roster", m.ID)
	}
	closeRoster, err := t.members.ValidateRoster(m)
	return func() {
		closeRoster()
		t.epochs[m.ID] = t.path[0]
		t.pool.MarkAllReady()
	}, err
}
