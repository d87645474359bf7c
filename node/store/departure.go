package store

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Departure says how a node's seat ended. It is empty while the node has one.
type Departure string

// The ways in which a seat ends.
const (
	Departed Departure = "left"
	Removed  Departure = "removed"
)

// FindDeparture returns how the node's latest application at the table of e has
// ended. It verifies the log as [Home.VerifyLog] does, and validates no message.
func (h Home) FindDeparture(e Entry) (departure Departure, err error) {
	records, err := h.readRecords(e.ID)
	if err != nil {
		return "", err
	}
	var applicationID game.Hash
	selfID := e.Secret.ID()
	for _, r := range records[1:] {
		m, err := wire.ParseTrustedMessage(r.payload)
		if err != nil {
			return "", &UnreadableLogError{Path: h.logPath(e.ID), Err: err}
		}
		referencesApplication := len(m.Refs) == 1 && m.Refs[0] == applicationID
		switch {
		case m.Author == selfID && (m.Kind == wire.KindJoin || m.Kind == wire.KindReturn):
			applicationID, departure = m.ID, ""
		case m.Author == selfID && m.Kind == wire.KindDepart && referencesApplication && departure == "":
			departure = Departed
		case m.Kind == wire.KindRemove && referencesApplication:
			departure = Removed
		}
	}
	return departure, nil
}
