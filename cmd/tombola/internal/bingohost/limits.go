package bingohost

import "time"

// Limits on one seat's guests and results. The charter limits its ticket count.
const (
	MaxGuests          = 500
	MaxTicketsPerGuest = 6 // one strip

	maxResults      = 100 // rounds whose winners are shown
	maxClaims       = 12  // shown at once
	transferCodeTTL = 10 * time.Minute

	// maxFailedRedeems is the number of failed attempts, from all clients together, that
	// invalidates a transfer code. One client can have many IP addresses, so a per-address
	// limit is insufficient.
	maxFailedRedeems = 500
)

// Limits on the audience cut.
const (
	submitInterval = 10 * time.Millisecond // between two batches of the phones' answers

	maxCachedRecords     = 200
	maxCachedRecordBytes = 16 << 20 // as JSON
	// incompleteRecordTTL is how long a record without its key, or an error, is cached.
	incompleteRecordTTL = 2 * time.Second
	// reloadPauseFactor is the pause after a query for a past round, as a multiple of its
	// duration. Guests can then hold the session's lock for a tenth of the time.
	reloadPauseFactor = 9
)

// The wait for the first roster, before a change of format.
const (
	rosterTimeout      = 10 * time.Second
	rosterPollInterval = 10 * time.Millisecond
)

// Limits on a list that is replicated to other seats.
const (
	maxAmendments    = 1000
	maxGuestURLs     = 4
	maxGuestURLBytes = 200
	maxRevision      = 1 << 30
)
