package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	maxSendTimes = 10_000
	// lookupGrace keeps the API up for a worker that reads the payment back after answering.
	lookupGrace = time.Second
	anyFreePort = "127.0.0.1:0"
)

type sendFlags struct {
	signer  signerFlags
	message messageFlags
	times   int
	age     time.Duration
	print   bool
}

func sendCommand() *cobra.Command {
	var f sendFlags
	cmd := &cobra.Command{
		Use:   "send URL EVENT",
		Short: "Send one signed event, in any variant",
		Long: `Sends an event as the provider would, and shows the answer. It exits 1 if the receiver refuses it.

EVENT is an outcome (settled, failed, reversed, expired, unknown), the provider's own name for it, or test.`,
		Example: `  paydrill send http://localhost:3000/webhook settled --provider bolivar --secret "$SECRET"
  paydrill send http://localhost:3000/webhook payout.expired --provider rivopay --secret "$KEY" --payment-id 7d03be51c9aa
  paydrill send http://localhost:3000/webhook settled --provider bolivar --secret "$SECRET" --variant reaper --print`,
		Args:              needs(1, 2),
		ValidArgsFunction: f.completeEvent,
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, append(args, "")) },
	}
	f.signer.register(cmd)
	f.message.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.times, "times", 1, "send the same request this many times, as duplicates (at most 10000)")
	flags.DurationVar(&f.age, "age", 0, "sign it this long ago; a negative age is in the future")
	flags.BoolVar(&f.print, "print", false, "send nothing, and print a curl command that sends the same bytes")
	_ = cmd.RegisterFlagCompletionFunc("variant", f.completeVariant) // the flag exists
	return cmd
}

func (f *sendFlags) completeEvent(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	provider, err := f.signer.provider.load(cmd)
	switch {
	case len(args) != 1:
		return nil, cobra.ShellCompDirectiveNoFileComp
	case err != nil:
		return []string{"settled", "failed", "reversed", "expired", "unknown"}, cobra.ShellCompDirectiveNoFileComp
	}
	return provider.EventNames(), cobra.ShellCompDirectiveNoFileComp
}

func (f *sendFlags) completeVariant(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if provider, err := f.signer.provider.load(cmd); err == nil && len(args) == 2 {
		if event, err := provider.Event(args[1]); err == nil {
			return event.VariantNames(), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func (f *sendFlags) run(cmd *cobra.Command, args []string) error {
	if f.times < 1 || f.times > maxSendTimes {
		return fmt.Errorf("--times is %d; it takes 1 to %d", f.times, maxSendTimes)
	}
	config, err := f.signer.config(cmd, args[0], false)
	if err != nil {
		return err
	}
	if f.age != 0 && !config.Provider.Scheme.Stamped() {
		return fmt.Errorf("%s signs no timestamp, so --age does not apply", config.Provider.Name)
	}
	messages, err := f.message.messages(cmd, config.Provider, args[1])
	if err != nil {
		return err
	}
	if config.Secret == "" && !slices.ContainsFunc(messages, func(message dialect.Message) bool { return !message.Unsigned }) {
		config.Provider.UnsignedBeforeKey, config.NoKey = true, true // nothing is signed, so no secret is needed
	}
	session, err := f.open(cmd, config)
	if err != nil {
		return err
	}
	defer session.Close()
	if f.print {
		return f.printCurl(cmd, session, messages)
	}
	return f.sendAll(cmd, session, messages)
}

// open serves the API at the default address if it can: a sandbox that holds it publishes the same keys.
func (f *sendFlags) open(cmd *cobra.Command, config judge.Config) (*judge.Session, error) {
	if f.print { // nothing is sent, so the host is not even looked up
		config.Listen, config.Sender.Reach = anyFreePort, sender.Anywhere
		config.Sender.Resolve = func(context.Context, string) ([]netip.Addr, error) { return nil, nil }
	}
	session, err := judge.Open(cmd.Context(), config)
	if errors.Is(err, judge.ErrCannotListen) && config.Listen == "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: %s is taken, so the JWKS is not served; if paydrill serve is there, it has the key\n", judge.DefaultListen)
		config.Listen = anyFreePort
		return judge.Open(cmd.Context(), config)
	}
	return session, err
}

func (f *sendFlags) printCurl(cmd *cobra.Command, session *judge.Session, messages []dialect.Message) error {
	var options []string
	if f.signer.sender.insecure {
		options = append(options, "--insecure")
	}
	if f.signer.sender.caCert != "" {
		options = append(options, "--cacert", f.signer.sender.caCert)
	}
	for _, message := range messages {
		request, err := session.Signed(message, 1, time.Now().Add(-f.age))
		if err != nil {
			return err
		}
		for range f.times {
			fmt.Fprintln(cmd.OutOrStdout(), sender.Curl(session.Complete(request), options...))
		}
	}
	if session.Provider.API.JWKSPath != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: the receiver needs the public key; paydrill serve --provider %s publishes it\n", session.Provider.Name)
	}
	return nil
}

func (f *sendFlags) sendAll(cmd *cobra.Command, session *judge.Session, messages []dialect.Message) error {
	var result error
	for _, message := range messages {
		session.Announce(message)
		request, err := session.Signed(message, 1, time.Now().Add(-f.age))
		if err != nil {
			return err
		}
		for range f.times {
			exchange := session.Post(cmd.Context(), request, session.Provider.Delivery.Deadline, sender.Pause{})
			if exchange.Failure == wire.Cancelled {
				return judge.ErrInterrupted
			}
			if err := session.Undelivered(exchange); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(fmt.Sprintf("%s (%s) for payment %s: %s  [%.0f ms]",
				message.Event, message.Variant, message.SentID, session.Answer(exchange), exchange.DurationMs)))
			if !session.Accepted(exchange) {
				result = errAtFault
			}
		}
	}
	if result == nil {
		awaitLookup(cmd.Context(), session, messages[len(messages)-1].PaymentID)
	}
	return result
}

func awaitLookup(ctx context.Context, session *judge.Session, paymentID string) {
	if session.API == nil || session.Listen == anyFreePort || session.Provider.API.Lookup == nil {
		return
	}
	for deadline := time.Now().Add(lookupGrace); session.API.Lookups(paymentID) == 0 && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(10 * time.Millisecond)
	}
}
