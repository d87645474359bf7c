package wager

// The shapes of the games.
const (
	Faces   = 100 // of the die, from 1
	Pockets = 37  // of the wheel, from 0
	Reels   = 3

	maxStops = 100 // of a reel, for one symbol
)

// Limits on a pay table and a stake, which keep every sum far inside 63 bits.
const (
	MaxStake    Chips = 1_000_000
	maxMultiple Chips = 100_000
)
