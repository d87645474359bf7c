//go:build !unix

package main

// ignoreBackgroundRead has nothing to do on a system without job control.
func ignoreBackgroundRead() {}
