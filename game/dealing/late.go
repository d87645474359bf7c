package dealing

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Late reports the seats for which its author's timeout has expired. It proves
// nothing against them, but a majority's Lates let the caller exclude them. A
// Late in a ballot also abandons that ballot.
type Late struct {
	// Reported is cumulative: every seat that the author has found late in the
	// round, or knows to be convicted or to have vanished. A Begin needs one Late from each author.
	Reported game.SeatSet `cbor:"1,keyasint"`
	// Missing is the subset of Reported that has just missed a step.
	Missing game.SeatSet `cbor:"2,keyasint"`
	// PlayStep is that step, from 1 to [Config.LastPlayStep], or 0 before a deal is final.
	PlayStep int `cbor:"3,keyasint"`
}

// A timeoutReport is a valid Late.
type timeoutReport struct {
	Late
	id     game.Hash
	author int
	ballot uint32
	index  int
}

// ballotReports are all the Lates of one ballot.
type ballotReports struct {
	authors         game.SeatSet
	latestByAuthor  map[int]*timeoutReport
	missingByAuthor reportsByAuthor
}

// lookupReports returns the Lates of a ballot, which may be none.
func (r *Round) lookupReports(ballot uint32) *ballotReports {
	if reports := r.reportsByBallot[ballot]; reports != nil {
		return reports
	}
	return &ballotReports{}
}

// findReportedBy returns the cumulative set of an author's Lates.
func (r *Round) findReportedBy(author int) game.SeatSet {
	if reporter := r.reporters[author]; reporter != nil {
		return reporter.largestReport.Reported
	}
	return 0
}

// findSeatsToReport returns the seats that author reports without a timeout of its own.
func (r *Round) findSeatsToReport(author int) game.SeatSet {
	return r.table.ConvictedSeats() | r.findVanishedSeats()&^game.NewSeatSet(author)
}

// BuildLate reports that the missing seats have missed playStep, or a step of
// the deal if that is 0. beginID is the ballot that it abandons, or zero for none.
func (builder Builder) BuildLate(beginID game.Hash, missing game.SeatSet, playStep int) game.UnsignedMessage {
	r := builder.round
	body := Late{r.findReportedBy(builder.seat) | r.findSeatsToReport(builder.seat) | missing, missing, playStep}
	m := game.UnsignedMessage{StepID: r.newStepID(KindLate, noBallot, 0), Body: wire.Encode(body)}
	if b := r.begins[beginID]; b != nil {
		m.Ballot, m.Refs = b.Number, []game.Hash{b.id}
	}
	if previous := r.lookupReports(m.Ballot).latestByAuthor[builder.seat]; previous != nil {
		m.Index = uint32(previous.index + 1)
	}
	return m
}

func (r *Round) validateLate(m *game.Message, seat int) (applyFunc, error) {
	expectedBallot := uint32(noBallot)
	if len(m.Refs) > 0 {
		b := lookupSingleRef(m.Refs, r.begins)
		if b == nil {
			return nil, newRefsError(m, "one Begin, or none")
		}
		expectedBallot = b.Number
	}
	if m.Ballot != expectedBallot || m.Index > maxLateIndex {
		return nil, fmt.Errorf("ballot is %d and index is %d, expected ballot %d and index 0 to %d", m.Ballot, m.Index, expectedBallot, maxLateIndex)
	}
	decodeBody := wire.Decode[Late]
	if r.table.isProtocol1() {
		decodeBody = decodeProtocol1Late
	}
	body, err := decodeBody(m.Body)
	switch {
	case err != nil:
		return nil, err
	case body.Reported&^r.table.AllSeats() != 0:
		return nil, fmt.Errorf("reports seats %#b, and the roster has %d", body.Reported, len(r.table.Seats()))
	case body.Missing&^body.Reported != 0:
		return nil, fmt.Errorf("late seats %#b are not among the reported seats %#b", body.Missing, body.Reported)
	case body.PlayStep < 0 || body.PlayStep > r.config.LastPlayStep:
		return nil, fmt.Errorf("play step is %d, expected 0 to %d", body.PlayStep, r.config.LastPlayStep)
	}
	return func(*Effects) { r.addReport(&timeoutReport{body, m.ID, seat, m.Ballot, int(m.Index)}) }, nil
}

func (r *Round) addReport(report *timeoutReport) {
	r.timeoutReports[report.id] = report
	reports := r.reportsByBallot[report.ballot]
	if reports == nil {
		reports = &ballotReports{latestByAuthor: map[int]*timeoutReport{}, missingByAuthor: reportsByAuthor{}}
		r.reportsByBallot[report.ballot] = reports
	}
	reports.authors |= game.NewSeatSet(report.author)
	reports.missingByAuthor[report.author] |= report.Missing
	if latest := reports.latestByAuthor[report.author]; latest == nil || report.index > latest.index {
		reports.latestByAuthor[report.author] = report
	}
	r.updateReporter(report)
}

// findLateSeats returns the seats that a majority found late in one ballot.
func (r *Round) findLateSeats(ballot uint32) game.SeatSet {
	missing := r.lookupReports(ballot).missingByAuthor
	return r.table.findMajorityReported(r.table.collectReports(func(author int) game.SeatSet { return missing[author] }))
}

// findAbandoningSeats returns the counted seats that have abandoned a ballot.
func (r *Round) findAbandoningSeats(ballot uint32) game.SeatSet {
	return r.lookupReports(ballot).authors & r.table.countedSeats()
}
