package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// row holds a table's cells. Those that are Texts are translated.
type row []any

// printRows cuts long cells short.
func printRows(cmd *cobra.Command, rows []row) {
	table := make([][]string, len(rows))
	for i, cells := range rows {
		for _, cell := range cells {
			table[i] = append(table[i], redact.Excerpt(lang.T("%v", cell).In(languageOf(cmd)), 400))
		}
	}
	_ = printTable(cmd.OutOrStdout(), table) // a closed stdout has no reader to tell
}

func scheduleTimeText(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return at.UTC().Format(time.RFC3339)
}

func describeStatus(status control.Status) lang.Text {
	if worded, known := map[control.Status]lang.Text{
		control.Pending: lang.T("pending"), control.Published: lang.T("published"), control.Dead: lang.T("dead"),
	}[status]; known {
		return worded
	}
	return lang.Raw(string(status))
}

func describeRail(rail control.Rail) lang.Text {
	text := lang.T("events go to %s", rail.URL)
	switch {
	case rail.URL == "":
		text = lang.T("there is no URL, so events stay pending")
	case !rail.HasKey:
		text = lang.T("%s, unsigned", text)
	}
	if rail.NextURL != "" {
		text = lang.T("%s; from %s, to %s", text, scheduleTimeText(rail.NextAt), rail.NextURL)
	}
	return lang.Join(": ", lang.Raw(rail.Name), text)
}

func describeAttempt(attempt control.Attempt) lang.Text {
	if attempt.Response == nil {
		return sender.Reason(redact.Excerpt(attempt.Error, 400))
	}
	text := lang.T("%s in %.0f ms", sender.Describe(attempt.Exchange), attempt.DurationMs)
	if attempt.Fault != "" {
		return lang.T("%s (%s)", text, attempt.Fault)
	}
	return text
}

// printSandboxStatus prints the rows that only names in English, or all of them. Trouble is always shown.
func printSandboxStatus(cmd *cobra.Command, state control.State, only []string) {
	var rows []row
	add := func(name lang.Text, value any) {
		if only == nil || slices.Contains(only, name.String()) {
			rows = append(rows, row{name, value})
		}
	}
	add(lang.T("provider"), state.Provider.Name)
	for _, rail := range state.Rails {
		add(lang.T("delivery"), describeRail(rail))
	}
	if len(state.KeyIDs) > 0 {
		add(lang.T("keys"), lang.T("%s (the first one signs)", strings.Join(state.KeyIDs, ", ")))
	}
	add(lang.T("clock"), lang.T("%s, at %v times wall speed", scheduleTimeText(state.Clock.Now), state.Clock.Scale))
	add(lang.T("events"), lang.T("%d pending, %d published, %d dead", state.Counts.Pending, state.Counts.Published, state.Counts.Dead))
	faults, _ := json.Marshal(state.Faults) // it came as JSON
	add(lang.T("faults"), cmp.Or(strings.NewReplacer("{", "", "}", "", `"`, "", ":", " ", ",", ", ").Replace(string(faults)), say(cmd, lang.T("none"))))
	if options := state.Options; options.Backdate != nil && options.URLChangeDelay != nil {
		add(lang.T("options"), fmt.Sprintf("backdate %t, url-change-delay %s", *options.Backdate, *options.URLChangeDelay))
	}
	var steps []lang.Text
	for _, step := range state.Plan.Steps {
		steps = append(steps, lang.T("%s after %s", strings.TrimSuffix(step.Event+"/"+step.Variant, "/"), step.After))
	}
	if len(steps) > 0 {
		add(lang.T("plan"), lang.Join(say(cmd, lang.T(", then ")), steps...))
	}
	if state.Trouble != "" {
		rows = append(rows, row{lang.T("trouble"), state.Trouble})
	}
	printRows(cmd, rows)
}

