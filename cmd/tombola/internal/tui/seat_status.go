package tui

import (
	"context"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
)

const (
	awaitingSyncText = "This seat was restarted, and signs nothing until it has synced with another seat. " +
		"Type continue to go on without that (a seat whose log lost a message can be convicted), or leave to exit."
	outOfContactText = "This node is cut off: it is out of contact with most of the table. It reports nobody late, and goes on when contact returns. " +
		"If the others have finished, type leave."
	awaitingApprovalText = "You have asked for a seat, and wait for the host's approval. Type leave to withdraw."
	leavingText          = "Leaving: this seat finishes its part and tells the others. Ctrl-C exits at once."
)

// statusPollInterval is the time between checks of the seat's status.
const statusPollInterval = 100 * time.Millisecond

// isolationDelay is for how long a node has no peer before it says so.
const isolationDelay = 3 * time.Second

// A seatStatus tracks why a session's node is not playing.
type seatStatus struct {
	session      *node.Session
	isolatedFrom time.Time // zero unless the node has lost every peer while other seats remain
}

// updateIsolation reports whether the node has had no peer for isolationDelay.
// That needs no probe, which a seat sends only when a message is overdue.
func (s *seatStatus) updateIsolation(table game.TableState) bool {
	hasOtherSeats := slices.ContainsFunc(table.Players, func(p game.PlayerInfo) bool { return p.Nick != s.session.Nick() && p.Status == "seated" })
	switch {
	case !hasOtherSeats || table.NeedsSync || s.session.Stats().PeerCount > 0:
		s.isolatedFrom = time.Time{}
		return false
	case s.isolatedFrom.IsZero():
		s.isolatedFrom = time.Now()
	}
	return time.Since(s.isolatedFrom) >= isolationDelay
}

// describe says why the node is not playing, or returns "" if it is.
func (s *seatStatus) describe(table game.TableState) string {
	isIsolated := s.updateIsolation(table)
	switch {
	case table.IsDone || table.HasLeft:
		return ""
	case table.IsLeaving:
		return leavingText
	case table.Connectivity == game.AwaitingSync:
		return awaitingSyncText
	case (table.Connectivity == game.OutOfContact || isIsolated) && table.MissingNicks == nil:
		return outOfContactText
	}
	for _, application := range table.Applicants {
		switch {
		case !table.IsApplicant || application.Nick != s.session.Nick():
		case application.NeedsApproval:
			return awaitingApprovalText
		case table.HasRoster:
			return selectSeatChangeTexts(table.Charter.Game).waitNotice
		}
	}
	return ""
}

// ReportSeatStatus prints a notice whenever the node starts to wait for a reason
// of its own, and when a wait for a sync ends. It returns when ctx is done or the
// session stops.
func ReportSeatStatus(ctx context.Context, session *node.Session, printer Printer) {
	status, previous := seatStatus{session: session}, ""
	for ; ctx.Err() == nil && session.Err() == nil; time.Sleep(statusPollInterval) {
		snapshot := session.Snapshot()
		current := status.describe(snapshot.TableState)
		text := current
		if previous == awaitingSyncText && current == "" && !snapshot.IsDone && !snapshot.IsLeaving {
			text = "This seat plays again."
		}
		if current != previous && text != "" && printNotice(printer, text) != nil {
			return
		}
		previous = current
	}
}

func printNotice(printer Printer, text string) error { return printer.Print(time.Now(), Notice{text}) }
