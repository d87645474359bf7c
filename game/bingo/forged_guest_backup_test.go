package bingo

import (
	"testing"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

// newGuestBackup returns a seat's GuestBackup of lists, to all seats.
func (f *bingoFixture) newGuestBackup(seat, index int, lists ...GuestList) gametest.Message {
	backup := &receivedBackup{Recipients: allSeats, table: f.round.table, scope: f.Table.Scope(), seats: f.Table.Seats(), step: f.round.newStepID(KindGuestBackup, 0, index), author: seat}
	backup.sealEnvelopes(gametest.DeriveSecret(seat), lists)
	return gametest.NewMessage(seat, backup.step, wire.Encode(backup.GuestBackup))
}

func (f *bingoFixture) newGuestList(seat, revision int, data string) GuestList {
	home := f.Table.Seats()[seat]
	return GuestList{SeatID: home.ID, Nick: home.Nick, Revision: revision, Data: []byte(data), Credentials: []byte("secret")}
}

func TestForgedGuestBackup(t *testing.T) {
	editBackup := func(edit func(*GuestBackup)) func(*bingoFixture) {
		return func(f *bingoFixture) { editBody(f, edit) }
	}
	runCases(t, func(f *bingoFixture) gametest.Message { return f.newGuestBackup(2, 0, f.newGuestList(2, 1, "Ann")) }, []forgedCase{
		ballotCase, refCountCase, nonCanonicalCase,
		{"last index", "", func(f *bingoFixture) { f.Index = maxGuestBackupCount - 1 }},
		{"index after the quota", "index is 48", func(f *bingoFixture) { f.Index = maxGuestBackupCount }},
		{"oversized body", "limit is 524288", editBackup(func(b *GuestBackup) { b.Lists = make([]byte, maxGuestBackupBytes) })},
		{"recipient outside the roster", "recipients are", editBackup(func(b *GuestBackup) { b.Recipients |= 0b1000 })},
		{"author is no recipient", "recipients are", editBackup(func(b *GuestBackup) { b.Recipients = seatsWithout2 })},
		{"truncated lists", "for 3 recipients", editBackup(func(b *GuestBackup) { b.Lists = b.Lists[:100] })},
		{"truncated credentials", "for 2 recipients", editBackup(func(b *GuestBackup) { b.Credentials = b.Credentials[:100] })},
	})
}

// A seatingBackupFixture's input is in the table's scope.
type seatingBackupFixture struct{ *bingoFixture }

func (f seatingBackupFixture) Validate() error {
	return f.Ingest(gametest.DeriveSecret(f.Seat).Sign(f.Table.ID(), f.UnsignedMessage))
}

func TestForgedGuestBackupBeforeTheRoster(t *testing.T) {
	gametest.Run(t, func(t *testing.T) seatingBackupFixture {
		f := newBingoFixture(t)
		f.Message = f.newGuestBackup(2, 0, f.newGuestList(2, 1, "Ann"))
		f.Round, f.Refs = 0, f.Table.LookupMessage(f.Table.Scope()).Refs // the last Admit
		return seatingBackupFixture{f}
	}, []gametest.Case[seatingBackupFixture]{
		{"last index", "", func(f seatingBackupFixture) { f.Index = maxSeatingBackupCount - 1 }},
		{"index after the quota", "refused", func(f seatingBackupFixture) { f.Index = maxSeatingBackupCount }},
	})
}

func TestForgedHomeSeat(t *testing.T) {
	runTicketCases(t, ticket.Ticket{1, 2}, []ticketCase{
		{"on a guest's ticket", "", func(f *ticketFixture) { f.tickets[0].HomeSeat = "bob" }},
		{"on the seat's own ticket", "only on a guest's ticket", func(f *ticketFixture) { f.tickets[1].HomeSeat = "bob" }},
		{"invalid nick", "invalid home seat", func(f *ticketFixture) { f.tickets[0].HomeSeat = "\x1b" }},
	})
	runTicketCases(t, ticket.Ticket{1, 2}, []ticketCase{
		{"protocol 1", "in protocol 2", func(f *ticketFixture) { f.tickets[0].HomeSeat = "bob" }},
	}, useProtocol1)
}

func TestMergeListsAcceptsRelaysOnlyFromCallers(t *testing.T) {
	f := newBingoFixture(t)
	expectList := func(reader, home int, data, credentials string) {
		t.Helper()
		var actual GuestList
		for _, list := range f.round.guestBackups.mergeLists(gametest.DeriveSecret(reader)).Lists {
			if list.SeatID == f.Table.Seats()[home].ID {
				actual = list
			}
		}
		if string(actual.Data) != data || string(actual.Credentials) != credentials || (home == 2 && actual.MayCall) {
			t.Errorf("seat %d reads %+v for seat %d, expected data %q and credentials %q", reader, actual, home, data, credentials)
		}
	}
	f.Send(f.newGuestBackup(1, 1, f.newGuestList(1, 2, "second")))
	f.Send(f.newGuestBackup(1, 0, f.newGuestList(1, 1, "first"))) // reordered in transit
	expectList(0, 1, "second", "secret")
	expectList(2, 1, "second", "") // seat 2 may not call

	own := f.newGuestList(2, 1, "own")
	own.MayCall = true
	f.Send(f.newGuestBackup(2, 0, own, f.newGuestList(1, 9, "forged")))
	expectList(0, 1, "second", "secret")
	expectList(0, 2, "own", "secret")

	f.Send(f.newGuestBackup(1, 2, f.newGuestList(2, 5, "relayed")))
	expectList(0, 2, "relayed", "secret")

	// Seat 2 presents seat 1's envelopes as its own.
	copied := f.newGuestBackup(1, 3, f.newGuestList(2, 6, "copied"))
	copied.Seat = 2
	f.Send(copied)
	expectList(0, 2, "relayed", "secret")
}

func TestDisambiguateHolders(t *testing.T) {
	tickets := []Ticket{
		{Holder: "Ann (via alice)", Seat: "alice", Guest: "Ann"},
		{Holder: "Ann (via alice)", Seat: "alice", Guest: "Ann", HomeSeat: "bob"},
		{Holder: "Ben (via alice)", Seat: "alice", Guest: "Ben", HomeSeat: "bob"},
	}
	disambiguateHolders(tickets)
	for index, expected := range []string{"Ann (via alice)", "Ann (via alice for bob)", "Ben (via alice)"} {
		if tickets[index].Holder != expected {
			t.Errorf("ticket %d has holder %q, expected %q", index, tickets[index].Holder, expected)
		}
	}
}
