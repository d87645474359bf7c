package game_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Protocol constants of package membership. The tests repeat them, so they also pin them.
const (
	maxAdmitCount  = 1 << 14
	maxRemoveCount = 1024
	maxRosterCount = 10_000
)

// seriesRules are permissiveRules whose seats can change. They allow only a proposed Close.
type seriesRules struct{ permissiveRules }

func (seriesRules) CheckSeats(seats []*game.Seat) error {
	if len(seats) < 2 {
		return errors.New("the game needs 2 seats")
	}
	return nil
}

func (seriesRules) FindVanishedSeats(int) game.SeatSet { return 0 }
func (seriesRules) ComputeProgress(int) game.Progress {
	return game.Progress{Status: game.Unfinished}
}

func (seriesRules) DescribeSeatPolicy() game.SeatPolicy {
	return game.SeatPolicy{AcceptsLatecomers: true}
}

// A seriesFixture is a table of five seats and three rounds. Seats 0 to 2 may call.
type seriesFixture struct {
	*gametest.Fixture
	t       *testing.T
	scope   game.Hash   // of the input, if it is not that of the last roster
	joinIDs []game.Hash // by seat
	admitID game.Hash   // the last
}

type seriesCase = gametest.Case[*seriesFixture]

func newSeriesCharter() game.Charter {
	charter := newCharter(5)
	charter.RoundCount, charter.Callers = 3, gametest.NewCharter("", nil, 3, 0).Callers
	return charter
}

// newSeriesLobby returns a table at which seatCount seats are admitted.
func newSeriesLobby(t *testing.T, charter game.Charter, catalog game.Catalog, seatCount int) *seriesFixture {
	f := &seriesFixture{Fixture: gametest.NewLobby(t, charter, catalog), t: t}
	f.admitID = f.AdmitSeats(seatCount)[0]
	for _, seat := range f.Table.Seats() {
		f.joinIDs = append(f.joinIDs, seat.ApplicationID())
	}
	return f
}

func (f *seriesFixture) sendRoster() *seriesFixture {
	f.Send(gametest.NewMessage(0, game.StepID{Kind: wire.KindRoster}, nil, f.admitID))
	return f
}

// newSeriesFixture returns a bingo table whose first roster has seatCount seats.
func newSeriesFixture(t *testing.T, seatCount int) *seriesFixture {
	return newSeriesLobby(t, newSeriesCharter(), games, seatCount).sendRoster()
}

// useRules replaces the table with one of four seats that plays by rules.
func (f *seriesFixture) useRules(rules game.Rules, protocol game.ProtocolVersion) {
	charter := newSeriesCharter()
	charter.Protocol, charter.CanStartEarly = protocol, true
	catalog := game.Catalog{charter.Game: func(*game.TableView) (game.Rules, error) { return rules, nil }}
	*f = *newSeriesLobby(f.t, charter, catalog, 4).sendRoster()
}

func signInScope(scope game.Hash, m gametest.Message) *game.Message {
	return gametest.DeriveSecret(m.Seat).Sign(scope, m.UnsignedMessage)
}

func (f *seriesFixture) Validate() error {
	if f.scope == (game.Hash{}) {
		return f.Fixture.Validate()
	}
	return f.Ingest(signInScope(f.scope, f.Message))
}

// sendInScope is Send for any scope.
func (f *seriesFixture) sendInScope(scope game.Hash, m gametest.Message) game.Hash {
	f.t.Helper()
	signed := signInScope(scope, m)
	if err := f.Ingest(signed); err != nil {
		f.t.Fatalf("setup message %+v of seat %d is invalid: %v", m.StepID, m.Seat, err)
	}
	return signed.ID
}

func (f *seriesFixture) auditTable() game.AuditResult {
	var file bytes.Buffer
	if err := f.Table.Transcript().Write(&file, gametest.DeriveSecret(0)); err != nil {
		f.t.Fatal(err)
	}
	return auditTranscript(file.Bytes())
}

// newReturn returns a Return of seat 1.
func newReturn(index uint32, previousID game.Hash) gametest.Message {
	return gametest.NewMessage(1, game.StepID{Kind: wire.KindReturn, Index: index}, nil, previousID)
}

