package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
)

func TestTicketSheetsFitPaperSizes(t *testing.T) {
	c := newTestCluster(t)
	tab := webtest.StartBrowser(t).OpenTab("about:blank", webtest.Laptop)
	for args, expectedPageCount := range map[string]int{"90": 3, "90 --large": 7, "75": 3, "75 --large": 7, "classic": 3, "classic --deck 1000": 13} {
		name := "paper-" + strings.ReplaceAll(args, " ", "")
		file := filepath.Join(c.dir, name+".html")
		startTombola(t, append([]string{"tickets", "--home", c.homeDir("alice"), "--count", "13", "--out", file, "--rules"}, strings.Fields(args)...)...).requireSuccess()
		tab.Navigate("file://" + file)
		if count := webtest.Eval[int](tab, `new Set([...document.querySelectorAll(".serial")].map(e => e.textContent)).size`); count != 13 {
			t.Errorf("%s: sheet has %d serials, expected 13", args, count)
		}
		if webtest.Eval[bool](tab, `[...document.querySelectorAll(".row > *, header")].some(e => e.scrollWidth > e.clientWidth + 1)`) {
			t.Errorf("%s: a number does not fit its cell", args)
		}
		for size, paper := range map[string]chromedp.PaperSize{"a4": chromedp.PaperA4, "letter": chromedp.PaperLetter} {
			pdf := tab.PrintPDF(paper)
			if got := bytes.Count(pdf, []byte("/Type /Page\n")); got != expectedPageCount {
				t.Errorf("%s: PDF has %d pages of size %s, expected %d", args, got, size, expectedPageCount)
			}
			tab.SaveArtifact(name+"-"+size+".pdf", pdf)
		}
	}
}

func TestTicketsCommandReprintsBatchFromPage(t *testing.T) {
	c := newTestCluster(t)
	host := webtest.StartBrowser(t).OpenTab(c.startWebNode("alice").waitForURLs().URL+"#paper", webtest.Laptop)
	host.SetValue("#printer [name=count]", "7")
	host.Click("#printer [type=submit]")
	host.WaitForText("#runs", "7 tickets for 90-ball")
	host.CheckLayout("lobby-paper")
	serialRange := host.ReadText("#runs code")
	host.Navigate(webtest.Eval[string](host, `document.querySelector("#print").href`))
	pageSerials := serialPattern.FindAllString(host.ReadText("body"), -1)

	// The command works while the node runs, and continues at the next strip boundary.
	if reprinted, next := c.printTickets("--reprint", serialRange, "--large"), c.printTickets("--count", "1"); len(pageSerials) != 7 || !slices.Equal(reprinted, pageSerials) || !strings.HasPrefix(next[0], "0013-") {
		t.Errorf("page serials are %v, reprinted %v and next %v; expected the same 7 twice, then serial 13", pageSerials, reprinted, next)
	}
}

func TestTicketsRejectsInvalidFlags(t *testing.T) {
	c := newTestCluster(t)
	existingPath := filepath.Join(c.dir, "taken")
	if err := os.WriteFile(existingPath, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"--count", "0"}, {"--count", "2001"}, {"--rules", "80"}, {"--deck", "50"}, {"--out", existingPath}, {"--count", "1", "--reprint", "1ab"}} {
		if p := startTombola(t, append([]string{"tickets", "--home", c.homeDir("alice")}, args...)...); p.waitForExit() != 2 || p.stdoutText() != "" {
			t.Errorf("%v exited with status %d, expected 2 and empty stdout: %s", args, p.waitForExit(), p.stderrText())
		}
	}
	startTombola(t, "tickets", "--home", c.homeDir("alice"), "--reprint", "0001-AB").requireFailure("was not printed")
	if first := c.printTickets(); len(first) != 6 || !strings.HasPrefix(first[0], "0001-") {
		t.Errorf("serials after rejected commands are %v, expected 6 from 0001", first)
	}
}
