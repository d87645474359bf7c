package tui

import (
	"context"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
)

// An InputHandler is the [Renderer] of a game in which the player types commands.
type InputHandler interface {
	// FormatPrompt describes the input that is valid now. It returns "" if no
	// input is expected.
	FormatPrompt(snapshot game.Snapshot[game.State]) string
	// HandleLine parses line and executes it. After an error it has had no effect.
	HandleLine(ctx context.Context, session *node.Session, line string) error
}

// An InputMode says which lines a user may type.
type InputMode int

// The input modes.
const (
	NoInput        InputMode = iota
	CutInput                 // only the roll of the dice, in a demo
	TableInput               // the commands that every game has
	TableGameInput           // also the game's moves or bets
)

// SelectHandler returns renderer if it takes input in this mode, and otherwise nil.
func (mode InputMode) SelectHandler(renderer Renderer) InputHandler {
	if handler, ok := renderer.(InputHandler); ok && mode == TableGameInput {
		return handler
	}
	return nil
}

// formatPrompt is [InputHandler.FormatPrompt], except that a seat that needs a
// sync or is leaving has no prompt. handler may be nil.
func formatPrompt(handler InputHandler, snapshot game.Snapshot[game.State]) string {
	if handler == nil || snapshot.NeedsSync || snapshot.IsLeaving {
		return ""
	}
	return handler.FormatPrompt(snapshot)
}

const maxLineRunes = 200

// A lineEditor is the input line of the live view.
type lineEditor struct {
	text      []rune
	errorText string // why the last line was rejected
}

// handleKey applies key, and returns the line if key is Enter.
func (e *lineEditor) handleKey(key tea.KeyPressMsg) (line string) {
	switch key.String() {
	case "enter":
		line, e.text = strings.TrimSpace(string(e.text)), nil
	case "backspace":
		e.text = e.text[:max(0, len(e.text)-1)]
	case "ctrl+u", "esc":
		e.text = nil
	default:
		e.insertText(key.Text)
	}
	return line
}

func (e *lineEditor) insertText(text string) {
	for _, r := range text {
		if unicode.IsPrint(r) && len(e.text) < maxLineRunes {
			e.text = append(e.text, r)
		}
	}
}
