package dealing

import (
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A tableView adds the queries that depend on no round.
type tableView struct{ *game.TableView }

// countedSeats returns the seats whose Lates, Promises and Commits count while
// no message references them. Nodes may store different messages of a convicted
// seat, so counting those would make honest nodes disagree permanently.
func (t tableView) countedSeats() game.SeatSet {
	if t.isProtocol1() {
		return t.AllSeats()
	}
	return t.AllSeats() &^ t.ConvictedSeats()
}

// collectReports returns the non-empty results of findReported for the counted seats.
func (t tableView) collectReports(findReported func(author int) game.SeatSet) reportsByAuthor {
	reports := reportsByAuthor{}
	for author := range t.countedSeats().All() {
		if seats := findReported(author); seats != 0 {
			reports[author] = seats
		}
	}
	return reports
}

// findMajorityReported returns the seats that a majority of the roster has reported.
func (t tableView) findMajorityReported(reports reportsByAuthor) game.SeatSet {
	return reports.findReportedByMost(len(t.Seats()))
}

// formatNicks returns the nicks of seats, separated by commas.
func (t tableView) formatNicks(seats game.SeatSet) string { return strings.Join(t.Nicks(seats), ", ") }

// reportsByAuthor holds the seats that each author has reported.
type reportsByAuthor map[int]game.SeatSet

// findReportedByMost returns the seats that more than voterCount/2 authors have reported.
func (reports reportsByAuthor) findReportedByMost(voterCount int) game.SeatSet {
	var reportCounts [wire.MaxSeats]int
	var result game.SeatSet
	for _, seats := range reports {
		for seat := range seats.All() {
			reportCounts[seat]++
			if reportCounts[seat] > voterCount/2 {
				result |= game.NewSeatSet(seat)
			}
		}
	}
	return result
}
