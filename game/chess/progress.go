package chess

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/witness"
)

// ComputeProgress implements [game.Rules].
func (g *Game) ComputeProgress(number int) game.Progress {
	r := g.getOrAddRound(number)
	if r.summary != nil && r.forfeitingSeats() == 0 {
		return r.summary.progress
	}
	p := game.Progress{Events: r.events, Status: r.status(), IsUnplayed: r.isUnplayed()}
	p.IsCommitted = r.head != nil || r.summary != nil
	p.HasBegun = p.IsCommitted || len(r.whiteOpenings) > 0
	switch last := r.findFinalTurn(); {
	case r.forfeitingSeats() != 0 || p.Status == game.Forked:
		p.IsFinal, p.Revision = true, r.forfeitingSeats().Len()
	case last != nil:
		// Wait briefly for the witnesses' Seen certificate.
		p.IsFinal = !r.tracker.AwaitsSeenCertificate(last.ID)
		if !p.IsFinal {
			p.IsAwaitingConfirmations, p.Wait = true, r.newReceiptWait(last)
		}
	case r.head == nil:
		p.Wait = r.newOpeningWait()
	case r.head.isGameOver():
		p.Wait = r.newReceiptWait(r.head)
	default:
		next := r.head.stepFor(Move)
		p.Wait = game.Wait{Step: next, Description: formatPly(next.Index), PendingSeats: game.NewSeatSet(r.seatOf(r.head.toMove())), ExpectedDuration: g.settings.MoveTimeout}
	}
	return p
}

func (r *round) newReceiptWait(t *turn) game.Wait {
	return game.Wait{Step: r.step(witness.KindReceipt, int(t.Index)), Description: "receipts for the last turn", PendingSeats: r.table.WitnessSeats() &^ r.tracker.SeenBy(t.ID) &^ r.table.DepartedSeats()}
}

func (r *round) newOpeningWait() game.Wait {
	findPendingSeats := func(has func(seat int, s *side) bool) (seats game.SeatSet) {
		for seat := range r.players().All() {
			if !has(seat, r.side(seat)) {
				seats |= game.NewSeatSet(seat)
			}
		}
		return seats
	}
	if from := findPendingSeats(func(_ int, s *side) bool { return s.commit != nil }); from != 0 {
		return game.Wait{Step: r.step(KindCommit, 0), Description: "a commitment to a seed", PendingSeats: from}
	}
	if from := findPendingSeats(func(_ int, s *side) bool { return s.reveal != nil }); from != 0 {
		return game.Wait{Step: r.step(KindReveal, 0), Description: "the seed that decides the colours", PendingSeats: from}
	}
	from := findPendingSeats(func(seat int, s *side) bool {
		_, due := r.makeOpening(seat)
		return s.opening != nil || !due
	})
	return game.Wait{Step: r.step(KindOpening, 0), Description: "a signature on the opening", PendingSeats: from}
}
