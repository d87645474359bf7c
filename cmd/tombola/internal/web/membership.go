package web

import (
	"context"
	"errors"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
)

// membershipState is how a table's seats are changing, and this node's part in that.
type membershipState struct {
	IsOwner      bool                    `json:"owner"`
	Applicants   []game.Application      `json:"applicants"`
	Refusals     []refusal               `json:"refusals"`
	Changes      []game.MembershipChange `json:"changes"`
	MissingNicks []string                `json:"missing"` // not null if the owner may force a successor
	IsApplicant  bool                    `json:"applying"`
	NeedsConsent bool                    `json:"needs_consent"`
	ForcedBy     string                  `json:"forced_by,omitempty"`
	IsEnding     bool                    `json:"ending"`
	IsLeaving    bool                    `json:"leaving"`
	IsRemoved    bool                    `json:"removed"`
	IsCalledOff  bool                    `json:"called_off"`
}

func (active *activeTable) buildMembershipState(table game.TableState) membershipState {
	return membershipState{
		IsOwner: table.IsOwner, Applicants: append([]game.Application{}, table.Applicants...), Changes: listMembershipChanges(active.Session),
		Refusals:     groupRefusals(active.ListRefusals()),
		MissingNicks: table.MissingNicks, IsApplicant: table.IsApplicant, NeedsConsent: table.NeedsConsent, ForcedBy: table.ForcedBy,
		IsEnding: table.IsEnding, IsLeaving: table.IsLeaving, IsRemoved: errors.Is(active.Err(), game.ErrRemoved), IsCalledOff: table.IsCalledOff,
	}
}

// A refusal is an applicant's unsigned report that an admission rule refused it.
type refusal struct {
	Nick         string `json:"nick"`
	Reason       string `json:"reason"`
	AttemptCount int    `json:"attempts"`
}

// groupRefusals merges the notices that have the same nick and reason.
func groupRefusals(notices []game.Refused) []refusal {
	refusals := []refusal{}
	for _, notice := range notices {
		reason := notice.Reason.Describe()
		if index := slices.IndexFunc(refusals, func(r refusal) bool { return r.Nick == notice.Nick && r.Reason == reason }); index >= 0 {
			refusals[index].AttemptCount++
			continue
		}
		refusals = append(refusals, refusal{notice.Nick, reason, 1})
	}
	return refusals
}

// listMembershipChanges returns the last maxMembershipChanges changes, oldest first.
func listMembershipChanges(session *node.Session) []game.MembershipChange {
	changes, _ := session.RunQuery(game.QueryMembershipChanges) // this query cannot fail
	return append([]game.MembershipChange{}, changes[max(0, len(changes)-maxMembershipChanges):]...)
}

type nickRequest struct {
	Nick string `json:"nick"`
}

type leaveRequest struct {
	// KeepsSeat closes the session without a departure, as Ctrl-C does.
	KeepsSeat bool `json:"keep_seat"`
}

// handleLeave departs from the current table, and then returns to the lobby.
func (s *Server) handleLeave(_ context.Context, in leaveRequest) error {
	active := s.currentTable()
	if active == nil {
		return nil
	}
	active.isReturningToLobby.Store(true)
	// First, so that a restart during the departure does not resume the table.
	storeErr := s.forgetCurrentTable()
	if !in.KeepsSeat {
		active.depart()
	}
	return errors.Join(storeErr, s.closeTable(active))
}

// depart submits [game.Leave], and waits until the seat has left or the session has
// stopped. It takes no context: a page that is closed meanwhile must not cancel it.
func (active *activeTable) depart() {
	if !active.Snapshot().IsDone {
		_ = active.Depart(context.Background()) // it fails only if the session has stopped
	}
}

// hasLostSeat reports whether the seat has departed or was removed, or the table was
// called off. To resume such a table would apply for a seat again.
func (active *activeTable) hasLostSeat() bool {
	snapshot := active.Snapshot()
	return snapshot.IsLeaving || snapshot.IsCalledOff || errors.Is(active.Err(), game.ErrRemoved)
}

// IsReturningToLobby reports whether the page has left session, or is leaving it.
func (s *Server) IsReturningToLobby(session *node.Session) bool {
	active := s.currentTable()
	return active == nil || active.Session != session || active.isReturningToLobby.Load()
}