// newDepart returns the Depart that ends a seat's Join.
func (f *seriesFixture) newDepart(seat, round int) gametest.Message {
	return gametest.NewMessage(seat, game.StepID{Kind: wire.KindDepart}, wire.Encode(membership.DepartBody{Round: round}), f.joinIDs[seat])
}

func (f *seriesFixture) newRemove(seat int) gametest.Message {
	return gametest.NewMessage(0, game.StepID{Kind: wire.KindRemove}, nil, f.joinIDs[seat])
}

// newClose returns the opener's Close in round 1, whose successor has the Joins of seats.
func (f *seriesFixture) newClose(mode membership.CloseMode, seats ...int) gametest.Message {
	body := membership.CloseBody{SeatCount: len(seats), Settings: f.Table.Charter().Settings}
	m := gametest.NewMessage(0, game.StepID{Round: 1, Kind: wire.KindClose, Index: uint32(mode)}, wire.Encode(body))
	for _, seat := range seats {
		m.Refs = append(m.Refs, f.joinIDs[seat])
	}
	return m
}

func editClose(m *gametest.Message, edit func(*membership.CloseBody)) {
	body := must.Get(wire.Decode[membership.CloseBody](m.Body))
	edit(&body)
	m.Body = wire.Encode(body)
}

// newEnd returns the opener's Close in round 1 that ends the table.
func (f *seriesFixture) newEnd(mode membership.CloseMode) gametest.Message {
	m := f.newClose(mode, 0)
	editClose(&m, func(body *membership.CloseBody) { body.IsEnd = true })
	return m
}

// newFollow returns the opener's Follow.
func newFollow() gametest.Message {
	return gametest.NewMessage(0, game.StepID{Kind: wire.KindFollow}, nil)
}

// sendRosterChain closes a roster of only the opener, until the table has rosterCount rosters.
func (f *seriesFixture) sendRosterChain(rosterCount int) {
	for range rosterCount - 1 {
		f.Send(f.newClose(membership.ByDepartures, 0))
	}
}

// runSeriesCases tests the input that setInput sets, at a roster of four seats.
func runSeriesCases(t *testing.T, setInput func(*seriesFixture), cases []seriesCase) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *seriesFixture {
		f := newSeriesFixture(t, 4)
		setInput(f)
		return f
	}, cases)
}

// newRulesCase returns a case that sets the input again at a table with other rules.
func newRulesCase(name, expectedError string, rules game.Rules, protocol game.ProtocolVersion, setInput func(*seriesFixture)) seriesCase {
	return seriesCase{name, expectedError, func(f *seriesFixture) {
		f.useRules(rules, protocol)
		setInput(f)
	}}
}

func newProtocol1Case(setInput func(*seriesFixture)) seriesCase {
	return newRulesCase("protocol 1", "refused", seriesRules{}, wire.Protocol1, setInput)
}

func newFixedSeatsCase(setInput func(*seriesFixture)) seriesCase {
	return newRulesCase("game with fixed seats", "refused", permissiveRules{}, wire.CurrentProtocol, setInput)
}

func TestForgedReturn(t *testing.T) {
	type fixture = *seriesFixture
	setInput := func(f fixture) { f.scope, f.Message = f.Table.ID(), newReturn(1, f.joinIDs[1]) }
	// Any key can sign in the table's scope, so the table gives no reason.
	runSeriesCases(t, setInput, []seriesCase{
		newProtocol1Case(setInput),
		{"after a Return", "", func(f fixture) { f.Message = newReturn(2, f.sendInScope(f.scope, f.Message)) }},
		{"scope of the roster", "refused", func(f fixture) { f.scope = f.Table.Scope() }},
		{"nonzero round", "refused", func(f fixture) { f.Round++ }},
		{"skipped index", "refused", func(f fixture) { f.Index++ }},
		{"with a body", "refused", func(f fixture) { f.Body = []byte{0} }},
		{"no ref", "refused", func(f fixture) { f.Refs = nil }},
		{"extra ref", "refused", func(f fixture) { f.AppendRefs(f.Table.ID()) }},
		{"ref to the charter", "refused", func(f fixture) { f.Refs[0] = f.Table.ID() }},
		{"another key's Join", "refused", func(f fixture) { f.Refs[0] = f.joinIDs[2] }},
	})
}

