package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/discovery/netlab"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A phoneLab is a browser and a laptop, each in a network namespace, on one LAN.
type phoneLab struct {
	t       *testing.T
	engine  webtest.Engine
	browser *webtest.Browser
	laptop  *netlab.Host
}

func newPhoneLab(t *testing.T, engine webtest.Engine) phoneLab {
	lab := netlab.New(t)
	network := lab.AddNetwork()
	browserHost := lab.AddHost(network)
	// This disables IPv6. Chromium aborts its requests when a link-local address becomes usable.
	browserHost.SetMTU(1200)
	return phoneLab{t, engine, webtest.StartEngine(t, engine, browserHost), lab.AddHost(network)}
}

// runSubtest runs test with the same browser and laptop.
func (lab phoneLab) runSubtest(name string, test func(phoneLab)) {
	lab.t.Run(name, func(t *testing.T) { test(phoneLab{t, lab.engine, lab.browser.WithTest(t), lab.laptop}) })
}

// newHostTransport returns a transport that connects from the network namespace of host.
func newHostTransport(host *netlab.Host) *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(_ context.Context, network, addr string) (conn net.Conn, err error) {
			err = host.Run(func() (err error) { conn, err = net.Dial(network, addr); return err })
			return conn, err
		},
	}
}

// readServerEvents passes each server-sent event in stream to handle, until that returns false.
func readServerEvents(stream io.Reader, handle func(name string, data []byte) bool) {
	lines, name := bufio.NewScanner(stream), ""
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if value, isName := strings.CutPrefix(lines.Text(), "event: "); isName {
			name = value
		} else if data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); isData && !handle(name, data) {
			return
		}
	}
}

// A hostedTable is a one-laptop bingo table, which a test operates through the node's HTTP API.
type hostedTable struct {
	phoneLab
	cluster testCluster
	node    *process
	urls    webEvent
}

var smallDeckFlags = []string{"--rules", "classic", "--deck", "24"}

func (lab phoneLab) openTable(flags ...string) hostedTable {
	lab.t.Helper()
	cluster, address := newTestCluster(lab.t), lab.laptop.IP()+":0"
	args := []string{"open", "friday", "--players", "0", "--pace", "0", "--deadline", "1m", "--no-mdns", "--web", address, "--guests", address}
	node := cluster.buildCommand(lab.laptop, "alice", slices.Concat(args, flags)...).start(lab.t)
	node.waitForEvent("table", 1)
	return hostedTable{lab, cluster, node, node.waitForURLs()}
}

// runSubtest runs test at the same table.
func (table hostedTable) runSubtest(name string, test func(hostedTable)) {
	table.phoneLab.runSubtest(name, func(lab phoneLab) { test(hostedTable{lab, table.cluster, table.node, table.urls}) })
}

func (table hostedTable) formatAPIURL(path string) string {
	return strings.Replace(table.urls.URL, "/?", "/api/"+path+"?", 1)
}

// tryAction posts one of the operator's actions, and reports whether the node accepted it.
func (table hostedTable) tryAction(name string, body map[string]any) bool {
	return fetchStatus(table.laptop, table.formatAPIURL("game/"+name), string(must.Get(json.Marshal(body)))) == http.StatusOK
}

func (table hostedTable) postAction(name string, body map[string]any) {
	table.t.Helper()
	if !table.tryAction(name, body) {
		table.t.Fatalf("the node rejected the action %s %v", name, body)
	}
}

// An operatorState is the part of the operator's state that the phone tests read.
type operatorState struct {
	Round, Next    int
	Phase          bingo.Phase
	Pending, Timed bool
	Closable       bool
	Balls          []int
	DefaultPrizes  []bingo.Prize `json:"default_prizes"`
	Upcoming       struct {
		Rules   string
		Pending bool
	}
	Cut struct {
		bingo.CutSummary
		Due bool
	}
}

// waitForState returns the first state that satisfies isReady.
func (table hostedTable) waitForState(isReady func(operatorState) bool) operatorState {
	table.t.Helper()
	client := http.Client{Timeout: testTimeout, Transport: newHostTransport(table.laptop)}
	response, err := client.Get(table.formatAPIURL("state"))
	if err != nil {
		table.t.Fatal(err)
	}
	defer response.Body.Close()
	var current struct{ State operatorState }
	isDone := false
	readServerEvents(response.Body, func(name string, data []byte) bool {
		current.State = operatorState{}
		isDone = name == "table" && json.Unmarshal(data, &current) == nil && isReady(current.State)
		return !isDone
	})
	if !isDone {
		table.t.Fatalf("no state of the operator satisfied the condition within %v:\n%s", testTimeout, table.node.stderrText())
	}
	return current.State
}

// startRound starts the next round, and waits until it is dealt or its dice are due.
func (table hostedTable) startRound() operatorState {
	table.t.Helper()
	before := table.waitForState(func(s operatorState) bool { return s.Next > 0 && !s.Pending })
	table.postAction("start", map[string]any{"round": before.Next, "prizes": before.DefaultPrizes})
	return table.waitForState(func(s operatorState) bool {
		return s.Round == before.Next && (s.Phase == bingo.PhasePlaying || s.Cut.Due)
	})
}

