package gotarget

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/transcript"
	"github.com/paydrill/paydrill/reports"
)

// shownExchanges is how many of a check's last exchanges its message shows. The report has them all.
const shownExchanges = 2

// flagInText matches a flag, with any other spelling of it that follows: "--probe-url or --probe-cmd".
var flagInText = regexp.MustCompile(`--(secret|probe|prepare)(?:-url|-cmd|-state|-effects|-file)?\b(?: (?:or|and|o|y) --(?:secret-file|probe-cmd|probe-effects|prepare-cmd))?(?:, or set PAYDRILL_SECRET)?` +
	`|--(fault|recover|restart)-cmd|--(ca-cert)(?: FILE| ARCHIVO)?` +
	`|--(other-secret|no-key|listen|header|insecure|allow-remote|settle|key-refresh-wait|wait|deadline|only|skip|events|set|balance-unit|currency|return-url|concurrency|db-lock)\b`)

// inFields rewords advice that names flags, for a reader who has a Target.
func inFields(text string) string {
	expected := lang.T(`a state such as "paid" and a count of effects; "" and 0 mean no record`)
	for _, language := range []lang.Language{lang.English, lang.Spanish} {
		text = strings.ReplaceAll(text, probe.Expected().In(language), expected.In(language))
		text = strings.ReplaceAll(text, " "+probe.FromInit().In(language), "")
	}
	return flagInText.ReplaceAllStringFunc(text, func(match string) string {
		flag := strings.Join(flagInText.FindStringSubmatch(match)[1:], "")
		if field, irregular := map[string]string{"ca-cert": "CACert", "currency": "Currencies", "return-url": "ReturnURL", "db-lock": "Hold"}[flag]; irregular {
			return "Target." + field
		}
		field := "Target."
		for word := range strings.SplitSeq(flag, "-") {
			field += strings.ToUpper(word[:1]) + word[1:]
		}
		return field
	})
}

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
			lines = append(lines, fmt.Sprintf("  %-10s %s", label.In(language), text))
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
