package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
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
			language := languageOf(cmd)
			if len(args) == 0 {
				var rows [][]string
				for _, provider := range providers.All() {
					rows = append(rows, []string{provider.Name, provider.Summary.In(language), strings.Trim(fmt.Sprint(provider.Outcomes()), "[]")})
				}
				return printTable(cmd.OutOrStdout(), rows)
			}
			provider, err := (&providerFlag{name: args[0]}).load(cmd)
			if err != nil {
				return err
			}
			return printTable(cmd.OutOrStdout(), describeProvider(provider, language))
		},
	}
	cmd.AddCommand(profileCommands()...)
	return cmd
}

func describeProvider(provider *dialect.Provider, language lang.Language) (rows [][]string) {
	line := func(text lang.Text) {
		for text := range strings.SplitSeq(text.In(language), "\n") {
			rows = append(rows, []string{text})
		}
	}
	row := func(label, value lang.Text) {
		rows = append(rows, []string{"  " + label.In(language), value.In(language)})
	}
	list := func(heading lang.Text, items []lang.Text) {
		if len(items) > 0 {
			line(lang.T("\n%s", heading))
		}
		for _, item := range items {
			line(lang.T("  - %s", item))
		}
	}
	scheme, delivery := provider.Scheme, provider.Delivery
	line(lang.T("%s: %s\n", provider.Name, provider.Summary))
	row(lang.T("Signature"), lang.T("%s of %s, as %s<%s> in %s", scheme.Algorithm, scheme.Signed.Visible(), scheme.Signature[0].Prefix, scheme.Encoding, scheme.Signature[0].Name()))
	if scheme.Stamped() {
		row(lang.T("Timestamp"), lang.Join(", ", lang.T("%s in %s", scheme.Timestamp.Formats(), scheme.Timestamp.Place.Name()), describeWindow(scheme.Timestamp)))
	}
	if provider.API.JWKSPath != "" {
		row(lang.T("Keys"), lang.T("GET %s, chosen by %s", provider.API.JWKSPath, scheme.KeyID.Name()))
	}
	if provider.API.Lookup != nil {
		row(lang.T("Lookup"), lang.Raw("GET "+provider.API.Lookup.Path))
	}
	if len(provider.Rails) > 0 {
		row(lang.T("Rails"), lang.Raw(strings.Join(provider.Rails, ", ")))
	}
	row(lang.T("Success"), lang.T("%s within %s", delivery.SuccessText(), delivery.Deadline))
	row(lang.T("Retries"), describeRetries(delivery))
	row(lang.T("Dedupe on"), provider.Rules.DedupeAdvice)

	line(lang.T("\n%s", lang.T("Events and their variants (the first is the default)")))
	for _, event := range provider.Events {
		about := lang.Raw(string(event.Outcome))
		if event.With != "" {
			about = lang.T("%s, sent with %s", about, event.With)
		}
		if len(event.Rails) > 0 {
			about = lang.T("%s, only on %s", about, strings.Join(event.Rails, ", "))
		}
		line(lang.T("  %s (%s)", event.Name, about))
		for _, variant := range event.Variants {
			if len(event.Variants) > 1 {
				row(lang.Raw("  "+variant.Name), variant.About)
			}
		}
	}
	list(lang.T("Notes"), provider.Rules.Notes)
	list(lang.T("Assumed, where the provider is silent"), provider.Assumptions)
	return rows
}

func describeWindow(stamp dialect.Timestamp) lang.Text {
	switch {
	case stamp.Window == 0:
		return lang.Text{}
	case stamp.AllowsFuture:
		return lang.T("at most %s old", stamp.Window)
	}
	return lang.T("within %s either way", stamp.Window)
}

func describeRetries(delivery dialect.Delivery) lang.Text {
	var total time.Duration
	for _, wait := range delivery.Waits {
		total += wait
	}
	if delivery.Resign {
		return lang.T("%d attempts over %s, each signed anew", len(delivery.Waits)+1, total)
	}
	return lang.T("%d attempts over %s, with the same bytes", len(delivery.Waits)+1, total)
}
