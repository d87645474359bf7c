package bingo

import (
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// Settings are bingo's part of a charter.
type Settings struct {
	Format  ticket.Format `cbor:"1,keyasint"`
	Pace    time.Duration `cbor:"2,keyasint"` // between balls
	Play    bool          `cbor:"3,keyasint"` // the opener has a ticket of its own
	Tickets int           `cbor:"4,keyasint"` // the most that one seat may hold
	// Hosted means that a person begins each round and calls each ball, so the
	// seats wait the caller timeout for that, not the message timeout.
	Hosted    bool              `cbor:"5,keyasint,omitempty"`
	CutMethod dealing.CutMethod `cbor:"6,keyasint,omitempty"`
}

// WithFormat returns the settings of a table that began with s and has changed to format. The
// ticket limit is the highest that format allows, unless s has a lower one by choice.
func (s Settings) WithFormat(format ticket.Format) Settings {
	changed := s
	changed.Format, changed.Tickets = format, ComputeTicketLimit(format)
	if s.Tickets < ComputeTicketLimit(s.Format) {
		changed.Tickets = min(changed.Tickets, s.Tickets)
	}
	return changed
}

// Check returns an error if a setting exceeds the protocol's limits.
func (s Settings) Check() error {
	switch {
	case s.Pace < 0 || s.Pace > MaxPace:
		return fmt.Errorf("the pace must be from 0 to %v, not %v", MaxPace, s.Pace)
	case s.Tickets < 1 || s.Tickets > MaxTickets:
		return fmt.Errorf("a seat may hold 1 to %d tickets, not %d", MaxTickets, s.Tickets)
	case s.CutMethod != dealing.NoCut && s.CutMethod != dealing.CutByPhones && s.CutMethod != dealing.CutByDice:
		return fmt.Errorf("the cut method is %.32q, expected phones, dice or none", s.CutMethod)
	case s.Tickets*s.Format.Cells() > maxCells:
		return fmt.Errorf("with tickets of %d cells, a seat may hold %d at most, not %d", s.Format.Cells(), maxCells/s.Format.Cells(), s.Tickets)
	}
	return s.Format.Validate()
}
