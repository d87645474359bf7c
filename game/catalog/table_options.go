package catalog

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The defaults of a bingo table that is hosted from the page.
const (
	hostedRoundCount = 99 // the host ends the table sooner
	hostedPace       = 6 * time.Second
)

// The causes of an [OptionError] whose fix may be in another option.
var (
	ErrNoTicketHolder     = errors.New("nobody holds a ticket")
	ErrWitnessesNotListed = errors.New("needs a whitelist of callers")
)

// TableOptions are everything that an opener can choose. Start from
// [DefaultTableOptions]. The options of other games than Game are ignored.
type TableOptions struct {
	Game           Option[string]        `json:"game,omitzero"`
	PlayerCount    Option[int]           `json:"players,omitzero"` // excluding the opener
	WitnessCount   Option[int]           `json:"witnesses,omitzero"`
	RoundCount     Option[int]           `json:"rounds,omitzero"`
	MessageTimeout Option[time.Duration] `json:"deadline,omitzero"`
	CallerTimeout  Option[time.Duration] `json:"longest-pause,omitzero"`

	// Bingo.
	TicketStyle Option[string]        `json:"rules,omitzero"`
	DeckSize    Option[int]           `json:"deck,omitzero"`
	Pace        Option[time.Duration] `json:"pace,omitzero"`
	OpenerPlays Option[bool]          `json:"play,omitzero"`
	TicketLimit Option[int]           `json:"tickets,omitzero"` // for each seat
	CutMethod   Option[string]        `json:"cut,omitzero"`

	// Chess.
	MoveTimeout Option[time.Duration] `json:"move-time,omitzero"`

	// Dice.
	Chips    Option[uint64] `json:"chips,omitzero"`
	Bankroll Option[uint64] `json:"bankroll,omitzero"`
	MinStake Option[uint64] `json:"min-stake,omitzero"`
	MaxStake Option[uint64] `json:"max-stake,omitzero"`

	// These come from files, so JSON cannot set them.
	Callers []identity.Fingerprint `json:"-"`
	Admit   []identity.Fingerprint `json:"-"`
	Trust   identity.Trust         `json:"-"`

	// These describe the opener's process, and select defaults.
	HasPage bool `json:"-"` // it serves the page
	IsAuto  bool `json:"-"` // it plays with no user
	IsDemo  bool `json:"-"` // it runs every seat, and sets the charter's Callers itself
}

// DefaultTableOptions returns the default values, with no option set.
func DefaultTableOptions() TableOptions {
	var o TableOptions
	o.Game.Value, o.PlayerCount.Value, o.RoundCount.Value = bingo.Name, 4, 1
	o.MessageTimeout.Value, o.CallerTimeout.Value = 10*time.Second, wire.MaxCallerTimeout
	o.TicketStyle.Value, o.DeckSize.Value, o.Pace.Value = string(ticket.Classic), ticket.DefaultDeck, 2*time.Second
	o.MoveTimeout.Value = 5 * time.Minute
	s := dice.DefaultSettings(1)
	o.Chips.Value, o.MinStake.Value, o.MaxStake.Value = uint64(s.Chips), uint64(s.MinStake), uint64(s.MaxStake)
	return o
}

// BuildCharter returns the validated, unsigned charter of a table with that name.
// If one option is at fault, the error is an [*OptionError].
func (o TableOptions) BuildCharter(name string) (game.Charter, error) {
	tableName, err := wire.CleanName(name)
	if err != nil {
		return game.Charter{}, fmt.Errorf("invalid table name %.40q: %w", name, err)
	}
	playerCount, witnessCount := o.PlayerCount.Value, o.WitnessCount.Value
	c := game.Charter{
		Name: tableName, Game: strings.ToLower(o.Game.Value),
		SeatCount: 1 + playerCount + witnessCount, WitnessCount: witnessCount, RoundCount: o.RoundCount.Value,
		MessageTimeout: o.MessageTimeout.Value, CallerTimeout: o.CallerTimeout.Value,
		Callers: o.Callers, Admit: o.Admit, Roots: o.Trust.Certs, CRLs: o.Trust.CRLs,
	}
	definition, isKnown := definitions[c.Game]
	switch {
	case !isKnown:
		return c, newOptionError("game", "must be one of %s, not %q", strings.Join(Names(), ", "), c.Game)
	case playerCount < 0 || playerCount >= wire.MaxSeats:
		return c, newOptionError("players", "must be from 0 to %d, not %d", wire.MaxSeats-1, playerCount)
	case witnessCount < 0 || witnessCount >= wire.MaxSeats:
		return c, newOptionError("witnesses", "must be from 0 to %d, not %d", wire.MaxSeats-2, witnessCount)
	}
	if err := definition.applyOptions(&o, &c); err != nil {
		return c, err
	}
	if err := game.CheckCharter(c, Games()); err != nil {
		return c, err
	}
	switch {
	case o.IsDemo || witnessCount == 0:
	case !c.NoCaller && len(c.Callers) <= witnessCount:
		return c, newOptionError("witnesses", "%d %w that lists the house's card, and then theirs", witnessCount, ErrWitnessesNotListed)
	case len(c.Callers) < witnessCount:
		return c, newOptionError("witnesses", "%d %w that lists their cards", witnessCount, ErrWitnessesNotListed)
	}
	return c, nil
}

