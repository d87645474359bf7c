// Package must turns an error into a panic. It is for tests, and for calls that
// only a programming error can make fail; never for input from a peer or a file.
// It is in the lowest layer so that every package may import it.
package must

// Get returns value, or panics if err is not nil.
func Get[T any](value T, err error) T {
	Succeed(err)
	return value
}

// Succeed panics if err is not nil.
func Succeed(err error) {
	if err != nil {
		panic(err)
	}
}
