package inspector

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
	"github.com/paydrill/paydrill/sink"
)

type requestView struct {
	sink.Request
	view
}

type requestRoutes struct {
	server
	sink *sink.Sink
}

// SinkRoutes returns what the page needs of a sink besides its own routes. The options are those that made it.
func SinkRoutes(recorder *sink.Sink, options sink.Options) []controlapi.Route {
	s := server{options.Provider, options.Keys}
	if s.keys == nil {
		s.keys = func() []dialect.Key { return []dialect.Key{{Secret: options.Secret}} }
	}
	return slices.Concat(requestRoutes{s, recorder}.routes(), s.pasteRoutes())
}

func (s requestRoutes) routes() []controlapi.Route {
	return []controlapi.Route{
		controlapi.Reply("GET /_control/sink/{id}/view", "Show a recorded request, with the string that was signed", s.view).WithQuery(revealParam()),
		controlapi.Reply("GET /_control/sink/{id}/curl", "Write a recorded request as a curl command", s.curl).WithQuery(revealParam()),
		controlapi.Reply("GET /_control/sink/{id}/explanation", "Explain a recorded request, with the keys held now", s.explain).WithQuery(languageParam()),
		controlapi.Reply("GET /_control/sink/{id}/scenario", "Write a scenario that plays a recorded request again", s.scenario).WithQuery(languageParam()),
	}
}

func (s requestRoutes) request(r *http.Request) (sink.Request, error) {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // what is no number names no request
	request, ok := s.sink.Get(id)
	if !ok {
		return request, controlapi.Errorf(http.StatusNotFound, "the sink holds no request %.20q: it never came, or was dropped or cleared", r.PathValue("id"))
	}
	return request, nil
}

func (s requestRoutes) view(r *http.Request) (requestView, error) {
	request, err := s.request(r)
	if err != nil {
		return requestView{}, err
	}
	if request.Forwarded != nil {
		request.Forwarded = new(*request.Forwarded) // the sink's own must not change
	}
	arrival, trailers := wire.Exchange{Request: request.Request}, wire.Exchange{Request: wire.Request{Headers: request.Trailers}}
	hidden := s.hide(r, &arrival, &trailers, request.Forwarded)
	request.Request, request.Trailers = arrival.Request, trailers.Request.Headers
	_, request.Query, _ = strings.Cut(request.URL, "?")
	return requestView{request, view{hidden, s.signed(request.Request)}}, nil
}

func (s requestRoutes) curl(r *http.Request) (curl, error) {
	shown, err := s.view(r)
	return curlOf(shown.Request.Request), err
}

func (s requestRoutes) explain(r *http.Request) (*explain.Explanation, error) {
	request, err := s.request(r)
	if err != nil {
		return nil, err
	}
	options := s.options(r)
	options.Keys = s.keys()
	// Where rails have secrets of their own, the one that signed the request is its rail's.
	for _, secret := range s.secrets() {
		if options.Secret == "" || s.provider.Scheme.Verify(request.Request, dialect.Key{Secret: secret}) {
			options.Secret = secret
		}
	}
	explanation, err := explain.Explain(captureOfRequest(request), options)
	return explanation, controlapi.Invalid(err)
}

func (s requestRoutes) scenario(r *http.Request) (scenario, error) {
	request, err := s.request(r)
	if err != nil {
		return scenario{}, err
	}
	return scenarioOf(captureOfRequest(request), s.options(r))
}

func captureOfRequest(request sink.Request) *capture.Capture {
	captured := capture.Of(request.Request, request.ReceivedAt)
	if request.Forwarded != nil {
		captured.Requests[0].Status = request.Forwarded.Status()
	}
	return captured
}
