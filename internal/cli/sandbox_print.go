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
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// printSandboxRows cuts long cells short.
func printSandboxRows(out io.Writer, rows [][]string) {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = redact.Excerpt(cell, 400)
		}
	}
	_ = printTable(out, rows) // a closed stdout has no reader to tell
}

func scheduleTimeText(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return at.UTC().Format(time.RFC3339)
}

func describeRail(rail control.Rail) string {
	text := "events go to " + rail.URL
	switch {
	case rail.URL == "":
		text = "there is no URL, so events stay pending"
	case !rail.HasKey:
		text += ", unsigned"
	}
	if rail.NextURL != "" {
		text += fmt.Sprintf("; from %s, to %s", scheduleTimeText(rail.NextAt), rail.NextURL)
	}
	return redact.Printable(strings.TrimPrefix(rail.Name+": "+text, ": "))
}

func describeAttempt(attempt control.Attempt) string {
	if attempt.Response == nil {
		return redact.Excerpt(attempt.Error, 400)
	}
	text := fmt.Sprintf("%s in %.0f ms", sender.Describe(attempt.Exchange), attempt.DurationMs)
	if attempt.Fault != "" {
		text += " (" + attempt.Fault + ")"
	}
	return text
}

// printSandboxStatus prints the rows that only names, or all of them. Trouble is always shown.
func printSandboxStatus(out io.Writer, state control.State, only []string) {
	var rows [][]string
	add := func(name, format string, args ...any) {
		if only == nil || slices.Contains(only, name) || name == "trouble" {
			rows = append(rows, []string{name, fmt.Sprintf(format, args...)})
		}
	}
	add("provider", "%s", state.Provider.Name)
	for _, rail := range state.Rails {
		add("delivery", "%s", describeRail(rail))
	}
	if len(state.KeyIDs) > 0 {
		add("keys", "%s (the first one signs)", strings.Join(state.KeyIDs, ", "))
	}
	add("clock", "%s, at %v times wall speed", scheduleTimeText(state.Clock.Now), state.Clock.Scale)
	add("events", "%d pending, %d published, %d dead", state.Counts.Pending, state.Counts.Published, state.Counts.Dead)
	faults, _ := json.Marshal(state.Faults) // it came as JSON
	add("faults", "%s", cmp.Or(strings.NewReplacer("{", "", "}", "", `"`, "", ":", " ", ",", ", ").Replace(string(faults)), "none"))
	if options := state.Options; options.Backdate != nil && options.URLChangeDelay != nil {
		add("options", "backdate %t, url-change-delay %s", *options.Backdate, *options.URLChangeDelay)
	}
	var steps []string
	for _, step := range state.Plan.Steps {
		steps = append(steps, fmt.Sprintf("%s after %s", strings.TrimSuffix(step.Event+"/"+step.Variant, "/"), step.After))
	}
	if len(steps) > 0 {
		add("plan", "%s", strings.Join(steps, ", then "))
	}
	if state.Trouble != "" {
		add("trouble", "%s", state.Trouble)
	}
	printSandboxRows(out, rows)
}

func printEventTable(out io.Writer, events []control.Event) {
	if len(events) == 0 {
		fmt.Fprintln(out, "No events.")
		return
	}
	rows := [][]string{{"ID", "TYPE", "PAYMENT", "STATUS", "ATTEMPTS", "NEXT", "LAST ANSWER"}}
	for _, event := range events {
		last := cmp.Or(redact.Excerpt(event.LastError, 60), "-")
		if event.LastStatus != 0 {
			last = fmt.Sprint(event.LastStatus)
		}
		rows = append(rows, []string{
			event.ID, event.Type, redact.Excerpt(event.PaymentID, 40), string(event.Status), fmt.Sprint(event.AttemptCount), scheduleTimeText(event.NextAttemptAt), last,
		})
	}
	printSandboxRows(out, rows)
}

func printSandboxEvent(cmd *cobra.Command, event control.Event) {
	out := cmd.OutOrStdout()
	status := string(event.Status)
	if event.Status == control.Pending {
		status += ", due at " + scheduleTimeText(event.NextAttemptAt)
	}
	rows := [][]string{{"event", fmt.Sprintf("%s: %s, variant %s", event.ID, event.Type, event.Variant)}, {"payment", event.PaymentID}, {"status", status}}
	for _, attempt := range event.Attempts {
		rows = append(rows, []string{fmt.Sprint("attempt ", attempt.Number), scheduleTimeText(attempt.At), describeAttempt(attempt)})
	}
	printSandboxRows(out, rows)
	if len(event.Attempts) == 0 {
		fmt.Fprintf(out, "\n%s\n", redact.Printable(event.Body))
		return
	}
	last := event.Attempts[len(event.Attempts)-1]
	printAttemptMessage(out, last.Request.Method+" "+last.Request.URL, last.Request.Headers, last.Request.Body)
	if response := last.Response; response != nil {
		printAttemptMessage(out, sender.Describe(last.Exchange).String(), response.Headers, response.Body)
		if response.Truncated {
			fmt.Fprintln(out, "(the body went on)")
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
	rows := [][]string{{"payment", payment.ID}, {"outcome", payment.Outcome}}
	order := payment.Order
	rows = append(rows, []string{"order", order.Reference + ", for " + order.Amount.Text})
	if len(order.Payments) > 1 {
		rows = append(rows, []string{"attempts", strings.Join(order.Payments, ", ")})
	}
	for _, key := range slices.Sorted(maps.Keys(order.Metadata)) {
		rows = append(rows, []string{"metadata", key + "=" + order.Metadata[key]})
	}
	for _, object := range slices.Sorted(maps.Keys(payment.IDs)) {
		rows = append(rows, []string{object, payment.IDs[object]})
	}
	for _, fact := range payment.Facts {
		rows = append(rows, []string{"fact", strings.TrimSpace(scheduleTimeText(fact.At) + ": " + fact.Outcome + " " + fact.Refund.Text)})
	}
	rows = append(rows, []string{"moved", payment.Moved.Text})
	if payment.Record != nil {
		rows = append(rows, []string{"record", string(payment.Record)})
	}
	for _, lookup := range payment.Lookups {
		rows = append(rows, []string{"lookup", fmt.Sprintf("%s: %d %s", scheduleTimeText(lookup.At), lookup.Status, lookup.Outcome)})
	}
	printSandboxRows(cmd.OutOrStdout(), rows)
	fmt.Fprintln(cmd.OutOrStdout())
	printEventTable(cmd.OutOrStdout(), payment.Events)
}
