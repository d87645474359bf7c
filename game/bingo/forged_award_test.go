package bingo

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game/gametest"
)

func (f *bingoFixture) newAnnotation(index int, body Annotation) gametest.Message {
	return gametest.Message{UnsignedMessage: f.round.buildAnnotation(lookupDeal(f.Table, f.deal.id), index, body)}
}

func TestForgedAnnotation(t *testing.T) {
	setPassOvers := func(passOvers ...PassOver) func(*bingoFixture) {
		return func(f *bingoFixture) { f.Message = f.newAnnotation(1, Annotation{PassOvers: passOvers}) }
	}
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendDeal(seatsWithout2)
		return f.newAnnotation(closingIndex, Annotation{PassOvers: []PassOver{{TicketIndex: 1}}, CancelReason: "rain"})
	}, []forgedCase{
		noRefCase, extraRefCase, dealBallotCase, nonCanonicalCase,
		{"not from a caller", "not on the whitelist", func(f *bingoFixture) { f.Seat = 2 }},
		{"cancellation that does not close", "has index 1, expected 0", func(f *bingoFixture) { f.Index = 1 }},
		{"index above limit", "has index 257", func(f *bingoFixture) { f.Message = f.newAnnotation(maxAnnotationIndex+1, Annotation{}) }},
		{"reason with a line break", "invalid reason", func(f *bingoFixture) { f.Message = f.newAnnotation(closingIndex, Annotation{CancelReason: "a\nb"}) }},
		{"negative prize", "prize index -1", setPassOvers(PassOver{PrizeIndex: -1})},
		{"unknown prize", "prize index 1", setPassOvers(PassOver{PrizeIndex: 1})},
		{"negative ticket", "ticket index -1", setPassOvers(PassOver{TicketIndex: -1})},
		{"unknown ticket", "ticket index 2", setPassOvers(PassOver{TicketIndex: 2})},
		{"pass-overs above limit", "has 257 pass-overs", setPassOvers(slices.Repeat([]PassOver{{}}, MaxPassOvers+1)...)},
	}, useHost)
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendDeal(seatsWithout2)
		return f.newSeal(0)
	}, []forgedCase{{"at a table without a host", "has no host", func(f *bingoFixture) { f.Message = f.newAnnotation(closingIndex, Annotation{}) }}})
}

func TestForgedKeyShareForAnAnnotation(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendDeal(seatsWithout2)
		m := f.newKeyShare(1)
		m.Refs = append(m.Refs, f.Send(f.newAnnotation(closingIndex, Annotation{})))
		return m
	}, []forgedCase{
		{"two Annotations", refsError, func(f *bingoFixture) { f.AppendRefs(f.Send(f.newAnnotation(1, Annotation{}))) }},
		{"another deal's Annotation", refsError, func(f *bingoFixture) {
			f.sendDeal(seatsWithout2)
			f.Refs[1] = f.Send(f.newAnnotation(closingIndex, Annotation{}))
		}},
	}, useHost)
}

func TestForgedJackpot(t *testing.T) {
	setJackpot := func(name string, callCount int) func(*bingoFixture) {
		return editBegin(func(b *beginBody) { b.Prizes[0].Jackpot, b.Prizes[0].JackpotCalls = name, callCount })
	}
	runCases(t, newFirstBegin, []forgedCase{
		{"within the whole deck", "", setJackpot("100", forgedDeckSize)},
		{"without calls", "within 0 calls", setJackpot("100", 0)},
		{"beyond the deck", "within 9 calls", setJackpot("100", forgedDeckSize+1)},
		{"without a name", "invalid jackpot name", setJackpot("", 4)},
	})
	runCases(t, newFirstBegin, []forgedCase{{"in protocol 1", "needs protocol 2", setJackpot("100", 4)}}, useProtocol1)
}
