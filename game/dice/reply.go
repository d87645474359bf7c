package dice

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The house's reply n is one of these:
//
//	Ready   is reply 0; it references the Bank or the Handover, and has no body
//	Answer  references bet n, and any last call; its body is the bare signature
//	Close   references reply n-1, any Leave, Stay or Depart, and any call for a handover;
//	        its body is a [Close]
//
// After a Ready or an Answer the house must answer the next bet, unless
// the Answer references the last call.

// A Close is the house's final message in a channel. At a table with witnesses,
// one with Absent set also references a timeout certificate.
type Close struct {
	Absent bool `cbor:"1,keyasint"` // else the player has left, or is convicted
}

// A reply is a Ready or an Answer with a valid signature.
type reply struct {
	*game.Message
	channel  *playerChannel
	index    uint32
	key      *signidice.PublicKey
	balances Balances
	bet      *bet // nil for a Ready
	result   wager.Result
	betCount int // of its card holder, under all rosters
}

// referencesLastCall reports whether r references the last call.
func (r *reply) referencesLastCall() bool { return len(r.Refs) > 1 }

func (channel *playerChannel) validateReply(m *game.Message) (func(), error) {
	switch {
	case len(m.Body) > maxAnswerBytes:
		return nil, fmt.Errorf("body has %d bytes, limit is %d; a signature has %d", len(m.Body), maxAnswerBytes, signidice.Size)
	case len(m.Refs) == 0:
		return nil, errors.New("ref count is 0, expected at least 1")
	case m.Index == 0:
		return channel.validateReady(m)
	case channel.replies[m.Refs[0]] != nil:
		return channel.validateClose(m)
	}
	return channel.validateAnswer(m)
}

func (channel *playerChannel) validateReady(m *game.Message) (func(), error) {
	if err := cmp.Or(m.CheckRefCount(1), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	start, err := channel.findOpening(m.Refs[0])
	if err != nil {
		return nil, err
	}
	a := channel.findAccount(start)
	if a.isOut {
		return nil, fmt.Errorf("seat %d has ended its channel under an earlier roster, expected one that stays", channel.seat)
	}
	return func() {
		channel.addReply(&reply{Message: m, channel: channel, key: start.key, balances: channel.computeOpeningBalances(start), betCount: a.betCount})
	}, nil
}

func (channel *playerChannel) validateAnswer(m *game.Message) (func(), error) {
	b, err := channel.findBet(m.Refs[0], m.Index)
	if err != nil {
		return nil, err
	}
	if extraRefs := m.Refs[1:]; len(extraRefs) > 1 || (len(extraRefs) == 1 && !channel.calls.isLastCall(extraRefs[0])) {
		return nil, fmt.Errorf("refs after the bet are %.8s, expected none or the last call", extraRefs)
	}
	return channel.verifyAnswer(m, b), nil
}

// verifyAnswer verifies m's signature on b, and returns the function that
// applies m. An invalid signature is accepted too, since the bet is then
// forfeited: a conviction alone would let the house avoid its loss.
func (channel *playerChannel) verifyAnswer(m *game.Message, b *bet) func() {
	seed, err := b.previous.key.Verify(b.digest, m.Body)
	if err != nil {
		return func() {
			channel.effects.Convict(channel.houseSeat(), game.Violation{
				Round: round, Kind: BadSignature, Evidence: []game.Hash{m.ID, b.id},
				Detail: fmt.Sprintf("answered bet %d of %s with a false signature", b.number(), channel.nick(channel.seat)),
			})
			channel.tracker.RecordTurn(turnForStep(m.StepID), m)
			channel.updateBet(b, func() { b.forged = append(b.forged, m) })
		}
	}
	return func() {
		result := channel.settings.Pays.Play(b.wager, b.Stake, seed)
		r := &reply{m, channel, b.index, b.previous.key, b.previous.balances.applyBet(b.Stake, result.Payout), b, result, b.number()}
		channel.addReply(r)
		channel.updateBet(b, func() { b.answer = r })
	}
}

func (channel *playerChannel) addReply(r *reply) {
	channel.replies[r.ID] = r
	channel.tracker.RecordTurn(turnForStep(r.StepID), r.Message)
	s := channel.getOrAddSlot(r.index)
	channel.forked = channel.forked || (s.answered != nil && s.answered != r.bet)
	s.answered = r.bet
	if channel.latestReply == nil || r.index > channel.latestReply.index || (r.index == channel.latestReply.index && r.ID.Compare(channel.latestReply.ID) < 0) {
		channel.latestReply = r
	}
}

func (channel *playerChannel) validateClose(m *game.Message) (func(), error) {
	before, err := channel.findPreviousReply(m)
	if err != nil {
		return nil, err
	}
	ending := &channelEnding{kind: endedByConviction, channel: channel, lastReply: before}
	proof, callCount := m.Refs[1:], 0
	if lastID := m.Refs[len(m.Refs)-1]; channel.calls.closingByID[lastID] != nil {
		ending.callID, proof, callCount = lastID, proof[:len(proof)-1], 1
	}
	moveID := m.Refs[len(proof)] // the last before the call
	body, err := wire.Decode[Close](m.Body)
	isByDepart := false
	switch stay, leave := channel.stays[moveID], channel.leaves[moveID]; {
	case err != nil:
	case body.Absent && channel.table.WitnessSeats() != 0:
		err = channel.tracker.VerifyLate(before.ID, proof)
	case !body.Absent && stay != nil && stay.Refs[0] == before.ID:
		ending.kind, ending.callID = endedByStay, stay.Refs[1]
		err = m.CheckRefCount(2)
	case !body.Absent && leave != nil && leave.StepID == channel.step(KindMove, m.Index):
		ending.kind = endedByPlayer
		err = m.CheckRefCount(2 + callCount)
	case !body.Absent && channel.acceptsDepartRef(proof):
		ending.kind, isByDepart = endedByPlayer, true
		err = m.CheckRefCount(2 + callCount)
	default:
		err = m.CheckRefCount(1 + callCount)
	}
	return func() {
		s := channel.getOrAddSlot(m.Index)
		s.closed, s.closeID, channel.endings[m.ID] = true, m.ID, ending
		s.isClosedByDepart = s.isClosedByDepart || isByDepart
		if ending.callID != (game.Hash{}) {
			channel.handoverCloseID = m.ID
		} else {
			channel.finalCloseID = m.ID
			channel.checkSuspension()
		}
		switch {
		case ending.kind == endedByStay:
			channel.hasStayClose = true
		case ending.kind == endedByPlayer:
			s.left = true
			channel.emitLeftOnce(false)
		case body.Absent:
			s.replyBeforeAbsence, ending.kind = before, endedByAbsence
			channel.emitLeftOnce(!channel.table.DepartedSeats().Has(channel.seat)) // as in FindAbsentSeats
		}
	}, err
}

// acceptsDepartRef reports whether refs include the player's Depart, and a Close
// may use it in place of a Leave. With witnesses it may not: a bet that is
// concurrent with the Depart would stay open, and could be claimed as withheld.
func (channel *playerChannel) acceptsDepartRef(refs []game.Hash) bool {
	departed, _ := channel.table.PartitionDepartureRefs(refs)
	return departed.Has(channel.seat) && channel.table.WitnessSeats() == 0
}
