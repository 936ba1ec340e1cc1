// Package browserguard keeps other sites' pages away from the servers that paydrill runs.
package browserguard

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Handler answers 403 to what a browser sends for another site's page, and to a browser that
// calls the server by a host name, which DNS rebinding may have pointed at this machine.
// Other programs may use any name.
func Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := CheckSite(r)
		if err == nil {
			err = checkName(r)
		}
		if err != nil {
			refuse(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// CheckSite is stricter than http.CrossOriginProtection, which lets every GET through.
func CheckSite(r *http.Request) error {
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
		return lang.Errorf("a page from another site may not call paydrill")
	}
	return nil
}

// NamesLoopback reports whether a request calls this machine localhost, or by a loopback address.
func NamesLoopback(r *http.Request) bool {
	host := hostName(r)
	address, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && address.Unmap().IsLoopback()
}

func checkName(r *http.Request) error {
	if _, err := netip.ParseAddr(hostName(r)); err == nil || NamesLoopback(r) || !fromBrowser(r) {
		return nil
	}
	return lang.Errorf("a browser may not call paydrill by the name %q; use localhost or an IP address", r.Host)
}

// fromBrowser also goes by the user agent, because a page on plain http sends neither of the
// other headers with a GET to its own name. Every browser says "Gecko", where PowerShell says
// only "Mozilla". Node sends Sec-Fetch-Mode, so that header tells nothing.
func fromBrowser(r *http.Request) bool {
	return r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "" || strings.Contains(r.UserAgent(), "Gecko")
}

func hostName(r *http.Request) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
}

func refuse(w http.ResponseWriter, why error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(http.StatusForbidden)
	problem := map[string]any{"title": http.StatusText(http.StatusForbidden), "status": http.StatusForbidden, "detail": why.Error()}
	_ = json.NewEncoder(w).Encode(problem) // a caller that hung up needs no answer
}
