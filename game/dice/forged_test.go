package dice

import (
	"sync"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

const houseSeat, playerSeat, otherPlayerSeat, witnessSeat = 0, 1, 2, 3

var forgedGames = game.Catalog{Name: OpenWithKeyCache}

func TestForgedCharter(t *testing.T) {
	type fixture = *gametest.CharterFixture[Settings]
	gametest.Run(t, func(*testing.T) fixture {
		return &gametest.CharterFixture[Settings]{Charter: gametest.NewCharter(Name, nil, 3, 0), Values: DefaultSettings(2), Games: forgedGames}
	}, []gametest.Case[fixture]{
		{"non-canonical settings", "canonical", func(f fixture) { f.Settings = gametest.PadEncoding(wire.Encode(f.Values)) }},
		{"no caller", "needs a house", func(f fixture) { f.NoCaller = true }},
		{"no player", "at least one player", func(f fixture) { f.WitnessCount = 2 }},
		{"two rounds", "not 2 rounds", func(f fixture) { f.RoundCount = 2 }},
		{"zero minimum stake", "stakes are 0 to 100 chips, expected", func(f fixture) { f.Values.MinStake = 0 }},
		{"minimum stake above maximum", "stakes are 101 to 100 chips, expected", func(f fixture) { f.Values.MinStake = 101 }},
		{"maximum stake above limit", "stakes are 1 to 1000001 chips, expected", func(f fixture) { f.Values.MaxStake = wager.MaxStake + 1 }},
		{"chips below minimum stake", "a player starts with", func(f fixture) { f.Values.Chips = 0 }},
		{"chips above limit", "a player starts with", func(f fixture) { f.Values.Chips = MaxChips + 1 }},
		{"bankroll below one stake each", "the bankroll must be", func(f fixture) { f.Values.Bankroll = 1 }},
		{"bankroll above limit", "the bankroll must be", func(f fixture) { f.Values.Bankroll = MaxChips + 1 }},
		{"extra roulette row", "the roulette table", func(f fixture) { f.Values.Pays.Roulette[5] = 7 }},
		{"replaced roulette row", "the roulette table", func(f fixture) {
			f.Values.Pays.Roulette[5] = 7
			delete(f.Values.Pays.Roulette, 6)
		}},
		{"symbol with no stop", "of a reel, not 0", func(f fixture) { f.Values.Pays.Slots[0].Stops = 0 }},
		{"symbol with too many stops", "of a reel, not 101", func(f fixture) { f.Values.Pays.Slots[0].Stops = 101 }},
		{"negative prize", "a prize is", func(f fixture) { f.Values.Pays.Dice = -1 }},
		{"prize above limit", "a prize is", func(f fixture) { f.Values.Pays.Dice = 100_001 }},
	})
}

// A diceFixture's methods return valid messages, and send what those reference.
type diceFixture struct {
	*gametest.Fixture
	rules  *Game
	bankID game.Hash
}

type forgedCase = gametest.Case[*diceFixture]

func newDiceFixture(t *testing.T) *diceFixture {
	settings := Settings{Chips: 50, Bankroll: 2000, MinStake: 2, MaxStake: 60, Pays: wager.DefaultPays()}
	f := &diceFixture{Fixture: gametest.NewFixture(t, gametest.NewCharter(Name, wire.Encode(settings), 4, 1), forgedGames)}
	f.rules = f.Table.Rules().(*Game)
	return f
}

// runCases tests the message that newMessage returns for playerSeat's channel.
func runCases(t *testing.T, newMessage func(f *diceFixture, seat int) gametest.Message, cases []forgedCase) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *diceFixture {
		f := newDiceFixture(t)
		f.Message = newMessage(f, playerSeat)
		return f
	}, cases)
}

func (f *diceFixture) deriveKey() *signidice.PrivateKey {
	return DeriveCachedHouseKey(gametest.DeriveSecret(houseSeat), f.Table.ID())
}

