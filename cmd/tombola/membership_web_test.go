package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A hostedFixture is a hosted 90-ball table with six sold paper tickets and the guest Ann.
type hostedFixture struct {
	testCluster
	browser   *webtest.Browser
	alice     *process
	host, ann *webtest.Tab
	serials   []string
}

func newHostedFixture(t *testing.T, openArgs ...string) hostedFixture {
	t.Helper()
	f := hostedFixture{testCluster: newTestCluster(t), browser: webtest.StartBrowser(t)}
	f.serials = f.printTickets("--count", "6")
	f.alice = f.startWebNode("alice", append([]string{"open", "friday", "--rules", "90", "--pace", "0", "--guests", "127.0.0.1:0"}, openArgs...)...)
	f.host = f.browser.OpenTab(f.alice.waitForURLs().URL+"#paper", webtest.Laptop)
	f.host.SetValue("#register textarea", f.serials[0]+" to "+f.serials[5])
	f.host.Click("#register [type=submit]")
	f.host.WaitForText("#sold", "6 tickets")
	f.host.Click(`nav [href="#"]`)
	f.ann = joinAsGuest(f.browser, f.alice, "Ann", 2)
	return f
}

// joinFromLobby starts a node for nick, and clicks Join at opener's table.
func (c testCluster) joinFromLobby(browser *webtest.Browser, opener *process, nick string) (*process, *webtest.Tab) {
	c.t.Helper()
	member := c.startWebNode(nick, "--peer", opener.waitForAddr())
	tab := browser.OpenTab(member.waitForURLs().URL, webtest.Laptop)
	tab.Click("#tables .join")
	tab.WaitForText("h1", "friday")
	return member, tab
}

// startRound clicks the start button of round, and returns its deal.
func (f hostedFixture) startRound(round int) bingo.Dealt {
	f.t.Helper()
	dealCount := len(f.alice.listEvents("dealt"))
	f.host.WaitForText("#start", fmt.Sprint("Start round ", round))
	f.host.Click("#start")
	f.host.WaitForText("#status", "Eyes down")
	return decodeEvent[bingo.Dealt](f.t, f.alice.waitForEvent("dealt", dealCount+1))
}

// requireTicketCounts checks how many of dealt's tickets are Ann's, on paper, and other seats'.
func (f hostedFixture) requireTicketCounts(dealt bingo.Dealt, expected [3]int) {
	f.t.Helper()
	var counts [3]int
	for _, t := range dealt.Tickets {
		switch {
		case t.Guest == "Ann":
			counts[0]++
		case strings.HasPrefix(t.Guest, "paper "):
			counts[1]++
		default:
			counts[2]++
		}
	}
	if counts != expected {
		f.t.Fatalf("the deal has %v guest, paper and seat tickets, expected %v", counts, expected)
	}
}

func clickAndConfirm(tab *webtest.Tab, selector string) {
	tab.Click(selector)
	tab.Click("dialog .primary")
	tab.WaitUntil(`!document.querySelector("dialog")`)
}

// checkBothLayouts checks an operator's page at laptop and phone size.
func checkBothLayouts(tab *webtest.Tab, name string) {
	tab.SetViewport(webtest.Phone)
	tab.CheckLayout(name + "-narrow")
	tab.SetViewport(webtest.Laptop)
	tab.CheckLayout(name)
}

