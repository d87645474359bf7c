// Package boolcmp orders booleans, which package cmp does not.
package boolcmp

// TrueFirst is a comparison function that orders true before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
