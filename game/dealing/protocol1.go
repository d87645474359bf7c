package dealing

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Stored tables of protocol 1 must keep their verdicts. These are the rules that
// protocol 2 replaced. No node plays by them.

func (t tableView) isProtocol1() bool { return t.Protocol() == wire.Protocol1 }

// decodeProtocol1Late decodes a body that is one set of seats.
func decodeProtocol1Late(body []byte) (Late, error) {
	seats, err := wire.Decode[game.SeatSet](body)
	return Late{Reported: seats, Missing: seats}, err
}

// checkProtocol1Justification validates a Begin's refs, which justify its
// ballot and none of its exclusions.
func (r *Round) checkProtocol1Justification(m *game.Message, _ []game.Hash, _ game.SeatSet) error {
	if extractAttempt(m.Ballot) == 0 {
		return r.checkBallot(m, m.Refs, nil)
	}
	abandonsPrevious := func(late *game.Message) bool { return r.timeoutReports[late.ID] != nil && late.Ballot == m.Ballot-1 }
	previous := lookupFirstRef(m.Refs, r.begins)
	if previous == nil || previous.Number != m.Ballot-1 || !r.table.IsMajorityCertificate(m.Refs[1:], abandonsPrevious) {
		return newRefsError(m, fmt.Sprintf("the Begin of ballot %d, then a majority's Lates in it", m.Ballot-1))
	}
	return nil
}

// findProtocol1MissingSeats returns the seats that a majority has reported in
// any ballots. Such a seat cannot return, and exclusion alone makes none missing.
func (r *Round) findProtocol1MissingSeats() game.SeatSet {
	reported := reportsByAuthor{}
	for _, report := range r.timeoutReports {
		reported[report.author] |= report.Missing
	}
	return r.table.findMajorityReported(reported)
}

// hasUnjustifiedProtocol1Exclusion reports whether b excludes a seat that is neither
// convicted nor reported by a majority. Protocol 2 rejects such a Begin.
func (r *Round) hasUnjustifiedProtocol1Exclusion(b *begin) bool {
	return r.table.isProtocol1() && b.Seats|r.table.ConvictedSeats()|r.findProtocol1MissingSeats() != r.table.AllSeats()
}
