package bingo

import (
	"slices"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// FindWin returns the first call, from firstBall on, by which some tickets complete
// pattern in draw, and those tickets. It skips those whose index isSkipped, and returns zero if none has.
func FindWin(pattern ticket.Pattern, tickets []ticket.Ticket, draw ticket.Draw, firstBall int, isSkipped func(index int) bool) (win Win) {
	for index, t := range tickets {
		if isSkipped(index) {
			continue
		}
		ball := t.WinsOn(pattern, draw)
		if ball == 0 {
			continue
		}
		ball = max(ball, firstBall)
		if win.Ball == 0 || ball < win.Ball {
			win = Win{Ball: ball}
		}
		if ball == win.Ball {
			win.Tickets = append(win.Tickets, index)
		}
	}
	return win
}

// decidePrizes gives each prize in play to all the tickets that are complete after the
// last ball, and returns the indexes of those prizes. In protocol 2, a prize comes into
// play on the ball that decides the one before.
func (r *round) decidePrizes(d *draw) (wonIndexes []int) {
	d.isDecided = true
	for prizeIndex, prize := range d.prizes {
		if d.wins[prizeIndex].Ball != 0 || (!d.isDecided && !r.isProtocol1()) {
			continue
		}
		// A prize that was in play before this ball can only be won by a ticket that has it.
		wasInPlay := len(d.balls) > 1 && len(wonIndexes) == 0
		isUnchanged := func(index int) bool {
			return wasInPlay && !slices.Contains(d.ticketNumbers[index], d.balls[len(d.balls)-1])
		}
		d.wins[prizeIndex] = FindWin(prize.Pattern, d.ticketNumbers, d.drawOrderByNumber, len(d.balls), isUnchanged)
		if d.wins[prizeIndex].Ball == 0 {
			d.isDecided = false
		} else {
			wonIndexes = append(wonIndexes, prizeIndex)
		}
	}
	return wonIndexes
}

// findLastWinningBall returns the call on which the deck decided its last prize so far, or 0.
func (d *draw) findLastWinningBall() (ball int) {
	for _, win := range d.wins {
		ball = max(ball, win.Ball)
	}
	return ball
}

// listHolders returns the holders of some tickets, sorted and each once.
func (d *drawResult) listHolders(ticketIndexes []int) []string {
	holders := []string{}
	for _, index := range ticketIndexes {
		holders = append(holders, d.tickets[index].Holder)
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}
