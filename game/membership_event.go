package game

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// A MembershipChange is the difference between a roster and its successor.
type MembershipChange struct {
	Round int      `json:"round"` // the first that it applies to
	Seats []string `json:"seats"` // the successor's nicks
	// Joined, Left and Removed are nicks. A seat has left if it signed a Depart,
	// and is removed if it is omitted for any other reason.
	Joined  []string `json:"joined"`
	Left    []string `json:"left"`
	Removed []string `json:"removed"`
	Forced  bool     `json:"forced"`
	// Rules describes the settings, if they have changed.
	Rules string `json:"rules,omitempty"`
}

// Departed says that a seat has left the table. Nobody waits for it again.
type Departed struct {
	Nick string `json:"nick"`
}

// Removed says that the opener has freed a seat, from the next round on.
type Removed struct {
	Nick string `json:"nick"`
}

// An Application is a request for a seat that has not been granted yet.
type Application struct {
	Nick          string               `json:"nick"`
	Holder        string               `json:"holder"`
	Fingerprint   identity.Fingerprint `json:"fingerprint"`
	NeedsApproval bool                 `json:"needs_approval"` // see [AdmitApplicant]
}

// Stalled tells the opener that a majority is unreachable, and that it may submit [Continue].
type Stalled struct {
	Round   int      `json:"round"`
	Missing []string `json:"missing"`
}

// ContinueRefused tells the opener that its [Continue] had no effect, because a majority answered.
type ContinueRefused struct{}

// ConsentNeeded says that most seats of the new roster are new to this node,
// which plays under it only after [Continue]. With ForcedBy, it says instead that
// the only caller has forced a successor although this seat reaches a majority.
type ConsentNeeded struct {
	Joined   []string `json:"joined"`
	ForcedBy string   `json:"forced_by,omitempty"` // the owner's nick
}

// EventName implements [Event].
func (MembershipChange) EventName() string { return "membership" }

// EventName implements [Event].
func (Departed) EventName() string { return "departed" }

// EventName implements [Event].
func (Removed) EventName() string { return "removed" }

// EventName implements [Event].
func (Application) EventName() string { return "applicant" }

// EventName implements [Event].
func (Stalled) EventName() string { return "stalled" }

// EventName implements [Event].
func (ContinueRefused) EventName() string { return "continue_refused" }

// EventName implements [Event].
func (ConsentNeeded) EventName() string { return "consent" }

// A SettingsDescriber is [Reconfigurable] rules whose settings can change.
type SettingsDescriber interface {
	// DescribeSettings returns a noun phrase, such as "75-ball".
	DescribeSettings() string
}

// describeChange compares the epoch's roster with its parent's.
func (e *epoch) describeChange() MembershipChange {
	change := MembershipChange{
		Round: e.FirstRound(), Seats: e.Nicks(e.AllSeats()), Forced: e.closing.Mode == Forced,
		Joined: []string{}, Left: []string{}, Removed: []string{},
	}
	for index, seat := range e.parent.Seats() {
		_, isSeated := e.SeatOf(seat.ID)
		if e.closing.DepartedSeats.Has(index) {
			change.Left = append(change.Left, seat.Nick)
		} else if !isSeated {
			change.Removed = append(change.Removed, seat.Nick)
		}
	}
	for _, seat := range e.Seats() {
		if index, wasSeated := e.parent.SeatOf(seat.ID); !wasSeated || e.closing.DepartedSeats.Has(index) {
			change.Joined = append(change.Joined, seat.Nick)
		}
	}
	if describer, ok := e.rules.(SettingsDescriber); ok && !slices.Equal(e.Charter().Settings, e.parent.Charter().Settings) {
		change.Rules = describer.DescribeSettings()
	}
	return change
}

// ListMembershipChanges returns the changes of seats and settings so far, in order.
func (t *Table) ListMembershipChanges() []MembershipChange {
	var changes []MembershipChange
	for _, e := range t.path[1:] {
		changes = append(changes, e.describeChange())
	}
	return changes
}
