package node

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/store"
)

// No player implements an earlier protocol, and a message of the current one
// would convict its author there. A watcher signs nothing, so it may stay.

// checkJoinable returns an error if this release cannot take a seat under charter.
func checkJoinable(charter *game.Charter) error {
	if charter.Protocol == wire.CurrentProtocol {
		return nil
	}
	return wire.Unsupportedf("table %s uses protocol %d, and this tombola plays only protocol %d; ask its opener to upgrade tombola and open a new table",
		charter.Name, charter.Protocol, wire.CurrentProtocol)
}

// checkResumable returns an error if this release cannot play the table of entry.
func checkResumable(entry store.Entry) error {
	if entry.Charter.Protocol == wire.CurrentProtocol {
		return nil
	}
	return &StoredProtocolError{wire.Unsupportedf("stored table %s#%s uses protocol %d, and this tombola plays only protocol %d",
		entry.Charter.Name, entry.ID.Code(), entry.Charter.Protocol, wire.CurrentProtocol)}
}
