package deck

// The sizes of deck and table that the package accepts.
const (
	minCards = 2
	maxCards = 1000
	maxSeats = 64 // a set of seats is one uint64
)

// maxCachedQuorums bounds the Lagrange coefficients that a Key caches.
const maxCachedQuorums = 128
