package chess

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// QuerySettlement returns the query for the settlement file of finished game
// number, or of the last game if number is 0. The file has the game's opening,
// and the minimal evidence that proves its result.
func QuerySettlement(number int) game.Query[[]byte] {
	return func(t *game.Table) ([]byte, error) {
		g, numbers, err := selectGames(t, number)
		if err != nil {
			return nil, err
		}
		return g.exportSettlement(t, numbers[len(numbers)-1])
	}
}

// QueryPGN returns the query for the PGN of game number, or of all games if
// number is 0.
func QueryPGN(number int) game.Query[[]byte] {
	return func(t *game.Table) (file []byte, err error) {
		_, numbers, err := selectGames(t, number)
		for _, number := range numbers {
			file = append(file, t.BuildReport(number).(*Verdict).buildPGN(t).Bytes()...)
		}
		return file, err
	}
}

// selectGames returns t's rules, and number or, if that is 0, the number of each
// game that has begun. It returns an error instead of an empty list.
func selectGames(t *game.Table, number int) (*Game, []int, error) {
	g, ok := t.Rules().(*Game)
	if !ok {
		return nil, nil, fmt.Errorf("table %s plays %s, expected %s", t.Charter().Name, t.Charter().Game, Name)
	}
	var numbers []int
	for candidate := 1; t.HasRoster() && candidate <= g.LastRound(); candidate++ {
		if (number == 0 || number == candidate) && !t.ComputeProgress(candidate).IsUnplayed {
			numbers = append(numbers, candidate)
		}
	}
	if len(numbers) == 0 {
		return nil, nil, fmt.Errorf("game %d of table %s has not begun", max(1, number), t.Charter().Name)
	}
	return g, numbers, nil
}
