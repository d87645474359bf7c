package bingo

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// SetHostMode sets who operates the seat while it is the caller of a hosted table.
type SetHostMode struct{ Mode HostMode }

// SetCallInterval sets the time between automatic calls. The default is [Settings.Pace].
type SetCallInterval struct{ Interval time.Duration }

// SetGuestTickets sets the tickets that the seat holds for others, from its next Commit on.
type SetGuestTickets struct{ Source TicketSource }

// StartRound requests the deal of Round, which must be [HostState.NextRound].
type StartRound struct {
	Round  int
	Prizes []Prize
	// Format is the one that Prizes were chosen for, or zero for the present one. The
	// request has no effect while the table has another format.
	Format ticket.Format
}

// EndTable requests that no further round is played. It is valid only between rounds.
type EndTable struct{}

// CallBall requests the ball with the 1-based index Ball in Round. It has no
// effect unless that is the next ball, so a repeated key press or a stale page
// calls no extra ball.
type CallBall struct{ Round, Ball int }

// SetAutoCall starts or pauses automatic calls in the round that is being
// played. A won prize pauses them, so that the winner can be announced.
type SetAutoCall struct{ IsEnabled bool }

// RestartCallInterval postpones the next automatic call by a whole interval.
type RestartCallInterval struct{}

// agendaCommandName is shared by StartRound and EndTable, so that each replaces the other.
const agendaCommandName = "agenda"

// CommandName implements [game.Command].
func (SetHostMode) CommandName() string { return "host-mode" }

// CommandName implements [game.Command].
func (SetCallInterval) CommandName() string { return "call-interval" }

// CommandName implements [game.Command].
func (SetGuestTickets) CommandName() string { return "guest-tickets" }

// CommandName implements [game.Command].
func (StartRound) CommandName() string { return agendaCommandName }

// CommandName implements [game.Command].
func (EndTable) CommandName() string { return agendaCommandName }

// CommandName implements [game.Command].
func (CallBall) CommandName() string { return "call" }

// CommandName implements [game.Command].
func (SetAutoCall) CommandName() string { return "auto-call" }

// CommandName implements [game.Command].
func (RestartCallInterval) CommandName() string { return "restart-call-interval" }

// IsSetting implements [game.Setting].
func (SetHostMode) IsSetting() {}

// IsSetting implements [game.Setting].
func (SetCallInterval) IsSetting() {}

// IsSetting implements [game.Setting].
func (SetGuestTickets) IsSetting() {}

// IsSetting implements [game.Setting], so that a host can submit it before the roster.
func (StartRound) IsSetting() {}

// IsSetting implements [game.Setting], so that a host can submit it before the roster.
func (EndTable) IsSetting() {}

// Errors of the host's commands.
var (
	ErrNotHost          = errors.New("this seat is not a caller that a host operates")
	ErrNotBetweenRounds = errors.New("the table can end only between rounds")
)

// A RoundNotNextError rejects a [StartRound].
type RoundNotNextError struct {
	Round     int
	NextRound int // 0 if no round can be started
}

func (e *RoundNotNextError) Error() string {
	if e.NextRound == 0 {
		return fmt.Sprintf("round %d cannot be started now: a round is in progress, or the table has ended", e.Round)
	}
	return fmt.Sprintf("round %d cannot be started now, expected round %d", e.Round, e.NextRound)
}

// Validate returns an error unless the round can be started in state s. The
// machine validates no setting before the roster, so a front end calls it then.
func (c StartRound) Validate(s *State) error {
	if c.Round == 0 || c.Round != s.Host.NextRound {
		return &RoundNotNextError{c.Round, s.Host.NextRound}
	}
	return CheckPrizes(cmp.Or(c.Format, s.Settings.Format), c.Prizes)
}

// Validate returns an error unless the table can be ended in state s.
func (EndTable) Validate(s *State) error {
	if s.Host.NextRound == 0 {
		return ErrNotBetweenRounds
	}
	return nil
}

// Validate returns an error unless the interval is from 0 to [MaxPace].
func (c SetCallInterval) Validate() error {
	if c.Interval < 0 || c.Interval > MaxPace {
		return fmt.Errorf("call interval is %v, expected 0 to %v", c.Interval, MaxPace)
	}
	return nil
}

// SubmitCommand implements [game.Player].
func (p *player) SubmitCommand(number int, command game.Command) error {
	switch c := command.(type) {
	case SetHostMode:
		p.host.mode = c.Mode
	case SetGuestTickets:
		p.host.guestTickets = c.Source
		p.backups.setSource(c.Source)
	case RestartCallInterval:
		p.host.restartCallInterval()
	case SetCallInterval:
		if err := c.Validate(); err != nil {
			return err
		}
		p.host.callInterval = c.Interval
	case SetHoldWinners:
		p.host.holdsWinners = c.IsEnabled
	case PassOverTickets, CloseRound, CancelRound:
		p.enterRound(number)
		return p.submitAwardCommand(command)
	case SetAudience:
		p.host.hasAudience = c.IsPresent
	case SetPhones:
		p.enterRound(number)
		return p.dealer.SetPhones(c.BeginID, c.Phones, c.IsComplete)
	case AddNonces:
		p.enterRound(number)
		p.dealer.AddNonces(c.Nonces)
	case CutDeck:
		p.enterRound(number)
		return p.submitCut(c)
	case StartRound, EndTable, CallBall, SetAutoCall:
		return p.host.submitCallerCommand(p.game.buildState(p.BuildViewpoint()), command)
	default:
		return &game.UnknownCommandError{Command: command}
	}
	return nil
}
