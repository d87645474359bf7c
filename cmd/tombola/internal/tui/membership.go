package tui

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
)

// formatMembershipEvent returns the lines for an event about who has a seat, and
// nil for any other.
func formatMembershipEvent(e game.Event) []string {
	switch e := e.(type) {
	case game.MembershipChange:
		return formatMembershipChange(e)
	case game.Departed:
		return []string{e.Nick + " has left the table."}
	case game.Removed:
		return []string{"The opener has removed " + e.Nick + "."}
	case game.Application:
		line := fmt.Sprintf("%s (card %.16s) asks for a seat", e.Nick, e.Fingerprint)
		if e.NeedsApproval {
			return []string{line + ".", fmt.Sprintf("  The opener types: admit %s, or remove %s.", e.Nick, e.Nick)}
		}
		return []string{line + " at the next change of seats."}
	case game.Refused:
		return []string{fmt.Sprintf("Refused: %s, because %s (an unsigned notice).", e.Nick, e.Reason.Describe())}
	case game.Stalled:
		return []string{formatStall(e.Round, e.Missing)}
	case game.ContinueRefused:
		return []string{"A majority has answered, so the round goes on with its seats."}
	case game.ConsentNeeded:
		return []string{formatConsentRequest(e)}
	}
	return nil
}

// seatChangeTexts say when a change of seats, or the end of the table, applies.
type seatChangeTexts struct {
	applicantLabel, waitNotice, admissionSuffix, endReply string
}

// selectSeatChangeTexts returns the texts for gameName. Dice has a single round,
// so its changes apply between bets.
func selectSeatChangeTexts(gameName string) seatChangeTexts {
	if gameName == dice.Name {
		return seatChangeTexts{
			applicantLabel:  " (after the open bets)",
			waitNotice:      "You have asked for a seat, and wait until the open bets are decided. Type leave to withdraw.",
			admissionSuffix: " is admitted, and plays once the open bets are decided.",
			endReply:        "The table ends once the open bets are decided.",
		}
	}
	return seatChangeTexts{
		applicantLabel:  " (next round)",
		waitNotice:      "You have asked for a seat, and wait for the next round. Type leave to withdraw.",
		admissionSuffix: " is admitted, and plays from the next round.",
		endReply:        "The table ends after the round in progress.",
	}
}

func formatMembershipChange(change game.MembershipChange) []string {
	lines := []string{fmt.Sprintf("From round %d the seats are: %s.", change.Round, joinNames(change.Seats))}
	if change.Round == 1 { // as every change at dice, which has one round
		lines[0] = "The seats are now: " + joinNames(change.Seats) + "."
	}
	for _, group := range []struct {
		label string
		nicks []string
	}{{"Joined", change.Joined}, {"Left", change.Left}, {"Removed", change.Removed}} {
		if len(group.nicks) > 0 {
			lines = append(lines, "  "+group.label+": "+joinNames(group.nicks)+".")
		}
	}
	if change.Rules != "" {
		lines = append(lines, "  New rules: "+change.Rules+".")
	}
	if change.Forced {
		lines = append(lines, "  The opener forced this change, without a majority.")
	}
	return lines
}

func formatStall(round int, missingNicks []string) string {
	line := fmt.Sprintf("Round %d has no majority", round)
	if len(missingNicks) > 0 {
		line += ": no answer from " + joinNames(missingNicks)
	}
	return line + ". Wait, or type continue to abandon the round and go on without them."
}

func formatConsentRequest(e game.ConsentNeeded) string {
	if e.ForcedBy != "" {
		return e.ForcedBy + " has gone on without a majority, although most seats are here, and no other seat may call. " +
			"Type continue to follow, which abandons an undecided round, or leave."
	}
	return "Most seats are new: " + joinNames(e.Joined) + ". Together they could foresee a result. Type continue to play with them, or leave."
}
