package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game/bingo"
)

var serialPattern = regexp.MustCompile(`\d{4}-[A-Z]{2}`)

// printTickets runs the tickets command in alice's home directory and returns the serials.
func (c testCluster) printTickets(args ...string) []string {
	c.t.Helper()
	return serialPattern.FindAllString(startTombola(c.t, append([]string{"tickets", "--home", c.homeDir("alice")}, args...)...).requireSuccess().stdoutText(), -1)
}

// joinAsGuest registers a guest at hostNode in a new tab with the phone viewport. The host must be
// honest: the test fails if the page ends with an alert.
func joinAsGuest(browser *webtest.Browser, hostNode *process, name string, ticketCount int) *webtest.Tab {
	hostNode.t.Helper()
	tab := browser.OpenTab(hostNode.waitForURLs().GuestURL, webtest.Phone)
	tab.SetValue("#join [name=name]", name)
	tab.SetValue("#join [name=tickets]", strconv.Itoa(ticketCount))
	tab.CheckLayout("phone-join")
	tab.Click("#join [type=submit]")
	tab.WaitForText(".who", name)
	hostNode.t.Cleanup(func() {
		if alert := webtest.Eval[string](tab, `document.querySelector("#alarm")?.textContent ?? ""`); alert != "" {
			hostNode.t.Errorf("%s's page accuses an honest host: %s", name, alert)
		}
	})
	return tab
}

// waitForBallCount waits until the element at selector displays ballCount as the number of
// calls.
func waitForBallCount(tab *webtest.Tab, selector string, ballCount int) {
	tab.WaitUntil(fmt.Sprintf(`/^%d.. call/.test(document.querySelector(%q)?.textContent)`, ballCount, selector))
}

// callBalls clicks the call button once for each ball from firstBall to lastBall inclusive.
func callBalls(host *webtest.Tab, firstBall, lastBall int) {
	for ball := firstBall; ball <= lastBall; ball++ {
		host.Click("#call")
		waitForBallCount(host, "#status", ball)
	}
}

// runTimerToRoundEnd restarts the call timer, which pauses at each prize, reveals each winner,
// and closes the round.
func runTimerToRoundEnd(host *webtest.Tab) {
	const callLabel = `(document.querySelector("#call")?.firstChild.data ?? "")`
	for label := webtest.Eval[string](host, callLabel); label != ""; label = webtest.Eval[string](host, callLabel) {
		if strings.HasSuffix(label, "ball") {
			before := host.ReadText("#status")
			host.Click("#timer:not(.running)")
			host.WaitUntil(fmt.Sprintf(`document.querySelector("#status").textContent != %q && !document.querySelector("#timer.running")`, before))
		} else {
			webtest.Eval[bool](host, fmt.Sprintf(`(%s == %q && document.querySelector("#call").click(), true)`, callLabel, label))
			host.WaitUntil(fmt.Sprintf("%s != %q", callLabel, label))
		}
	}
}

