package cli

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/textfile"
)

func sandboxEventCommands() []*cobra.Command {
	return []*cobra.Command{
		sandboxEmitCommand(), sandboxEventsCommand(), sandboxShowCommand(), sandboxPaymentCommand(), sandboxRetryCommand(), sandboxAdvanceCommand(),
	}
}

func sandboxEmitCommand() *cobra.Command {
	var emit control.Emit
	var order orderFlags
	var bodyFile string
	cmd := &cobra.Command{
		Use:   "emit EVENT",
		Short: "Make an event, to be delivered and retried",
		Long: `Makes an event, and prints its id and its payment's. It is delivered in the background.

EVENT is an outcome (settled, failed, reversed, expired, pending, disputed and so on) or the provider's own name for it.`,
		Example: `  paydrill sandbox emit settled --payment-id order-17 --variant reaper
  paydrill sandbox emit payout.expired --rail breb --count 100
  paydrill sandbox emit reversed --payment-id order-17 --refund '30.00 MXN'`,
		Args:              needs(1, 1),
		ValidArgsFunction: completeFromSandbox(sandboxEventNames),
	}
	flags := cmd.Flags()
	flags.StringVar(&emit.Variant, "variant", "", "the payload's `variant` (default: the first)")
	flags.StringVar(&emit.PaymentID, "payment-id", "", "the payment's `id` (default: a new one)")
	order.register(cmd)
	flags.StringVar(&emit.Refund, "refund", "", refundUsage)
	flags.StringArrayVar(&emit.Edits, "set", nil, "change a field, written `path=value`; may be repeated")
	flags.StringVar(&bodyFile, "body", "", "send the exact text of this `file`")
	flags.BoolVar(&emit.Unsigned, "unsigned", false, "send it with no signature and no timestamp")
	flags.DurationVar((*time.Duration)(&emit.After), "after", 0, "let this much schedule time pass first")
	flags.IntVar(&emit.Count, "count", 1, "how many events to make (at most 10000)")
	registerSandboxRail(cmd, &emit.Rail, "the `rail` to send it on (default: the payment's, or the first)")
	_ = cmd.RegisterFlagCompletionFunc("variant", completeFromSandbox(sandboxVariantNames)) // the flag exists
	return showOverControl(cmd, func(ctx context.Context, client *control.Client, args []string) (emitted control.Emitted, err error) {
		if emit.Event = args[0]; emit.Count < 1 {
			return emitted, lang.Errorf("--count is %d; it must be 1 or more", emit.Count)
		}
		given, err := order.particulars(cmd)
		if err != nil {
			return emitted, err
		}
		emit.Amount, emit.Currency, emit.Reference, emit.Customer = given.Amount, given.Currency, given.Reference, given.Customer
		emit.Metadata, emit.Checkout, emit.AllEvents = given.Metadata, given.Checkout, order.allEvents
		if bodyFile != "" {
			body, err := readFile(cmd, bodyFile, controlapi.MaxBody, textfile.Bytes)
			if err != nil {
				return emitted, err
			}
			if emit.Body = string(body); len(body) == 0 || !utf8.Valid(body) {
				return emitted, lang.Errorf("%s is empty or is not UTF-8 text; paydrill send --body sends any bytes", bodyFile)
			}
		}
		emitted.Events, err = client.Emit(ctx, emit)
		return emitted, err
	}, func(cmd *cobra.Command, emitted control.Emitted) {
		if len(emitted.Events) == 0 {
			remark(cmd, lang.T("note: it is in the books, but the sandbox's --events names no event that tells of it"))
		}
		for _, event := range emitted.Events {
			fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(event.ID+" "+event.PaymentID))
		}
	})
}

func sandboxEventsCommand() *cobra.Command {
	query := control.Query{Brief: true}
	cmd := &cobra.Command{
		Use:     "events",
		Short:   "List events, newest first",
		Example: "  paydrill sandbox events --status dead\n  paydrill sandbox events --payment-id order-17",
		Args:    needs(0, 0),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&query.Status), "status", "", "only this `status`: pending, published or dead")
	flags.StringVar(&query.Type, "type", "", "only this `type` of event")
	flags.StringVar(&query.PaymentID, "payment-id", "", "only the payment with this `id`")
	flags.StringVar(&query.Search, "search", "", "only those that hold this `text`")
	flags.IntVar(&query.Limit, "limit", 20, "the size of a page (at most 100)")
	flags.StringVar(&query.Cursor, "cursor", "", "start after the event with this `id`")
	completeWith(cmd, "status", dialect.Statuses()...)
	_ = cmd.RegisterFlagCompletionFunc("type", completeFromSandbox(sandboxEventNames)) // the flag exists
	return showOverControl(cmd, func(ctx context.Context, client *control.Client, _ []string) (control.Page, error) {
		for {
			page, err := client.Events(ctx, query)
			if err != nil || len(page.Events) > 0 || page.NextCursor == "" {
				return page, err
			}
			query.Cursor = page.NextCursor
		}
	}, func(cmd *cobra.Command, page control.Page) {
		printEventTable(cmd, page.Events)
		if page.NextCursor != "" {
			remark(cmd, lang.T("There are more: add --cursor %s", page.NextCursor))
		}
	})
}

func sandboxShowCommand() *cobra.Command {
	return showOverControl(&cobra.Command{
		Use:     "show ID",
		Short:   "Show an event, its attempts, and the last request and response",
		Example: "  paydrill sandbox show 1790000000250000\n  paydrill sandbox show 1790000000250000 --json -",
		Args:    needs(1, 1),
	}, func(ctx context.Context, client *control.Client, args []string) (control.Event, error) {
		return client.Event(ctx, args[0])
	}, printSandboxEvent)
}

func sandboxPaymentCommand() *cobra.Command {
	return showOverControl(&cobra.Command{
		Use:     "payment ID",
		Short:   "Show a payment's order and facts, its events, and the receiver's lookups of it",
		Example: "  paydrill sandbox payment order-17",
		Args:    needs(1, 1),
	}, func(ctx context.Context, client *control.Client, args []string) (control.Payment, error) {
		return client.Payment(ctx, args[0])
	}, printSandboxPayment)
}

func sandboxRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "retry ID | --dead",
		Short:   "Deliver an event again, or every dead one",
		Example: "  paydrill sandbox retry 1790000000250000\n  paydrill sandbox retry --dead",
		Args:    needs(0, 1),
	}
	dead := cmd.Flags().Bool("dead", false, "retry every dead event")
	return overControl(cmd, func(cmd *cobra.Command, client *control.Client, args []string) (err error) {
		requeued := 1
		switch {
		case *dead == (len(args) == 1):
			return lang.Errorf("give either an event's id or --dead")
		case *dead:
			requeued, err = client.RetryDead(cmd.Context())
		default:
			err = client.Retry(cmd.Context(), args[0])
		}
		if err == nil {
			tell(cmd, lang.T("requeued %d", requeued))
		}
		return err
	})
}

func sandboxAdvanceCommand() *cobra.Command {
	return changeOverControl(&cobra.Command{
		Use:     "advance DURATION",
		Short:   "Skip schedule time, making every attempt that falls due",
		Long:    "Skips schedule time, and returns once every attempt that fell due has been made. With 0s, it only waits for those in flight.",
		Example: "  paydrill sandbox advance 24h",
		Args:    needs(1, 1),
	}, []string{"clock", "events"}, func(ctx context.Context, client *control.Client, args []string) error {
		var by control.Duration
		if err := by.UnmarshalText([]byte(args[0])); err != nil {
			return err
		}
		return client.Advance(ctx, time.Duration(by))
	})
}
