package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/scenarios"
)

// providerFlag is --provider, and --var for a profile's variables.
type providerFlag struct {
	name      string
	variables []string
}

func (f *providerFlag) register(cmd *cobra.Command) {
	names := providers.Names()
	cmd.Flags().StringVarP(&f.name, "provider", "p", "", "the provider's `name` ("+strings.Join(names, ", ")+") or a profile, such as ./acme.yaml")
	cmd.Flags().StringArrayVar(&f.variables, "var", nil, "set a profile's variable as `name=value`, such as Stripe's api_version; repeatable")
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("provider", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		if profile.IsPath(typed) {
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	_ = cmd.RegisterFlagCompletionFunc("var", f.completeVariables)
}

func (f *providerFlag) completeVariables(*cobra.Command, []string, string) (choices []string, _ cobra.ShellCompDirective) {
	if provider, err := providers.Load(f.name, nil); err == nil {
		for _, variable := range provider.Variables {
			choices = append(choices, cobra.CompletionWithDesc(variable.Name+"=", variable.About.String()))
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func (f *providerFlag) load(cmd *cobra.Command) (*dialect.Provider, error) {
	if f.name == "" {
		return nil, lang.Errorf("--provider is missing; choose from: %s; or give a profile, such as ./acme.yaml", strings.Join(providers.Names(), ", "))
	}
	variables := map[string]string{}
	for _, pair := range f.variables {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, lang.Errorf("--var %q has no value; write it as name=value", pair)
		}
		variables[name] = value
	}
	if profile.IsPath(f.name) {
		turnOf(cmd).noteInput(os.Stat(f.name))
		return profile.Read(f.name, profile.Options{Variables: variables, CheckIDs: checkIDsFor})
	}
	return providers.Load(f.name, variables)
}

// checkIDsFor lists what a profile's levels may name: the checks of its provider.
func checkIDsFor(provider *dialect.Provider) (ids []string) {
	for _, check := range scenarios.Catalogue(provider, false) {
		ids = append(ids, check.ID)
	}
	return ids
}

func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
