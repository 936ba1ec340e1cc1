package harness

import (
	"crypto/subtle"
	"net/http"
	"slices"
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
	// repeats joins the calls in flight that share an idempotency key.
	repeats singleflight.Group
}

// apiRoutes adds the routes that follow from the rest of the provider's description.
func (s *Sandbox) apiRoutes() []dialect.Route {
	described := s.provider.API
	routes := described.Served()
	if described.JWKSPath != "" {
		routes = append(routes, dialect.Route{Pattern: "GET " + described.JWKSPath, Access: dialect.NoKey, Answer: s.answerJWKS})
	}
	return routes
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
	a, routes := &api{Sandbox: s}, s.apiRoutes()
	return s.provider.Router(routes, a.serve, func(w http.ResponseWriter, r *http.Request, refusal *dialect.Refusal) {
		if refusal.Status == http.StatusNotFound {
			refusal.Message += ". The control API is under /_control"
		}
		a.refuse(w, r, refusal)
	}), checkReplies(s.config.Replies, routes)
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
	a.noteLookup(r, control.Lookup{Status: reply.Status, Outcome: string(call.found)})
	reply.Send(w) // it leaves before the call's events do
}

func (a *api) answer(r *http.Request, route dialect.Route, call *apiCall) (dialect.Reply, error) {
	request, err := a.provider.ReadCall(r)
	if err == nil && route.Access != dialect.Payer {
		if err = a.authorize(r, route.Access); err == nil {
			err = a.misbehave(r)
		}
	}
	if err != nil {
		return dialect.Reply{}, err
	}
	name := request.RepeatName()
	if name == "" {
		return a.run(route, request, call)
	}
	var own *dialect.Reply
	first, err, _ := a.repeats.Do(name, func() (any, error) {
		// Others may be waiting for this answer, so it goes on though its own caller leaves.
		call.ctx = a.open
		var stored dialect.FirstReply
		if found, err := a.outbox.Load(call.ctx, outbox.Reply, name, &stored); err != nil || found {
			return stored, err
		}
		reply, err := a.run(route, request, call)
		own = &reply
		return request.First(reply), err
	})
	switch {
	case err != nil:
		return dialect.Reply{}, err
	case own != nil:
		return *own, nil
	}
	return request.Repeat(first.(dialect.FirstReply))
}

func (a *api) run(route dialect.Route, request dialect.Call, call *apiCall) (reply dialect.Reply, err error) {
	defer call.unlock()
	if call.writes = request.Writes(); route.Books != nil {
		reply, err = route.Books(call, request)
	} else {
		reply, err = route.Answer(call, request)
	}
	if err != nil {
		return reply, err
	}
	reply.Body = reshape(a.config.Replies[route.Pattern], reply.Body)
	return reply, call.commit(request.RepeatName(), request.First(reply))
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

// refuse answers in the provider's own style, where it has one.
func (a *api) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := asRefusal(err)
	a.noteLookup(r, control.Lookup{Status: refusal.Status})
	reply := a.provider.API.Refused(refusal)
	reply.Body = reshape(a.config.Replies[errorReply], reply.Body)
	reply.Send(w)
}
