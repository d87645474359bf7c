package bingo

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A shareRotation tracks the primary seats: those that send their Share of a ball
// immediately. They are a bare majority, in rotation, which halves the work. The
// rest are backups, which replace a seat that missed its turn until it shares again.
type shareRotation struct {
	ball         int // the last for which primary seats were selected
	primarySeats game.SeatSet

	missedSeats       game.SeatSet       // those that have ever missed a turn
	shareCountsAtMiss [wire.MaxSeats]int // their share counts at the last one
}

// selectPrimarySeats returns the primary seats for a ball, and records which of
// the previous ball's missed their turn.
func (p *player) selectPrimarySeats(d *draw, ball int) game.SeatSet {
	rotation := &p.rotation
	if previous := rotation.ball; previous != ball && previous > 0 {
		missed := rotation.primarySeats &^ p.findShareAuthors(d, previous)
		rotation.missedSeats |= missed
		for seat := range missed.All() {
			rotation.shareCountsAtMiss[seat] = d.shareCountBySeat[seat]
		}
	}
	rotation.ball, rotation.primarySeats = ball, 0
	skipped := p.findSilentSeats(d) &^ game.NewSeatSet(p.Seat)
	seatCount, threshold := len(p.table.Seats()), d.Key().Threshold()
	for i := range seatCount {
		seat := (ball*threshold + i) % seatCount
		if !skipped.Has(seat) && rotation.primarySeats.Len() < threshold {
			rotation.primarySeats |= game.NewSeatSet(seat)
		}
	}
	return rotation.primarySeats
}

// findSilentSeats returns the convicted and departed seats, and those that have sent no Share
// since they were excluded or missed a turn.
func (p *player) findSilentSeats(d *draw) game.SeatSet {
	silent := p.table.AllSeats() &^ p.findAvailableSeats()
	for seat := range p.table.AllSeats().All() {
		shareCount := d.shareCountBySeat[seat]
		isExcluded := !d.Ballot().Seats.Has(seat) && shareCount == 0
		hasMissedTurn := p.rotation.missedSeats.Has(seat) && shareCount == p.rotation.shareCountsAtMiss[seat]
		if isExcluded || hasMissedTurn {
			silent |= game.NewSeatSet(seat)
		}
	}
	return silent
}
