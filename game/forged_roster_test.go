package game_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A joinFixture's input is the Join of seat 1. Its card signs after the edit.
type joinFixture struct {
	*gametest.Fixture
	membership.JoinBody
	card identity.Signer
}

func newJoinFixture(t *testing.T, charter game.Charter, c identity.Signer) *joinFixture {
	f := &joinFixture{Fixture: gametest.NewLobby(t, charter, permissiveGames), card: c}
	f.Message = gametest.NewMessage(1, game.StepID{Kind: wire.KindJoin}, nil)
	f.JoinBody = membership.JoinBody{Nick: "bob", ShareKey: gametest.DeriveSecret(1).ShareKey().Public()}
	return f
}

func (f *joinFixture) encodeBody() []byte {
	if f.Certificate == nil {
		f.Certificate = f.card.Certificate().DER()
	}
	f.Signature = must.Get(f.card.Sign(f.BuildStatement(f.Table.ID(), gametest.DeriveSecret(1).ID())))
	return wire.Encode(f.JoinBody)
}

// Validate calls ParseJoin for the error, because a table drops an invalid Join without one.
func (f *joinFixture) Validate() error {
	if f.Body == nil {
		f.Body = f.encodeBody()
	}
	err := f.Fixture.Validate()
	if reason := game.ParseJoin(f.Table, f.Sign(f.Message)); err != nil && reason != nil {
		return reason
	}
	return err
}

func TestForgedJoin(t *testing.T) {
	type fixture = *joinFixture
	gametest.Run(t, func(t *testing.T) fixture {
		charter := newPermissiveCharter(3, 1)
		charter.Admit, charter.Callers = charter.Callers, charter.Callers[:1]
		return newJoinFixture(t, charter, gametest.NewCard(1))
	}, []gametest.Case[fixture]{
		{"nonzero index", "refused", func(f fixture) { f.Index++ }},
		{"with a ref", "refused", func(f fixture) { f.AppendRefs(f.Table.ID()) }},
		{"size above limit", "bytes at most", func(f fixture) { f.Intermediates = [][]byte{make([]byte, membership.MaxJoinBytes)} }},
		{"non-canonical body", "canonical", func(f fixture) { f.Body = gametest.PadEncoding(f.encodeBody()) }},
		{"invalid certificate", "certificate", func(f fixture) { f.Certificate = []byte{1} }},
		{"another card's certificate", "signature", func(f fixture) { f.Certificate = gametest.NewCard(2).Certificate().DER() }},
		{"another seat's key", "signature", func(f fixture) { f.Seat = 2 }},
		{"identity share key", "bad public key", func(f fixture) { f.ShareKey = deck.PublicKey{} }},
		{"invalid nick", "the nick", func(f fixture) { f.Nick = "\x1b" }},
		{"not on the admission list", "admission list", func(f fixture) { f.card = gametest.NewCard(3) }},
		{"witness not on the caller allowlist", "a witness's card", func(f fixture) { f.Witness = true }},
	})
}

// newCharterWithRoot returns a charter that admits only the cards of the CA.
func newCharterWithRoot(t *testing.T) (game.Charter, *cardtest.CA) {
	ca, charter := cardtest.NewCA(t, "club"), newPermissiveCharter(3, 0)
	charter.Roots, charter.Time = [][]byte{ca.Cert.Raw}, time.Now().Unix()
	return charter, ca
}

func TestForgedJoinUnderTrustRoots(t *testing.T) {
	gametest.Run(t, func(t *testing.T) *joinFixture {
		charter, ca := newCharterWithRoot(t)
		c, _ := issueCard(t, ca, cardtest.Holder{Name: "bob"})
		return newJoinFixture(t, charter, c)
	}, []gametest.Case[*joinFixture]{
		{"self-signed card", "trust roots", func(f *joinFixture) { f.card = gametest.NewCard(1) }},
	})
}

// An admitFixture's input is the Admit of an applicant, whose Join is its last ref.
type admitFixture struct {
	*gametest.Fixture
	game.Applicant
	applicantSeat int
	hasJoinRef    bool
}

type admitCase = gametest.Case[*admitFixture]

func (f *admitFixture) Validate() error {
	if f.hasJoinRef {
		f.AppendRefs(f.SendJoin(f.applicantSeat, f.Applicant))
	}
	return f.Fixture.Validate()
}

