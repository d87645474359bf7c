package bingo

import (
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

func TestForgedCharter(t *testing.T) {
	type fixture = *gametest.CharterFixture[Settings]
	gametest.Run(t, func(*testing.T) fixture {
		c := newTableConfig()
		return &gametest.CharterFixture[Settings]{Charter: c.Charter, Values: c.Values, Games: forgedGames}
	}, []gametest.Case[fixture]{
		{"non-canonical settings", "canonical", func(f fixture) { f.Settings = gametest.PadEncoding(wire.Encode(f.Values)) }},
		{"witness", "no witnesses", func(f fixture) { f.WitnessCount = 1 }},
		{"no caller", "has a caller", func(f fixture) { f.NoCaller = true }},
		{"negative pace", "the pace must be", func(f fixture) { f.Values.Pace = -1 }},
		{"pace above limit", "the pace must be", func(f fixture) { f.CallerTimeout, f.Values.Pace = wire.MaxCallerTimeout, MaxPace+1 }},
		{"pace above pause", "longer than the longest pause", func(f fixture) { f.Values.Pace = f.CallerTimeout + time.Second }},
		{"zero tickets", "tickets, not 0", func(f fixture) { f.Values.Tickets = 0 }},
		{"tickets above limit", "tickets, not 2001", func(f fixture) { f.Values.Tickets = MaxTickets + 1 }},
		{"cells above limit", "may hold 240 at most", func(f fixture) { f.Values.Format.Deck, f.Values.Tickets = ticket.MaxDeck, 241 }},
		{"unknown cut method", `is "coin"`, func(f fixture) { f.Values.CutMethod = "coin" }},
		{"cut in protocol 1", "needs protocol 2", func(f fixture) { f.Protocol, f.Values.CutMethod = wire.Protocol1, dealing.CutByDice }},
		{"unknown style", `not "80"`, func(f fixture) { f.Values.Format.Style = "80" }},
		{"75-ball with another deck", "a deck of 75, not 8", func(f fixture) { f.Values.Format.Style = ticket.Ball75 }},
		{"deck below limit", "numbers, not 7", func(f fixture) { f.Values.Format.Deck = ticket.MinDeck - 1 }},
		{"deck above limit", "numbers, not 1001", func(f fixture) { f.Values.Format.Deck = ticket.MaxDeck + 1 }},
	})
}

func newFirstBegin(f *bingoFixture) gametest.Message { return f.newBegin(allSeats) }

// editBegin returns a case's edit that changes the body of a Begin.
func editBegin(edit func(*beginBody)) func(*bingoFixture) {
	return func(f *bingoFixture) { editBody(f, edit) }
}

// setEncodedPrizes returns a case's edit that replaces the prizes of a Begin with any CBOR.
func setEncodedPrizes(encoded ...byte) func(*bingoFixture) {
	return func(f *bingoFixture) { f.Body = append([]byte{0xa2, 1, byte(allSeats), 2}, encoded...) }
}

func setPattern(p ticket.Pattern) func(*bingoFixture) {
	return editBegin(func(b *beginBody) { b.Prizes[0].Pattern = p })
}

func setMasks(masks ...ticket.Mask) func(*bingoFixture) {
	return setPattern(ticket.Pattern{Name: "custom", Masks: masks})
}

func TestForgedBegin(t *testing.T) {
	runInBothProtocols(t, newFirstBegin, []forgedCase{
		indexCase, nonCanonicalCase,
		{"not from the caller", "the caller of term 0 is seat 1, not seat 2", func(f *bingoFixture) { f.Seat = 1 }},
		{"extra ref", "Votes for term 0", func(f *bingoFixture) { f.AppendRefs(f.Table.ID()) }},
		{"later term with no Votes", "Votes for term 1", func(f *bingoFixture) { f.Seat, f.Ballot = 1, 1<<attemptBits }},
		{"majority of seats", "", func(f *bingoFixture) { f.Message = f.newBegin(seatsWithout2) }},
		{"minority of seats", "not a majority", func(f *bingoFixture) { f.Message = f.newBegin(0b001) }},
		{"seat outside the roster", "not a majority", editBegin(func(b *beginBody) { b.Seats = 0b1111 })},
		{"prizes of another type", "cannot decode the body", setEncodedPrizes(0x01)},
		{"non-canonical prizes", "canonical", setEncodedPrizes(gametest.PadEncoding(wire.Encode(DefaultPrizes(ticket.Classic)))...)},
		{"prizes of indefinite length", "indefinite-length", setEncodedPrizes(0x9f, 0xff)},
		{"prizes with a tag", "tag", setEncodedPrizes(0xd8, 0x64, 0x80)},
		{"no prize", "prizes, not 0", editBegin(func(b *beginBody) { b.Prizes = nil })},
		{"prizes above limit", "prizes, not 9", editBegin(func(b *beginBody) { b.Prizes = slices.Repeat(b.Prizes, MaxPrizes+1) })},
		{"invalid pattern name", "invalid pattern name", setPattern(ticket.Pattern{Name: "\x1b"})},
		{"invalid prize name", "invalid prize name", editBegin(func(b *beginBody) { b.Prizes[0].Award = "\x1b" })},
		{"mask on a classic ticket", "has no layout", setMasks(1)},
		{"end of a table with no host", "only a hosted table", func(f *bingoFixture) { f.Message = f.newEndBegin() }},
	})
}

func TestForgedBeginWithExclusion(t *testing.T) {
	const exclusionError = "without a majority's Lates"
	runCases(t, func(f *bingoFixture) gametest.Message { return f.newBegin(seatsWithout2) }, []forgedCase{
		{"no Lates", exclusionError, func(f *bingoFixture) { f.Refs = nil }},
		{"minority of Lates", exclusionError, func(f *bingoFixture) { f.Refs = f.Refs[:1] }},
		{"two Lates of one author", exclusionError, func(f *bingoFixture) { f.Refs[1] = f.Send(f.newLate(0, nil, 0b100)) }},
		{"Lates about another seat", exclusionError, editBegin(func(b *beginBody) { b.Seats = 0b101 })},
	})
}

func TestForgedLaterBegin(t *testing.T) {
	// The refs are the Begin of ballot 1, and two Lates in it.
	newThirdBegin := func(f *bingoFixture) gametest.Message {
		f.sendBegin(allSeats)
		f.sendBegin(allSeats)
		return f.newBegin(allSeats)
	}
	listCases := func(majorityError string) []forgedCase {
		return []forgedCase{
			noRefCase, charterRefCase, extraRefCase,
			{"earlier Begin", refsError, func(f *bingoFixture) { f.Refs[0] = f.begins[0].id }},
			{"no Lates", majorityError, func(f *bingoFixture) { f.Refs = f.Refs[:1] }},
			{"minority of Lates", majorityError, func(f *bingoFixture) { f.Refs = f.Refs[:2] }},
			{"one Late twice", majorityError, func(f *bingoFixture) { f.Refs[2] = f.Refs[1] }},
			{"Late in another ballot", majorityError, func(f *bingoFixture) { f.Refs[2] = f.begins[1].refs[2] }},
			{"Promise for a Late", refsError, func(f *bingoFixture) { f.Refs[2] = f.Send(f.newPromise(1)) }},
		}
	}
	t.Run("protocol 1", func(t *testing.T) { runCases(t, newThirdBegin, listCases("a majority's Lates in it"), useProtocol1) })
	t.Run("protocol 2", func(t *testing.T) { runCases(t, newThirdBegin, listCases("abandoned ballot 1, expected a majority")) })
}

func TestForgedEndBegin(t *testing.T) {
	runCases(t, (*bingoFixture).newEndBegin, []forgedCase{
		{"with a prize", "has 1 prizes, expected none", editBegin(func(b *beginBody) { b.Prizes = DefaultPrizes(ticket.Classic) })},
	}, useHost)
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{
			{"end", "of protocol 2", func(f *bingoFixture) { f.Message = f.newEndBegin() }},
		}, useHost, useProtocol1)
	})
}

