package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// checkProjectorLayouts checks that nothing leaves a wide screen or a small 4:3 one.
func checkProjectorLayouts(t *testing.T, tab *webtest.Tab, name string) {
	t.Helper()
	for _, viewport := range []webtest.Viewport{{Width: 1024, Height: 768}, {Width: 1920, Height: 1080}} {
		tab.SetViewport(viewport)
		tab.CheckLayout(fmt.Sprint(name, "-", viewport.Width))
		if webtest.Eval[bool](tab, `[...document.querySelectorAll(".projector, .projector > *")].some(e => e.scrollWidth > e.clientWidth + 1 || e.matches("main") && e.scrollHeight > e.clientHeight + 1)`) {
			t.Errorf("%s overflows at %v", name, viewport)
		}
	}
}

// startSilentGuest joins a guest who commits in the deal with the 1-based dealNumber, and never reveals.
func startSilentGuest(t *testing.T, guestURL, name string, dealNumber int) {
	t.Helper()
	client := http.Client{Jar: must.Get(cookiejar.New(nil))}
	post := func(path, body string) {
		if response, err := client.Post(guestURL+path, "application/json", strings.NewReader(body)); err == nil {
			response.Body.Close()
		}
	}
	post("guest/join", fmt.Sprintf(`{"name":%q,"tickets":1}`, name))
	stream := must.Get(client.Do(must.Get(http.NewRequestWithContext(t.Context(), "GET", guestURL+"guest/state", nil)))) //nolint:bodyclose // the goroutine closes it
	go func() {
		defer stream.Body.Close()
		for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
			var request struct{ Step, Begin string }
			if json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &request) != nil || request.Step != "commit" {
				continue
			}
			if dealNumber--; dealNumber == 0 {
				post("guest/commit", fmt.Sprintf(`{"begin":%q,"commitment":"%s"}`, request.Begin, bingo.HashNonce(game.Hash{1})))
			}
		}
	}()
}

func TestProjectorLeadsDiceCeremony(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startWebNode("alice", "--guests", "127.0.0.1:0", "--pace", "0", "--deadline", "1m")
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)
	host.SetValue("#open [name=name]", "friday")
	host.SetValue("#open [name=cut]", "dice")
	host.CheckLayout("lobby-cut")
	host.Click("#open [type=submit]")
	host.WaitForText("main", "Get the room ready")
	projector := browser.OpenTab(alice.waitForURLs().URL+"#projector", webtest.Projector)
	projector.WaitForText("#cut summary", "To be cut by dice, dealt by one laptop")
	checkProjectorLayouts(t, projector, "projector-before-dice")
	_, bobTab := c.joinFromLobby(browser, alice, "bob")
	projector.WaitForText("#cut summary", "checked by 2 laptops")
	host.Click("#start")

	projector.WaitUntil(`document.activeElement.id == "digits" && document.querySelector(".ceremony .qr").naturalWidth`)
	code := projector.ReadText(".ceremony .draw-code")
	bobTab.WaitForText("main", "The roll is typed at alice’s laptop")
	host.WaitForText("main .draw-code", code)
	checkBothLayouts(host, "host-dice")
	projector.PressKeys("3 1 4, 1 5" + kb.Enter)
	projector.WaitForText(".toast", "5 digits")
	projector.PressKeys(" 6 2 6")
	projector.Click(".toast button")
	checkProjectorLayouts(t, projector, "projector-dice")
	projector.Click("#digits")
	projector.PressKeys(kb.Enter)
	projector.WaitForText("#cut summary", "Cut by dice 3141 5626, checked by 2 laptops")
	projector.WaitForText("footer .draw-code", code)
	if cut := decodeEvent[bingo.Dealt](t, alice.waitForEvent("dealt", 1)).Cut; cut.Code != code || cut.Digits != "31415626" {
		t.Errorf("the deal has the cut %+v, expected code %s and digits 31415626", cut, code)
	}
	projector.Click("#cut summary")
	projector.PressKeys(" ") // a click must not leave the focus on the summary
	waitForBallCount(projector, ".note", 1)
	checkProjectorLayouts(t, projector, "projector-details")
	webtest.Eval[bool](projector, `document.querySelector("#cut summary").focus(), true`)
	projector.PressKeys(kb.Escape)
	projector.WaitUntil(`!document.querySelector("#cut").open`)
	checkProjectorLayouts(t, projector, "projector-cut-by-dice")
}

func TestScreensExplainRedealsAndCompulsoryDice(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startWebNode("alice", "open", "friday", "--rules", "90", "--pace", "0", "--guests", "127.0.0.1:0")
	urls := alice.waitForURLs()
	host, projector := browser.OpenTab(urls.URL, webtest.Laptop), browser.OpenTab(urls.URL+"#projector", webtest.Projector)
	projector.WaitForText("#cut summary", "No phone yet to cut the deck")
	startSilentGuest(t, urls.GuestURL, "Ann", 1)
	startSilentGuest(t, urls.GuestURL, "Ben", 2)
	host.Click("#start")
	projector.WaitForText(".note", "Waiting for 1 phone to cut")
	host.WaitForText("main", "No answer yet from Ann")
	checkProjectorLayouts(t, projector, "projector-waiting")
	projector.WaitForText(".ceremony", "so dice must cut this one")
	checkProjectorLayouts(t, projector, "projector-compulsory-dice")
	host.SetValue("#digits", "12345612")
	host.Click("#roll [type=submit]")
	projector.WaitForText("#cut summary", "after 2 redeals, dealt by one laptop")
	projector.WaitForText("#cut", "from the phones of Ann and Ben")
	checkProjectorLayouts(t, projector, "projector-redeals")
	checkBothLayouts(host, "host-redeals")
	host.Click(`[aria-label="Ask Ann again"]`)
	host.WaitUntil(`document.querySelectorAll("#excluded li").length == 1`)

	runTimerToRoundEnd(host)
	host.Click("#start")
	projector.WaitForText("#cut summary", "No phone cut this deck, dealt by one laptop")
	checkProjectorLayouts(t, projector, "projector-no-phone")
}
