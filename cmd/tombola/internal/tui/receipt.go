package tui

import (
	"cmp"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
)

func formatReceiptEvent(e game.Event) []string {
	switch e := e.(type) {
	case *receipt.Report:
		lines := []string{fmt.Sprintf("Receipt of %s at table %s: %s.", cmp.Or(e.Guest, "a guest"), cmp.Or(e.TableName, "(unnamed)"), FormatCount(len(e.Rounds), "round"))}
		if !e.IsCrossChecked {
			lines = append(lines, "A receipt alone shows neither whose key signed it nor that the room played these rounds. Compare the codes, or add the transcript.")
		}
		return lines
	case receipt.RoundReport:
		return formatReceiptRound(e)
	}
	return nil
}

func formatReceiptRound(round receipt.RoundReport) []string {
	lines := []string{fmt.Sprintf("Round %d: %s.", round.Number, round.Status)}
	signer := cmp.Or(round.Nick, fmt.Sprintf("key %.16s", round.SeatID))
	for _, line := range formatCut(bingo.CutSummary{Method: round.Method, Code: round.Code, Digits: round.Digits, PhoneCount: round.PhoneCount}) {
		lines = append(lines, "  "+line)
	}
	if round.IsAttested {
		lines = append(lines, fmt.Sprintf("  Signed by %s for %s.", signer, round.Guest))
	}
	participation := "  The phone says that it took no part in this cut"
	if round.HasCut {
		participation = "  The phone says that it took part in this cut"
	}
	if round.IsUnshown {
		participation += ", but did not show the round"
	}
	if round.RedealCount > 0 {
		participation += ", and counts " + FormatCount(round.RedealCount, "redeal")
	}
	if round.Code != "" {
		lines = append(lines, participation+".")
	} else if round.RedealCount > 0 {
		lines = append(lines, "  The phone counts "+FormatCount(round.RedealCount, "redeal")+".")
	}
	for _, finding := range round.Findings {
		source := "The phone's word"
		if finding.IsSigned {
			source = "Signed evidence against " + signer
		} else if !finding.Kind.IsFailure() {
			source = "Not verified"
		}
		lines = append(lines, fmt.Sprintf("  %s: (%s) %s.", source, finding.Kind, finding.Detail))
	}
	return lines
}
