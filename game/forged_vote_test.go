package game_test

import (
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

func newVote(seat int, term uint32, refs ...game.Hash) gametest.Message {
	return gametest.NewMessage(seat, game.StepID{Kind: wire.KindVote, Ballot: term}, nil, refs...)
}

// newElectionFixture returns a table of three seats.
func newElectionFixture(t *testing.T, protocol game.ProtocolVersion, callerCount int) *gametest.Fixture {
	charter := newPermissiveCharter(3, 0)
	charter.Protocol, charter.Callers = protocol, charter.Callers[:callerCount]
	return gametest.NewFixture(t, charter, permissiveGames)
}

func TestForgedVote(t *testing.T) {
	type fixture = *gametest.Fixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newElectionFixture(t, wire.Protocol2, 2)
		f.Message = newVote(2, 1)
		return f
	}, []tableCase{
		{"nonzero round", "step is {Round:1", func(f fixture) { f.Round++ }},
		{"nonzero index", "Index:1}, expected", func(f fixture) { f.Index++ }},
		{"with a body", "body size is 1 bytes", func(f fixture) { f.Body = []byte{0} }},
		{"with a ref", "ref count is 1, expected 0", func(f fixture) { f.AppendRefs(f.Table.ID()) }},
		{"term 0", "term is 0, expected 1 to", func(f fixture) { f.Ballot = 0 }},
		{"a rotation ahead", "did not validate", func(f fixture) { f.Ballot = 2 }},
		{"one caller", "an election needs 2", func(f fixture) { f.Table = newElectionFixture(t, wire.Protocol2, 1).Table }},
	})
}

// A distantVoteFixture validates a Vote without the elections that would lead to its term.
type distantVoteFixture struct{ *gametest.Fixture }

func (f distantVoteFixture) Validate() error {
	_, err := game.ValidateMessage(f.Table, f.Sign(f.Message))
	return err
}

func TestForgedVoteAtTermLimit(t *testing.T) {
	gametest.Run(t, func(t *testing.T) distantVoteFixture {
		f := newElectionFixture(t, wire.Protocol2, 2)
		f.Message = newVote(2, membership.MaxTerm)
		return distantVoteFixture{f}
	}, []gametest.Case[distantVoteFixture]{
		{"term above limit", "term is 1048577, expected 1 to", func(f distantVoteFixture) { f.Ballot++ }},
	})
}

func TestForgedProtocol1Vote(t *testing.T) {
	type fixture = *gametest.Fixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := newElectionFixture(t, wire.Protocol1, 2)
		f.Message = newVote(2, 2, f.Send(newVote(0, 1)), f.Send(newVote(1, 1)))
		return f
	}, []tableCase{
		{"the elected term", "term 1 is not within one rotation", func(f fixture) { f.Ballot = 1 }},
		{"a rotation ahead", "term 3 is not within one rotation", func(f fixture) { f.Ballot = 3 }},
		{"minority of Votes", "Votes for term 1", func(f fixture) { f.Refs = f.Refs[:1] }},
	})
}

// A certificateFixture's input is the refs by which a game's message proves a term.
type certificateFixture struct {
	*gametest.Fixture
	term uint32
}

func (f *certificateFixture) Validate() error {
	return f.Table.VerifyElectionCertificate(f.term, f.Refs)
}

func TestForgedElectionCertificate(t *testing.T) {
	type fixture = *certificateFixture
	const certificateError = "not a majority's Votes"
	gametest.Run(t, func(t *testing.T) fixture {
		f := newElectionFixture(t, wire.Protocol2, 3)
		f.AppendRefs(f.Send(newVote(0, 1)), f.Send(newVote(1, 1)))
		return &certificateFixture{f, 1}
	}, []gametest.Case[fixture]{
		{"term 0", "", func(f fixture) { f.term, f.Refs = 0, nil }},
		{"term 0 with refs", certificateError, func(f fixture) { f.term = 0 }},
		{"no Vote", certificateError, func(f fixture) { f.Refs = nil }},
		{"minority", certificateError, func(f fixture) { f.Refs = f.Refs[:1] }},
		{"one Vote twice", certificateError, func(f fixture) { f.AppendRefs(f.Refs[0]) }},
		{"Vote for another term", certificateError, func(f fixture) { f.Refs[1] = f.Send(newVote(2, 2)) }},
		{"invalid Vote", certificateError, func(f fixture) { f.Refs[1] = f.SendInvalid(newVote(2, 1, f.Table.ID())) }},
		{"evicted ref", certificateError, func(f fixture) { f.Refs[1] = game.Hash{1} }},
		{"other kind", certificateError, func(f fixture) {
			f.Refs[1] = f.Send(gametest.NewMessage(2, game.StepID{Round: 1, Ballot: 1, Kind: wire.FirstGameKind}, nil))
		}},
	})
}
