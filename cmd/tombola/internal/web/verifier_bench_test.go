package web

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo/receipt/receipttest"
)

// timingScript returns the milliseconds of two digests, of a check with its JSON parsing, and of the
// check's longest task, during which the page cannot respond.
const timingScript = `(async (text) => {
	const [{ checkRound }, { computeDigest }] = await Promise.all(["check", "draw"].map((name) => import("/public/verify/" + name + ".js")));
	const statement = JSON.parse(text).record.draw;
	const digestStart = performance.now();
	computeDigest(statement);
	const checkStart = performance.now();
	let lastTurn = checkStart, longestTask = 0;
	const { port1, port2 } = new MessageChannel();
	port1.onmessage = () => {
		longestTask = Math.max(longestTask, performance.now() - lastTurn);
		lastTurn = performance.now();
		port2.postMessage(null);
	};
	port2.postMessage(null);
	const { status } = await checkRound(JSON.parse(text));
	port1.close();
	if (status !== "verified") throw new Error("the round is " + status);
	const checkEnd = performance.now();
	computeDigest(statement);
	return {
		"first-digest-ms": checkStart - digestStart, "later-digest-ms": performance.now() - checkEnd,
		"check-ms": checkEnd - checkStart, "longest-task-ms": longestTask,
	};
})(%s)`

// BenchmarkPhoneCheck checks a 90-ball round with 250 phones and 1,500 tickets in Chromium. Each
// run has a new tab, so no code is compiled yet. The metrics are medians.
func BenchmarkPhoneCheck(b *testing.B) {
	browser, url := webtest.StartBrowser(b), newTestServer(b, "alice").GuestURL()
	script := fmt.Sprintf(timingScript, must.Get(json.Marshal(string(encodeHonestRound(receipttest.NewLargeOptions(1))))))
	for _, slowdown := range []float64{1, 4} {
		b.Run(fmt.Sprint("slowdown=", slowdown), func(b *testing.B) {
			samplesByUnit := map[string][]float64{}
			for b.Loop() {
				tab := browser.OpenTab(url, webtest.TallPhone)
				tab.ThrottleCPU(slowdown)
				for unit, sample := range webtest.Eval[map[string]float64](tab, script) {
					samplesByUnit[unit] = append(samplesByUnit[unit], sample)
				}
				tab.Close()
			}
			b.ReportMetric(0, "ns/op")
			for unit, samples := range samplesByUnit {
				slices.Sort(samples)
				b.ReportMetric(samples[len(samples)/2], unit)
			}
		})
	}
}
