package bingohost

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

// ErrRoundStarted rejects a change of format after the host has requested a round, whose
// prizes are for the present format.
var ErrRoundStarted = errors.New("the kind of bingo can change only between rounds, and a round has been started")

// FindNextFormat returns the format of the next round. It differs from that of s's settings
// while the seats have yet to agree on a change.
func (c *Controller) FindNextFormat(s *Snapshot) ticket.Format {
	if requested := c.requestedFormat.Load(); requested != nil && s.Table.IsOwner {
		return *requested
	}
	return s.State.Settings.Format
}

// ChangeFormat requests style from the next round on. It closes the first roster if that
// is still open, because only a successor roster can have other settings.
func (c *Controller) ChangeFormat(ctx context.Context, style ticket.Style) error {
	c.agendaMu.Lock()
	defer c.agendaMu.Unlock()
	s := c.TakeSnapshot()
	switch {
	case !c.isManualCaller(s):
		return bingo.ErrNotHost
	case s.Ended:
		return fmt.Errorf("table %s is over", s.Table.Charter.Name)
	case s.State.Host.NextRound == 0 || s.State.Host.IsPending:
		return ErrRoundStarted
	case s.State.Host.NextRound == c.requestedRound: // IsPending is false until the round's roster exists
		return ErrRoundStarted
	}
	settings := c.buildSettings(style)
	if err := settings.Format.Validate(); err != nil {
		return err
	}
	if freeCount := s.Directory.CountFreeTickets(settings); freeCount < 0 {
		return fmt.Errorf("the laptops together may hold %d tickets at %s, and would hold %d; take some out first", settings.Tickets, settings.Format.Describe(), settings.Tickets-freeCount)
	}
	if err := c.closeFirstRoster(ctx, s); err != nil {
		return err
	}
	if err := c.session.SubmitCommand(ctx, game.ChangeSettings{Settings: wire.Encode(settings)}); err != nil {
		return err
	}
	c.requestedFormat.Store(&settings.Format)
	return nil
}

// buildSettings returns the charter's settings for style.
func (c *Controller) buildSettings(style ticket.Style) bingo.Settings {
	if style == c.firstSettings.Format.Style {
		return c.firstSettings // with its deck, if it is classic
	}
	return c.firstSettings.WithFormat(style.Format())
}

// closeFirstRoster submits [game.StartEarly] if s has no roster, and waits for the roster.
func (c *Controller) closeFirstRoster(ctx context.Context, s *Snapshot) error {
	if s.Table.HasRoster {
		return nil
	}
	if err := c.session.SubmitCommand(ctx, game.StartEarly{}); err != nil {
		return err
	}
	// The opener signs the roster in its next step, and waits for no peer.
	for deadline := time.Now().Add(rosterTimeout); !c.session.Snapshot().HasRoster; time.Sleep(rosterPollInterval) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the table has not begun after %v; try again", rosterTimeout)
		}
	}
	return nil
}
