// Package dice is the rules of dice, roulette and slots at a [game.Table]. The
// first caller is the house, and plays each other seat by signidice.
//
// The house publishes its key in a Bank (bank.go). After that each player has
// its own channel, in which the two take turns:
//
//	house   Ready       Answer 1       Answer 2         Close
//	player        Bet 1          Bet 2           Leave
//
// An Answer is also the house's Ready for the next bet. Each channel has its own
// share of the bankroll, so channels need no order among them, and nothing that is
// signed in one can touch the chips of another.
//
// move.go validates what a player signs and reply.go what the house signs.
// channel.go computes a channel's state from its messages. bettor.go and
// house.go are the honest seats, liveness.go detects absent players, and
// witness.go determines which turns are timed. handover.go changes the seats,
// account.go carries the balances over, and suspension.go defers a silent player's.
package dice

import (
	"fmt"
	"maps"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// Name is the game's name in a charter.
const Name = "dice"

// round is the only one that a table has.
const round = 1

// The messages. In all but Bank, Call and Handover, the ballot is the seat of the
// channel's player.
const (
	KindBank    = wire.FirstGameKind + iota
	KindMove    // a Bet, a Leave, a Stay or a Claim, which exclude each other
	KindReply   // Ready, an Answer or a Close, likewise
	KindOverdue // a player has waited too long for a Reply
	KindCall
	KindHere
	KindHandover
)

// What the house can be convicted of.
const (
	BadKey       game.ViolationKind = "key"
	BadSignature game.ViolationKind = "signature"
)

// An Answer is determined by its Bet, but is not a derived message: a house that
// lost the Bet in a crash could be sent another with the same index, by a player
// who knows that the first has lost.
var protocol1Kinds = witness.AddKinds(map[game.Kind]game.KindSpec{
	KindBank:    {Name: "Bank", ViolationKind: BadKey},
	KindMove:    {Name: "Bet", ViolationKind: game.ProtocolViolation},
	KindReply:   {Name: "Answer", ViolationKind: game.ProtocolViolation},
	KindOverdue: {Name: "Overdue", ViolationKind: game.ProtocolViolation},
	KindCall:    {Name: "Call", ViolationKind: game.ProtocolViolation},
	KindHere:    {Name: "Here", ViolationKind: game.ProtocolViolation},
})

var kinds = func() map[game.Kind]game.KindSpec {
	all := maps.Clone(protocol1Kinds)
	all[KindHandover] = game.KindSpec{Name: "Handover", ViolationKind: game.ProtocolViolation}
	return all
}()

// A Game is dice under one roster. It implements [game.Rules].
type Game struct {
	keyOperations
	table    *game.TableView
	settings Settings
	tracker  *witness.ReceiptTracker

	channels [wire.MaxSeats]*playerChannel // by the player's seat
	banks    []*opening
	replies  map[game.Hash]*reply // Readys and Answers with a valid signature
	bets     map[game.Hash]*bet
	calls    callLog

	previous   *Game // of the roster before; nil for the first
	houseIndex int   // the house's seat, if previous is set
	endings    map[game.Hash]*channelEnding
	stays      map[game.Hash]*game.Message
	leaves     map[game.Hash]*game.Message
	handovers  []*handover // sorted by ID

	suspendedChannels []*playerChannel

	effects      game.Effects // of the message that is being applied
	events       []game.Event
	messageCount uint32 // excluding witness messages
	resultCount  int    // of events that are a Record
}

var _ game.AbsenceReporter = (*Game)(nil)

// Open decodes and validates a table's settings, and returns its rules.
func Open(t *game.TableView) (game.Rules, error) {
	return newGame(t, keyOperations{signidice.NewKey, (*signidice.Proof).Verify})
}

func newGame(t *game.TableView, operations keyOperations) (game.Rules, error) {
	c := t.Charter()
	settings, err := wire.Decode[Settings](c.Settings)
	switch players := c.SeatCount - c.WitnessCount - 1; {
	case err != nil:
	case c.NoCaller || players < 1:
		err = fmt.Errorf("dice needs a house and at least one player; the charter has %d seats, %d witnesses and NoCaller %t", c.SeatCount, c.WitnessCount, c.NoCaller)
	case c.RoundCount != round:
		err = fmt.Errorf("a dice table plays one round of any number of bets, not %d rounds", c.RoundCount)
	default:
		err = settings.validate(players)
	}
	if err != nil {
		return nil, err
	}
	g := &Game{
		keyOperations: operations, table: t, settings: settings, tracker: witness.NewReceiptTracker(t, round),
		replies: map[game.Hash]*reply{}, bets: map[game.Hash]*bet{},
		calls:   callLog{indexByID: map[game.Hash]uint32{}, closingByID: map[game.Hash]*game.Closing{}},
		endings: map[game.Hash]*channelEnding{}, stays: map[game.Hash]*game.Message{}, leaves: map[game.Hash]*game.Message{},
	}
	if err := g.inherit(); err != nil {
		return nil, err
	}
	return g, nil
}

// Settings returns the table's settings, which must not be changed.
func (g *Game) Settings() *Settings { return &g.settings }

// houseSeat returns the house's seat. The table must be closed.
func (g *Game) houseSeat() int {
	if g.previous != nil {
		return g.houseIndex
	}
	return g.table.CallerOf(0)
}

// digestScope returns the hash that binds a bet's digest and nonce to this roster.
// A bet that is owed an answer when its roster ends is thus never repeated.
func (g *Game) digestScope() game.Hash {
	if g.previous != nil {
		return g.table.Scope()
	}
	return g.table.ID()
}

// playerSeats returns the seats that bet. The table must be closed.
func (g *Game) playerSeats() game.SeatSet {
	return g.table.AllSeats() &^ g.table.WitnessSeats() &^ game.NewSeatSet(g.houseSeat())
}

// DescribeTrustModel implements [game.Rules].
func (g *Game) DescribeTrustModel() string {
	if t := g.table; t.Charter().WitnessCount == 0 || (t.HasRoster() && t.WitnessSeats() == 0) {
		return "No witness: nobody can steer a bet, but the house sees each result first and can withhold it; the verdict then only says that it owes an answer."
	}
	return "Witnessed: nobody can steer a bet, and a withheld answer pays the bet's largest prize while most witnesses are honest."
}

// ListKinds implements [game.Rules].
func (g *Game) ListKinds() map[game.Kind]game.KindSpec {
	if g.table.Protocol() == wire.Protocol1 {
		return protocol1Kinds
	}
	return kinds
}

// LastRound implements [game.Rules].
func (*Game) LastRound() int { return round }

// ValidateMessage implements [game.Rules].
func (g *Game) ValidateMessage(m *game.Message, seat int) (game.ApplyFunc, error) {
	validate, isGameMessage := g.tracker.ValidateMessage, !witness.OwnsKind(m.Kind)
	if isGameMessage {
		validate = g.validateGameMessage
	}
	apply, err := validate(m, seat)
	return func() game.Effects {
		apply()
		if isGameMessage {
			g.messageCount++
		}
		return g.effects.Take()
	}, err
}

func (g *Game) validateGameMessage(m *game.Message, seat int) (func(), error) {
	byHouse := m.Kind == KindBank || m.Kind == KindReply || m.Kind == KindCall || m.Kind == KindHandover
	switch {
	case byHouse && seat != g.houseSeat():
		return nil, fmt.Errorf("author is seat %d, expected the house, seat %d", seat, g.houseSeat())
	case m.Kind == KindBank:
		return g.validateBank(m)
	case m.Kind == KindCall:
		return g.validateCall(m)
	case m.Kind == KindHandover:
		return g.validateHandover(m)
	case !g.playerSeats().Has(int(min(m.Ballot, wire.MaxSeats))): // min keeps a 32-bit int positive
		return nil, fmt.Errorf("ballot is %d, expected a player's seat", m.Ballot)
	case !byHouse && int(m.Ballot) != seat:
		return nil, fmt.Errorf("ballot is %d, expected the author's seat %d", m.Ballot, seat)
	}
	switch channel := g.getOrAddChannel(int(m.Ballot)); m.Kind {
	case KindMove:
		return channel.validateMove(m)
	case KindReply:
		return channel.validateReply(m)
	case KindOverdue:
		return channel.validateOverdue(m)
	default:
		return channel.validateHere(m)
	}
}

// NewPlayer implements [game.Rules].
func (g *Game) NewPlayer(context *game.PlayerContext) game.Player {
	switch {
	case context.Seat == g.houseSeat():
		return &house{game: g, context: context}
	case g.playerSeats().Has(context.Seat):
		return &bettor{channel: g.getOrAddChannel(context.Seat), context: context}
	default:
		return witness.NewPlayer(context, g.listPendingTurns)
	}
}

func (g *Game) nick(seat int) string { return g.table.Seats()[seat].Nick }
