package mdns

const (
	maxAddrs         = 4    // in one answer, which then fits an MTU of 1200
	maxDatagramBytes = 9000 // RFC 6762, section 17
	recordTTLSeconds = 120  // seconds; RFC 6762, section 10
)