// Every fixture has the same table id, so one proof serves all.
var bankProof struct {
	sync.Once
	signidice.Proof
}

func (f *diceFixture) newBank(int) gametest.Message {
	bankProof.Do(func() { bankProof.Proof = *f.deriveKey().Prove(f.Table.ID()) })
	return gametest.NewMessage(houseSeat, bankStep, wire.Encode(bankProof.Proof))
}

func (f *diceFixture) newReady(seat int) gametest.Message {
	if f.bankID == (game.Hash{}) {
		f.bankID = f.Send(f.newBank(seat))
	}
	return gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(seat).step(KindReply, 0), nil, f.bankID)
}

func encodeBet(wagerName string, stake wager.Chips) []byte {
	return wire.Encode(Bet{Wager: wagerName, Stake: stake})
}

func (f *diceFixture) newBet(seat int) gametest.Message {
	return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindMove, 1), encodeBet("red", 2), f.Send(f.newReady(seat)))
}

func (f *diceFixture) newAnswer(seat int) gametest.Message {
	betID := f.Send(f.newBet(seat))
	return gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(seat).step(KindReply, 1), f.deriveKey().Sign(f.rules.bets[betID].digest), betID)
}

func (f *diceFixture) sendCall(index uint32) game.Hash {
	return f.Send(gametest.NewMessage(houseSeat, callStep(index), nil))
}

// sendLate sends the witness's Late receipt for the turn after a message.
func (f *diceFixture) sendLate(previousID game.Hash) game.Hash {
	next := turnForStep(f.Table.LookupMessage(previousID).StepID)
	next.Index++
	return f.Send(gametest.Message{Seat: witnessSeat, UnsignedMessage: witness.NewLateReceipt(round, next, previousID)})
}

var (
	extraRefCase = forgedCase{"extra ref", "ref count is", func(f *diceFixture) { f.AppendRefs(f.Table.ID()) }}
	noRefCase    = forgedCase{"no ref", "ref count is 0", func(f *diceFixture) { f.Refs = nil }}
	bodyCase     = forgedCase{"with a body", "body size is 1 bytes, expected 0", func(f *diceFixture) { f.Body = []byte{0} }}
	notHouseCase = forgedCase{"from a player", "author is seat 1, expected the house", func(f *diceFixture) { f.Seat = playerSeat }}
)

func TestForgedBank(t *testing.T) {
	runCases(t, (*diceFixture).newBank, []forgedCase{
		notHouseCase, extraRefCase,
		{"nonzero index", "step is", func(f *diceFixture) { f.Index++ }},
		{"non-canonical body", "canonical", func(f *diceFixture) { f.Body = gametest.PadEncoding(f.Body) }},
		{"wrong root", "not proved to be a permutation", func(f *diceFixture) { f.Body[len(f.Body)-1] ^= 1 }},
	})
}

func TestForgedCall(t *testing.T) {
	runCases(t, func(*diceFixture, int) gametest.Message {
		return gametest.NewMessage(houseSeat, callStep(maxCalls), nil)
	}, []forgedCase{
		notHouseCase, extraRefCase, bodyCase,
		{"nonzero ballot", "step is", func(f *diceFixture) { f.Ballot++ }},
		{"index above limit", "index is 10001, limit is 10000", func(f *diceFixture) { f.Index++ }},
	})
}

func TestForgedHere(t *testing.T) {
	runCases(t, func(f *diceFixture, seat int) gametest.Message {
		return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindHere, 1), nil, f.sendCall(1))
	}, []forgedCase{
		extraRefCase, noRefCase, bodyCase,
		{"other index", "expected the roll call's index 1", func(f *diceFixture) { f.Index++ }},
		{"for the last call", "is not a roll call", func(f *diceFixture) { f.Index, f.Refs[0] = lastCallIndex, f.sendCall(lastCallIndex) }},
		{"in another player's line", "expected the author's seat 1", func(f *diceFixture) { f.Ballot = otherPlayerSeat }},
		{"from a witness", "expected a player's seat", func(f *diceFixture) { f.Seat, f.Ballot = witnessSeat, witnessSeat }},
	})
}