// selectCutMethod defaults to phones wherever a seat can hold tickets for guests.
func (o *TableOptions) selectCutMethod(hasGuests bool) (dealing.CutMethod, error) {
	switch method := dealing.CutMethod(strings.ToLower(o.CutMethod.Value)); {
	case !o.CutMethod.IsSet && hasGuests:
		return dealing.CutByPhones, nil
	case !o.CutMethod.IsSet || method == bingo.NoCutName:
		return dealing.NoCut, nil
	case method == dealing.CutByPhones || method == dealing.CutByDice:
		return method, nil
	}
	return "", newOptionError("cut", "is %.32q, expected phones, dice or none", o.CutMethod.Value)
}

func (o *TableOptions) applyBingoOptions(c *game.Charter) error {
	s := bingo.Settings{Format: ticket.Style(strings.ToLower(o.TicketStyle.Value)).Format(), Pace: o.Pace.Value, Play: o.OpenerPlays.Value, Tickets: 1}
	s.Format.Deck = o.DeckSize.valueOr(s.Format.Deck)
	if o.HasPage {
		s.Tickets, s.Hosted = bingo.ComputeTicketLimit(s.Format), !o.IsAuto
	}
	s.Tickets = o.TicketLimit.valueOr(s.Tickets)
	var err error
	if s.CutMethod, err = o.selectCutMethod(s.Tickets > 1); err != nil {
		return err
	}
	if s.Hosted {
		c.CanStartEarly = true
		c.RoundCount = o.RoundCount.valueOr(hostedRoundCount)
		s.Pace = o.Pace.valueOr(min(hostedPace, c.CallerTimeout))
	}
	if c.SeatCount == 1 && !s.Play && !s.Hosted {
		return newOptionError("players", "is 0, so %w", ErrNoTicketHolder)
	}
	c.Settings = wire.Encode(s)
	return nil
}

func (o *TableOptions) applyChessOptions(c *game.Charter) error {
	if playerCount := o.PlayerCount.valueOr(1); playerCount != 1 {
		return newOptionError("players", "must be 1 or left out at chess, not %d", playerCount)
	}
	c.SeatCount, c.NoCaller = 2+c.WitnessCount, true
	s := chess.Settings{MoveTimeout: o.MoveTimeout.Value}
	// The default timeouts allow for people, who think and restart their nodes. A
	// message timeout that is set asks for a faster game, and a demo has no people.
	if !o.MoveTimeout.IsSet && (o.IsDemo || o.MessageTimeout.IsSet) {
		s.MoveTimeout = c.MessageTimeout
		c.CallerTimeout = o.CallerTimeout.valueOr(min(c.CallerTimeout, 3*c.MessageTimeout))
	}
	c.Settings = wire.Encode(s)
	return nil
}

func (o *TableOptions) applyDiceOptions(c *game.Charter) error {
	if o.PlayerCount.Value == 0 {
		return newOptionError("players", "must be at least 1 at dice, not 0: the house needs somebody to play against")
	}
	s := dice.DefaultSettings(o.PlayerCount.Value)
	defaultBankroll := uint64(s.Bankroll/s.MaxStake) * o.MaxStake.Value
	s.Bankroll = wager.Chips(o.Bankroll.valueOr(defaultBankroll))
	s.Chips, s.MinStake, s.MaxStake = wager.Chips(o.Chips.Value), wager.Chips(o.MinStake.Value), wager.Chips(o.MaxStake.Value)
	if o.IsDemo {
		c.CallerTimeout = o.CallerTimeout.valueOr(c.MessageTimeout) // no player stops to think
	}
	c.Settings = wire.Encode(s)
	return nil
}