func TestForgedDepart(t *testing.T) {
	type fixture = *seriesFixture
	setInput := func(f fixture) { f.Message = f.newDepart(1, 1) }
	runSeriesCases(t, setInput, []seriesCase{
		newProtocol1Case(setInput),
		{"other index", "step is", func(f fixture) { f.Index++ }},
		{"nonzero ballot", "step is", func(f fixture) { f.Ballot++ }},
		{"no ref", "ref count is 0", func(f fixture) { f.Refs = nil }},
		{"ref to the charter", "not a valid Join or Return", func(f fixture) { f.Refs[0] = f.Table.ID() }},
		{"another key's Join", "an application of carol", func(f fixture) { f.Refs[0] = f.joinIDs[2] }},
		{"non-canonical body", "canonical", func(f fixture) { f.Body = gametest.PadEncoding(f.Body) }},
		{"round 0", "round is 0, expected 1 to 4", func(f fixture) { f.Message = f.newDepart(1, 0) }},
		{"round after the last", "", func(f fixture) { f.Message = f.newDepart(1, 4) }},
		{"round above limit", "round is 5, expected 1 to 4", func(f fixture) { f.Message = f.newDepart(1, 5) }},
	})
	t.Run("scope of the table", func(t *testing.T) {
		setInput := func(f fixture) { f.scope, f.Message = f.Table.ID(), f.newDepart(1, 0) }
		runSeriesCases(t, setInput, []seriesCase{
			newProtocol1Case(setInput),
			{"round 1", "refused", func(f fixture) { f.Message = f.newDepart(1, 1) }},
			{"negative round", "refused", func(f fixture) { f.Message = f.newDepart(1, -1) }},
		})
	})
}

func TestForgedRemove(t *testing.T) {
	type fixture = *seriesFixture
	setInput := func(f fixture) { f.Message = f.newRemove(2) }
	runSeriesCases(t, setInput, []seriesCase{
		newProtocol1Case(setInput), newFixedSeatsCase(setInput),
		{"not from the owner", "expected the opener's key", func(f fixture) { f.Seat = 1 }},
		{"own Join", "expected a seat other than the author", func(f fixture) { f.Message = f.newRemove(0) }},
		{"nonzero round", "step is", func(f fixture) { f.Round++ }},
		{"with a body", "body size is 1 bytes", func(f fixture) { f.Body = []byte{0} }},
		{"extra ref", "ref count is 2", func(f fixture) { f.AppendRefs(f.Table.ID()) }},
		{"ref to the charter", "not a valid Join or Return", func(f fixture) { f.Refs[0] = f.Table.ID() }},
		{"last index", "", func(f fixture) { f.Index = maxRemoveCount - 1 }},
		{"index above limit", "expected less than 1024", func(f fixture) { f.Index = maxRemoveCount }},
	})
	t.Run("scope of the table", func(t *testing.T) {
		setInput := func(f fixture) { f.scope, f.Message = f.Table.ID(), f.newRemove(2) }
		runSeriesCases(t, setInput, []seriesCase{
			newProtocol1Case(setInput),
			{"not from the opener", "refused", func(f fixture) { f.Seat = 1 }},
		})
	})
}

func TestForgedAdmitThatFreesASeat(t *testing.T) {
	type fixture = *seriesFixture
	const seatError = "expected a seated member other than the opener"
	gametest.Run(t, func(t *testing.T) fixture {
		f := newSeriesLobby(t, newSeriesCharter(), games, 3)
		f.Message = gametest.NewMessage(0, game.StepID{Kind: wire.KindAdmit, Index: 3}, nil, f.admitID, f.Send(f.newDepart(1, 0)))
		return f
	}, []seriesCase{
		{"after a Remove", "", func(f fixture) { f.Refs[1] = f.Send(f.newRemove(2)) }},
		{"the opener's", seatError, func(f fixture) { f.Refs[1] = f.Send(f.newDepart(0, 0)) }},
		{"freed already", seatError, func(f fixture) { f.Refs[0], f.Index = f.Send(gametest.NewMessage(0, f.StepID, nil, f.Refs...)), 4 }},
		{"index above limit", "expected less than 16384", func(f fixture) { f.Index = maxAdmitCount }},
	})
}

