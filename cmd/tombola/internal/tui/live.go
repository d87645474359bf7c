package tui

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A LiveView displays a session in a terminal. Lasting events scroll as plain
// lines, and below them the seats and the board are redrawn in place.
type LiveView struct {
	plain   PlainPrinter
	program *tea.Program
	exited  chan struct{} // closed once err is set
	err     error
}

const frameInterval = 80 * time.Millisecond

// NewLiveView starts the view of console's session, and sets console.Printer. The
// view also calls console.Exit when the user presses Ctrl-C.
func NewLiveView(ctx context.Context, plain PlainPrinter, console *Console) *LiveView {
	session := console.Session
	view := &LiveView{plain: plain, exited: make(chan struct{})}
	model := &screenModel{ctx: ctx, status: seatStatus{session: session}, renderer: plain.Renderers[session.Charter().Game], console: console, width: 80, height: 24}
	console.Handler, console.Printer = console.Mode.SelectHandler(model.renderer), PlainPrinter{Out: &model.replies}
	view.program = tea.NewProgram(model, tea.WithOutput(plain.Out), tea.WithoutSignalHandler())
	go func() {
		defer close(view.exited)
		_, view.err = view.program.Run()
		if view.err != nil {
			console.Exit()
		}
	}()
	return view
}

// Print implements [Printer]. It skips the events whose content is on the board.
func (v *LiveView) Print(_ time.Time, event game.Event) error {
	var lines []string
	switch event := event.(type) {
	case game.Report:
		lines = formatVerdict(event)
	case bingo.Dealt:
		lines = formatCut(event.Cut)
	case game.Conviction, game.Elected, game.Ended, game.AuditResult, Notice,
		game.MembershipChange, game.Departed, game.Removed, game.Refused, game.ContinueRefused:
		lines = v.plain.formatEvent(event)
	}
	if len(lines) > 0 {
		v.program.Send(tea.Println(strings.Join(lines, "\n"))())
	}
	return nil
}

// Close renders a last frame, which stays on the screen, and restores the terminal.
func (v *LiveView) Close() error {
	v.program.Send(lastFrameMsg{})
	<-v.exited
	if errors.Is(v.err, tea.ErrInterrupted) {
		return nil
	}
	return v.err
}
