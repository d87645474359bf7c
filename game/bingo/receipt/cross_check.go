package receipt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A crossChecker compares a receipt's rounds with a transcript.
type crossChecker struct {
	*game.AuditResult
	nicksByID       map[game.SeatID]string
	verdictsByRound map[int]*bingo.Verdict
}

// CrossCheck compares each round with the audit of a transcript, whose Table must be set.
func (r *Report) CrossCheck(transcript *game.AuditResult) {
	r.IsCrossChecked = true
	table := crossChecker{AuditResult: transcript, nicksByID: transcript.Table.ListSeatNicks(), verdictsByRound: map[int]*bingo.Verdict{}}
	for _, report := range transcript.Reports {
		if verdict, isBingo := report.(*bingo.Verdict); isBingo {
			table.verdictsByRound[verdict.Round] = verdict
		}
	}
	for index := range r.Rounds {
		table.checkRound(&r.Rounds[index])
	}
}

// isConflicting reports whether neither list of balls is a prefix of the other.
func isConflicting(a, b []int) bool {
	commonCount := min(len(a), len(b))
	return !slices.Equal(a[:commonCount], b[:commonCount])
}

func (c *crossChecker) checkRound(round *RoundReport) {
	if round.IsAttested {
		round.Nick = c.nicksByID[game.SeatID(round.SeatID)]
	}
	if round.IsAttested && round.Nick == "" {
		for index := range round.Findings {
			round.Findings[index].IsSigned = false
		}
		round.addFinding(UnknownSigner, false, fmt.Sprintf("key %.16s, which signed the record, has no seat in the transcript", round.SeatID))
	}
	kind, detail := c.compareRound(round)
	if kind == PrivateGame && (c.Status == game.AuditForked || len(c.OtherRosters) > 0) {
		// An honest seat may have signed what another branch played.
		kind, detail = NotInTranscript, detail+"; the table has forked, so it may be of another branch"
	}
	if kind != "" {
		round.addFinding(kind, kind == PrivateGame && round.Nick != "", detail)
		return
	}
	if verdict := c.verdictsByRound[round.Number]; !round.HasFinding(WrongBall) && isConflicting(round.seenBalls, verdict.Balls) {
		round.addFinding(PrivateGame, false, "the phone showed other balls than the table called")
	}
}

// compareRound returns "" if the transcript has the round, and round's record, if any, agrees with it.
func (c *crossChecker) compareRound(round *RoundReport) (kind FindingKind, detail string) {
	verdict := c.verdictsByRound[round.Number]
	hasDeal := verdict != nil && verdict.ResultHash != game.Hash{}
	// A round can be abandoned after some seat held its deal to be final.
	isDecided := verdict != nil && (verdict.Status == game.Finished || verdict.Status == game.Void)
	switch {
	case round.SeriesID != c.Table.ID() && round.Nick != "":
		// A seat has a new key at each table.
		return PrivateGame, fmt.Sprintf("the record is of table #%s, and its signer's key is of table #%s", round.SeriesID.Code(), c.Table.ID().Code())
	case round.SeriesID != c.Table.ID():
		return NotInTranscript, fmt.Sprintf("the round is of table #%s, and the transcript of #%s; if the guest was in that room, the phone was shown another game", round.SeriesID.Code(), c.Table.ID().Code())
	case !hasDeal && round.record != nil && (isDecided || (verdict == nil && c.Status == game.AuditComplete)):
		return PrivateGame, fmt.Sprintf("the table played no deal in round %d", round.Number)
	case !hasDeal:
		return NotInTranscript, fmt.Sprintf("the transcript has no final deal in round %d", round.Number)
	case round.record == nil:
		return "", ""
	case round.Code != verdict.Cut.Code:
		detail = fmt.Sprintf("the record has the code %s, and the table's deal %s", round.Code, cmp.Or(verdict.Cut.Code, "has no audience cut"))
	case round.Digits != verdict.Cut.Digits:
		detail = fmt.Sprintf("the record has the digits %s, and the table's deal %s", round.Digits, verdict.Cut.Digits)
	case isConflicting(round.record.Balls, verdict.Balls):
		detail = "the record has other balls than the table called"
	default:
		return "", ""
	}
	return PrivateGame, detail
}
