package bingo

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Stored tables of protocol 1 must keep their verdicts. These are the rules that
// protocol 2 replaced. No node plays by them.

func (g *Game) isProtocol1() bool { return g.table.Protocol() == wire.Protocol1 }

func (r *round) isProtocol1Forked() bool {
	return len(r.finalDraws) > 1 || (len(r.finalDraws) == 1 && r.dealing.HasMajorityLeft())
}

func (r *round) validateProtocol1End(m *game.Message, seat int) (func(), error) {
	if err := checkEmptyMessage(m, r.newStepID(KindEnd, 0, 0)); err != nil {
		return nil, err
	}
	if !r.settings.Hosted || !r.table.WhitelistedSeats().Has(seat) {
		return nil, fmt.Errorf("author is seat %d and Hosted is %t, expected a caller at a hosted table", seat+1, r.settings.Hosted)
	}
	return func() { r.endingSeats |= game.NewSeatSet(seat) }, nil
}

// isProtocol1Ended reports whether the caller's End has ended the table before this round.
func (r *round) isProtocol1Ended() bool {
	return r.endingSeats.Has(r.table.Caller()) && !r.dealing.HasBallots() && r.computeStatus() == game.Unfinished
}
