package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// ErrInvalidRelayAddress rejects the address of the seat that a watcher relays to.
var ErrInvalidRelayAddress = errors.New("invalid guest address of a seat")

// relayHeader marks a relayed request, so that relays cannot form a loop.
const relayHeader = "Tombola-Relayed"

// relayedEvent starts each relayed event stream, where the seat cannot remove it. The
// page then follows no address that the seat gives it.
const relayedEvent = "event: relayed\ndata: 0\n\n"

// All that may cross the relay, beside the guest cookie. The seat is not trusted, and
// whatever it sends is served from the watcher's origin.
var (
	relayedRequestHeaders  = []string{"Accept-Encoding", "Content-Type"}
	relayedResponseHeaders = []string{"Content-Encoding", "Retry-After", "Tombola-Error"}
	relayedMediaTypes      = []string{"application/json", "text/event-stream", "text/plain"}
)

// A guestRelay forwards a watcher's /guest/ routes to one seat's guest listener.
type guestRelay struct {
	target    *url.URL
	transport *http.Transport
	lifetime  context.Context // ends the requests in progress
	cancel    context.CancelFunc
	lastError atomic.Pointer[string] // of the last request, or nil
}

// newGuestRelay returns a relay to address, which is HOST:PORT or the URL that the seat
// shows its guests. It makes no connection.
func newGuestRelay(address string) (*guestRelay, error) {
	text := strings.TrimSpace(address)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || !isSeatURL(u) || (u.Port() == "" && !strings.Contains(address, "://")) {
		return nil, fmt.Errorf("%w %.80q, expected the one on its Phones tab, such as 192.168.1.20:8081", ErrInvalidRelayAddress, address)
	}
	relay := &guestRelay{target: &url.URL{Scheme: u.Scheme, Host: u.Host}, transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: readTimeout}).DialContext, TLSHandshakeTimeout: readTimeout, ResponseHeaderTimeout: readTimeout,
		IdleConnTimeout: idleTimeout / 2, MaxIdleConnsPerHost: maxConnectionsPerIP / 4, MaxResponseHeaderBytes: maxHeaderBytes, DisableCompression: true,
	}}
	relay.lifetime, relay.cancel = context.WithCancel(context.Background())
	return relay, nil
}

// isSeatURL reports whether u has only a scheme, a host and perhaps a port. An operator's URL has a token.
func isSeatURL(u *url.URL) bool {
	_, portErr := strconv.ParseUint(u.Port(), 10, 16)
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && (u.Port() == "" || portErr == nil) &&
		u.User == nil && u.RawQuery == "" && strings.Trim(u.Path, "/") == ""
}

func (relay *guestRelay) close() {
	relay.cancel()
	relay.transport.CloseIdleConnections()
}

// forward relays r. cookieName is that of the watched table's guests.
func (relay *guestRelay) forward(w http.ResponseWriter, r *http.Request, cookieName string) {
	switch {
	case r.Header.Get(relayHeader) != "":
		http.Error(w, "that address is a watcher's, and a relay needs a seat's", http.StatusLoopDetected)
		return
	case path.Clean(r.URL.Path) != r.URL.Path || (r.Method != http.MethodGet && r.Method != http.MethodPost):
		http.NotFound(w, r)
		return
	}
	// The outgoing request must not inherit ReverseProxy's context, whose trace would pass
	// on 1xx responses and then clear the security headers.
	ctx, cancel := context.WithCancel(relay.lifetime)
	defer cancel()
	defer context.AfterFunc(r.Context(), cancel)()
	proxy := httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) { relay.rewriteRequest(request, cookieName) },
		Transport: roundTripFunc(func(request *http.Request) (*http.Response, error) {
			response, err := relay.transport.RoundTrip(request.WithContext(ctx))
			if err != nil {
				return nil, errors.New("the seat does not answer")
			}
			filtered, err := filterResponse(response, cookieName)
			if err != nil {
				response.Body.Close()
				return nil, err
			}
			relay.recordStatus(response.StatusCode)
			filtered.Body = deadlineExtender{filtered.Body, http.NewResponseController(w)}
			return filtered, nil
		}),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			text := fmt.Sprintf("the laptop at %s cannot be relayed: %v", relay.target.Host, err)
			if ctx.Err() == nil {
				relay.lastError.Store(&text)
			}
			http.Error(w, text, http.StatusBadGateway)
		},
		FlushInterval: -1, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	proxy.ServeHTTP(w, r)
}

// recordStatus sets lastError from the status of a response that was relayed.
func (relay *guestRelay) recordStatus(status int) {
	if status == http.StatusOK {
		relay.lastError.Store(nil)
	} else if status >= http.StatusInternalServerError {
		relay.lastError.Store(new(fmt.Sprintf("the laptop at %s serves no guests (status %d); give the address of a seat", relay.target.Host, status)))
	}
}

func (relay *guestRelay) rewriteRequest(request *httputil.ProxyRequest, cookieName string) {
	in, out := request.In, request.Out
	out.URL, out.Host, out.Trailer = &url.URL{Scheme: relay.target.Scheme, Host: relay.target.Host, Path: in.URL.Path, RawQuery: in.URL.RawQuery}, "", nil
	out.Header = selectHeaders(in.Header, relayedRequestHeaders)
	out.Header.Set(relayHeader, "1")
	if in.URL.Path == "/guest/state" {
		out.Header.Del("Accept-Encoding") // relayedEvent cannot precede a compressed stream
	}
	// Cookies are shared between ports, so the others may include the operator's token.
	if cookie, err := in.Cookie(cookieName); err == nil {
		out.AddCookie(cookie)
	}
}

// filterResponse returns a new response with the status, body and allowed headers of
// response. It must be new, since the original gets the trailers.
func filterResponse(response *http.Response, cookieName string) (*http.Response, error) {
	if status := response.StatusCode; status != http.StatusOK && (status < http.StatusBadRequest || status > 599) {
		return nil, fmt.Errorf("the response has status %d, expected 200 or an error", status)
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if !slices.Contains(relayedMediaTypes, mediaType) {
		return nil, fmt.Errorf("the response has the type %.40q, expected JSON, events or plain text", mediaType)
	}
	header := selectHeaders(response.Header, relayedResponseHeaders)
	header.Set("Content-Type", mediaType+"; charset=utf-8")
	for _, cookie := range response.Cookies() {
		if cookie.Name == cookieName {
			header.Add("Set-Cookie", newGuestCookie(cookieName, cookie.Value).String())
		} else if strings.HasPrefix(cookie.Name, guestCookiePrefix) {
			return nil, errors.New("the seat is at another table than this watcher")
		}
	}
	filtered := &http.Response{StatusCode: response.StatusCode, Header: header, ContentLength: -1, Body: response.Body}
	if mediaType == "text/event-stream" {
		header.Del("Content-Encoding")
		filtered.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(strings.NewReader(relayedEvent), response.Body), response.Body}
	}
	return filtered, nil
}

func selectHeaders(header http.Header, names []string) http.Header {
	selected := http.Header{}
	for _, name := range names {
		if value := header.Get(name); value != "" {
			selected.Set(name, value)
		}
	}
	return selected
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A deadlineExtender gives the client writeTimeout for each part of a body, so that an
// event stream outlasts the deadline of [withGuestLimits].
type deadlineExtender struct {
	io.ReadCloser
	client *http.ResponseController
}

func (e deadlineExtender) Read(buffer []byte) (int, error) {
	byteCount, err := e.ReadCloser.Read(buffer)
	_ = e.client.SetWriteDeadline(time.Now().Add(writeTimeout)) // it fails only on a closed connection
	return byteCount, err
}
