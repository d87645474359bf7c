package wire

import "time"

// Limits on a charter. They are part of the protocol: every node must agree.
const (
	MaxSeats          = 64
	MaxRounds         = 10_000
	MaxNameRunes      = 32   // in a typed name, and in any name under protocol 1
	MaxNameBytes      = 128  // in any name
	MaxListedCards    = 4096 // on the whitelist, or on the admission list
	MinMessageTimeout = 100 * time.Millisecond
	MaxMessageTimeout = 10 * time.Minute
	MaxCallerTimeout  = 30 * time.Minute
)

// Limits on a message, also part of the protocol.
const (
	MaxMessageBytes = 768 << 10
	// MaxRefs allows for a Start, which references a Begin, and a Seal, a
	// Promise and an Accept from each seat.
	MaxRefs = 3*MaxSeats + 1
)
