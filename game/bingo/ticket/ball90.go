package ticket

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	rows90          = 3
	columns90       = 9
	numbersPerRow90 = 5

	// Strip is how many 90-ball tickets hold each number once between them.
	Strip = 6
)

// findColumnRange returns the numbers of a column: 1-9, 10-19, ... 80-90.
func findColumnRange(column int) (low, high int) {
	low, high = max(1, 10*column), 10*column+9
	if column == columns90-1 {
		high++
	}
	return low, high
}

func generateStrip(rng *rand.Rand) []Ticket {
	// Every ticket has one number in each column; the rest are distributed, at most two more in a column.
	numbers, extraCounts := make([][]int, columns90), make([]int, columns90)
	for column := range columns90 {
		low, high := findColumnRange(column)
		numbers[column] = shuffleRange(rng, low, high)
		extraCounts[column] = len(numbers[column]) - Strip
	}
	strip := make([]Ticket, Strip)
	for i, counts := range generateMatrix(rng, Strip, rows90*numbersPerRow90-columns90, extraCounts, rows90-1) {
		for column := range counts {
			counts[column]++
		}
		layout := generateMatrix(rng, rows90, numbersPerRow90, counts, 1)
		strip[i] = make(Ticket, rows90*columns90)
		for column, count := range counts {
			columnNumbers := slices.Sorted(slices.Values(numbers[column][:count]))
			numbers[column] = numbers[column][count:]
			for row := range rows90 {
				if layout[row][column] == 1 {
					strip[i][row*columns90+column] = columnNumbers[0]
					columnNumbers = columnNumbers[1:]
				}
			}
		}
	}
	return strip
}

// generateMatrix returns a random matrix of entries from 0 to maxEntry, with rowSum in
// each row and the given column sums. It is a depth-first search that tries
// values in random order, so it terminates, and can return any such matrix.
func generateMatrix(rng *rand.Rand, rows, rowSum int, columnSums []int, maxEntry int) [][]int {
	columns := len(columnSums)
	rowRemainders, columnRemainders := slices.Repeat([]int{rowSum}, rows), slices.Clone(columnSums)
	matrix := make([][]int, rows)
	for row := range matrix {
		matrix[row] = make([]int, columns)
	}
	// The search favours the cells that it visits first, so it visits them in random order.
	rowOrder, columnOrder := rng.Perm(rows), rng.Perm(columns)
	var fillCells func(cell int) bool
	fillCells = func(cell int) bool {
		if cell == rows*columns {
			return true
		}
		r, c := cell/columns, cell%columns
		row, column := rowOrder[r], columnOrder[c]
		low := max(0, rowRemainders[row]-maxEntry*(columns-1-c), columnRemainders[column]-maxEntry*(rows-1-r))
		high := min(maxEntry, rowRemainders[row], columnRemainders[column])
		if low > high {
			return false
		}
		for _, value := range shuffleRange(rng, low, high) {
			matrix[row][column] = value
			rowRemainders[row] -= value
			columnRemainders[column] -= value
			if fillCells(cell + 1) {
				return true
			}
			rowRemainders[row] += value
			columnRemainders[column] += value
		}
		return false
	}
	fillCells(0)
	return matrix
}

func check90(t Ticket) error {
	var rowCounts [rows90]int
	for column := range columns90 {
		low, high := findColumnRange(column)
		last := 0
		for row := range rows90 {
			n := t[row*columns90+column]
			switch {
			case n == 0:
				continue
			case n < low || n > high:
				return fmt.Errorf("the ticket has %d in column %d, expected %d to %d", n, column+1, low, high)
			case n < last:
				return fmt.Errorf("column %d does not ascend: %d follows %d", column+1, n, last)
			}
			last = n
			rowCounts[row]++
		}
		if last == 0 {
			return fmt.Errorf("column %d is empty, expected at least 1 number", column+1)
		}
	}
	for row, count := range rowCounts {
		if count != numbersPerRow90 {
			return fmt.Errorf("row %d has %d numbers, not %d", row+1, count, numbersPerRow90)
		}
	}
	return nil
}
