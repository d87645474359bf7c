package game

import (
	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// canPromoteRefs reports whether m's refs may bring redundant messages from the
// pool into the set. A seat that abuses this is convicted by m itself, so it can
// do so once in each round before its first violation. Such a message may move
// its conviction to an earlier round, so every node must be able to validate it.
// The Roster is needed even from a convicted opener.
func (t *Table) canPromoteRefs(m *Message) bool {
	if m.Kind == wire.KindRoster {
		return len(t.listRosters()) < 2 && len(m.Refs) == 1
	}
	if m.Kind == wire.KindJoin || m.Kind == wire.KindReturn || m.Kind == wire.KindDepart || t.isSeatingMessage(m) {
		return false // a key can sign any number of these without a conviction
	}
	violation, isConvicted := t.ledger.Find(m.Author)
	return t.isSeatOrOpener(m) && (!isConvicted || int(m.Round) < violation.Round)
}

// A dependencyResolver determines whether one message can be validated.
type dependencyResolver struct {
	table      *Table
	canPromote bool
	visited    map[Hash]bool
	promoted   []*Message // from the pool, each after its refs
}

// resolve returns the first dependency that m lacks. If it lacks none, the
// messages in r.promoted must be accepted before it.
func (r *dependencyResolver) resolve(m *Message) (missing msgset.Dependency, isReady bool) {
	t := r.table
	switch e := t.epochs[m.Scope]; {
	case m.Scope == t.tableID:
	case e == nil && t.closedEpochs[m.Scope] != nil:
		return msgset.Dependency{Scope: m.Scope}, false
	case e == nil:
		return msgset.Dependency{MessageID: m.Scope}, false
	case m.Round > 0 && int(m.Round) > e.rules.LastRound():
		return msgset.Dependency{Round: int(m.Round)}, false
	case e.IsVoteEarly(m):
		return msgset.Dependency{NextTerm: true}, false
	}
	for _, ref := range m.Refs {
		if _, isAccepted := t.FindIndex(ref); isAccepted || r.visited[ref] {
			continue
		}
		pending := t.pool.Lookup(ref)
		if pending == nil || !r.canPromote || !t.isPromotable(pending.Message) {
			return msgset.Dependency{MessageID: ref}, false
		}
		if r.visited == nil {
			r.visited = map[Hash]bool{}
		}
		r.visited[ref] = true
		if missing, isReady := r.resolve(pending.Message); !isReady {
			return missing, false
		}
		r.promoted = append(r.promoted, pending.Message)
	}
	return msgset.Dependency{}, true
}

// isPromotable reports whether m is of a type that can be redundant: an application,
// or a convict's message. Any other is accepted by itself once it is ready.
func (t *Table) isPromotable(m *Message) bool {
	return t.isInScope(m) && (m.Kind == wire.KindJoin || m.Kind == wire.KindReturn || t.ledger.IsConvicted(m.Author))
}
