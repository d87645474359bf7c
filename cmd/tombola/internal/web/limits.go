package web

import "time"

// Limits on a request.
const (
	maxBodyBytes   = 256 << 10 // of an operator's action
	maxHeaderBytes = 16 << 10
	maxLogMessages = 400 // messages in the page's log; the transcript has them all
	readTimeout    = 10 * time.Second
	writeTimeout   = 10 * time.Second // for one event; then the client is disconnected
	idleTimeout    = time.Minute
)

// Limits on the guest listener. All guests can share one IP address, behind a router or a
// container's published port, so the per-address limits are high.
const (
	maxGuestBodyBytes   = 1 << 10
	maxConnections      = 4 * maxConnectionsPerIP
	maxConnectionsPerIP = 2048 // a phone has six for idleTimeout after it loads the page, and then two
	maxTrackedClients   = 4096 // per rate limiter
	requestRate         = 100  // per second and IP address
	requestBurst        = 1000

	joinRate, joinBurst             = 1, 60
	bingoClaimRate, bingoClaimBurst = 2, 60
	transferRate, transferBurst     = 0.2, 10 // prevents guessing a six-digit code before it expires
	recoveryRate, recoveryBurst     = 1, 60   // a personal code has 40 bits

	// For each guest. A deal needs two answers, and a phone that wakes fetches each round
	// that it has missed.
	cutAnswerRate, cutAnswerBurst = 20, 100
	recordRate, recordBurst       = 5, 100

	guestCookieTTL = 48 * time.Hour // Max-Age of the session token's cookie
)

// maxMembershipChanges bounds the list in a live page; the audit has all changes.
const maxMembershipChanges = 100

// Tuning.
const (
	heartbeatInterval = 5 * time.Second       // tells a page that its stream is alive
	refreshInterval   = time.Second           // for what changes with no message, such as peers
	minEventInterval  = 20 * time.Millisecond // between two states to one operator's page
	resumeTTL         = 12 * time.Hour        // maximum log age for resuming a table after a restart
)
