package bingo

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A backupSender sends one seat's [GuestBackup] messages, under one roster or before the first.
type backupSender struct {
	context  *game.PlayerContext
	game     *Game
	registry GuestRegistry // nil for none
	checked  backupInputs  // for which registry needs no further GuestBackup
}

// backupInputs are what a GuestBackup depends on, besides the seat's own list.
type backupInputs struct {
	known   *GuestLists
	admitID game.Hash // the seats can change until the first roster
}

func (s *backupSender) setSource(source TicketSource) {
	s.registry, _ = source.(GuestRegistry)
	s.checked = backupInputs{}
}

// findNextIndex returns the index of the seat's next GuestBackup in round.
func (s *backupSender) findNextIndex(round uint32) (index int) {
	for s.context.HasSent(newBackupStep(round, index)) {
		index++
	}
	return index
}

// sendIfDue sends a changed list once the delay since the last has elapsed.
// The delay grows, so that the round's quota outlasts a stream of changes.
func (s *backupSender) sendIfDue(round uint32) {
	if s.registry == nil {
		return
	}
	index := s.findNextIndex(round)
	delay := time.Duration(float64(minGuestBackupDelay) * math.Pow(guestBackupDelayFactor, float64(index)))
	if index == 0 || s.context.HasTimerExpired(game.Timer{Label: "guest backup", Step: newBackupStep(round, index)}, delay) {
		s.sendIfChanged(round, maxGuestBackupCount-reservedGuestBackupCount)
	}
}

// sendIfChanged sends a GuestBackup with an index below indexLimit, unless the
// seat's last has the same lists and reached every available seat.
func (s *backupSender) sendIfChanged(round uint32, indexLimit int) {
	if s.registry == nil {
		return
	}
	t, secret := s.game.table, s.context.Secret
	inputs, index := backupInputs{s.game.guestBackups.mergeLists(secret), s.context.LastAdmitID()}, s.findNextIndex(round)
	if inputs == s.checked || index >= indexLimit {
		return
	}
	s.checked = inputs
	author, _ := t.SeatOf(secret.ID())
	backup := &receivedBackup{table: t, scope: t.Scope(), seats: t.Seats(), step: newBackupStep(round, index), author: author}
	backup.Recipients = s.game.findAvailableSeats() | game.NewSeatSet(author)
	lists := s.selectLists(backup.authorSeat(), inputs.known)
	if backup.Recipients.Len() == 1 || s.isBackedUp(lists, backup.Recipients) {
		return
	}
	backup.sealEnvelopes(secret, lists)
	message := game.UnsignedMessage{StepID: backup.step, Body: wire.Encode(backup.GuestBackup)}
	if !t.HasRoster() {
		message.Refs = []game.Hash{inputs.admitID}
	}
	if len(message.Body) <= maxGuestBackupBytes { // a larger one would convict the seat
		s.context.SendOnce(message)
	}
}

// selectLists returns the list of self and, if it may call, as many lists of seats
// that have gone as fit in a message.
func (s *backupSender) selectLists(self *game.Seat, known *GuestLists) []GuestList {
	own := s.registry.EncodeGuestList()
	own.SeatID, own.Nick, own.MayCall = self.ID, self.Nick, self.MayCall()
	lists := []GuestList{own}
	freeBytes := maxGuestBackupBytes - 2*deck.ComputeEnvelopeOverhead(wire.MaxSeats) - own.estimateSize()
	for _, list := range known.Lists {
		if self.MayCall() && len(list.Data) > 0 && !s.game.includesSeat(s.game.findAvailableSeats(), list.SeatID) && list.estimateSize() <= freeBytes {
			lists = append(lists, list)
			freeBytes -= list.estimateSize()
		}
	}
	return lists
}

// isBackedUp reports whether recipients have lists from this seat already. An
// empty list needs no first backup.
func (s *backupSender) isBackedUp(lists []GuestList, recipients game.SeatSet) bool {
	last := s.game.guestBackups.lastByAuthor[lists[0].SeatID]
	if last == nil {
		return len(lists) == 1 && len(lists[0].Data) == 0
	}
	for seat := range recipients.All() {
		if !last.hasRecipient(s.game.table.Seats()[seat].ID) {
			return false
		}
	}
	// Revision covers the credentials, which a seat that may not call cannot read back.
	return slices.EqualFunc(lists, last.openLists(s.context.Secret), func(a, b GuestList) bool {
		return a.SeatID == b.SeatID && a.Revision == b.Revision && bytes.Equal(a.Data, b.Data)
	})
}

// A seatingPlayer replicates a seat's guest list before the first roster.
type seatingPlayer struct{ backupSender }

var (
	_ game.SeatingRules = (*Game)(nil)
	_ game.Leaver       = (*seatingPlayer)(nil)
)

// NewSeatingPlayer implements [game.SeatingRules].
func (g *Game) NewSeatingPlayer(context *game.PlayerContext) game.Player {
	return &seatingPlayer{backupSender{context: context, game: g}}
}

// SendDueMessages implements [game.Player].
func (p *seatingPlayer) SendDueMessages(int) { p.sendIfDue(0) }

// PrepareDeparture implements [game.Leaver].
func (p *seatingPlayer) PrepareDeparture(int) bool {
	p.sendIfChanged(0, maxSeatingBackupCount)
	return true
}

// SubmitCommand implements [game.Player].
func (p *seatingPlayer) SubmitCommand(_ int, command game.Command) error {
	setting, isKnown := command.(SetGuestTickets)
	if !isKnown {
		return &game.UnknownCommandError{Command: command}
	}
	p.setSource(setting.Source)
	return nil
}