// setAdmit sets the input to the Admit of a seat, after the Admit in refs.
func (f *admitFixture) setAdmit(seat int, refs ...game.Hash) {
	f.Message = gametest.NewMessage(0, game.StepID{Kind: wire.KindAdmit, Index: uint32(seat)}, nil, refs...)
	f.Applicant, f.applicantSeat, f.hasJoinRef = f.NewApplicant(seat), seat, true
}

// admitInput sends the input, and sets it to the Admit of the next seat.
func (f *admitFixture) admitInput() {
	f.AppendRefs(f.SendJoin(f.applicantSeat, f.Applicant))
	f.setAdmit(f.applicantSeat+1, f.Send(f.Message))
}

// runAdmitCases tests the Admit of a seat, at a table of three with one witness.
func runAdmitCases(t *testing.T, seat int, cases []admitCase) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *admitFixture {
		f := &admitFixture{Fixture: gametest.NewLobby(t, newPermissiveCharter(3, 1), permissiveGames)}
		f.setAdmit(seat, f.AdmitSeats(seat)...)
		return f
	}, cases)
}

func TestForgedFirstAdmit(t *testing.T) {
	type fixture = *admitFixture
	runAdmitCases(t, 0, []admitCase{
		{"not from the opener", "refused", func(f fixture) { f.Seat = 1 }},
		{"nonzero ballot", "refused", func(f fixture) { f.Ballot++ }},
		{"with a body", "body size is 1 bytes", func(f fixture) { f.Body = []byte{0} }},
		{"no ref", "ref count is 0, expected 1", func(f fixture) { f.hasJoinRef = false }},
		{"extra ref", "ref count is 2, expected 1", func(f fixture) { f.AppendRefs(f.SendJoin(0, game.Applicant{Card: f.Card, Nick: "x"})) }},
		{"ref to the charter", "is not a valid Join", func(f fixture) { f.Refs, f.hasJoinRef = []game.Hash{f.Table.ID()}, false }},
		{"another applicant", "expected the opener's", func(f fixture) { f.applicantSeat = 1 }},
		{"opener as a witness", "no seat for a witness", func(f fixture) { f.Witness = true }},
	})
}

func TestForgedLaterAdmit(t *testing.T) {
	type fixture = *admitFixture
	runAdmitCases(t, 1, []admitCase{
		{"skipped index", "index is 2, expected 1", func(f fixture) { f.Index++ }},
		{"first ref to the charter", "index is 1, expected 0", func(f fixture) { f.Refs[0] = f.Table.ID() }},
		{"seated key", "this card already has a seat", func(f fixture) { f.applicantSeat = 0 }},
		{"duplicate nick", "is taken", func(f fixture) { f.Nick = f.Table.Seats()[0].Nick }},
		{"third player", "for witnesses only", func(f fixture) { f.admitInput(); f.Witness = false }},
		{"second witness", "no seat for a witness", func(f fixture) { f.Witness = true; f.admitInput() }},
		{"fourth seat", "is full", func(f fixture) { f.admitInput(); f.admitInput(); f.Witness = false }},
	})
}

func TestForgedAdmitOfTheLastSeat(t *testing.T) {
	gametest.Run(t, func(t *testing.T) *admitFixture {
		charter := newPermissiveCharter(2, 0)
		charter.Callers = charter.Callers[1:]
		f := &admitFixture{Fixture: gametest.NewLobby(t, charter, permissiveGames)}
		f.setAdmit(1, f.AdmitSeats(1)...)
		return f
	}, []admitCase{
		{"no caller seated", "is kept for a card on its whitelist", func(f *admitFixture) { f.Card = gametest.NewCard(2) }},
	})
}

func TestForgedAdmitUnderTrustRoots(t *testing.T) {
	charter, ca := newCharterWithRoot(t)
	openerKey := must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	setHolder := func(holder cardtest.Holder) func(*admitFixture) {
		return func(f *admitFixture) { f.Card, _ = issueCard(t, ca, holder) }
	}
	gametest.Run(t, func(t *testing.T) *admitFixture {
		f := &admitFixture{Fixture: gametest.NewLobby(t, charter, permissiveGames)}
		f.setAdmit(0)
		setHolder(cardtest.Holder{Name: "alice", Serial: "1", Reuse: openerKey})(f)
		f.admitInput()
		setHolder(cardtest.Holder{Name: "bob", Serial: "2"})(f)
		return f
	}, []admitCase{
		{"seated card key", "this card already has a seat", setHolder(cardtest.Holder{Name: "bob", Serial: "2", Reuse: openerKey})},
		{"seated holder", "holder already has a seat", setHolder(cardtest.Holder{Name: "bob", Serial: "1"})},
	})
}

