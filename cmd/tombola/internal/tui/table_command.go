package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node"
)

// A tableCommand is a typed command that is no move or bet.
type tableCommand struct {
	name        string
	parameter   string // "NICK", "DIGITS" or ""
	description string
	// isOrdered keeps the command behind the game's lines that were piped before it.
	isOrdered bool
	appliesTo func(table game.TableState) bool // nil for cut, which depends on the game's state
	run       func(c *Console, ctx context.Context, argument string) error
}

// listTableCommands returns the commands in the order in which they are displayed.
func listTableCommands() []tableCommand {
	return []tableCommand{
		{
			name: "start", description: "opener: begin with the seats that are taken",
			appliesTo: func(t game.TableState) bool { return t.CanStartEarly }, run: (*Console).runStart,
		},
		{
			name: "admit", parameter: "NICK", description: "opener: give an applicant a seat",
			appliesTo: func(t game.TableState) bool {
				return t.IsOwner && slices.ContainsFunc(t.Applicants, func(a game.Application) bool { return a.NeedsApproval })
			},
			run: (*Console).runAdmit,
		},
		{
			name: "remove", parameter: "NICK", description: "opener: free a seat from the next round (dice: after the open bets), or refuse an applicant",
			appliesTo: func(t game.TableState) bool {
				hasFixedSeats := t.HasRoster && t.Charter.Game == chess.Name
				hasOtherSeat := slices.ContainsFunc(t.Players, func(p game.PlayerInfo) bool {
					return p.Seat != t.Seat+1 && p.Status != "left" && p.Status != "removed"
				})
				return t.IsOwner && (hasOtherSeat || len(t.Applicants) > 0) && !hasFixedSeats
			},
			run: (*Console).runRemove,
		},
		{
			name: cutCommandName, parameter: "DIGITS", description: "bingo caller: enter the roll of the dice, at least 8 digits",
			run: (*Console).runCut,
		},
		{
			name: "continue", description: "go on without missing seats, without a sync, or with new seats",
			appliesTo: func(t game.TableState) bool {
				return t.MissingNicks != nil || t.NeedsConsent || t.Connectivity == game.AwaitingSync
			},
			run: (*Console).runContinue,
		},
		{
			name: "end", description: "opener: end the table after this round (dice: the open bets), or call it off", isOrdered: true,
			appliesTo: func(t game.TableState) bool { return t.IsOwner && !t.IsEnding }, run: (*Console).runEnd,
		},
		{
			name: "leave", description: "give up the seat and exit; a chess player resigns", isOrdered: true,
			appliesTo: func(game.TableState) bool { return true }, run: (*Console).runLeave,
		},
		{
			name: "help", description: "list these commands",
			appliesTo: func(game.TableState) bool { return true }, run: (*Console).runHelp,
		},
	}
}

// findTableCommand returns the command that the first word of line names, and the rest of line.
func findTableCommand(line string) (command tableCommand, argument string, isFound bool) {
	words := strings.Fields(line)
	for _, command := range listTableCommands() {
		if len(words) > 0 && strings.EqualFold(words[0], command.name) {
			return command, strings.Join(words[1:], " "), true
		}
	}
	return tableCommand{}, "", false
}

func (c tableCommand) formatUsage() string { return strings.TrimSpace(c.name + " " + c.parameter) }

// allowsCommand reports whether the console's mode has command.
func (c *Console) allowsCommand(command tableCommand) bool {
	return c.Mode != CutInput || command.name == cutCommandName || command.name == "help"
}

// formatApplicableCommands lists the commands that apply in snapshot.
func (c *Console) formatApplicableCommands(snapshot game.Snapshot[game.State]) string {
	var usages []string
	for _, command := range listTableCommands() {
		var isApplicable bool
		if command.name == cutCommandName {
			isApplicable = c.findCutter() != nil
		} else {
			isApplicable = command.appliesTo(snapshot.TableState)
		}
		if isApplicable && c.allowsCommand(command) {
			usages = append(usages, command.formatUsage())
		}
	}
	return joinNames(usages)
}

