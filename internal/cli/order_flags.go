package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	subscriptionUsage = "the events that the endpoint subscribes to, as a `glob` such as 'checkout.session.*'; may be repeated"
	refundUsage       = "the `sum` that reversed gives back, spelled like --amount or as '30.00 MXN' (default: all that is left)"
)

// orderFlags describe the payment that one event is about.
type orderFlags struct {
	given    dialect.Particulars
	metadata []string
	// currencies is a list, so that the settings can give a run and send the same value.
	currencies []string
	allEvents  bool
}

func (f *orderFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.given.Amount, "amount", "", "the payment's `amount`, as the provider spells it")
	flags.StringSliceVar(&f.currencies, "currency", nil, "the payment's `currency`, such as USD (default: the provider's usual one)")
	flags.StringVar(&f.given.Reference, "reference", "", "the order's `reference` (default: the payment's id)")
	flags.StringVar(&f.given.Customer, "customer", "", "the `id` of the order's customer")
	flags.StringArrayVar(&f.metadata, "metadata", nil, "add to the order's metadata, written `key=value`; may be repeated")
	flags.BoolVar(&f.given.Checkout, "checkout", false, "the payment is made on the provider's own page, so an outcome sends all its events")
	flags.BoolVar(&f.allEvents, "all-events", false, "send every event that tells of the same fact")
}

func (f *orderFlags) particulars(cmd *cobra.Command) (dialect.Particulars, error) {
	given := f.given
	if len(f.currencies) > 1 && typedFlag(cmd.Flag("currency")) {
		return given, lang.Errorf("a payment has one currency, and --currency names %d", len(f.currencies))
	}
	given.Currency = cmp.Or(f.currencies...)
	given.Metadata = map[string]string{}
	for _, pair := range f.metadata {
		key, value, ok := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return given, lang.Errorf("--metadata %.100q is not key=value, such as order_id=1042", pair)
		}
		given.Metadata[key] = value
	}
	return given, nil
}