func TestForgedProposedClose(t *testing.T) {
	type fixture = *seriesFixture
	const departsError = "expected one for each"
	editBody := func(edit func(*membership.CloseBody)) func(fixture) {
		return func(f fixture) { editClose(&f.Message, edit) }
	}
	setInput := func(f fixture) { f.Message = f.newClose(game.Proposed, 0, 1, 3) }
	runSeriesCases(t, setInput, []seriesCase{
		newProtocol1Case(setInput), newFixedSeatsCase(setInput),
		newRulesCase("game that abandons no round", "", seriesRules{}, wire.CurrentProtocol, setInput),
		{"non-canonical body", "canonical", func(f fixture) { f.Body = gametest.PadEncoding(f.Body) }},
		newRulesCase("too few seats for the game", "needs 2 seats", seriesRules{}, wire.CurrentProtocol, func(f fixture) { f.Message = f.newClose(game.Proposed, 0) }),
		{"round 0", "expected a round from 1", func(f fixture) { f.Round = 0 }},
		{"nonzero ballot", "ballot 0 and", func(f fixture) { f.Ballot++ }},
		{"unknown mode", "an index up to 2", func(f fixture) { f.Index = 3 }},
		{"no seat", "seat count is 0,", editBody(func(b *membership.CloseBody) { b.SeatCount = 0 })},
		{"negative seat count", "seat count is -1,", editBody(func(b *membership.CloseBody) { b.SeatCount = -1 })},
		{"more seats than refs", "seat count is 4,", editBody(func(b *membership.CloseBody) { b.SeatCount++ })},
		{"invalid settings", "invalid settings", editBody(func(b *membership.CloseBody) { b.Settings = nil })},
		{"ref to the charter", "not a valid Join or Return", func(f fixture) { f.Refs[1] = f.Table.ID() }},
		{"one Join twice", "already has a seat", func(f fixture) { f.Refs[2] = f.Refs[1] }},
		{"latecomer", "", func(f fixture) { f.Refs[2] = f.SendJoin(4, f.NewApplicant(4)) }},
		{"second key of a card", "already has a seat", func(f fixture) { f.Refs[2] = f.SendJoin(4, f.NewApplicant(1)) }},
		{"more seats than the charter", "is full", func(f fixture) {
			f.joinIDs = append(f.joinIDs, f.SendJoin(4, f.NewApplicant(4)), f.SendJoin(5, game.Applicant{Card: gametest.NewCard(5), Nick: "x"}))
			f.Message = f.newClose(game.Proposed, 0, 1, 2, 3, 4, 5)
		}},
		{"from a caller", "", func(f fixture) { f.Seat = 1 }},
		{"from a seat that may not call", "expected the opener or", func(f fixture) { f.Seat = 3 }},
		{"no seat for the author", "no seat for the author", func(f fixture) { f.Seat = 2 }},
		{"end", "", func(f fixture) { f.Message = f.newEnd(game.Proposed) }},
		{"end with seats", "seat count is 3, expected 1 with IsEnd", editBody(func(b *membership.CloseBody) { b.IsEnd = true })},
		{"with a Depart", "", func(f fixture) { f.AppendRefs(f.Send(f.newDepart(2, 1))) }},
		{"charter for a Depart", departsError, func(f fixture) { f.AppendRefs(f.Table.ID()) }},
		{"one Depart twice", departsError, func(f fixture) { f.AppendRefs(slices.Repeat([]game.Hash{f.Send(f.newDepart(2, 1))}, 2)...) }},
		{"earlier application of a seat", "application 0 of bob, expected 1 or later", func(f fixture) {
			forced := f.newClose(game.Forced, 0, 1)
			forced.Refs[1] = f.sendInScope(f.Table.ID(), newReturn(1, f.joinIDs[1]))
			f.sendInScope(f.Send(forced), newFollow())
			f.Round = 2
		}},
	})
}

func TestForgedCloseByAnOpenerThatMayNotCall(t *testing.T) {
	gametest.Run(t, func(t *testing.T) *seriesFixture {
		charter := newSeriesCharter()
		charter.Callers = charter.Callers[1:]
		f := newSeriesLobby(t, charter, games, 4).sendRoster()
		f.Message = f.newClose(game.Proposed, 0, 1)
		return f
	}, []seriesCase{
		{"no caller", "no card on the whitelist", func(f *seriesFixture) { f.Refs[1] = f.joinIDs[3] }},
		{"end", "", func(f *seriesFixture) { f.Message = f.newEnd(game.Proposed) }},
	})
}

