package node

import "time"

// Tuning. None of it is part of the protocol.
const (
	duplicateNameDelay = 250 * time.Millisecond // for a second table of the same name to be listed
	discoveryTimeout   = 3 * time.Second        // for a first connection to any other node
	resumeTTL          = 12 * time.Hour         // how long the same command resumes a table that is not listed
	minRetryInterval   = 50 * time.Millisecond
	maxRetryInterval   = time.Second
	maxSaveInterval    = 10 * time.Second // between checks of the peers' addresses
	maxSavedPeers      = 8
	maxTablesInError   = 8

	refusalFlushDelay       = 300 * time.Millisecond // for gossip to send a refusal notice before the node exits
	lastMessageTimeout      = 3 * time.Second        // for the peers to fetch the message with which a leaving seat ends the table
	replacementPollInterval = 250 * time.Millisecond
	openingTimeout          = 2 * time.Second // of one request for a table's charter and its opener's Join
	maxCharterTimeLead      = 60              // seconds ahead of the clock, since certificates are checked at that time
	maxComparedTables       = 16              // of one name, whose openings are fetched
)
