// Package catalog lists the games, and has the operations that must know all of
// them: building a charter from typed options, and auditing a file of any type.
package catalog

import (
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dice"
)

// A definition is one game's entry in the catalog.
type definition struct {
	newRules func(*game.TableView) (game.Rules, error)
	// applyOptions adds the game's options to a charter that has the common ones.
	applyOptions func(*TableOptions, *game.Charter) error
}

var definitions = map[string]definition{
	bingo.Name: {bingo.Open, (*TableOptions).applyBingoOptions},
	chess.Name: {chess.Open, (*TableOptions).applyChessOptions},
	dice.Name:  {dice.Open, (*TableOptions).applyDiceOptions},
}

// Games returns the constructor of each game's rules, by name.
func Games() game.Catalog {
	games := game.Catalog{}
	for name, d := range definitions {
		games[name] = d.newRules
	}
	return games
}

// Names returns the games' names, sorted.
func Names() []string { return slices.Sorted(maps.Keys(definitions)) }