func TestHostedBingoContinuesAfterTwoOfThreeSeatsLeave(t *testing.T) {
	f := newHostedFixture(t, "--deadline", "1m")
	f.ann.WaitForText(".trust", "No other laptop checks it")
	f.host.WaitForText("footer", "One seat")
	bob, bobTab := f.joinFromLobby(f.browser, f.alice, "bob")
	_, carolTab := f.joinFromLobby(f.browser, f.alice, "carol")
	f.ann.WaitForText(".trust", "2 other laptops check the draw")
	f.requireTicketCounts(f.startRound(1), [3]int{2, 6, 2})
	callBalls(f.host, 1, 3)

	// Both leave during the draw, which still finishes.
	for _, tab := range []*webtest.Tab{bobTab, carolTab} {
		clickAndConfirm(tab, ".leave")
		tab.WaitForText("main", "Open a table")
	}
	f.host.WaitForText("#changes", "carol has left")
	f.ann.WaitForText(".trust", "No other laptop checks it")
	runTimerToRoundEnd(f.host)
	projector := f.browser.OpenTab(f.alice.waitForURLs().URL+"#projector", webtest.Projector)
	for _, tab := range []*webtest.Tab{f.host, f.ann, projector} {
		tab.WaitForText("#changes", "From round 2: bob and carol left.")
	}
	f.host.WaitForText("footer", "One seat")
	checkBothLayouts(f.host, "host-after-departures")

	bob.kill()
	bobTab.Navigate(bob.restart().waitForURLs().URL)
	bobTab.WaitForText("#tables", "4 seats free")

	f.requireTicketCounts(f.startRound(2), [3]int{2, 6, 0})
	runTimerToRoundEnd(f.host)
	clickAndConfirm(f.host, "#end")
	projector.WaitForText(".finale", "Round 2")
	f.ann.WaitForText("main", "That was the last round")
	f.ann.WaitForText(".trust", "No other laptop checks it")
	f.ann.CheckLayout("phone-after-departures")
	if text := bobTab.ReadText("h1"); text != "Tombola" {
		t.Errorf("bob's restarted node shows %q, expected the lobby", text)
	}
	f.host.Click(`nav [href="#history"]`)
	f.host.Click(".stored-changes summary")
	f.host.WaitForText(".stored-changes", "bob and carol left")
	if text := f.host.ReadText(".stored-changes .timeline"); text != "From round 2: bob and carol left." {
		t.Errorf("the history's timeline is %q, expected only the departures", text)
	}
	checkBothLayouts(f.host, "history-changes")
}

func TestHostAdmitsRefusesAndRemovesLatecomer(t *testing.T) {
	f := newHostedFixture(t, "--deadline", "1m")
	f.startRound(1)
	_, bobTab := f.joinFromLobby(f.browser, f.alice, "bob")
	bobTab.WaitForText("#applying", "alice has to let you in")
	f.host.WaitForText(".applicant", "bob asks to join")
	checkBothLayouts(bobTab, "applicant")
	checkBothLayouts(f.host, "host-applicant")
	clickAndConfirm(f.host, `[aria-label="Turn away: bob"]`)
	bobTab.WaitForText("#removed", "You have no seat")
	checkBothLayouts(bobTab, "removed")

	bobTab.Click("#apply-again")
	f.host.Click(`[aria-label="Let in: bob"]`)
	f.host.WaitForText(".applicant", "bob plays from the next round")
	runTimerToRoundEnd(f.host)
	for _, tab := range []*webtest.Tab{f.host, bobTab, f.ann} {
		tab.WaitForText("#changes", "From round 2: bob joined.")
	}
	f.requireTicketCounts(f.startRound(2), [3]int{2, 6, 1})
	bobTab.WaitForText(".own", "Your ticket")
	f.ann.WaitForText(".trust", "1 other laptop checks the draw")

	f.host.Click(`nav [href="#players"]`)
	checkBothLayouts(f.host, "host-players")
	clickAndConfirm(f.host, `[aria-label="Remove seat: bob"]`)
	f.host.Click(`nav [href="#"]`)
	runTimerToRoundEnd(f.host)
	f.ann.WaitForText("#changes", "From round 3: bob was removed.")
	bobTab.Click("#removed #lobby")
	bobTab.WaitForText("main", "Open a table")
}

