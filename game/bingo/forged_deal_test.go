package bingo

import (
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

func TestForgedCommit(t *testing.T) {
	editCommit := func(edit func(*dealing.Commit)) func(*bingoFixture) {
		return func(f *bingoFixture) { editBody(f, edit) }
	}
	runInBothProtocols(t, func(f *bingoFixture) gametest.Message {
		f.sendBegin(seatsWithout2)
		return f.newCommit(1)
	}, []forgedCase{
		noRefCase, charterRefCase, extraRefCase, indexCase, ballotCase, nonCanonicalCase,
		{"from an excluded seat", "seat 3 is excluded", func(f *bingoFixture) { f.Message = f.newCommit(2) }},
		{"negative ticket count", "commits to -1 tickets", editCommit(func(c *dealing.Commit) { c.ItemCount = -1 })},
		{"ticket count at limit", "", editCommit(func(c *dealing.Commit) { c.ItemCount = 2 })},
		{"ticket count above limit", "commits to 3 tickets", editCommit(func(c *dealing.Commit) { c.ItemCount = 3 })},
		{"another seat's dealing", "bad dealing", func(f *bingoFixture) { f.Seat = 0 }},
	})
}

func TestForgedCommitAfterADroppedDeal(t *testing.T) {
	newCommit := func(f *bingoFixture) gametest.Message {
		f.sendSealedDeal()
		f.sendBegin(allSeats)
		return f.newCommit(1)
	}
	t.Run("protocol 2", func(t *testing.T) {
		runCases(t, newCommit, []forgedCase{
			{"another seat's Seal", refsError, func(f *bingoFixture) { f.Refs[1] = f.deal.sealIDs[0] }},
			{"own message of another kind", refsError, func(f *bingoFixture) { f.Refs[1] = f.deal.begin.commitIDs[1] }},
			{"Seal of the same ballot", refsError, func(f *bingoFixture) {
				f.sendShuffles()
				f.Refs[1] = f.Send(f.newSeal(1))
			}},
			{"for the end of the table", "the Begin of a deal", func(f *bingoFixture) {
				f.openBallot(f.newEndBegin())
				f.Message = f.newCommit(1)
			}},
		}, useHost)
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newCommit, []forgedCase{
			{"own Seal", "expected one Begin", func(f *bingoFixture) { f.AppendRefs(f.deal.sealIDs[1]) }},
		}, useProtocol1)
	})
}

// newComplaint returns seat 1's Complaint against seat 0, who dealt it a bad share.
func newComplaint(f *bingoFixture) gametest.Message {
	f.sendBegin(seatsWithout2)
	f.Message = f.newCommit(0)
	editBody(f, func(c *dealing.Commit) { c.Dealing.Shares[1][0] ^= 1 })
	return f.newComplaint(1, f.Send(f.Message))
}

func (f *bingoFixture) newComplaint(seat int, commitID game.Hash) gametest.Message {
	return gametest.Message{Seat: seat, UnsignedMessage: f.newBuilder(seat).BuildComplaint(commitID)}
}

func TestForgedComplaint(t *testing.T) {
	runInBothProtocols(t, newComplaint, []forgedCase{
		noRefCase, charterRefCase, extraRefCase, indexCase, ballotCase,
		{"about a good share", "the share matches", func(f *bingoFixture) { f.Message = f.newComplaint(0, f.Send(f.newCommit(1))) }},
		{"another seat's proof", "false complaint", func(f *bingoFixture) { f.Seat = 0 }},
	})
	t.Run("protocol 1 holders", func(t *testing.T) {
		runCases(t, newComplaint, []forgedCase{
			{"from an excluded seat", "holds no key share", func(f *bingoFixture) { f.Seat = 2 }},
		}, useProtocol1)
	})
}

