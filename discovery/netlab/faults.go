package netlab

import (
	"fmt"
	"strings"
	"time"
)

// faultConfig holds the faults that the bridges inject.
type faultConfig struct {
	groups                            [][]*Host
	lossPercent, multicastLossPercent int
}

// Partition drops every frame between hosts of different groups, replacing any
// earlier partition. A host in no group can still reach every host.
func (l *Lab) Partition(groups ...[]*Host) {
	l.t.Helper()
	l.faults.groups = groups
	l.applyFaults()
}

// Heal removes the partition. Loss and delay are unchanged.
func (l *Lab) Heal() {
	l.t.Helper()
	l.Partition()
}

// SetLoss randomly drops percent of all frames between hosts.
func (l *Lab) SetLoss(percent int) {
	l.t.Helper()
	l.faults.lossPercent = percent
	l.applyFaults()
}

// SetMulticastLoss drops percent of multicast UDP frames, independently for
// each receiver. ARP and neighbour discovery still pass.
func (l *Lab) SetMulticastLoss(percent int) {
	l.t.Helper()
	l.faults.multicastLossPercent = percent
	l.applyFaults()
}

func (l *Lab) applyFaults() {
	l.t.Helper()
	var rules []string
	for i, from := range l.faults.groups {
		for j, to := range l.faults.groups {
			if in, out := formatPortNames(from), formatPortNames(to); i != j && in != "" && out != "" {
				rules = append(rules, fmt.Sprintf("iifname { %s } oifname { %s } drop", in, out))
			}
		}
	}
	for match, percent := range map[string]int{
		"": l.faults.lossPercent,
		"meta pkttype multicast meta l4proto udp": l.faults.multicastLossPercent,
	} {
		if percent > 0 {
			// A delayed link has bridges of its own, which must not drop again.
			rules = append(rules, fmt.Sprintf(`iifname != "in-*" oifname != "in-*" %s numgen random mod 100 <= %d drop`, match, percent-1))
		}
	}
	l.loadRules(l.name, "flush ruleset\ntable bridge lab {\nchain forward {\ntype filter hook forward priority 0\n"+strings.Join(rules, "\n")+"\n}\n}\n")
}

// formatPortNames returns the bridge port names of the links of hosts, as
// nftables set elements.
func formatPortNames(hosts []*Host) string {
	var names []string
	for _, h := range hosts {
		for _, k := range h.links {
			names = append(names, `"`+k.port+`"`, `"out-`+k.port+`"`)
		}
	}
	return strings.Join(names, ", ")
}

// SetDelay sets the one-way latency between hosts to d, including hosts that
// are added later.
func (l *Lab) SetDelay(d time.Duration) {
	l.t.Helper()
	l.mu.Lock()
	l.delay = d
	l.mu.Unlock()
	l.insertDelayTaps()
}

// SetJitter adds a random latency from 0 to limit to each frame between hosts, and so
// reorders frames.
func (l *Lab) SetJitter(limit time.Duration) {
	l.t.Helper()
	l.mu.Lock()
	l.jitter = limit
	l.mu.Unlock()
	l.insertDelayTaps()
}

func (l *Lab) jitterLimit() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.jitter
}

// linkDelay returns the latency of one link. A frame crosses two.
func (l *Lab) linkDelay() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.delay / 2
}

// insertDelayTaps inserts two tap devices into each link, and forwards frames
// between them in this process, because not every kernel has netem.
func (l *Lab) insertDelayTaps() {
	l.t.Helper()
	for _, h := range l.hosts {
		for _, k := range h.links {
			if k.delayed || l.linkDelay()+l.jitterLimit() == 0 {
				continue
			}
			k.delayed = true
			inner, outer, bridge := l.addTap("in-"+k.port), l.addTap("out-"+k.port), "br-"+k.port
			go forwardFrames(inner, outer, l.linkDelay, l.jitterLimit)
			go forwardFrames(outer, inner, l.linkDelay, func() time.Duration { return 0 })
			l.runIP(l.name, formatAddBridge(bridge),
				"link set in-"+k.port+" up master "+bridge,
				"link set out-"+k.port+" up master "+k.network.bridge,
				"link set "+k.port+" master "+bridge)
		}
	}
}