func TestForged75BallPattern(t *testing.T) {
	runCases(t, newFirstBegin, []forgedCase{
		{"one cell", "", setMasks(1)},
		{"masks above limit", "64 masks at most", setMasks(slices.Repeat([]ticket.Mask{1}, ticket.MaxMasks+1)...)},
		{"cell outside the ticket", "outside the ticket", setMasks(1 << 25)},
		{"empty mask", "no cell that a ball could mark", setMasks(0)},
		{"free cell only", "no cell that a ball could mark", setMasks(1 << 12)},
		{"numbers in a row", "requires 90-ball rules", setPattern(ticket.Pattern{Name: "custom", NumbersInRow: 2})},
		{"reserved name with other masks", "is reserved", setPattern(ticket.Pattern{Name: "Four Corners", Masks: []ticket.Mask{1}})},
	}, useStyle(ticket.Ball75))
}

func TestForged90BallPattern(t *testing.T) {
	const topRow, unfairMask = 1<<9 - 1, 0b11
	t.Run("protocol 2", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{
			{"whole row", "", setMasks(topRow)},
			{"unfair mask", "covers part of row 1", setMasks(unfairMask)},
			{"unfair second mask", "mask 2 covers part of row 3", setMasks(topRow, topRow|unfairMask<<18)},
			{"negative numbers in a row", "numbers_in_row is -1", setPattern(ticket.Pattern{Name: "custom", NumbersInRow: -1})},
			{"six numbers in a row", "numbers_in_row is 6", setPattern(ticket.Pattern{Name: "custom", NumbersInRow: 6})},
			{"numbers in a row with masks", "and no masks", setPattern(ticket.Pattern{Name: "custom", NumbersInRow: 2, Masks: []ticket.Mask{topRow}})},
			{"reserved name with another count", "is reserved", setPattern(ticket.Pattern{Name: "ambo", NumbersInRow: 3})},
		}, useStyle(ticket.Ball90))
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{
			{"unfair mask", "", setMasks(unfairMask)},
			{"numbers in a row", "expected 0 before protocol 2", setPattern(ticket.Pattern{Name: "ambo", NumbersInRow: 2})},
		}, useStyle(ticket.Ball90), useProtocol1)
	})
}

