package load

import (
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// threshold is one rule of a load, and how the figures stand to it.
type threshold struct {
	id             string
	rule, got, fix lang.Text
	broken         bool
	// ours says that a breach may be paydrill's doing: it was the limit, and the answers alone were in time.
	ours bool
}

// thresholds lists the rules that one stage's figures must meet.
func (r *Run) thresholds(f Figures) []threshold {
	o := r.options
	answerFirst := lang.T("Store the event and answer at once, and do the work from a queue.")
	all := []threshold{{
		id: "load/errors", broken: f.ErrorShare.exceeds(o.MaxErrors), ours: f.Limit == LimitSockets,
		rule: lang.T("At most %s of the events go unaccepted (--max-errors)", o.MaxErrors),
		got:  lang.T("%d of %d were not accepted (%s).", f.Sent-f.Accepted, f.Sent, f.ErrorShare),
		fix:  lang.T("The provider retries each of these, which adds to the load. Look in the receiver's log for a full connection pool, a lock or a rate limit."),
	}, {
		id: "load/deadline", broken: f.LateShare.exceeds(o.MaxLate), fix: answerFirst,
		ours: f.Limit != "" && f.Answer.Max <= float64(r.Provider.Delivery.Deadline.Milliseconds()),
		rule: lang.T("At most %s of the events pass the deadline of %s (--max-late)", o.MaxLate, r.Provider.Delivery.Deadline),
		got:  lang.T("%d of %d passed it (%s).", f.Late, f.Sent+f.Unsent, f.LateShare),
	}}
	if limit := float64(o.MaxP99.Microseconds()) / 1000; o.MaxP99 > 0 {
		all = append(all, threshold{
			id: "load/p99", broken: f.Latency.P99 > limit, ours: f.Limit != "" && f.Answer.P99 <= limit, fix: answerFirst,
			rule: lang.T("The 99th percentile is at most %s (--max-p99)", o.MaxP99), got: lang.T("It was %s.", millis(f.Latency.P99)),
		})
	}
	return all
}

// holds reports whether a stage kept up with its rate, within the thresholds.
func (r *Run) holds(f Figures) bool {
	return !f.FellBehind && !slices.ContainsFunc(r.thresholds(f), func(t threshold) bool { return t.broken })
}

// rateThreshold applies with --min-rate, and to a search, which must find some rate.
func (r *Run) rateThreshold(report *Report) []threshold {
	least := r.options.MinRate
	t := threshold{
		id: "load/rate", broken: report.PerSecond < least, ours: report.Limit != "",
		rule: lang.T("At least %s events a second are accepted (--min-rate)", perSecond(least)),
		got:  lang.T("%s were.", perSecond(report.PerSecond)),
		fix:  lang.T("Do less before the answer, or run more workers. If the receiver could take more at once, raise --connections."),
	}
	if search := report.Search; search != nil {
		t.broken, t.ours, t.got = search.HighestRate == 0 || search.HighestRate < least, search.AtLeast, search.result()
		if least == 0 {
			t.rule = lang.T("The receiver holds some rate")
		}
	} else if least == 0 {
		return nil
	}
	return []threshold{t}
}

func (r *Run) sampleThreshold(s *Sample) []threshold {
	if s == nil || s.Size == 0 {
		return nil
	}
	t := threshold{
		id: "load/loss", broken: len(s.Lost)+len(s.Doubled)+len(s.WrongSum) > 0,
		rule: lang.T("Each accepted event takes effect once"),
		got:  lang.T("Of %d read back, %d were lost and %d doubled.", s.Size, len(s.Lost), len(s.Doubled)),
		fix:  lang.T("The provider never resends what was accepted. Commit the event before answering, and answer 503 when the queue or the database is full."),
	}
	if len(s.WrongSum) > 0 {
		t.got = lang.Join(" ", t.got, lang.T("%d have a balance that is not their amount; paydrill check says more.", len(s.WrongSum)))
	}
	if wrong := slices.Concat(s.Lost, s.Doubled, s.WrongSum); t.broken {
		t.got = lang.Join(" ", t.got, lang.T("For example: %s", strings.Join(wrong[:min(3, len(wrong))], ", ")))
	}
	if len(s.WrongSum) > 0 && len(s.Lost)+len(s.Doubled) == 0 {
		t.fix = lang.T("If paydrill check finds the sums right, the load is the cause: add to a balance in one UPDATE, and never read it and write it back.")
	}
	if s.Stuck {
		t.fix = lang.T("No event sent after the load took effect in %s either. See whether the worker has died; if its queue is only long, raise --drain.", r.options.Drain)
	}
	return []threshold{t}
}

// judge gives a report its checks, notes and verdict. stopped is why the run ended early, if it did.
func (r *Run) judge(report *Report, stopped error) {
	for i, kind := range report.Errors {
		report.Errors[i].Example = r.Answer(kind.first).In(r.Language)
		if kind.Status == 0 && kind.first.Failure != wire.Timeout {
			report.Errors[i].Example = r.Quote(kind.first.Error)
		}
	}
	report.Checks, report.Notes, report.PaymentIDs = []reports.Check{}, nil, nil
	excused := false
	for _, t := range slices.Concat(r.thresholds(report.Figures), r.rateThreshold(report), r.sampleThreshold(report.Sample)) {
		check := reports.Check{
			ID: t.id, Level: reports.Must, Status: reports.Pass, Exchanges: []wire.Exchange{},
			Title: report.say(t.rule), Rule: report.say(t.rule), Got: report.say(t.got),
		}
		switch {
		case stopped != nil && (report.Sent == 0 || t.id == "load/rate"):
			check.Status, check.Finding = reports.Skip, report.say(lang.T("The run stopped before this check was judged."))
		case t.broken && t.ours:
			excused = true
			check.Status, check.Finding = reports.Unobserved, check.Got
		case t.broken:
			check.Status, check.Finding, check.Fix = reports.Fail, check.Got, report.say(t.fix)
		}
		report.Checks = append(report.Checks, check)
	}
	for _, note := range r.notes(report, stopped) {
		report.Notes = append(report.Notes, report.say(note))
	}
	if stopped != nil {
		report.Error = r.Quote(lang.OfError(stopped).In(r.Language))
	} else if excused && report.Count(reports.Fail) == 0 {
		report.Error = report.say(lang.T("a threshold was missed, but paydrill was the limit, so that is no verdict on the receiver"))
	}
	report.Conclude()
}
