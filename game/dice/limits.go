package dice

import (
	"time"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// Limits on a table. They are part of the protocol: every node must agree.
const (
	MaxBets              = 100_000 // for each player
	MaxChips wager.Chips = 1e12    // in a balance or the bankroll; sums stay exact in JSON
	maxCalls             = 10_000
	// maxAnswerBytes limits an Answer's body. A forged Answer decides a bet, so it must
	// be small enough for every node to validate it, even from a convicted seat.
	maxAnswerBytes = 2 * signidice.Size
)

// keyGenerationTimeout is the time allowed for the house's prime search, in addition to the
// charter's Deadline. The search typically takes 0.1 s, but is unbounded.
const keyGenerationTimeout = 20 * time.Second

// suspensionTimeoutFactor is how many message timeouts a handover waits for a player
// before it suspends the channel. Closing the player out takes two.
const suspensionTimeoutFactor = 3

// departureTimeoutFactor is how many message timeouts a leaving seat waits for its channels to end.
const departureTimeoutFactor = 4
