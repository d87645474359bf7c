package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node"
)

const cutCommandName = "cut"

var errNoInputForRoll = errors.New("the dice must be rolled, and standard input has ended, so nobody can type cut DIGITS; " +
	"run the same command in a terminal, or pipe it a cut line for each roll")

// parseRoll returns the digits of argument, which spaces and commas may separate.
func parseRoll(argument string) (digits string, err error) {
	digits = strings.Join(strings.FieldsFunc(width.Fold.String(argument), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), "")
	if err := dealing.CheckCutDigits(digits); err != nil {
		return "", fmt.Errorf("%w; type cut and what each die shows, as in: cut 3 1 4 1 5 6 2 6", err)
	}
	return digits, nil
}

// findUncutCode returns the code of the deck whose dice are due, or "".
func findUncutCode(snapshot game.Snapshot[game.State]) string {
	state, isBingo := snapshot.State.(*bingo.State)
	if !isBingo || state.LatestRound == nil || state.LatestRound.Cut.UncutDeck == nil {
		return ""
	}
	return state.LatestRound.Cut.Code
}

// mayNeedDice reports whether the session has a seat at a table with an audience
// cut. A cut by phones also needs dice, after its redeals.
func (c *Console) mayNeedDice() bool {
	state, isBingo := c.Session.Snapshot().State.(*bingo.State)
	return isBingo && state.Settings.CutMethod != dealing.NoCut && c.Session.Nick() != ""
}

func (c *Console) listSessions() []*node.Session {
	return append([]*node.Session{c.Session}, c.OtherSessions...)
}

// findCutter returns the user's session that can enter the roll for the displayed deck now, or nil.
func (c *Console) findCutter() *node.Session {
	code := findUncutCode(c.Session.Snapshot())
	for _, session := range c.listSessions() {
		snapshot := session.Snapshot()
		isCaller := snapshot.IsSeated && snapshot.Players[snapshot.Seat].Role == game.RoleCaller
		if isCaller && !snapshot.NeedsSync && code != "" && findUncutCode(snapshot) == code {
			return session
		}
	}
	return nil
}

func (c *Console) runCut(ctx context.Context, argument string) error {
	snapshot := c.Session.Snapshot()
	if state, isBingo := snapshot.State.(*bingo.State); !isBingo || state.Settings.CutMethod == dealing.NoCut {
		return errors.New("dice cut no deck at this table; for that, open a bingo table with --cut dice")
	}
	digits, err := parseRoll(argument)
	if err != nil {
		return err
	}
	code, cutter := findUncutCode(snapshot), c.findCutter()
	switch {
	case code == "":
		return bingo.ErrCutNotDue
	case cutter == nil && snapshot.NeedsSync:
		return game.ErrNeedsSync
	case cutter == nil:
		return fmt.Errorf("%w; give the digits to %s", bingo.ErrNotCaller, findCallerNick(snapshot.TableState))
	}
	defer cutter.Step() // signs the roll before a later `leave` can preempt it
	return cutter.SubmitCommand(ctx, bingo.CutDeck{Digits: digits, Code: code})
}

// queueCut queues a valid cut line until the dice are due.
func (r *commandReader) queueCut(line, argument string) error {
	if _, err := parseRoll(argument); err != nil {
		return err
	}
	r.queued = append(r.queued, line)
	if code := findUncutCode(r.Session.Snapshot()); len(r.queued) == 1 && (code == "" || code == r.cutCode) {
		return printNotice(r.Printer, "The cut waits for the deck's code. Only dice that are rolled after the code is shown keep the seats from choosing the draw.")
	}
	return nil
}

// executeQueuedCuts enters one queued roll for each deck whose dice are due, and runs the
// commands behind it. It reports whether more lines may need to be executed.
func (r *commandReader) executeQueuedCuts(ctx context.Context) bool {
	for ctx.Err() == nil {
		snapshot := r.Session.Snapshot()
		code := findUncutCode(snapshot)
		isDue := code != "" && code != r.cutCode
		isUsersTurn := isDue && r.findCutter() != nil
		if len(r.queued) == 0 {
			if isUsersTurn && r.lines == nil && !r.HasPage {
				r.Session.Stop(errNoInputForRoll)
				return false
			}
			return true
		}
		line := r.queued[0]
		command, _, _ := findTableCommand(line)
		isCut := command.name == cutCommandName
		// A lone seat that is not the caller gets an error when the dice are due.
		isRejected := isDue && len(r.OtherSessions) == 0 && !snapshot.NeedsSync
		if isCut && !isUsersTurn && !isRejected && !snapshot.IsDone {
			return true
		}
		r.queued = slices.Delete(r.queued, 0, 1)
		if isCut && snapshot.IsDone {
			continue
		}
		err := r.executeLine(ctx, line)
		if isCut && err == nil {
			r.cutCode = code
		}
		r.reportError(ctx, err)
	}
	return false
}
