//go:build !linux

package netlab

import (
	"errors"
	"os"
	"os/exec"
)

// New skips the test before any of these is reached.

func runInNamespace(string, func() error) error { return errors.ErrUnsupported }
func openTap(string) (*os.File, error)          { return nil, errors.ErrUnsupported }
func killOnParentExit(*exec.Cmd)                {}
