package receipt

import (
	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// ListTickets returns the tickets of all of record's openings, in the order of their indexes.
func ListTickets(record *bingo.DrawRecord) (tickets []bingo.OwnedTicket) {
	for _, opening := range record.Openings {
		tickets = append(tickets, opening.Tickets...)
	}
	return tickets
}

// ComputeBalls returns the whole deck of a well-formed record that has its secret
// key, in the order of the draw. Its errors are those of [deck.DecryptCards].
func ComputeBalls(record *bingo.DrawRecord) ([]int, error) {
	numbers, err := deck.DecryptCards(record.Statement.DeckKey, *record.SecretKey, record.Statement.EncryptedCards)
	if err != nil {
		return nil, err
	}
	balls := record.ComputeDrawOrder()
	for position, deckIndex := range balls {
		balls[position] = numbers[deckIndex]
	}
	return balls, nil
}

// ComputeWins returns the win of each prize and the number of balls that are called.
// balls is a whole deck, and the tickets and patterns must be legal for it.
func ComputeWins(prizes []bingo.Prize, tickets []bingo.OwnedTicket, balls []int) (wins []bingo.Win, ballCount int) {
	draw := ticket.NewDraw(len(balls), balls)
	numbers := make([]ticket.Ticket, len(tickets))
	for index, owned := range tickets {
		numbers[index] = owned.Numbers
	}
	for _, prize := range prizes {
		win := bingo.FindWin(prize.Pattern, numbers, draw, ballCount, func(int) bool { return false })
		wins, ballCount = append(wins, win), win.Ball
	}
	return wins, ballCount
}
