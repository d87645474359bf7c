package bingo

import (
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Seat 0 is the caller of term 0, and the card of seat 2 is not on the whitelist.
const (
	allSeats       game.SeatSet = 0b111
	seatsWithout2  game.SeatSet = 0b011
	forgedDeckSize              = ticket.MinDeck
)

var forgedGames = game.Catalog{Name: Open}

// A tableConfig is a charter and its settings.
type tableConfig struct {
	game.Charter
	Values Settings
}

type tableOption func(*tableConfig)

func useProtocol1(c *tableConfig) { c.Protocol = wire.Protocol1 }

func useHost(c *tableConfig) { c.Values.Hosted = true }

func useWholeDeckCalls(c *tableConfig) { c.Values.Pace = 0 }

func useStyle(style ticket.Style) tableOption {
	return func(c *tableConfig) { c.Values.Format = style.Format() }
}

func newTableConfig() tableConfig {
	c := tableConfig{gametest.NewCharter(Name, nil, 3, 0), Settings{
		Format: ticket.Format{Style: ticket.Classic, Deck: forgedDeckSize}, Pace: time.Second, Play: true, Tickets: 2,
	}}
	c.Callers = c.Callers[:2]
	return c
}

// A bingoFixture's new methods return valid messages, and send what those
// reference. Its send methods also send the message.
type bingoFixture struct {
	*gametest.Fixture
	round  *round
	begins []*sentBallot
	deals  []*sentDeal
	begin  *sentBallot // the last of begins
	deal   *sentDeal   // the last of deals
}

// A sentBallot is a Begin that a fixture has sent, and its Commits.
type sentBallot struct {
	id        game.Hash
	ballot    uint32
	refs      []game.Hash
	seats     game.SeatSet
	commitIDs []game.Hash
}

// A sentDeal is the last Shuffle of a ballot, and its Seals.
type sentDeal struct {
	id      game.Hash
	begin   *sentBallot
	sealIDs []game.Hash
}

type forgedCase = gametest.Case[*bingoFixture]

func newBingoFixture(t *testing.T, options ...tableOption) *bingoFixture {
	c := newTableConfig()
	for _, apply := range options {
		apply(&c)
	}
	c.Settings = wire.Encode(c.Values)
	f := gametest.NewFixture(t, c.Charter, forgedGames)
	return &bingoFixture{Fixture: f, round: f.Table.Rules().(*Game).rounds[0]}
}

func runCases(t *testing.T, newMessage func(*bingoFixture) gametest.Message, cases []forgedCase, options ...tableOption) {
	t.Helper()
	gametest.Run(t, func(t *testing.T) *bingoFixture {
		f := newBingoFixture(t, options...)
		f.Message = newMessage(f)
		return f
	}, cases)
}

// runInBothProtocols is runCases for rules that protocol 2 did not change.
func runInBothProtocols(t *testing.T, newMessage func(*bingoFixture) gametest.Message, cases []forgedCase) {
	t.Helper()
	t.Run("protocol 1", func(t *testing.T) { runCases(t, newMessage, cases, useProtocol1) })
	t.Run("protocol 2", func(t *testing.T) { runCases(t, newMessage, cases) })
}

// editBody changes the decoded body of the input.
func editBody[T any](f *bingoFixture, edit func(*T)) {
	body := must.Get(wire.Decode[T](f.Body))
	edit(&body)
	f.Body = wire.Encode(body)
}

func (f *bingoFixture) newBuilder(seat int) dealing.Builder {
	return f.round.dealing.NewBuilder(seat, gametest.DeriveSecret(seat))
}

// newLate returns a Late in b's ballot, or in none if b is nil.
func (f *bingoFixture) newLate(seat int, b *sentBallot, reported game.SeatSet) gametest.Message {
	var beginID game.Hash
	if b != nil {
		beginID = b.id
	}
	m := gametest.Message{Seat: seat, UnsignedMessage: f.newBuilder(seat).BuildLate(beginID, reported, 0)}
	if f.round.isProtocol1() {
		m.Body = wire.Encode(reported)
	}
	return m
}

// newBegin returns the Begin of the next ballot of term 0. Seats 0 and 1 send
// the Lates that it needs.
func (f *bingoFixture) newBegin(seats game.SeatSet) gametest.Message {
	body := beginBody{Seats: seats, Prizes: DefaultPrizes(f.round.settings.Format.Style)}
	m := gametest.NewMessage(0, f.round.newStepID(dealing.KindBegin, 0, 0), wire.Encode(body))
	if f.begin != nil {
		m.Ballot, m.Refs = f.begin.ballot+1, []game.Hash{f.begin.id}
	}
	excluded := f.Table.AllSeats() &^ seats
	if f.begin != nil || (excluded != 0 && !f.round.isProtocol1()) {
		m.Refs = append(m.Refs, f.Send(f.newLate(0, f.begin, excluded)), f.Send(f.newLate(1, f.begin, excluded)))
	}
	return m
}

func (f *bingoFixture) sendBegin(seats game.SeatSet) *sentBallot {
	return f.openBallot(f.newBegin(seats))
}

// openBallot sends a Begin, and makes it the last.
func (f *bingoFixture) openBallot(begin gametest.Message) *sentBallot {
	f.begin = &sentBallot{id: f.Send(begin), ballot: begin.Ballot, refs: begin.Refs, seats: must.Get(wire.Decode[beginBody](begin.Body)).Seats}
	f.begins = append(f.begins, f.begin)
	return f.begin
}

// newEndBegin returns a Begin that proposes the end of the table.
func (f *bingoFixture) newEndBegin() gametest.Message {
	m := f.newBegin(allSeats)
	m.Body = EncodeEnd(allSeats)
	return m
}

func (f *bingoFixture) newCommit(seat int) gametest.Message {
	m := gametest.Message{Seat: seat, UnsignedMessage: must.Get(f.newBuilder(seat).BuildCommit(f.begin.id, nil))}
	if f.round.isProtocol1() {
		m.Refs = m.Refs[:1]
	}
	return m
}

// sendCommits sends the Commits of the last Begin, unless it has them, and returns their IDs.
func (f *bingoFixture) sendCommits() []game.Hash {
	if f.begin.commitIDs == nil {
		for seat := range f.begin.seats.All() {
			f.begin.commitIDs = append(f.begin.commitIDs, f.Send(f.newCommit(seat)))
		}
	}
	return slices.Clone(f.begin.commitIDs)
}

// newShuffle returns a Shuffle of the deck that refs identify: one Shuffle, or Commits.
func (f *bingoFixture) newShuffle(seat int, refs ...game.Hash) gametest.Message {
	m, _, err := f.newBuilder(seat).BuildShuffle(refs)
	return gametest.Message{Seat: seat, UnsignedMessage: must.Get(m, err)}
}

// sendShuffles sends the Commits and Shuffles of the last Begin.
func (f *bingoFixture) sendShuffles() *sentDeal {
	refs := f.sendCommits()
	for seat := range f.begin.seats.All() {
		refs = []game.Hash{f.Send(f.newShuffle(seat, refs...))}
	}
	f.deal = &sentDeal{id: refs[0], begin: f.begin}
	f.deals = append(f.deals, f.deal)
	return f.deal
}

// sendDeal sends the next ballot up to its last Shuffle.
func (f *bingoFixture) sendDeal(seats game.SeatSet) *sentDeal {
	f.sendBegin(seats)
	return f.sendShuffles()
}

func (f *bingoFixture) newSeal(seat int) gametest.Message {
	return gametest.Message{Seat: seat, UnsignedMessage: f.newBuilder(seat).BuildSeal(f.deal.id)}
}

// sendSealedDeal sends the next ballot up to its last Seal.
func (f *bingoFixture) sendSealedDeal() *sentDeal {
	f.sendDeal(allSeats)
	for seat := range allSeats.All() {
		f.deal.sealIDs = append(f.deal.sealIDs, f.Send(f.newSeal(seat)))
	}
	return f.deal
}

// newPromise returns a Promise for the last Begin, with no certificate.
func (f *bingoFixture) newPromise(seat int) gametest.Message {
	lastAccept := f.newBuilder(seat).BuildLeave().Refs // one, or none
	return gametest.NewMessage(seat, f.round.newStepID(dealing.KindPromise, f.begin.ballot, 0), nil, append([]game.Hash{f.begin.id}, lastAccept...)...)
}

// newStart returns a Start for the last Begin. Its refs are that Begin, the
// Seals of d, and a Promise from each of promiserSeats.
func (f *bingoFixture) newStart(d *sentDeal, promiserSeats ...int) gametest.Message {
	m := gametest.NewMessage(0, f.round.newStepID(dealing.KindStart, f.begin.ballot, 0), nil, f.begin.id)
	m.Refs = append(m.Refs, d.sealIDs...)
	for _, seat := range promiserSeats {
		m.Refs = append(m.Refs, f.Send(f.newPromise(seat)))
	}
	return m
}

// newVote returns an Accept or a Confirm.
func (f *bingoFixture) newVote(kind game.Kind, seat int, startID game.Hash) gametest.Message {
	return gametest.NewMessage(seat, f.round.newStepID(kind, f.Table.LookupMessage(startID).Ballot, 0), nil, startID)
}

const (
	refsError = "invalid refs"
	stepError = "step is"
)

var (
	extraRefCase     = forgedCase{"extra ref", refsError, func(f *bingoFixture) { f.AppendRefs(f.Table.ID()) }}
	noRefCase        = forgedCase{"no ref", refsError, func(f *bingoFixture) { f.Refs = nil }}
	charterRefCase   = forgedCase{"first ref to the charter", refsError, func(f *bingoFixture) { f.Refs[0] = f.Table.ID() }}
	indexCase        = forgedCase{"other index", stepError, func(f *bingoFixture) { f.Index++ }}
	ballotCase       = forgedCase{"other ballot", stepError, func(f *bingoFixture) { f.Ballot++ }}
	dealBallotCase   = forgedCase{"other ballot", "a deal in the same ballot", func(f *bingoFixture) { f.Ballot++ }}
	refCountCase     = forgedCase{"with a ref", "ref count is 1", func(f *bingoFixture) { f.AppendRefs(f.Table.ID()) }}
	bodyCase         = forgedCase{"with a body", "body size is 1 bytes", func(f *bingoFixture) { f.Body = []byte{0} }}
	nonCanonicalCase = forgedCase{"non-canonical body", "canonical", func(f *bingoFixture) { f.Body = gametest.PadEncoding(f.Body) }}
)
