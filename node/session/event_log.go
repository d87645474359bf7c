package session

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// A TimestampedEvent is an event with the time of the step that emitted it.
type TimestampedEvent struct {
	Time time.Time
	game.Event
}

// An EventBatch is consecutive events of a session.
type EventBatch struct {
	Events []TimestampedEvent
	IsDone bool // the last verdict is among them or came before
}

// WatchEvents yields the session's events in order. Its last pair has the error
// of the session or of ctx, and any events that preceded that. Any number of readers may run, and a slow one
// neither delays the game nor misses an event.
//
// The first reader starts at the session's first event. From then on, the
// session discards events that every running reader has consumed, except the
// latest 4096. A later reader starts at the oldest event that remains.
func (s *Session) WatchEvents(ctx context.Context) iter.Seq2[EventBatch, error] {
	return func(yield func(EventBatch, error) bool) {
		s.mu.Lock()
		reader := s.events.addReader()
		s.mu.Unlock()
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.events.removeReader(reader)
		}()
		for {
			batch, err := s.readEvents(ctx, reader)
			if !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

// readEvents waits for events that reader has not consumed.
func (s *Session) readEvents(ctx context.Context, reader *eventReader) (batch EventBatch, err error) {
	ctxErr := s.waitUntil(ctx, &s.changed, func() bool {
		batch = EventBatch{s.events.read(reader), s.machine.IsDone()}
		if len(batch.Events) > 0 {
			return true
		}
		err = s.err
		return err != nil
	})
	if ctxErr == nil {
		return batch, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return EventBatch{s.events.read(reader), s.machine.IsDone()}, ctxErr
}

// An eventLog holds a suffix of a session's events.
type eventLog struct {
	events       []TimestampedEvent
	firstIndex   int // of events[0], among all of the session's
	readers      []*eventReader
	hasHadReader bool
}

type eventReader struct{ nextIndex int }

func (l *eventLog) append(now time.Time, events []game.Event) {
	for _, event := range events {
		l.events = append(l.events, TimestampedEvent{now, event})
	}
	l.discardConsumed()
}

func (l *eventLog) addReader() *eventReader {
	reader := &eventReader{l.firstIndex}
	l.readers, l.hasHadReader = append(l.readers, reader), true
	return reader
}

func (l *eventLog) removeReader(reader *eventReader) {
	l.readers = slices.DeleteFunc(l.readers, func(other *eventReader) bool { return other == reader })
}

// read returns a copy of the events that reader has not consumed, and consumes them.
func (l *eventLog) read(reader *eventReader) []TimestampedEvent {
	unread := slices.Clone(l.events[reader.nextIndex-l.firstIndex:])
	reader.nextIndex += len(unread)
	l.discardConsumed()
	return unread
}

func (l *eventLog) discardConsumed() {
	discardCount := len(l.events) - retainedEventCount
	for _, reader := range l.readers {
		discardCount = min(discardCount, reader.nextIndex-l.firstIndex)
	}
	if l.hasHadReader && discardCount > 0 {
		clear(l.events[:discardCount])
		l.events, l.firstIndex = l.events[discardCount:], l.firstIndex+discardCount
	}
}