// startCutRound starts a round that a phone cuts. On a busy machine a browser can miss the commit
// window, so it finishes each round that has no phone.
func (table hostedTable) startCutRound() operatorState {
	table.t.Helper()
	for deadline := time.Now().Add(testTimeout); time.Now().Before(deadline); table.finishRound() {
		if state := table.startRound(); state.Cut.PhoneCount > 0 {
			return state
		}
		table.t.Log("no phone committed in time; playing another round")
	}
	table.t.Fatalf("no phone cut a round within %v", testTimeout)
	return operatorState{}
}

// callBall calls the next ball.
func (table hostedTable) callBall() {
	table.t.Helper()
	before := table.waitForState(func(s operatorState) bool { return s.Phase == bingo.PhasePlaying && !s.Pending })
	table.postAction("call", map[string]any{"round": before.Round, "ball": len(before.Balls) + 1})
	table.waitForState(func(s operatorState) bool { return len(s.Balls) > len(before.Balls) })
}

// finishRound calls the remaining balls, and closes the round. The timer pauses at each prize.
func (table hostedTable) finishRound() operatorState {
	table.t.Helper()
	return table.waitForState(func(s operatorState) bool {
		if s.Closable {
			table.tryAction("close", map[string]any{"round": s.Round}) // rejected if it is repeated
		} else if s.Phase == bingo.PhasePlaying && !s.Timed {
			table.tryAction("timer", map[string]any{"on": true}) // the round may have ended since s
		}
		return s.Phase == bingo.PhaseOver
	})
}

// A phone is a guest's tab.
type phone struct {
	*webtest.Tab
	table hostedTable
}

// joinPhone registers a guest with two tickets at url, which must not be a secure context.
func (table hostedTable) joinPhone(url, name string) phone {
	table.t.Helper()
	tab := table.browser.OpenTab(url, webtest.TallPhone)
	if !webtest.Eval[bool](tab, "isSecureContext === false && !crypto.subtle") {
		table.t.Fatalf("%s is a secure context, expected plain HTTP on a LAN", url)
	}
	tab.SetValue("#join [name=name]", name)
	tab.SetValue("#join [name=tickets]", "2")
	tab.Click("#join [type=submit]")
	tab.WaitForText(".who", name)
	return phone{tab, table}
}

func (p phone) checkLayout(name string) {
	p.table.t.Helper()
	p.CheckLayout("phone-" + name + "-" + string(p.table.engine))
}

// setHidden makes the page believe that it is hidden, or visible again.
func (p phone) setHidden(isHidden bool) {
	p.table.t.Helper()
	value := string(must.Get(json.Marshal(isHidden)))
	webtest.Eval[bool](p.Tab, `(Object.defineProperty(document, "hidden", {value: `+value+`, configurable: true}), document.dispatchEvent(new Event("visibilitychange")))`)
}

// requireAbsent fails the test if the page has an element that matches selector.
func (p phone) requireAbsent(selector string) {
	p.table.t.Helper()
	if text := webtest.Eval[*string](p.Tab, `document.querySelector("`+selector+`")?.textContent ?? null`); text != nil {
		p.table.t.Fatalf("the page shows %q, expected no %s", *text, selector)
	}
}

// countStoredRounds returns the number of rounds in the phone's database, once its pending writes have ended.
func (p phone) countStoredRounds() int {
	p.table.t.Helper()
	return webtest.Eval[int](p.Tab, `import("/public/evening/database.js").then((db) => db.runTransaction(({logs}) => db.awaitRequest(logs.count())))`)
}

// openEvening opens the list of rounds.
func (p phone) openEvening() {
	p.table.t.Helper()
	p.WaitUntil(`(e => e && (e.open = true) && e.querySelector(".round"))(document.querySelector(".evening"))`)
}

// saveReceipt presses the first button for that, and returns the path of a copy of the download.
func (p phone) saveReceipt() string {
	p.table.t.Helper()
	p.openEvening()
	webtest.Eval[bool](p.Tab, `(window.download = null, URL.createObjectURL = (blob) => { window.download = blob; return ""; }, HTMLAnchorElement.prototype.click = () => {}, true)`)
	p.Click(".save-receipt")
	p.WaitUntil("window.download")
	return testCluster{p.table.t, p.table.t.TempDir()}.writeFile("receipt.json", webtest.Eval[string](p.Tab, "download.text()"))
}

// requireAuditFailure requires that an audit of the phone's receipt fails with the given finding.
func (p phone) requireAuditFailure(finding string) {
	p.table.t.Helper()
	audit := startTombola(p.table.t, "audit", "--json", p.saveReceipt())
	if status := audit.waitForExit(); status == 0 || !strings.Contains(audit.stdoutText(), `"`+finding+`"`) {
		p.table.t.Errorf("the audit exited with status %d, expected a failure with the finding %s:\n%s%s", status, finding, audit.stdoutText(), audit.stderrText())
	}
}

// receiveWithin returns the next value of channel, or fails the test after testTimeout.
func receiveWithin[T any](t testing.TB, channel <-chan T, description string) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(testTimeout):
		t.Fatalf("waiting for %s: timed out after %v", description, testTimeout)
	}
	return value
}