func TestForgedCloseByDepartures(t *testing.T) {
	type fixture = *seriesFixture
	const majorityError, seniorError = "are not a majority of 4", "the first of the opener and the callers"
	setInput := func(f fixture) {
		f.Message = f.newClose(membership.ByDepartures, 0, 1)
		f.AppendRefs(f.Send(f.newDepart(2, 1)), f.Send(f.newDepart(3, 1)))
	}
	runSeriesCases(t, setInput, []seriesCase{
		newRulesCase("game that abandons no round", "allows only a proposed Close", seriesRules{}, wire.CurrentProtocol, setInput),
		{"half of the seats", majorityError, func(f fixture) { f.Refs = f.Refs[:3] }},
		{"Depart from a later round", majorityError, func(f fixture) { f.Refs[3] = f.Send(f.newDepart(1, 2)) }},
		{"Depart in the scope of the table", "", func(f fixture) { f.Refs[3] = f.sendInScope(f.Table.ID(), f.newDepart(1, 0)) }},
		{"from a caller while the opener remains", seniorError, func(f fixture) { f.Seat = 1 }},
		{"from a caller after the opener", "", func(f fixture) { f.Seat, f.Refs[3] = 1, f.Send(f.newDepart(0, 1)) }},
		{"every caller has departed", seniorError, func(f fixture) { f.AppendRefs(f.Send(f.newDepart(0, 1)), f.Send(f.newDepart(1, 1))) }},
	})
}

func TestForgedForcedClose(t *testing.T) {
	setInput := func(f *seriesFixture) { f.Message = f.newClose(game.Forced, 0, 1) }
	runSeriesCases(t, setInput, []seriesCase{
		newRulesCase("game that abandons no round", "allows only a proposed Close", seriesRules{}, wire.CurrentProtocol, setInput),
		{"from a caller", "expected the opener or", func(f *seriesFixture) { f.Seat = 1 }},
	})
}

func TestForgedCloseAtRosterLimit(t *testing.T) {
	f := newSeriesFixture(t, 1)
	f.sendRosterChain(maxRosterCount)
	f.Send(f.newEnd(game.Proposed))
	f.SendInvalid(f.newClose(game.Forced, 0))
}

func TestForgedFollow(t *testing.T) {
	type fixture = *seriesFixture
	cases := []seriesCase{
		{"unseated author", "refused", func(f fixture) { f.Seat = 2 }},
		{"nonzero index", "step is", func(f fixture) { f.Index++ }},
		{"with a ref", "ref count is 1", func(f fixture) { f.AppendRefs(f.Table.ID()) }},
		{"with a body", "body size is 1 bytes", func(f fixture) { f.Body = []byte{0} }},
		{"round before the roster's first", "refused", func(f fixture) { f.Round = 1 }},
	}
	t.Run("successor", func(t *testing.T) {
		runSeriesCases(t, func(f fixture) { f.scope, f.Message = f.Send(f.newClose(game.Forced, 0, 1)), newFollow() }, append(cases,
			seriesCase{"scope of a proposed Close", "did not validate", func(f fixture) { f.scope = f.Send(f.newClose(game.Proposed, 0, 1)) }},
			seriesCase{"scope of an unknown message", "did not validate", func(f fixture) { f.scope[0]++ }},
			seriesCase{"scope of another kind", "refused", func(f fixture) { f.scope = f.admitID }},
		))
	})
	t.Run("end", func(t *testing.T) {
		runSeriesCases(t, func(f fixture) { f.scope, f.Message = f.Send(f.newEnd(game.Forced)), newFollow() }, append(cases,
			seriesCase{"other kind", "refused", func(f fixture) { f.Kind = wire.FirstGameKind }},
		))
	})
}

func TestForgedElectionCertificateOfAnotherRoster(t *testing.T) {
	for name, voters := range map[string][]int{"voters with seats": {0, 1}, "voter without a seat": {0, 3}} {
		t.Run(name, func(t *testing.T) {
			f := newSeriesFixture(t, 4)
			voteIDs := []game.Hash{f.Send(newVote(voters[0], 1)), f.Send(newVote(voters[1], 1))}
			f.sendInScope(f.Send(f.newClose(game.Forced, 0, 1)), newFollow())
			if f.Table.VerifyElectionCertificate(1, voteIDs) == nil {
				t.Errorf("%s: the previous roster's Votes elect a caller", gametest.AcceptedMessage)
			}
		})
	}
}
