package tui

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
)

// maxQueuedLines bounds how far the input is read ahead of the game.
const maxQueuedLines = 4096

// A LineInput is the lines of a script or a pipe, which successive sessions can read.
type LineInput struct {
	mu     sync.Mutex    // held by the one reader
	lines  <-chan string // nil after the end of the input
	queued []string      // the game's lines, and the ordered commands behind them
}

// A commandReader executes a [LineInput] at one session.
type commandReader struct {
	*Console
	*LineInput
	printedPrompt string // "" once a line has answered it
	cutCode       string // of the last deck that a line has cut
}

// ReadCommands executes the lines of input until that ends, ctx is done or the
// session stops. A table command runs at once. Any other line is queued until the
// game expects input, as is `cut`, and `leave` and `end` stay behind the lines that are queued.
// If the table never begins, the queue is kept for the next.
func (c *Console) ReadCommands(ctx context.Context, input *LineInput) {
	input.mu.Lock()
	defer input.mu.Unlock()
	defer func() {
		if c.Session.Snapshot().HasRoster {
			input.queued = nil
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := commandReader{Console: c, LineInput: input}
	var changed <-chan struct{}
	if c.Handler != nil || c.mayNeedDice() {
		changed = c.watchChanges(ctx)
	}
	for r.executeQueuedLines(ctx) {
		lines := r.lines
		if len(r.queued) >= maxQueuedLines {
			lines = nil
		}
		select {
		case line, isOpen := <-lines:
			r.receiveLine(ctx, line, isOpen)
			for len(r.lines) > 0 && len(r.queued) < maxQueuedLines {
				r.receiveLine(ctx, <-r.lines, true)
			}
		case _, isRunning := <-changed:
			if !isRunning {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// NewLineInput starts to read the lines of in that are not blank.
func NewLineInput(in io.Reader) *LineInput {
	lines := make(chan string, maxQueuedLines)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			if line := strings.TrimSpace(strings.TrimPrefix(scanner.Text(), "\ufeff")); line != "" {
				lines <- line
			}
		}
	}()
	return &LineInput{lines: lines}
}

// watchChanges returns a channel that is ready after each change of a session,
// and closed when they have stopped.
func (c *Console) watchChanges(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	var watching sync.WaitGroup
	for _, session := range c.listSessions() {
		watching.Go(func() {
			for range session.WatchState[game.State](ctx) {
				select {
				case changed <- struct{}{}:
				default:
				}
			}
		})
	}
	go func() {
		watching.Wait()
		close(changed)
	}()
	return changed
}

// receiveLine executes or queues line. isOpen is false at the end of the input.
func (r *commandReader) receiveLine(ctx context.Context, line string, isOpen bool) {
	command, argument, isCommand := findTableCommand(line)
	isRepeated := slices.ContainsFunc(r.queued, func(queued string) bool { return strings.EqualFold(queued, line) })
	switch {
	case !isOpen:
		r.lines = nil
	case !isCommand && r.Handler != nil:
		r.queued = append(r.queued, line)
	case command.name == cutCommandName && r.mayNeedDice():
		r.reportError(ctx, r.queueCut(line, argument))
	case command.isOrdered && r.allowsCommand(command) && len(r.queued) > 0 && !isRepeated:
		r.queued = append(r.queued, line)
		_ = printNotice(r.Printer, "The command "+command.name+" runs after the lines before it. Type it again to run it now.")
	default:
		r.reportError(ctx, r.executeLine(ctx, line))
	}
}

// executeQueuedLines prints each prompt of the game, and answers it with a queued
// line. It reports whether more lines may need to be executed.
func (r *commandReader) executeQueuedLines(ctx context.Context) bool {
	if r.mayNeedDice() {
		return r.executeQueuedCuts(ctx)
	}
	if r.Handler == nil {
		return r.lines != nil
	}
	for ctx.Err() == nil {
		snapshot := r.Session.Snapshot()
		prompt := formatPrompt(r.Handler, snapshot)
		if prompt != "" && prompt != r.printedPrompt && printNotice(r.Printer, prompt) != nil {
			return false
		}
		r.printedPrompt = prompt
		if len(r.queued) == 0 || (prompt == "" && !snapshot.IsDone) {
			return r.lines != nil || prompt == ""
		}
		line := r.queued[0]
		r.queued, r.printedPrompt = r.queued[1:], ""
		if _, _, isCommand := findTableCommand(line); isCommand || !snapshot.IsDone {
			if err := r.executeLine(ctx, line); errors.Is(err, dice.ErrChangingSeats) {
				r.queued = slices.Insert(r.queued, 0, line) // for the next prompt
			} else {
				r.reportError(ctx, err)
			}
			r.Session.Step() // signs a move before a later `leave` can preempt it
		}
	}
	return false
}

// reportError prints err, unless it is nil or ctx is done.
func (r *commandReader) reportError(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		_ = printNotice(r.Printer, formatSentence(err.Error())) // the event stream reports a failed output
	}
}
