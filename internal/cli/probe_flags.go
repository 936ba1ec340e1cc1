package cli

import (
	"mime"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// probeFlags say how to see a receiver's effects, and how to create its payments.
type probeFlags struct {
	url, command               string
	paths                      probe.Paths
	headers                    []string
	prepareURL, prepareCommand string
	cart                       probe.Cart
	settle                     time.Duration
	terms                      judge.Terms
	database                   databaseFlags
}

func (f *probeFlags) register(cmd *cobra.Command) {
	flags, defaults := cmd.Flags(), probe.DefaultPaths()
	f.database.register(cmd)
	flags.StringVar(&f.url, "probe-url", "", "read a payment's state, effects and balance from this `URL`, which holds {id} or {reference}")
	flags.StringVar(&f.command, "probe-cmd", "", "or read them with this shell `command`, which gets $PAYMENT_ID and $PAYMENT_REFERENCE")
	flags.StringVar(&f.paths.State, "probe-state", defaults.State, "the gjson `path` of the state in a probe's JSON")
	flags.StringVar(&f.paths.Effects, "probe-effects", defaults.Effects, "the gjson `path` of the effects: a number, or an array to count")
	flags.StringVar(&f.paths.Balance, "probe-balance", defaults.Balance, "the gjson `path` of the balance, the net sum booked for the order")
	flags.StringVar(&f.terms.BalanceUnit, "balance-unit", "", "the balance's `unit`: minor, major, or how many of it make one minor unit (default: learned)")
	flags.StringArrayVar(&f.headers, "probe-header", nil, "add a header, written `'Name: value'`, to the probe and prepare requests")
	flags.StringVar(&f.prepareURL, "prepare-url", "", "create each payment first with a POST to this `URL`, which may hold {id}")
	flags.StringVar(&f.cart.Body, "prepare-body", "", "post this `text` to --prepare-url, such as a cart for the app's own checkout; it may hold {amount} and the like")
	flags.StringVar(&f.cart.ContentType, "prepare-content-type", "", "that body's `type` (default: JSON if it starts with { or [, and otherwise a form)")
	flags.StringVar(&f.prepareCommand, "prepare-cmd", "", "or create it with this shell `command`, which gets $PAYMENT_ID")
	flags.StringSliceVar(&f.terms.Currencies, "currency", nil, "the orders' `currency`; each further one is also paid in once (default: the provider's usual one)")
	flags.StringSliceVar(&f.terms.Events, "events", nil, "send only the events that match this `glob`, as the endpoint is subscribed; may be repeated")
	flags.StringArrayVar(&f.terms.Set, "set", nil, "change every event, as `path=value`; may be repeated")
	flags.DurationVar(&f.settle, "settle", judge.DefaultSettle, "how long an effect may take to show")
	rivals(flags, "probe-url", "probe-cmd", "probe-sql")
	rivals(flags, "prepare-url", "prepare-cmd", "prepare-sql")
}

// apply sets config's Probe, Prepare and Settle. Its URL and Sender must be set already.
func (f *probeFlags) apply(cmd *cobra.Command, config *judge.Config) error {
	config.Settle = f.settle
	if err := config.Take(f.terms); err != nil {
		return err
	}
	if f.cart != (probe.Cart{}) && f.prepareURL == "" {
		return lang.Errorf("--prepare-body and --prepare-content-type describe the request to --prepare-url, so pass that too")
	}
	if _, _, err := mime.ParseMediaType(f.cart.ContentType); err != nil && f.cart.ContentType != "" {
		return lang.Errorf("--prepare-content-type is %.60q; write a type such as application/json or application/x-www-form-urlencoded", f.cart.ContentType)
	}
	if err := f.database.apply(cmd, config); err != nil {
		return err
	}
	if f.command != "" {
		config.Probe = probe.Command(f.command, f.paths)
	}
	if f.prepareCommand != "" {
		config.Prepare = probe.PrepareCommand(f.prepareCommand)
	}
	if f.url != "" {
		via, err := f.senderFor(f.url, config)
		if err != nil {
			return err
		}
		if config.Probe, err = probe.URL(via, f.url, f.paths); err != nil {
			return lang.Errorf("--probe-url: %w", err)
		}
	}
	if f.prepareURL != "" {
		via, err := f.senderFor(f.prepareURL, config)
		if err != nil {
			return err
		}
		if config.Prepare, err = f.cart.PrepareURL(via, f.prepareURL); err != nil {
			return lang.Errorf("--prepare-url: %w", err)
		}
	}
	return nil
}

// senderFor passes --header on only to the receiver's own host and port, since it may be a credential.
func (f *probeFlags) senderFor(address string, config *judge.Config) (*sender.Sender, error) {
	options := config.Sender
	config.OtherURLs = append(config.OtherURLs, address)
	own, err := parseHeaders("--probe-header", f.headers)
	if err != nil {
		return nil, err
	}
	options.Headers = options.Headers.Clone()
	if origin(address) != origin(config.URL) {
		clear(options.Headers)
	}
	for name, values := range own {
		options.Headers.Del(name)
		options.Headers[name] = values
		for _, value := range values {
			config.Hidden = append(config.Hidden, value[strings.LastIndex(value, " ")+1:])
		}
	}
	return sender.New(options)
}

func origin(address string) url.URL {
	parsed, err := sender.ParseURL(address)
	if err != nil {
		return url.URL{}
	}
	return url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host)}
}
