package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

type bingoRenderer struct{ includeHistory bool }

// maxListedTickets limits the tickets that are printed or drawn.
const maxListedTickets = wire.MaxSeats

// FormatEvent implements [Renderer].
func (b bingoRenderer) FormatEvent(e game.Event) []string {
	switch e := e.(type) {
	case bingo.Began:
		line := fmt.Sprintf("Round %d: %s begins the deal", e.Round, e.Caller)
		if len(e.LeftOut) > 0 {
			line += ", without " + joinNames(e.LeftOut)
		}
		return []string{line + "."}
	case bingo.CutDue:
		return []string{fmt.Sprintf("Round %d: the deck is fixed, and its code is %s.", e.Round, e.Code), "The caller must now " + rollInstruction}
	case bingo.Dealt:
		return slices.Concat([]string{"Every shuffle is proved, and the deal is final."}, formatCut(e.Cut), formatTickets(e.Tickets))
	case bingo.Ball:
		return []string{fmt.Sprintf("Ball %d: %d", e.Index, e.Number)}
	case bingo.Won:
		return []string{formatPrize(e.AwardedPrize, e.Number)}
	case *bingo.Verdict:
		return b.formatVerdictDetails(e)
	case TicketEvent:
		return []string{fmt.Sprintf("Round %d, ticket %d, of %s: %s", e.Round, e.Index+1, e.Holder, formatNumbers(e.Numbers))}
	}
	return formatReceiptEvent(e)
}

func (b bingoRenderer) formatVerdictDetails(v *bingo.Verdict) (lines []string) {
	if b.includeHistory {
		lines = formatCut(v.Cut)
	}
	if b.includeHistory && len(v.Tickets) > 0 {
		tickets := slices.Clone(v.Tickets)
		for index, t := range tickets {
			tickets[index].Holder = v.AppendHolder(t.Holder, t.Seat)
		}
		lines = slices.Concat(lines, formatTickets(tickets), []string{"Balls: " + formatNumbers(v.Balls)})
		for _, prize := range v.Prizes {
			lines = append(lines, formatPrize(prize, v.Balls[prize.Ball-1]))
		}
	}
	lines = append(lines, formatAwards(v)...)
	if b.includeHistory && len(v.LeftOut) > 0 {
		lines = append(lines, "The deal was made without "+joinNames(v.LeftOut)+".")
	}
	for _, d := range v.Dropped {
		switch line := "A deal that " + d.Caller + " began was dropped"; {
		case !d.Opened:
			lines = append(lines, line+" before anyone could foresee it.")
		case len(d.SilentGuests) > 0 && len(d.Unsealed) == 0:
			lines = append(lines, line+" after its cuts were opened; "+formatSilentGuests(d.SilentGuests)+".")
		case len(d.SilentGuests) > 0:
			lines = append(lines, line+" after its cuts were opened; "+formatSilentGuests(d.SilentGuests)+", and it lacked the seal of "+joinNames(d.Unsealed)+".")
		case len(d.Unsealed) > 0:
			lines = append(lines, line+" after its cuts were opened; it lacked the seal of "+joinNames(d.Unsealed)+".")
		default:
			lines = append(lines, line+" after its cuts were opened.")
		}
	}
	return lines
}

func formatTickets(tickets []bingo.Ticket) (lines []string) {
	for _, t := range tickets[:min(len(tickets), maxListedTickets)] {
		lines = append(lines, fmt.Sprintf("Ticket of %s: %s", t.Holder, formatNumbers(t.Numbers)))
	}
	if more := len(tickets) - maxListedTickets; more > 0 {
		lines = append(lines, fmt.Sprintf("And %s, which --json lists; audit --ticket NAME shows any.", FormatCount(more, "more ticket")))
	}
	return lines
}

func formatPrize(a bingo.AwardedPrize, number int) string {
	line := fmt.Sprintf("Bingo for %s: %s on call %d (ball %d)", joinNames(a.Winners), a.Pattern.Name, a.Ball, number)
	if a.Award != "" {
		line += ", for " + a.Award
	}
	return line + "."
}

func formatNumbers(list []int) string {
	var words []string
	for _, n := range list {
		if n != 0 {
			words = append(words, fmt.Sprint(n))
		}
	}
	return strings.Join(words, " ")
}

