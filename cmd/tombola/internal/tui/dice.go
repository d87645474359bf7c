package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/node"
)

// maxOwnBetRows limits the user's recent bets on the board.
const maxOwnBetRows = 6

type diceRenderer struct {
	includeHistory bool
	details        []string // the output of `pays` or `check`, displayed until the next input line
	hasBoard       bool     // RenderBoard displays details; otherwise the prompt does
}

// FormatEvent implements [Renderer].
func (d *diceRenderer) FormatEvent(e game.Event) (lines []string) {
	switch e := e.(type) {
	case dice.Began:
		lines = []string{e.Caller + " is the house, and its key is proved to give each bet one result.", formatDiceSettings(&e.Settings)}
		if len(e.Witnesses) > 0 {
			lines = append(lines, "Witnesses: "+joinNames(e.Witnesses)+".")
		}
	case dice.Record:
		lines = []string{formatBetRecord(e)}
	case dice.LastCall:
		lines = []string{e.House + " is closing the table."}
	case dice.Left:
		lines = []string{e.Nick + " leaves."}
		if e.Absent {
			lines = []string{e.Nick + " is closed out as absent."}
		}
	case *dice.Verdict:
		if d.includeHistory {
			for _, bet := range e.Bets {
				lines = append(lines, formatBetRecord(bet))
			}
		}
	}
	return lines
}

func formatDiceSettings(s *dice.Settings) string {
	return fmt.Sprintf("Stakes are %d to %d of %d chips. Returns: %s.", s.MinStake, s.MaxStake, s.Chips, s.Pays.FormatReturns())
}

func formatBetRecord(r dice.Record) string {
	return fmt.Sprintf("%s, bet %d: %d on %s: %s. Pays %d, leaving %d.", r.Player, r.Index, r.Stake, r.Wager, formatOutcome(r), r.Payout, r.Balance)
}

func formatOutcome(r dice.Record) string {
	switch {
	case r.Forfeit == dice.Withheld:
		return "forfeit, the answer was withheld"
	case r.Forfeit == dice.Forged:
		return "forfeit, the signature was false"
	case r.Game == wager.Dice:
		return "rolled " + r.Outcome
	}
	return r.Outcome
}

// RenderBoard implements [Renderer].
func (d *diceRenderer) RenderBoard(snapshot game.Snapshot[game.State], width, height int) string {
	d.hasBoard = true
	if d.details != nil && !snapshot.IsDone {
		return "\n" + lipgloss.NewStyle().MaxWidth(width).MaxHeight(max(1, height)).Render(strings.Join(d.details, "\n"))
	}
	state := snapshot.State.(dice.State)
	lines := []string{"", faint.Render(lipgloss.NewStyle().Width(width).Render(formatDiceSettings(&state.Settings)))}
	if state.IsChangingSeats {
		lines = append(lines, highlight.Render("Betting is paused while the seats change. Balances carry over."))
	}
	countFreeRows := func() int { return height - lipgloss.Height(strings.Join(lines, "\n")) }
	others, ownBets := state.Players, ""
	if state.Own != nil {
		others = slices.DeleteFunc(slices.Clone(others), func(p dice.PlayerSummary) bool { return p.Seat == state.Own.Seat })
		ownBets = renderOwnBets(state.Own, min(maxOwnBetRows, max(1, countFreeRows()-4-min(len(others), 4))))
	}
	lines = append(lines, ownBets)
	for index, player := range others {
		if remainingCount := len(others) - index; remainingCount > 1 && countFreeRows() < 2 {
			lines = append(lines, faint.Render("and "+FormatCount(remainingCount, "more player")))
			break
		}
		lines = append(lines, renderDicePlayer(player))
	}
	return lipgloss.NewStyle().MaxWidth(width).Render(strings.Join(lines, "\n"))
}

// renderOwnBets draws the balance, the open bet and up to maxBetCount decided bets.
func renderOwnBets(s *dice.PlayerSummary, maxBetCount int) string {
	rows := []string{bold.Render(fmt.Sprintf("You have %d chips.", s.Chips))}
	if s.Open != nil {
		rows = append(rows, fmt.Sprintf("%3d  %s", s.Open.Index, formatBetRow(*s.Open, "", "...")))
	}
	for _, r := range s.Recent[:min(len(s.Recent), maxBetCount)] {
		rows = append(rows, fmt.Sprintf("%3d  %s", r.Index, renderRecordRow(r)))
	}
	return boxed.Padding(0, 1).Render(strings.Join(rows, "\n"))
}

func formatBetRow(p dice.Placed, gain, outcome string) string {
	return fmt.Sprintf("%5s  %-20s %3d on %s", gain, outcome, p.Stake, p.Wager)
}

