package game

import (
	"errors"
	"slices"
)

// ErrNeedsSync refuses a user's choice while [Machine.NeedsSync].
var ErrNeedsSync = errors.New("this seat was restarted, and waits to sync with another seat")

// A recovery is the state of a restarted seat that has not synced yet. Its log
// may have lost messages that it signed, and signing again would convict it.
type recovery struct {
	summaries  map[SeatID]LogSummary // of this seat's messages, by the seat that answered
	adoptedIDs []Hash                // own messages that peers had and the log lacked
}

// StartRun must follow [Machine.AttachSeat] on a node that exchanges heartbeats. nonce must be
// unpredictable. If isRestart, the seat signs nothing until it has synced with
// another seat, or until [Machine.SkipSync].
func (m *Machine) StartRun(nonce uint64, isRestart bool) {
	m.exchange.nonce = nonce
	if isRestart {
		m.recovery = &recovery{summaries: map[SeatID]LogSummary{}}
	}
}

// NeedsSync reports whether the seat was restarted at a table with other
// seats that have not departed, and has synced with none of them.
func (m *Machine) NeedsSync() bool {
	if m.recovery == nil {
		return false
	}
	return m.countOtherSeats() > 0 || (!m.table.HasRoster() && !m.isOwner() && !m.table.IsCalledOff())
}

// countOtherSeats returns how many other seats of the last roster have not departed.
func (m *Machine) countOtherSeats() (count int) {
	for _, seat := range m.table.Seats() {
		if seat.ID != m.selfID && !seat.HasDeparted() {
			count++
		}
	}
	return count
}

// SkipSync lets a restarted seat sign without a sync. Only its user may decide that.
func (m *Machine) SkipSync() { m.recovery, m.connectivity = nil, Connected }

// summarizeLog describes the messages of author that the table holds.
func (t *Table) summarizeLog(author SeatID) LogSummary {
	return LogSummary{Count: t.messageCountByAuthor[author], LastID: t.messages.Log().FindLastID(author)}
}

// advanceRecovery ends the recovery if the seat has synced. One answer is
// enough, but a seat that holds more gets a short time to say so.
func (m *Machine) advanceRecovery() {
	r, t := m.recovery, m.table
	if !m.NeedsSync() {
		m.recovery = nil
		return
	}
	if slices.ContainsFunc(r.adoptedIDs, t.IsMissing) {
		return
	}
	ownCount, matchCount := t.messageCountByAuthor[m.selfID], 0
	for _, summary := range r.summaries {
		if summary.Count <= ownCount && !t.IsMissing(summary.LastID) {
			matchCount++
		}
	}
	// Adopted messages may be those of a second process, which then answers too.
	delay := 2 * SyncRequest.interval(t.Charter().MessageTimeout)
	switch {
	case matchCount == 0:
		return
	case matchCount < len(r.summaries):
		// The summary may be false, and a whole deadline would make this seat late.
		delay = t.Charter().MessageTimeout / 2
	case matchCount == m.countOtherSeats() && len(r.adoptedIDs) == 0:
		delay = 0
	}
	// Each adopted message restarts the delay, which a false summary cannot do.
	if m.timers.hasExpired(Timer{Label: "sync", Step: StepID{Index: uint32(len(r.adoptedIDs))}}, delay) {
		m.recovery = nil
	}
}
