package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game/dice"
)

func TestDicePage(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	house := c.startWebNode("alice", "--deadline", "5m")
	alice := browser.OpenTab(house.waitForURLs().URL, webtest.Laptop)
	alice.Click("[data-game=dice]")
	alice.SetValue("[name=name]", "friday")
	alice.SetValue("[name=players]", "2")
	alice.CheckLayout("dice-lobby")
	alice.Click("#open [type=submit]")
	house.waitForEvent("table", 1)
	c.startNode("carol", "join", "friday", "--peer", house.waitForAddr(), "--auto", "--bets", "3")
	player := c.startWebNode("bob", "join", "friday", "--peer", house.waitForAddr())
	bob := browser.OpenTab(player.waitForURLs().URL, webtest.Laptop)
	bob.WaitForText(".unwitnessed", "No witness")

	// No wager element covers another, so all 157 are clickable.
	for _, viewport := range []webtest.Viewport{webtest.Phone, webtest.Laptop} {
		bob.SetViewport(viewport)
		if clickableCount := webtest.Eval[int](bob, `[...document.querySelectorAll("[data-wager]")].filter(e => {
			e.scrollIntoView({block: "center"});
			const r = e.getBoundingClientRect();
			return e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2));
		}).length`); clickableCount != 157 {
			t.Errorf("viewport %v has %d clickable roulette wagers, expected 157", viewport, clickableCount)
		}
	}
	bob.SetValue("[name=stake]", "101")
	bob.WaitForText("#quote", "A stake is 1 to 100 chips.")
	bob.SetValue("[name=stake]", "7")
	for i, bet := range []struct{ board, wager, quote string }{
		{"dice", "under 34", "Pays 21. Returns 99.00%"},
		{"slots", "slots", "Pays up to 3,500. Returns 95.30%"},
		{"roulette", "corner 17 18 20 21", "Pays 63. Returns 97.30%"},
	} {
		bob.Click("[data-board=" + bet.board + "]")
		switch bet.board {
		case "dice":
			bob.SetValue("#under", "34")
		case "roulette":
			bob.Click(fmt.Sprintf("[data-wager=%q]", bet.wager))
		}
		bob.WaitForText("#quote", bet.quote)
		bob.Click("#bet")
		bob.WaitForText("#bets .index", fmt.Sprint(i+1))
		bob.CheckLayout("dice-" + bet.board)
		bob.SetViewport(webtest.Phone)
		bob.CheckLayout("dice-" + bet.board + "-phone")
		bob.SetViewport(webtest.Laptop)
	}
	bob.Click("#check")
	bob.WaitForText("#working", "Bet 3 of bob")
	readStep := func(step string) string { return bob.ReadText(fmt.Sprintf("[data-step=%q] code", step)) }
	outcome, drawn := readStep("Outcome"), runRNG(t, "--count 1 --range 37 --digest "+readStep("Seed"))
	if strings.TrimSpace(drawn) != readStep("Draw 1") || len(readStep("Nonce")) != 64 || len(readStep("Signature")) != 512 {
		t.Errorf("rng output for the seed is %s, expected it with a 64-digit nonce and a 512-digit signature in: %s", drawn, bob.ReadText("dialog"))
	}
	bob.CheckLayout("dice-check")
	bob.SetViewport(webtest.Phone)
	bob.CheckLayout("dice-check-phone")
	bob.Click("dialog button")
	chips := bob.ReadText("#chips")

	alice.WaitForText("#everyone", "7 on corner 17 18 20 21")
	alice.CheckLayout("dice-house")
	alice.Click("#close-table")
	alice.Click("dialog .primary")
	bob.WaitForText("#outcome", "The table is over")
	bob.CheckLayout("dice-over")
	var wagers []string
	var last dice.Record
	for _, b := range decodeEvent[struct{ Bets []dice.Record }](t, house.waitForEvent("verdict", 1)).Bets {
		if b.Player == "bob" {
			wagers, last = append(wagers, b.Wager), b
		}
	}
	if strings.Join(wagers, ", ") != "under 34, slots, corner 17 18 20 21" || last.Outcome != outcome || fmt.Sprint(last.Balance) != strings.ReplaceAll(chips, ",", "") {
		t.Errorf("house recorded wagers %q and last bet %+v; the page displayed outcome %s and %s chips", wagers, last, outcome, chips)
	}
}
