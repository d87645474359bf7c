package web

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// withSecurityChecks sets the security headers, and rejects cross-origin requests and
// hosts for which isAllowedHost is false, which prevents DNS rebinding.
func withSecurityChecks(isAllowedHost func(host string) bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentSecurityPolicy)
		h.Set("X-Frame-Options", "DENY")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !isAllowedHost(strings.ToLower((&url.URL{Host: r.Host}).Hostname())):
			http.Error(w, "Tombola does not answer to this name. Use the address that it gave you.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host:
			http.Error(w, "Tombola takes no requests from other sites.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// setStandaloneHeaders sets the headers of a document with inline styles and no script.
func setStandaloneHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
}

func (s *Server) isAllowedHost(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && (ip.IsLoopback() || s.Exposed()))
}

// withToken requires the operator's token in the URL query or in a cookie. It sets the
// cookie, so that the token need not stay in a projected address bar.
func (s *Server) withToken(next http.Handler) http.Handler {
	name := "tombola-" + strconv.Itoa(s.addr.Port) // cookies are shared between ports
	isValidToken := func(token string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1 }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isValidToken(r.URL.Query().Get("token")) {
			http.SetCookie(w, &http.Cookie{Name: name, Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
		} else if cookie, err := r.Cookie(name); err != nil || !isValidToken(cookie.Value) {
			http.Error(w, "This page needs its token. Open the whole address that tombola printed when it started.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
