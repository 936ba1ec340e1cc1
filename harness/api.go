package harness

import (
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
)

const (
	testKeyPrefix = "sk_test_"
	liveKeyPrefix = "sk_live_"
)

// api serves a provider's own routes.
type api struct {
	*Sandbox
	mux    *http.ServeMux
	routes []dialect.Route
	// repeats joins the calls in flight that share an idempotency key.
	repeats singleflight.Group
}

// apiRoutes adds the routes that follow from the rest of the provider's description.
func (s *Sandbox) apiRoutes() []dialect.Route {
	described := s.provider.API
	routes := slices.Clone(described.Routes)
	if described.Lookup != nil {
		routes = append(routes, dialect.Route{Pattern: "GET " + described.Lookup.Path, Answer: s.answerLookup})
	}
	if described.JWKSPath != "" {
		routes = append(routes, dialect.Route{Pattern: "GET " + described.JWKSPath, Access: dialect.NoKey, Answer: s.answerJWKS})
	}
	return routes
}

func (s *Sandbox) answerLookup(_ dialect.Account, call dialect.Call) (dialect.Reply, error) {
	payment, err := s.describePayment(call.Context(), call.PathValue("id"))
	if err != nil {
		return dialect.Reply{}, err
	}
	s.noteLookup(call.Request, control.Lookup{Status: http.StatusOK, Outcome: payment.Outcome})
	return dialect.Reply{Status: http.StatusOK, Body: s.provider.API.Lookup.Reply(payment.Record)}, nil
}

func (s *Sandbox) noteLookup(r *http.Request, lookup control.Lookup) {
	if route := s.provider.API.Lookup; route != nil && r.Pattern == "GET "+route.Path {
		lookup.At = s.outbox.Now()
		s.lookups.add(r.PathValue("id"), lookup)
		s.outbox.Touch()
	}
}

func (s *Sandbox) answerJWKS(dialect.Account, dialect.Call) (dialect.Reply, error) {
	keys, err := s.Keys()
	return dialect.Reply{Status: http.StatusOK, Body: keys.JWKS}, err
}

func (s *Sandbox) providerAPI() (http.Handler, error) {
	a := &api{Sandbox: s, mux: http.NewServeMux(), routes: s.apiRoutes()}
	for _, route := range a.routes {
		a.mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, route) })
	}
	a.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { a.refuse(w, r, a.noRoute(w, r)) })
	return a.mux, checkReplies(s.config.Replies, a.routes)
}

// besideReceivers takes any method and any path below theirs, uncleaned, as a real receiver would.
func (s *Sandbox) besideReceivers(rest http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path + "/"; {
		case strings.HasPrefix(path, SinkPath+"/"):
			s.sink.ServeHTTP(w, r)
		case strings.HasPrefix(path, FailingReceiverPath+"/"):
			s.failing.ServeHTTP(w, r)
		default:
			rest.ServeHTTP(w, r)
		}
	})
}

func (a *api) serve(w http.ResponseWriter, r *http.Request, route dialect.Route) {
	switch route.Tool {
	case dialect.SinkTool:
		a.sink.ServeHTTP(w, r)
		return
	case dialect.FailingTool:
		a.refuse(w, r, dialect.Refuse(http.StatusInternalServerError, "always_fails", "this receiver always fails"))
		return
	}
	call := &apiCall{bookkeeper: bookkeeper{Sandbox: a.Sandbox, ctx: r.Context()}}
	defer call.release()
	reply, err := a.answer(r, route, call)
	if err != nil {
		a.refuse(w, r, err)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(reply.Body)))
	dialect.WriteJSON(w, reply.Status, reply.Body)
	_ = http.NewResponseController(w).Flush() // the reply leaves before the call's events do
}

