package inspector

import (
	"net/http"
	"slices"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// server is what the routes know of the sandbox or the sink that they are part of.
type server struct {
	// provider is nil for a sink that was given none.
	provider *dialect.Provider
	keys     func() []dialect.Key
}

// providers are those that a recorded request may be from.
func (s server) providers() []*dialect.Provider {
	if s.provider == nil {
		return providers.All()
	}
	return []*dialect.Provider{s.provider}
}

// everyProvider starts with the server's own, which may be a profile that does not come with paydrill.
func (s server) everyProvider() []*dialect.Provider {
	if s.provider == nil {
		return providers.All()
	}
	others := slices.DeleteFunc(providers.All(), func(other *dialect.Provider) bool { return other.Name == s.provider.Name })
	return append(s.providers(), others...)
}

// options explain what the server itself recorded.
func (s server) options(r *http.Request) explain.Options {
	return explain.Options{Providers: s.providers(), Language: language(r)}
}

func (s server) secrets() (secrets []string) {
	for _, key := range s.keys() {
		if key.Secret != "" {
			secrets = append(secrets, key.Secret)
		}
	}
	return secrets
}

func switchParam(name, about string) controlapi.Param {
	return controlapi.Param{Name: name, About: about, Choices: []string{"true", "false"}}
}

func isOn(r *http.Request, name string) bool { return r.URL.Query().Get(name) == "true" }

func languageParam() controlapi.Param {
	return controlapi.Param{Name: "lang", About: "The language of the answer", Choices: []string{string(lang.English), string(lang.Spanish)}}
}

func language(r *http.Request) lang.Language { return lang.Language(r.URL.Query().Get("lang")) }