// A Console executes the lines that a session's user types or pipes.
type Console struct {
	Session *node.Session
	Mode    InputMode
	// OtherSessions are the seats, in a demo, for which the user also rolls the dice.
	OtherSessions []*node.Session
	// HasPage means that the user can also enter a roll on the node's page.
	HasPage bool
	// Handler executes the lines that are no table command. It is nil if the
	// user does not play the game by typing.
	Handler InputHandler
	// Printer receives the replies.
	Printer Printer
	// Exit is called when the seat has left.
	Exit context.CancelFunc
}

// executeLine runs line as a table command, or else passes it to the game.
func (c *Console) executeLine(ctx context.Context, line string) error {
	command, argument, isFound := findTableCommand(line)
	isFound = isFound && c.allowsCommand(command)
	switch {
	case isFound && command.parameter == "NICK" && argument == "":
		return fmt.Errorf("%s needs a nick: type %s", command.name, command.formatUsage())
	case isFound && command.parameter == "" && argument != "":
		return fmt.Errorf("%s takes no argument, got %.40q", command.name, argument)
	case isFound:
		return command.run(c, ctx, argument)
	}
	snapshot := c.Session.Snapshot()
	if c.Handler == nil || snapshot.NeedsSync || !snapshot.HasRoster {
		return fmt.Errorf("%.40q is not a command now; type one of: %s", line, c.formatApplicableCommands(snapshot))
	}
	return c.Handler.HandleLine(ctx, c.Session, line)
}

// submitAndReply submits command, and prints reply if it is accepted.
func (c *Console) submitAndReply(ctx context.Context, command game.Command, reply string) error {
	if err := c.Session.SubmitCommand(ctx, command); err != nil {
		return err
	}
	return printNotice(c.Printer, reply)
}

func (c *Console) runStart(ctx context.Context, _ string) error {
	return c.submitAndReply(ctx, game.StartEarly{}, "The table begins with the seats that are taken.")
}

func (c *Console) runAdmit(ctx context.Context, nick string) error {
	return c.submitAndReply(ctx, game.AdmitApplicant{Nick: nick}, nick+selectSeatChangeTexts(c.Session.Charter().Game).admissionSuffix)
}

func (c *Console) runRemove(ctx context.Context, nick string) error {
	return c.submitAndReply(ctx, game.RemoveSeat{Nick: nick}, "Removing "+nick+".")
}

func (c *Console) runContinue(ctx context.Context, _ string) error {
	table := c.Session.Snapshot()
	switch {
	case table.NeedsSync || table.NeedsConsent:
		return c.Session.SubmitCommand(ctx, game.Continue{})
	case !table.IsOwner:
		return fmt.Errorf("this seat has nothing to confirm, and %w for missing seats", game.ErrNotOpener)
	}
	return c.submitAndReply(ctx, game.Continue{}, "The table goes on without the missing seats, unless a majority answers now.")
}

func (c *Console) runEnd(ctx context.Context, _ string) error {
	if !c.Session.Snapshot().HasRoster {
		return c.Session.SubmitCommand(ctx, game.EndSeries{})
	}
	return c.submitAndReply(ctx, game.EndSeries{}, selectSeatChangeTexts(c.Session.Charter().Game).endReply)
}

// runLeave returns at once, because a departure can wait for other seats. The
// departure outlasts ctx, which ends with the input.
func (c *Console) runLeave(ctx context.Context, _ string) error {
	go func() {
		_ = c.Session.Depart(context.WithoutCancel(ctx)) // it fails only if the session has stopped
		c.Exit()
	}()
	return nil
}

func (c *Console) runHelp(context.Context, string) error {
	var lines []string
	for _, command := range listTableCommands() {
		if c.allowsCommand(command) {
			lines = append(lines, fmt.Sprintf("  %-12s %s", command.formatUsage(), command.description))
		}
	}
	snapshot := c.Session.Snapshot()
	lines = append(lines, "These apply now: "+c.formatApplicableCommands(snapshot)+".")
	for _, line := range lines {
		if err := printNotice(c.Printer, line); err != nil {
			return err
		}
	}
	return nil
}
