package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/discovery/netlab"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

// waitForURLs returns the web event of a node started with --web.
func (p *process) waitForURLs() webEvent {
	p.t.Helper()
	return decodeEvent[webEvent](p.t, p.waitForEvent("web", 1))
}

// startWebNode starts nick's node with --web. Without a subcommand in args, it serves the
// lobby.
func (c testCluster) startWebNode(nick string, args ...string) *process {
	c.t.Helper()
	return c.startNode(nick, append(args, "--web", "127.0.0.1:0")...)
}

func TestLobbyAndPanels(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	alice := c.startNode("alice", "open", "friday", "--players", "1", "--pace", "0", "--deadline", "1m")
	bob := browser.OpenTab(c.startWebNode("bob", "--peer", alice.waitForAddr()).waitForURLs().URL, webtest.Laptop)
	bob.WaitForText("#tables", "opened by alice")
	bob.CheckLayout("lobby")
	bob.SetValue("#nick", "<b>Bob</b>")
	bob.Click("#tables .join")
	alice.waitForEvent("verdict", 1)

	for _, panel := range []struct{ name, text string }{{"players", "<b>Bob</b> (you)"}, {"log", "opens table friday"}, {"history", "friday"}} {
		bob.Click(`nav [href="#` + panel.name + `"]`)
		bob.WaitForText("main", panel.text)
		bob.CheckLayout(panel.name)
	}
	bob.Click(".examine")
	bob.WaitForText("#finding", "won by <b>Bob</b>")
	bob.CheckLayout("audit")
	bob.UploadFile("#upload", c.writeCardList("alice"))
	bob.WaitForText("#finding", "Damaged")
	bob.Click(`nav [href="#network"]`)
	bob.WaitUntil(`document.querySelector(".graph")?.naturalWidth`)
	bob.CheckLayout("network")

	bob.Click(".leave")
	bob.SetValue("#open [name=name]", "no#good")
	bob.Click("#open [type=submit]")
	bob.WaitForText(".toast", "Invalid table name")
	bob.SetValue("#open [name=name]", "saturday")
	bob.Click("#open [type=submit]")
	bob.WaitForText("h1", "saturday")
}

func TestWebFlagsBuildCharter(t *testing.T) {
	type charterFields struct {
		rounds, tickets int
		pace            time.Duration
		rules           ticket.Style
		hosted          bool
	}
	for _, c := range []struct {
		args     string
		expected charterFields
	}{
		{"--web 0 --rules 90", charterFields{99, 2000, 6 * time.Second, "90", true}},
		{"--web 0 --rules 75 --pace 4s --rounds 3 --tickets 50", charterFields{3, 50, 4 * time.Second, "75", true}},
		{"--web 0 --rules classic --deck 1000", charterFields{99, 240, 6 * time.Second, "classic", true}},
		{"--web 0 --auto", charterFields{1, 2000, 2 * time.Second, "classic", false}},
	} {
		var table tableFlags
		var seat seatFlags
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		table.register(flags, false)
		seat.register(flags, table.loadOptions)
		if err := flags.Parse(strings.Fields(c.args)); err != nil || seat.web != "127.0.0.1:0" {
			t.Fatal(err, seat.web)
		}
		options, err := seat.loadTableOptions()
		if err != nil {
			t.Fatal(err)
		}
		charter, err := options.BuildCharter("friday")
		s, _ := wire.Decode[bingo.Settings](charter.Settings)
		if got := (charterFields{charter.RoundCount, s.Tickets, s.Pace, s.Format.Style, s.Hosted}); err != nil || got != c.expected || charter.CanStartEarly != s.Hosted {
			t.Errorf("flags %s: got %+v, %v, expected %+v", c.args, got, err, c.expected)
		}
	}
}

func TestAutoFlagFinishesGameWithWebFlag(t *testing.T) {
	alice := newTestCluster(t).startNode("alice", "open", "friday", "--players", "0", "--play", "--auto", "--pace", "0", "--web", "0").requireSuccess()
	if urls := alice.waitForURLs(); !strings.HasPrefix(urls.URL, "http://127.0.0.1:") || !strings.HasPrefix(urls.GuestURL, "http://127.0.0.1:") || len(alice.listEvents("verdict")) != 1 {
		t.Errorf("expected loopback URLs and one verdict in stdout:\n%s", alice.stdoutText())
	}
}

