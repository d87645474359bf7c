// Package netlab builds small networks of Linux namespaces for tests, and
// injects partitions, packet loss and latency.
//
// A lab's bridges live in a namespace of their own, and its hosts have no
// route beyond it, so nothing reaches the machine's own network. Labs are
// independent, and tests that use them can run in parallel.
package netlab

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// Lab is a set of networks and hosts. Its methods fail the test on any error,
// so call them from the test's goroutine.
type Lab struct {
	t            testing.TB
	name         string // of the bridges' namespace, and the prefix of the hosts'
	networkCount int
	hosts        []*Host
	faults       faultConfig

	mu            sync.Mutex
	delay, jitter time.Duration
}

// New returns an empty lab, which is removed when the test ends. It needs
// Linux, root, ip and nft; without them it skips the test, or fails it if the
// environment variable CI is set.
func New(t testing.TB) *Lab {
	t.Helper()
	l := &Lab{t: t, name: "tombola-" + strings.ToLower(rand.Text()[:10])}
	if reason := findMissingPrerequisite(); reason != "" {
		l.skipOrFail(reason)
	}
	if err := l.addNamespace(l.name); err != nil {
		l.skipOrFail(err.Error())
	}
	return l
}

func findMissingPrerequisite() string {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return "it needs root on Linux"
	}
	for _, program := range []string{"ip", "nft"} {
		if _, err := exec.LookPath(program); err != nil {
			return program + " is not installed (Debian: iproute2, nftables)"
		}
	}
	return ""
}

func (l *Lab) skipOrFail(reason string) {
	l.t.Helper()
	if os.Getenv("CI") != "" {
		l.t.Fatal("no network lab: " + reason)
	}
	l.t.Skip("no network lab: " + reason)
}

func (l *Lab) addNamespace(name string) error {
	if err := execIP("", "netns", "add", name); err != nil {
		return err
	}
	l.t.Cleanup(func() {
		if err := execIP("", "netns", "delete", name); err != nil {
			l.t.Error(err)
		}
	})
	return nil
}

// Network is one bridge and its subnet.
type Network struct {
	bridge   string
	lastAddr netip.Prefix // the most recently assigned address
}

// AddNetwork adds an IPv4 network.
func (l *Lab) AddNetwork() *Network {
	l.t.Helper()
	return l.addNetwork("10.%d.0.0/16")
}

// AddIPv6Network adds a network that has only IPv6.
func (l *Lab) AddIPv6Network() *Network {
	l.t.Helper()
	return l.addNetwork("fd00:%d::/64")
}

func (l *Lab) addNetwork(subnet string) *Network {
	l.t.Helper()
	l.networkCount++
	n := &Network{bridge: fmt.Sprint("net", l.networkCount), lastAddr: netip.MustParsePrefix(fmt.Sprintf(subnet, l.networkCount))}
	l.runIP(l.name, formatAddBridge(n.bridge))
	return n
}

// formatAddBridge returns the ip command that adds a bridge which floods
// multicast, like an unmanaged switch.
func formatAddBridge(name string) string {
	return "link add " + name + " up type bridge mcast_snooping 0"
}

// runIP runs ip commands in a namespace.
func (l *Lab) runIP(namespace string, commands ...string) {
	l.t.Helper()
	l.requireNoError(execIP(strings.Join(commands, "\n"), "-netns", namespace, "-batch", "-"))
}

// loadRules loads rules in a namespace.
func (l *Lab) loadRules(namespace, rules string) {
	l.t.Helper()
	l.requireNoError(execIP(rules, "netns", "exec", namespace, "nft", "-f", "-"))
}

func (l *Lab) requireNoError(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// execIP runs ip with input on its standard input.
func execIP(input string, args ...string) error {
	cmd := exec.Command("ip", args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s\n%s", cmd, err, out, input)
	}
	return nil
}
