package bingo

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

var _ game.AuditWarner = (*Game)(nil)

// ListAuditWarnings implements [game.AuditWarner]. It lists the patterns of final
// deals that protocol 1 accepted and protocol 2 rejects as unfair or misnamed.
func (g *Game) ListAuditWarnings() []string {
	if g.table.Protocol() != wire.Protocol1 || !g.table.HasRoster() {
		return nil
	}
	var warnings []string
	for round := 1; round <= g.LastRound(); round++ {
		for _, event := range g.ComputeProgress(round).Events {
			dealt, _ := event.(Dealt)
			for _, prize := range dealt.Prizes {
				if err := g.Settings().Format.CheckPattern(prize.Pattern); err != nil {
					warnings = append(warnings, fmt.Sprintf("round %d was played for the unfair pattern %q: %v", round, prize.Pattern.Name, err))
				}
			}
		}
	}
	return warnings
}
