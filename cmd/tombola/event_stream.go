package main

import (
	"context"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/session"
)

// An eventStream prints the events of one session, and decides when the node exits.
type eventStream struct {
	session         *node.Session
	printer         tui.Printer
	options         displayOptions
	verdictsByRound map[int]*game.Verdict
	isLive          bool // the live view has a status line for the end
	hasShownEnd     bool
}

// printUntilEnd prints events until ctx is done, the session stops, or the node
// has no reason to stay at a table that is over.
func (s *eventStream) printUntilEnd(ctx context.Context) error {
	for batch, err := range s.session.WatchEvents(ctx) {
		isLastBatch := ctx.Err() != nil
		if err := s.printBatch(batch); err != nil {
			return err
		}
		switch {
		case isLastBatch:
			return nil
		case err != nil:
			return err
		case !batch.IsDone:
			continue
		}
		table := s.session.Snapshot()
		if table.IsLeaving && !table.IsCalledOff {
			continue // the exit follows the departure
		}
		isCalledOff := table.IsCalledOff
		shouldExit := s.options.input != tui.TableGameInput || (isCalledOff && !s.options.hasPage)
		if err := s.printEndNotice(isCalledOff, shouldExit); err != nil {
			return err
		}
		if !shouldExit {
			continue
		}
		s.session.WaitForPeersDone(ctx)
		// A peer's messages may have refuted the forced successor in which the table ended.
		if s.session.Snapshot().IsDone {
			return checkRoundsDecided(s.verdictsByRound)
		}
	}
	return nil
}

func (s *eventStream) printBatch(batch session.EventBatch) error {
	for _, e := range batch.Events {
		if report, ok := e.Event.(game.Report); ok {
			s.verdictsByRound[report.BaseVerdict().Round] = report.BaseVerdict()
		}
		if err := s.printer.Print(e.Time, e.Event); err != nil {
			return err
		}
	}
	return nil
}

func (s *eventStream) printEndNotice(isCalledOff, shouldExit bool) error {
	text := "The table is over. This node serves it until you type leave or press Ctrl-C."
	if isCalledOff {
		text = "The opener has called the table off."
	}
	if s.hasShownEnd || (!isCalledOff && (shouldExit || s.isLive)) {
		return nil
	}
	s.hasShownEnd = true
	return s.printer.Print(time.Now(), tui.Notice{Text: text})
}

// checkRoundsDecided returns an error if a round is unfinished or forked.
func checkRoundsDecided(verdictsByRound map[int]*game.Verdict) error {
	for round := 1; round <= len(verdictsByRound); round++ {
		if v := verdictsByRound[round]; v.Status == game.Unfinished || v.Status == game.Forked {
			return fmt.Errorf("round %d is %s: %s", round, v.Status, v.Reason)
		}
	}
	return nil
}
