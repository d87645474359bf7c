package game

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// A PlayerInfo describes one seat, in text that is safe to print.
type PlayerInfo struct {
	Seat        int                  `json:"seat"` // from 1
	Nick        string               `json:"nick"`
	Role        Role                 `json:"role"`
	MayCall     bool                 `json:"may_call"`
	Status      string               `json:"standing"` // "seated", "absent", "left", "removed" or "convicted (REASON)"
	Holder      string               `json:"holder"`
	Fingerprint identity.Fingerprint `json:"fingerprint"`
	// IsCertified says that the table's admission list or trust roots certify Holder.
	IsCertified bool `json:"certified"`
}

// EventName implements [Event].
func (PlayerInfo) EventName() string { return "player" }

// An AbsenceReporter is [Rules] whose report is too costly to build for each
// snapshot.
type AbsenceReporter interface {
	// FindAbsentSeats returns the seats that the last round's Report lists as absent.
	FindAbsentSeats() SeatSet
}

// DescribePlayers describes the seats of the last roster. A seat is absent if the
// last round's report lists it.
func (t *Table) DescribePlayers() []PlayerInfo { return t.describePlayers(t.epoch) }

func (t *Table) describePlayers(e *epoch) []PlayerInfo {
	var absent []string
	switch rules, isReporter := e.rules.(AbsenceReporter); {
	case !e.HasRoster():
	case isReporter:
		absent = e.Nicks(rules.FindAbsentSeats())
	default:
		absent = e.rules.BuildReport(e.lastRound()).BaseVerdict().Absent
	}
	var players []PlayerInfo
	for index, seat := range e.Seats() {
		status := "seated"
		switch violation, isConvicted := t.ledger.Find(seat.ID); {
		case isConvicted:
			status = "convicted (" + string(violation.Kind) + ")"
		case seat.HasDeparted():
			status = "left"
		case e.IsRemoved(seat):
			status = "removed"
		case slices.Contains(absent, seat.Nick):
			status = "absent"
		}
		players = append(players, PlayerInfo{index + 1, seat.Nick, e.RoleOf(index), seat.MayCall(), status, seat.Card.Holder(), seat.Card.Fingerprint(), e.hasCertifiedHolders()})
	}
	return players
}
