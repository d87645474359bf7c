package main

import (
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
)

func TestPhonePlaysThroughWatcher(t *testing.T) {
	lab := newPhoneLab(t, webtest.Engines[0])
	table, address := lab.openTable(smallDeckFlags...), lab.laptop.IP()+":0"
	watcher := table.cluster.buildCommand(lab.laptop, "wendy", "watch", "friday", "--no-mdns", "--peer", table.node.waitForAddr(), "--web", address, "--guests", address).start(t)
	watcher.waitForEvent("table", 1)
	urls := watcher.waitForURLs()

	visitor := lab.browser.OpenTab(urls.GuestURL, webtest.TallPhone)
	visitor.WaitForText("#watcher", "Open the checker")
	visitor.CheckLayout("watcher-guest-page")
	visitor.Close()

	operator := lab.browser.OpenTab(urls.URL+"#phones", webtest.Laptop)
	operator.SetValue("#relay [name=address]", strings.TrimPrefix(table.urls.GuestURL, "http://"))
	operator.CheckLayout("watcher-relay-form")
	operator.Click("#relay [type=submit]")
	operator.WaitForText("#relay-target", lab.laptop.IP())
	operator.CheckLayout("watcher-relay")
	operator.Close()

	dora := table.joinPhone(urls.GuestURL, "Dora")
	table.startCutRound()
	dora.WaitForText("#draw-code", "You cut this deck")
	dora.waitForVerifiedRounds(table.finishRound().Round)
	dora.WaitForText(".trust", "a watching laptop")
	dora.checkLayout("relayed")
	report := startTombola(t, "audit", dora.saveReceipt(), "friday", "--home", table.cluster.homeDir("wendy"))
	if report.waitForExit(); !strings.Contains(report.stdoutText(), "verified.\n  Cut by 1 phone") || !strings.Contains(report.stdoutText(), "Signed by alice for Dora") {
		t.Errorf("the audit prints:\n%s%s\nexpected a verified round that alice signed", report.stdoutText(), report.stderrText())
	}

	table.node.kill()
	dora.WaitForText("#fallback", "name another seat")
}
