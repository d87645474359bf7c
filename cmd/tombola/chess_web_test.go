package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
)

// A chessTab is a browser tab that displays the chess page.
type chessTab struct{ *webtest.Tab }

func formatSquareSelector(name string) string { return "[data-square=" + name + "]" }

func (tab chessTab) waitForElement(selector string) {
	tab.WaitUntil(fmt.Sprintf("document.querySelector(%q)", selector))
}

func (tab chessTab) clickMove(move string) {
	tab.Click(formatSquareSelector(move[:2]) + ".movable")
	tab.Click(formatSquareSelector(move[2:4]) + ".target")
}

func (tab chessTab) dragMove(move string) {
	tab.waitForElement(formatSquareSelector(move[:2]) + ".movable")
	tab.Drag(formatSquareSelector(move[:2]), formatSquareSelector(move[2:4]))
}

// openChessTabs opens a table from one lobby and joins it from another. White's tab has the
// laptop viewport and Black's the phone viewport.
func openChessTabs(t *testing.T, browser *webtest.Browser, c testCluster) (white, black chessTab, opener *process) {
	opener = c.startWebNode("alice")
	white = chessTab{browser.OpenTab(opener.waitForURLs().URL, webtest.Laptop)}
	white.Click("[data-game=chess]")
	white.SetValue("#open [name=name]", "match")
	white.SetValue("#open [name=move-time]", "30m0s")
	white.Click("#open [type=submit]")
	white.WaitForText(".standing", "No game yet")
	black = chessTab{browser.OpenTab(c.startWebNode("bob", "--peer", opener.waitForAddr()).waitForURLs().URL, webtest.Laptop)}
	black.Click("#tables .join")
	if decodeEvent[chessVerdict](t, opener.waitForEvent("begin", 1)).White != "alice" {
		white, black = black, white
	}
	black.SetViewport(webtest.Phone)
	return white, black, opener
}

func TestChessPage(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	white, black, alice := openChessTabs(t, browser, c)
	watcher := chessTab{browser.OpenTab(c.startWebNode("carol", "watch", "match", "--peer", alice.waitForAddr()).waitForURLs().URL, webtest.Laptop)}
	white.WaitForText(".standing", "Your move")
	white.WaitForText(".clock.running", "29:")
	white.waitForElement(formatSquareSelector("a8") + ":first-child")
	black.waitForElement(formatSquareSelector("h1") + ":first-child")
	white.Click(formatSquareSelector("g1"))
	white.WaitUntil(`[...document.querySelectorAll(".target")].map(e => e.dataset.square) == "f3,h3"`)
	white.WaitUntil(`!document.querySelector(".checked, .last")`)
	white.CheckLayout("chess-start")
	white.dragMove("e2e5") // illegal, so the pawn returns to e2
	for i, move := range strings.Fields("e2e4 d7d5 e4d5 c7c6 d5c6 g8f6 c6b7 b8d7") {
		[]func(string){white.dragMove, black.clickMove, white.clickMove, black.dragMove}[i%4](move)
	}
	white.dragMove("b7a8")
	white.waitForElement(".promotion")
	white.CheckLayout("chess-promotion")
	white.Click("[data-promote=n]")
	watcher.waitForElement(formatSquareSelector("a8") + "[data-piece=N]")
	black.Click(".offer")
	black.clickMove("a7a6")
	white.WaitForText(".standing", "offers a draw")
	white.Reload()
	white.waitForElement(".accept")
	white.CheckLayout("chess-offer")
	for i, move := range strings.Fields("f1c4 f6d5 d1h5 d5b4") {
		[]chessTab{white, black}[i%2].clickMove(move)
	}
	black.WaitForText(".moves", "Nb4")
	black.Click(".moves li:first-child button")
	black.waitForElement(formatSquareSelector("d7") + "[data-piece=p]")
	white.clickMove("h5f7")
	white.WaitForText(".standing", "1–0 You win")
	black.WaitForText(".standing", "By checkmate")
	black.waitForElement(formatSquareSelector("e8") + ".checked")
	black.CheckLayout("chess-phone")
	watcher.WaitForText(".moves", "bxa8=N")
	watcher.WaitForText(".moves", "Qxf7#")
	watcher.CheckLayout("chess-watcher")

	// The audit page of another node accepts the settlement that this page downloads.
	webtest.Eval[bool](white.Tab, `URL.createObjectURL = (blob) => (window.saved = blob, "#"), HTMLAnchorElement.prototype.click = () => {}, true`)
	white.Click(".settlement")
	white.WaitUntil("window.saved")
	path := filepath.Join(c.dir, "match.settlement")
	if err := os.WriteFile(path, []byte(webtest.Eval[string](white.Tab, "saved.text()")), 0o600); err != nil {
		t.Fatal(err)
	}
	watcher.Click(`nav [href="#audit"]`)
	watcher.UploadFile("#upload", path)
	watcher.WaitForText("#finding", "wins by checkmate")
}

func TestChessPageDrawsAndResigns(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startWebNode("alice", "open", "match", "--game", "chess", "--rounds", "3")
	bob := c.startWebNode("bob", "join", "match", "--peer", alice.waitForAddr())
	tabs := map[string]chessTab{"alice": {browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)}, "bob": {browser.OpenTab(bob.waitForURLs().URL, webtest.Phone)}}
	for round, c := range []struct {
		reason string
		play   func(white, black chessTab)
	}{
		{"agreement", func(white, black chessTab) {
			white.Click(".offer")
			webtest.Eval[bool](white.Tab, `document.querySelector(".square[tabindex='0']").focus(), true`) // e2
			white.PressKeys(kb.Enter + kb.ArrowUp + kb.ArrowUp + kb.Enter)
			black.waitForElement(formatSquareSelector("e4") + "[data-piece=P]")
			black.Click(".accept")
		}},
		{"threefold-repetition", func(white, black chessTab) {
			for i, move := range strings.Fields(strings.Repeat("g1f3 g8f6 f3g1 f6g8 ", 2)) {
				[]chessTab{white, black}[i%2].clickMove(move)
			}
			white.Click(".claim")
		}},
		{"resignation", func(_, black chessTab) {
			black.Click(".resign")
			black.Click("dialog .primary")
		}},
	} {
		startTime := decodeEvent[chessVerdict](t, alice.waitForEvent("begin", round+1))
		for _, tab := range tabs {
			if tab.WaitForText(".standing", "move 1."); round > 0 {
				tab.WaitForText(".beside", fmt.Sprintf("Game %d of 3", round+1))
			}
		}
		c.play(tabs[startTime.White], tabs[startTime.Black])
		if v := decodeEvent[chessVerdict](t, alice.waitForEvent("verdict", round+1)); v.Reason != c.reason {
			t.Errorf("game %d has reason %s, expected %s", round+1, v.Reason, c.reason)
		}
	}
}
