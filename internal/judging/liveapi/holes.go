package liveapi

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// maxHoles bounds the different calls that are listed. The rest are counted together.
const maxHoles = 50

// Holes holds the calls that the API could not answer as the provider would, by route.
type Holes map[string]Hole

// Hole is the calls to one route.
type Hole struct {
	Calls int
	// Handling says that one came outside a prepare call.
	Handling bool
}

// Since lists the routes that the app calls while it handles events, and has called after an earlier count.
func (h Holes) Since(earlier Holes) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h)), func(route string) bool { return !h[route].Handling || h[route] == earlier[route] })
}

// Holes returns the counts so far. A nil Server has none.
func (s *Server) Holes() Holes {
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.holes)
}

func (s *Server) noteHole(route string) {
	route = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, route)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.holes[route].Calls == 0 && len(s.holes) >= maxHoles {
		route = "…"
	}
	s.holes[route] = Hole{Calls: s.holes[route].Calls + 1, Handling: s.holes[route].Handling || s.checkout == nil}
}

func (s *Server) refuseRoute(w http.ResponseWriter, r *http.Request, refusal *dialect.Refusal) {
	// The provider has nothing at these either: they are a call with an empty id, or someone looking whether we are up.
	if path := r.URL.EscapedPath(); !strings.HasSuffix(path, "/") && path != "/favicon.ico" && !strings.HasPrefix(path, "/_control/") {
		s.noteHole(r.Method[:min(len(r.Method), 10)] + " " + withoutIDs(path))
	}
	s.provider.API.Refused(refusal).Send(w)
}

// withoutIDs writes a path as its route, so that calls about different payments count as one. It also keeps any key in it out of reports.
func withoutIDs(path string) string {
	const longestWord, mostSteps = 30, 8
	steps := strings.SplitN(path, "/", mostSteps+1)
	for i, step := range steps {
		version := len(step) <= 3 && strings.HasPrefix(step, "v")
		if len(step) > longestWord || !version && strings.ContainsFunc(step, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) }) {
			steps[i] = "{id}"
		}
	}
	return strings.Join(steps, "/")
}