func newFirstLate(f *bingoFixture) gametest.Message {
	return f.newLate(1, f.sendBegin(allSeats), 0b100)
}

func TestForgedLate(t *testing.T) {
	runInBothProtocols(t, newFirstLate, []forgedCase{
		extraRefCase, charterRefCase, nonCanonicalCase,
		{"no ref", "expected ballot 4294967295", func(f *bingoFixture) { f.Refs = nil }},
		{"other ballot", "expected ballot 0", func(f *bingoFixture) { f.Ballot++ }},
		{"index at limit", "", func(f *bingoFixture) { f.Index = maxLateIndex }},
		{"index above limit", "index is 65", func(f *bingoFixture) { f.Index = maxLateIndex + 1 }},
		{"seat outside the roster", "the roster has 3", func(f *bingoFixture) { f.Message = f.newLate(1, f.begin, 0b1000) }},
	})
}

func TestForgedLateFields(t *testing.T) {
	editLate := func(edit func(*dealing.Late)) func(*bingoFixture) { return func(f *bingoFixture) { editBody(f, edit) } }
	runCases(t, newFirstLate, []forgedCase{
		{"missing seat that is not reported", "not among the reported", editLate(func(l *dealing.Late) { l.Missing = 0b001 })},
		{"negative ball", "play step is -1", editLate(func(l *dealing.Late) { l.PlayStep = -1 })},
		{"ball of a Winner", "", editLate(func(l *dealing.Late) { l.PlayStep = forgedDeckSize + 1 })},
		{"ball above limit", "play step is 10, expected 0 to 9", editLate(func(l *dealing.Late) { l.PlayStep = forgedDeckSize + 2 })},
	})
}

func TestForgedProtocol1End(t *testing.T) {
	setEnd := func(f *bingoFixture) { f.Message = gametest.NewMessage(0, f.round.newStepID(KindEnd, 0, 0), nil) }
	runCases(t, func(f *bingoFixture) gametest.Message { setEnd(f); return f.Message }, []forgedCase{
		refCountCase, indexCase, ballotCase, bodyCase,
		{"not on the whitelist", "expected a caller at a hosted table", func(f *bingoFixture) { f.Seat = 2 }},
	}, useProtocol1, useHost)
	t.Run("no host", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{{"End", "at a hosted table", setEnd}}, useProtocol1)
	})
	t.Run("protocol 2", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{{"End", "expected one of the game's kinds and a round from 1", setEnd}}, useHost)
	})
}
