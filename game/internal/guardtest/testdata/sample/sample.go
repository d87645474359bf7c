// Package sample has guards of several forms, two of which no test detects.
package sample

import (
	"cmp"
	"errors"
	"strconv"
)

var names = []string{"zero", "", "two", "three", "four"}

// Validate accepts the even numbers that have a name.
func Validate(text string) (func(), error) {
	number, err := strconv.Atoi(text)
	if err != nil {
		return nil, err
	}
	if number < 0 || number >= len(names) {
		return nil, errors.New("out of range")
	}
	apply := func() {
		if number == 2 || number == 4 {
			return
		}
	}
	return apply, cmp.Or(checkName(names[number]), checkParity(number))
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("no name")
	case name == "five":
		return errors.New("unreachable")
	}
	return nil
}

func checkParity(number int) error {
	if isEven(number) {
		return nil
	}
	return errors.New("odd")
}

func isEven(number int) bool { return number%2 == 0 && number >= 0 }
