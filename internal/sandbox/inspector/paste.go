package inspector

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// paste is a capture, with what paydrill explain takes as flags. Nothing of it is kept.
type paste struct {
	Capture string `json:"capture"`
	// Provider is a name, never a path: a caller may not have the server read a file.
	Provider    string `json:"provider,omitempty"`
	Secret      string `json:"secret,omitempty"`
	OtherSecret string `json:"otherSecret,omitempty"`
	JWKS        string `json:"jwks,omitempty"`
	ReceivedAt  string `json:"receivedAt,omitempty"`
	Computed    string `json:"computed,omitempty"`
	Request     int    `json:"request,omitempty"`
}

type providerList struct {
	Providers []string `json:"providers"`
}

func (s server) pasteRoutes() []controlapi.Route {
	return []controlapi.Route{
		controlapi.Reply("GET /_control/explain/providers", "List the providers that a capture may be from", func(*http.Request) (providerList, error) {
			return providerList{namesOf(s.everyProvider())}, nil
		}),
		pasteRoute(s, "POST /_control/explain", "Explain a capture, as paydrill explain does", explain.Explain),
		pasteRoute(s, "POST /_control/explain/scenario", "Write a scenario that reproduces a capture", scenarioOf),
	}
}

func pasteRoute[Out any](s server, pattern, summary string, answer func(*capture.Capture, explain.Options) (Out, error)) controlapi.Route {
	return controlapi.Accept(pattern, summary, func(r *http.Request, pasted paste) (out Out, err error) {
		options, err := pasted.options(s.everyProvider())
		if err != nil {
			return out, controlapi.Invalid(err)
		}
		options.Language = language(r)
		captured, err := capture.Read([]byte(pasted.Capture))
		if err == nil {
			out, err = answer(captured, options)
		}
		if err != nil {
			err = controlapi.Errorf(http.StatusBadRequest, "the capture: %v", err)
		}
		return out, err
	}).WithQuery(languageParam())
}

func (p paste) options(known []*dialect.Provider) (options explain.Options, err error) {
	options = explain.Options{Providers: known, Secret: p.Secret, OtherSecret: p.OtherSecret, Computed: p.Computed, Only: p.Request}
	if name := strings.TrimSpace(p.Provider); name != "" {
		at := slices.IndexFunc(known, func(provider *dialect.Provider) bool { return strings.EqualFold(provider.Name, name) })
		if at < 0 {
			return options, suggest.Unknown("provider", name, namesOf(known))
		}
		options.Providers = known[at : at+1]
	}
	if p.ReceivedAt != "" {
		if options.ReceivedAt, err = capture.ParseMoment(p.ReceivedAt); err != nil {
			return options, fmt.Errorf("receivedAt: %w", err)
		}
	}
	if p.JWKS != "" {
		if options.Keys, err = dialect.ParseJWKS([]byte(p.JWKS)); err != nil {
			return options, fmt.Errorf("jwks: %w", err)
		}
	}
	return options, nil
}

func namesOf(providers []*dialect.Provider) (names []string) {
	for _, provider := range providers {
		names = append(names, provider.Name)
	}
	return names
}
