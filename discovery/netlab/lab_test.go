package netlab

import (
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

const (
	testTimeout        = 30 * time.Second       // for a connection that must succeed
	unreachableTimeout = 300 * time.Millisecond // for a connection that must fail
)

func listenTCP(t *testing.T, h *Host) {
	t.Helper()
	h.lab.requireNoError(h.Run(func() error {
		l, err := net.Listen("tcp", net.JoinHostPort(h.IP(), "4001"))
		if err == nil {
			t.Cleanup(func() { _ = l.Close() })
		}
		return err
	}))
}

func expectReachable(t *testing.T, from, to *Host, expected bool) {
	t.Helper()
	timeout := map[bool]time.Duration{true: testTimeout, false: unreachableTimeout}[expected]
	err := from.Run(func() error {
		c, err := net.DialTimeout("tcp", net.JoinHostPort(to.IP(), "4001"), timeout)
		if err == nil {
			_ = c.Close()
		}
		return err
	})
	if (err == nil) != expected {
		t.Fatalf("%s reaches %s: expected %v, error %v", from.IP(), to.IP(), expected, err)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	for name, delay := range map[string]time.Duration{"plain": 0, "delayed": 2 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := New(t)
			lab.SetDelay(delay)
			lan, other := lab.AddNetwork(), lab.AddIPv6Network()
			a, b, dualHomed, ipv6Only := lab.AddHost(lan), lab.AddHost(lan), lab.AddHost(lan, other), lab.AddHost(other)
			for _, h := range []*Host{a, b, dualHomed, ipv6Only} {
				listenTCP(t, h)
			}
			expectReachable(t, a, b, true)
			expectReachable(t, dualHomed, ipv6Only, true)
			expectReachable(t, a, ipv6Only, false)

			lab.Partition([]*Host{a}, []*Host{b})
			expectReachable(t, a, b, false)
			expectReachable(t, a, dualHomed, true)
			lab.Heal()
			expectReachable(t, a, b, true)

			lab.SetLoss(100)
			expectReachable(t, a, b, false)
			lab.SetLoss(0)
			b.SetLinksDown()
			expectReachable(t, a, b, false)
			b.SetLinksUp()
			b.BlockInbound()
			expectReachable(t, b, a, true)
			expectReachable(t, a, b, false)
		})
	}
}

func TestDelay(t *testing.T) {
	t.Parallel()
	lab := New(t)
	lan := lab.AddNetwork()
	a, b := lab.AddHost(lan), lab.AddHost(lan)
	listenTCP(t, b)
	expectReachable(t, a, b, true)
	lab.SetDelay(100 * time.Millisecond)
	startTime := time.Now()
	expectReachable(t, a, b, true)
	if elapsed := time.Since(startTime); elapsed < 200*time.Millisecond { // load can only make it longer
		t.Errorf("a round trip took %s, expected at least 200ms", elapsed)
	}
}

func TestJitter(t *testing.T) {
	t.Parallel()
	lab := New(t)
	lan := lab.AddNetwork()
	a, b := lab.AddHost(lan), lab.AddHost(lan)
	listenTCP(t, b)
	lab.SetJitter(40 * time.Millisecond)
	startTime := time.Now()
	for range 10 {
		expectReachable(t, a, b, true)
	}
	if elapsed := time.Since(startTime); elapsed < 100*time.Millisecond { // load can only make it longer
		t.Errorf("10 round trips took %s, expected about 400ms", elapsed)
	}
}

func TestMulticastLoss(t *testing.T) {
	t.Parallel()
	lab := New(t)
	lan := lab.AddNetwork()
	a, b := lab.AddHost(lan), lab.AddHost(lan)
	listenTCP(t, b)
	expectReachable(t, a, b, true)
	lab.SetMulticastLoss(50)
	group := &net.UDPAddr{IP: net.IPv4(239, 1, 1, 1), Port: 4001}
	var conns []*net.UDPConn
	for _, h := range []*Host{a, b} {
		lab.requireNoError(h.Run(func() error {
			ifi, err := net.InterfaceByName("eth0")
			if err != nil {
				return err
			}
			c, err := net.ListenMulticastUDP("udp4", ifi, group)
			conns = append(conns, c)
			return err
		}))
		defer conns[len(conns)-1].Close()
	}
	const sentCount = 100
	for range sentCount {
		_, err := conns[0].WriteToUDP([]byte{0}, group)
		lab.requireNoError(err)
	}
	_, err := conns[0].WriteToUDP([]byte{1}, &net.UDPAddr{IP: net.ParseIP(b.IP()), Port: group.Port})
	lab.requireNoError(err)
	lab.requireNoError(conns[1].SetReadDeadline(time.Now().Add(testTimeout)))
	receivedCount := -1
	for last := []byte{0}; last[0] == 0; receivedCount++ {
		_, err := conns[1].Read(last)
		lab.requireNoError(err)
	}
	if receivedCount < 15 || receivedCount > 85 { // seven standard deviations
		t.Errorf("%d of %d datagrams arrived, expected 15 to 85", receivedCount, sentCount)
	}
}

func TestCommandAndCleanup(t *testing.T) {
	t.Parallel()
	var name string
	t.Run("lab", func(t *testing.T) {
		lab := New(t)
		h := lab.AddHost(lab.AddNetwork())
		h.SetMTU(1200)
		out, err := h.Command(t.Context(), "ip", "address").Output()
		if err != nil || !strings.Contains(string(out), h.IP()) || !strings.Contains(string(out), "mtu 1200") {
			t.Fatalf("%s: %v", out, err)
		}
		name = lab.name
	})
	namespaces, _ := os.ReadDir("/run/netns")
	for _, entry := range namespaces {
		if name != "" && strings.HasPrefix(entry.Name(), name) {
			t.Errorf("namespace %s was not deleted", entry.Name())
		}
	}
}
