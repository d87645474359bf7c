package tui

import "charm.land/lipgloss/v2"

// The styles use the terminal's own palette, so they suit any theme, and none
// carries its meaning by colour alone.
var (
	bold      = lipgloss.NewStyle().Bold(true)
	faint     = lipgloss.NewStyle().Faint(true)
	highlight = lipgloss.NewStyle().Bold(true).Foreground(lipgloss.Green)
	alert     = lipgloss.NewStyle().Bold(true).Foreground(lipgloss.Red)
	boxed     = lipgloss.NewStyle().Border(lipgloss.RoundedBorder()).BorderForeground(lipgloss.BrightBlack)
)

// layOutBlocks arranges blocks in rows of at most width columns. It omits the
// rows after the first that exceed height, and returns the count of blocks shown.
func layOutBlocks(blocks []string, width, height int) (grid string, shownCount int) {
	var rows []string
	for shownCount < len(blocks) {
		row, blockCount := blocks[shownCount], 1
		for ; shownCount+blockCount < len(blocks); blockCount++ {
			widerRow := lipgloss.JoinHorizontal(lipgloss.Top, row, " ", blocks[shownCount+blockCount])
			if lipgloss.Width(widerRow) > width {
				break
			}
			row = widerRow
		}
		height -= lipgloss.Height(row)
		if height < 0 && shownCount > 0 {
			break
		}
		rows = append(rows, row)
		shownCount += blockCount
	}
	return lipgloss.JoinVertical(lipgloss.Left, rows...), shownCount
}
