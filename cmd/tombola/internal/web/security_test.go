package web

import (
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// listOperatorPaths returns every operator-only route and file.
func listOperatorPaths(server *testServer) []string {
	id := server.currentTable().ID().String()
	paths := []string{"/paper", "/api/transcript/" + id, "/api/audit/" + id}
	for name := range strings.FieldsSeq("state open join resume leave begin guest-access log history audit peers.svg qr.svg paper") {
		paths = append(paths, "/api/"+name)
	}
	for name := range server.currentTable().page.listActions() {
		paths = append(paths, "/api/game/"+name)
	}
	_ = fs.WalkDir(static, ".", func(path string, d fs.DirEntry, _ error) error {
		if !d.IsDir() && !strings.HasPrefix(path, "public/") {
			paths = append(paths, "/"+path, "/public/../"+path, "/public/%2e%2e/"+path, "/public/..%2f"+path)
		}
		return nil
	})
	return paths
}

func TestOperatorRoutesRequireToken(t *testing.T) {
	server := newHostServer(t, 1)
	guest := server.joinGuest("Ann", 1)
	unauthenticated := &client{guest.Client, t, server.base} // with a guest's cookie
	for _, path := range append(listOperatorPaths(server), "/") {
		for _, method := range []string{"GET", "POST"} {
			for _, query := range []string{"", "?token=", "?token=" + server.token[1:]} {
				if r := unauthenticated.sendRequest(method, path+query, []byte("{}")); r.status != http.StatusUnauthorized {
					t.Errorf("%s %s%s gives %d", method, path, query, r.status)
				}
			}
		}
	}
	if cookie := server.sendRequest("GET", "/?token="+server.token, nil).header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly; SameSite=Strict") {
		t.Errorf("the cookie is %s", cookie)
	}
}

func TestGuestListenerServesNoOperatorRoute(t *testing.T) {
	server := newHostServer(t, 1)
	guest := server.joinGuest("Ann", 1)
	for _, path := range append(listOperatorPaths(server), "/public/") {
		for _, method := range []string{"GET", "POST"} {
			if r := guest.sendRequest(method, path+"?token="+server.token, []byte("{}")); r.status < 400 {
				t.Errorf("%s %s gives %d", method, path, r.status)
			}
		}
	}
}

func TestForeignHostAndOriginAreRejected(t *testing.T) {
	server := newHostServer(t, 1)
	for path, c := range map[string]*client{"/api/game/repeat": server.client, "/guest/bingo": server.joinGuest("Ann", 1)} {
		page := c.sendRequest("GET", "/", nil)
		policy := page.header.Get("Content-Security-Policy")
		if page.status != http.StatusOK || page.header.Get("X-Frame-Options") != "DENY" || !strings.Contains(policy, "frame-ancestors 'none'") ||
			!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the page comes with %d and %v", page.status, page.header)
		}
		port := c.base[strings.LastIndex(c.base, ":"):]
		for _, header := range [][]string{
			{"Host", "club.example" + port}, {"Host", "localhost.club.example" + port}, {"Host", "127.0.0.1.club.example"},
			{"Origin", "http://club.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		} {
			if r := c.sendRequest("POST", path, []byte("{}"), header...); r.status != http.StatusForbidden {
				t.Errorf("%s with %v gives %d", path, header, r.status)
			}
		}
		c.requireOK(c.sendRequest("POST", path, []byte("{}"), "Origin", c.base))
	}
	if r := server.sendRequest("GET", "/?token="+server.token, nil, "Host", "192.0.2.1"); r.status != http.StatusForbidden {
		t.Errorf("a page on loopback answers to another address with %d", r.status)
	}
}

func TestStaticFilesHaveNoExternalURLsOrUnsafeAPIs(t *testing.T) {
	banned := regexp.MustCompile(`https?://[\w.]+|innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(`)
	_ = fs.WalkDir(static, ".", func(path string, _ fs.DirEntry, _ error) error {
		text, _ := fs.ReadFile(static, path)
		for _, found := range banned.FindAllString(string(text), -1) {
			if found != "http://www.w3.org" { // SVG's namespace
				t.Errorf("%s holds %s", path, found)
			}
		}
		return nil
	})
}

func TestRequestRates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := withGuestLimits(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		countServed := func(from string) (count int) {
			for range 2 * requestBurst {
				if postFromIP(handler, from, "/", "") == http.StatusOK {
					count++
				}
			}
			return count
		}
		first, other := countServed("192.0.2.1"), countServed("192.0.2.2")
		time.Sleep(time.Second)
		if later := countServed("192.0.2.1"); first != requestBurst || other != requestBurst || later != requestRate {
			t.Errorf("served %d, %d from another address, and %d a second later", first, other, later)
		}
	})
}

// postFromIP calls h directly with a POST from the IP address from, and returns the
// status.
func postFromIP(h http.Handler, from, path, body string) int {
	w, r := httptest.NewRecorder(), httptest.NewRequest("POST", path, strings.NewReader(body))
	r.RemoteAddr = from + ":1"
	h.ServeHTTP(w, r)
	return w.Code
}

func TestJoinAndTransferAreRateLimited(t *testing.T) {
	server := newHostServer(t, 1)
	for path, burst := range map[string]int{"/guest/join": joinBurst, "/guest/transfer": transferBurst, "/guest/recover": recoveryBurst} {
		attemptCount := 0
		for attemptCount < 10*burst && postFromIP(server.newGuestMux(), "192.0.2.1", path, "{}") == http.StatusBadRequest {
			attemptCount++
		}
		if attemptCount < burst || attemptCount == 10*burst {
			t.Errorf("%s accepted %d attempts", path, attemptCount)
		}
	}
	if r := server.newGuestClient().sendRequest("POST", "/guest/join", fmt.Appendf(nil, `{"name": "Ann", "tickets": 1%*s}`, maxGuestBodyBytes, "")); r.status != http.StatusBadRequest {
		t.Errorf("a long request gives %d", r.status)
	}
}

type countedConn struct {
	net.Conn
	from   byte
	closed map[byte]int
}

func (c countedConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, c.from)} }
func (c countedConn) Close() error         { c.closed[c.from]++; return nil }

func TestConnectionsAreLimited(t *testing.T) {
	var limiter connLimiter
	closed := map[byte]int{}
	for from := range byte(5) {
		for range maxConnectionsPerIP + 1 {
			before, conn := closed[from], countedConn{nil, from, closed}
			limiter.trackConnState(conn, http.StateNew)
			if closed[from] > before {
				limiter.trackConnState(conn, http.StateClosed)
			}
		}
	}
	if got := slices.Sorted(maps.Values(closed)); !slices.Equal(got, []int{1, 1, 1, 1, maxConnectionsPerIP + 1}) {
		t.Errorf("closed %v", closed)
	}
}
