package cheat

import (
	"math/big"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The ways in which the house can cheat at dice.
const (
	Signature = Kind(dice.BadSignature)
	Withhold  = Kind(dice.Withheld)
)

var diceTamperFuncs = map[Kind]tamperFunc{Signature: forgeAnswer, Withhold: withholdAnswer, Equivocate: betTwice, Silent: dropMessage}

// findAnsweredBet returns the Bet that message answers, or nil.
func (c *cheater) findAnsweredBet(message game.UnsignedMessage) *game.Message {
	if message.Kind == dice.KindReply && c.table.LookupMessage(message.Refs[0]).Kind == dice.KindMove {
		return c.table.LookupMessage(message.Refs[0])
	}
	return nil
}

// isWinningBet reports whether a bet would win with a signature.
func (c *cheater) isWinningBet(m *game.Message, signature []byte) bool {
	b, _ := wire.Decode[dice.Bet](m.Body) // the table has validated it
	w, _ := wager.Lookup(b.Wager)
	return c.table.Rules().(*dice.Game).Settings().Pays.Play(w, b.Stake, signidice.SeedOf(signature)).Payout > b.Stake
}

// forgeAnswer answers with a second signature, s + kN: the same root modulo N
// in other bytes, chosen so that the player does not win.
func forgeAnswer(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if bet := c.findAnsweredBet(message); bet != nil {
		log := c.table.Messages()
		bank, _ := wire.Decode[signidice.Proof](log[slices.IndexFunc(log, func(m *game.Message) bool {
			return m.Kind == dice.KindBank && m.Author == c.table.Seats()[c.seat].ID
		})].Body)
		s, n := new(big.Int).SetBytes(message.Body), new(big.Int).SetBytes(bank.Modulus[:])
		for range 1000 {
			message.Body = s.Add(s, n).Bytes()
			if !c.isWinningBet(bet, message.Body) {
				break
			}
		}
	}
	return []game.UnsignedMessage{message}
}

// withholdAnswer drops each answer with which the house would lose.
func withholdAnswer(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if bet := c.findAnsweredBet(message); bet != nil && c.isWinningBet(bet, message.Body) {
		return nil
	}
	return []game.UnsignedMessage{message}
}

// betTwice places two bets with one index, to keep the better one. As the
// house, it answers a bet and also closes the channel before it.
func betTwice(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if bet := c.findAnsweredBet(message); bet != nil {
		return []game.UnsignedMessage{message, {StepID: message.StepID, Refs: bet.Refs, Body: wire.Encode(dice.Close{})}}
	}
	if message.Kind != dice.KindMove || len(message.Body) == 0 {
		return []game.UnsignedMessage{message}
	}
	return append(editBody(message, dice.KindMove, func(b *dice.Bet) { b.Nonce[0] ^= 1 }), message)
}
