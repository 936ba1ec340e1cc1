package cli

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/support/send"
)

const maxSendBody = 16 << 20

type sendFlags struct {
	signer  signerFlags
	order   orderFlags
	events  []string
	options send.Options
}

func sendCommand() *cobra.Command {
	var f sendFlags
	cmd := &cobra.Command{
		Use:   "send URL EVENT",
		Short: "Send one signed event, in any variant",
		Long: `Sends an event as the provider would, and shows the answer. It exits 1 if the receiver refuses it.

EVENT is an outcome (settled, failed, reversed, expired, pending, disputed and so on), the provider's own name for it, or test.`,
		Example: `  paydrill send http://localhost:3000/webhook settled --provider bolivar --secret "$SECRET"
  paydrill send http://localhost:3000/webhook payout.expired --provider rivopay --secret "$KEY" --payment-id 7d03be51c9aa
  paydrill send http://localhost:3000/webhook settled --provider bolivar --secret "$SECRET" --variant reaper --print
  paydrill send http://localhost:3000/webhook reversed --provider stripe --secret "$SECRET" --amount 10000 --refund 3000`,
		Args:              needs(1, 2),
		ValidArgsFunction: f.completeEvent,
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, append(args, "")) },
	}
	f.signer.register(cmd)
	flags, choice := cmd.Flags(), &f.options.Choice
	flags.StringVar(&choice.Variant, "variant", "", "the payload's `variant`; paydrill providers NAME lists them (default: the first)")
	flags.BoolVar(&choice.AllVariants, "all", false, "send every variant of the event or, with no EVENT, of every event")
	flags.StringVar(&choice.PaymentID, "payment-id", "", "the payment's `id` (default: a new one)")
	flags.StringVar(&choice.EventID, "event-id", "", "the event's `id` (default: a new one)")
	f.order.register(cmd)
	flags.StringArrayVar(&choice.Refunds, "refund", nil, refundUsage+"; may be repeated")
	flags.StringSliceVar(&f.events, "events", nil, subscriptionUsage)
	flags.StringArrayVar(&choice.Edits, "set", nil, "change a field, written `path=value`, such as payload.amount=100; may be repeated")
	flags.StringVar(&choice.BodyName, "body", "", "sign and send the exact bytes of this `file`, of up to 16 MiB")
	flags.BoolVar(&choice.Unsigned, "unsigned", false, "send it with no signature and no timestamp")
	rivals(flags, "variant", "all", "body")
	flags.IntVar(&f.options.Times, "times", 1, "send the same request this many times, as duplicates (at most 10000)")
	flags.DurationVar(&f.options.Age, "age", 0, "sign it this long ago; a negative age is in the future")
	flags.BoolVar(&f.options.Print, "print", false, "send nothing, and print a curl command that sends the same bytes")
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
	options, err := f.read(cmd, args[0], args[1])
	if err != nil {
		return err
	}
	options.OnLine = func(line string) { fmt.Fprintln(cmd.OutOrStdout(), line) }
	report, err := send.Run(cmd.Context(), options)
	for _, note := range report.Notes {
		remark(cmd, lang.T("note: %s", note))
	}
	if err == nil && report.Refused > 0 {
		return errAtFault
	}
	return err
}

func (f *sendFlags) read(cmd *cobra.Command, target, event string) (options send.Options, err error) {
	options = f.options
	if options.Config, err = f.signer.config(cmd, target, false); err != nil {
		return options, err
	}
	options.Config.Language = languageOf(cmd)
	if options.Config.Provider, err = options.Config.Provider.Subscribed(f.events); err != nil {
		return options, err
	}
	if f.signer.sender.insecure {
		options.CurlOptions = append(options.CurlOptions, "--insecure")
	}
	if f.signer.sender.caCert != "" {
		options.CurlOptions = append(options.CurlOptions, "--cacert", f.signer.sender.caCert)
	}
	choice := &options.Choice
	choice.Event, choice.AllEvents = event, f.order.allEvents
	if choice.Order, err = f.order.particulars(cmd); err != nil || choice.BodyName == "" {
		return options, err
	}
	choice.Body, err = readFile(cmd, choice.BodyName, maxSendBody, textfile.Bytes)
	if text, _ := textfile.Text(bytes.NewReader(choice.Body), 2*maxSendBody); !bytes.Equal(text, choice.Body) {
		remark(cmd, lang.T("note: %s starts with a byte-order mark, and is signed and sent as it is; providers send UTF-8 without one", choice.BodyName))
	}
	return options, err
}