type tableCase = gametest.Case[*gametest.Fixture]

// runRosterCases tests the Roster of a table of two seats.
func runRosterCases(t *testing.T, editCharter func(*game.Charter), cases []tableCase) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *gametest.Fixture {
		charter := newPermissiveCharter(2, 0)
		editCharter(&charter)
		f := gametest.NewLobby(t, charter, permissiveGames)
		f.Message = gametest.NewMessage(0, game.StepID{Kind: wire.KindRoster}, nil, f.AdmitSeats(2)...)
		return f
	}, cases)
}

func TestForgedRoster(t *testing.T) {
	type fixture = *gametest.Fixture
	dropLastSeat := func(f fixture) { f.Refs[0] = f.Table.LookupMessage(f.Refs[0]).Refs[0] }
	runRosterCases(t, func(*game.Charter) {}, []tableCase{
		{"not from the opener", "refused", func(f fixture) { f.Seat = 1 }},
		{"nonzero index", "refused", func(f fixture) { f.Index++ }},
		{"extra ref", "ref count is 2, expected 1", func(f fixture) { f.AppendRefs(f.Table.ID()) }},
		{"with a body", "body size is 1 bytes", func(f fixture) { f.Body = []byte{0} }},
		{"free seat", "seats still free", dropLastSeat},
		{"not the audited roster", "conflicts with the table's first roster", func(f fixture) { game.FollowRoster(f.Table, game.Hash{1}) }},
	})
	t.Run("early start", func(t *testing.T) {
		runRosterCases(t, func(c *game.Charter) { c.CanStartEarly, c.NoCaller = true, true }, []tableCase{
			{"free seat", "", dropLastSeat},
			{"no seat", "seats still free", func(f fixture) { f.Refs[0] = f.Table.ID() }},
			{"second roster", "conflicts with the table's first roster", func(f fixture) {
				f.Send(gametest.NewMessage(0, f.StepID, nil, f.Refs...))
				dropLastSeat(f)
			}},
		})
	})
	t.Run("one caller", func(t *testing.T) {
		runRosterCases(t, func(c *game.Charter) { c.CanStartEarly, c.Callers = true, c.Callers[1:] }, []tableCase{
			{"not seated", "no card on the whitelist", dropLastSeat},
		})
	})
}

// A scopeFixture's input is a game's message in a scope.
type scopeFixture struct {
	*gametest.Fixture
	scope game.Hash
}

func (f *scopeFixture) Validate() error {
	return f.Ingest(gametest.DeriveSecret(f.Seat).Sign(f.scope, f.UnsignedMessage))
}

func TestForgedGameMessage(t *testing.T) {
	type fixture = *scopeFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := gametest.NewFixture(t, newPermissiveCharter(2, 0), permissiveGames)
		f.Message = gametest.NewMessage(1, game.StepID{Round: 1, Kind: wire.FirstGameKind}, nil)
		return &scopeFixture{f, f.Table.Scope()}
	}, []gametest.Case[fixture]{
		{"other roster", "refused", func(f fixture) { f.scope[0]++ }},
		{"scope of the table", "refused", func(f fixture) { f.scope = f.Table.ID() }},
		{"unseated author", "refused", func(f fixture) { f.Seat = 2 }},
		{"round after the last", "refused", func(f fixture) { f.Round++ }},
		{"Admit", "refused", func(f fixture) { f.Kind = wire.KindAdmit }},
		{"invalid by the game's rules", "body size is 1 bytes", func(f fixture) { f.Body = []byte{0} }},
		{"round 0", "expected one of the game's kinds and a round from 1", func(f fixture) { f.Round = 0 }},
		{"unknown kind", "expected one of the game's kinds and a round from 1", func(f fixture) { f.Kind++ }},
	})
}
