//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// ignoreBackgroundRead makes a background job's read of its terminal fail. By
// default it would stop the process, and with it a node that needs no input.
func ignoreBackgroundRead() { signal.Ignore(syscall.SIGTTIN) }
