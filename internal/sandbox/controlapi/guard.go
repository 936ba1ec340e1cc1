package controlapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

type listenerKey struct{}

// WithListener notes, in a server's base context, the address that it listens on. Without it
// the guard goes by the address that each connection came in on.
func WithListener(ctx context.Context, address net.Addr) context.Context {
	return context.WithValue(ctx, listenerKey{}, address)
}

// OffLoopback reports whether other machines can reach an address.
func OffLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && !tcp.IP.IsLoopback()
}

// listener returns nil for a request that was made in this process.
func listener(r *http.Request) net.Addr {
	if address, ok := r.Context().Value(listenerKey{}).(net.Addr); ok {
		return address
	}
	address, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return address
}

// RefuseOtherSites answers 403 to what a browser sends for another site's page. New does so
// for its own routes; this is for the rest of a server.
func RefuseOtherSites(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := checkSite(r); err != nil {
			WriteProblem(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// checkSite is stricter than http.CrossOriginProtection, which lets every GET through.
func checkSite(r *http.Request) error {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	foreign := site != "" && site != "same-origin" && site != "none"
	if foreign && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		foreign = false // a followed link: the page that held it sees nothing of the answer
	}
	if site != "same-origin" && origin != "" {
		page, err := url.Parse(origin)
		foreign = err != nil || !strings.EqualFold(page.Host, r.Host)
	}
	if foreign {
		return Errorf(http.StatusForbidden, "a page from another site may not call paydrill")
	}
	return nil
}

// checkHost stops DNS rebinding, by which another site's name comes to mean this machine.
func checkHost(r *http.Request) error {
	if address := listener(r); address == nil || OffLoopback(address) {
		return nil
	}
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
	address, err := netip.ParseAddr(host)
	if host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && address.Unmap().IsLoopback() {
		return nil
	}
	return Errorf(http.StatusForbidden,
		"the Host header is %q, but this control API answers only to localhost; to reach it by another name, use --listen 0.0.0.0:PORT with --control-token", r.Host)
}

func checkToken(w http.ResponseWriter, r *http.Request, token string) error {
	if token == "" {
		if OffLoopback(listener(r)) {
			return Errorf(http.StatusForbidden, "off loopback the control API needs a token, and this server was started without one")
		}
		return nil
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Digests have one length, so the time taken does not give the token's length away.
	want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(strings.TrimSpace(given)))
	if subtle.ConstantTimeCompare(want[:], got[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	w.Header().Set("WWW-Authenticate", `Bearer realm="paydrill"`)
	return Errorf(http.StatusUnauthorized, "the control token is missing or wrong; send the value of --control-token as Authorization: Bearer TOKEN")
}
