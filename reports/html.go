package reports

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// longestBody is how much of a body the page shows. The JSON keeps all of it.
const longestBody = 4 << 10

//go:embed report.html
var pageTemplate string

//go:embed report.css
var pageStyle string

// PageStyle returns the CSS of the HTML report, for other pages that should look like it.
func PageStyle() string { return pageStyle }

// WriteHTML writes one page that holds no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"text": redact.Printable, "tally": r.tally, "word": r.word, "facts": r.facts, "worst": worst, "count": count,
		"mark": Status.mark, "broken": Status.broken, "statuses": bySeverity,
		"request": r.requestText, "response": r.responseText, "headline": headline, "decisive": decisive,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Report": r, "Style": template.CSS(pageStyle), "Subject": r.subject(), "Outcome": r.outcome(),
		"Details": r.details(), "Alerts": r.alerts(), "Areas": r.areas(), "Findings": r.findings(), "Remarks": r.remarks(),
		"Legend": []fact{
			{Label: r.word(Fail), Text: r.say(lang.T("A rule that the provider requires (must) is broken."))},
			{Label: r.word(Warn), Text: r.say(lang.T("A rule that is advised (should) is broken."))},
			{Label: r.word(Waived), Text: r.say(lang.T("A rule is broken, and the receiver's owner excuses it until a date."))},
			{Label: r.word(Unobserved), Text: r.say(lang.T("The run could not see whether the rule holds. This is not a pass."))},
			{Label: r.word(Skip), Text: r.say(lang.T("The check was not run."))},
		},
		"Label": map[string]string{
			"Title":    r.say(lang.T("Webhook conformance report")),
			"Areas":    r.say(lang.T("Areas")),
			"Findings": r.say(lang.T("Findings")),
			"Checks":   r.say(lang.T("Every check")),
			"Rule":     r.say(lang.T("Rule")),
			"Sent":     r.say(lang.T("Sent")),
			"Got":      r.say(lang.T("Got")),
			"Payments": r.say(lang.T("Payments used (%d)", len(r.PaymentIDs))),
			"Footer":   r.say(lang.T("paydrill imitates the provider from its documentation, and is not affiliated with it. Credentials are redacted.")),
		},
	})
}

// decisive is the exchange that a finding shows. The others are under its check.
func decisive(check Check) []wire.Exchange { return check.Exchanges[max(0, len(check.Exchanges)-1):] }

func headline(exchange wire.Exchange) string {
	answer := string(exchange.Failure)
	if exchange.Response != nil {
		answer = statusLine(exchange.Status())
	}
	return oneLine(fmt.Sprintf("%s → %s · %.0f ms", exchange.Request.Method, answer, exchange.DurationMs))
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

func (r *Report) requestText(exchange wire.Exchange) string {
	request := exchange.Request
	return r.messageText(request.Method+" "+request.URL, request.Headers, request.Body, false)
}

func (r *Report) responseText(exchange wire.Exchange) string {
	response := exchange.Response
	if response == nil {
		return oneLine(string(exchange.Failure) + ": " + exchange.Error)
	}
	return r.messageText(statusLine(response.Status), response.Headers, response.Body, response.Truncated)
}

func (r *Report) messageText(first string, headers wire.Header, body []byte, truncated bool) string {
	lines := []string{first}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			lines = append(lines, name+": "+value)
		}
	}
	shown := body[:min(len(body), longestBody)]
	lines = append(lines, "", string(shown))
	if truncated || len(shown) < len(body) {
		lines = append(lines, r.say(lang.T("[cut after %d bytes]", len(shown))))
	}
	return redact.Printable(strings.TrimRight(strings.Join(lines, "\n"), "\n"))
}
