package main

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
)

// TestPhoneChecksTheDraw runs the guests' page against honest and cheating hosts, on a plain-HTTP
// LAN address. Its subtests share one browser of each engine, because starting one is slow.
func TestPhoneChecksTheDraw(t *testing.T) {
	for _, engine := range webtest.Engines {
		t.Run(string(engine), func(t *testing.T) {
			lab := newPhoneLab(t, engine)
			lab.runSubtest("HonestNight", testHonestNight)
			lab.runSubtest("Dice", testDiceCut)
			lab.runSubtest("CheatBall", func(lab phoneLab) { testCheatFlag(lab, "ball", "not the next one in the deck", "wrong-ball") })
			lab.runSubtest("CheatGuestTicket", func(lab phoneLab) { testCheatFlag(lab, "guest-ticket", "left out of the draw", "ticket-missing") })
			lab.runSubtest("CheatRedeal", testCheatRedeal)

			table := lab.openTable(smallDeckFlags...)
			table.runSubtest("RepeatedNumber", testRepeatedNumber)
			table.runSubtest("ChangedPrizes", testChangedPrizes)
			table.runSubtest("FalseWinner", testFalseWinner)
			table.runSubtest("FalseWinnerName", testFalseWinnerName)
			table.runSubtest("RewrittenHistory", testRewrittenHistory)
			table.runSubtest("KeyNeverPublished", testKeyNeverPublished)
			table.runSubtest("PrivateGame", testPrivateGame)
			table.runSubtest("NonceAskedTwice", testNonceAskedTwice)
			table.runSubtest("UnprovedReveals", testUnprovedReveals)
			table.runSubtest("UnshownCuts", testUnshownCuts)
			table.runSubtest("CopiedCommitment", testCopiedCommitment)
			table.runSubtest("FullStorage", testFullStorage)
		})
	}
}

// waitForProjectorCode waits until the projector shows code, however it separates the groups.
func waitForProjectorCode(projector *webtest.Tab, code string) {
	projector.WaitUntil(fmt.Sprintf(`document.body.textContent.replace(/[\s-]/g, "").includes(%q)`, strings.ReplaceAll(code, "-", "")))
}

// waitForVerifiedRounds waits until the phone has verified roundCount rounds, and requires that it warns of nothing.
func (p phone) waitForVerifiedRounds(roundCount int) {
	p.table.t.Helper()
	p.WaitForText(".evening > summary", fmt.Sprintf("(%d checked)", roundCount))
	p.requireAbsent("#alarm, #redeals, #unverified, #other-code, #storage")
}

