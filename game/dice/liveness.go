package dice

import (
	"cmp"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// A player's moves have no timeout. When a table has been idle for the charter's
// Pause, the house sends a Call as a liveness check (a roll call), and each
// player's node replies with Here. Call 0 is the last call, with which the house
// closes the table: the only valid response is a Leave. A player who does not
// respond is closed out as absent. A bet that is concurrent with the last call
// gets an Answer that references the call, and no bet may follow that. A last call
// that references a Close of the roster starts a handover instead; see handover.go.

const lastCallIndex = 0

// callLog records the house's Call messages.
type callLog struct {
	last                *game.Message
	latestLivenessCheck *game.Message               // the one with the highest index
	indexByID           map[game.Hash]uint32        // of each liveness check
	closingByID         map[game.Hash]*game.Closing // of each last call; nil if it ends the table
}

func callStep(n uint32) game.StepID { return game.StepID{Round: round, Kind: KindCall, Index: n} }

// isHandover reports whether the house has sent a last call that starts a handover.
func (c callLog) isHandover() bool { return c.last != nil && len(c.last.Refs) > 0 }

// isEnd reports whether the house has sent a last call that ends the table.
func (c callLog) isEnd() bool { return c.last != nil && !c.isHandover() }

func (c callLog) livenessCheckCount() uint32 {
	if c.latestLivenessCheck == nil {
		return 0
	}
	return c.latestLivenessCheck.Index
}

func (g *Game) validateCall(m *game.Message) (func(), error) {
	var closing *game.Closing
	refCount := 0
	if m.Index == lastCallIndex && len(m.Refs) > 0 {
		closing = g.table.LookupClosing(m.Refs[0])
	}
	if closing != nil && !closing.IsEnd {
		refCount = 1
	}
	if err := cmp.Or(m.CheckStep(callStep(m.Index)), m.CheckRefCount(refCount), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	if m.Index > maxCalls {
		return nil, fmt.Errorf("index is %d, limit is %d", m.Index, maxCalls)
	}
	return func() {
		if m.Index == lastCallIndex {
			g.calls.last, g.calls.closingByID[m.ID] = m, closing
			if closing == nil {
				g.events = append(g.events, LastCall{g.nick(g.houseSeat())})
			}
			return
		}
		g.calls.indexByID[m.ID] = m.Index
		if m.Index > g.calls.livenessCheckCount() {
			g.calls.latestLivenessCheck = m
		}
	}, nil
}

func (channel *playerChannel) validateHere(m *game.Message) (func(), error) {
	if err := cmp.Or(m.CheckRefCount(1), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	switch callIndex, found := channel.calls.indexByID[m.Refs[0]]; {
	case !found:
		return nil, fmt.Errorf("ref %.8s is not a roll call", m.Refs[0])
	case m.Index != callIndex:
		return nil, fmt.Errorf("index is %d, expected the roll call's index %d", m.Index, callIndex)
	}
	return func() { channel.lastLivenessIndex = max(channel.lastLivenessIndex, m.Index) }, nil
}

// isLastCall reports whether the message with an ID is a valid last call.
func (c callLog) isLastCall(id game.Hash) bool {
	_, found := c.closingByID[id]
	return found
}
