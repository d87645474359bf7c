package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// newWatcher returns a server that watches host's table.
func newWatcher(t *testing.T, host *testServer) *testServer {
	t.Helper()
	watcher := newTestServer(t, "wendy", host)
	watcher.post("/api/join", joinRequest{Table: "friday#" + host.currentTable().ID().Code(), Nick: "wendy", Watch: true})
	return watcher
}

func TestWatcherRelaysGuestsToTheNamedSeat(t *testing.T) {
	t.Parallel()
	host := newClassicHostServer(t, 8)
	watcher := newWatcher(t, host)
	guest := watcher.newGuestClient()
	if page := guest.get("/"); !strings.Contains(page, `href="/checker"`) || guest.sendRequest("GET", "/guest/state", nil).status != http.StatusServiceUnavailable {
		t.Errorf("with no address the page is %q, expected a link to the checker and no API", page)
	}
	if response := host.sendRequest("POST", "/api/relay", encodeJSON(relayRequest{watcher.GuestURL()})); response.status != http.StatusBadRequest {
		t.Errorf("a seat's relay gives status %d, expected 400", response.status)
	}

	watcher.post("/api/relay", relayRequest{host.GuestURL()})
	if page := guest.get("/"); !strings.Contains(page, "/public/guest.js") {
		t.Errorf("the page is %q, expected the guests' page", page)
	}
	guest.post("/guest/join", guestRequest{Name: "Dora", Tickets: 1})
	stream := guest.openStream("/guest/state")
	if stream.lines.Scan(); stream.lines.Text() != "event: relayed" {
		t.Errorf("the stream starts with %q, expected the event relayed", stream.lines.Text())
	}
	waitForEvent(stream, "you", func(you *guestState) bool { return you != nil && you.Name == "Dora" })
	if response := watcher.newGuestClient().sendRequest("POST", "/guest/join", encodeJSON(guestRequest{Name: "Dora", Tickets: 1})); response.header.Get("Tombola-Error") != "name-taken" {
		t.Errorf("a second Dora gets %+v, expected name-taken", response)
	}

	watcher.post("/api/relay", relayRequest{watcher.GuestURL()})
	if stream.readEvent("no such event"); stream.lines.Err() != nil && !errors.Is(stream.lines.Err(), io.ErrUnexpectedEOF) {
		t.Errorf("the stream ends with %v, expected the change of address to close it", stream.lines.Err())
	}
	if response := guest.sendRequest("GET", "/guest/state", nil); response.status != http.StatusLoopDetected || watcher.buildRelayState().Error == "" {
		t.Errorf("a relay to itself gives %+v and the state %+v, expected status 508 and an error", response, watcher.buildRelayState())
	}
}

func TestRelayPassesOnlyDataAndTheGuestCookie(t *testing.T) {
	t.Parallel()
	host := newClassicHostServer(t, 8)
	watcher, cookieName := newWatcher(t, host), formatGuestCookieName(host.currentTable().ID())
	var requestCount atomic.Int32
	seat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		query := r.URL.Query()
		for name, value := range map[string]string{"Location": "/elsewhere", "Refresh": "0", "Link": "</guest/x>", "Content-Security-Policy": "default-src *", "Clear-Site-Data": `"storage"`} {
			w.Header().Set(name, value)
		}
		w.Header()["Content-Type"], w.Header()["Set-Cookie"] = query["type"], query["cookie"]
		w.WriteHeader(http.StatusEarlyHints)
		if query.Has("redirect") {
			w.WriteHeader(http.StatusFound)
		}
		fmt.Fprintf(w, "<script>%s|%s", r.Header.Get("Cookie"), r.Header.Get("Authorization"))
		must.Get(0, http.NewResponseController(w).Flush())
		w.Header().Set(http.TrailerPrefix+"Refresh", "0")
	}))
	defer seat.Close()
	watcher.post("/api/relay", relayRequest{seat.Listener.Addr().String()})
	guest := watcher.newGuestClient()
	guest.Jar = nil

	for _, path := range []string{"/", "/public/guest.js", "/checker", "/api/state", "/guest/%2e%2e/api/state"} {
		if guest.sendRequest("GET", path, nil); requestCount.Load() != 0 {
			t.Fatalf("%s reaches the seat", path)
		}
	}
	for _, query := range []string{"", "type=text/html", "type=text/javascript", "type=image/svg%2Bxml", "type=text/plain,text/html", "type=text/plain&redirect", "type=text/plain&cookie=tombola-guest-other=1"} {
		if response := guest.sendRequest("GET", "/guest/x?"+query, nil); response.status != http.StatusBadGateway || strings.Contains(response.body, "<script>") {
			t.Errorf("%q gives %+v, expected status 502", query, response)
		}
	}

	request := must.Get(http.NewRequest("GET", guest.base+"/guest/x?type=application/json&type=text/html&cookie=tombola-8080=x&cookie="+cookieName+"=new%3BPath=/", nil))
	request.Header.Set("Cookie", "tombola-8080=token; "+cookieName+"=old")
	request.Header.Set("Authorization", "secret")
	response, err := guest.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, expected := string(must.Get(io.ReadAll(response.Body))), "<script>"+cookieName+"=old|"; body != expected || len(response.Trailer) > 0 {
		t.Errorf("the body is %q with the trailers %v, expected %q and none", body, response.Trailer, expected)
	}
	for name, expected := range map[string]string{
		"Content-Type": "application/json; charset=utf-8", "X-Content-Type-Options": "nosniff", "Content-Security-Policy": contentSecurityPolicy,
		"Set-Cookie": newGuestCookie(cookieName, "new").String(), "Location": "", "Refresh": "", "Link": "", "Clear-Site-Data": "",
	} {
		if actual := strings.Join(response.Header.Values(name), ", "); actual != expected {
			t.Errorf("%s is %q, expected %q", name, actual, expected)
		}
	}

	seat.Close()
	if response := guest.sendRequest("GET", "/guest/state", nil); response.status != http.StatusBadGateway || !strings.Contains(watcher.buildRelayState().Error, "does not answer") {
		t.Errorf("a stopped seat gives %+v and the state %+v, expected status 502 and an error", response, watcher.buildRelayState())
	}
}

func TestRelayAddressIsParsedAsTyped(t *testing.T) {
	for address, expected := range map[string]string{
		"192.0.2.1:8081\n": "http://192.0.2.1:8081", "HTTP://192.0.2.1:8081/": "http://192.0.2.1:8081", "[::1]:8081/": "http://[::1]:8081", "https://hall.example": "https://hall.example",
		"8081": "", ":8081": "", "192.0.2.1": "", "192.0.2.1:99999": "", "file:///tmp": "", "user@192.0.2.1:8081": "", "192.0.2.1:8081/api": "", "http://192.0.2.1:8080/?token=A": "",
	} {
		var actual string
		if relay, err := newGuestRelay(address); err == nil {
			actual = relay.target.String()
		}
		if actual != expected {
			t.Errorf("%q gives %q, expected %q", address, actual, expected)
		}
	}
}
