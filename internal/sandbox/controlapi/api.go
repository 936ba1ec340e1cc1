package controlapi

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/version"
)

// Prefix starts the path of every control route.
const Prefix = "/_control"

// Options configure a control API.
type Options struct {
	// Title names the server in its health and its OpenAPI document, as "paydrill sink" does.
	Title string
	// Token, if set, is demanded by every route but health. With none, only loopback is served.
	Token string
}

// Health is the answer of GET /_control/health.
type Health struct {
	Status  string `json:"status"`
	Server  string `json:"server"`
	Version string `json:"version"`
}

type api struct {
	options Options
	routes  []Route
	mux     *http.ServeMux
}

// New serves routes behind the guard, and adds health and openapi.json to them.
func New(options Options, routes ...Route) http.Handler {
	a := &api{options: options, mux: http.NewServeMux()}
	health := Reply("GET "+Prefix+"/health", "Say that the server is ready", func(*http.Request) (Health, error) {
		return Health{Status: "ok", Server: options.Title, Version: version.String()}, nil
	})
	health.open = true
	document := sync.OnceValue(a.document)
	openAPI := Reply("GET "+Prefix+"/openapi.json", "Describe this API", func(*http.Request) (object, error) { return document(), nil })
	a.routes = append([]Route{health, openAPI}, routes...)
	for _, route := range a.routes {
		a.handle(route.method+" "+route.path, route.open, route.serve)
	}
	a.handle("/", false, a.noRoute)
	return refuseOtherSites(a.mux)
}

// Beside sends what is under Prefix to control, and everything else to rest. Unlike a
// ServeMux, it cleans no path and redirects nothing.
func Beside(control, rest http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tail, ok := strings.CutPrefix(r.URL.Path, Prefix); ok && (tail == "" || tail[0] == '/') {
			control.ServeHTTP(w, r)
			return
		}
		rest.ServeHTTP(w, r)
	})
}

func (a *api) handle(pattern string, open bool, serve http.HandlerFunc) {
	a.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		err := checkHost(r)
		if err == nil && !open {
			err = checkToken(w, r, a.options.Token)
		}
		if err != nil {
			WriteProblem(w, r, err)
			return
		}
		serve(w, r)
	})
}

func (a *api) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed, paths []string
	for _, route := range a.routes {
		paths = append(paths, route.path)
		other := &http.Request{Method: route.method, Host: r.Host, URL: r.URL}
		if _, pattern := a.mux.Handler(other); pattern != "/" && !slices.Contains(allowed, route.method) {
			allowed = append(allowed, route.method)
		}
	}
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		WriteProblem(w, r, Errorf(http.StatusMethodNotAllowed, "%s does not take %s; use %s", r.URL.Path, r.Method, lang.Or(allowed...)))
		return
	}
	hint := lang.T("GET %s/openapi.json lists the routes", Prefix)
	if nearest := suggest.Nearest(r.URL.Path, paths); nearest != "" {
		hint = lang.T("did you mean %s? %s", nearest, hint)
	}
	WriteProblem(w, r, Errorf(http.StatusNotFound, "there is no route %q; %s", r.URL.Path, hint))
}
