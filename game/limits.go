package game

import "time"

// Limits on what one node stores or validates for others.
const (
	maxApplicants = 256 // keys whose Joins are stored, seated or not
	// After maxRedundantCount redundant messages from a convict, only those
	// with a body of up to smallBodyBytes are validated.
	maxRedundantCount = 8
	smallBodyBytes    = 1 << 10
	maxBatchCount     = 256 // messages whose proofs are verified together
)

// One seat's late messages may cause maxReloadsPerWindow evicted rounds to be
// reloaded in each reloadWindow.
const (
	maxReloadsPerWindow = 4
	reloadWindow        = 10 * time.Second
)

// MaxTranscriptBytes is the size of the largest transcript file that is read.
const MaxTranscriptBytes = 1 << 30

const (
	maxBatchDelay           = time.Second     // for which a message waits in a batch
	maxAcknowledgementDelay = 2 * time.Second // for which a leaving node waits for an answer
	waitingEventDelay       = 2 * time.Second // before a wait is reported to the user
)
