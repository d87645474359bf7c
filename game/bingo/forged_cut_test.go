package bingo

import (
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

func usePhones(c *tableConfig) { c.Values.CutMethod = dealing.CutByPhones }

func useDice(c *tableConfig) { c.Values.CutMethod = dealing.CutByDice }

// The nonces and phones of seat 1.
var (
	forgedNonces = []game.Hash{{1}, {2}}
	forgedPhones = []dealing.Phone{{Guest: "ana", Commitment: HashNonce(forgedNonces[0])}, {Guest: "rui", Commitment: HashNonce(forgedNonces[1])}}
)

func (f *bingoFixture) newPhoneCommit() gametest.Message {
	return gametest.Message{Seat: 1, UnsignedMessage: must.Get(f.newBuilder(1).BuildCommit(f.begin.id, nil, forgedPhones...))}
}

// sendPhoneDeal sends the next ballot up to its last Shuffle, with phones at seat 1.
func (f *bingoFixture) sendPhoneDeal() *sentDeal {
	f.sendBegin(seatsWithout2)
	f.begin.commitIDs = []game.Hash{f.Send(f.newCommit(0)), f.Send(f.newPhoneCommit())}
	return f.sendShuffles()
}

func (f *bingoFixture) newDrop(phoneIndexes ...int) gametest.Message {
	return gametest.Message{Seat: 1, UnsignedMessage: f.newBuilder(1).BuildDrop(f.deal.id, phoneIndexes)}
}

func TestForgedCommitWithPhones(t *testing.T) {
	setPhones := func(phones []dealing.Phone) func(*bingoFixture) {
		return func(f *bingoFixture) { editBody(f, func(c *dealing.Commit) { c.Phones = phones }) }
	}
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendBegin(allSeats)
		return f.newPhoneCommit()
	}, []forgedCase{
		{"phones at limit", "", setPhones(slices.Repeat(forgedPhones[:1], dealing.MaxPhones))},
		{"phones above limit", "lists 1001 phones", setPhones(slices.Repeat(forgedPhones[:1], dealing.MaxPhones+1))},
		{"phone without a name", "invalid guest name of phone 1", setPhones([]dealing.Phone{{}})},
		{"in a ballot with dice", "the limit in this ballot is 0", func(f *bingoFixture) {
			f.Message = f.newBegin(allSeats)
			editBegin(func(b *beginBody) { b.NeedsDice = true })(f)
			f.openBallot(f.Message)
			f.Message = f.newPhoneCommit()
		}},
	}, usePhones)
	runInBothProtocols(t, func(f *bingoFixture) gametest.Message {
		f.sendBegin(allSeats)
		return f.newCommit(1)
	}, []forgedCase{{"at a table without a cut", "the limit in this ballot is 0", setPhones(forgedPhones)}})
}

func TestForgedSealWithNonces(t *testing.T) {
	setNonces := func(nonces ...game.Hash) func(*bingoFixture) {
		return func(f *bingoFixture) { editBody(f, func(s *dealing.Seal) { s.Nonces = nonces }) }
	}
	runCases(t, func(f *bingoFixture) gametest.Message {
		return gametest.Message{Seat: 1, UnsignedMessage: f.newBuilder(1).BuildSeal(f.sendPhoneDeal().id, forgedNonces...)}
	}, []forgedCase{
		{"omitted nonce", "opens 1 nonces", setNonces(forgedNonces[0])},
		{"extra nonce", "opens 3 nonces", setNonces(forgedNonces[0], forgedNonces[1], game.Hash{3})},
		{"other nonce", "nonce 2 does not match", setNonces(forgedNonces[0], game.Hash{3})},
		{"swapped nonces", "nonce 1 does not match", setNonces(forgedNonces[1], forgedNonces[0])},
	}, usePhones)
}

func TestForgedDrop(t *testing.T) {
	setIndexes := func(indexes ...int) func(*bingoFixture) {
		return func(f *bingoFixture) { f.Message = f.newDrop(indexes...) }
	}
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendPhoneDeal()
		return f.newDrop(0, 1)
	}, []forgedCase{
		nonCanonicalCase,
		{"no phone", "", setIndexes()},
		{"negative index", "phone index -1", setIndexes(-1)},
		{"repeated index", "phone index 1", setIndexes(1, 1)},
		{"index past the phones", "phone index 2", setIndexes(2)},
		{"from a seat without phones", "lists no phone", func(f *bingoFixture) { setIndexes()(f); f.Seat = 0 }},
	}, usePhones)
}