func (a *api) answer(r *http.Request, route dialect.Route, call *apiCall) (dialect.Reply, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	switch {
	case err != nil:
		return dialect.Reply{}, dialect.Invalid("the body cannot be read: %v", err)
	case len(body) > maxBody:
		return dialect.Reply{}, dialect.Refuse(http.StatusRequestEntityTooLarge, "too_large", "the body is over the limit of %d bytes (1 MiB)", maxBody)
	}
	if err := a.authorize(r, route.Access); err != nil {
		return dialect.Reply{}, err
	}
	if err := a.misbehave(r); err != nil {
		return dialect.Reply{}, err
	}
	run := func(replyName string) (dialect.Reply, error) {
		defer call.unlock()
		reply, err := route.Answer(call, dialect.Call{Request: r, Body: body})
		if err != nil {
			return reply, err
		}
		reply.Body = reshape(a.config.Replies[route.Pattern], reply.Body)
		return reply, call.commit(replyName, reply)
	}
	header := a.provider.API.IdempotencyHeader
	key := r.Header.Get(header)
	switch {
	case key == "" || r.Method == http.MethodGet:
		return run("")
	case len(key) > maxID:
		return dialect.Reply{}, dialect.Invalid("%s has %d bytes; the limit is %d", header, len(key), maxID)
	}
	name := r.Method + " " + r.URL.EscapedPath() + " " + key
	first, err, _ := a.repeats.Do(name, func() (any, error) {
		// Others may be waiting for this answer, so it goes on though its own caller leaves.
		call.ctx = a.open
		var stored storedReply
		if found, err := a.outbox.Load(call.ctx, outbox.Reply, name, &stored); err != nil || found {
			return dialect.Reply(stored), err
		}
		return run(name)
	})
	return first.(dialect.Reply), err
}

func (a *api) authorize(r *http.Request, access dialect.Access) error {
	header := a.provider.API.KeyHeader
	if header == "" || access == dialect.NoKey {
		return nil
	}
	key := r.Header.Get(header)
	live := strings.HasPrefix(key, liveKeyPrefix)
	given := func(known string) bool { return subtle.ConstantTimeCompare([]byte(known), []byte(key)) == 1 }
	switch {
	case len(a.config.APIKeys) > 0 && !slices.ContainsFunc(a.config.APIKeys, given):
		return dialect.Refuse(http.StatusUnauthorized, "unauthorized", "%s is missing, or is not the key that the sandbox was started with", header)
	case len(a.config.APIKeys) == 0 && !live && !strings.HasPrefix(key, testKeyPrefix):
		return dialect.Refuse(http.StatusUnauthorized, "unauthorized", "%s is missing or is not a key; send any that starts with %s or %s", header, testKeyPrefix, liveKeyPrefix)
	case access == dialect.LiveKey && a.config.Live && !live:
		return dialect.Refuse(http.StatusForbidden, "insufficient_scope", "this account is live, so this needs an %s key", liveKeyPrefix)
	}
	return nil
}

// misbehave carries out the API's faults.
func (a *api) misbehave(r *http.Request) error {
	faults, occasion := a.account.Load().Faults, 2*a.apiCalls.Add(1)
	if outbox.Chance(faults.APISlow, faults.Seed, occasion) {
		select {
		case <-time.After(time.Duration(faults.APISlowBy)):
		case <-r.Context().Done():
		case <-a.open.Done():
		}
	}
	if outbox.Chance(faults.APIError, faults.Seed, occasion+1) {
		return dialect.Refuse(faults.APIErrorStatus, "unavailable", "failed on purpose, by the apiError fault")
	}
	return nil
}

func (a *api) noRoute(w http.ResponseWriter, r *http.Request) error {
	var patterns, allowed []string
	for _, route := range a.routes {
		patterns = append(patterns, route.Pattern)
		method, _, _ := strings.Cut(route.Pattern, " ")
		if _, matched := a.mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); matched == route.Pattern {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return dialect.Refuse(http.StatusMethodNotAllowed, "method_not_allowed", "%s takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method)
	}
	return dialect.Refuse(http.StatusNotFound, "not_found", "there is no route %s %.200q; the routes of %s are: %s. The control API is under /_control",
		r.Method, r.URL.Path, a.provider.Name, cmp.Or(strings.Join(patterns, ", "), "none"))
}

// refuse answers in the provider's own style, where it has one.
func (a *api) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := asRefusal(err)
	a.noteLookup(r, control.Lookup{Status: refusal.Status})
	body, _ := json.Marshal(map[string]string{"error": refusal.Code, "message": refusal.Message}) // strings cannot fail
	if lookup := a.provider.API.Lookup; lookup != nil && lookup.Problem != nil {
		body = lookup.Problem(refusal.Code, refusal.Message)
	}
	dialect.WriteJSON(w, refusal.Status, reshape(a.config.Replies[errorReply], body))
}
