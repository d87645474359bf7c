package webtest

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/tombola-p2p/tombola/discovery/netlab"
)

const visitCounterPage = `<!doctype html><meta name="viewport" content="width=device-width"><body><script>
	localStorage.visits = Number(localStorage.visits ?? 0) + 1;
	setTimeout(() => document.body.append("visit " + localStorage.visits), 50);
</script>`

// An errorRecorder passes the messages of Errorf to a channel, and does not fail the test.
type errorRecorder struct {
	testing.TB
	messages chan string
}

func (r errorRecorder) Errorf(format string, args ...any) { r.messages <- fmt.Sprintf(format, args...) }

func TestEnginesDrivePagesOnLANAddress(t *testing.T) {
	for _, engine := range Engines {
		t.Run(string(engine), func(t *testing.T) {
			lab := netlab.New(t)
			network := lab.AddNetwork()
			laptop, phone := lab.AddHost(network), lab.AddHost(network)
			var listener net.Listener
			if err := laptop.Run(func() (err error) {
				listener, err = net.Listen("tcp", laptop.IP()+":0")
				return err
			}); err != nil {
				t.Fatal(err)
			}
			server := &http.Server{ReadHeaderTimeout: waitTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, visitCounterPage)
			})}
			go server.Serve(listener) //nolint:errcheck // it ends only when it is closed
			t.Cleanup(func() { server.Close() })
			url := "http://" + listener.Addr().String()

			recorder := errorRecorder{t, make(chan string, 16)}
			browser := StartEngine(recorder, engine, phone)
			first := browser.OpenTab(url, TallPhone)
			first.Reload()
			first.WaitForText("body", "visit 2")
			second := browser.OpenTab(url, TallPhone)
			if visits := Eval[string](second, "localStorage.visits"); visits != "1" {
				t.Errorf("the second tab counts %s visits, expected 1", visits)
			}
			second.Close()

			const expected = "[390 844 false visible]"
			if actual := fmt.Sprint(Eval[[]any](first, "Promise.resolve([innerWidth, innerHeight, isSecureContext, document.visibilityState])")); actual != expected {
				t.Errorf("the size, isSecureContext and visibilityState are %s, expected %s", actual, expected)
			}
			if config, err := png.DecodeConfig(bytes.NewReader(first.TakeScreenshot())); err != nil || config.Width != 390 {
				t.Errorf("the screenshot's width is %d (%v), expected 390", config.Width, err)
			}

			Eval[any](first, `void (document.body.appendChild(document.createElement("script")).text = "throw new Error('planted')")`)
			if err := pollUntil(func() (bool, error) { return len(recorder.messages) > 0, nil }); err != nil {
				t.Errorf("an uncaught exception was not reported: %v", err)
			}
		})
	}
}