func TestDropBesideASealIsEquivocation(t *testing.T) {
	f := newBingoFixture(t, usePhones)
	f.Send(gametest.Message{Seat: 1, UnsignedMessage: f.newBuilder(1).BuildSeal(f.sendPhoneDeal().id, forgedNonces...)})
	f.Table.RestoreMessage(f.Sign(f.newDrop(0)))
	if convicted := f.Table.ConvictedSeats(); convicted != game.NewSeatSet(1) {
		t.Errorf("the convicted seats are %#b, expected the one that sealed and dropped", convicted)
	}
}

func TestForgedBeginAfterADrop(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendPhoneDeal()
		dropID := f.Send(f.newDrop(0))
		body := beginBody{Seats: allSeats, Prizes: DefaultPrizes(f.round.settings.Format.Style)}
		return gametest.NewMessage(0, f.round.newStepID(dealing.KindBegin, 1, 0), wire.Encode(body), f.begin.id, dropID)
	}, []forgedCase{
		{"without the Drop", "abandoned ballot 0", func(f *bingoFixture) { f.Refs = f.Refs[:1] }},
		{"the Drop of an earlier ballot", "abandoned ballot 1", func(f *bingoFixture) {
			f.Refs[0] = f.Send(gametest.NewMessage(0, f.StepID, f.Body, f.Refs...))
			f.Ballot++
		}},
		{"excluding a seat", "without a majority's Lates", editBegin(func(b *beginBody) { b.Seats = 0b101 })},
	}, usePhones)
}

func TestForgedBeginWithDice(t *testing.T) {
	requireDice := editBegin(func(b *beginBody) { b.NeedsDice = true })
	runCases(t, newFirstBegin, []forgedCase{{"at a table with phones", "", requireDice}}, usePhones)
	runCases(t, newFirstBegin, []forgedCase{{"at a table without a cut", "replaces phones with dice", requireDice}})
}

func TestForgedCut(t *testing.T) {
	setDigits := func(digits string) func(*bingoFixture) { return func(f *bingoFixture) { f.Body = []byte(digits) } }
	runCases(t, func(f *bingoFixture) gametest.Message {
		return gametest.Message{UnsignedMessage: f.newBuilder(0).BuildCut(f.sendDeal(seatsWithout2).id, "12345678")}
	}, []forgedCase{
		noRefCase, charterRefCase, extraRefCase, indexCase, ballotCase,
		{"not from the caller", "the caller of ballot 0 is seat 1", func(f *bingoFixture) { f.Seat = 1 }},
		{"before the last Shuffle", refsError, func(f *bingoFixture) { f.Refs = f.Table.LookupMessage(f.deal.id).Refs }},
		{"of a Cut", refsError, func(f *bingoFixture) { f.Refs = []game.Hash{f.Send(f.Message)} }},
		{"too few digits", "has 7 digits", setDigits("1234567")},
		{"digits at limit", "", setDigits(strings.Repeat("6", dealing.MaxCutDigits))},
		{"too many digits", "has 65 digits", setDigits(strings.Repeat("6", dealing.MaxCutDigits+1))},
		{"a letter", "only the digits", setDigits("1234x5678")},
		{"a Seal in its place", "a deal in the same ballot", func(f *bingoFixture) { f.Message = f.newSeal(1) }},
		{"a Shuffle after it", "already has all 2 shuffles", func(f *bingoFixture) { f.Message = f.newShuffle(0, f.Send(f.Message)) }},
	}, useDice)
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendPhoneDeal()
		return f.newSeal(0)
	}, []forgedCase{
		{"of a deck that phones cut", refsError, func(f *bingoFixture) { f.UnsignedMessage = f.newBuilder(0).BuildCut(f.deal.id, "12345678") }},
	}, usePhones)
}

func (f *bingoFixture) newKeyShare(seat int) gametest.Message {
	deal := lookupDeal(f.Table, f.deal.id)
	share := must.Get(deal.DecryptKeyShare(seat, gametest.DeriveSecret(seat)))
	return gametest.Message{Seat: seat, UnsignedMessage: f.round.buildKeyShare(deal, seat, share, nil)}
}

func TestForgedKeyShare(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendPhoneDeal()
		return f.newKeyShare(1)
	}, []forgedCase{
		noRefCase, extraRefCase, dealBallotCase,
		{"for a departed seat", "", func(f *bingoFixture) { f.Seat = 0 }},
		{"of another holder", "does not match the key", func(f *bingoFixture) { f.Index = 0 }},
		{"of no holder", "seat", func(f *bingoFixture) { f.Index = 3 }},
		{"other value", "does not match the key", func(f *bingoFixture) { f.Body[0] ^= 1 }},
		{"truncated", "does not match the key", func(f *bingoFixture) { f.Body = f.Body[:31] }},
	}, usePhones)
}
