package bingo

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

// sendAcceptedDeal sends the next ballot up to the Accepts of accepterSeats.
// Seats 1 and 2 promise it.
func (f *bingoFixture) sendAcceptedDeal(accepterSeats ...int) (acceptIDs []game.Hash) {
	startID := f.Send(f.newStart(f.sendSealedDeal(), 1, 2))
	for _, seat := range accepterSeats {
		acceptIDs = append(acceptIDs, f.Send(f.newVote(dealing.KindAccept, seat, startID)))
	}
	return acceptIDs
}

func TestForgedPromise(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendBegin(allSeats)
		return f.newPromise(1)
	}, []forgedCase{
		extraRefCase, indexCase, ballotCase, bodyCase,
		{"no Begin", stepError, func(f *bingoFixture) { f.Refs = nil }},
		{"as a Leave", stepError, func(f *bingoFixture) { f.Kind, f.Ballot = dealing.KindLeave, noBallot }},
	})
}

func TestForgedPromiseAfterAnAccept(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendAcceptedDeal(0, 1)
		f.sendBegin(allSeats)
		return f.newPromise(0)
	}, []forgedCase{
		extraRefCase,
		{"another seat's Accept", "references 1 Accepts", func(f *bingoFixture) { f.Seat = 2 }},
		{"Accept of the same ballot", "an Accept of ballot 0", func(f *bingoFixture) { f.Ballot, f.Refs[0] = 0, f.deal.begin.id }},
	})
}

func TestForgedPromiseWithACertificate(t *testing.T) {
	newPromise := func(f *bingoFixture) gametest.Message {
		acceptIDs := f.sendAcceptedDeal(0, 1)
		f.sendBegin(allSeats)
		m := f.newPromise(2)
		m.Refs = append(m.Refs, acceptIDs...)
		return m
	}
	runCases(t, newPromise, []forgedCase{
		extraRefCase,
		{"minority of Accepts", "references 1 Accepts", func(f *bingoFixture) { f.Refs = f.Refs[:2] }},
		{"Accepts of the same ballot", "from before ballot 0", func(f *bingoFixture) { f.Ballot, f.Refs[0] = 0, f.deal.begin.id }},
		{"as a Leave", refsError, func(f *bingoFixture) { f.Kind, f.Ballot, f.Refs = dealing.KindLeave, noBallot, f.Refs[1:] }},
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{
			{"certificate", "expected none in protocol 1", func(f *bingoFixture) { f.Message = newPromise(f) }},
		}, useProtocol1)
	})
}

func TestForgedLeave(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		return gametest.NewMessage(1, f.round.newStepID(dealing.KindLeave, noBallot, 0), nil)
	}, []forgedCase{
		extraRefCase, indexCase, ballotCase, bodyCase,
		{"own Accept", "", func(f *bingoFixture) { f.Refs = f.sendAcceptedDeal(1) }},
		{"another seat's Accept", refsError, func(f *bingoFixture) { f.Refs = f.sendAcceptedDeal(0) }},
	})
}

func TestForgedStart(t *testing.T) {
	const promisesError = "not a majority's Promises"
	// The refs are the Begin, three Seals and two Promises.
	runInBothProtocols(t, func(f *bingoFixture) gametest.Message { return f.newStart(f.sendSealedDeal(), 0, 1) }, []forgedCase{
		noRefCase, charterRefCase, indexCase, ballotCase, bodyCase,
		{"not from the caller", "is seat 1, not seat 2", func(f *bingoFixture) { f.Seat = 1 }},
		{"no Seal", "references no Seal", func(f *bingoFixture) { f.Refs = slices.Delete(f.Refs, 1, 4) }},
		{"missing Seal", "lack the Seal of seat 3", func(f *bingoFixture) { f.Refs = slices.Delete(f.Refs, 3, 4) }},
		{"one Seal twice", "lack the Seal of seat 3", func(f *bingoFixture) { f.Refs[3] = f.Refs[2] }},
		{"Seal of another deal", "lack the Seal of seat 3", func(f *bingoFixture) { f.Refs[3] = f.sendSealedDeal().sealIDs[2] }},
		{"deal of a later ballot", "from ballot 1, after ballot 0", func(f *bingoFixture) { copy(f.Refs[1:], f.sendSealedDeal().sealIDs) }},
		{"no Promise", promisesError, func(f *bingoFixture) { f.Refs = f.Refs[:4] }},
		{"minority of Promises", promisesError, func(f *bingoFixture) { f.Refs = f.Refs[:5] }},
		{"one Promise twice", promisesError, func(f *bingoFixture) { f.Refs[5] = f.Refs[4] }},
		{"Commit for a Promise", promisesError, func(f *bingoFixture) { f.Refs[5] = f.begin.commitIDs[1] }},
		{"Promise for another ballot", promisesError, func(f *bingoFixture) {
			f.sendBegin(allSeats)
			f.Refs[5] = f.Send(f.newPromise(1))
		}},
	})
}

