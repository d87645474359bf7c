package main

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A guestNight is a hosted table of alice, bob and carol, and the phone of Dora, a
// guest of bob.
type guestNight struct {
	testCluster
	browser           *webtest.Browser
	alice, bob, carol *process
	dora              *webtest.Tab
	serials           []string // that bob has sold
}

func startGuestNight(t *testing.T) *guestNight {
	n := &guestNight{testCluster: newTestCluster(t), browser: webtest.StartBrowser(t)}
	n.alice = n.startWebNode("alice", "open", "friday", "--rules", "classic", "--players", "2", "--pace", "0", "--deadline", "3s", "--guests", "127.0.0.1:0")
	n.bob = n.startWebNode("bob", "join", "friday", "--peer", n.alice.waitForAddr(), "--guests", "127.0.0.1:0")
	n.carol = n.startNode("carol", "join", "friday", "--peer", n.alice.waitForAddr(), "--peer", n.bob.waitForAddr(), "--auto")
	n.bob.waitForEvent("seated", 3)
	n.dora = joinAsGuest(n.browser, n.bob, "Dora", 6)
	return n
}

// playRound plays a round to its end, and returns carol's verdict.
func (n *guestNight) playRound(round int) bingo.Verdict {
	n.t.Helper()
	startHostedRound(n.alice, round)
	n.alice.waitForEvent("dealt", round)
	postJSON(n.t, n.alice.waitForURLs().URL, "/api/game/hold", map[string]any{"on": false})
	postJSON(n.t, n.alice.waitForURLs().URL, "/api/game/timer", map[string]any{"on": true})
	n.alice.waitForEvent("verdict", round)
	return decodeEvent[bingo.Verdict](n.t, n.carol.waitForEvent("verdict", round))
}

// playUntilDoraWins returns the first round that Dora wins. She holds 6 of the 8 tickets.
func (n *guestNight) playUntilDoraWins() (round int) {
	for round = 1; !slices.Contains(n.playRound(round).Winners, "Dora (via bob)"); {
		round++
	}
	n.dora.WaitForText("#won", fmt.Sprintf("Round %d,", round))
	return round
}

// requireTickets requires that verdict has Dora's and the paper tickets once, at seatNick,
// and that her page shows hers.
func (n *guestNight) requireTickets(verdict bingo.Verdict, seatNick string) {
	n.t.Helper()
	expectedCount := 6 + len(n.serials)
	if count, total := countGuestTickets(verdict.Tickets, seatNick), countGuestTickets(verdict.Tickets, "alice")+countGuestTickets(verdict.Tickets, "bob"); count != expectedCount || total != expectedCount {
		n.t.Fatalf("round %d has %d tickets for others at %s and %d in all, expected %d", verdict.Round, count, seatNick, total, expectedCount)
	}
	n.dora.WaitForText("main", fmt.Sprintf("Round %d is over", verdict.Round))
	n.dora.WaitForText("#check", "balls checked")
	if displayed, expected := readNumbers(n.dora, ".ticket > * > b"), collectHolderNumbers(verdict.Tickets, "Dora (via "+seatNick+")"); !slices.Equal(displayed, expected) {
		n.t.Fatalf("Dora's page displays %v, expected %v", displayed, expected)
	}
}

func TestPhoneFollowsAMemberThatLeaves(t *testing.T) {
	n := startGuestNight(t)
	wonRound := n.playUntilDoraWins()
	n.dora.CheckLayout("phone-personal-code")
	n.serials = n.sellPaper(n.bob, "bob", 7)
	n.dora.ClearCookies()
	postJSON(t, n.bob.waitForURLs().URL, "/api/leave", struct{}{})
	n.dora.WaitForURL(n.alice.waitForURLs().GuestURL) // without the fragment that carried the code
	n.dora.WaitForText(".trust", "alice’s laptop")
	n.requireTickets(n.playRound(wonRound+1), "alice")
	n.dora.WaitForText("#earlier-wins", fmt.Sprintf("Round %d,", wonRound))

	host := n.browser.OpenTab(n.alice.waitForURLs().URL+"#phones", webtest.Laptop)
	host.WaitForText(".peer", "bob’s laptop has gone, so this one deals their tickets")
	host.CheckLayout("host-adopted-guests")
	host.Click(".peer .move")
	host.WaitForText("#moving", "Dora’s new phone")
	newPhone := n.browser.OpenTab(n.alice.waitForURLs().GuestURL+"#"+strings.ReplaceAll(host.ReadText("#code"), " ", ""), webtest.Phone)
	newPhone.WaitForText("#earlier-wins", fmt.Sprintf("Round %d,", wonRound))
	n.dora.WaitForText("main", "This phone has no tickets any more")

	host.Click(`nav [href="#paper"]`)
	host.SetValue("#check input", strings.ToLower(n.serials[3]))
	host.Click("#check [type=submit]")
	if host.WaitForText("#checked", n.serials[3]); strings.Contains(host.ReadText("#checked"), "not registered") {
		t.Errorf("the check of bob's sold ticket says %q", host.ReadText("#checked"))
	}
}

