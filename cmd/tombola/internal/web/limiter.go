package web

import (
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

func parseRemoteIP(remote string) netip.Addr {
	addr, _ := netip.ParseAddrPort(remote)
	return addr.Addr().Unmap()
}

// A rateLimiter limits the request rate of each client: an IP address, or a guest.
type rateLimiter struct {
	rate  rate.Limit
	burst int

	mu               sync.Mutex
	limitersByClient map[string]*rate.Limiter
}

// rejectIfLimited responds with status 429 if r exceeds its address's rate, and reports
// whether it did.
func (l *rateLimiter) rejectIfLimited(w http.ResponseWriter, r *http.Request) bool {
	return l.rejectClientIfLimited(w, parseRemoteIP(r.RemoteAddr).String())
}

func (l *rateLimiter) rejectClientIfLimited(w http.ResponseWriter, client string) bool {
	l.mu.Lock()
	if l.limitersByClient[client] == nil {
		if l.limitersByClient == nil || len(l.limitersByClient) >= maxTrackedClients {
			l.limitersByClient = map[string]*rate.Limiter{}
		}
		l.limitersByClient[client] = rate.NewLimiter(l.rate, l.burst)
	}
	allowed := l.limitersByClient[client].Allow()
	l.mu.Unlock()
	if !allowed {
		w.Header().Set("Retry-After", "2")
		http.Error(w, "too many tries; wait a moment", http.StatusTooManyRequests)
	}
	return !allowed
}

// withGuestLimits limits the rate, body size and duration of guest requests.
func withGuestLimits(next http.Handler) http.Handler {
	requests := &rateLimiter{rate: requestRate, burst: requestBurst}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.SetWriteDeadline(time.Now().Add(readTimeout + writeTimeout)) // it fails only on a closed connection
		if r.ContentLength != 0 {
			_ = control.SetReadDeadline(time.Now().Add(readTimeout))
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxGuestBodyBytes)
		if isLimitedPerGuest(r.URL.Path) || !requests.rejectIfLimited(w, r) {
			next.ServeHTTP(w, r)
		}
	})
}

// A connLimiter counts a listener's connections, and closes those that exceed the total or
// per-address limit.
type connLimiter struct {
	mu         sync.Mutex
	totalCount int
	countByIP  map[netip.Addr]int
}

func (c *connLimiter) trackConnState(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.countByIP == nil {
		c.countByIP = map[netip.Addr]int{}
	}
	switch ip := parseRemoteIP(conn.RemoteAddr().String()); state {
	case http.StateNew:
		c.totalCount++
		c.countByIP[ip]++
		if c.totalCount > maxConnections || c.countByIP[ip] > maxConnectionsPerIP {
			conn.Close()
		}
	case http.StateClosed:
		c.totalCount--
		c.countByIP[ip]--
		if c.countByIP[ip] == 0 {
			delete(c.countByIP, ip)
		}
	}
}
