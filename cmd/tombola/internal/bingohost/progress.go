package bingohost

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// TicketProgress is how close one of a guest's tickets is to winning.
type TicketProgress struct {
	MissingCount int   `json:"to_go"` // for the open prize; 0 if all are won
	IsWinner     bool  `json:"winner,omitempty"`
	WinningCells []int `json:"winning_cells,omitempty"` // if it won on the last ball
}

// ListTicketProgress describes the tickets that [Snapshot.SelectTicketsAndWins] returns.
func (s *Snapshot) ListTicketProgress(guest Guest) []TicketProgress {
	round, indexes := s.State.LatestRound, s.listTicketIndexes(guest)
	list := make([]TicketProgress, 0, len(indexes))
	for _, index := range indexes {
		dealt := &round.Tickets[index]
		var progress TicketProgress
		for prizeIndex, prize := range round.Prizes {
			if prize.Ball == 0 && round.CancelReason == "" {
				progress.MissingCount = dealt.MissingCount
			}
			if !slices.Contains(prize.Tickets, index) {
				continue
			}
			progress.IsWinner = true
			if slices.Contains(s.LastBallPrizeIndexes, prizeIndex) {
				progress.WinningCells = dealt.Numbers.FindWinningCells(prize.Pattern, round.Draw)
			}
		}
		if s.IsHeld && progress.WinningCells == nil {
			progress.MissingCount = dealt.Numbers.CountMissing(s.findAnnouncedPrize().Pattern, round.Draw)
		}
		list = append(list, progress)
	}
	return list
}

// CountMissing returns the numbers to go for the open prize on guest's ticket at
// ticketIndex, if only the called numbers in its marked cells count. It is for a guest who
// marks by hand.
func (s *Snapshot) CountMissing(guest Guest, ticketIndex int, isMarked func(cell int) bool) (int, error) {
	round, indexes := s.State.LatestRound, s.listTicketIndexes(guest)
	if ticketIndex < 0 || ticketIndex >= len(indexes) {
		return 0, fmt.Errorf("ticket index is %d, expected 0 or more and below the guest's ticket count %d", ticketIndex, len(indexes))
	}
	numbers, marks := round.Tickets[indexes[ticketIndex]].Numbers, make(ticket.Draw, len(round.Draw))
	for cell, number := range numbers {
		if isMarked(cell) {
			marks[number] = round.Draw[number]
		}
	}
	return numbers.CountMissing(s.findAnnouncedPrize().Pattern, marks), nil
}

// findAnnouncedPrize returns the prize that the room is told it plays for, so that the
// numbers to go do not disclose a held win.
func (s *Snapshot) findAnnouncedPrize() bingo.Prize {
	if s.IsHeld && (s.OpenPrizeIndex < 0 || s.LastBallPrizeIndexes[0] < s.OpenPrizeIndex) {
		return s.Prizes[s.LastBallPrizeIndexes[0]].Prize
	}
	return s.State.LatestRound.OpenPrize
}

// FindLastBallWinner returns a ticket that won a prize on the last ball and its winning
// cells, or nil for both.
func (s *Snapshot) FindLastBallWinner() (numbers ticket.Ticket, winningCells []int) {
	round, indexes := s.State.LatestRound, s.LastBallPrizeIndexes
	if len(indexes) == 0 {
		return nil, nil
	}
	prize := round.Prizes[indexes[len(indexes)-1]]
	numbers = prize.Holders[0].Numbers
	return numbers, numbers.FindWinningCells(prize.Pattern, round.Draw)
}