func TestHostContinuesWithoutVanishedMajority(t *testing.T) {
	f := newHostedFixture(t, "--deadline", "4s")
	bob := f.startNode("bob", "join", "friday", "--peer", f.alice.waitForAddr(), "--auto")
	carol := f.startNode("carol", "join", "friday", "--peer", f.alice.waitForAddr(), "--auto")
	f.alice.waitForEvent("seated", 3)
	f.startRound(1)
	callBalls(f.host, 1, 2)
	bob.kill()
	carol.kill()
	f.host.Click("#call")
	f.host.WaitForText("#stalled", "Round 1 is then abandoned, with the 2 balls called so far")
	if text := f.host.ReadText("#stalled b"); !strings.Contains(text, "bob") || !strings.Contains(text, "carol") {
		t.Errorf("the notice is %q, expected bob and carol", text)
	}
	projector := f.browser.OpenTab(f.alice.waitForURLs().URL+"#projector", webtest.Projector)
	projector.WaitForText("footer", "Paused")
	checkBothLayouts(f.host, "host-stalled")
	clickAndConfirm(f.host, "#force")

	balls := decodeEvent[bingo.Verdict](t, f.alice.waitForEvent("verdict", 1)).Balls
	if len(balls) != 2 {
		t.Fatalf("the abandoned round has the balls %v, expected 2", balls)
	}
	requireTimeline := func(tab *webtest.Tab) {
		tab.WaitForText("#changes", fmt.Sprintf("Round 1 was abandoned after the calls %d, %d.", balls[0], balls[1]))
		tab.WaitForText("#changes", "were removed. alice forced this")
	}
	for name, tab := range map[string]*webtest.Tab{"host": f.host, "phone": f.ann, "projector": projector} {
		requireTimeline(tab)
		tab.CheckLayout(name + "-abandoned")
	}
	f.requireTicketCounts(f.startRound(2), [3]int{2, 6, 0})
	f.ann.WaitForText(".trust", "No other laptop checks it")
	f.ann.WaitForText("#unverified", "round 1") // an abandoned round has no key
	requireTimeline(f.ann)
	f.host.Click(`nav [href="#history"]`)
	f.host.Click(".examine")
	requireTimeline(f.host)
	checkBothLayouts(f.host, "audit-abandoned")
}

func TestHostChangesFormatBetweenRounds(t *testing.T) {
	f := newHostedFixture(t, "--deadline", "1m")
	f.startNode("bob", "join", "friday", "--peer", f.alice.waitForAddr(), "--auto")
	f.alice.waitForEvent("seated", 2)
	f.startRound(1)
	runTimerToRoundEnd(f.host)
	f.host.SetValue("#format", "75")
	f.host.WaitForText("#other-paper", "6 paper tickets")
	f.ann.WaitForText("#changes", "From round 2: the game is 75-ball bingo.")

	// Round 1 is still drawn, and its paper checked, as 90-ball.
	f.ann.WaitUntil(`document.querySelectorAll(".ticket.rules90").length == 2`)
	f.host.SetValue("#check input", f.serials[0])
	f.host.Click("#check [type=submit]")
	f.host.WaitUntil(`document.querySelector("#checked .ticket.rules90") && document.querySelectorAll(".calls-board span").length == 90`)
	checkBothLayouts(f.host, "host-format")

	dealt := f.startRound(2)
	f.requireTicketCounts(dealt, [3]int{2, 0, 1})
	if name := dealt.Prizes[0].Pattern.Name; name != "any line" {
		t.Errorf("round 2 is played for %q, expected 75-ball's default", name)
	}
	f.ann.WaitUntil(`document.querySelectorAll(".ticket.rules75").length == 2`)
	f.ann.CheckLayout("phone-format")
	runTimerToRoundEnd(f.host)

	f.host.SetValue("#format", "90")
	f.host.WaitForText("#setup", "1 phone and 6 paper tickets")
	f.requireTicketCounts(f.startRound(3), [3]int{2, 6, 1})
	f.host.WaitForText("#results", "Round 1")
	f.host.WaitForText("#results", "Round 2")
}

