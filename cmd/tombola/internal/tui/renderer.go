// Package tui displays a table as text: as plain lines for a pipe, or as a live
// view in a terminal. It reads snapshots and events, submits commands, and has
// no game rules.
package tui

import (
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dice"
)

// A Printer outputs events as they occur.
type Printer interface {
	Print(timestamp time.Time, event game.Event) error
}

// A Renderer formats one game's events and state.
type Renderer interface {
	// FormatEvent returns the lines for an event of the game, and nil for any other.
	FormatEvent(event game.Event) []string
	// RenderBoard draws the state of a table that has its roster, within width
	// columns and height rows.
	RenderBoard(snapshot game.Snapshot[game.State], width, height int) string
}

// NewRenderers returns a new renderer for each game, by name. If includeHistory
// is set, a verdict also lists its round's balls, bets or moves, for a reader who
// has not seen their events.
func NewRenderers(includeHistory bool) map[string]Renderer {
	return map[string]Renderer{
		bingo.Name: bingoRenderer{includeHistory},
		chess.Name: chessRenderer{includeHistory},
		dice.Name:  &diceRenderer{includeHistory: includeHistory},
	}
}