func readNumbers(tab *webtest.Tab, selector string) []int {
	return webtest.Eval[[]int](tab, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => Number(e.textContent))`, selector))
}

func collectHolderNumbers(tickets []bingo.Ticket, holder string) (numbers []int) {
	for _, t := range tickets {
		if t.Holder == holder {
			numbers = append(numbers, t.Numbers...)
		}
	}
	return slices.DeleteFunc(numbers, func(n int) bool { return n == 0 })
}

// TestHostedBingoEndToEnd plays two rounds on three nodes with guests and paper tickets,
// including a page reload and a crash of the host's node.
func TestHostedBingoEndToEnd(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	serials := c.printTickets("--count", "14")
	alice := c.startWebNode("alice", "--guests", "127.0.0.1:0", "--pace", "0", "--deadline", "1m")
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)
	host.SetValue("#open [name=name]", "Friday Club")
	host.Click("#open [type=submit]")
	host.WaitForText("main", "Get the room ready")
	bob := c.startNode("bob", "join", "friday club", "--peer", alice.waitForAddr(), "--web", "127.0.0.1:0")
	carol := c.startNode("carol", "join", "friday club", "--peer", alice.waitForAddr(), "--auto")
	alice.waitForEvent("seated", 3)

	host.Click(`nav [href="#paper"]`)
	host.SetValue("#register textarea", "9999-AA")
	host.Click("#register [type=submit]")
	host.WaitForText(".toast", "mistyped")
	host.SetValue("#register textarea", strings.ToLower(serials[0])+" to "+serials[11])
	host.Click("#register [type=submit]")
	if host.WaitForText("#register", "12 tickets registered."); webtest.Eval[bool](host, `!!document.querySelector(".toast")`) {
		t.Error("the error toast is still displayed after a successful registration")
	}
	host.WaitForText("#sold", "12 tickets")
	host.CheckLayout("host-paper")
	ann, ben := joinAsGuest(browser, alice, "Ann", 6), joinAsGuest(browser, alice, "Ben <i>", 2)
	bob.waitForEvent("table", 1)
	dora := joinAsGuest(browser, bob, "Dora", 1)
	ann.WaitForText(".trust", "alice’s laptop")
	ann.CheckLayout("phone-waiting")
	projector := browser.OpenTab(alice.waitForURLs().URL+"#projector", webtest.Projector)
	projector.WaitForText("main", "Welcome, Ben <i>!")
	projector.WaitUntil(`document.querySelector(".qr").naturalWidth`)
	projector.CheckLayout("projector-welcome")

	host.Click(`nav [href="#"]`)
	host.SetValue(".award", " A box of  chocolates")
	host.CheckLayout("host-ready")
	host.Click("#start")
	dealt := decodeEvent[bingo.Dealt](t, carol.waitForEvent("dealt", 1))
	for tab, holder := range map[*webtest.Tab]string{ann: "Ann (via alice)", ben: "Ben <i> (via alice)", dora: "Dora (via bob)"} {
		tab.WaitForText("main", "Ticket 1")
		if displayed, expected := readNumbers(tab, ".ticket > * > b"), collectHolderNumbers(dealt.Tickets, holder); len(expected) == 0 || !slices.Equal(displayed, expected) {
			t.Fatalf("%s's page displays %v, expected %v from carol's dealt event", holder, displayed, expected)
		}
	}
	bobTab := browser.OpenTab(bob.waitForURLs().URL, webtest.Laptop)
	bobTab.WaitForText("#holdings", "20 with alice, 2 with bob and 1 with carol")

	// PageDown calls a ball from the projector page too, and a false bingo claim has no penalty.
	host.WaitForText("#status", "Eyes down")
	projector.WaitForText(".note", "Eyes down")
	projector.PressKeys(kb.PageDown)
	waitForBallCount(host, "#status", 1)
	host.PressKeys(" ")
	waitForBallCount(host, "#status", 2)
	callBalls(host, 3, 4)
	ben.Click("#bingo")
	ben.WaitForText(".toast", "Not quite")
	host.WaitForText("#claims", "Ben <i> calls bingo: not yet")
	ben.Click(".toast button")

	// A whole strip holds every number, so Ann has four marks. She adds a fifth manually.
	ann.WaitForText("summary", "All calls (4)")
	ann.Click("#by-hand")
	ann.Click(".ticket [aria-pressed=false]")
	marks := readNumbers(ann, ".ticket [aria-pressed=true]")
	ann.Reload()
	ann.WaitForText("main", "Ticket 6")
	if after := readNumbers(ann, ".ticket [aria-pressed=true]"); len(marks) != 5 || !slices.Equal(after, marks) {
		t.Fatalf("marks are %v before and %v after a reload, expected the same 5", marks, after)
	}
	ann.CheckLayout("phone-by-hand")
	// Only marked numbers count towards the line, so without marks every ticket needs five.
	const hasNoProgress = `[...document.querySelectorAll(".caption b")].map((caption) => caption.textContent).join() === Array(6).fill("5 to go").join()`
	ann.WaitUntil(`(document.querySelector(".ticket [aria-pressed=true]")?.click() ?? true) && !document.querySelector(".ticket [aria-pressed=true]")`)
	ann.WaitUntil(hasNoProgress)
	ann.Click("#automatic")
	ann.WaitUntil("!(" + hasNoProgress + ")")

	lateGuest := joinAsGuest(browser, alice, "Edna", 1)
	lateGuest.WaitForText("main", "You play from the next one")
	lateGuest.CheckLayout("phone-late")

	// The host's node is killed while the timer runs; every page reconnects and the timer is
	// paused. The 600 s interval exceeds every option on the page, so the timer never fires.
	webtest.Eval[bool](host, `fetch("/api/game/pace", {method: "POST", body: '{"seconds": 600}'}).then(r => r.ok)`)
	host.Click("#timer")
	host.WaitForText("#timer", "Pause")
	alice.kill()
	ann.WaitForText(".banner", "Reconnecting")
	alice.args = append(alice.args, "--peer", bob.waitForAddr()) // replaces mDNS, which is disabled
	alice = alice.restart()
	host.WaitForText("#timer", "Start timer")
	ann.WaitUntil(`!document.querySelector(".banner")`)
	waitForBallCount(host, "#status", 4)
	host.Click("#call")
	dora.WaitForText("summary", "All calls (5)")

	// Ben's tab is disconnected for the rest of the round.
	ben.Navigate("about:blank")
	host.SetValue("#check input", serials[13])
	host.Click("#check [type=submit]")
	host.WaitForText("#checked", "is not registered as sold")
	host.SetValue("#pace", "0")
	host.WaitUntil(`document.querySelector("#pace").dataset.key == 0`)
	host.Click("#timer")
	firstPrize := decodeEvent[bingo.Won](t, carol.waitForEvent("prize", 1))
	host.WaitForText("#call", "Reveal")
	host.Click("#call")
	projector.WaitForText(".cheer", "A box of chocolates")
	projector.CheckLayout("projector-bingo")
	host.WaitForText("#timer", "Start timer")
	waitForBallCount(host, "#status", firstPrize.Ball)
	host.WaitForText("#call", "Next ball")
	host.Click("#call")
	waitForBallCount(projector, ".note", firstPrize.Ball+1)
	for name, tab := range map[string]*webtest.Tab{"host-calling": host, "projector": projector, "phone": ann, "other-laptop": bobTab} {
		tab.CheckLayout(name)
	}
	runTimerToRoundEnd(host)
	verdict := decodeEvent[bingo.Verdict](t, carol.waitForEvent("verdict", 1))

	ben.Navigate(alice.waitForURLs().GuestURL)
	for tab, holder := range map[*webtest.Tab]string{ann: "Ann (via alice)", ben: "Ben <i> (via alice)", dora: "Dora (via bob)"} {
		tab.WaitForText("main", "Round 1 is over")
		won := slices.DeleteFunc(slices.Clone(verdict.Prizes), func(a bingo.AwardedPrize) bool { return !slices.Contains(a.Winners, holder) })
		if displayedWinCount := webtest.Eval[int](tab, `document.querySelectorAll("#won p").length`); displayedWinCount != len(won) {
			t.Errorf("%s's page displays %d wins, expected %d", holder, displayedWinCount, len(won))
		} else if displayedWinCount > 0 {
			tab.CheckLayout("phone-won")
		}
	}
	for _, serial := range serials[:12] {
		host.SetValue("#check input", serial)
		host.Click("#check [type=submit]")
		host.WaitForText("#checked", serial)
		holder, text := "paper "+serial+" (via alice)", host.ReadText("#checked")
		if displayed := readNumbers(host, "#checked .ticket > * > b"); !slices.Equal(displayed, collectHolderNumbers(verdict.Tickets, holder)) {
			t.Errorf("ticket %s displays %v, expected %v", serial, displayed, collectHolderNumbers(verdict.Tickets, holder))
		}
		for _, prize := range verdict.Prizes {
			if isReported := strings.Contains(text, "Round 1, "+prize.Pattern.Name); isReported != slices.Contains(prize.Winners, holder) {
				t.Errorf("%v won %s, which contradicts the ticket check %q", prize.Winners, prize.Pattern.Name, text)
			}
		}
	}
	host.CheckLayout("host-between")

	// Ann's session is transferred to another tab, and Ben is removed.
	host.Click(`nav [href="#phones"]`)
	host.Click(`[aria-label="Move Ann to another phone"]`)
	transferredTab := browser.OpenTab(alice.waitForURLs().GuestURL+"#"+strings.ReplaceAll(host.ReadText("#code"), " ", ""), webtest.Phone)
	transferredTab.WaitForText(".who", "Ann")
	ann.WaitForText("main", "no tickets any more")
	host.CheckLayout("host-phones")
	host.Click(`[aria-label="Remove Ben <i>"]`)
	host.Click("dialog .primary")
	ben.WaitForText("main", "no tickets any more")

	host.Click(`nav [href="#"]`)
	host.Click("#start")
	lateGuest.WaitForText("main", "Ticket 1")
	secondRoundTickets := decodeEvent[bingo.Dealt](t, carol.waitForEvent("dealt", 2)).Tickets
	if ann := collectHolderNumbers(secondRoundTickets, "Ann (via alice)"); len(collectHolderNumbers(secondRoundTickets, "Ben <i> (via alice)")) > 0 || len(ann) != 90 || slices.Equal(ann, collectHolderNumbers(dealt.Tickets, "Ann (via alice)")) {
		t.Errorf("round 2 tickets are %v, expected a new strip for Ann and none for Ben", secondRoundTickets)
	}
	host.WaitForText("#status", "Eyes down")
	runTimerToRoundEnd(host)

	// Enter cancels the confirmation dialog, so one key press cannot end the table.
	host.Click("#end")
	host.PressKeys(kb.Enter)
	host.WaitUntil(`!document.querySelector("dialog")`)
	host.Click("#end")
	host.Click("dialog .primary")
	projector.WaitForText("main", "This evening’s winners")
	projector.CheckLayout("projector-winners")
	transferredTab.WaitForText("main", "That was the last round")
	host.CheckLayout("host-ended")
	carol.requireSuccess()

	verdicts := c.auditTranscript("carol")
	if v := decodeEvent[bingo.Verdict](t, verdicts[0]); len(verdicts) != 2 || !slices.Equal(v.Balls, verdict.Balls) || len(v.Convicted)+len(v.Absent) > 0 {
		t.Errorf("audit has %d verdicts, the first %+v; expected 2, the first equal to the live verdict", len(verdicts), v)
	}
	host.Click(`nav [href="#history"]`)
	host.WaitForText("main li", "won by")
	host.Click(`nav [href="#audit"]`)
	host.UploadFile("#upload", c.transcriptPath("carol"))
	host.WaitForText("#finding", "Complete")

	// After a restart, the node can still check a paper ticket of the finished table.
	host.Click(".leave")
	host.WaitForText("h1", "Tombola")
	alice.kill()
	host.Navigate(alice.restart().waitForURLs().URL)
	host.Click(`nav [href="#history"]`)
	host.Click(".resume")
	host.WaitForText("#results", "Round 2")
	host.SetValue("#check input", serials[0])
	host.Click("#check [type=submit]")
	host.WaitForText("#checked", serials[0])
	if displayed := readNumbers(host, "#checked .ticket > * > b"); !slices.Equal(displayed, collectHolderNumbers(secondRoundTickets, "paper "+serials[0]+" (via alice)")) {
		t.Errorf("after a restart, ticket %s displays %v, expected its round 2 numbers", serials[0], displayed)
	}
}

// TestSingleNodeBingoWithCustomPattern plays 75-ball bingo for a pattern that is drawn in the
// page.
func TestSingleNodeBingoWithCustomPattern(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--players", "0", "--rules", "75", "--rounds", "1", "--pace", "0", "--web", "127.0.0.1:0", "--guests", "127.0.0.1:0")
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)
	host.Click("#start")
	host.WaitForText(".toast", "Nobody has a ticket")
	host.Click(".toast button")
	ann := joinAsGuest(browser, alice, "Ann", 1)
	ann.WaitForText(".trust", "No other laptop checks it")

	host.SetValue(".pattern", "special shape")
	for _, square := range []string{"Row 1, B", "Row 1, O", "Row 2, I", "Row 2, G", "Row 5, N"} {
		host.Click(`.drawing [aria-label="` + square + `"]`)
	}
	host.Click("#add-prize")
	host.CheckLayout("host-drawing")
	host.Click("#start")
	const expectedMask = 1<<0 | 1<<4 | 1<<6 | 1<<8 | 1<<22
	if prizes := decodeEvent[bingo.Dealt](t, alice.waitForEvent("dealt", 1)).Prizes; len(prizes) != 2 || len(prizes[0].Pattern.Masks) != 1 || prizes[0].Pattern.Masks[0] != expectedMask {
		t.Fatalf("prizes are %+v, expected 2, the first with mask %#x", prizes, expectedMask)
	}

	// Headless Chromium has no voices, so two are stubbed; the remote one must not be used.
	projector := browser.OpenTab(alice.waitForURLs().URL+"#projector", webtest.Projector)
	webtest.Eval[bool](projector, `window.utterances = [];
		window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text } };
		speechSynthesis.getVoices = () => [{lang: "en-US", default: true}, {lang: "en-GB", localService: true}];
		speechSynthesis.speak = (u) => utterances.push(u.lang + " " + u.text); true`)
	projector.Click("#voice")
	callBalls(host, 1, 1)
	projector.WaitUntil("utterances.length == 2")
	host.PressKeys("r")
	projector.WaitUntil("utterances.length == 3")
	number := decodeEvent[bingo.Ball](t, alice.waitForEvent("ball", 1)).Number
	if utterances := webtest.Eval[[]string](projector, "utterances"); utterances[1] != utterances[2] || !strings.HasPrefix(utterances[1], fmt.Sprintf("en-GB %c, %d.", "BINGO"[(number-1)/15], number)) {
		t.Errorf("utterances for ball %d are %q, expected its letter and number twice in en-GB", number, utterances)
	}
	callBalls(host, 2, 3)
	projector.CheckLayout("projector-75")
	ann.CheckLayout("phone-75")
	host.CheckLayout("host-75")
	host.SetViewport(webtest.Phone)
	host.CheckLayout("host-narrow")

	// Ann holds the only ticket, so she wins both prizes while her tab is disconnected.
	ann.Navigate("about:blank")
	host.Click("#timer")
	host.WaitForText("#call", "Reveal")
	host.Click("#call")
	projector.WaitForText(".cheer", "Ann")
	projector.CheckLayout("projector-75-bingo")
	host.WaitForText(".cheer", "Ann")
	runTimerToRoundEnd(host)
	ann.Navigate(alice.waitForURLs().GuestURL)
	ann.WaitForText("#won", "Round 1, special shape")
	ann.WaitForText("#won", "Round 1, any line")
	ann.Click("#bingo")
	ann.WaitForText(".toast", "The host has heard you")
	host.WaitForText("#claims", "correct")
}

// TestSpaceCallsBallAfterOtherControlsAreUsed checks that the buttons and inputs of the host's
// page do not capture the keyboard shortcut.
func TestSpaceCallsBallAfterOtherControlsAreUsed(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	serial := c.printTickets("--count", "1")[0]
	alice := c.startNode("alice", "open", "friday", "--players", "0", "--play", "--rules", "90", "--web", "127.0.0.1:0")
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Viewport{Width: 1366, Height: 1400})
	host.Click("#start")
	host.WaitForText("#status", "Eyes down")
	focusElement := func(selector string) {
		webtest.Eval[bool](host, fmt.Sprintf("document.querySelector(%q).focus(), true", selector))
	}
	clickWithMouse := func(selector string) { host.Drag(selector, selector) }
	for i, interact := range []func(){
		func() { clickWithMouse("#voice") },
		func() { focusElement("#pace") },
		func() {
			focusElement("#check input")
			host.PressKeys(strings.Replace(serial, "-", " ", 1) + kb.Enter)
			host.WaitForText("#checked", serial)
		},
		func() {
			focusElement("#check input")
			host.PressKeys("9999-AA" + kb.Enter)
			host.WaitForText(".toast", "mistyped")
		},
		func() {
			host.SetValue("#check input", serial)
			clickWithMouse("#check [type=submit]")
			host.WaitForText("#checked", serial)
		},
	} {
		interact()
		webtest.Eval[bool](host, "new Promise(done => setTimeout(done, 400, true))") // an earlier key press is debounced
		host.PressKeys(" ")
		waitForBallCount(host, "#status", i+1)
	}
}
