package tui

import (
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
)

// A HistoryFilter is a [Printer] for a seat's event stream. It reduces each past
// round in which the seat did not play to its verdict, convictions and seats.
type HistoryFilter struct {
	Printer Printer
	Session *node.Session

	lastVerdictRound int
	isSeated         bool // in the round after lastVerdictRound
}

// Print implements [Printer].
func (f *HistoryFilter) Print(timestamp time.Time, event game.Event) error {
	switch event := event.(type) {
	case game.Report:
		f.lastVerdictRound = max(f.lastVerdictRound, event.BaseVerdict().Round)
	case game.Seated:
		f.isSeated = f.isSeated || event.Nick == f.Session.Nick()
	case game.MembershipChange:
		f.isSeated = slices.Contains(event.Seats, f.Session.Nick())
	default:
		if !f.isSeated && formatTableEvent(event) == nil && f.isPastRound(f.lastVerdictRound+1) {
			return nil
		}
	}
	return f.Printer.Print(timestamp, event)
}

func (f *HistoryFilter) isPastRound(round int) bool {
	lastRound, _ := f.Session.RunQuery(game.QueryLastRound()) // it cannot fail
	return round < lastRound
}
