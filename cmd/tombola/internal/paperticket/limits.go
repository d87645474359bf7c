package paperticket

// Limits on paper tickets and serial lists.
const (
	MaxBatchSize = 2000 // tickets in one batch

	maxSerialNumber  = 999_999  // per format
	maxBatchCount    = 4096     // per home directory
	maxListBytes     = 64 << 10 // in a list of serials
	maxListedTickets = 10_000   // in a list of serials, with ranges expanded
)