func renderRecordRow(r dice.Record) string {
	gain := fmt.Sprintf("%+5d", r.Payout-r.Stake)
	if r.Payout > r.Stake {
		gain = highlight.Render(gain)
	}
	return formatBetRow(r.Placed, gain, formatOutcome(r))
}

func renderDicePlayer(s dice.PlayerSummary) string {
	line := fmt.Sprintf("%s %6d chips  ", lipgloss.NewStyle().Inline(true).Width(10).MaxWidth(10).Render(s.Nick), s.Chips)
	switch {
	case s.IsOut:
		return line + faint.Render("out after "+FormatCount(s.Bets, "bet"))
	case s.Open != nil:
		return line + formatBetRow(*s.Open, "", "...")
	case len(s.Recent) > 0:
		return line + renderRecordRow(s.Recent[0])
	}
	return line
}

// FormatPrompt implements [InputHandler].
func (d *diceRenderer) FormatPrompt(snapshot game.Snapshot[game.State]) string {
	var prompt string
	switch state := snapshot.State.(dice.State); {
	case state.CanClose:
		prompt = "You are the house, and bets are answered by themselves. Type close to end the table."
	case state.CanBet:
		prompt = "Bet, as in: 10 under 50, 5 red, 1 17, 2 slots. Or type pays, check or leave."
	default:
		return ""
	}
	if d.details != nil && !d.hasBoard {
		return strings.Join(strings.Fields(strings.Join(d.details, "; ")), " ") + ". " + prompt
	}
	return prompt
}

// HandleLine implements [InputHandler].
func (d *diceRenderer) HandleLine(ctx context.Context, session *node.Session, line string) (err error) {
	word, argument, _ := strings.Cut(strings.Join(strings.Fields(strings.ToLower(line)), " "), " ")
	d.details = nil
	switch state := session.Snapshot().State.(dice.State); {
	case word == "pays":
		d.details = formatPayTables(&state.Settings.Pays)
		return nil
	case state.IsHouse && word == "close":
		return session.SubmitCommand(ctx, dice.CloseTable{})
	case state.IsHouse:
		return errors.New("the house places no bets; type close or pays")
	case state.Own == nil:
		return errors.New("only a player bets, and this node has no player's seat")
	case word == "check":
		d.details, err = recomputeOwnBet(session, state.Own, argument)
		return err
	}
	stake, err := strconv.ParseInt(word, 10, 64)
	wagerName := strings.TrimPrefix(argument, "on ")
	if err != nil || wagerName == "" {
		return fmt.Errorf("%.40q is not a bet; type a stake and then a wager, as in 5 red", line)
	}
	return session.SubmitCommand(ctx, dice.PlaceBet{Wager: wagerName, Stake: wager.Chips(stake)})
}

// recomputeOwnBet returns a line for each step of own's bet with the decimal index
// indexText, or of its last bet if indexText is empty.
func recomputeOwnBet(session *node.Session, own *dice.PlayerSummary, indexText string) (lines []string, err error) {
	betIndex := own.Bets
	if indexText != "" {
		betIndex, err = strconv.Atoi(indexText)
	}
	if err != nil || betIndex == 0 {
		return nil, fmt.Errorf("check takes the number of a bet that you have made, or shows the last; you have made %d", own.Bets)
	}
	steps, err := session.RunQuery(dice.QueryBetSteps(own.Seat, betIndex))
	for _, s := range steps {
		if len(s.Value) > 64 {
			s.Value = s.Value[:61] + "..."
		}
		lines = append(lines, fmt.Sprintf("%-10s %s", s.Name, s.Value))
	}
	return lines, err
}

func formatPayTables(p *wager.Pays) []string {
	lines := []string{
		"Returns   " + p.FormatReturns(),
		"Prizes    are times the stake, and include it",
		fmt.Sprintf("Dice      under N, from 2 to %d, pays %d/(N-1), rounded down", wager.Faces, p.Dice),
		fmt.Sprintf("Roulette  17 pays %d, 17 20 pays %d, 1 2 3 pays %d, 1 2 4 5 pays %d, six pay %d", p.Roulette[1], p.Roulette[2], p.Roulette[3], p.Roulette[4], p.Roulette[6]),
		fmt.Sprintf("          dozen 1-3, column 1-3 pay %d; red black odd even low high pay %d", p.Roulette[12], p.Roulette[18]),
	}
	rows := []string{"Slots           ", "          stops ", "          two   ", "          three "}
	for i, s := range p.Slots {
		for row, cell := range []string{wager.Symbols[i], fmt.Sprint(s.Stops), fmt.Sprint(s.Two), fmt.Sprint(s.Three)} {
			rows[row] += fmt.Sprintf("%8s", cell)
		}
	}
	return append(lines, rows...)
}