func testHonestNight(lab phoneLab) {
	t, table := lab.t, lab.openTable("--rules", "90")
	ann, ben := table.joinPhone(table.urls.GuestURL, "Ann"), table.joinPhone(table.urls.GuestURL, "Ben")
	annSecondTab := phone{ann.OpenSibling(table.urls.GuestURL, webtest.TallPhone), table}
	annSecondTab.WaitForText(".who", "Ann")
	ann.checkLayout("waiting")

	// Ann has two tabs, and reloads one during the round. Ben's page is hidden, so it does not cut.
	ben.setHidden(true)
	state := table.startCutRound()
	table.callBall()
	ann.Reload()
	projector := lab.browser.OpenTab(table.urls.URL+"#projector", webtest.Projector)
	waitForProjectorCode(projector, state.Cut.Code)
	projector.Close()
	ann.WaitForText("#draw-code .draw-code", state.Cut.Code)
	ann.WaitForText("#draw-code", "You cut this deck")
	ann.checkLayout("playing")
	firstRound := table.finishRound()
	ann.WaitForText("#check", "You cut this deck. All 90 balls checked")
	annSecondTab.WaitForText("#check", "You cut this deck. All 90 balls checked")
	ben.WaitForText("#check", "You did not cut this deck. All 90 balls checked")
	ann.checkLayout("verified")
	annSecondTab.Close()

	// Ben sleeps through two rounds of another format.
	benCode := ben.ReadText("#personal-code")
	ben.Navigate("about:blank")
	table.postAction("format", jsonObject{"rules": "75"})
	table.waitForState(func(s operatorState) bool { return s.Upcoming.Rules == "75" && !s.Upcoming.Pending })
	for range 2 {
		table.startRound()
		state = table.finishRound()
	}
	ben.Navigate(table.urls.GuestURL)
	ben.waitForVerifiedRounds(state.Round)
	ben.WaitForText("#check", "You did not cut this deck. All 75 balls checked")
	ben.Close()
	ann.waitForVerifiedRounds(state.Round)

	// Cy's phone recovers Ben's name during a round, and so shows other tickets under one code.
	cy := table.joinPhone(table.urls.GuestURL, "Cy")
	state = table.startRound()
	cy.WaitForText("#draw-code", state.Cut.Code)
	cy.WaitForText(".tickets", "Ticket 2")
	webtest.Eval[string](cy.Tab, fmt.Sprintf("location.hash = %q", url.Values{"name": {"Ben"}, "code": {benCode}}.Encode()))
	cy.WaitForText(".who", "Ben")
	table.finishRound()
	cy.WaitForText("#check", "your name changed")
	cy.requireAbsent("#alarm")
	cy.Close()
	ann.waitForVerifiedRounds(state.Round)

	// The evening survives a reload, and then the laptop.
	ann.Reload()
	ann.waitForVerifiedRounds(state.Round)
	table.node.kill()
	ann.WaitForText(".banner", "Reconnecting")
	ann.openEvening()
	ann.Click(fmt.Sprintf(`.round[data-key$="/%d"] > summary`, firstRound.Round))
	ann.WaitForText(".round .calls", strings.ReplaceAll(strings.Trim(fmt.Sprint(firstRound.Balls), "[]"), " ", ", "))
	ann.WaitForText(".round", "Your ticket 2")
	ann.checkLayout("evening")
	const countRenders = `new Promise((resolve) => import("/public/evening/store.js").then(({storeEvents}) => {
		let count = 0;
		storeEvents.addEventListener("change", () => count++);
		setTimeout(() => resolve(count), 200);
	}))`
	if count := webtest.Eval[int](ann.Tab, countRenders); count != 0 {
		t.Fatalf("the idle page rendered %d times with the evening open, expected 0", count)
	}
	path := ann.saveReceipt()
	startTombola(t, "audit", path).requireSuccess()
	saved := must.Get(receipt.Parse(must.Get(os.ReadFile(path))))
	if len(saved.Rounds) != state.Round {
		t.Fatalf("the receipt has %d rounds, expected %d", len(saved.Rounds), state.Round)
	}
	if round := saved.Rounds[firstRound.Round-1]; !slices.Equal(round.Seen.Balls, firstRound.Balls) || len(round.Seen.Tickets) != 2 || len(round.Seen.Wins) != 3 || len(round.Reveals) != 1 {
		t.Errorf("the receipt has seen %+v and reveals %v, expected the balls %v, 2 tickets, 3 wins and 1 reveal", round.Seen, round.Reveals, firstRound.Balls)
	}
}

func testDiceCut(lab phoneLab) {
	const digits = "31415926"
	table := lab.openTable(append([]string{"--cut", "dice"}, smallDeckFlags...)...)
	ann, ben := table.joinPhone(table.urls.GuestURL, "Ann"), table.joinPhone(table.urls.GuestURL, "Ben")
	ben.Navigate("about:blank")
	state := table.startRound()
	ann.WaitForText("#draw-code", state.Cut.Code)
	ann.WaitForText("#draw-code", "Before they roll")
	ann.checkLayout("dice-due")
	table.postAction("cut", jsonObject{"digits": digits, "code": state.Cut.Code})
	table.waitForState(func(s operatorState) bool { return s.Phase == bingo.PhasePlaying })
	ben.Navigate(table.urls.GuestURL)
	ben.WaitForText("#draw-code", digits)
	table.finishRound()

	ann.WaitForText("#check", "Dice cut this deck. All 24 balls checked. The dice showed "+digits)
	ann.checkLayout("dice-verified")
	ben.WaitForText("#check", "this phone missed the roll")
	ann.waitForVerifiedRounds(1)
	ben.waitForVerifiedRounds(1)
	startTombola(lab.t, "audit", ann.saveReceipt()).requireSuccess()
}
