package load

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/reports"
)

// This file words a report once, for the terminal and the page.

func (r *Report) say(text lang.Text) string { return text.In(lang.Language(r.Lang)) }

// row is a labelled line, marked with a status if it has one.
type row struct {
	Status            reports.Status
	Label, Text, Next string
}

// Mark is the sign of the row's status.
func (r row) Mark() string {
	return map[reports.Status]string{reports.Pass: "✓", reports.Fail: "✗", reports.Warn: "!", reports.Unobserved: "?", reports.Skip: "-"}[r.Status]
}

func (r *Report) row(status reports.Status, label, text lang.Text) row {
	return row{Status: status, Label: r.say(label), Text: redact.Printable(r.say(text))}
}

func (r *Report) figureRows() []row {
	var rows []row
	add := func(label, text lang.Text) { rows = append(rows, r.row("", label, text)) }
	if r.Search != nil {
		add(lang.T("Highest rate"), r.Search.result())
	}
	add(lang.T("Load"), lang.T("%s for %.1f s, with --connections %d", describeRate(r.Rate), r.Seconds, r.Connections))
	add(lang.T("Throughput"), lang.T("%s/s accepted (%d of %d events)", perSecond(r.PerSecond), r.Accepted, r.Sent+r.Unsent))
	add(lang.T("Latency"), r.Latency.text())
	if r.WaitShare > 0.01 || r.Unsent > 0 {
		add(lang.T("Once sent"), r.Answer.text())
	}
	for i, kind := range r.Errors {
		label := lang.T("Errors")
		if i > 0 {
			label = lang.Text{}
		}
		add(label, lang.Raw(fmt.Sprintf("%d × %s", kind.Count, kind.Example)))
	}
	return rows
}

func (r *Report) stepRows() []row {
	if r.Search == nil {
		return nil
	}
	var rows []row
	for _, step := range r.Search.Steps {
		status := reports.Fail
		texts := []lang.Text{lang.T("%s/s accepted, p99 %s", perSecond(step.PerSecond), millis(step.P99))}
		remark := func(applies bool, text lang.Text) {
			if applies {
				texts = append(texts, text)
			}
		}
		remark(step.ErrorShare > 0, lang.T("%s errors", step.ErrorShare))
		remark(step.LateShare > 0, lang.T("%s past the deadline", step.LateShare))
		remark(step.FellBehind, lang.T("fell behind"))
		remark(step.Limit != "", lang.T("paydrill was the limit"))
		switch {
		case step.Held:
			status = reports.Pass
		case step.Rate == 0:
			status = reports.Skip
		case step.Limit != "":
			status = reports.Unobserved
		}
		rows = append(rows, r.row(status, describeRate(step.Rate), lang.Join(", ", texts...)))
	}
	return rows
}

func (r *Report) thresholdRows() []row {
	var rows []row
	for _, check := range r.Checks {
		rows = append(rows, row{check.Status, check.ID, redact.Printable(check.Title + ". " + cmp.Or(check.Finding, check.Got)), check.Fix})
	}
	return rows
}

func (r *Report) outcome() row {
	switch {
	case r.Error != "":
		return r.row(reports.Warn, lang.T("INCOMPLETE"), lang.T("The run gives no verdict on the receiver."))
	case r.AtFault():
		return r.row(reports.Fail, lang.T("FAIL"), lang.T("The receiver did not bear this load."))
	}
	return r.row(reports.Pass, lang.T("PASS"), lang.T("Every threshold held."))
}

func (s *Search) result() lang.Text {
	switch {
	case s.HighestRate == 0:
		return lang.T("No rate was held.")
	case s.AtLeast:
		return lang.T("It held %s events a second, and may hold more.", perSecond(s.HighestRate))
	}
	return lang.T("It held %s events a second.", perSecond(s.HighestRate))
}

func (s Spread) text() lang.Text {
	return lang.T("p50 %s · p90 %s · p99 %s · p99.9 %s · max %s", millis(s.P50), millis(s.P90), millis(s.P99), millis(s.P999), millis(s.Max))
}

func describeRate(rate float64) lang.Text {
	if rate == 0 {
		return lang.T("flat out")
	}
	return lang.Raw(strconv.FormatFloat(rate, 'f', -1, 64) + "/s")
}

// perSecond has no thousands separator, since English and Spanish would read it differently.
func perSecond(rate float64) string {
	if rate < 100 {
		return strconv.FormatFloat(rounded(rate, 1), 'f', -1, 64)
	}
	return fmt.Sprintf("%.0f", rate)
}

// millis writes milliseconds to about three figures.
func millis(ms float64) string {
	value, unit, decimals := ms, " ms", 0
	if ms >= 1000 {
		value, unit = ms/1000, " s"
	}
	if value < 10 {
		decimals = 2
	} else if value < 100 {
		decimals = 1
	}
	return strconv.FormatFloat(rounded(value, decimals), 'f', -1, 64) + unit
}