func TestOpenerRemovesSeatAndCallsDiceTableOff(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startWebNode("alice", "open", "friday", "--game", "dice", "--players", "3")
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)
	// A node that joined from the command line must keep its page after a removal.
	bobTab := browser.OpenTab(c.startWebNode("bob", "join", "friday", "--peer", alice.waitForAddr()).waitForURLs().URL, webtest.Laptop)
	_, carolTab := c.joinFromLobby(browser, alice, "carol")
	host.WaitForText(".seating", "1 seat free")
	duplicate := c.buildCommand(nil, "dave", "join", "friday", "--peer", alice.waitForAddr())
	duplicate.args = append(duplicate.args, "--nick", "carol")
	duplicate.start(t).requireFailure("is taken")
	host.WaitForText("#refused", "carol could not join: the nick is taken")
	checkBothLayouts(host, "seating")
	host.Click("#refused button")
	host.WaitUntil(`!document.querySelector("#refused")`)
	host.Click(`.seating [href="#players"]`)
	clickAndConfirm(host, `[aria-label="Remove seat: bob"]`)
	bobTab.WaitForText("#removed", "alice has removed")
	host.WaitForText("main", "2 seats free")
	clickAndConfirm(host, "#call-off")
	carolTab.WaitForText("#called-off", "called off")
	checkBothLayouts(carolTab, "called-off")
	for _, tab := range []*webtest.Tab{host, bobTab, carolTab} {
		tab.Click("#lobby")
		tab.WaitForText("main", "Open a table")
	}
}

func TestMemberConsentsToRosterOfStrangers(t *testing.T) {
	f := newHostedFixture(t, "--deadline", "1m")
	_, bobTab := f.joinFromLobby(f.browser, f.alice, "bob")
	f.alice.waitForEvent("seated", 2)
	f.startRound(1)
	nicks := []string{"x", "y", "z"}
	for _, nick := range nicks {
		f.startNode(nick, "join", "friday", "--peer", f.alice.waitForAddr(), "--auto")
		f.host.Click(`[aria-label="Let in: ` + nick + `"]`)
	}
	runTimerToRoundEnd(f.host)
	if joined := decodeEvent[game.MembershipChange](t, f.alice.waitForEvent("membership", 1)).Joined; !slices.Equal(joined, nicks) {
		t.Fatalf("%v joined, expected %v", joined, nicks)
	}
	bobTab.WaitForText("#consent", "x, y and z joined")
	checkBothLayouts(bobTab, "consent")
	bobTab.Click("#give-consent")
	f.requireTicketCounts(f.startRound(2), [3]int{2, 6, 4})

	f.host.Click(`nav [href="#players"]`)
	clickAndConfirm(f.host, "#end-table")
	f.host.WaitForText("#ending", "ends after this round")
	f.host.Click(`nav [href="#"]`)
	runTimerToRoundEnd(f.host)
	bobTab.WaitForText("#status", "The evening is over")
	if text := bobTab.ReadText("#changes .timeline"); text != "From round 2: x, y and z joined." {
		t.Errorf("the timeline is %q after the end, expected only the latecomers", text)
	}
}

func TestDiceTableBeginsWithFewerSeatsAndTakesLatecomer(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startWebNode("alice", "open", "friday", "--game", "dice", "--players", "3", "--deadline", "1m")
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)
	_, bobTab := c.joinFromLobby(browser, alice, "bob")
	host.WaitForText("#begin", "Begin with 2 seats")
	host.Click("#begin")
	bobTab.Click(`nav [href="#players"]`)
	bobTab.WaitForText("main", "A laptop that joins now plays once the open bets are settled")
	_, carolTab := c.joinFromLobby(browser, alice, "carol")
	carolTab.WaitForText(".play", "Pays")
	bobTab.WaitForText("#changes", "Change of seats: carol joined.")
	clickAndConfirm(bobTab, ".leave")
	bobTab.WaitForText("main", "Open a table")
	carolTab.WaitForText("#changes", "bob left")
	checkBothLayouts(carolTab, "dice-latecomer")
	carolTab.Click("#bet")
	carolTab.WaitForText("#bets .index", "1")
	host.Click(`nav [href="#players"]`)
	host.Click("#end-table")
	host.WaitForText("dialog", "bet that has begun")
	host.CheckLayout("dice-end")
	host.Click("dialog .primary")
	carolTab.WaitForText("#outcome", "The table is over")
	carolTab.CheckLayout("dice-series-over")
}
