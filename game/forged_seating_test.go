package game_test

import (
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

const seatingKind = wire.FirstGameKind + 1

// seatingRules accept a message of seatingKind with an empty body before the roster.
type seatingRules struct {
	permissiveRules
	game.SeatingRules
}

func (r seatingRules) ListKinds() map[game.Kind]game.KindSpec {
	kinds := r.permissiveRules.ListKinds()
	kinds[seatingKind] = game.KindSpec{Name: "Note", ViolationKind: game.ProtocolViolation, PrecedesRoster: true}
	return kinds
}

func (seatingRules) ValidateSeatingMessage(m *game.Message, _ []*game.Seat, _ int) (func(), error) {
	return func() {}, m.CheckBodySize(0)
}

// A seatingFixture's input is a seating message of seat 1, under the second Admit.
type seatingFixture struct{ *gametest.Fixture }

func (f seatingFixture) lookupFirstAdmitID() game.Hash {
	return f.Table.LookupMessage(f.Refs[0]).Refs[0]
}

func TestForgedSeatingMessage(t *testing.T) {
	games := game.Catalog{"permissive": func(*game.TableView) (game.Rules, error) { return seatingRules{}, nil }}
	gametest.Run(t, func(t *testing.T) seatingFixture {
		f := seatingFixture{gametest.NewLobby(t, newPermissiveCharter(3, 0), games)}
		f.Message = gametest.NewMessage(1, game.StepID{Kind: seatingKind}, nil, f.AdmitSeats(2)...)
		return f
	}, []gametest.Case[seatingFixture]{
		{"in a round", "refused", func(f seatingFixture) { f.Round = 1 }},
		{"kind that needs a roster", "refused", func(f seatingFixture) { f.Kind = wire.FirstGameKind }},
		{"second ref", "refused", func(f seatingFixture) { f.AppendRefs(f.Table.ID()) }},
		{"ref is no Admit", "refused", func(f seatingFixture) { f.Refs[0] = f.Table.ID() }},
		{"Admit before its author's", "refused", func(f seatingFixture) { f.Refs[0] = f.lookupFirstAdmitID() }},
		{"author without a seat", "refused", func(f seatingFixture) { f.Seat = 2 }},
		{"invalid body", "refused", func(f seatingFixture) { f.Body = []byte{1} }},
	})
}

func TestForgedSeatingMessageUnderARoster(t *testing.T) {
	games := game.Catalog{"permissive": func(*game.TableView) (game.Rules, error) { return seatingRules{}, nil }}
	gametest.Run(t, func(t *testing.T) seatingFixture {
		f := seatingFixture{gametest.NewLobby(t, newPermissiveCharter(2, 0), games)}
		admitIDs := f.AdmitSeats(2)
		f.Send(gametest.NewMessage(0, game.StepID{Kind: wire.KindRoster}, nil, admitIDs...))
		f.Message = gametest.NewMessage(1, game.StepID{Round: 1, Kind: seatingKind}, nil, admitIDs...)
		return f
	}, []gametest.Case[seatingFixture]{
		{"outside any round", "a round from 1", func(f seatingFixture) { f.Round = 0 }},
	})
}