func TestForgedStartAfterTwoAcceptedDeals(t *testing.T) {
	const passError = ", accepted in ballot"
	proposeDeal := func(f *bingoFixture, dealIndex int) { copy(f.Refs[1:], f.deals[dealIndex].sealIDs) }
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendAcceptedDeal(0)
		f.sendAcceptedDeal(1)
		f.sendSealedDeal()
		return f.newStart(f.deals[1], 0, 1)
	}, []forgedCase{
		{"deal that nobody accepted", passError, func(f *bingoFixture) { proposeDeal(f, 2) }},
		{"deal of the lower Accept", passError, func(f *bingoFixture) { proposeDeal(f, 0) }},
		{"deal of the lower Accept, promised last", passError, func(f *bingoFixture) {
			proposeDeal(f, 0)
			slices.Reverse(f.Refs[4:])
		}},
		{"end of the table", passError, func(f *bingoFixture) { f.Refs = slices.Delete(f.Refs, 1, 4) }},
	})
}

func TestForgedStartWithACertificate(t *testing.T) {
	const certificateError = "expected a majority's from before ballot 1"
	// The refs are the Begin, three Seals, two Promises and two Accepts.
	newStart := func(f *bingoFixture) gametest.Message {
		acceptIDs := f.sendAcceptedDeal(0, 1)
		f.sendBegin(allSeats)
		m := f.newStart(f.deal, 0, 1)
		m.Refs = append(m.Refs, acceptIDs...)
		return m
	}
	// sendStart sends the input, and returns the Accepts of accepterSeats for it.
	sendStart := func(f *bingoFixture, accepterSeats ...int) (acceptIDs []game.Hash) {
		startID := f.Send(gametest.NewMessage(f.Seat, f.StepID, nil, f.Refs...))
		for _, seat := range accepterSeats {
			acceptIDs = append(acceptIDs, f.Send(f.newVote(dealing.KindAccept, seat, startID)))
		}
		return acceptIDs
	}
	runCases(t, newStart, []forgedCase{
		{"minority of Accepts", certificateError, func(f *bingoFixture) { f.Refs = f.Refs[:7] }},
		{"one Accept twice", certificateError, func(f *bingoFixture) { f.Refs[7] = f.Refs[6] }},
		{"other value", "with Accepts of deal", func(f *bingoFixture) { f.Refs = slices.Delete(f.Refs, 1, 4) }},
		{"Accepts of two Starts", "two Starts", func(f *bingoFixture) { copy(f.Refs[7:], sendStart(f, 1)) }},
		{"Accepts of the same ballot", certificateError, func(f *bingoFixture) { copy(f.Refs[6:], sendStart(f, 0, 1)) }},
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{
			{"certificate", "expected none in protocol 1", func(f *bingoFixture) { f.Message = newStart(f) }},
		}, useProtocol1)
	})
}

func TestForgedAcceptAndConfirm(t *testing.T) {
	for _, kind := range []game.Kind{dealing.KindAccept, dealing.KindConfirm} {
		t.Run(listKinds(wire.CurrentProtocol)[kind].Name, func(t *testing.T) {
			runCases(t, func(f *bingoFixture) gametest.Message {
				return f.newVote(kind, 1, f.Send(f.newStart(f.sendSealedDeal(), 0, 1)))
			}, []forgedCase{noRefCase, charterRefCase, extraRefCase, indexCase, ballotCase, bodyCase})
		})
	}
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, func(f *bingoFixture) gametest.Message {
			return f.newVote(dealing.KindAccept, 1, f.Send(f.newStart(f.sendSealedDeal(), 0, 1)))
		}, []forgedCase{{"Confirm", "expected one of the game's kinds and a round from 1", func(f *bingoFixture) { f.Kind = dealing.KindConfirm }}}, useProtocol1)
	})
}
