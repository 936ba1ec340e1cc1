package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/dialect"
	"github.com/paydrill/paydrill/internal/redact"
)

func providersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "providers [PROVIDER]",
		Short: "List the providers, or show one's events, variants and assumptions",
		Example: `  paydrill providers
  paydrill providers bolivar`,
		Args:      needs(0, 1),
		ValidArgs: providers.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			if len(args) == 0 {
				for _, provider := range providers.All() {
					fmt.Fprintf(table, "%s\t%s\t%s\n", provider.Name, provider.Summary, strings.Trim(fmt.Sprint(provider.Outcomes()), "[]"))
				}
				return table.Flush()
			}
			provider, err := (&providerFlag{name: args[0]}).load(cmd)
			if err != nil {
				return err
			}
			describeProvider(table, provider)
			return table.Flush()
		},
	}
	cmd.AddCommand(profileCommands()...)
	return cmd
}

func describeProvider(out io.Writer, provider *dialect.Provider) {
	line := func(format string, args ...any) { fmt.Fprintln(out, redact.Printable(fmt.Sprintf(format, args...))) }
	scheme, delivery := provider.Scheme, provider.Delivery
	line("%s: %s\n", provider.Name, provider.Summary)
	line("  Signature\t%s of %s, as %s%s in %s", scheme.Algorithm, scheme.Signed.Visible(), scheme.Signature[0].Prefix, "<"+scheme.Encoding+">", scheme.Signature[0].Name())
	if scheme.Stamped() {
		line("  Timestamp\t%s in %s%s", scheme.Timestamp.Format, scheme.Timestamp.Place.Name(), describeWindow(scheme.Timestamp))
	}
	if provider.API.JWKSPath != "" {
		line("  Keys\tGET %s, chosen by %s", provider.API.JWKSPath, scheme.KeyID.Name())
	}
	if provider.API.Lookup != nil {
		line("  Lookup\tGET %s", provider.API.Lookup.Path)
	}
	if len(provider.Rails) > 0 {
		line("  Rails\t%s", strings.Join(provider.Rails, ", "))
	}
	line("  Success\t%s within %s", delivery.SuccessText(), delivery.Deadline)
	line("  Retries\t%s", describeRetries(delivery))
	line("  Dedupe on\t%s", provider.Rules.DedupeAdvice)

	line("\nEvents and their variants (the first is the default)")
	for _, event := range provider.Events {
		only := ""
		if len(event.Rails) > 0 {
			only = ", only on " + strings.Join(event.Rails, " and ")
		}
		line("  %s (%s%s)", event.Name, event.Outcome, only)
		for _, variant := range event.Variants {
			if len(event.Variants) > 1 {
				line("    %s\t%s", variant.Name, variant.About)
			}
		}
	}
	if len(provider.Rules.Notes) > 0 {
		line("\nNotes")
	}
	for _, note := range provider.Rules.Notes {
		line("  - %s", note)
	}
	if len(provider.Assumptions) > 0 {
		line("\nAssumed, where the provider is silent")
	}
	for _, assumption := range provider.Assumptions {
		line("  - %s", assumption)
	}
}

func describeWindow(stamp dialect.Timestamp) string {
	switch {
	case stamp.Window == 0:
		return ""
	case stamp.AllowsFuture:
		return fmt.Sprintf(", at most %s old", stamp.Window)
	}
	return fmt.Sprintf(", within %s either way", stamp.Window)
}

func describeRetries(delivery dialect.Delivery) string {
	var total time.Duration
	for _, wait := range delivery.Waits {
		total += wait
	}
	each := "with the same bytes"
	if delivery.Resign {
		each = "each signed anew"
	}
	return fmt.Sprintf("%d attempts over %s, %s", len(delivery.Waits)+1, total, each)
}
