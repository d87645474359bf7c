package dice

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// The seats change by a handover, after which the successor roster goes on with
// the same round:
//
//	owner   proposes a Close of the roster
//	house   sends its last call, which references that Close
//	player  once its bet is decided, sends a Stay, which references the call
//	house   closes each channel, with a reference to its Stay if it has one
//	house   sends a Handover, which references each channel's ending
//
// While a latecomer waits, the house's other Closes reference the call too, so that the
// table outlasts its last player. A table finishes only if no Close references a Stay or the
// call, and a Handover needs one that does, so the two exclude each other. See suspension.go
// for the exception. A roster without a channel finishes only by a last call that ends the table.
//
// The Handover decides the Close. Each Ready of the successor references the
// Handover, so every node validates a bet against the same balances.

var handoverStep = game.StepID{Round: round, Kind: KindHandover}

// An endingKind is the way in which a channel ends.
type endingKind uint8

const (
	endedByPlayer     endingKind = iota // a Leave, a Claim, or a Close that references a Leave or a Depart
	endedByStay                         // a Close that references a Stay
	endedByAbsence                      // a Close with Absent set
	endedBySuspension                   // a Ready or an Answer that a Handover references
	endedByConviction                   // any other Close
)

// A channelEnding is a message after which a channel has no further bet.
type channelEnding struct {
	kind      endingKind
	channel   *playerChannel
	lastReply *reply    // nil for a Leave with no ref
	forfeited *bet      // of a Claim
	callID    game.Hash // for a handover, that the Close or its Stay references
}

// A handover is a valid Handover, and the opening that it gives the successor.
type handover struct {
	opening
	closeID game.Hash
	// barredSeats are those whose ending is valid only for a convict.
	barredSeats game.SeatSet
}

