package uci

import "time"

const (
	responseTimeout = 30 * time.Second // in addition to the move time
	quitTimeout     = time.Second      // before the process is killed
)