// fetchStatus requests address from the network namespace of host, with POST if body is not
// empty. It returns the HTTP status, or 0 if the request fails.
func fetchStatus(host *netlab.Host, address, body string) int {
	client := http.Client{Timeout: testTimeout, Transport: newHostTransport(host)}
	request, _ := http.NewRequest(map[bool]string{true: "GET", false: "POST"}[body == ""], address, strings.NewReader(body))
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestGuestPageIsReachableOnlyWhenEnabled(t *testing.T) {
	lab, c := netlab.New(t), newTestCluster(t)
	network := lab.AddNetwork()
	nodeHost, guestHost := lab.AddHost(network), lab.AddHost(network)
	alice := c.buildCommand(nodeHost, "alice", "open", "friday", "--players", "0", "--web", ":0").start(t)
	urls := alice.waitForURLs()
	toLANURL := func(address string) string { return strings.Replace(address, "127.0.0.1", nodeHost.IP(), 1) }
	requireStatuses := func(stage string, expectedGuest, expectedOperator int) {
		t.Helper()
		alice.waitForEvent("table", 1)
		if guestStatus, operatorStatus := fetchStatus(guestHost, toLANURL(urls.GuestURL), ""), fetchStatus(guestHost, toLANURL(urls.URL), ""); guestStatus != expectedGuest || operatorStatus != expectedOperator {
			t.Fatalf("%s: guest and operator pages returned %d and %d, expected %d and %d", stage, guestStatus, operatorStatus, expectedGuest, expectedOperator)
		}
	}
	setGuestAccess := func(enabled bool) {
		t.Helper()
		if status := fetchStatus(nodeHost, strings.Replace(urls.URL, "/?", "/api/guest-access?", 1), fmt.Sprintf(`{"open": %v}`, enabled)); status != http.StatusOK {
			t.Fatalf("setting guest access to %v returned status %d, expected 200", enabled, status)
		}
	}
	requireStatuses("initially", 0, 0)
	setGuestAccess(true)
	requireStatuses("guest access enabled", http.StatusOK, 0)
	// The QR code never has an IPv6 address, which may be reachable from the internet.
	if status := fetchStatus(nodeHost, strings.Replace(urls.GuestURL, "127.0.0.1", "[::1]", 1), ""); status != 0 {
		t.Errorf("guest page returned status %d over IPv6, expected no connection", status)
	}
	alice.kill()
	alice = alice.restart()
	requireStatuses("after a restart", http.StatusOK, 0)
	setGuestAccess(false)
	requireStatuses("guest access disabled", 0, 0)
	setGuestAccess(true)
	alice.kill()
	alice = c.buildCommand(nodeHost, "alice", "open", "saturday", "--players", "0", "--web", "0.0.0.0:0").start(t)
	requireStatuses("new table with --web 0.0.0.0:0", 0, http.StatusOK)
	if urlWithoutToken, _, _ := strings.Cut(urls.URL, "?"); fetchStatus(guestHost, toLANURL(urlWithoutToken), "") != http.StatusUnauthorized {
		t.Error("operator page on 0.0.0.0 did not return 401 without a token")
	}
}

// TestPagesWorkWithKeyboardOnly opens a table, registers a guest and calls a ball without a pointer.
func TestPagesWorkWithKeyboardOnly(t *testing.T) {
	browser := webtest.StartBrowser(t)
	alice := newTestCluster(t).startWebNode("alice", "--guests", "0")
	focusWithTabKey := func(tab *webtest.Tab, selector string) {
		t.Helper()
		tab.WaitUntil(fmt.Sprintf("document.querySelector(%q)", selector))
		for pressCount := 0; !webtest.Eval[bool](tab, fmt.Sprintf("document.activeElement.matches(%q)", selector)); pressCount++ {
			if tab.PressKeys(kb.Tab); pressCount > 50 {
				t.Fatalf("%s is not focused after 50 Tab presses", selector)
			}
		}
	}
	host := browser.OpenTab(alice.waitForURLs().URL, webtest.Laptop)
	focusWithTabKey(host, "#open [type=submit]")
	host.PressKeys(kb.Enter)
	alice.waitForEvent("table", 1)
	ann := browser.OpenTab(alice.waitForURLs().GuestURL, webtest.Phone)
	focusWithTabKey(ann, "#join [name=name]")
	ann.PressKeys("Ann" + kb.Enter)
	host.WaitForText("#setup", "1 phone")
	focusWithTabKey(host, ".award")
	host.PressKeys("nine pears" + kb.Enter) // must not trigger keyboard shortcuts
	focusWithTabKey(host, "#start")
	host.PressKeys(kb.Enter)
	focusWithTabKey(host, "#call")
	host.PressKeys(" ")
	host.WaitForText("#status", "1st call")
	host.WaitForText(".prizes", "nine pears")
	focusWithTabKey(ann, "#by-hand")
	ann.PressKeys(kb.Enter)
	focusWithTabKey(ann, ".ticket [aria-pressed=false]")
	ann.PressKeys(" ")
	ann.WaitUntil(`document.activeElement.matches(".ticket [aria-pressed=true]")`)
	if balls := alice.listEvents("ball"); len(balls) != 1 {
		t.Errorf("one key press called %d balls, expected 1", len(balls))
	}
}

func TestNoArgumentsServesPageOnlyInTerminal(t *testing.T) {
	if out := startTombola(t).requireSuccess().stdoutText(); !strings.Contains(out, "Usage:") {
		t.Errorf("stdout without a terminal is %q, expected the usage text", out)
	}
	if _, err := exec.LookPath("script"); runtime.GOOS != "linux" || (err != nil && os.Getenv("CI") == "") {
		t.Skip("script(1) from util-linux is not installed")
	}
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	terminal := exec.CommandContext(ctx, "script", "-qec", "exec tombola", os.DevNull)
	terminal.Env = append(os.Environ(), "TOMBOLA_HOME="+t.TempDir(), "TOMBOLA_NO_MDNS=true", "TOMBOLA_LISTEN=/ip4/127.0.0.1/tcp/0")
	stdin, _ := terminal.StdinPipe()
	stdout, _ := terminal.StdoutPipe()
	if err := terminal.Start(); err != nil {
		t.Fatal(err)
	}
	words := bufio.NewScanner(stdout)
	for words.Split(bufio.ScanWords); words.Scan() && !strings.HasPrefix(words.Text(), "http://127.0.0.1:"); {
		continue
	}
	if page, err := http.Get(words.Text()); err != nil || page.Body.Close() != nil || page.StatusCode != http.StatusOK {
		t.Errorf("GET %q returned %v, %v, expected status 200", words.Text(), page, err)
	}
	fmt.Fprint(stdin, "\x03")
	if err := terminal.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
