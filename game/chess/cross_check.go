package chess

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// CrossCheckTranscript adds a settlement's messages to the table of an audited
// transcript, and updates result. A seat that signed conflicting messages in the two
// is convicted. If the game's result then differs from the settlement's, the
// settlement is overridden and result's status is forked.
func (s *Settlement) CrossCheckTranscript(result *game.AuditResult) (overridden bool, err error) {
	t := result.Table
	if t.ID() != s.table.ID() || t.Scope() != s.table.Scope() {
		return false, fmt.Errorf("the settlement is from table %s#%s, roster %.8s, and the transcript is from %s#%s, roster %.8s",
			s.table.Charter().Name, s.table.ID().Code(), s.table.Scope(), t.Charter().Name, t.ID().Code(), t.Scope())
	}
	convicted := t.ConvictedSeats()
	for _, m := range s.messages {
		t.MergeMessage(m)
	}
	result.OtherRosters = t.OtherRosters()
	result.Reports = t.BuildReports()
	if t.ConvictedSeats() != convicted || result.Status != game.AuditComplete {
		result.Code = "" // it covered only the transcript's verdicts
	}
	// After a conviction, games that the transcript does not show have no report.
	index := slices.IndexFunc(result.Reports, func(r game.Report) bool { return r.BaseVerdict().Round == s.verdict.Round })
	if index < 0 {
		return false, nil
	}
	v := result.Reports[index].(*Verdict)
	if v.Status == game.Unfinished || (v.Status == game.Finished && v.Winner == s.verdict.Winner) {
		return false, nil
	}
	result.Status, result.Reason = game.AuditForked, fmt.Sprintf("the transcript overrides the settlement: the result is %s", v.Summary())
	return true, nil
}

// Settled is the event with a settlement's result and signers.
type Settled struct {
	Round  int       `json:"round"`
	Game   game.Hash `json:"game"`
	Claims string    `json:"claims"`
	Stands bool      `json:"stands"`
	// Signers are the players, and the witnesses who countersigned the ending.
	Signers []game.PlayerInfo `json:"signers"`
}

// EventName implements game.Event.
func (Settled) EventName() string { return "settlement" }

// Describe returns the event that shows the settlement.
func (s *Settlement) Describe(overridden bool) Settled {
	e := Settled{Round: s.verdict.Round, Game: s.verdict.Game, Claims: s.verdict.Summary(), Stands: !overridden}
	for seat, p := range s.table.DescribePlayers() {
		if s.signers.Has(seat) {
			e.Signers = append(e.Signers, p)
		}
	}
	return e
}
