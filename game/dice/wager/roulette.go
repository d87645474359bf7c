package wager

import "slices"

// The board has 0 at its head, and then twelve rows of three: 1 2 3, 4 5 6, ...

var reds = []int{1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36}

// Colour returns "green", "red" or "black" for a pocket of the wheel.
func Colour(pocket int) string {
	switch {
	case pocket == 0:
		return "green"
	case slices.Contains(reds, pocket):
		return "red"
	default:
		return "black"
	}
}

// insideKinds names the inside bets by how many numbers they cover. The trios
// with zero count as streets, and the first four as a corner.
var insideKinds = map[int]string{1: "straight", 2: "split", 3: "street", 4: "corner", 6: "line"}

func rouletteWagers() (list []Wager) {
	inside := [][]int{{0}, {0, 1}, {0, 2}, {0, 3}, {0, 1, 2}, {0, 2, 3}, {0, 1, 2, 3}}
	for n := 1; n < Pockets; n++ {
		first, hasNextColumn, hasNextRow := n%3 == 1, n%3 != 0, n+3 < Pockets
		for _, bet := range []struct {
			fits    bool
			numbers []int
		}{
			{true, []int{n}},
			{hasNextColumn, []int{n, n + 1}},
			{hasNextRow, []int{n, n + 3}},
			{first, []int{n, n + 1, n + 2}},
			{hasNextColumn && hasNextRow, []int{n, n + 1, n + 3, n + 4}},
			{first && hasNextRow, []int{n, n + 1, n + 2, n + 3, n + 4, n + 5}},
		} {
			if bet.fits {
				inside = append(inside, bet.numbers)
			}
		}
	}
	for _, numbers := range inside {
		list = append(list, Wager{Name: formatName(insideKinds[len(numbers)], numbers), Game: Roulette, Numbers: numbers})
	}
	outside := func(name string, covers func(n int) bool) {
		w := Wager{Name: name, Game: Roulette}
		for n := 1; n < Pockets; n++ {
			if covers(n) {
				w.Numbers = append(w.Numbers, n)
			}
		}
		list = append(list, w)
	}
	for i := range 3 {
		outside(formatName("dozen", []int{i + 1}), func(n int) bool { return (n-1)/12 == i })
		outside(formatName("column", []int{i + 1}), func(n int) bool { return (n-1)%3 == i })
	}
	outside("low", func(n int) bool { return n <= 18 })
	outside("high", func(n int) bool { return n > 18 })
	outside("even", func(n int) bool { return n%2 == 0 })
	outside("odd", func(n int) bool { return n%2 == 1 })
	outside("red", func(n int) bool { return Colour(n) == "red" })
	outside("black", func(n int) bool { return Colour(n) == "black" })
	return list
}
