package gotarget

import (
	"errors"
	"fmt"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/internal/shared/transcript"
	"github.com/paydrill/paydrill/reports"
)

// shownExchanges is how many of a check's last exchanges its message shows. The report has them all.
const shownExchanges = 2

const labelWidth = 10

// inFields words an error for a reader who has a Target.
func inFields(err error) error { return errors.New(lang.OfError(err).In(lang.English.ForGo())) }

// describe words a result for a test's log. It is "" for a pass.
func describe(check reports.Check, language lang.Language, seed int64) string {
	switch check.Status {
	case reports.Pass:
		return ""
	case reports.Skip, reports.Unobserved:
		return redact.Printable(strings.TrimSpace(check.Finding + " " + check.Fix))
	}
	word := map[reports.Status]lang.Text{reports.Fail: lang.T("FAIL"), reports.Warn: lang.T("WARN"), reports.Waived: lang.T("WAIVED")}[check.Status]
	lines := []string{fmt.Sprintf("%s %s  %s", word.In(language), check.ID, check.Title), check.Finding}
	add := func(label lang.Text, text string) {
		if text != "" {
			lines = append(lines, "  "+terminal.Pad(label.In(language), labelWidth)+" "+text)
		}
	}
	if check.Waiver != nil {
		add(lang.T("Waiver"), lang.T("%s (until %s)", check.Waiver.Reason, check.Waiver.Expires).In(language))
		return redact.Printable(strings.Join(lines, "\n"))
	}
	add(lang.T("Sent"), check.Sent)
	add(lang.T("Rule"), check.Rule)
	add(lang.T("Expected"), check.Expected)
	add(lang.T("Got"), check.Got)
	if s := check.Statement; s != nil {
		add(lang.T("Statement"), lang.T("the provider moved %s, the app booked %s, and the difference is %s %s", s.Moved, s.Booked, s.Difference, s.Currency).In(language))
	}
	for i, step := range check.Story {
		add(lang.Text{}, fmt.Sprintf("%d. %s", i+1, step))
	}
	add(lang.T("Fix"), check.Fix)
	add(lang.T("Seed"), fmt.Sprint(seed))
	for _, exchange := range check.Exchanges[max(0, len(check.Exchanges)-shownExchanges):] {
		lines = append(lines, "", transcript.Exchange(exchange))
	}
	return redact.Printable(strings.Join(lines, "\n"))
}
