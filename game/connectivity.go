package game

import "time"

// Connectivity says whether a seat is delayed by its own connection to the others.
type Connectivity string

// The values of [Machine.Connectivity].
const (
	Connected    Connectivity = "connected"      // as far as the seat knows
	AwaitingSync Connectivity = "awaiting-sync"  // it was restarted a while ago, and still signs nothing
	OutOfContact Connectivity = "out-of-contact" // its probes get no answer from a majority
)

// Connectivity returns the seat's state as of the last step.
func (m *Machine) Connectivity() Connectivity { return m.connectivity }

func (m *Machine) computeConnectivity(now time.Time) Connectivity {
	switch {
	case m.signingKey == nil || m.IsDone():
		return Connected
	case m.NeedsSync() && m.timers.hasExpired(Timer{Label: "sync notice"}, waitingEventDelay):
		return AwaitingSync
	case m.contact.isLost(now) || (m.connectivity == OutOfContact && !m.contact.hasNewInput):
		return OutOfContact
	}
	return Connected
}

// A MachineStatus is the part of a [Snapshot] that can change in a step that has
// no message and no event. Its values are only for comparison.
type MachineStatus struct {
	connectivity       Connectivity
	needsSync, hasLeft bool
	stall              stallState
	offer              forcedOffer
}

// Status returns the machine's present status.
func (m *Machine) Status() MachineStatus {
	return MachineStatus{m.connectivity, m.NeedsSync(), m.presence.hasLeft, m.stall, m.offer}
}
