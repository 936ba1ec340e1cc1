package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/dialect"
)

// providerFlag is --provider.
type providerFlag struct{ name string }

func (f *providerFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.name, "provider", "p", "", "the provider's `name`: "+strings.Join(providers.Names(), ", "))
	completeWith(cmd, "provider", providers.Names()...)
}

func (f *providerFlag) load(_ *cobra.Command) (*dialect.Provider, error) {
	if f.name == "" {
		return nil, fmt.Errorf("--provider is missing; choose from: %s", strings.Join(providers.Names(), ", "))
	}
	return providers.Named(f.name)
}

func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
