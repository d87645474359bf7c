package bingo

import "time"

// Protocol limits: every node must use the same values.
const (
	MaxPace      = 10 * time.Minute
	MaxTickets   = 2000 // that one seat may hold
	MaxPrizes    = 8    // in one round
	MaxPassOvers = 256  // tickets, in one round

	maxAnnotationIndex = MaxPassOvers

	maxCells = 60_000 // on all of one seat's tickets, so that its Seal fits in a message

	maxGuestBackupBytes = 512 << 10 // a list with MaxTickets on paper is under 200 KiB
	maxGuestBackupCount = 48        // from one seat in one round, under one roster
	// maxSeatingBackupCount applies before the first roster, when a key can depart 17 times.
	maxSeatingBackupCount = maxGuestBackupCount + 16
)

// How long a backup seat waits for a ball to open before it sends its Share. The
// delay grows with the table, as a ball's latency does. Nodes need not agree on it.
const (
	minBackupDelay     = 250 * time.Millisecond
	backupDelayPerSeat = 25 * time.Millisecond
)

// When a seat sends a changed guest list. Nodes need not agree on it.
const (
	minGuestBackupDelay      = 100 * time.Millisecond
	guestBackupDelayFactor   = 1.2 // with each GuestBackup in a round
	reservedGuestBackupCount = 6   // for those that precede a Commit or a Depart, which have no delay
)
