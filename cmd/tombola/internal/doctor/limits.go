package doctor

import "time"

const (
	maxProbeCount = 8 // nodes found by mDNS that are dialled

	mdnsSendInterval = 250 * time.Millisecond
	queryTimeout     = 3 * time.Second
	dialTimeout      = 5 * time.Second
	dialBackTimeout  = 8 * time.Second // a large network delays its first dial to an unknown peer by up to 6 s
)
