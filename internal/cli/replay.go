package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/keycache"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/support/replay"
)

type replayFlags struct {
	captureFlags
	sending       senderFlags
	source        replaySourceFlags
	to            string
	resign, print bool
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE --to URL",
		Short: "Send a captured webhook again, byte for byte or signed afresh",
		Long: `replay sends each webhook in a capture to --to, in order, and never to a host that the capture names.

FILE is anything that explain reads, or the URL of a running sink or sandbox. An old timestamp makes a correct
receiver refuse the exact bytes; --resign signs the same body with the present time.

It exits 1 if the receiver does not accept every request.`,
		Example: `  paydrill replay ticket.txt --to http://localhost:3000/webhook
  paydrill replay ticket.txt --to http://localhost:3000/webhook --resign --secret-file secret.txt
  paydrill replay http://127.0.0.1:4781 --to http://localhost:3000/webhook`,
		Args: needs(1, 1),
		RunE: f.run,
	}
	f.register(cmd)
	f.sending.register(cmd)
	f.source.register(cmd)
	cmd.Flags().StringVar(&f.to, "to", "", "the receiver's `URL`")
	cmd.Flags().BoolVar(&f.resign, "resign", false, "sign again, with the present time and your secret")
	cmd.Flags().BoolVar(&f.print, "print", false, "print each request as a curl command, and send nothing")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	if f.to == "" {
		return errors.New("--to is missing; a replay goes only to the URL that you give, never to one in the capture")
	}
	target, err := sender.ParseURL(f.to)
	if err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	options, err := f.options(cmd, args[0])
	if err != nil {
		return err
	}
	sending, err := f.sending.options(cmd)
	if err != nil {
		return err
	}
	client, err := sender.New(sending)
	if err != nil {
		return err
	}
	defer client.Close()
	captured, err := f.source.read(cmd, client, args[0])
	if err != nil {
		return err
	}
	items, err := replay.Plan(captured, target, options)
	if err != nil {
		return aboutCapture(args[0], err)
	}
	keys, err := f.signingKeys(cmd, items, options.Secret)
	if err != nil {
		return err
	}
	return f.send(cmd, client, items, keys, redact.New(target.String(), sending.Headers, options.Secret))
}

// signingKeys finds a key for each provider whose requests are to be signed, before any is sent.
func (f *replayFlags) signingKeys(cmd *cobra.Command, items []replay.Item, secret string) (map[*dialect.Provider]dialect.Key, error) {
	keys := map[*dialect.Provider]dialect.Key{}
	for _, item := range items {
		provider := item.Provider
		switch _, have := keys[provider]; {
		case have, !f.resign && !item.Rebuilt:
			continue
		case provider == nil:
			return nil, errors.New("--resign needs to know whose request this is; pass --provider")
		case provider.PublishesKeys():
			pairs, err := keycache.Load(keycache.DefaultDir(), provider.Scheme)
			if err != nil {
				return nil, err
			}
			keys[provider] = pairs.Published[0]
			fmt.Fprintf(cmd.ErrOrStderr(), "Signing with paydrill's own key %s. The receiver finds it in the JWKS of `paydrill serve --provider %s`.\n", keys[provider].ID, provider.Name)
			continue
		}
		err := provider.CheckSecret(secret, false)
		if err != nil && item.Rebuilt {
			err = fmt.Errorf("a dump holds no signature, so its replay is a reconstruction that must be signed; %w", err)
		}
		if err != nil {
			return nil, err
		}
		keys[provider], _ = provider.Scheme.KeyFrom(secret) // CheckSecret has read it
	}
	return keys, nil
}

func (f *replayFlags) send(cmd *cobra.Command, client *sender.Sender, items []replay.Item, keys map[*dialect.Provider]dialect.Key, redactor *redact.Redactor) (result error) {
	for _, item := range items {
		how := "as captured"
		if key, ok := keys[item.Provider]; ok {
			signed, err := item.Provider.Scheme.Sign(item.Request, time.Now(), key)
			if err != nil {
				return err
			}
			item.Request, how = signed, "signed afresh"
		}
		for _, note := range item.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
		}
		if f.print {
			item.Request.URL = redactor.Typed(item.Request.URL)
			fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(redactor.Secrets(sender.Curl(item.Request))))
			continue
		}
		exchange := client.Send(cmd.Context(), item.Request, item.Deadline())
		if err := errors.Join(cmd.Context().Err(), client.Undelivered(exchange)); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s, %s: %s (%.0f ms)\n", redactor.Text(item.Label), how, sender.Describe(exchange), exchange.DurationMs)
		if item.Accepted(exchange) {
			continue
		}
		result = errAtFault
		if exchange.Response != nil && len(exchange.Response.Body) > 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "  it said:", redact.Excerpt(redactor.Text(string(exchange.Response.Body)), 200))
		}
		if item.Stale(time.Now()) {
			fmt.Fprintln(cmd.OutOrStdout(), "  Its timestamp is stale by now, so a correct receiver refuses it. --resign sends it with the present time.")
		}
	}
	return result
}
