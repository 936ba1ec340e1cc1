package inspector

import (
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/support/capture"
)

type attemptView struct {
	control.Attempt
	view
}

type eventRoutes struct {
	server
	sandbox *harness.Sandbox
}

// SandboxRoutes gives a harness.Config's Routes: what the page needs of a sandbox besides its own.
func SandboxRoutes(provider *dialect.Provider) func(*harness.Sandbox) []controlapi.Route {
	return func(sandbox *harness.Sandbox) []controlapi.Route {
		e := eventRoutes{server{provider, func() []dialect.Key { return keysOf(sandbox) }}, sandbox}
		which := []controlapi.Param{switchParam("duplicate", "The second copy that the duplicate fault sent"), revealParam()}
		return slices.Concat([]controlapi.Route{
			controlapi.Reply("GET /_control/events/{id}/attempts/{number}", "Show an attempt, with the string that was signed", e.view).WithQuery(which...),
			controlapi.Reply("GET /_control/events/{id}/attempts/{number}/curl", "Write an attempt as a curl command", e.curl).WithQuery(which...),
			controlapi.Reply("GET /_control/events/{id}/scenario", "Write a scenario that plays an event and its failures again", e.scenario).WithQuery(languageParam()),
		}, requestRoutes{e.server, sandbox.Sink()}.routes(), e.pasteRoutes())
	}
}

func keysOf(sandbox *harness.Sandbox) []dialect.Key {
	held, _ := sandbox.Keys()               // with none, nothing is verified
	keys, _ := dialect.ParseJWKS(held.JWKS) // a provider that shares a secret has no JWKS
	for _, key := range held.Keys {
		if key.Secret != "" {
			keys = append(keys, dialect.Key{Secret: key.Secret})
		}
	}
	return keys
}

func (e eventRoutes) event(r *http.Request) (control.Event, error) {
	event, err := e.sandbox.Event(r.Context(), r.PathValue("id"))
	if refusal, ok := errors.AsType[*dialect.Refusal](err); ok {
		err = controlapi.Errorf(refusal.Status, "%v", refusal)
	}
	return event, err
}

func (e eventRoutes) view(r *http.Request) (attemptView, error) {
	event, err := e.event(r)
	if err != nil {
		return attemptView{}, err
	}
	for _, attempt := range event.Attempts {
		if strconv.Itoa(attempt.Number) == r.PathValue("number") && (attempt.Fault == "duplicate") == isOn(r, "duplicate") {
			hidden := e.hide(r, &attempt.Exchange)
			return attemptView{attempt, view{hidden, e.signed(attempt.Request)}}, nil
		}
	}
	return attemptView{}, controlapi.Errorf(http.StatusNotFound,
		"the event has no such attempt as %.20q; it has had %d, and the latest 200 are shown", r.PathValue("number"), event.AttemptCount)
}

func (e eventRoutes) curl(r *http.Request) (curl, error) {
	attempt, err := e.view(r)
	return curlOf(attempt.Request), err
}

func (e eventRoutes) scenario(r *http.Request) (scenario, error) {
	event, err := e.event(r)
	if err != nil {
		return scenario{}, err
	}
	return scenarioOf(captureOfEvent(event), e.options(r))
}

func captureOfEvent(event control.Event) *capture.Capture {
	if len(event.Attempts) == 0 {
		body := capture.Request{Request: wire.Request{Method: http.MethodPost, Body: []byte(event.Body)}, Exact: true}
		return &capture.Capture{Form: capture.BodyOnly, Requests: []capture.Request{body}}
	}
	captured := &capture.Capture{Form: capture.Paydrill}
	for _, attempt := range event.Attempts {
		captured.Requests = append(captured.Requests, capture.Request{
			Request: attempt.Request, Received: capture.Moment{Time: attempt.StartedAt}, Status: attempt.Status(), Failure: attempt.Failure, Exact: true,
		})
	}
	// A scenario leaves the last delivery to the receiver under test, so one that failed is not the last.
	if last := len(event.Attempts) - 1; !event.Attempts[last].OK {
		captured.Requests = append(captured.Requests, captured.Requests[last])
	}
	return captured
}
