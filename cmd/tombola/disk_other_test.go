//go:build !linux

package main

import "testing"

func mountSmallDisk(t *testing.T, _ string) (fill func() string) {
	t.Skip("mounting a tmpfs requires Linux")
	return nil
}
