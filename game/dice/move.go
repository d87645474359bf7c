package dice

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A player's move n is one of these:
//
//	Bet    references reply n-1, and its body is a [Bet]
//	Leave  references reply n-1, or nothing if there is none yet, and has no body
//	Stay   references reply n-1, and then a call for a handover
//	Claim  references bet n-1, and then a forged Answer or a timeout certificate

// A Bet is what a player stakes.
type Bet struct {
	Wager string      `cbor:"1,keyasint"`
	Stake wager.Chips `cbor:"2,keyasint"`
	Nonce game.Hash   `cbor:"3,keyasint"`
}

// NewBet returns a seat's bet n. Its nonce comes from the seat's secret, so the
// house cannot predict it, and a restarted seat derives it again.
func NewBet(seat game.Secret, table game.Hash, n uint64, w wager.Wager, stake wager.Chips) Bet {
	b := Bet{Wager: w.Name, Stake: stake}
	b.Nonce = seat.DeriveKey("dice/nonce", game.Hash(b.Digest(table, game.SeatID{}, n)))
	return b
}

// Digest returns what the house signs for a player's bet n.
func (b Bet) Digest(table game.Hash, player game.SeatID, n uint64) signidice.Digest {
	number := func(v uint64) []byte { return binary.BigEndian.AppendUint64(nil, v) }
	return signidice.Digest(wire.HashWithDomain("dice/bet", table[:], player[:], number(n), []byte(b.Wager), number(uint64(b.Stake)), b.Nonce[:]))
}

// A bet is a valid Bet, and the messages that reference it.
type bet struct {
	Bet
	id       game.Hash
	index    uint32
	wager    wager.Wager
	digest   signidice.Digest
	previous *reply

	answer         *reply
	forged         []*game.Message // Answers that do not hold its signature
	timeoutClaimed bool            // a Claim references a timeout certificate
	forgeryClaimed bool            // a Claim references a forged Answer
	claimID        game.Hash
}

// number returns b's position among its card holder's bets under all rosters, from 1.
func (b *bet) number() int { return b.previous.betCount + 1 }

func (channel *playerChannel) step(kind game.Kind, n uint32) game.StepID {
	return game.StepID{Round: round, Ballot: uint32(channel.seat), Kind: kind, Index: n}
}

// findPreviousReply returns m's first ref, which must be this channel's reply
// m.Index-1.
func (channel *playerChannel) findPreviousReply(m *game.Message) (*reply, error) {
	r := channel.replies[m.Refs[0]]
	switch {
	case r == nil:
		return nil, fmt.Errorf("ref %.8s is not a Ready or a true Answer", m.Refs[0])
	case r.channel != channel:
		return nil, fmt.Errorf("references a reply to seat %d, expected seat %d", r.channel.seat, channel.seat)
	case m.Index != r.index+1:
		return nil, fmt.Errorf("index is %d, expected %d after reply %d", m.Index, r.index+1, r.index)
	}
	return r, nil
}

// findBet returns the message id, which must be this channel's bet with an index.
func (channel *playerChannel) findBet(id game.Hash, index uint32) (*bet, error) {
	b := channel.bets[id]
	switch {
	case b == nil:
		return nil, fmt.Errorf("ref %.8s is not a valid Bet", id)
	case b.previous.channel != channel:
		return nil, fmt.Errorf("references a bet of seat %d, expected seat %d", b.previous.channel.seat, channel.seat)
	case b.index != index:
		return nil, fmt.Errorf("references bet %d, expected bet %d", b.index, index)
	}
	return b, nil
}

func (channel *playerChannel) validateMove(m *game.Message) (func(), error) {
	validate := channel.validateLeave
	switch {
	case len(m.Body) > 0:
		validate = channel.validateBet
	case len(m.Refs) == 2 && channel.calls.closingByID[m.Refs[1]] != nil:
		validate = channel.validateStay
	case len(m.Refs) > 1:
		validate = channel.validateClaim
	}
	apply, err := validate(m)
	return func() {
		apply()
		channel.tracker.RecordTurn(turnForStep(m.StepID), m)
	}, err
}

