// Package providers is the one list of the providers that paydrill imitates.
package providers

import (
	"strings"

	"github.com/paydrill/paydrill/harness/providers/alibanca"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/harness/providers/rivopay"
	"github.com/paydrill/paydrill/internal/dialect"
	"github.com/paydrill/paydrill/internal/suggest"
)

// Provider is a payment provider. Pass it on as it is: apart from Name, its fields and
// methods are internal and may change.
type Provider = dialect.Provider

// All returns every provider that comes with paydrill.
func All() []*Provider {
	return []*Provider{bolivar.Provider(), rivopay.Provider(), alibanca.Provider()}
}

// Names lists the providers that come with paydrill.
func Names() []string {
	var names []string
	for _, provider := range All() {
		names = append(names, provider.Name)
	}
	return names
}

// Named returns one provider that comes with paydrill.
func Named(name string) (*Provider, error) {
	for _, provider := range All() {
		if strings.EqualFold(provider.Name, strings.TrimSpace(name)) {
			return provider, nil
		}
	}
	return nil, suggest.Unknown("provider", name, Names())
}