func TestForgedReady(t *testing.T) {
	runCases(t, (*diceFixture).newReady, []forgedCase{
		notHouseCase, extraRefCase, noRefCase, bodyCase,
		{"ref to the charter", "is not a valid Bank", func(f *diceFixture) { f.Refs[0] = f.Table.ID() }},
		{"for the house", "ballot is 0", func(f *diceFixture) { f.Ballot = houseSeat }},
		{"ballot above any seat", "ballot is 4294967295", func(f *diceFixture) { f.Ballot = 1<<32 - 1 }},
	})
}

func TestForgedBet(t *testing.T) {
	// Playing MaxBets bets would take minutes, so the Ready is renumbered.
	setIndex := func(f *diceFixture, index uint32) { f.rules.replies[f.Refs[0]].index, f.Index = index-1, index }
	runCases(t, (*diceFixture).newBet, []forgedCase{
		extraRefCase, noRefCase,
		{"ref to the Bank", "is not a Ready or a true Answer", func(f *diceFixture) { f.Refs[0] = f.bankID }},
		{"another player's Ready", "a reply to seat 2, expected seat 1", func(f *diceFixture) { f.Refs[0] = f.Send(f.newReady(otherPlayerSeat)) }},
		{"skipped index", "index is 2, expected 1", func(f *diceFixture) { f.Index++ }},
		{"index at limit", "", func(f *diceFixture) { setIndex(f, MaxBets) }},
		{"index above limit", "limit is 100000", func(f *diceFixture) { setIndex(f, MaxBets+1) }},
		{"non-canonical body", "canonical", func(f *diceFixture) { f.Body = gametest.PadEncoding(f.Body) }},
		{"unknown wager", `wager is "Red", expected a canonical`, func(f *diceFixture) { f.Body = encodeBet("Red", 2) }},
		{"stake below minimum", "not 1", func(f *diceFixture) { f.Body = encodeBet("red", 1) }},
		{"stake above maximum", "2 to 10 chips, not 11", func(f *diceFixture) { f.rules.settings.MaxStake, f.Body = 10, encodeBet("red", 11) }},
		{"stake above balance", "more than the balance of 50 chips", func(f *diceFixture) { f.Body = encodeBet("red", 51) }},
		{"prize above bank", "could win 1015", func(f *diceFixture) { f.Body = encodeBet("straight 7", 29) }},
	})
}

func TestForgedSecondBet(t *testing.T) {
	runCases(t, func(f *diceFixture, seat int) gametest.Message {
		return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindMove, 2), encodeBet("red", 2), f.Send(f.newAnswer(seat)))
	}, []forgedCase{
		{"after the last call", "references the last call", func(f *diceFixture) {
			answer := f.Table.LookupMessage(f.Refs[0])
			f.Refs[0] = f.Send(gametest.NewMessage(houseSeat, answer.StepID, answer.Body, answer.Refs[0], f.sendCall(lastCallIndex)))
		}},
	})
}

func TestForgedLeave(t *testing.T) {
	runCases(t, func(f *diceFixture, seat int) gametest.Message {
		return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindMove, 1), nil)
	}, []forgedCase{
		{"after the Ready", "", func(f *diceFixture) { f.AppendRefs(f.Send(f.newReady(playerSeat))) }},
		{"later index and no ref", "expected 1 for a Leave with no ref", func(f *diceFixture) { f.Index++ }},
		{"ref to the charter", "is not a Ready or a true Answer", func(f *diceFixture) { f.AppendRefs(f.Table.ID()) }},
	})
}

