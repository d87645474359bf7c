package dealing

import (
	"fmt"
	"strings"

	"github.com/tombola-p2p/tombola/game"
)

// DescribeMessage is [game.Rules.DescribeMessage] for a message whose kind is in [ListKinds].
func (r *Round) DescribeMessage(m *game.Message) string {
	ballot := fmt.Sprintf("ballot %d.%d", extractTerm(m.Ballot), extractAttempt(m.Ballot))
	switch m.Kind {
	case KindBegin:
		if closeID := r.begins[m.ID].CloseID; closeID != (game.Hash{}) {
			return fmt.Sprintf("begins %s, for Close %s", ballot, closeID.Code())
		}
		if r.begins[m.ID].IsEnd {
			return fmt.Sprintf("begins %s, to end the table", ballot)
		}
		return fmt.Sprintf("begins %s, a deal among %s", ballot, r.table.formatNicks(r.begins[m.ID].Seats))
	case KindPromise:
		return "promises to accept nothing before " + ballot
	case KindCommit:
		return fmt.Sprintf("deals shares of its key and commits to its cut and %s (%d)", r.config.ItemNoun, r.commits[m.ID].itemCount)
	case KindComplaint:
		return fmt.Sprintf("proves that %s dealt it a bad key share", r.table.Seats()[m.Index].Nick)
	case KindShuffle:
		return fmt.Sprintf("shuffles the deck, with a valid proof (%d of %d)", m.Index+1, len(r.shuffles[m.ID].begin.turnOrder))
	case KindCut:
		return fmt.Sprintf("cuts deck %s with the digits %s", m.Refs[0].Code(), m.Body)
	case KindSeal:
		if dropped := r.drops[m.ID]; dropped != nil && len(dropped.guests) == 0 {
			return fmt.Sprintf("drops deal %s, which a later ballot has overtaken", m.Refs[0].Code())
		} else if dropped != nil {
			return fmt.Sprintf("drops deal %s, which lacks a nonce from %s", m.Refs[0].Code(), strings.Join(dropped.guests, ", "))
		}
		return fmt.Sprintf("seals deal %s and opens its cut and %s", m.Refs[0].Code(), r.config.ItemNoun)
	case KindStart:
		return fmt.Sprintf("proposes %s in %s", r.starts[m.ID].value, ballot)
	case KindAccept:
		return fmt.Sprintf("accepts %s in %s", r.accepts[m.ID].value, ballot)
	case KindConfirm:
		return fmt.Sprintf("has seen no rival to %s in %s for a deadline", r.starts[m.Refs[0]].value, ballot)
	case KindLate:
		switch report := r.timeoutReports[m.ID]; {
		case report.Missing != 0:
			return "has waited past the deadline for " + r.table.formatNicks(report.Missing)
		case m.Ballot == noBallot && report.Reported != 0:
			return "agrees to a deal without " + r.table.formatNicks(report.Reported)
		case m.Ballot == noBallot:
			return "reports nobody as late"
		}
		return "gives up " + ballot
	default:
		return "leaves the round"
	}
}
