package game

import "fmt"

// A Drainer is [Reconfigurable] rules under which some seats still have messages
// to send after a successor has replaced the roster.
type Drainer interface {
	// FindDrainingSeats returns those seats. The machine runs a new [Player], with no
	// [Setting], for each, whether or not the successor seats it.
	FindDrainingSeats() SeatSet
}

// listDrainingEpochs returns the replaced epochs in which the node's seat is draining.
func (m *Machine) listDrainingEpochs() (epochs []*epoch) {
	for e := m.epoch().parent; e != nil; e = e.parent {
		rules, isDrainer := e.rules.(Drainer)
		if !isDrainer {
			break
		}
		if seats := rules.FindDrainingSeats(); seats != 0 && seats&e.selectSeatOf(m.selfID) != 0 {
			epochs = append(epochs, e)
		}
	}
	return epochs
}

// sendDrainingMessages sends what is due under replaced rosters.
func (m *Machine) sendDrainingMessages() {
	if m.presence.isUnsynced {
		return
	}
	previousPlayers := m.drainingPlayers
	m.drainingPlayers = nil
	for _, e := range m.listDrainingEpochs() {
		player := previousPlayers[e]
		if player == nil {
			context := m.newPlayerContext(e)
			context.timerSuffix = fmt.Sprint(" in roster ", e.Depth())
			player = e.rules.NewPlayer(context)
		}
		if m.drainingPlayers == nil {
			m.drainingPlayers = map[*epoch]Player{}
		}
		m.drainingPlayers[e] = player
		player.SendDueMessages(e.lastRound())
	}
}