func TestForgedAnswer(t *testing.T) {
	const extraRefsError = "expected none or the last call"
	runCases(t, (*diceFixture).newAnswer, []forgedCase{
		notHouseCase, noRefCase,
		{"with the last call", "", func(f *diceFixture) { f.AppendRefs(f.sendCall(lastCallIndex)) }},
		{"false signature", "convicted for signature", func(f *diceFixture) { f.Body[len(f.Body)-1] ^= 1 }},
		{"body above limit", "body has 513 bytes", func(f *diceFixture) { f.Body = make([]byte, maxAnswerBytes+1) }},
		{"ref to the Bank", "is not a valid Bet", func(f *diceFixture) { f.Refs[0] = f.bankID }},
		{"in another player's line", "a bet of seat 1, expected seat 2", func(f *diceFixture) { f.Ballot = otherPlayerSeat }},
		{"other index", "bet 1, expected bet 2", func(f *diceFixture) { f.Index++ }},
		{"roll call and no last call", extraRefsError, func(f *diceFixture) { f.AppendRefs(f.sendCall(1)) }},
		{"roll call for the last call", extraRefsError, func(f *diceFixture) {
			f.sendCall(lastCallIndex)
			f.AppendRefs(f.sendCall(1))
		}},
		{"ref after the last call", extraRefsError, func(f *diceFixture) { f.AppendRefs(f.sendCall(lastCallIndex), f.bankID) }},
	})
}

func TestForgedTimeoutClaim(t *testing.T) {
	runCases(t, func(f *diceFixture, seat int) gametest.Message {
		betID := f.Send(f.newBet(seat))
		return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindMove, 2), nil, betID, f.sendLate(betID))
	}, []forgedCase{
		{"other index", "bet 1, expected bet 2", func(f *diceFixture) { f.Index++ }},
		{"no certificate", "is not a Ready or a true Answer", func(f *diceFixture) { f.Refs = f.Refs[:1] }},
		{"certificate for another turn", "certificate is invalid", func(f *diceFixture) { f.Refs[1] = f.sendLate(f.Table.LookupMessage(f.Refs[0]).Refs[0]) }},
	})
}

func TestForgedSignatureClaim(t *testing.T) {
	runCases(t, func(f *diceFixture, seat int) gametest.Message {
		answer := f.newAnswer(seat)
		answer.Body = []byte("not a signature")
		return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindMove, 2), nil, answer.Refs[0], f.SendInvalid(answer))
	}, []forgedCase{
		{"extra ref", "not a witness's", func(f *diceFixture) { f.AppendRefs(f.bankID) }},
		{"no false Answer", "not a witness's", func(f *diceFixture) { f.Refs[1] = f.bankID }},
	})
}

func TestForgedOverdue(t *testing.T) {
	runCases(t, func(f *diceFixture, seat int) gametest.Message {
		return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindOverdue, 1), nil, f.Send(f.newBet(seat)))
	}, []forgedCase{
		extraRefCase, noRefCase, bodyCase,
		{"for the Ready", "", func(f *diceFixture) { f.Index, f.Refs = 0, nil }},
		{"for the Ready with a ref", "ref count is 1, expected 0", func(f *diceFixture) { f.Index = 0 }},
		{"other index", "bet 1, expected bet 2", func(f *diceFixture) { f.Index++ }},
	})
}

func TestForgedClose(t *testing.T) {
	runCases(t, func(f *diceFixture, seat int) gametest.Message {
		return gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(seat).step(KindReply, 1), wire.Encode(Close{}), f.Send(f.newReady(seat)))
	}, []forgedCase{
		notHouseCase, extraRefCase,
		{"absent", "", func(f *diceFixture) {
			f.Body = wire.Encode(Close{Absent: true})
			f.AppendRefs(f.sendLate(f.Refs[0]))
		}},
		{"absent with no certificate", "has 0 receipts, expected at least 1", func(f *diceFixture) { f.Body = wire.Encode(Close{Absent: true}) }},
		{"skipped index", "index is 2, expected 1", func(f *diceFixture) { f.Index++ }},
		{"non-canonical body", "canonical", func(f *diceFixture) { f.Body = gametest.PadEncoding(f.Body) }},
	})
}
