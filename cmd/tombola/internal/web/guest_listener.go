package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/discovery"
)

// A guestListener serves the guests' page. While guest access is disabled it listens on
// loopback. Its port does not change, so that browsers can reconnect.
type guestListener struct {
	host    string // bind address while access is enabled
	url     string // Config.GuestURL; may be empty
	port    int
	handler http.Handler

	mu        sync.Mutex
	server    *http.Server
	isEnabled bool
	listener  net.Listener
}

type guestListenerState struct {
	Open bool     `json:"open"`
	URLs []string `json:"urls"` // the likeliest first; never empty
}

func newGuestListener(cfg Config, lastPort int, routes http.Handler) (*guestListener, error) {
	guestURL, err := url.Parse(cfg.GuestURL)
	if cfg.GuestURL != "" && (err != nil || guestURL.Host == "" || (guestURL.Scheme != "http" && guestURL.Scheme != "https")) {
		return nil, fmt.Errorf("%w %q, expected an http or https URL with a host", ErrInvalidGuestURL, cfg.GuestURL)
	}
	isAllowedHost := func(host string) bool {
		_, err := netip.ParseAddr(host)
		return err == nil || host == "localhost" || (host != "" && strings.EqualFold(host, guestURL.Hostname()))
	}
	l := &guestListener{url: cfg.GuestURL, handler: withSecurityChecks(isAllowedHost, withGuestLimits(routes))}
	l.host, _, _ = net.SplitHostPort(cfg.GuestAddr)
	listener, err := listen(cmp.Or(cfg.GuestAddr, "127.0.0.1:0"), lastPort)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrGuestListen, err)
	}
	l.port = listener.Addr().(*net.TCPAddr).Port
	l.serve(listener, cfg.GuestAddr != "")
	return l, nil
}

func (l *guestListener) serve(listener net.Listener, isEnabled bool) {
	l.server = serve(listener, l.handler, (&connLimiter{}).trackConnState)
	l.isEnabled = isEnabled
	l.listener = listener
}

// setEnabled enables or disables guest access. A change closes every connection.
func (l *guestListener) setEnabled(isEnabled bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isEnabled == l.isEnabled {
		return nil
	}
	host := "127.0.0.1"
	if isEnabled {
		host = l.host
	}
	l.server.Close()
	l.listener.Close() // Serve may not have registered the listener yet
	listener, err := listen(net.JoinHostPort(host, strconv.Itoa(l.port)), l.port)
	if err != nil {
		l.isEnabled = false
		return fmt.Errorf("%w (%w)", ErrGuestListen, err)
	}
	l.serve(listener, isEnabled)
	return nil
}

func (l *guestListener) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.server.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (l *guestListener) buildState() guestListenerState {
	l.mu.Lock()
	state, ips := guestListenerState{Open: l.isEnabled}, []net.IP{l.listener.Addr().(*net.TCPAddr).IP}
	l.mu.Unlock()
	if state.Open && l.url != "" {
		state.URLs = []string{l.url}
		return state
	}
	if ips[0].IsUnspecified() {
		ips = listLANAddresses()
	}
	for _, ip := range ips {
		state.URLs = append(state.URLs, "http://"+net.JoinHostPort(ip.String(), strconv.Itoa(l.port))+"/")
	}
	return state
}

// pollURLs passes the URLs at which phones reach l, or nil, to report until ctx ends. It
// polls because the machine's addresses can change at any time.
func (l *guestListener) pollURLs(ctx context.Context, report func([]string)) {
	for ticks := time.Tick(refreshInterval); ; {
		state := l.buildState()
		if !state.Open {
			state.URLs = nil
		}
		report(state.URLs)
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// listLANAddresses returns this machine's IPv4 addresses, or loopback if it has no other.
func listLANAddresses() (ips []net.IP) {
	interfaces, _ := discovery.ListInterfaces()
	for _, ip := range discovery.RankAddrs(interfaces) {
		if ip.Is4() && !ip.IsLoopback() {
			ips = append(ips, ip.AsSlice())
		}
	}
	if len(ips) == 0 {
		return []net.IP{net.IPv4(127, 0, 0, 1)}
	}
	return ips
}