// validateHandover validates a Handover. Its refs are the last call, the roster's
// opening, the ending of each channel that the opening opens, in seat order, and
// any endings of channels that earlier Handovers have suspended.
func (g *Game) validateHandover(m *game.Message) (func(), error) {
	if err := cmp.Or(m.CheckStep(handoverStep), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	if len(m.Refs) < 2 {
		return nil, fmt.Errorf("ref count is %d, expected a call, an opening and each channel's ending", len(m.Refs))
	}
	closing := g.calls.closingByID[m.Refs[0]]
	if closing == nil {
		return nil, fmt.Errorf("ref %.8s is not a call for a handover", m.Refs[0])
	}
	previous, err := g.findOpening(m.Refs[1])
	if err != nil {
		return nil, err
	}
	seats := g.listActiveSeats(previous)
	if len(m.Refs) < 2+len(seats) {
		return nil, fmt.Errorf("ref count is %d, expected at least %d", len(m.Refs), 2+len(seats))
	}
	h := &handover{id: m.ID, key: previous.key, accounts: slices.Clone(previous.accounts), closeID: closing.ID}
	var suspended, settled []*playerChannel
	isFinished := len(seats) > 0
	for index, seat := range seats {
		id, channel := m.Refs[2+index], g.getOrAddChannel(seat)
		ending := g.endings[id]
		if r := g.replies[id]; r != nil {
			ending = &channelEnding{kind: endedBySuspension, channel: r.channel, lastReply: r, callID: m.Refs[0]}
			suspended = append(suspended, channel)
		}
		if ending == nil || ending.channel != channel {
			return nil, fmt.Errorf("ref %.8s does not end the channel of seat %d", id, seat)
		}
		if ending.kind == endedByConviction {
			h.barredSeats |= game.NewSeatSet(seat)
		}
		isFinished = isFinished && ending.callID != m.Refs[0]
		h.setAccount(ending.buildAccountFrom(channel.findAccount(previous)))
	}
	if isFinished {
		return nil, fmt.Errorf("no channel's ending references call %.8s, expected at least 1", m.Refs[0])
	}
	for _, id := range m.Refs[2+len(seats):] {
		channel, err := h.settleAccount(id)
		if err != nil {
			return nil, err
		}
		settled = append(settled, channel)
	}
	return func() {
		g.handovers = append(g.handovers, h)
		slices.SortFunc(g.handovers, func(a, b *handover) int { return a.id.Compare(b.id) })
		g.effects.DecidedCloseIDs = append(g.effects.DecidedCloseIDs, closing.ID)
		for _, channel := range suspended {
			channel.suspend(m.ID)
		}
		for _, channel := range settled {
			g.events, channel.deferredRecords = append(g.events, channel.deferredRecords...), nil
		}
	}, nil
}

// buildAccountFrom returns the player's account after a channel that began with a.
func (e *channelEnding) buildAccountFrom(a account) account {
	channel := e.channel
	if e.lastReply != nil {
		a.chips, a.betCount = e.lastReply.balances.Chips, e.lastReply.betCount
	}
	if b := e.forfeited; b != nil {
		a.chips, a.betCount = channel.newRecord(b, Withheld).Balance, b.number()
	}
	a.seat, a.isOut, a.isAbsent = channel.table.Seats()[channel.seat], e.kind != endedByStay, e.kind == endedByAbsence
	a.suspendedChannel = nil
	if e.kind == endedBySuspension {
		a.isAbsent, a.suspendedChannel = true, channel
	}
	return a
}

// isHandedOver reports whether a successor roster goes on with the round. A
// Handover that closes out a player as a convict has no effect without the evidence.
func (g *Game) isHandedOver() bool {
	return slices.ContainsFunc(g.handovers, func(h *handover) bool { return h.barredSeats&^g.table.ConvictedSeats() == 0 })
}

// findEndingID returns the message that ends the channel in state s, if there is one.
func (channel *playerChannel) findEndingID(s channelState) (game.Hash, bool) {
	current := channel.getOrAddSlot(s.nextIndex)
	id := cmp.Or(current.leaveID, current.closeID)
	if s.last != nil && s.last.forfeitReason() != "" {
		id = s.last.claimID
	} else if channel.handoverCloseID != (game.Hash{}) {
		id = channel.handoverCloseID // even if its player has since signed another move
	}
	return id, id != game.Hash{}
}

// sendHandoverIfDue sends the Handover once every channel has ended or is due for
// suspension, unless the table finishes instead.
func (h *house) sendHandoverIfDue() {
	g := h.game
	start := g.selectOpening()
	if !g.calls.isHandover() || start == nil || h.context.HasSent(handoverStep) {
		return
	}
	timeout, seats := g.table.Charter().MessageTimeout, g.listActiveSeats(start)
	maySuspend := h.context.HasTimerExpired(game.Timer{Label: "suspension"}, suspensionTimeoutFactor*timeout)
	refs, isNeeded, hasSuspension := []game.Hash{g.calls.last.ID, start.id}, len(seats) == 0, false
	for _, seat := range seats {
		channel := g.getOrAddChannel(seat)
		s := channel.computeState()
		id, hasEnded := channel.findEndingID(s)
		switch {
		case channel.hasStayClose:
			id = channel.handoverCloseID // even if its player has since claimed a forfeit
		case hasEnded:
		case maySuspend && s.phase == Ready:
			id, hasSuspension = channel.latestReply.ID, true
		default:
			return
		}
		isNeeded = isNeeded || id == channel.handoverCloseID
		refs = append(refs, id)
	}
	// If nobody waits for the successor, it is more likely the house that is out of contact.
	if !isNeeded && (!hasSuspension || (!h.context.HasWaitingPlayer() && !h.isClosing())) {
		return
	}
	settlementIDs, isComplete := g.listSettlementIDs(start, g.calls.closingByID[g.calls.last.ID])
	if isComplete || maySuspend {
		h.context.SendOnce(game.UnsignedMessage{StepID: handoverStep, Refs: append(refs, settlementIDs...)})
	}
}
