package dealing

import (
	"github.com/tombola-p2p/tombola/game/wire"
)

// Protocol limits: every node must use the same values.
const (
	maxSealRefs  = 128           // earlier Seals that an honest Commit references
	maxLateIndex = wire.MaxSeats // of one seat's Lates in one ballot
	maxBallots   = 1200          // in one round, after which the seats leave it; no minority of callers can exhaust them
)

// shuffleBatchSize shuffles take about as long to verify together as one takes to prove.
const shuffleBatchSize = 8
