package controlapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/browserguard"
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

// refuseOtherSites leaves host names to checkHost and the token, so that a browser that has the
// token can use any name off loopback.
func refuseOtherSites(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := browserguard.CheckSite(r); err != nil {
			WriteProblem(w, r, Errorf(http.StatusForbidden, "%v", err))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// checkHost stops DNS rebinding, by which another site's name comes to mean this machine.
func checkHost(r *http.Request) error {
	if address := listener(r); address == nil || OffLoopback(address) || browserguard.NamesLoopback(r) {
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
