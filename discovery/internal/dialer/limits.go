package dialer

import "time"

// MaxContacts is the number of nodes whose addresses are stored.
const MaxContacts = 1024

// Dial policy.
const (
	MinOutbound = 4 // outbound links per node in a large network

	maxFullMeshSize        = 16 // up to this many nodes, every node dials every other
	smallNetworkDialWindow = 8  // concurrent dials and initial syncs, excluding slow dials
	largeNetworkDialWindow = 2  // the same in a large network, where many nodes may share a CPU
	maxDials               = 64 // concurrent dials in total
)

// Timing. Every duration is measured on the local clock.
const (
	Timeout        = 5 * time.Second        // Dialer.timeoutMargin is added to this and to slowDialThreshold
	MinRedialDelay = 250 * time.Millisecond // doubles up to maxRedialDelay
	TieBreakDelay  = 100 * time.Millisecond // the node with the higher ID lets the other dial first

	slowDialThreshold   = time.Second
	maxRedialDelay      = 2 * time.Second
	inactivityThreshold = 10 * time.Minute // since a contact was last seen; then inactiveRedialDelay applies
	inactiveRedialDelay = 30 * time.Second
	contactTTL          = 6 * time.Hour // for a former neighbour; other contacts have presence.UnreachableTTL
)
