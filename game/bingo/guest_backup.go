package bingo

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A GuestBackup replicates its author's [GuestList] to the other seats, so that
// the list survives its seat. That of a seat that may call also relays the lists
// of seats that have gone, for seats that joined since. It decides nothing. A seat
// sends it from its Admit on, in round 0 until the first roster.
type GuestBackup struct {
	Recipients game.SeatSet `cbor:"1,keyasint"`
	// Lists is a []GuestList, in an envelope to Recipients.
	Lists []byte `cbor:"2,keyasint"`
	// Credentials has those of each list, in an envelope to the Recipients that may call.
	Credentials []byte `cbor:"3,keyasint"`
}

// A receivedBackup is a valid GuestBackup.
type receivedBackup struct {
	GuestBackup
	table  *game.TableView
	scope  game.Hash
	seats  []*game.Seat // of its roster or, in round 0, of its Admit
	step   game.StepID
	author int
}

func newBackupStep(round uint32, index int) game.StepID {
	return game.StepID{Round: round, Kind: KindGuestBackup, Index: uint32(index)}
}

func (r *round) validateGuestBackup(m *game.Message, seat int) (func(), error) {
	if err := m.CheckRefCount(0); err != nil {
		return nil, err
	}
	return r.validateBackupContent(m, r.table.Seats(), seat, maxGuestBackupCount)
}

// ValidateSeatingMessage implements [game.SeatingRules].
func (g *Game) ValidateSeatingMessage(m *game.Message, seats []*game.Seat, author int) (func(), error) {
	return g.validateBackupContent(m, seats, author, maxSeatingBackupCount)
}

// validateBackupContent validates the step and the body of a GuestBackup among seats.
func (g *Game) validateBackupContent(m *game.Message, seats []*game.Seat, author int, indexLimit uint32) (func(), error) {
	if len(m.Body) > maxGuestBackupBytes {
		return nil, fmt.Errorf("body has %d bytes, limit is %d", len(m.Body), maxGuestBackupBytes)
	}
	if m.Index >= indexLimit {
		return nil, fmt.Errorf("index is %d, expected 0 to %d", m.Index, indexLimit-1)
	}
	body, err := wire.Decode[GuestBackup](m.Body)
	if err := cmp.Or(m.CheckStep(newBackupStep(m.Round, int(m.Index))), err); err != nil {
		return nil, err
	}
	if allSeats := game.NewSeatSet(len(seats)) - 1; body.Recipients&^allSeats != 0 || !body.Recipients.Has(author) {
		return nil, fmt.Errorf("recipients are %#b, expected the author and other seats of %#b", body.Recipients, allSeats)
	}
	backup := &receivedBackup{body, g.table, m.Scope, seats, m.StepID, author}
	if err := cmp.Or(checkEnvelopeSize(body.Lists, body.Recipients), checkEnvelopeSize(body.Credentials, backup.findCredentialRecipients())); err != nil {
		return nil, err
	}
	return func() { g.guestBackups.add(backup) }, nil
}

func checkEnvelopeSize(envelope []byte, recipients game.SeatSet) error {
	if minSize := deck.ComputeEnvelopeOverhead(recipients.Len()); len(envelope) < minSize {
		return fmt.Errorf("an envelope has %d bytes, expected at least %d for %d recipients", len(envelope), minSize, recipients.Len())
	}
	return nil
}

func (b *receivedBackup) authorSeat() *game.Seat { return b.seats[b.author] }

func (b *receivedBackup) findCredentialRecipients() (recipients game.SeatSet) {
	for seat := range b.Recipients.All() {
		if b.seats[seat].MayCall() {
			recipients |= game.NewSeatSet(seat)
		}
	}
	return recipients
}

// findSeat returns the index in b.seats of the seat with an ID, if there is one.
func (b *receivedBackup) findSeat(id game.SeatID) (seat int, isFound bool) {
	seat = slices.IndexFunc(b.seats, func(seat *game.Seat) bool { return seat.ID == id })
	return seat, seat >= 0
}

// isAfter reports whether their common author signed b after other.
func (b *receivedBackup) isAfter(other *receivedBackup) bool {
	return cmp.Or(cmp.Compare(b.table.Depth(), other.table.Depth()), cmp.Compare(b.step.Round, other.step.Round), cmp.Compare(b.step.Index, other.step.Index)) > 0
}

func (b *receivedBackup) hasRecipient(id game.SeatID) bool {
	seat, isSeated := b.findSeat(id)
	return isSeated && b.Recipients.Has(seat)
}

// deriveBinding ties an envelope to its message, so that no seat can present another's as its own.
func (b *receivedBackup) deriveBinding(purpose string) deck.Binding {
	return deck.Binding(wire.HashWithDomain(DomainPrefix+purpose, b.scope[:], b.authorSeat().ID[:], wire.Encode([]uint32{b.step.Round, b.step.Index})))
}

// sealEnvelopes sets b's envelopes to lists.
func (b *receivedBackup) sealEnvelopes(secret game.Secret, lists []GuestList) {
	seal := func(purpose string, recipients game.SeatSet, plaintext []byte) []byte {
		var keys []deck.PublicKey
		for seat := range recipients.All() {
			keys = append(keys, b.seats[seat].ShareKey)
		}
		envelope, _ := deck.SealEnvelope(secret.DeriveKey(purpose, b.table.ID()), b.deriveBinding(purpose), keys, plaintext) // each Join has a valid key
		return envelope
	}
	var credentials [][]byte
	for _, list := range lists {
		credentials = append(credentials, list.Credentials)
	}
	b.Lists = seal("guest-lists", b.Recipients, wire.Encode(lists))
	b.Credentials = seal("guest-credentials", b.findCredentialRecipients(), wire.Encode(credentials))
}

// openEnvelope returns the content of an envelope of b, or nil if the seat with
// secret is not among recipients or the content is invalid.
func openEnvelope[T any](b *receivedBackup, purpose string, envelope []byte, recipients game.SeatSet, secret game.Secret) []T {
	seat, isSeated := b.findSeat(secret.ID())
	if !isSeated || !recipients.Has(seat) {
		return nil
	}
	plaintext, err := secret.ShareKey().OpenEnvelope(b.deriveBinding(purpose), envelope, recipients.Rank(seat), recipients.Len())
	if err != nil {
		return nil
	}
	content, err := wire.Decode[[]T](plaintext)
	if err != nil {
		return nil
	}
	return content
}

// openLists returns the lists in b that the seat with secret can read, and that b's author may send.
func (b *receivedBackup) openLists(secret game.Secret) (lists []GuestList) {
	author := b.authorSeat()
	credentials := openEnvelope[[]byte](b, "guest-credentials", b.Credentials, b.findCredentialRecipients(), secret)
	for index, list := range openEnvelope[GuestList](b, "guest-lists", b.Lists, b.Recipients, secret) {
		if index < len(credentials) {
			list.Credentials = credentials[index]
		}
		if list.SeatID == author.ID {
			list.Nick, list.MayCall = author.Nick, author.MayCall()
		} else if !author.MayCall() || b.table.Protocol().CheckName(list.Nick) != nil {
			continue
		}
		lists = append(lists, list)
	}
	return lists
}
