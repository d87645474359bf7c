package discovery

import "github.com/tombola-p2p/tombola/discovery/internal/presence"

// The parts of a presence record that callers read and write.
type (
	// Role is what a node does at its table.
	Role = presence.Role
	// TableID is the hash of a table's charter.
	TableID = presence.TableID
	// Listing describes a table. It is unauthenticated: a joining node fetches the
	// signed charter by ID and trusts only that.
	Listing = presence.Listing
)

// The roles. An observer has none.
const (
	RoleCaller  = presence.RoleCaller
	RolePlayer  = presence.RolePlayer
	RoleWitness = presence.RoleWitness
	RoleWatcher = presence.RoleWatcher
)

// Self is the information that a node publishes about itself.
type Self struct {
	Nick  string
	Role  Role
	Table Listing // zero if the node is at no table
	Topic string  // the topic whose mesh links are reported
}
