package web

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/receipt/receipttest"
)

func writeTempFile(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// openChecker opens the checker from a file: URL.
func openChecker(t testing.TB, engine webtest.Engine) *webtest.Tab {
	t.Helper()
	return webtest.StartEngine(t, engine, nil).OpenTab("file://"+writeTempFile(t, "checker.html", must.Get(BuildChecker())), webtest.TallPhone)
}

func TestCheckerIsSelfContained(t *testing.T) {
	checker := must.Get(BuildChecker())
	// Any of these inside an inline element would end it early.
	for markup, expected := range map[string]int{"<script": 1, "</script": 1, "</style": 1, "<!--": 0} {
		if count := bytes.Count(bytes.ToLower(checker), []byte(markup)); count != expected {
			t.Errorf("the checker has %s %d times, expected %d", markup, count, expected)
		}
	}
	policy := regexp.MustCompile(`"Content-Security-Policy" content="default-src 'none'; script-src 'sha256-\S+'; style-src 'sha256-\S+'; img-src data:; base-uri`)
	if !policy.Match(checker) {
		t.Errorf("the checker starts with %.400s, expected a match of %s", checker, policy)
	}
}

func TestBothListenersServeChecker(t *testing.T) {
	t.Parallel()
	server := newTestServer(t, "alice") // at no table, so it depends on no seat
	for name, c := range map[string]*client{"operator": server.client, "guest": server.newGuestClient()} {
		for path, isDownload := range map[string]bool{"/checker": false, "/checker?download": true} {
			r := c.sendRequest("GET", path, nil)
			if r.status != http.StatusOK || r.body != string(must.Get(BuildChecker())) {
				t.Errorf("the %s listener gives %d and %d bytes for %s, expected the checker", name, r.status, len(r.body), path)
			}
			if disposition := r.header.Get("Content-Disposition"); strings.HasPrefix(disposition, "attachment") != isDownload {
				t.Errorf("the %s listener gives Content-Disposition %q for %s", name, disposition, path)
			}
		}
	}
	// The script runs only if the header's policy allows it too.
	tab := webtest.StartBrowser(t).OpenTab(server.GuestURL()+"checker", webtest.TallPhone)
	tab.WaitForText(`a[href="?download"]`, "Save this checker")
	tab.CheckLayout("checker-served")
}

func TestCheckerExplainsInvalidFiles(t *testing.T) {
	t.Parallel()
	tab := openChecker(t, webtest.Chromium)
	for _, c := range []struct{ name, text, expected string }{
		{"empty.json", "", "It is empty"},
		{"truncated.json", `{"tombola_receipt": 1, "rounds": [`, "not complete JSON"},
		{"binary.json", "{\"tombola_receipt\": 1, \"table\": \"\xff\"}", "not complete JSON"},
		{"null.json", "null", "not a Tombola receipt"},
		{"<b>other.json", `{"rounds": []}`, "not a Tombola receipt"},
		{"newer.json", `{"tombola_receipt": 2, "rounds": 5}`, "version 2"},
		{"damaged.json", `{"tombola_receipt": 1, "rounds": 5}`, "receipt.rounds is 5"},
		{"long.json", `{"tombola_receipt": 1, "rounds": [` + strings.Repeat("{},", 1000) + `{}]}`, "a list of 1001"},
		{"large.json", strings.Repeat(" ", 64<<20+1), "at most 64 MiB"},
	} {
		tab.UploadFile("#receipt", writeTempFile(t, c.name, []byte(c.text)))
		tab.WaitForText("#status", c.name+" cannot be checked")
		if status := tab.ReadText("#status"); !strings.Contains(status, c.expected) {
			t.Errorf("%s gives %q, expected %q", c.name, status, c.expected)
		}
	}
	tab.CheckLayout("checker-error")
	tab.UploadFile("#receipt", writeTempFile(t, "early.json", []byte(`{"tombola_receipt": 1}`)))
	tab.WaitForText("#status", "has no rounds")
}

// encodeTamperedRound returns round number of a 90-ball table, with the named tampering.
func encodeTamperedRound(number uint32, tamperingName string) jsontext.Value {
	options := receipttest.NewOptions(2 + 3*uint64(number)) // odd rounds are cut by dice
	options.Number, options.TicketsPerGuest = number, 2
	tamperings := receipttest.ListTamperings()
	return tamperings[slices.IndexFunc(tamperings, func(t receipttest.Tampering) bool { return t.Name == tamperingName })].EncodeRound(options)
}

func TestCheckerChecksReceiptOffline(t *testing.T) {
	t.Parallel()
	cases := []struct {
		tampering     string
		expectedTexts []string
	}{
		{"nothing", []string{"Round 1: verified", "Dice cut this deck. All 90 balls checked.", "a <ham> & 5", "Tickets of Zoë 1"}},
		{"a redeal", []string{"Round 2: verified", "You cut this deck. All 90 balls checked. 1 redeal."}},
		{"swapped balls", []string{"Round 3: FAILED", "Signed evidence. A ball was called", "Calls that the phone showed"}},
		{"another winner is shown", []string{"Round 4: FAILED", "the phone’s word. The winners"}},
		{"no record", []string{"Round 5: not verified", "Calls that the phone showed"}},
		{"a record as text", []string{"Round 6: FAILED", `record is "record", expected an object`}},
		{"a round as text", []string{"Round with no number: FAILED", `round.round is "1"`}},
	}
	var rounds []jsontext.Value
	for i, c := range cases {
		rounds = append(rounds, encodeTamperedRound(uint32(i+1), c.tampering))
	}
	file := jsontext.Value(bytes.Replace(receipttest.EncodeReceipt(rounds...), []byte("friday"), []byte("<img src=x>"), 1))
	firstRound := must.Get(receipt.Parse(file)).Rounds[0]
	must.Get(0, file.Indent())
	windowsFile := "\ufeff" + strings.ReplaceAll(string(file), "\n", "\r\n")

	for _, engine := range webtest.Engines {
		t.Run(string(engine), func(t *testing.T) {
			tab := openChecker(t, engine)
			tab.UploadFile("#receipt", writeTempFile(t, "receipt.json", []byte(windowsFile)))
			tab.WaitForText("#status", "4 rounds FAILED, 1 round not verified, 2 rounds verified.")
			tab.WaitForText("h2", "<img src=x>: Zoë 1")
			tab.CheckLayout("checker-results-" + string(engine))
			for i, c := range cases {
				selector := fmt.Sprintf(".round:nth-of-type(%d)", i+1)
				tab.Click(selector + " summary")
				for _, text := range c.expectedTexts {
					tab.WaitForText(selector, text)
				}
			}
			tab.WaitForText(".round code", firstRound.Seen.Code)
			tab.WaitForText(".round", firstRound.Record.Digits)
			calls := webtest.Eval[[]int](tab, `[...document.querySelector(".calls").children].map(e => Number(e.textContent))`)
			cells := webtest.Eval[[]int](tab, `[...document.querySelector(".ticket").children].map(e => Number(e.textContent))`)
			if !slices.Equal(calls, firstRound.Record.Balls) || !slices.Equal(cells, firstRound.Seen.Tickets[0]) {
				t.Errorf("the calls are %v and the ticket %v, expected %v and %v", calls, cells, firstRound.Record.Balls, firstRound.Seen.Tickets[0])
			}
			winner := receipt.ListTickets(firstRound.Record)[firstRound.Record.Wins[0].Tickets[0]]
			tab.WaitForText(".round:first-of-type .winners li", fmt.Sprintf("on call %d (ball %d): %s", firstRound.Record.Wins[0].Ball, firstRound.Record.Balls[firstRound.Record.Wins[0].Ball-1], winner.Guest))
			tab.CheckLayout("checker-details-" + string(engine))

			webtest.Eval[any](tab, `(dataTransfer => {
				dataTransfer.items.add(new File([`+string(must.Get(json.Marshal(string(receipttest.EncodeReceipt(rounds[0])))))+`], "dropped.json"));
				document.body.dispatchEvent(Object.assign(new Event("drop", {bubbles: true}), {dataTransfer}));
			})(new DataTransfer())`)
			tab.WaitForText("#status", "✓ 1 round verified.")
		})
	}
}