func TestForgedFirstShuffle(t *testing.T) {
	// A Shuffle with other Commits is proved under their key, so that only its refs are invalid.
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendBegin(allSeats)
		return f.newShuffle(0, f.sendCommits()...)
	}, []forgedCase{
		noRefCase, charterRefCase, extraRefCase, indexCase, ballotCase, nonCanonicalCase,
		{"out of turn", "the turn of seat 1, not seat 2", func(f *bingoFixture) { f.Message = f.newShuffle(1, f.sendCommits()...) }},
		{"missing Commit", refsError, func(f *bingoFixture) { f.Message = f.newShuffle(0, f.sendCommits()[:2]...) }},
		{"last ref to the charter", refsError, func(f *bingoFixture) { f.Refs[2] = f.Table.ID() }},
		{"Commits out of order", refsError, func(f *bingoFixture) { slices.Reverse(f.Refs) }},
		{"Commit of another ballot", refsError, func(f *bingoFixture) {
			commitIDs := f.sendCommits()
			f.sendBegin(allSeats)
			f.Message = f.newShuffle(0, commitIDs[0], commitIDs[1], f.sendCommits()[2])
		}},
		{"another seat's proof", "bad shuffle", func(f *bingoFixture) { f.Body = f.newShuffle(1, f.sendCommits()...).Body }},
	})
}

func TestForgedLaterShuffle(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendBegin(allSeats)
		return f.newShuffle(1, f.Send(f.newShuffle(0, f.sendCommits()...)))
	}, []forgedCase{
		extraRefCase, indexCase,
		{"out of turn", "the turn of seat 2, not seat 3", func(f *bingoFixture) { f.Message = f.newShuffle(2, f.Refs...) }},
		{"after the last", "already has all 3 shuffles", func(f *bingoFixture) { f.Message = f.newShuffle(0, f.sendDeal(allSeats).id) }},
	})
}

func TestForgedSeal(t *testing.T) {
	runInBothProtocols(t, func(f *bingoFixture) gametest.Message {
		f.sendDeal(seatsWithout2)
		return f.newSeal(1)
	}, []forgedCase{
		noRefCase, charterRefCase, extraRefCase, indexCase, dealBallotCase, nonCanonicalCase,
		{"ref to an earlier Shuffle", refsError, func(f *bingoFixture) { f.Refs = f.Table.LookupMessage(f.deal.id).Refs }},
		{"from an excluded seat", "seat 3 is excluded", func(f *bingoFixture) { f.Seat = 2 }},
		{"other cut", "do not match the commitment", func(f *bingoFixture) { editBody(f, func(o *dealing.Decommitment) { o.Cut[0]++ }) }},
		{"another seat's opening", "do not match the commitment", func(f *bingoFixture) { f.Seat = 0 }},
	})
}

// A ticketFixture's input is what the only seat commits to and then seals.
type ticketFixture struct {
	*bingoFixture
	tickets      []OwnedTicket
	ticketCount  int // in the Commit
	encodeTicket func(OwnedTicket) []byte
}

type ticketCase = gametest.Case[*ticketFixture]

func (f *ticketFixture) Validate() error {
	var opening dealing.Decommitment
	for _, owned := range f.tickets {
		opening.Items = append(opening.Items, f.encodeTicket(owned))
	}
	f.sendBegin(0b1)
	f.Message = f.newCommit(0)
	editBody(f.bingoFixture, func(c *dealing.Commit) {
		c.Commitment, c.ItemCount = opening.Hash(DomainPrefix, f.begin.id, f.Table.Seats()[0].ID), f.ticketCount
	})
	f.begin.commitIDs = []game.Hash{f.Send(f.Message)}
	f.sendShuffles()
	f.Message = f.newSeal(0)
	f.Body = wire.Encode(opening)
	return f.bingoFixture.Validate()
}