func printEventTable(cmd *cobra.Command, events []control.Event) {
	if len(events) == 0 {
		tell(cmd, lang.T("No events."))
		return
	}
	rows := []row{{"ID", lang.T("TYPE"), lang.T("PAYMENT"), lang.T("STATUS"), lang.T("ATTEMPTS"), lang.T("NEXT"), lang.T("LAST ANSWER")}}
	for _, event := range events {
		last := cmp.Or(redact.Excerpt(sender.Reason(event.LastError).In(languageOf(cmd)), 60), "-")
		if event.LastStatus != 0 {
			last = fmt.Sprint(event.LastStatus)
		}
		rows = append(rows, row{
			event.ID, event.Type, redact.Excerpt(event.PaymentID, 40), describeStatus(event.Status), event.AttemptCount, scheduleTimeText(event.NextAttemptAt), last,
		})
	}
	printRows(cmd, rows)
}

func printSandboxEvent(cmd *cobra.Command, event control.Event) {
	out := cmd.OutOrStdout()
	status := describeStatus(event.Status)
	if event.Status == control.Pending {
		status = lang.T("%s, due at %s", status, scheduleTimeText(event.NextAttemptAt))
	}
	rows := []row{
		{lang.T("event"), lang.T("%s: %s, variant %s", event.ID, event.Type, event.Variant)}, {lang.T("payment"), event.PaymentID}, {lang.T("status"), status},
	}
	for _, attempt := range event.Attempts {
		rows = append(rows, row{lang.T("attempt %d", attempt.Number), scheduleTimeText(attempt.At), describeAttempt(attempt)})
	}
	printRows(cmd, rows)
	if len(event.Attempts) == 0 {
		fmt.Fprintf(out, "\n%s\n", redact.Printable(event.Body))
		return
	}
	last := event.Attempts[len(event.Attempts)-1]
	printAttemptMessage(out, last.Request.Method+" "+last.Request.URL, last.Request.Headers, last.Request.Body)
	if response := last.Response; response != nil {
		printAttemptMessage(out, sender.Describe(last.Exchange).String(), response.Headers, response.Body)
		if response.Truncated {
			tell(cmd, lang.T("(the body went on)"))
		}
	}
}

func printAttemptMessage(out io.Writer, firstLine string, headers wire.Header, body []byte) {
	text := "\n" + firstLine + "\n"
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		text += name + ": " + strings.Join(headers[name], ", ") + "\n"
	}
	if len(body) > 0 {
		text += "\n" + string(body) + "\n"
	}
	fmt.Fprint(out, redact.Printable(text))
}

func printSandboxPayment(cmd *cobra.Command, payment control.Payment) {
	rows := []row{{lang.T("payment"), payment.ID}, {lang.T("outcome"), payment.Outcome}}
	order := payment.Order
	rows = append(rows, row{lang.T("order"), lang.T("%s, for %s", order.Reference, order.Amount.Text)})
	if len(order.Payments) > 1 {
		rows = append(rows, row{lang.T("attempts"), strings.Join(order.Payments, ", ")})
	}
	for _, key := range slices.Sorted(maps.Keys(order.Metadata)) {
		rows = append(rows, row{lang.T("metadata"), key + "=" + order.Metadata[key]})
	}
	for _, object := range slices.Sorted(maps.Keys(payment.IDs)) {
		rows = append(rows, row{object, payment.IDs[object]})
	}
	for _, fact := range payment.Facts {
		rows = append(rows, row{lang.T("fact"), strings.TrimSpace(scheduleTimeText(fact.At) + ": " + fact.Outcome + " " + fact.Refund.Text)})
	}
	rows = append(rows, row{lang.T("moved"), payment.Moved.Text})
	if payment.Record != nil {
		rows = append(rows, row{lang.T("record"), string(payment.Record)})
	}
	for _, lookup := range payment.Lookups {
		rows = append(rows, row{lang.T("lookup"), fmt.Sprintf("%s: %d %s", scheduleTimeText(lookup.At), lookup.Status, lookup.Outcome)})
	}
	printRows(cmd, rows)
	fmt.Fprintln(cmd.OutOrStdout())
	printEventTable(cmd, payment.Events)
}
