package dealing

import "github.com/tombola-p2p/tombola/game"

// A position orders the steps of a round, since no message carries a time: the
// ballots, then Leave, then the play steps.
type position uint64

// newBallotPosition returns the position of the steps that make a ballot's
// deal. The steps that agree on it have the next position.
func newBallotPosition(ballot uint32) position { return position(ballot) + 1 }

func newPlayPosition(playStep int) position { return newBallotPosition(noBallot) + position(playStep) }

// findMessagePosition returns the position that a valid message proves its author to have reached.
func findMessagePosition(m *game.Message) position {
	switch m.Kind {
	case KindBegin, KindPromise, KindCommit, KindShuffle, KindCut, KindSeal, KindLeave:
		return newBallotPosition(m.Ballot)
	case KindStart, KindAccept, KindConfirm:
		return newBallotPosition(m.Ballot) + 1
	default:
		return 0
	}
}

// findExpectedPosition returns the position that ends an absence reported in a
// ballot, or for a play step.
func findExpectedPosition(ballot uint32, playStep int) position {
	switch {
	case playStep > 0:
		return newPlayPosition(playStep)
	case ballot == noBallot:
		return newBallotPosition(0)
	default:
		return newBallotPosition(ballot) + 1
	}
}

// RecordPlayStep records that a seat has taken a play step, from 1, whichever
// deal is played. Steps that count only in one deal belong in [Play.FindLastStep].
func (r *Round) RecordPlayStep(seat, playStep int) { r.recordPosition(seat, newPlayPosition(playStep)) }

func (r *Round) recordPosition(seat int, reached position) {
	r.positions[seat] = max(r.positions[seat], reached)
}

// findPosition returns the highest position that a seat has reached.
func (r *Round) findPosition(play Play, seat int) position {
	if r.table.isProtocol1() {
		return 0 // a reported seat cannot return
	}
	if play.Deal != nil {
		if playStep := play.FindLastStep(seat); playStep > 0 {
			return max(r.positions[seat], newPlayPosition(playStep))
		}
	}
	return r.positions[seat]
}
