package presence

import "time"

// Limits on the memory and work that peers can cause.
const (
	MaxRecords = 1024 // records stored; also the longest list in a sync
	MaxLinks   = 320  // links in one record
	MaxAddrs   = 12   // addresses of one node

	maxRecordBytes    = 24 << 10 // bytes in one signed record
	prunedRecordCount = 768      // records kept when a full store is pruned, nearest first
	maxAddrBytes      = 300      // bytes in one address; a DNS name takes up to 253
	maxIDBytes        = 64       // bytes in a peer ID
	maxTextBytes      = 256      // bytes in a nick, table name or game name
	maxFreeSeats      = 1 << 16  // free seats in a listing
)

// UnreachableTTL is how long the record of an unreachable node is stored.
const UnreachableTTL = 30 * time.Second
