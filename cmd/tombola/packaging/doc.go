// Package packaging tests the distribution methods: go install, the release
// archives, the container image and the Compose file.
//
// It has only tests. They build the program several times, which with an empty
// build cache takes longer than go test allows by default, so they run only with
// the flag -builds. CI sets it.
package packaging
