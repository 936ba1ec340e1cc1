// Package providers is the one list of the providers that paydrill imitates, and reads others from profiles.
package providers

import (
	"slices"

	"github.com/paydrill/paydrill/harness/providers/alibanca"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/harness/providers/rivopay"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// Provider is a payment provider. Pass it on as it is: apart from Name, its fields and
// methods are internal and may change.
type Provider = dialect.Provider

func builtIn() []*Provider {
	return []*Provider{bolivar.Provider(), rivopay.Provider(), alibanca.Provider()}
}

// All returns every provider that comes with paydrill.
func All() []*Provider {
	all := builtIn()
	for _, name := range profile.ShippedNames() {
		provider, err := profile.Shipped(name, profile.Options{})
		if err != nil {
			panic(err) // the files are embedded, so this is a mistake in the source
		}
		all = append(all, provider)
	}
	return all
}

// Names lists the providers that come with paydrill.
func Names() []string {
	var names []string
	for _, provider := range builtIn() {
		names = append(names, provider.Name)
	}
	return append(names, profile.ShippedNames()...)
}

// Named returns one provider that comes with paydrill.
func Named(name string) (*Provider, error) { return named(name, nil) }

// Load returns a provider as --provider and --var do: one that comes with paydrill, or the profile
// at a path, which is anything with a dot or a slash in it. The variables may be nil.
func Load(nameOrPath string, variables map[string]string) (*Provider, error) {
	if profile.IsPath(nameOrPath) {
		return profile.Read(nameOrPath, profile.Options{Variables: variables})
	}
	return named(nameOrPath, variables)
}

// Parse is Load for the text of a profile.
func Parse(text []byte, variables map[string]string) (*Provider, error) {
	return profile.Parse("profile", text, profile.Options{Variables: variables})
}

func named(typed string, variables map[string]string) (*Provider, error) {
	names := Names()
	name, ok := yamlfile.Match(typed, names)
	switch {
	case !ok:
		return nil, suggest.Unknown(lang.T("provider"), typed, names)
	case slices.Contains(profile.ShippedNames(), name):
		return profile.Shipped(name, profile.Options{Variables: variables})
	case len(variables) > 0:
		return nil, lang.Errorf("%s has no variables to set", name)
	}
	return builtIn()[slices.Index(names, name)], nil
}