func (channel *playerChannel) validateLeave(m *game.Message) (func(), error) {
	ending := &channelEnding{kind: endedByPlayer, channel: channel}
	if len(m.Refs) > 0 {
		var err error
		ending.lastReply, err = channel.findPreviousReply(m)
		if err != nil {
			return nil, err
		}
	} else if m.Index != 1 {
		return nil, fmt.Errorf("index is %d, expected 1 for a Leave with no ref", m.Index)
	}
	return func() {
		s := channel.getOrAddSlot(m.Index)
		s.left, s.leaveID, channel.endings[m.ID], channel.leaves[m.ID] = true, m.ID, ending, m
		channel.emitLeftOnce(false)
	}, nil
}

func (channel *playerChannel) validateStay(m *game.Message) (func(), error) {
	if _, err := channel.findPreviousReply(m); err != nil {
		return nil, err
	}
	return func() {
		s := channel.getOrAddSlot(m.Index)
		s.left, s.stayID, channel.stays[m.ID] = true, m.ID, m
	}, nil
}

func (channel *playerChannel) validateBet(m *game.Message) (func(), error) {
	if err := m.CheckRefCount(1); err != nil {
		return nil, err
	}
	before, err := channel.findPreviousReply(m)
	if err != nil {
		return nil, err
	}
	body, err := wire.Decode[Bet](m.Body)
	if err != nil {
		return nil, err
	}
	w, known := wager.Lookup(body.Wager)
	switch {
	case !known:
		return nil, fmt.Errorf("wager is %.40q, expected a canonical wager name", body.Wager)
	case before.referencesLastCall():
		return nil, fmt.Errorf("follows Answer %d, which references the last call", before.index)
	case m.Index > MaxBets:
		return nil, fmt.Errorf("index is %d, limit is %d", m.Index, MaxBets)
	}
	if err := channel.settings.checkStake(before.balances, w, body.Stake); err != nil {
		return nil, err
	}
	return func() {
		b := &bet{Bet: body, id: m.ID, index: m.Index, wager: w, digest: body.Digest(channel.digestScope(), m.Author, uint64(before.betCount+1)), previous: before}
		s := channel.getOrAddSlot(b.index)
		channel.bets[m.ID] = b
		s.bets = append(s.bets, b)
		slices.SortFunc(s.bets, func(a, b *bet) int { return a.id.Compare(b.id) })
	}, nil
}

func (channel *playerChannel) validateClaim(m *game.Message) (func(), error) {
	b, err := channel.findBet(m.Refs[0], m.Index-1)
	if err != nil {
		return nil, err
	}
	applyClaim := func(isClaimed *bool) func() {
		return func() {
			b.claimID, channel.endings[m.ID] = m.ID, &channelEnding{kind: endedByPlayer, channel: channel, forfeited: b}
			channel.updateBet(b, func() { *isClaimed = true })
		}
	}
	proof := m.Refs[1:]
	if len(proof) == 1 && slices.ContainsFunc(b.forged, func(answer *game.Message) bool { return answer.ID == proof[0] }) {
		return applyClaim(&b.forgeryClaimed), nil
	}
	return applyClaim(&b.timeoutClaimed), channel.tracker.VerifyLate(b.id, proof)
}

// validateOverdue validates a player's report that reply m.Index has timed out.
// The report proves nothing; it makes every node stop waiting for the channel.
func (channel *playerChannel) validateOverdue(m *game.Message) (func(), error) {
	refCount := int(min(m.Index, 1)) // reply 0, the Ready, follows no bet
	if err := cmp.Or(m.CheckRefCount(refCount), m.CheckBodySize(0)); err != nil {
		return nil, err
	}
	if refCount > 0 {
		if _, err := channel.findBet(m.Refs[0], m.Index); err != nil {
			return nil, err
		}
	}
	return func() { channel.getOrAddSlot(m.Index).overdue = true }, nil
}
