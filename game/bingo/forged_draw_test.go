package bingo

import (
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
)

const rangeError = "no range starts at"

func newCall(f *bingoFixture) gametest.Message {
	return gametest.Message{UnsignedMessage: f.round.buildCall(1)}
}

func TestForgedCall(t *testing.T) {
	runInBothProtocols(t, newCall, []forgedCase{
		bodyCase, ballotCase, refCountCase,
		{"not on the whitelist", "not on the whitelist", func(f *bingoFixture) { f.Seat = 2 }},
		{"ball 0", rangeError, func(f *bingoFixture) { f.Index = 0 }},
		{"last ball", "", func(f *bingoFixture) { f.Index = forgedDeckSize }},
		{"ball after the deck", rangeError, func(f *bingoFixture) { f.Index = forgedDeckSize + 1 }},
	})
	t.Run("whole deck", func(t *testing.T) {
		runCases(t, newCall, []forgedCase{{"ball 2", rangeError, func(f *bingoFixture) { f.Index = 2 }}}, useWholeDeckCalls)
	})
}

// newShare returns a seat's Share of the last deal, for the range that starts the deck.
func (f *bingoFixture) newShare(seat int) gametest.Message {
	deal := lookupDeal(f.Table, f.deal.id)
	key := must.Get(deal.DecryptKeyShare(seat, gametest.DeriveSecret(seat)))
	m, _ := f.round.buildShare(deal, f.round.newStepID(KindShare, f.begin.ballot, 0), seat, key)
	return gametest.Message{Seat: seat, UnsignedMessage: m}
}

func newFirstShare(f *bingoFixture) gametest.Message {
	f.sendDeal(seatsWithout2)
	return f.newShare(1)
}

func TestForgedShare(t *testing.T) {
	t.Run("protocol 2", func(t *testing.T) {
		runCases(t, newFirstShare, []forgedCase{
			noRefCase, charterRefCase, extraRefCase, dealBallotCase,
			{"from an excluded seat", "", func(f *bingoFixture) { f.Message = f.newShare(2) }},
			{"position after the deck", rangeError, func(f *bingoFixture) { f.Index = forgedDeckSize }},
			{"proof for another position", "bad decryption", func(f *bingoFixture) { f.Index++ }},
			{"another seat's proof", "bad decryption", func(f *bingoFixture) { f.Seat = 0 }},
		})
	})
	t.Run("whole deck", func(t *testing.T) {
		runCases(t, newFirstShare, []forgedCase{{"position 1", rangeError, func(f *bingoFixture) { f.Index++ }}}, useWholeDeckCalls)
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newFirstShare, []forgedCase{{"from an excluded seat", "holds no key share", func(f *bingoFixture) { f.Seat = 2 }}}, useProtocol1)
	})
}

func TestForgedWinner(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendDeal(allSeats)
		return gametest.NewMessage(1, f.round.newStepID(KindWinner, 0, 0), make([]byte, len(game.Hash{})), f.deal.id, f.Send(f.newShare(0)))
	}, []forgedCase{
		noRefCase, charterRefCase, extraRefCase, indexCase, dealBallotCase, bodyCase,
		{"Share of another deal", "Shares of that deal", func(f *bingoFixture) {
			f.sendDeal(allSeats)
			f.Refs[1] = f.Send(f.newShare(0))
		}},
	}, useWholeDeckCalls)
}
