package inspector

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// paste is a capture, with what paydrill explain takes as flags. Nothing of it is kept.
type paste struct {
	Capture string `json:"capture,omitempty"`
	// Files are read together with Capture.
	Files []pastedFile `json:"files,omitempty"`
	// Provider is a name, never a path: a caller may not have the server read a file.
	Provider    string `json:"provider,omitempty"`
	Secret      string `json:"secret,omitempty"`
	OtherSecret string `json:"otherSecret,omitempty"`
	JWKS        string `json:"jwks,omitempty"`
	ReceivedAt  string `json:"receivedAt,omitempty"`
	Computed    string `json:"computed,omitempty"`
	Request     int    `json:"request,omitempty"`
	PaymentID   string `json:"paymentId,omitempty"`
	Path        string `json:"path,omitempty"`
}

type pastedFile struct {
	Name  string `json:"name"`
	Bytes []byte `json:"base64"`
}

// maxPaste holds 32 MiB of files as base64.
const maxPaste = 48 << 20

func (p paste) files() (files []explain.File) {
	if strings.TrimSpace(p.Capture) != "" || len(p.Files) == 0 {
		files = append(files, explain.File{Text: strings.NewReader(p.Capture)})
	}
	for _, file := range p.Files {
		files = append(files, explain.File{Name: redact.Excerpt(file.Name, 80), Text: bytes.NewReader(file.Bytes)})
	}
	return files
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
	return controlapi.AcceptUpTo(maxPaste, pattern, summary, func(r *http.Request, pasted paste) (out Out, err error) {
		options, err := pasted.options(s.everyProvider())
		if err != nil {
			return out, controlapi.Invalid(err)
		}
		options.Language = language(r)
		captured, err := explain.Read(r.Context(), pasted.files(), options)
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
	options.PaymentID, options.Path = strings.TrimSpace(p.PaymentID), strings.TrimSpace(p.Path)
	if name := strings.TrimSpace(p.Provider); name != "" {
		at := slices.IndexFunc(known, func(provider *dialect.Provider) bool { return strings.EqualFold(provider.Name, name) })
		if at < 0 {
			return options, suggest.Unknown(lang.T("provider"), name, namesOf(known))
		}
		options.Providers, options.Others = known[at:at+1], known
	}
	if p.ReceivedAt != "" {
		if options.ReceivedAt, err = capture.ParseMoment(p.ReceivedAt); err != nil {
			return options, lang.Errorf("receivedAt: %w", err)
		}
	}
	if p.JWKS != "" {
		if options.Keys, err = dialect.ParseJWKS([]byte(p.JWKS)); err != nil {
			return options, lang.Errorf("jwks: %w", err)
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
