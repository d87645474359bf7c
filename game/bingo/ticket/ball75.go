package ticket

import (
	"fmt"
	"math/rand/v2"
)

const (
	side75             = 5
	centreCell75       = side75 * side75 / 2
	numbersPerColumn75 = 15
)

func generate75(rng *rand.Rand) Ticket {
	t := make(Ticket, side75*side75)
	for column := range side75 {
		numbers := shuffleRange(rng, column*numbersPerColumn75+1, (column+1)*numbersPerColumn75)
		for row := range side75 {
			t[row*side75+column] = numbers[row]
		}
	}
	t[centreCell75] = 0
	return t
}

func check75(t Ticket) error {
	for cell, n := range t {
		if (n == 0) != (cell == centreCell75) {
			return fmt.Errorf("cell %d is %d, expected 0 (free) in the centre and in no other cell", cell+1, n)
		}
		if n != 0 && (n-1)/numbersPerColumn75 != cell%side75 {
			low := cell%side75*numbersPerColumn75 + 1
			return fmt.Errorf("the ticket has %d in column %d, expected %d to %d", n, cell%side75+1, low, low+numbersPerColumn75-1)
		}
	}
	return nil
}
