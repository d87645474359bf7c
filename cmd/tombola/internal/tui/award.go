package tui

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game/bingo"
)

// formatAwards returns how the awards of v differ from its winners, and their jackpots.
func formatAwards(v *bingo.Verdict) (lines []string) {
	if v.IsCancelled {
		return []string{formatCancellation(v.CancelReason)}
	}
	if len(v.FurtherBalls) > 0 {
		lines = append(lines, "Further balls: "+formatNumbers(v.FurtherBalls))
	}
	for index, award := range v.Awards {
		prize := v.Prizes[index].Prize
		for _, passed := range award.PassedOver {
			lines = append(lines, formatPassOver(prize, passed.Holder, passed.Index, passed.IsConvicted))
		}
		if len(award.PassedOver) > 0 && award.Ball != 0 {
			lines = append(lines, fmt.Sprintf("Awarded to %s: %s on %s.", joinNames(award.Holders), prize.Pattern.Name, bingo.FormatCall(award.Ball, v.ListCalledBalls())))
		}
		if award.HasJackpot {
			lines = append(lines, formatJackpot(prize, award.Holders))
		}
	}
	return lines
}

// formatResult returns the pass-overs, awards and cancellation of a round so far.
func formatResult(result *bingo.Result) (lines []string) {
	for _, prize := range result.Prizes {
		for _, passed := range prize.PassedOver {
			lines = append(lines, formatPassOver(prize.Prize, passed.Holder, passed.Index, passed.IsConvicted))
		}
		if prize.Ball > 0 {
			lines = append(lines, formatPrize(prize.AwardedPrize, prize.Number))
		}
		if prize.HasJackpot {
			lines = append(lines, formatJackpot(prize.Prize, prize.Winners))
		}
	}
	if result.CancelReason != "" {
		lines = append(lines, formatCancellation(result.CancelReason))
	}
	return lines
}

func formatPassOver(prize bingo.Prize, holder string, ticketIndex int, isConvicted bool) string {
	cause := "by the caller"
	if isConvicted {
		cause = "as a convicted cheat"
	}
	return fmt.Sprintf("Passed over for %s, %s: %s, with ticket %d.", prize.Pattern.Name, cause, holder, ticketIndex+1)
}

func formatJackpot(prize bingo.Prize, holders []string) string {
	return fmt.Sprintf("Jackpot for %s: %s, for %s within %s.", joinNames(holders), prize.Jackpot, prize.Pattern.Name, FormatCount(prize.JackpotCalls, "call"))
}

func formatCancellation(reason string) string {
	return fmt.Sprintf("The caller cancelled the round (%s). No prize is awarded.", reason)
}
