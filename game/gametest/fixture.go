package gametest

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// A Message is an unsigned message and the seat that signs it.
type Message struct {
	Seat int
	game.UnsignedMessage
}

// NewMessage returns a message from its fields.
func NewMessage(seat int, step game.StepID, body []byte, refs ...game.Hash) Message {
	return Message{seat, game.UnsignedMessage{StepID: step, Refs: slices.Clone(refs), Body: body}}
}

// A Fixture is a table and the secrets with which a test signs for any seat.
type Fixture struct {
	Message // the input under test
	Table   *game.Table
	t       *testing.T
}

// DeriveSecret returns the secret of a seat. Seat 0 is the opener.
func DeriveSecret(seat int) game.Secret { return game.Secret{1, byte(seat)} }

// NewCharter returns a valid charter whose caller allowlist has every seat's card.
func NewCharter(gameName string, settings []byte, seatCount, witnessCount int) game.Charter {
	charter := game.Charter{
		Name: "forged", Game: gameName, Settings: settings, SeatCount: seatCount, WitnessCount: witnessCount,
		RoundCount: 1, MessageTimeout: time.Second, CallerTimeout: time.Minute,
	}
	for seat := range seatCount {
		charter.Callers = append(charter.Callers, NewCard(seat).Certificate().Fingerprint())
	}
	return charter
}

// NewCard returns the card of a seat.
func NewCard(seat int) identity.Signer { return sim.NewCard(sim.FormatNick(seat)) }

// NewLobby returns a table that has only its charter.
func NewLobby(t *testing.T, charter game.Charter, games game.Catalog) *Fixture {
	return &Fixture{Table: must.Get(game.NewTable(must.Get(charter.Sign(DeriveSecret(0))), games)), t: t}
}

// NewFixture returns a table with a full roster. The witnesses have the last seats.
func NewFixture(t *testing.T, charter game.Charter, games game.Catalog) *Fixture {
	f := NewLobby(t, charter, games)
	f.Send(NewMessage(0, game.StepID{Kind: wire.KindRoster}, nil, f.AdmitSeats(charter.SeatCount)...))
	return f
}

// SendJoin adds a seat's valid Join to the table.
func (f *Fixture) SendJoin(seat int, applicant game.Applicant) game.Hash {
	return f.Send(Message{seat, must.Get(f.Table.SignJoin(applicant, DeriveSecret(seat))).UnsignedMessage})
}

// NewApplicant returns the applicant for a seat.
func (f *Fixture) NewApplicant(seat int) game.Applicant {
	charter := f.Table.Charter()
	return game.Applicant{Card: NewCard(seat), Nick: sim.FormatNick(seat), Witness: seat >= charter.SeatCount-charter.WitnessCount}
}

// AdmitSeats admits the first seatCount seats. It returns the refs that the
// next Admit or the Roster starts with.
func (f *Fixture) AdmitSeats(seatCount int) (refs []game.Hash) {
	for seat := range seatCount {
		refs = append(refs, f.SendJoin(seat, f.NewApplicant(seat)))
		refs = []game.Hash{f.Send(NewMessage(0, game.StepID{Kind: wire.KindAdmit, Index: uint32(seat)}, nil, refs...))}
	}
	return refs
}

// AppendRefs adds refs to the input under test.
func (f *Fixture) AppendRefs(ids ...game.Hash) { f.Refs = append(f.Refs, ids...) }

// Sign signs m in the scope of its kind.
func (f *Fixture) Sign(m Message) *game.Message {
	if m.Kind <= wire.KindRoster {
		return DeriveSecret(m.Seat).Sign(f.Table.ID(), m.UnsignedMessage)
	}
	return DeriveSecret(m.Seat).Sign(f.Table.Scope(), m.UnsignedMessage)
}

// Send adds a valid message to the table, and returns its id.
func (f *Fixture) Send(m Message) game.Hash {
	f.t.Helper()
	signed := f.Sign(m)
	if err := f.Ingest(signed); err != nil {
		f.t.Fatalf("setup message %+v of seat %d is invalid: %v", m.StepID, m.Seat, err)
	}
	return signed.ID
}

// SendInvalid adds an invalid message to the table, and returns its id.
func (f *Fixture) SendInvalid(m Message) game.Hash {
	f.t.Helper()
	signed := f.Sign(m)
	if f.Ingest(signed) == nil {
		f.t.Fatalf("%s: setup message %+v of seat %d", AcceptedMessage, m.StepID, m.Seat)
	}
	return signed.ID
}

// Validate implements [Validator].
func (f *Fixture) Validate() error { return f.Ingest(f.Sign(f.Message)) }

// Ingest adds a message to the table. It returns an error if the table does not
// accept the message, or convicts its author of anything but equivocation.
func (f *Fixture) Ingest(m *game.Message) error {
	switch result := f.Table.RestoreMessage(m); result {
	case game.Accepted:
	case game.Rejected:
		return errors.New("the table refused the message")
	default:
		return fmt.Errorf("the table did not validate the message: ingest result %d", result)
	}
	seat, seated := f.Table.SeatOf(m.Author)
	if action := f.Table.DescribeMessage(m); !action.Valid {
		if seated && !f.Table.ConvictedSeats().Has(seat) {
			f.t.Errorf("seat %d %s, and is not convicted", seat, action.Text)
		}
		return errors.New(action.Text)
	}
	for _, c := range f.Table.ListConvictions(f.Table.AllSeats()) {
		if seated && c.Nick == f.Table.Seats()[seat].Nick && c.Kind != game.Equivocation && c.Evidence[0] == m.ID {
			return fmt.Errorf("convicted for %s: %s", c.Kind, c.Detail)
		}
	}
	return nil
}
