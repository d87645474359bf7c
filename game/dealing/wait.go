package dealing

import (
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// waitsByPhase holds the kind that identifies each phase's timers, and its description.
var waitsByPhase = map[phase]struct {
	kind        game.Kind
	description string
}{
	phaseAborting:             {KindLeave, "a majority to leave the round"},
	phaseAwaitingSuccessor:    {wire.KindClose, "the next roster"},
	phaseElecting:             {wire.KindVote, "a majority to elect the next caller"},
	phaseReporting:            {KindLate, "a majority to agree to a deal without the convicted"},
	phaseBeginning:            {KindBegin, "the next deal"},
	phaseUnjustifiedExclusion: {KindBegin, "a deal that leaves nobody out without grounds"},
	phaseContested:            {KindLate, "a majority to give up a start that conflicts with an earlier one"},
	phaseFaultyDealer:         {KindLate, "a majority to give up a deal with a seat that is convicted or has left"},
	phaseExcessPhoneDeal:      {KindLate, "a majority to give up a deal that dice must cut"},
	phaseDropped:              {KindBegin, "the next deal"},
	phaseCutting:              {KindCut, "the roll of the dice"},
	phaseAwaitingEarlierSeal:  {KindComplaint, "the seals of an earlier deal"},
	phaseCommitting:           {kind: KindCommit},
	phaseShuffling:            {kind: KindShuffle},
	phaseSealing:              {KindSeal, "seals"},
	phasePromising:            {KindPromise, "a majority's promises"},
	phaseStarting:             {KindStart, "the start"},
	phaseAccepting:            {KindAccept, "a majority's consent to the deal"},
	phaseConfirming:           {KindAccept, "every seat's consent to the deal, or one deadline"},
}

// buildWait returns the wait of a stage, whose step identifies the stage's timers.
func (r *Round) buildWait(s stage) game.Wait {
	w := game.Wait{Step: r.newStepID(waitsByPhase[s.phase].kind, noBallot, s.index), Description: r.describeStage(s), PendingSeats: s.pendingSeats &^ r.table.DepartedSeats()}
	if s.begin != nil {
		w.Step.Ballot = s.begin.Number
	}
	switch {
	case (s.phase >= phasePromising || s.phase == phaseContested) && r.hasStartBefore(s.begin.Number):
		w.ExpectedDuration = 3 * r.table.Charter().MessageTimeout // seats wait before they promise, and the caller waits for them
	case (s.phase == phaseBeginning || s.phase == phaseReporting) && s.begin == nil && len(r.certifiedStarts) == 0:
		w.ExpectedDuration, w.IsUnbounded = r.config.BeginDelay, r.config.IsHosted && r.selectClosing(r.table.Caller()) == nil
		if w.IsUnbounded {
			w.ExpectedDuration = r.table.Charter().CallerTimeout
		}
	case s.phase == phaseCutting && r.config.IsHosted:
		w.ExpectedDuration, w.IsUnbounded = r.table.Charter().CallerTimeout, true
	case s.phase == phaseCutting:
		// The callers share half of the round's time, so that one who withholds its Cut cannot use it up.
		w.ExpectedDuration = r.table.Charter().CallerTimeout / time.Duration(2*r.table.WhitelistedSeats().Len())
	case s.phase == phaseCommitting && s.begin.CutMethod == CutByPhones:
		w.ExpectedDuration = CommitWindow
	case (s.phase == phaseSealing || s.phase == phaseAwaitingEarlierSeal) && r.countPhoneDeals(noBallot) > 0:
		w.ExpectedDuration = RevealTimeout
	}
	return w
}

func (r *Round) describeStage(s stage) string {
	switch {
	case s.phase == phaseCommitting:
		return "keys and " + r.config.ItemNoun
	case s.phase == phaseShuffling:
		return fmt.Sprintf("shuffle %d of %d", s.index+1, len(s.begin.turnOrder))
	case s.phase >= phasePromising && s.begin.CloseID != (game.Hash{}):
		return "the seats' consent to the opener's change"
	case s.phase >= phasePromising && s.begin.IsEnd:
		return "the seats' consent to end the table"
	default:
		return waitsByPhase[s.phase].description
	}
}
