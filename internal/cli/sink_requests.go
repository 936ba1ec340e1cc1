package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/sink"
)

func sinkRequestCommands() []*cobra.Command {
	commands := []*cobra.Command{
		sinkListCommand(), sinkWaitCommand(), sinkShowCommand(), sinkExportCommand(),
		overControl(&cobra.Command{Use: "clear", Short: "Forget every recorded request", Example: "  paydrill sink clear", Args: needs(0, 0)},
			func(cmd *cobra.Command, client *control.Client, _ []string) error {
				return client.ClearSink(cmd.Context())
			}),
	}
	for _, cmd := range commands {
		server := cmd.Flag("server")
		server.DefValue = "http://" + defaultSinkAddress
		_ = server.Value.Set(server.DefValue) // any string will do
	}
	return commands
}

func registerSinkFilters(cmd *cobra.Command, query *sink.Query) {
	flags := cmd.Flags()
	flags.StringVar(&query.Method, "method", "", "only this `method`")
	flags.StringVar(&query.Path, "path", "", "only this `path`, and what is below it")
	flags.StringVar((*string)(&query.Signature), "signature", "", "only this `verdict`: valid, invalid, absent or unverified")
	flags.StringVar(&query.EventType, "type", "", "only this `type` of event")
	flags.StringVar(&query.PaymentID, "payment-id", "", "only the payment with this `id`")
	flags.StringVar(&query.Search, "search", "", "only those with this `text` in the URL, a header or the body")
	flags.Int64Var(&query.After, "after-id", 0, "only those that came after the request with this `id`")
	completeWith(cmd, "signature", string(sink.Valid), string(sink.Invalid), string(sink.Absent), string(sink.Unverified))
}

func sinkListCommand() *cobra.Command {
	query := sink.Query{NewestFirst: true}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the recorded requests, newest first",
		Example: "  paydrill sink list\n  paydrill sink list --signature invalid --json -",
		Args:    needs(0, 0),
	}
	registerSinkFilters(cmd, &query)
	cmd.Flags().IntVar(&query.Limit, "limit", 20, "the size of a page (at most 1000)")
	cmd.Flags().Int64Var(&query.Cursor, "cursor", 0, "start after the request with this `id`")
	return showOverControl(cmd, func(ctx context.Context, client *control.Client, _ []string) (sink.Page, error) {
		return client.SearchSink(ctx, query, 0, 0)
	}, func(cmd *cobra.Command, page sink.Page) {
		printSinkPage(cmd, page)
		if page.NextCursor != 0 {
			remark(cmd, lang.T("There are %d in all; for more, add --cursor %d", page.Total, page.NextCursor))
		}
	})
}

func sinkWaitCommand() *cobra.Command {
	var query sink.Query
	cmd := &cobra.Command{
		Use:     "wait [COUNT]",
		Short:   "Wait until COUNT requests (1 by default) match, and list them",
		Long:    "Waits until COUNT requests (1 by default) match, and lists them. Those that have already come count too.\nIt exits 1 if the time runs out first.",
		Example: "  paydrill sink wait\n  paydrill sink wait 3 --payment-id order-17 --timeout 1m",
		Args:    needs(0, 1),
	}
	registerSinkFilters(cmd, &query)
	timeout := cmd.Flags().Duration("timeout", 30*time.Second, "how long to wait (at most 5m)")
	count, got := 1, 0
	showOverControl(cmd, func(ctx context.Context, client *control.Client, args []string) (page sink.Page, err error) {
		if len(args) > 0 {
			if count, err = strconv.Atoi(args[0]); err != nil || count < 1 {
				return page, lang.Errorf("COUNT is %q; it must be a whole number, 1 or more", args[0])
			}
		}
		if *timeout < 0 || *timeout > 5*time.Minute {
			return page, lang.Errorf("--timeout is %s; it must be from 0s to 5m", *timeout)
		}
		page, err = client.SearchSink(ctx, query, count, *timeout)
		got = page.Total
		return page, err
	}, printSinkPage)
	cmd.PostRunE = func(cmd *cobra.Command, _ []string) error {
		if got >= count {
			return nil
		}
		remark(cmd, lang.T("After %s, the sink holds %d of the %d requests that were wanted.", *timeout, got, count))
		return errAtFault
	}
	return cmd
}

func sinkShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a recorded request, and the receiver's answer if it was forwarded",
		Example: "  paydrill sink show 1\n  paydrill sink show 1 --raw > body.json",
		Args:    needs(1, 1),
	}
	raw := cmd.Flags().Bool("raw", false, "write the body's exact bytes, and nothing else")
	return showOverControl(cmd, func(ctx context.Context, client *control.Client, args []string) (sink.Request, error) {
		id, err := strconv.ParseInt(strings.TrimPrefix(args[0], "#"), 10, 64)
		if err != nil {
			return sink.Request{}, lang.Errorf("ID is %q; it must be a number from paydrill sink list", args[0])
		}
		return client.SinkRequest(ctx, id)
	}, func(cmd *cobra.Command, request sink.Request) {
		if *raw {
			_ = writeFile(cmd, "-", request.Body) // a closed stdout has no reader to tell
			return
		}
		printSinkRequest(cmd, request)
	})
}

func sinkExportCommand() *cobra.Command {
	var query sink.Query
	cmd := &cobra.Command{
		Use:     "export FILE",
		Short:   "Write the recorded requests as HAR, which explain, replay and browsers read",
		Example: "  paydrill sink export requests.har\n  paydrill sink export - --signature invalid",
		Args:    needs(1, 1),
	}
	registerSinkFilters(cmd, &query)
	cmd.Flags().Int64Var(&query.Cursor, "cursor", 0, "only those that came before the request with this `id`")
	overControl(cmd, func(cmd *cobra.Command, client *control.Client, args []string) error {
		archive, comment, err := client.OpenSinkHAR(cmd.Context(), query)
		if err != nil {
			return err
		}
		defer archive.Close()
		if comment != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), redact.Printable(comment))
		}
		return copyToFile(cmd, args[0], archive)
	})
	cmd.ValidArgsFunction = nil // FILE is a file
	return cmd
}

func describeSinkSignature(request sink.Request) lang.Text {
	verdict := lang.Raw(string(request.Signature))
	if worded, known := map[sink.Signature]lang.Text{
		sink.Valid: lang.T("valid"), sink.Invalid: lang.T("invalid"), sink.Absent: lang.T("absent"), sink.Unverified: lang.T("unverified"),
	}[request.Signature]; known {
		verdict = worded
	}
	if request.Freshness == "stale" {
		return lang.T("%s, stale", verdict)
	}
	return verdict
}

func describeSinkAnswer(request sink.Request) lang.Text {
	switch forwarded := request.Forwarded; {
	case request.Truncated:
		return lang.T("%d (the body is cut short)", request.Status)
	case forwarded == nil:
		return lang.T("%d", request.Status)
	case forwarded.Response == nil:
		return lang.T("%d (%s)", request.Status, sender.Reason(redact.Excerpt(forwarded.Error, 300)))
	default:
		return lang.T("%d (forwarded, %.0f ms)", request.Status, forwarded.DurationMs)
	}
}

func printSinkPage(cmd *cobra.Command, page sink.Page) {
	rows := []row{{"ID", lang.T("RECEIVED"), lang.T("REQUEST"), lang.T("TYPE"), lang.T("PAYMENT"), lang.T("SIGNATURE"), "BYTES", lang.T("ANSWER")}}
	for _, r := range page.Requests {
		rows = append(rows, row{
			r.ID, scheduleTimeText(r.ReceivedAt), redact.Excerpt(r.Method+" "+r.Path, 60), cmp.Or(redact.Excerpt(r.EventType, 40), "-"),
			cmp.Or(redact.Excerpt(r.PaymentID, 40), "-"), describeSinkSignature(r), len(r.Body), redact.Excerpt(say(cmd, describeSinkAnswer(r)), 60),
		})
	}
	if len(page.Requests) == 0 {
		rows = []row{{lang.T("No requests.")}}
	}
	printRows(cmd, rows)
	if page.Dropped > 0 {
		remark(cmd, lang.T("The oldest %d were dropped, to stay within the sink's limits.", page.Dropped))
	}
}

func printSinkRequest(cmd *cobra.Command, request sink.Request) {
	printRows(cmd, []row{
		{lang.T("request"), lang.T("%d, from %s at %s", request.ID, request.RemoteAddr, scheduleTimeText(request.ReceivedAt))},
		{lang.T("signature"), describeSinkSignature(request)},
		{lang.T("answer"), describeSinkAnswer(request)},
	})
	out := cmd.OutOrStdout()
	printAttemptMessage(out, request.Method+" "+request.URL, request.Headers, request.Body)
	if forwarded := request.Forwarded; forwarded != nil && forwarded.Response != nil {
		printAttemptMessage(out, sender.Describe(*forwarded).String(), forwarded.Response.Headers, forwarded.Response.Body)
	}
}
