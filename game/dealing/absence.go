package dealing

import (
	"cmp"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A seat is absent if a majority has reported it for missing a step, and it has
// taken neither that step nor a later one.

// A reporter is what one seat has reported in a round.
type reporter struct {
	largestReport *timeoutReport // the Late that reports the most seats
	// expectedPositions holds the position at which each seat counts as returned.
	expectedPositions [wire.MaxSeats]position
	// unconcludedSeats were late for the last play step. That step makes up for
	// no other, since it may follow the round by hours.
	unconcludedSeats game.SeatSet
}

func (r *Round) updateReporter(report *timeoutReport) {
	author := r.reporters[report.author]
	if author == nil {
		author = &reporter{largestReport: report}
		r.reporters[report.author] = author
	}
	if largest := author.largestReport; cmp.Or(cmp.Compare(report.Reported.Len(), largest.Reported.Len()), report.id.Compare(largest.id)) > 0 {
		author.largestReport = report
	}
	if report.PlayStep == r.config.LastPlayStep {
		author.unconcludedSeats |= report.Missing
		return
	}
	for seat := range report.Missing.All() {
		author.expectedPositions[seat] = max(author.expectedPositions[seat], findExpectedPosition(report.ballot, report.PlayStep))
	}
}

// A absenceEvidence is the evidence that one seat is absent.
type absenceEvidence struct {
	reportedBy game.SeatSet // the authors whose reports no later step has answered
	isExcluded bool         // from the deal that is played, and silent since
}

func (r *Round) collectAbsenceEvidence(play Play, seat int) absenceEvidence {
	var a absenceEvidence
	reached := r.findPosition(play, seat)
	for index, author := range r.reporters {
		if reached < author.expectedPositions[seat] || (author.unconcludedSeats &^ play.ConcludedSeats).Has(seat) {
			a.reportedBy |= game.NewSeatSet(index)
		}
	}
	if d := play.Deal; d != nil {
		a.isExcluded = !d.begin.Seats.Has(seat) && reached < newBallotPosition(d.begin.Number)
	}
	return a
}

// isAbsent reports whether the seat is excluded, or reported by more than
// voterCount/2 of the counted seats.
func (a absenceEvidence) isAbsent(counted game.SeatSet, voterCount int) bool {
	return a.isExcluded || (a.reportedBy&counted).Len() > voterCount/2
}

// IsMissing reports whether a majority has reported a seat, and it has not returned.
func (r *Round) IsMissing(seat int) bool {
	if len(r.reporters) == 0 {
		return false
	}
	if r.table.isProtocol1() {
		return r.findProtocol1MissingSeats().Has(seat)
	}
	return r.collectAbsenceEvidence(r.config.Rules.DescribePlay(), seat).isAbsent(r.table.countedSeats(), len(r.table.Seats()))
}

// FindMissingSeats returns the seats for which [Round.IsMissing] is true.
func (r *Round) FindMissingSeats() game.SeatSet {
	var missing game.SeatSet
	for seat := range r.table.AllSeats().All() {
		if r.IsMissing(seat) {
			missing |= game.NewSeatSet(seat)
		}
	}
	return missing
}
