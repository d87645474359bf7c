package chess

import "time"

// Limits on the time to respond. They are part of the protocol.
const (
	MinMoveTimeout = 100 * time.Millisecond
	MaxMoveTimeout = 24 * time.Hour
)

// MaxSettlementBytes is the largest settlement file that is read, in bytes. Nearly
// all of that is for a charter with long lists; a usual file has 8 kB.
const MaxSettlementBytes = 8 << 20
