package tui

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
)

const rollInstruction = "roll the dice and type cut DIGITS, with at least 8 digits."

// formatCut describes the audience cut of a final deal in one line, or in none if it has no cut.
func formatCut(cut bingo.CutSummary) []string {
	if cut.Code == "" {
		return nil
	}
	var line string
	switch {
	case cut.Method == string(dealing.CutByDice):
		line = "Cut by dice: " + cut.Digits
	case cut.PhoneCount == 0:
		line = "No phone cut the deck"
	default:
		line = "Cut by " + FormatCount(cut.PhoneCount, "phone")
	}
	if cut.RedealCount > 0 {
		line += ", after " + FormatCount(cut.RedealCount, "redeal")
	}
	return []string{line + ". Code " + cut.Code + "."}
}

func formatSilentGuests(guests []string) string {
	return "no answer came from the phone of " + joinNames(guests)
}

// renderPendingCut shows the redeals so far, and the code of a deck whose dice are due.
func renderPendingCut(cut bingo.CutState, width int) string {
	var lines []string
	if cut.RedealCount > 0 {
		line := FormatCount(cut.RedealCount, "redeal") + " in this round"
		if len(cut.SilentGuests) > 0 {
			line += "; " + formatSilentGuests(cut.SilentGuests)
		}
		lines = append(lines, line+".")
	}
	if cut.UncutDeck != nil {
		lines = append(lines, "The deck is fixed. Code "+bold.Render(cut.Code))
	}
	return lipgloss.NewStyle().Width(width).Render(strings.Join(lines, "\n"))
}

// formatCutStatus says who must roll the dice, or returns "" if they are not due.
func (c *Console) formatCutStatus(snapshot game.Snapshot[game.State]) string {
	switch {
	case findUncutCode(snapshot) == "":
		return ""
	case c.findCutter() != nil:
		return "Now " + rollInstruction
	}
	return fmt.Sprintf("Waiting for %s to roll the dice and enter the digits.", findCallerNick(snapshot.TableState))
}

func findCallerNick(table game.TableState) string {
	for _, player := range table.Players {
		if player.Role == game.RoleCaller {
			return player.Nick
		}
	}
	return "the caller"
}
