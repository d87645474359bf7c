package session

import (
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

func TestEventLogDiscardsOnlyConsumedEvents(t *testing.T) {
	const eventCount = 3 * retainedEventCount
	var log eventLog
	appendEvents := func() { log.append(time.Time{}, make([]game.Event, eventCount)) }
	expectRead := func(name string, reader *eventReader, expected int) {
		t.Helper()
		if actual := len(log.read(reader)); actual != expected {
			t.Errorf("the %s reader gets %d events, expected %d", name, actual, expected)
		}
	}
	appendEvents()
	fast, slow := log.addReader(), log.addReader()
	expectRead("fast", fast, eventCount)
	appendEvents()
	expectRead("fast", fast, eventCount)
	expectRead("slow", slow, 2*eventCount)
	late := log.addReader()
	expectRead("late", late, retainedEventCount)

	for _, reader := range []*eventReader{fast, slow, late} {
		log.removeReader(reader)
	}
	appendEvents()
	if len(log.events) != retainedEventCount {
		t.Errorf("the log has %d events with no reader, expected %d", len(log.events), retainedEventCount)
	}
}
