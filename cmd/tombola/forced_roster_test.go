//go:build unix

package main

import (
	"syscall"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game"
)

func TestSuspendedMajorityIsAskedToFollowAForcedRoster(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.openSeries(2, "--deadline", "6s")
	bob := c.startNode("bob", "join", "friday", "--peer", alice.waitForAddr(), "--web", "127.0.0.1:0")
	carol := c.startNode("carol", "join", "friday", "--peer", alice.waitForAddr())
	tab := browser.OpenTab(bob.waitForURLs().URL, webtest.Laptop)
	alice.waitForEvent("verdict", 1)
	bob.sendSignal(syscall.SIGSTOP)
	carol.sendSignal(syscall.SIGSTOP)
	alice.waitForEvent("stalled", 1)
	alice.typeLine("continue")
	alice.waitForEvent("membership", 1)
	bob.sendSignal(syscall.SIGCONT)
	carol.sendSignal(syscall.SIGCONT)

	if request := decodeEvent[game.ConsentNeeded](t, carol.waitForEvent("consent", 1)); request.ForcedBy != "alice" {
		t.Fatalf("got request %+v, expected one for alice's forced roster", request)
	}
	tab.WaitForText("#consent", "alice has gone on without a majority")
	checkBothLayouts(tab, "forced-consent")
	tab.Click("#give-consent")
	alice.waitForMatch("membership", func(change game.MembershipChange) bool { return len(change.Seats) == 3 })
	tab.WaitUntil(`!document.querySelector("#consent")`)
}