func TestPhoneSurvivesAMemberThatIsKilled(t *testing.T) {
	n := startGuestNight(t)
	wonRound := n.playUntilDoraWins()
	n.serials = n.sellPaper(n.bob, "bob", 7)
	host := n.browser.OpenTab(n.alice.waitForURLs().URL+"#phones", webtest.Laptop)
	host.WaitForText(".peer", "1 guest and 7 paper tickets")
	n.bob.kill()
	n.dora.WaitForText("#fallback", "Carry on at alice’s laptop")
	n.dora.CheckLayout("phone-fallback")
	verdict := n.playRound(wonRound + 1) // before Dora has done anything
	n.dora.ClearCookies()
	n.dora.Click("#fallback button")
	n.dora.WaitForURL(n.alice.waitForURLs().GuestURL)
	n.requireTickets(verdict, "alice")
	n.dora.WaitForText("#earlier-wins", fmt.Sprintf("Round %d,", wonRound))

	n.bob = n.bob.restart()
	host.WaitForText(".peer", "bob’s laptop deals their tickets")
	n.requireTickets(n.playRound(wonRound+2), "bob")
}

func TestPhoneScansAHostsNewAddress(t *testing.T) {
	n := startGuestNight(t)
	ann := joinAsGuest(n.browser, n.alice, "Ann", 2)
	verdict := n.playRound(1)
	ann.WaitForText("main", "Round 1 is over")
	listener, err := net.Listen("tcp", "127.0.0.1:0") // while the old port is taken
	if err != nil {
		t.Fatal(err)
	}
	newAddress := listener.Addr().String()
	listener.Close()
	n.alice.kill()
	ann.WaitForText("#fallback", "scan the QR code on the host’s screen again")
	ann.CheckLayout("phone-host-unreachable")
	code := ann.ReadText("#fallback .code")
	n.alice = n.startWebNode("alice", "join", "friday", "--peer", n.carol.waitForAddr(), "--guests", newAddress)
	n.alice.waitForEvent("table", 1)

	// The other phone knows both guests' names, and neither's code.
	other := n.browser.OpenTab(n.alice.waitForURLs().GuestURL, webtest.Phone)
	for _, name := range []string{"ANN", "dora"} {
		other.SetValue("#join [name=name]", name)
		other.Click("#join [type=submit]")
		other.WaitForText("#recovery", "The name "+name+" is taken")
		other.SetValue("#claim [name=code]", "AAAA-AAAA")
		other.Click("#claim [type=submit]")
		other.WaitForText(".toast", "do not match")
		other.Click(".toast button")
	}
	other.SetValue("#claim [name=code]", code) // Ann's, for Dora's name
	other.Click("#claim [type=submit]")
	other.WaitForText(".toast", "do not match")

	ann.ClearCookies()
	ann.Navigate(n.alice.waitForURLs().GuestURL)
	ann.SetValue("#join [name=name]", "ann")
	ann.Click("#join [type=submit]")
	ann.WaitForText("#recovery", "If that is you")
	ann.CheckLayout("phone-name-taken")
	ann.SetValue("#claim [name=code]", " "+strings.ToLower(strings.ReplaceAll(code, "-", " ")))
	ann.Click("#claim [type=submit]")
	ann.WaitForText(".who", "Ann")
	if displayed, expected := readNumbers(ann, ".ticket > * > b"), collectHolderNumbers(verdict.Tickets, "Ann (via alice)"); len(expected) == 0 || !slices.Equal(displayed, expected) {
		t.Fatalf("Ann's page displays %v, expected %v", displayed, expected)
	}
	if webtest.Eval[bool](other, `!!document.querySelector(".who")`) {
		t.Error("the other phone has a guest's session")
	}
}
