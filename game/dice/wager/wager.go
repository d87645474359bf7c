// Package wager is what can be bet on at a dice table, and what it pays: a roll
// under a number, European roulette and three-reel slots. It knows no protocol.
package wager

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Game is one of the three that the house offers.
type Game string

// The games.
const (
	Dice     Game = "dice"
	Roulette Game = "roulette"
	Slots    Game = "slots"
)

// A Wager is what a stake is put on. Each has one name, such as "under 50",
// "split 17 20", "red" or "slots", and that is what a player signs.
type Wager struct {
	Name string `json:"name"`
	Game Game   `json:"game"`
	// Numbers win at roulette. They must not be changed.
	Numbers []int `json:"numbers,omitempty"`
	// Under is what a roll must be below, at dice.
	Under int `json:"under,omitempty"`
}

var allWagers = slices.Concat(diceWagers(), rouletteWagers(), []Wager{{Name: string(Slots), Game: Slots}})

var byName = func() map[string]Wager {
	named := map[string]Wager{}
	for _, w := range allWagers {
		named[w.Name] = w
	}
	return named
}()

// All returns every wager.
func All() []Wager { return slices.Clone(allWagers) }

// Lookup returns the wager that has exactly this name.
func Lookup(name string) (Wager, bool) {
	w, known := byName[name]
	return w, known
}

func diceWagers() (list []Wager) {
	for under := 2; under <= Faces; under++ {
		list = append(list, Wager{Name: fmt.Sprint("under ", under), Game: Dice, Under: under})
	}
	return list
}

// Parse parses a wager from user input. Letter case and the order of the
// numbers are ignored, and numbers alone name the inside bet that covers them.
func Parse(text string) (Wager, error) {
	var words []string
	var numbers []int
	for _, field := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t,/", r) }) {
		if n, err := strconv.Atoi(field); err == nil {
			numbers = append(numbers, n)
		} else {
			words = append(words, field)
		}
	}
	slices.Sort(numbers)
	kind := strings.Join(words, " ")
	if kind == "" {
		kind = insideKinds[len(numbers)]
	}
	w, known := Lookup(formatName(kind, numbers))
	switch {
	case known:
		return w, nil
	case kind == "under":
		return w, fmt.Errorf("a roll is from 1 to %d, so bet on under 2 to under %[1]d, not %.40q", Faces, text)
	case kind == "dozen" || kind == "column":
		return w, fmt.Errorf("bet on %s 1, 2 or 3, not %.40q", kind, text)
	case len(numbers) > 0 && (len(words) == 0 || kind == insideKinds[len(numbers)]):
		return w, fmt.Errorf("no chip on the roulette board covers just %.40s", formatName("", numbers)[1:])
	}
	return w, fmt.Errorf("%.40q is not a wager; try under 50, red, 17, 17 20, dozen 2 or slots", text)
}

func formatName(kind string, numbers []int) string {
	for _, n := range numbers {
		kind += " " + strconv.Itoa(n)
	}
	return kind
}