// runTicketCases tests a Seal with a guest's ticket, which has numbers, and the seat's own.
func runTicketCases(t *testing.T, numbers ticket.Ticket, cases []ticketCase, options ...tableOption) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *ticketFixture {
		f := &ticketFixture{bingoFixture: newBingoFixture(t, append(options, func(c *tableConfig) { c.SeatCount = 1 })...)}
		f.encodeTicket = wire.Encode
		f.tickets = []OwnedTicket{{Guest: "guest", Numbers: slices.Clone(numbers)}}
		if f.round.settings.Play {
			f.tickets = append(f.tickets, OwnedTicket{Numbers: numbers})
		}
		f.ticketCount = len(f.tickets)
		return f
	}, cases)
}

// setCells returns a case's edit that changes the guest's ticket.
func setCells(numberByCell map[int]int) func(*ticketFixture) {
	return func(f *ticketFixture) {
		for cell, number := range numberByCell {
			f.tickets[0].Numbers[cell] = number
		}
	}
}

func TestForgedClassicTicket(t *testing.T) {
	runTicketCases(t, ticket.Ticket{1, 2}, []ticketCase{
		{"more tickets than the Commit's count", "opens 2 tickets, and committed to 1", func(f *ticketFixture) { f.ticketCount-- }},
		{"fewer tickets than the Commit's count", "opens 1 tickets, and committed to 2", func(f *ticketFixture) { f.tickets = f.tickets[:1] }},
		{"non-canonical ticket", "canonical", func(f *ticketFixture) {
			f.encodeTicket = func(owned OwnedTicket) []byte { return gametest.PadEncoding(wire.Encode(owned)) }
		}},
		{"two own tickets", "2 tickets of the seat's own", func(f *ticketFixture) { f.tickets[0].Guest = "" }},
		{"invalid guest name", "invalid guest name", func(f *ticketFixture) { f.tickets[0].Guest = "\x1b" }},
		{"too few cells", "has 1 cells, not 2", func(f *ticketFixture) { f.tickets[0].Numbers = ticket.Ticket{1} }},
		{"negative number", "has -1, which is not in the deck", setCells(map[int]int{0: -1})},
		{"number above the deck", "has 9, which is not in the deck", setCells(map[int]int{0: 9})},
		{"blank cell", "has 0, which is not in the deck", setCells(map[int]int{0: 0})},
		{"duplicate number", "has 2 twice", setCells(map[int]int{0: 2})},
	})
}

func TestForgedTicketOfAnOpenerWhoDoesNotPlay(t *testing.T) {
	runTicketCases(t, ticket.Ticket{1, 2}, []ticketCase{
		{"own ticket", "own, limit is 0", func(f *ticketFixture) { f.tickets[0].Guest = "" }},
	}, func(c *tableConfig) { c.Values.Play = false })
}

func TestForged75BallTicket(t *testing.T) {
	runTicketCases(t, ticket.Ticket{
		1, 16, 31, 46, 61,
		2, 17, 32, 47, 62,
		3, 18, 0, 48, 63,
		4, 19, 34, 49, 64,
		5, 20, 35, 50, 65,
	}, []ticketCase{
		{"second free cell", "in the centre and in no other cell", setCells(map[int]int{0: 0})},
		{"number in the centre", "in the centre and in no other cell", setCells(map[int]int{12: 33})},
		{"number in another column", "has 21 in column 1", setCells(map[int]int{0: 21})},
	}, useStyle(ticket.Ball75))
}

func TestForged90BallTicket(t *testing.T) {
	runTicketCases(t, ticket.Ticket{
		1, 11, 21, 31, 41, 0, 0, 0, 0,
		0, 0, 0, 0, 42, 52, 62, 72, 82,
		3, 13, 23, 33, 43, 0, 0, 0, 0,
	}, []ticketCase{
		{"number below its column", "has 9 in column 2", setCells(map[int]int{1: 9})},
		{"number above its column", "has 10 in column 1", setCells(map[int]int{18: 10})},
		{"descending column", "column 1 does not ascend", setCells(map[int]int{0: 4})},
		{"empty column", "column 9 is empty", setCells(map[int]int{17: 0, 9: 2})},
		{"short row", "row 1 has 4 numbers", setCells(map[int]int{0: 0})},
	}, useStyle(ticket.Ball90))
}