// RenderBoard implements [Renderer].
func (bingoRenderer) RenderBoard(snapshot game.Snapshot[game.State], width, height int) string {
	state := snapshot.State.(*bingo.State)
	round, format := state.CurrentRound, state.Settings.Format
	if len(round.Tickets) == 0 && snapshot.IsDone {
		return ""
	}
	if len(round.Tickets) == 0 {
		return "\n" + renderDealProgress(round.DealStep) + "\n" + renderPendingCut(round.Cut, width)
	}
	lines := []string{"", renderBalls(round.Balls, width)}
	for _, line := range formatResult(&round.Result) {
		lines = append(lines, highlight.Width(width).Render(line))
	}
	tickets := orderTickets(round.Tickets, width/(4*format.Columns()+3))
	var blocks []string
	for _, t := range tickets[:min(len(tickets), maxListedTickets)] {
		blocks = append(blocks, renderTicket(t, format, round.Draw))
	}
	grid, shownCount := layOutBlocks(blocks, width, height-len(lines)-1)
	lines = append(lines, grid)
	if hiddenCount := len(tickets) - shownCount; hiddenCount > 0 {
		lines = append(lines, faint.Render("and "+FormatCount(hiddenCount, "more ticket")))
	}
	return strings.Join(lines, "\n")
}

// orderTickets returns a copy of tickets with the user's own first. If there are
// more than rowCapacity, it sorts the others by MissingCount; otherwise all are
// visible, and they keep their positions between frames.
func orderTickets(tickets []bingo.TicketState, rowCapacity int) []bingo.TicketState {
	tickets = slices.Clone(tickets)
	if len(tickets) > rowCapacity {
		computeRank := func(t bingo.TicketState) int {
			if t.IsOwn {
				return -1
			}
			return t.MissingCount
		}
		slices.SortStableFunc(tickets, func(a, b bingo.TicketState) int { return computeRank(a) - computeRank(b) })
	} else if index := slices.IndexFunc(tickets, func(t bingo.TicketState) bool { return t.IsOwn }); index > 0 {
		tickets[0], tickets[index] = tickets[index], tickets[0]
	}
	return tickets
}

// renderDealProgress lists the steps of a deal, and marks current and those before it.
func renderDealProgress(current bingo.DealStep) string {
	var words []string
	for index, name := range []string{"begin", "keys", "shuffles", "seals", "agreement"} {
		switch step := bingo.DealStepBegin + bingo.DealStep(index); {
		case step < current:
			words = append(words, "✓ "+name)
		case step == current:
			words = append(words, bold.Render("▸ "+name))
		default:
			words = append(words, faint.Render("· "+name))
		}
	}
	return "Dealing:  " + strings.Join(words, "  ")
}

func renderBalls(balls []int, width int) string {
	if len(balls) == 0 {
		return "The deal is final. No ball yet."
	}
	last := len(balls) - 1
	line := fmt.Sprintf("Ball %d:  %s ", last+1, bold.Reverse(true).Render(fmt.Sprintf(" %d ", balls[last])))
	var before string
	for _, n := range slices.Backward(balls[:last]) {
		if lipgloss.Width(line)+len(before)+5 > width {
			break
		}
		before += fmt.Sprint(" ", n)
	}
	return line + faint.Render(before)
}

func renderTicket(t bingo.TicketState, format ticket.Format, draw ticket.Draw) string {
	digits := len(fmt.Sprint(format.Deck))
	var rows []string
	for row := range slices.Chunk(t.Numbers, format.Columns()) {
		var line strings.Builder
		for _, n := range row {
			switch {
			case n == 0:
				line.WriteString(faint.Render(fmt.Sprintf(" %*s ", digits, "·")))
			case draw[n] != 0:
				line.WriteString(highlight.Render(fmt.Sprintf("[%*d]", digits, n)))
			default:
				fmt.Fprintf(&line, " %*d ", digits, n)
			}
		}
		rows = append(rows, line.String())
	}
	box := boxed.Render(strings.Join(rows, "\n"))
	title := t.Holder
	if t.IsOwn {
		title = "Your ticket"
	}
	heading := fmt.Sprintf(" %s %s", bold.Render(title), faint.Render(fmt.Sprintf("%d to go", t.MissingCount)))
	return lipgloss.NewStyle().MaxWidth(max(lipgloss.Width(box), 22)).Render(heading) + "\n" + box
}
