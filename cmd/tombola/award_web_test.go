package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game/bingo"
)

func requireNoElement(t *testing.T, tab *webtest.Tab, selector string) {
	t.Helper()
	if text := webtest.Eval[*string](tab, fmt.Sprintf("document.querySelector(%q)?.textContent ?? null", selector)); text != nil {
		t.Fatalf("the page shows %q, expected no %s", *text, selector)
	}
}

// TestHostHoldsPassesOverAndCancels plays a round with a pass-over, and cancels the next.
func TestHostHoldsPassesOverAndCancels(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startWebNode("alice", "open", "friday", "--players", "0", "--rules", "90", "--pace", "0", "--guests", "127.0.0.1:0")
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Viewport{Width: 1024, Height: 768})
	projector := browser.OpenTab(alice.waitForURLs().URL+"#projector", webtest.Viewport{Width: 1920, Height: 1080})
	phonesByName := map[string]*webtest.Tab{"Ann": joinAsGuest(browser, alice, "Ann", 1), "Ben": joinAsGuest(browser, alice, "Ben", 1)}
	ann := phonesByName["Ann"]
	for _, tab := range phonesByName {
		tab.SetViewport(webtest.TallPhone)
	}
	host.Click("#start")
	callBalls(host, 1, 1)
	ann.Click("#bingo")
	projector.WaitForText(".note", "Ann calls bingo: not yet")
	callBalls(host, 2, 2)
	host.WaitForText("#claims", "Ann calls bingo: not yet. (On the 1st call.)")
	host.Click("#claims button")
	host.WaitUntil(`!document.querySelector("#claims")`)
	ann.Click(".toast button")

	host.Click("#timer")
	host.WaitForText("#winners", "Held")
	firstWin := decodeEvent[bingo.Won](t, alice.waitForEvent("prize", 1))
	passedName, awardedName := "Ann", "Ben"
	if !slices.Contains(firstWin.Winners, "Ann (via alice)") {
		passedName, awardedName = awardedName, passedName
	}
	passedPhone, awardedPhone := phonesByName[passedName], phonesByName[awardedName]
	waitForBallCount(projector, ".note", firstWin.Ball)
	projector.WaitForText(".target", "One line")
	requireNoElement(t, projector, ".cheer")
	awardedPhone.WaitForText("main", fmt.Sprintf("All calls (%d)", firstWin.Ball))
	if text := awardedPhone.ReadText("main"); strings.Contains(text, passedName) {
		t.Fatalf("%s's phone names the held winner: %s", awardedName, text)
	}
	host.CheckLayout("award-host-held")
	host.PressKeys(" ")
	projector.WaitForText(".cheer", passedName)
	awardedPhone.WaitForText("main", passedName)
	projector.WaitUntil(`document.querySelector(".calls-board .last")`)
	projector.CheckLayout("award-projector-revealed")

	host.Click(".pass-over") // the winners are in the order of their tickets
	host.WaitForText("dialog", passedName)
	host.Click("dialog .primary")
	passOverText := "Passed over for one line: " + passedName
	for _, tab := range []*webtest.Tab{projector, passedPhone, awardedPhone} {
		tab.WaitForText("body", passOverText)
	}
	requireNoElement(t, passedPhone, "#won")
	if len(firstWin.Winners) == 1 {
		host.Click("#timer:not(.running)")
		host.WaitForText("#winners", "Held")
		if strings.Contains(host.ReadText("#winners"), awardedName) { // or else the other has won the next prize first
			awardedPhone.Click("#bingo")
			projector.WaitForText(".cheer", awardedName)
		}
	}
	projector.SetViewport(webtest.Viewport{Width: 1024, Height: 768})
	projector.CheckLayout("award-projector-passed")
	passedPhone.CheckLayout("award-phone-passed")
	runTimerToRoundEnd(host)
	for _, tab := range phonesByName {
		tab.WaitUntil(`document.querySelector("#check.verified")`)
	}

	// The phone's own log, with the award moved to the ticket that was passed over, must fail.
	const checkForgedAward = `(async () => {
		const [{logsByKey}, {checkLog}] = await Promise.all([import("/public/evening/store.js"), import("/public/evening/round_check.js")]);
		const [log] = logsByKey.values(), award = log.awards.at(-1), response = await (await fetch("/guest/round/1")).text();
		const forged = {...award, tickets: [award.passed[0].ticket], names: [award.passed[0].name]};
		return (await checkLog({...log, awards: [forged]}, response, "")).result.findings.map(({code}) => code).join();
	})()`
	if codes := webtest.Eval[string](ann, checkForgedAward); codes != "wrong-winner" {
		t.Errorf("a forged award has the findings %q, expected wrong-winner", codes)
	}

	host.Click("#start")
	host.WaitForText("#status", "Eyes down")
	callBalls(host, 1, 1)
	host.Click("#hold")
	host.WaitUntil(`document.querySelector("#hold").dataset.key == "false"`)
	host.Click("#cancel summary")
	webtest.Eval[bool](host, `document.querySelector("#cancel input").focus(), true`)
	host.PressKeys("wrong prize" + kb.Enter)
	const cancelText = "cancelled this round (wrong prize)"
	host.WaitForText("#results", cancelText)
	projector.WaitForText("#annotations", cancelText+". No prize is awarded. One line would have gone to")
	projector.CheckLayout("award-projector-cancelled")
	for _, tab := range phonesByName {
		tab.WaitForText("main", cancelText)
		tab.WaitForText(".evening", "2 checked")
		requireNoElement(t, tab, "#won")
	}
	host.CheckLayout("award-host-cancelled")
	ann.Reload()
	ann.WaitUntil(`(document.querySelectorAll(".evening, .evening .round").forEach((e) => e.open = true), document.querySelectorAll(".evening .winners").length == 2)`)
	ann.WaitForText(".evening", passOverText)
	ann.WaitForText(".evening", "Awarded to "+awardedName)
	ann.WaitForText(".evening", cancelText)

	alice.waitForEvent("verdict", 2)
	host.Click("#end")
	host.Click("dialog .primary")
	alice.waitForEvent("ended", 1)
	alice.kill()
	requireContains(t, startTombola(t, "audit", "friday", "--home", c.homeDir("alice")).requireSuccess().stdoutText(),
		fmt.Sprintf("one line on call %d (ball %d)", firstWin.Ball, firstWin.Number), "Passed over for one line, by the caller: "+passedName,
		"Awarded to "+awardedName+" (via alice): one line", "The caller cancelled the round (wrong prize)")
}
