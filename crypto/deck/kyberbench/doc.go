// Package kyberbench benchmarks the deck's shuffle against drand/kyber's. It is
// a separate module so that Tombola does not depend on kyber. In this directory:
//
//	go test -bench . -cpu 1 -benchtime 50x
//
// The two libraries alternate, so that both run under the same load, and the
// figures are medians.
package kyberbench
