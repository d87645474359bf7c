package main

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
)

// backgroundRetryInterval is the time between a background job's reads of its terminal.
const backgroundRetryInterval = time.Second

// openStandardInput returns standard input. A node's successive sessions
// share it, because a read cannot be cancelled.
var openStandardInput = sync.OnceValue(func() *tui.LineInput {
	ignoreBackgroundRead()
	return tui.NewLineInput(foregroundReader{})
})

// A foregroundReader reads standard input. While the process is a background job,
// it waits until that is in the foreground again.
type foregroundReader struct{}

func (foregroundReader) Read(buffer []byte) (int, error) {
	for {
		byteCount, err := os.Stdin.Read(buffer)
		if !errors.Is(err, syscall.EIO) {
			return byteCount, err
		}
		time.Sleep(backgroundRetryInterval)
	}
}
