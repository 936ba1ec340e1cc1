package storm

import (
	"context"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

func (s *Storm) report(ctx context.Context, started time.Time, opening reports.Check, closing *reports.Check, unjudged lang.Text) *reports.Report {
	report := s.NewReport("storm", started)
	report.Checks = []reports.Check{opening}
	for _, check := range s.checks[1:] {
		if check.Role == judge.Closing && closing != nil && (closing.Status != reports.Pass || s.findingOf(check.ID) == nil) {
			report.Checks = append(report.Checks, *closing)
			continue
		}
		rule, needs := check.ID, check.Needs
		if check.Run = s.verdict(rule, unjudged); check.Run == nil {
			continue
		}
		check.Needs, check.Sends = nil, lang.Text{}
		if tally, tested := s.tallies[rule]; tested {
			check.Sends = lang.T("%d of the storm's payments", tally.clean+tally.dirty)
		}
		if s.Selects(rule) && unjudged.IsZero() {
			check.Needs = needs
		}
		result, _ := s.Try(ctx, check) // a verdict sends and reads nothing, so it cannot abort
		report.Checks = append(report.Checks, result)
	}
	for _, note := range s.notes() {
		report.Notes = append(report.Notes, note.In(s.Language))
	}
	return report
}

func (s *Storm) notes() []lang.Text {
	if s.payments == 0 {
		return nil
	}
	sent, _ := s.Usage()
	notes := []lang.Text{lang.T("Payments judged: %d. Payments that differed from the model: %d. Requests sent, with learning and shrinking: %d.", s.payments, len(s.suspects), sent)}
	if s.rateLimited > 0 {
		notes = append(notes, lang.T("Payments left unjudged because the receiver kept answering 429: %d. Lower --concurrency, or exempt the webhook route from the rate limit.", s.rateLimited))
	}
	return notes
}

// verdict returns what ends a rule's check, or nil if no payment came to test it.
func (s *Storm) verdict(rule string, unjudged lang.Text) func(*judge.Trial) {
	skip := func(why lang.Text) func(*judge.Trial) { return func(t *judge.Trial) { t.Skipped(why) } }
	found, tally := s.findingOf(rule), s.tallies[rule]
	switch {
	case found != nil:
		return found.tell
	case !unjudged.IsZero():
		return skip(unjudged)
	case !s.Selects(rule):
		return skip(lang.T("Left out by --only or --skip."))
	}
	if why, fix := s.blindness(rule); !why.IsZero() {
		return func(t *judge.Trial) { t.Unobserved(why, fix) }
	}
	switch {
	case tally.dirty > tally.clean, tally.dirty > 0 && s.neverTakesEffect(rule):
		return skip(lang.T("Most payments that tested this went wrong for another cause. Mend that, and run again."))
	case tally.clean == 0 && s.rateLimited > 0:
		return skip(lang.T("The receiver kept answering 429, which neither accepts nor refuses."))
	case tally.clean == 0:
		return nil
	}
	return func(*judge.Trial) {}
}

// neverTakesEffect reports whether a variant's event does nothing even when it comes plainly.
func (s *Storm) neverTakesEffect(rule string) bool {
	event, ofVariant := variantRules(s.Provider)[rule]
	return ofVariant && !s.stage.model.lessons[event].Moved()
}

// findingOf returns the clearest finding under a selected rule, or nil.
func (s *Storm) findingOf(rule string) *finding {
	var best *finding
	for _, f := range s.findings {
		if f.symptom == healthy || !s.Selects(rule) || s.ruleOf(f) != rule {
			continue
		}
		if best == nil || f.shrunk && !best.shrunk || f.shrunk == best.shrunk && f.shown.size() < best.shown.size() {
			best = f
		}
	}
	return best
}

// ruleOf returns the check that a finding goes under. The opening check's own payload may have no
// check besides, and then the closing one stands for it.
func (s *Storm) ruleOf(f *finding) string {
	rule := f.rule(s.Provider)
	if rule == variantRule(s.Provider, script{}, books.Settled) && !s.has(rule) {
		return s.checks[len(s.checks)-1].ID
	}
	return rule
}

// blindness says why the probe or the API could not have shown a breach of a rule, if so.
func (s *Storm) blindness(rule string) (why, fix lang.Text) {
	lesson := func(outcome books.Outcome) judge.Lesson {
		return s.stage.model.lessons[eventOfKind{kindsOf(s.Provider)[0], outcome}]
	}
	alike := func(a, b books.Outcome) bool { return lesson(a).After.State == lesson(b).After.State }
	showState := lang.T("Make the probe answer the payment's state as well, and name it with --probe-state.")
	counting := []string{ruleOnceRepeat, ruleOnceRetry, ruleOnceLater, ruleOnceConcurrent, ruleOtherIDHeader}
	event, ofVariant := variantRules(s.Provider)[rule]
	own, learned := s.stage.model.lessons[event]

	switch {
	case slices.Contains(counting, rule) && !lesson(books.Settled).Counts():
		return lang.T("The probe shows no count that a settlement adds to, and a state alone cannot show a double credit."),
			lang.T("Make the probe also count the payment's ledger rows, and name that count with --probe-effects.")
	case (rule == ruleReversal || rule == ruleLateSettlement) && alike(books.Settled, books.Reversed),
		rule == ruleLateUnknown && alike(books.Settled, books.Unknown),
		rule == ruleAfterUnknown && lesson(books.Settled).After.Same(lesson(books.Unknown).After),
		ofVariant && event.outcome == books.Reversed && own.Moved() && own.After.State == own.Before.State:
		return lang.T("The probe shows no state that tells a payment's events apart, and a count cannot, since an overtaken event may rightly be skipped."), showState
	case ofVariant && learned && !own.Moved() && event.outcome != books.Settled && event.outcome != books.Reversed:
		return lang.T("The receiver accepted it, but the probe shows nothing of it."), showState
	case rule == ruleLookupFails && !s.looksUp:
		return lang.T("These rules are about the receiver's calls to the provider, and none came to --listen."),
			lang.T("Point the receiver's API base URL at the address in --listen during the run.")
	}
	return lang.Text{}, lang.Text{}
}
