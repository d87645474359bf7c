package dealing

import "github.com/tombola-p2p/tombola/game"

// A Summary is the part of a [Round] that a verdict needs, and is small enough
// to keep after eviction. Its methods apply the table's current convictions,
// which a later round can add to.
type Summary struct {
	table        tableView
	domainPrefix string
	absences     []absenceEvidence // by seat
	attempts     []attempt
}

// BuildSummary returns the summary of the round's current state.
func (r *Round) BuildSummary() *Summary {
	s := &Summary{table: r.table, domainPrefix: r.config.DomainPrefix, attempts: r.listAttempts()}
	play := r.config.Rules.DescribePlay()
	for seat := range r.table.AllSeats().All() {
		s.absences = append(s.absences, r.collectAbsenceEvidence(play, seat))
	}
	return s
}

// FindAbsentSeats returns the absent seats of a round that has the given status.
func (s *Summary) FindAbsentSeats(status game.Status) game.SeatSet {
	counted, voterCount := s.table.countedSeats(), len(s.table.Seats())
	if status == game.Void || status == game.Unfinished {
		// A majority may be unreachable, so most of the seats that reported any are enough.
		var authors game.SeatSet
		for _, a := range s.absences {
			authors |= a.reportedBy
		}
		voterCount = (authors & counted).Len()
	}
	var absent game.SeatSet
	for seat, a := range s.absences {
		if a.isAbsent(counted, voterCount) {
			absent |= game.NewSeatSet(seat)
		}
	}
	return absent
}
