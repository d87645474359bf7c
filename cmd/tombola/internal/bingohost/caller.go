package bingohost

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
)

// ErrNoTickets rejects a round in which nobody would hold a ticket.
var ErrNoTickets = errors.New("nobody has a ticket yet")

// Controls is the state of the caller controls.
type Controls struct {
	Hosting         bool         `json:"hosting"` // a person at this seat begins rounds and calls balls
	NextRound       int          `json:"next"`    // the round that can be started, or 0
	Pending         bool         `json:"pending"` // a command has not been executed yet
	AutoCallEnabled bool         `json:"timed"`
	IntervalSeconds float64      `json:"seconds"` // between the timer's calls
	RepeatCount     int          `json:"repeats"` // incremented for each request to announce the last ball again
	Claims          []BingoClaim `json:"claims"`  // of the round, until they are dismissed
	HoldsWinners    bool         `json:"holds"`
}

// BuildControls returns the state of the caller controls in s.
func (c *Controller) BuildControls(s *Snapshot) Controls {
	host := s.State.Host
	controls := Controls{
		Hosting: c.isManualCaller(s), AutoCallEnabled: host.IsAutoCallActive, IntervalSeconds: c.Registry().CallInterval.Seconds(),
		RepeatCount: int(c.repeatCount.Load()), Claims: c.claims.list(s), HoldsWinners: !c.Registry().RevealsAtOnce,
	}
	if !s.Ended {
		controls.NextRound, controls.Pending = host.NextRound, host.IsPending
	}
	return controls
}

func (c *Controller) isManualCaller(s *Snapshot) bool {
	return s.State.Host.IsCaller && c.mode == bingo.ManualHost
}

// StartRound requests the deal of round with the given prizes, which are for
// [Controller.FindNextFormat]. It closes the roster if that is still open.
func (c *Controller) StartRound(ctx context.Context, round int, prizes []bingo.Prize) error {
	c.agendaMu.Lock()
	defer c.agendaMu.Unlock()
	s := c.TakeSnapshot()
	if !c.isManualCaller(s) {
		return bingo.ErrNotHost
	}
	if s.Ended {
		return &bingo.RoundNotNextError{Round: round}
	}
	prizes, err := cleanAwards(prizes)
	if err != nil {
		return err
	}
	command := bingo.StartRound{Round: round, Prizes: prizes, Format: c.FindNextFormat(s)}
	if err := command.Validate(s.State); err != nil {
		return err
	}
	if len(s.Table.Players) == 1 && !s.State.Settings.Play && s.Directory.countTickets(command.Format, s.State.Custody) == 0 {
		return ErrNoTickets
	}
	if err := s.checkCanDealAll(command.Format); err != nil {
		return err
	}
	if err := c.submitAfterClosingRoster(ctx, s, command); err != nil {
		return err
	}
	c.requestedRound = round
	return nil
}

// cleanAwards returns a copy of prizes in which each award is normalized as a name.
func cleanAwards(prizes []bingo.Prize) ([]bingo.Prize, error) {
	var cleaned []bingo.Prize
	for _, prize := range prizes {
		award, err := wire.CleanName(prize.Award)
		if strings.TrimSpace(prize.Award) == "" {
			award = ""
		} else if err != nil {
			return nil, fmt.Errorf("invalid prize name %.32q: %w", prize.Award, err)
		}
		prize.Award = award
		cleaned = append(cleaned, prize)
	}
	return cleaned, nil
}

// EndTable ends the table. It returns an error during a round.
func (c *Controller) EndTable(ctx context.Context) error {
	s, command := c.TakeSnapshot(), bingo.EndTable{}
	if !c.isManualCaller(s) {
		return bingo.ErrNotHost
	}
	if err := command.Validate(s.State); err != nil {
		return err
	}
	return c.submitAfterClosingRoster(ctx, s, command)
}

func (c *Controller) submitAfterClosingRoster(ctx context.Context, s *Snapshot, command game.Setting) error {
	if !s.Table.HasRoster {
		if err := c.session.SubmitCommand(ctx, game.StartEarly{}); err != nil {
			return err
		}
	}
	return c.session.SubmitCommand(ctx, command)
}

// SetCallInterval stores and applies the interval between automatic calls.
func (c *Controller) SetCallInterval(interval time.Duration) error {
	if err := (bingo.SetCallInterval{Interval: interval}).Validate(); err != nil {
		return err
	}
	return c.updateRegistry(func(r *Registry) error {
		r.CallInterval = interval
		return nil
	})
}

// RepeatLastBall requests another announcement of the last ball, and restarts the call
// interval.
func (c *Controller) RepeatLastBall(ctx context.Context) error {
	c.repeatCount.Add(1)
	err := c.session.SubmitCommand(ctx, bingo.RestartCallInterval{})
	if errors.Is(err, game.ErrNotPlaying) {
		return nil // no interval runs before the roster
	}
	return err
}
